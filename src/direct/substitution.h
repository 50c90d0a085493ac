/* What a finished factor is for. */
#ifndef DIRECT_SUBSTITUTION_H
#define DIRECT_SUBSTITUTION_H

#include "direct/factor.h"

/* Collective as its creation was, but with no agreement. x = (L D U)⁻¹ x, in the matrix's own
 * order, for 1 or SOLVE_WIDTH columns that lie side by side. `work` is as large as x. */
void factor_solve(const Factor *f, int columns, double *x, double *work);

/* Local, for a definite matrix. W = |D|^(-1/2) L⁻¹ with its columns in the matrix's order, so that
 * Wᵀ sign(D) W is that inverse. Its pattern goes into `pool`. */
int factor_invert(const Factor *f, Bsr *w, Pool *pool, Pool *value_pool);

#endif
