/* A Cholesky factor in skyline form, for the Gram matrix of rows that each overlap few others. */
#ifndef SPARSE_SKYLINE_H
#define SPARSE_SKYLINE_H

#include "sparse/bsr.h"

typedef struct Skyline {
    int32_t order;
    int64_t *start; /* [order + 1] each row of L ends in its diagonal entry */
    double *value;
} Skyline;

/* Factors C Cᵀ for scalar rows C. *dependent gets the first row that doubles cannot tell from the
 * span of those before it, or -1. If L would have more than `most` entries, it gets no values. */
int skyline_of_gram(Skyline *l, Pool *pool, const Bsr *c, int64_t most, int32_t *dependent);

/* x = (L Lᵀ)⁻¹ x. */
void skyline_solve(const Skyline *l, double *x);

#endif
