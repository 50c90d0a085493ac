/* Dealing a mesh that has been split out to the ranks. Each gets a run of consecutive parts. */
#ifndef PARTITION_SHARE_H
#define PARTITION_SHARE_H

#include "partition/split.h"

/* What has become of the elements and nodes that this rank gave. */
typedef struct Fates {
    int32_t elements, nodes;
    int32_t *element_part, *node_part;
    int64_t *number; /* [nodes] runs on from part to part, and keeps their order within each */
} Fates;

typedef struct Share {
    Bsr mesh;      /* this rank's elements, over the nodes that it owns and then its ghosts */
    Layout layout; /* of the nodes' numbers */
    Halo halo;
    int64_t *element, *node;      /* the number or id that each was given by */
    Move element_move, node_move; /* from there, to the node's owner */
    Fates fates;
} Share;

/* Collective. */
int share_create(Share *share, Pool *pool, const GivenMesh *given, const MeshSplit *split);

/* Collective. Brings each rank `size` bytes for each of its nodes, from where they were given. */
int share_move_nodes(const Share *share, size_t size, const void *given, void *own);

#endif
