/* The iteration of a load case, carried on through free modes and remedies for as long as there are
 * any. Both functions are collective, and leave the outcome in c->convergence. */
#ifndef SOLVE_RECOVERY_H
#define SOLVE_RECOVERY_H

#include "solve/load_case.h"

int recovery_start(LoadCase *c);

/* Goes on from u, after a change in the goal or the load. */
int recovery_resume(LoadCase *c);

#endif
