/* A level's prolongator P. The functions are collective, and put it into `pool`. */
#ifndef AMG_PROLONGATOR_H
#define AMG_PROLONGATOR_H

#include "amg/aggregate.h"
#include "amg/p_coarsening.h"

/* P = (I − ω D⁻¹ A) T, where T has replaced the level's modes. ω may be zero. The level's graph is
 * dropped to make room for P's values. */
int smoothed_prolongator(LevelMatrix *level, Pool *pool, const Graph *graph,
                         const Aggregates *aggregates, double omega);

/* P as the interpolation from a quadratic mesh's vertices. */
int prolongator_of_p_coarsening(LevelMatrix *level, Pool *pool, const PCoarsening *vertices);

#endif
