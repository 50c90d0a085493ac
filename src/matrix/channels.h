/* The channels of a scalar field: the edges along which it diffuses, by the classical measure of
 * Ruge and Stüben. Sizes alone miss them, as stretched elements have large entries that cancel.
 *
 * The functions are collective. `mode` is the near null vector over the extended nodes, or NULL for
 * ones. */
#ifndef MATRIX_CHANNELS_H
#define MATRIX_CHANNELS_H

#include "matrix/matrix.h"

/* Sets strength[k] to zero at all other blocks off the diagonal, and lumps those into `diagonal`,
 * so that the matrix that is left does to the mode what the whole does. */
int channels_filter(float *strength, double *diagonal, const Matrix *a, const double *mode);

/* Whether many nodes hang on a few of their edges. */
int channels_dominate(bool *dominate, const Matrix *a);

#endif
