/* The product TᵀK T, in which the slaves' rows are left empty. So the nodes, their blocks and the
 * rigid-body modes are those of K. The functions are collective. */
#ifndef CONSTRAINT_CONGRUENCE_H
#define CONSTRAINT_CONGRUENCE_H

#include "constraint/slaves.h"
#include "matrix/assembly.h"

typedef struct Congruence {
    /* A row for each extended node of K. The columns are those too, and then further masters. */
    Bsr t;
    uint32_t *slaves; /* [extended nodes of K] a bit for each unknown that has no column in T */
    Halo off_process; /* of the columns */
    Assembly assembly;
} Congruence;

/* Finds the pattern of the product, which gets its comm, layout and halo too. */
int congruence_plan(Congruence *c, Matrix *product, Pool *pool, const System *system,
                    const Slaves *slaves);

/* Its values and its skew part, for a `k` whose supports are restored. */
int congruence_multiply(const Congruence *c, Matrix *product, Pool *pool, const Matrix *k);

#endif
