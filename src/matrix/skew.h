/* The skew part N = (K − Kᵀ) / 2 of a general matrix. Friction and follower loads put it on a few
 * faces, so it is stored by itself, in full rows, with no support eliminated. The functions do
 * nothing where there is none. */
#ifndef MATRIX_SKEW_H
#define MATRIX_SKEW_H

#include "matrix/supports.h"

/* The same on all ranks. */
static inline bool matrix_has_skew(const Matrix *a)
{
    return a->skew.start;
}

/* Local. The block at two extended nodes, of which the first is owned; or NULL. */
const double *skew_block(const Matrix *a, int32_t i, int32_t j);

/* Local. y += factor N x, for an x whose ghosts are filled. Rows flagged in `skipped` stay as they
 * are; it may be NULL. */
void skew_add_product(const Matrix *a, double factor, const double *x, const uint8_t *skipped,
                      double *y);

/* Local. Adds the sizes of each row's entries to `sums`. */
void skew_add_sizes(const Matrix *a, double *sums);

/* Local. A copy of N's values without the constrained rows and columns. */
int skew_eliminated(Bsr *free_part, Pool *pool, const Matrix *a, const Supports *supports);

/* Local. Adds factor times such a copy to the stored blocks of `rows`, which have its pattern. */
void skew_add_to(const Symmetric *rows, double factor, const Bsr *skew);

/* Collective. Refuses a matrix in which no entry between two nodes has a mirror image. The rows
 * that are `one_sided` do not count. */
int skew_refuse_triangle(const Matrix *a, const bool *one_sided);

#endif
