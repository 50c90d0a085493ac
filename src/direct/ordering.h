/* Orders of elimination that keep a Cholesky factor sparse. order[k] becomes the node to eliminate
 * k-th, and `graph` is a symmetric pattern without its diagonal. */
#ifndef DIRECT_ORDERING_H
#define DIRECT_ORDERING_H

#include "sparse/bsr.h"

/* Approximate minimum degree (Amestoy, Davis and Duff 1996). */
int order_by_minimum_degree(int32_t *order, Env *env, const Bsr *graph);

/* Nested dissection by METIS. Fails in a build without it. */
int order_by_dissection(int32_t *order, Env *env, const Bsr *graph);

#endif
