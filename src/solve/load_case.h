/* One load case on the backend, from its first iteration to a converged reason that can be trusted.
 */
#ifndef SOLVE_LOAD_CASE_H
#define SOLVE_LOAD_CASE_H

#include "policy/accuracy.h"
#include "solve/convergence.h"
#include "solve/solver.h"

/* The backend's f and u are the free unknowns', divided by `unit`. */
typedef struct LoadCase {
    Solver *solver;
    Goal goal;
    double unit;
    double rounding_limit;               /* for what rounding does to u, over ‖u‖∞ */
    Progress at_set_up;                  /* when a remedy last made a new preconditioner */
    Convergence convergence, undeflated; /* the second is that which led to the deflation */
    Deflation deflation;
} LoadCase;

/* Whether atol has ended the solve. */
static inline bool load_case_has_enough(const LoadCase *c)
{
    return c->goal.enough > 0 && c->convergence.progress.residual <= c->goal.enough;
}

/* Whether the preconditioner falls so far short that rounding hides the error from it. */
static inline bool load_case_is_blind(const LoadCase *c)
{
    return is_solved(c->convergence.reason) && !load_case_has_enough(c) &&
           ROUNDING * c->convergence.progress.amplification > c->rounding_limit;
}

/* Collective. Whether multigrid should give way to a factor, or has failed in the asking. It is a
 * Watch on the Setup. */
bool load_case_is_outpaced(void *setup, const Progress *progress);

/* Sets the goal to go on from the last outcome: from its u, or from zero. */
void load_case_carry_on(LoadCase *c, bool from_u);

/* Collective. Sets the goal for the load that the backend has. */
void load_case_aim(LoadCase *c, Solver *solver, double unit);

/* Collective. Solves from the goal, and may change the displacements in solver->dirichlet. */
int load_case_solve(LoadCase *c);

/* Collective. Solves for the load that the backend has, which is noise, only to try the
 * preconditioner B under the safety net. Gives one over the least eigenvalue of B K that shows. */
int load_case_probe(Solver *solver, double *blindness);

#endif
