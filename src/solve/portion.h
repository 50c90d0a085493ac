/* One thread's portion of a rank's system: a run of its nodes, and a run of the caller's unknowns.
 * It is a system on the threads' Comm, so whatever works on a system works on it. The functions are
 * collective over the threads. */
#ifndef SOLVE_PORTION_H
#define SOLVE_PORTION_H

#include "matrix/slice.h"
#include "matrix/system.h"

typedef struct Portion {
    const System *whole;
    Space space;
    System system;
    Slice slice;
    int32_t first_unknown;
    bool wants_mesh; /* even if it has been assembled */
} Portion;

/* `whole` has entries, and outlives the portion. That needs system_release even if this fails. */
int portion_plan(Portion *portion, Comm *comm, const System *whole, bool wants_mesh);

/* Catches up with the whole, but for its near null space. The portion borrows arrays that any call
 * on the matrix may replace, so each use begins with this. */
int portion_update(Portion *portion);

/* Local. Frees the values, for a user that has rearranged them into a copy of its own. The next
 * change of the whole's brings them back. */
void portion_drop_values(Portion *portion);

/* Local. Catches up with the near null space, which only a set-up reads. */
int portion_update_modes(Portion *portion);

#endif
