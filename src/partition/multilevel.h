/* Splitting a distributed graph into parts of about equal weight with few edges between them. */
#ifndef PARTITION_MULTILEVEL_H
#define PARTITION_MULTILEVEL_H

#include "partition/graph.h"

/* Collective. Fills the extended array `part`. The same graph on the same ranks always gets the
 * same answer. A part may be empty. */
int graph_partition(const SpreadGraph *graph, int parts, int32_t *part);

#endif
