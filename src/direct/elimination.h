/* The elimination tree of an ordered graph, and the size of its Cholesky factor. Both take time
 * nearly linear in the graph, however large the factor would be. */
#ifndef DIRECT_ELIMINATION_H
#define DIRECT_ELIMINATION_H

#include "sparse/bsr.h"

/* Where one of two mirror blocks lies in a symmetric matrix. */
typedef struct Coupling {
    int32_t row, column;
} Coupling;

/* The symmetric pattern, without its diagonal, of couplings that are all distinct. */
int graph_of_couplings(Bsr *graph, Pool *pool, int32_t nodes, int64_t count,
                       const Coupling *coupling);

/* Step k eliminates node order[k]. The steps of a subtree are consecutive, and end at its root. */
typedef struct Elimination {
    int32_t nodes;
    int block;
    int32_t *order, *step; /* each the other's inverse */
    int32_t *parent;       /* [steps] -1 at a root */
    int32_t *first;        /* [steps] the first step of its subtree */
    int32_t *count;        /* [steps] the blocks in its column of L, with the diagonal one */
    double entries, flops; /* of L, and of computing it */
} Elimination;

/* Rearranges `order` in a way that leaves the fill as it is. */
int elimination_create(Elimination *e, Pool *pool, const Bsr *graph, int block,
                       const int32_t *order);

#endif
