/* The host's coarsening. Each step is in a file of its name. */
#ifndef BACKEND_CPU_COARSENING_H
#define BACKEND_CPU_COARSENING_H

#include "backend/coarsening.h"
#include "matrix/lines.h"

typedef struct Graph {
    const Matrix *matrix;
    const Adjacency *rows;
    const Bsr *lines; /* with their inverses; NULL if each node is on its own */
    float *strength;  /* of each stored block, squared like the threshold; 0 on the diagonal */
    float threshold;
    int32_t *is_hub; /* [extended nodes] */
} Graph;

static inline bool is_strong(const Graph *graph, Edge edge)
{
    return graph->strength[edge.block] > graph->threshold;
}

typedef struct CpuCoarsening {
    Coarsening coarsening;
    Graph graph;
    /* [extended nodes] the global aggregate, or -1 if only smoothing is left to do */
    int64_t *aggregate_of;

    /* Of the level below. T takes the place of the level's own modes. */
    double *modes;
    Bsr lines;
} CpuCoarsening;

/* The entries of CoarseningOps. */
int cpu_p_coarsen(Coarsening *);
int cpu_strength(Coarsening *, double threshold);
int cpu_aggregate(Coarsening *, int distance);
int cpu_tentative(Coarsening *);
int cpu_smooth(Coarsening *, double omega);
int cpu_plan(Coarsening *, LevelMatrix **coarse);

#endif
