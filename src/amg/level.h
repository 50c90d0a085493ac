/* Turning one level's matrix into its part of the cycle. */
#ifndef AMG_LEVEL_H
#define AMG_LEVEL_H

#include "amg/hierarchy.h"

typedef struct LevelInput {
    const Matrix *a;
    /* What the diagonal would be if nothing had cancelled on the way down, which tells a motion of
     * little energy from one of none. NULL on the finest level. */
    const double *reference;
    int32_t ghosts;        /* of the prolongator from this level */
    const Operator *exact; /* the matrix in doubles, if the backend has it already */
    Diagonals diagonals;
    const Bsr *lines; /* with their inverses; NULL if each node is on its own */
} LevelInput;

/* Collective. Appends level `index` to the cycle and to the statistics. */
int level_create(Hierarchy *h, int index, const LevelInput *input);

/* Collective. Gives level `index` its prolongator. */
int level_connect(Hierarchy *h, int index, const Prolongator *p, const double *fine_root,
                  const Diagonals *coarse);

#endif
