/* Nested dissection by coordinates, which any number of threads may share. */
#ifndef DIRECT_DISSECTION_H
#define DIRECT_DISSECTION_H

#include "direct/ordering.h"

typedef struct Dissection Dissection;

/* The graph and the points must outlive it. */
int dissection_create(Dissection **created, Pool *pool, int32_t *order, const Bsr *graph,
                      Points points);

/* Takes on parts until there are none. `order` is complete once all who joined in have returned. */
SharedWork dissection_work;

#endif
