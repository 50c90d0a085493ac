/* The graph of a graph's clusters, in which the weights of vertices and of edges add up. */
#ifndef PARTITION_CONTRACT_H
#define PARTITION_CONTRACT_H

#include "partition/cluster.h"

/* Collective. `coarse` borrows from `clusters`. *image leads from the fine graph's extended
 * indices to the coarse one's. */
int contract(SpreadGraph *coarse, int32_t **image, Pool *pool, const SpreadGraph *fine,
             const Clusters *clusters);

#endif
