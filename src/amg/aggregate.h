/* Aggregation: grouping the nodes of a level into the nodes of the next. */
#ifndef AMG_AGGREGATE_H
#define AMG_AGGREGATE_H

#include "amg/strength.h"

typedef struct Aggregates {
    Layout layout; /* each belongs to the rank of its root */
    int64_t *of; /* [extended nodes] the global aggregate, or -1 if only smoothing is left to do */
} Aggregates;

/* Collective. The roots are a maximal set of nodes more than `distance` strong edges apart, and
 * every node with a strong edge joins one, on whichever rank. A line counts as one node. The
 * layout goes into `layout_pool`.
 */
int aggregate(Aggregates *aggregates, Pool *pool, Pool *layout_pool, const Graph *graph,
              int distance);

#endif
