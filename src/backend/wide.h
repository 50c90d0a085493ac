/* What mixes the columns of vectors. The two vectors may have any widths, and are not the same
 * unless both are only read. The small matrices are on the host, row after row. */
#ifndef BACKEND_WIDE_H
#define BACKEND_WIDE_H

#include "backend/backend.h"

/* Collective. G = Xᵀ Y, for doubles, in one sum over the ranks. */
void backend_gram(Backend *backend, const Vector *x, const Vector *y, double *g);

/* Local. Y = X C + b Y, for doubles. Y is not read if b is zero. */
void backend_block_update(Backend *backend, const Vector *x, const double *c, double b, Vector *y);

/* Local. `count` columns of y, starting at `to`, get those of x that start at `from`. */
void backend_copy_columns(Backend *backend, const Vector *x, int from, int count, Vector *y,
                          int to);

/* The same two for Panels, where Y has at most MOST_PANELS. If X has Y's like from its panel
 * `symmetric_from` on, so that this part of G is symmetric, only half of that is computed. */
void backend_gram_panels(Backend *backend, Panels x, Panels y, int symmetric_from, double *g);
void backend_update_panels(Backend *backend, Panels x, const double *c, double b, Panels y);

#endif
