/* Splitting a whole mesh on one rank. A mesh is a pattern with a row for each element and a column
 * for each node; a row is in the order of the element's corners, and may repeat a node. */
#ifndef PARTITION_SPLIT_H
#define PARTITION_SPLIT_H

#include "sparse/bsr.h"

/* Of a mesh's elements, or of a matrix's nodes. */
typedef struct Quality {
    int64_t edge_cut; /* pairs of neighbours in different parts */
    int64_t halo;     /* nodes that a part has but does not own, summed over the parts */
    double imbalance; /* the size of the largest part over the mean */
} Quality;

typedef struct MeshSplit {
    int parts;
    int32_t elements, nodes;
    int32_t *element_part;
    int32_t *node_part; /* the lowest that has the node, as in a matrix; 0 if none has */
    int32_t *number;    /* [nodes] runs on from part to part, and keeps their order within each */
    Quality quality;
} MeshSplit;

/* Elements are neighbours if they share `common` nodes, or all but one of the smaller's. */
int split_create(MeshSplit *split, Pool *pool, const Bsr *mesh, int common, int parts);

/* place[k] is where item k comes once the items are sorted, stably, by their parts. */
int places_by_part(Env *env, int parts, int32_t count, const int32_t *part, int32_t *place);

#endif
