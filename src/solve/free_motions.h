/* Loose bodies whose numbers have been rounded, which are neither quite free nor quite balanced. */
#ifndef SOLVE_FREE_MOTIONS_H
#define SOLVE_FREE_MOTIONS_H

#include "solve/verdict.h"

/* Collective. Adds the free motions behind a failure to the deflation, unless the load is out of
 * balance on them; then the verdict may come to say so. */
int free_motions_take_out(Deflation *deflation, const System *system, double contrast,
                          const Pcg *pcg, Verdict *verdict, bool *has_taken);

/* Collective, after a solve under pcg->deflation. Gives the verdict the true residual, and the
 * reason of the `first` one if the constraints carry more than rounding. `is_stiff` says so of
 * the load. */
int free_motions_judge(Verdict *verdict, const Verdict *first, const System *system, Pcg *pcg,
                       const Goal *goal, bool is_stiff);

/* Collective. Whether a solution is nearly all rigid motion that next to nothing resists. `u` is
 * the free unknowns' over the owned dofs, and `work` is f·u. */
int free_motions_dominate(bool *dominate, const System *system, const Pcg *pcg,
                          const Verdict *verdict, const double *u, double work);

#endif
