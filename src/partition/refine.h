/* Shortening the borders between the parts of a distributed graph. */
#ifndef PARTITION_REFINE_H
#define PARTITION_REFINE_H

#include "partition/graph.h"

/* Collective. Changes the extended array `part`. The cut does not grow, and neither does a part
 * beyond 3% over the mean. */
int refine_borders(const SpreadGraph *graph, int parts, int32_t *part);

#endif
