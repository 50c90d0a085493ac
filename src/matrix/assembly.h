/* Summing symmetric contributions from all ranks into a matrix.
 *
 * Each rank writes its contribution as a triangle over its own nodes and any off-process ones.
 * The rows of its own nodes are already the matrix's storage, so only the off-process rows move.
 * The caller's entries and the Galerkin product both arrive this way. */
#ifndef MATRIX_ASSEMBLY_H
#define MATRIX_ASSEMBLY_H

#include "matrix/matrix.h"

typedef struct Assembly {
    Symmetric part; /* this rank's contribution; `value` is for the caller to set */
    int32_t owned;
    bool joins_off_process; /* on some rank, a block lies between two of them */
    Route route;            /* each block of an off-process row, to the owners of its two nodes */
    int32_t *source; /* [route.items] the block that each is, or its complement (~) if transposed */
    int slices;      /* the values travel in so many, which keeps the buffers small */
    int32_t *target; /* [route.arrivals] the block that each adds to, or -1 */

    /* This rank's own arrivals start here. They do not travel, and are the transposes of all
     * blocks off the diagonal in the off-process rows. */
    int64_t first_own;
} Assembly;

/* Collective. Finds the pattern and halo of `a`, whose comm, layout and block size are set. `given`
 * is square, over the owned nodes and then `off_process_id`, and may hold either triangle or both.
 */
int assembly_plan(Assembly *assembly, Matrix *a, Pool *pool, const Bsr *given,
                  const int64_t *off_process_id);

/* Collective. `values` has room for part.blocks blocks and holds the contribution. Afterwards it
 * holds the matrix's values, and the off-process rows as they were. */
int assembly_finish(const Assembly *assembly, double *values);

/* The two halves of that, for a matrix that is not stored. The first is collective, and sends off
 * the off-process rows; `diagonal` has all nodes' blocks, and `lower` starts with the first
 * off-process row's. The second adds what arrived for the blocks from `first` up to `end` to an
 * array that starts with them. */
int assembly_exchange(const Assembly *assembly, const double *diagonal, const double *lower,
                      Pool *pool, double **arrived);
void assembly_add_arrivals(const Assembly *assembly, const double *arrived, int64_t first,
                           int64_t end, double *values);

#endif
