/* Iterative refinement, u += B (f − K u), for a B that is a factor of K. A Krylov method would
 * weigh the factor's answer by its residual, which on a nearly singular matrix is all rounding. */
#ifndef KRYLOV_REFINEMENT_H
#define KRYLOV_REFINEMENT_H

#include "krylov/pcg.h"

/* Collective. It stagnates once a step halves neither the residual nor the correction, which is its
 * estimate of the error; or, for a rough goal, after one step. */
Progress refinement_solve(Pcg *pcg, Goal goal);

#endif
