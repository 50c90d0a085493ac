/* A graph whose vertices are dealt to the ranks. It is symmetric, with no loops and no duplicates.
 */
#ifndef PARTITION_GRAPH_H
#define PARTITION_GRAPH_H

#include "comm/halo.h"

typedef struct SpreadGraph {
    Comm *comm;
    Layout layout;
    Halo halo;                            /* may have ghosts that are no one's neighbours */
    int64_t *start;                       /* [owned + 1] */
    int32_t *neighbour;                   /* indices into extended arrays */
    int32_t *edge_weight, *vertex_weight; /* or NULL where all are 1 */
} SpreadGraph;

static inline int32_t edge_weight(const SpreadGraph *graph, int64_t k)
{
    return graph->edge_weight ? graph->edge_weight[k] : 1;
}

static inline int32_t vertex_weight(const SpreadGraph *graph, int32_t v)
{
    return graph->vertex_weight ? graph->vertex_weight[v] : 1;
}

/* Collective. The weight of the edges between parts. `part` is an extended array. */
int graph_edge_cut(const SpreadGraph *graph, const int32_t *part, int64_t *cut);

/* One direction of an edge, in global numbers. */
typedef struct Arc {
    int64_t from, to, weight;
} Arc;

/* `Arcs arcs = {pool};` is an empty list. */
typedef struct Arcs {
    Pool *pool;
    int64_t count, capacity;
    Arc *arc;
} Arcs;

static inline int arcs_add(Arcs *arcs, Arc arc)
{
    TRY(RESERVE(arcs->pool, arcs->arc, arcs->capacity, arcs->count + 1));
    arcs->arc[arcs->count++] = arc;
    return SAAMG_OK;
}

/* Collective. Replaces the list with the arcs, of all ranks' lists, that start on this rank. */
int arcs_deliver(Arcs *arcs, Comm *comm, const Layout *layout);

#endif
