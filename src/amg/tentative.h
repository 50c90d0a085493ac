/* The tentative prolongator T, from a QR factorisation of the near null space on each aggregate. */
#ifndef AMG_TENTATIVE_H
#define AMG_TENTATIVE_H

#include "amg/aggregate.h"

/* Collective. Replaces the level's modes B with T, a block for each node in the column of its
 * aggregate, and puts into `coarse` the modes with T coarse = B. T's columns are orthonormal under
 * the weights of the diagonal, but for those that depend on earlier ones, which are zero. */
int tentative_prolongator(LevelMatrix *level, const Aggregates *aggregates, Modes *coarse,
                          Pool *coarse_pool);

#endif
