/* An order of elimination that keeps a Cholesky factor sparse: approximate minimum degree (Amestoy,
 * Davis and Duff 1996). */
#ifndef DIRECT_MINIMUM_DEGREE_H
#define DIRECT_MINIMUM_DEGREE_H

#include "sparse/bsr.h"

/* order[k] becomes the node to eliminate k-th. `graph` is a symmetric pattern without its diagonal.
 */
int order_by_minimum_degree(int32_t *order, Env *env, const Bsr *graph);

#endif
