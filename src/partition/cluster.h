/* Grouping a graph's vertices into small connected clusters, which may cross ranks. */
#ifndef PARTITION_CLUSTER_H
#define PARTITION_CLUSTER_H

#include "partition/graph.h"

/* A weight that can be doubled in 32 bits. */
enum { MAX_CLUSTER = 1 << 29 };

typedef struct Clusters {
    Layout layout;
    int32_t *weight; /* [layout.count] */
    int64_t *number; /* [extended vertices] the cluster of each */
} Clusters;

/* Collective. Clusters grow until they have the weight `full`, and never past half as much again.
 * Only vertices with no neighbours at all share a cluster without being connected. */
int clusters_create(Clusters *clusters, Pool *pool, const SpreadGraph *graph, int32_t full);

#endif
