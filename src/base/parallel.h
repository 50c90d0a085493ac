/* Loops of the import and the set-up, on an Env's threads. The ranges of a loop are fixed by
 * its length and their number, so nothing depends on how many threads OpenMP grants. */
#ifndef BASE_PARALLEL_H
#define BASE_PARALLEL_H

#include "base/pool.h"

typedef struct Range {
    int index;
    int32_t first, end;
    Pool *pool; /* with an Env of the range's own, and gone after the loop */
} Range;

/* Local. Cuts `items` into pool->env->threads ranges, and calls `work` on each. `pool` comes to
 * own what they leave in theirs. The failure is that of the first range that has one. An
 * overflow in any of them sets the calling thread's floating-point flag. */
int parallel_for(Pool *pool, int32_t items, int (*work)(const Range *, void *data), void *data);

#endif
