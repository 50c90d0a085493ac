/* Strength of connection between nodes. */
#ifndef AMG_STRENGTH_H
#define AMG_STRENGTH_H

#include "backend/setup.h"
#include "matrix/lines.h"

/* The strength of an edge that joins a hub, whatever its size. */
#define TO_A_HUB (-1.0f)

typedef struct Graph {
    const Matrix *matrix;
    const Adjacency *rows;
    const Bsr *lines; /* with their inverses; NULL if each node is on its own */
    /* For each stored block, the square of its Frobenius norm at a unit diagonal; 0 on the
     * diagonal. */
    float *strength;
    float threshold;
    /* [extended nodes] 1 for a node that is tied to very many others. It would make the coarse
     * matrix dense, so it becomes an aggregate of its own, with an unsmoothed row of P. */
    int32_t *is_hub;
} Graph;

/* Collective. */
int strength_graph(Graph *graph, Pool *pool, LevelMatrix *level, double threshold);

static inline bool is_strong(const Graph *graph, Edge edge)
{
    return graph->strength[edge.block] > graph->threshold;
}

#endif
