/* What the elements' shape does to multigrid, read from the matrix before any set-up.
 *
 * A patch of a few nodes, held all round, has only motions that are too local for a coarse level.
 * They are the smoother's to damp, and it does so by their energy over that on the block diagonal.
 * A shell element far wider than thick has motions there that cost next to nothing, as has a nearly
 * incompressible or a badly distorted one. The iterations grow as one over the root of that ratio.
 */
#ifndef POLICY_SHAPE_H
#define POLICY_SHAPE_H

#include "matrix/system.h"

/* Collective, for a stored matrix. The geometric mean of the least such ratio in a few patches, or
 * 1 if none tells. It reads only their rows. */
int shape_measure(double *softness, const System *system);

#endif
