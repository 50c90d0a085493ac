/* Dealing a mesh that rank 0 has split out to the ranks. Each gets a run of consecutive parts. */
#ifndef PARTITION_SHARE_H
#define PARTITION_SHARE_H

#include "comm/halo.h"
#include "partition/split.h"

typedef struct Share {
    Bsr mesh;      /* this rank's elements, over the nodes that it owns and then its ghosts */
    Layout layout; /* of the nodes' numbers */
    Halo halo;
    int32_t *element, *node; /* the index of each in the whole mesh */

    /* From each element and node to rank 0, which has the index of each arrival. */
    Route element_route, node_route;
    int32_t *arrived_element, *arrived_node;
} Share;

/* Collective. `whole` and `split` are empty but on rank 0. */
int share_create(Share *share, Pool *pool, Comm *comm, const Bsr *whole, const MeshSplit *split);

/* Collective. Gives each rank the `width` numbers of its elements or nodes, out of rank 0's. */
int share_scatter(const Share *share, bool of_nodes, int width, const double *whole, double *own);

#endif
