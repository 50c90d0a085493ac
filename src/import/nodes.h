/* The nodes of a structure whose caller has declared one unknown a node.
 *
 * The unknowns of a node are taken to follow each other in ascending order of component, or else
 * each rank to have whole nodes, one component after another. Two facts
 * give them away: their rows have the same columns, and a translation takes no force, so that each
 * row sums to zero over the columns of each translation. */
#ifndef IMPORT_NODES_H
#define IMPORT_NODES_H

#include "import/reader.h"

/* Collective. The arguments are as in row_sums.h. `found` gets a block of 2, 3 or 6, with a map of
 * dofs unless the caller's numbering is the canonical one for that; or a block of 1 if the matrix
 * is no structure's. */
int nodes_find(Unknowns *found, Pool *pool, const Reader *reader, const Halo *halo);

#endif
