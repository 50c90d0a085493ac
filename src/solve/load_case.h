/* One load case on the backend, from its first iteration to a converged reason that can be trusted.
 */
#ifndef SOLVE_LOAD_CASE_H
#define SOLVE_LOAD_CASE_H

#include "solve/convergence.h"
#include "solve/solver.h"

/* The backend's f and u are the free unknowns', divided by `unit`. */
typedef struct LoadCase {
    Solver *solver;
    Goal goal;
    double unit;
    double rounding_limit;               /* for what rounding does to u, over ‖u‖∞ */
    Convergence convergence, undeflated; /* the second is that which led to the deflation */
    Deflation deflation;
} LoadCase;

/* Collective. Sets the goal for the load that the backend has. */
void load_case_aim(LoadCase *c, Solver *solver, double unit);

/* Collective. Solves from the goal, and may change the displacements in solver->dirichlet. */
int load_case_solve(LoadCase *c);

#endif
