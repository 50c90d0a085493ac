/* Giving each element and node of a distributed mesh its part. Nothing moves for good. */
#ifndef PARTITION_SPLIT_H
#define PARTITION_SPLIT_H

#include "partition/piece.h"
#include "partition/quality.h"

/* A mesh as it was given. Elements and nodes are numbered from rank to rank. A node that was given
 * more than once has several numbers, of which the corners use the lowest, its original. */
typedef struct GivenMesh {
    Comm *comm;
    Layout element_layout, node_layout;
    Piece piece;
    Halo halo;
    int64_t *original, *id; /* [this rank's nodes] */
} GivenMesh;

typedef struct MeshSplit {
    int parts;
    Quality quality;
    int32_t *element_part;
    int32_t *node_part; /* [extended] the lowest that has the node, as in a matrix; 0 if none has */
} MeshSplit;

/* Collective. Elements are neighbours if they share `common` nodes, or all but one of the
 * smaller's.
 */
int split_create(MeshSplit *split, Pool *pool, const GivenMesh *given, int common, int parts);

#endif
