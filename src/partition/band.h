/* Orders of one rank's nodes in which neighbours lie close together. The caches, Gauss-Seidel and
 * the greedy aggregation all do best on such a band. */
#ifndef PARTITION_BAND_H
#define PARTITION_BAND_H

#include "sparse/symmetric.h"

/* Lists the nodes in the order of Cuthill and McKee (1969). The rows may be unsorted, and ghosts
 * are ignored. */
int band_order(Env *env, const Adjacency *graph, int32_t *order);

/* Blocks of a sample of rows, and those among them that a sweep would meet out of the blue. */
typedef struct Strays {
    int64_t blocks, strays;
} Strays;

Strays band_count_strays(const Symmetric *a);

static inline void adjacency_prefetch(const Adjacency *graph, int32_t node)
{
    for (int64_t e = graph->start[node]; e < graph->start[node + 1]; e += 8)
        __builtin_prefetch(graph->edge + e);
}

#endif
