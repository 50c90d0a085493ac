/* Nested dissection by METIS. */
#ifndef DIRECT_ORDERING_H
#define DIRECT_ORDERING_H

#include "sparse/bsr.h"

/* As order_by_minimum_degree. Fails in a build without METIS. */
int order_by_dissection(int32_t *order, Env *env, const Bsr *graph);

#endif
