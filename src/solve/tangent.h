/* The iteration of a load case whose matrix is indefinite or not symmetric, with its remedies. Such
 * a matrix is solved as it is given: no motion is taken for free and left out. */
#ifndef SOLVE_TANGENT_H
#define SOLVE_TANGENT_H

#include "solve/load_case.h"

/* Collective. Goes on from c->goal, and leaves the outcome in c->convergence. */
int tangent_solve(LoadCase *c);

#endif
