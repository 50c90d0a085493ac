/* Smoothed aggregation (Vaněk, Mandel and Brezina 1996): from the finest matrix to the levels below
 * it, and to their cycle. */
#ifndef AMG_HIERARCHY_H
#define AMG_HIERARCHY_H

#include "amg/cycle.h"

/* A refresh keeps all of it but the values and the cycle. */
typedef struct Hierarchy {
    const Options *options;
    Statistics *statistics;
    Pool *pool, *cycle_pool; /* emptied before each rebuild, and before each set-up */
    int levels;
    LevelMatrix *level[MAX_LEVELS];
    bool has_given_up;        /* on modes that the survey found wrong */
    bool has_jumps;           /* in the finest level's stiffness */
    int distance[MAX_LEVELS]; /* between the roots of each level's smoothed aggregates, or 0 */
    DirectPlan coarsest;
    Cycle cycle;
    double clock; /* when the last phase ended */
} Hierarchy;

/* Collective. Sets up below level[0], which has been inverted. A rebuild starts from that one
 * level. A `refresh` keeps the prolongators of the last set-up, which must have succeeded, had the
 * same supports, and been of a stored matrix. */
int hierarchy_set_up(Hierarchy *h, bool refresh);

/* A condensation holds only for the values that it was made for. */
static inline bool hierarchy_may_refresh(const Hierarchy *h)
{
    return !h->cycle.level->is_condensed && !(h->level[0] && h->level[0]->saves_memory);
}

#endif
