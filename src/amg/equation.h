/* One level's A x = b as its backend holds it: scaled to a unit diagonal, in the cycle's precision.
 */
#ifndef AMG_EQUATION_H
#define AMG_EQUATION_H

#include "backend/operator.h"

typedef struct Equation {
    Backend *backend;
    Operator *a;
    Vector *b, *x, *r; /* r is the residual where that is promised, and otherwise work */
    Vector *spare;     /* trades places with x */
} Equation;

#endif
