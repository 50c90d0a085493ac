/* Loose bodies whose numbers have been rounded, which are neither quite free nor quite balanced. */
#ifndef SOLVE_FREE_MODES_H
#define SOLVE_FREE_MODES_H

#include "solve/convergence.h"

/* Collective. Adds the free modes behind a failure to the deflation, unless the load is out of
 * balance on them; then the converged reason may come to say so. */
int free_modes_take_out(Deflation *deflation, const System *system, double contrast, const Pcg *pcg,
                        Convergence *convergence, bool *has_taken);

/* Collective, after a solve under pcg->deflation. Gives the converged reason the true residual, and
 * the reason of the `first` one if the constraints carry more than rounding. `is_stiff` says so of
 * the load. */
int free_modes_judge(Convergence *convergence, const Convergence *first, const System *system,
                     Pcg *pcg, const Goal *goal, bool is_stiff);

/* Collective. Whether a solution is nearly all rigid motion that next to nothing resists. `u` is
 * the free unknowns' over the owned dofs, and `work` is f·u. */
int free_modes_dominate(bool *dominate, const System *system, const Pcg *pcg,
                        const Convergence *convergence, const double *u, double work);

#endif
