/* Orders of elimination that keep a factor sparse. order[k] becomes the node to eliminate k-th, and
 * `graph` is a symmetric pattern without its diagonal. */
#ifndef DIRECT_ORDERING_H
#define DIRECT_ORDERING_H

#include "comm/threads.h"
#include "direct/elimination.h"

typedef struct Points {
    int dim;
    const double *xyz; /* [nodes][dim], or NULL if they are not known */
} Points;

/* Collective. One thread at most of each rank has any nodes, and the others help it. The
 * elimination in the order that the option `ordering` asks for. It does not depend on their number.
 */
int ordering_choose(Elimination *e, Pool *pool, Comm *comm, const Bsr *graph, int block,
                    Points points, int ordering);

/* Approximate minimum degree (Amestoy, Davis and Duff 1996). */
int order_by_minimum_degree(int32_t *order, Env *env, const Bsr *graph);

/* Nested dissection by METIS. Fails in a build without it. */
int order_by_metis(int32_t *order, Env *env, const Bsr *graph);

#endif
