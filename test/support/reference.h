/* Plain serial algebra to judge the library by. */
#ifndef SUPPORT_REFERENCE_H
#define SUPPORT_REFERENCE_H

#include "support/model.h"

/* y = K x on the given rows; x is the whole vector. */
void reference_multiply(const ModelRows *rows, const double *x, double *y);

/* Solves K u = f by a skyline Cholesky factor; `whole` has all rows of a positive definite K.
 * The caller frees the solution. */
double *reference_solve(const ModelRows *whole, const double *f);

/* Likewise for any matrix, by rows, with partial pivoting. */
double *reference_solve_dense(int64_t n, const double *matrix, const double *load);

/* The displacements of a model under its own load. The caller frees them. */
double *reference_displacements(const Model *model);

double reference_dot(int count, const double *x, const double *y);

/* The largest size of an entry of x, and of x - y. A NaN counts as infinite. */
double reference_largest(int count, const double *x);
double reference_distance(int count, const double *x, const double *y);

#endif
