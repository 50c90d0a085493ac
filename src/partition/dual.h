/* The dual graph of a distributed mesh, which has a vertex for each element. */
#ifndef PARTITION_DUAL_H
#define PARTITION_DUAL_H

#include "partition/graph.h"
#include "partition/piece.h"

/* Collective. Elements are neighbours if they share `common` nodes, or all but one of the
 * smaller's. `homes` deals the nodes out to the ranks, each of which looks at the elements around
 * its own. */
int dual_create(SpreadGraph *dual, Pool *pool, Comm *comm, const Piece *piece, const Layout *homes,
                int common);

#endif
