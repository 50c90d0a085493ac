/* Points for the nodes of a graph that has no coordinates: their distances from a few nodes that
 * lie far apart. They are good enough to deal the nodes out by. */
#ifndef PARTITION_LANDMARKS_H
#define PARTITION_LANDMARKS_H

#include "comm/halo.h"
#include "sparse/symmetric.h"

enum { LANDMARKS = 3 };

/* Collective. `points` gets LANDMARKS numbers for each owned node. They are -1 outside the
 * connected part that has the node of most neighbours. */
int landmarks_measure(double *points, const Symmetric *a, const Layout *nodes, const Halo *halo);

#endif
