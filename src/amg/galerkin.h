/* The symbolic phase of the coarse matrix Pᵀ A P; backend/setup.h has the numeric one. */
#ifndef AMG_GALERKIN_H
#define AMG_GALERKIN_H

#include "backend/setup.h"

/* Collective. Plans the product for a level that has its P, and creates the level below in `pool`,
 * over these nodes and at this unit. */
int galerkin_plan(LevelMatrix *level, Pool *pool, const Layout *nodes, double unit,
                  LevelMatrix **coarse);

#endif
