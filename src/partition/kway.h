/* Multilevel k-way partitioning of a graph on one rank (Karypis and Kumar 1998), by METIS. */
#ifndef PARTITION_KWAY_H
#define PARTITION_KWAY_H

#include "sparse/bsr.h"

/* The sum of each kind of weight fits 31 bits with room to spare. */
typedef struct WholeGraph {
    Bsr pattern;
    int32_t *edge_weight, *vertex_weight;
} WholeGraph;

/* Fails unless the build has METIS. */
int kway_require(Env *env);

/* Local. For two parts or more. A connected graph gets connected parts. */
int kway_split(Env *env, const WholeGraph *graph, bool is_connected, int parts, int32_t *part);

#endif
