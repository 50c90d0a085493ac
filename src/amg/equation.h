/* One level's A x = b as its backend holds it: scaled to a unit diagonal, in the cycle's precision.
 */
#ifndef AMG_EQUATION_H
#define AMG_EQUATION_H

#include "backend/operator.h"

typedef struct Equation {
    Backend *backend;
    Operator *a;
    int32_t ghosts;    /* that its vectors have room for */
    Vector *b, *x, *r; /* r is the residual where that is promised, and otherwise work */
    Vector *spare;     /* trades places with x */
} Equation;

/* One more vector like x. */
static inline int equation_vector(const Equation *e, Pool *pool, Vector **created)
{
    return e->backend->ops->vector(e->backend, pool, e->a->precision, e->a->height, e->a->rows,
                                   e->ghosts, created);
}

#endif
