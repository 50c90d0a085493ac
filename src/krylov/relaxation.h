/* Dynamic relaxation (Day 1965): the out-of-balance force, scaled by the block diagonal, pushes a
 * damped motion until it comes to rest.
 *
 * Step and momentum are the best for a spectrum between two bounds. The upper one is estimated at
 * the start, with a margin, and makes the step safe; it rises if a step shows the operator to be
 * stiffer than the diagonal's matrix. The lower one is the least Rayleigh quotient of any step so
 * far: while it is too high, the slowest mode lags behind the rest and brings it down.
 *
 * A motion at rest need not be accurate, so conjugate gradients judge it, and finish it if not. */
#ifndef KRYLOV_RELAXATION_H
#define KRYLOV_RELAXATION_H

#include "krylov/pcg.h"

/* Collective. Works on the vectors of `pcg`, whose preconditioner is the inverse block diagonal of
 * `matrix`. */
int relaxation_solve(Progress *progress, Pcg *pcg, const Matrix *matrix, Goal goal);

#endif
