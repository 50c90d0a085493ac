/* The bottom of the multilevel method: a small graph is gathered on rank 0 and split there. */
#ifndef PARTITION_COARSEST_H
#define PARTITION_COARSEST_H

#include "partition/graph.h"

/* Collective. Fills the extended array `part`. A connected graph gets connected parts, unless they
 * are tiny. */
int coarsest_split(const SpreadGraph *graph, int parts, int32_t *part);

#endif
