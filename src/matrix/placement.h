/* Plausible places for nodes of which the matrix tells nothing, such as those of a support. */
#ifndef MATRIX_PLACEMENT_H
#define MATRIX_PLACEMENT_H

#include "matrix/matrix.h"

/* Collective. x is extended, with a coordinate for each unknown of `a`. Those that are NaN become
 * the mean of their neighbours', for a few layers, and zero beyond. */
int placement_complete(const Matrix *a, double *x);

#endif
