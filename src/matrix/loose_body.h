/* The motions of the near null space that nothing resists on one connected body. */
#ifndef MATRIX_LOOSE_BODY_H
#define MATRIX_LOOSE_BODY_H

#include "matrix/system.h"

typedef struct LooseBody {
    int count;               /* 0 if the body is held */
    double *mode[MAX_BLOCK]; /* over the owned dofs */
} LooseBody;

/* Collective. The body is all that is coupled to `node`, a global one. A motion is free if each row
 * of K takes it to within the rounding of a file, which no support and no bending does. */
int loose_body_find(LooseBody *body, Pool *pool, const System *system, int64_t node);

#endif
