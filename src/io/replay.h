/* Writing a system as files that the saamg command can solve again.
 *
 * The rows are the caller's unknowns in its own order, rank after rank, each shared one once.
 * Constrained unknowns become unit rows and columns whose load is their displacement, and their
 * pull moves into the load. So the replay has the same solution, and meets the same numbers on the
 * way. */
#ifndef IO_REPLAY_H
#define IO_REPLAY_H

#include "constraint/reduction.h"

/* Collective. `f` has `cases` loads in the caller's layout. */
int write_system(const Reduced *r, const char *folder, int cases, const double *f);

#endif
