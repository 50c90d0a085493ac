/* Separators of part of a graph: sets of nodes without which no edge joins its two sides. */
#ifndef DIRECT_SEPARATOR_H
#define DIRECT_SEPARATOR_H

#include "sparse/bsr.h"

#include <math.h>

/* All neighbours of a part that are not in it are OUTSIDE. */
enum { LEFT, RIGHT, BETWEEN, OUTSIDE };

/* The nodes on each side, and between them. */
typedef struct Split {
    int32_t count[3];
} Split;

/* The sparsest cut is the best, as long as it makes both sides much smaller than the whole. */
static inline double split_cost(Split split)
{
    const int32_t *n = split.count;
    bool is_even = MAX(n[LEFT], n[RIGHT]) <= 0.85 * ((double)n[LEFT] + n[RIGHT] + n[BETWEEN]);
    return is_even && n[LEFT] && n[RIGHT] ? (n[BETWEEN] + 1.0) / n[LEFT] / n[RIGHT] : INFINITY;
}

/* Work space for a node. */
typedef struct Mover {
    int32_t opposed;        /* its neighbours on the side that is giving way */
    int32_t previous, next; /* among those with as many */
} Mover;

typedef struct Separator {
    const Bsr *graph;
    uint8_t *side; /* [nodes] */
    Mover *mover;  /* [nodes] */
    Split split;
    int32_t *between; /* its nodes; this and `moved` have room for the whole part */
    int32_t *moved;
} Separator;

/* Lowers the split's cost by moving nodes. It touches only those of the part. */
void separator_refine(Separator *s);

#endif
