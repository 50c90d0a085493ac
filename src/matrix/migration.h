/* Moving a matrix's nodes to other ranks, and into another order on each. The plan is made once,
 * and then carries any values on the same pattern. The functions are collective. */
#ifndef MATRIX_MIGRATION_H
#define MATRIX_MIGRATION_H

#include "matrix/matrix.h"
#include "space/subspace.h"

typedef struct Migration {
    int64_t *number; /* [old nodes] the new global one */
    Permutation permutation;
    Route blocks;
    int32_t *leaving; /* [blocks.items] old blocks, in the order in which they travel */

    /* [new blocks] An index into the old blocks followed by those that arrive, or its complement
     * (~) for the transpose. */
    int32_t *source;
} Migration;

/* Gives `to` all but its values. `owner` has a rank for each of the extended nodes of `from`. A
 * rank's new nodes get a banded order if `is_banded`, and else keep that of their old numbers. */
int migration_plan(Migration *migration, Matrix *to, Pool *pool, const Matrix *from,
                   const int *owner, bool is_banded);

/* The same for another pattern on those nodes, which go where `like` has taken them. */
int migration_plan_like(Migration *migration, Matrix *to, Pool *pool, const Matrix *from,
                        const Migration *like);

/* Fills the values of `to`, for which there is room. */
int migration_move_values(const Migration *migration, const Matrix *to, const Matrix *from);

#endif
