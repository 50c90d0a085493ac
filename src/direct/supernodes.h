/* The pattern of a Cholesky factor. A supernode is a run of steps whose columns share their rows,
 * if need be by storing some zeros, and so form one dense panel. */
#ifndef DIRECT_SUPERNODES_H
#define DIRECT_SUPERNODES_H

#include "direct/elimination.h"

typedef struct Supernodes {
    Elimination elimination;
    int32_t count;
    int32_t *begin;  /* [count + 1] the first step of each */
    int32_t *of;     /* [steps] */
    Bsr rows;        /* of each, as ascending steps, which begin with its own */
    int64_t *offset; /* [count + 1] of each panel among the factor's values */
    int32_t tallest; /* the most unknowns down a panel */
} Supernodes;

/* All but rows.column, in memory proportional to the steps. The arrays of `e` must last. */
int supernodes_create(Supernodes *s, Pool *pool, const Elimination *e);

/* Completes the pattern, from the graph that was ordered. */
int supernodes_list_rows(Supernodes *s, Pool *pool, const Bsr *graph);

#endif
