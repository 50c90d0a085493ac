/* What the parts of LOBPCG do to its blocks of vectors. All of it is collective, and may overwrite
 * `t`, `column` and `overlap`. */
#ifndef KRYLOV_LOBPCG_BLOCKS_H
#define KRYLOV_LOBPCG_BLOCKS_H

#include "backend/wide.h"
#include "krylov/lobpcg.h"

/* A vector of which a projection leaves less than this share of the square is only rounding. */
#define LEAST_REMAINDER 1e-12

enum { X, W, P, BLOCKS };
enum { MOST_COLUMNS = MOST_WINDOW * PANEL_WIDTH };

static inline Panels window_of(const Lobpcg *l)
{
    return (Panels){l->active, l->panel + l->locked};
}

static inline int ritz_panels(const Lobpcg *l)
{
    return l->locked + panels_of(lobpcg_rank(l));
}

void block_multiply_by(const Lobpcg *l, const Operator *op, Panels x, Vector **y);

/* Column by column. The next call overwrites them. */
const double *panel_dots(const Lobpcg *l, const Vector *x, const Vector *y);

/* y = x diag(factors) + b y. */
void panel_scale(const Lobpcg *l, Vector *x, const double *factors, double b, Vector *y);

/* To the long rows of the constraints. */
void panel_confine(const Lobpcg *l, Vector *x);

/* z = B r. */
void panel_precondition(const Lobpcg *l, Vector *r, Vector *z);

/* Makes v G-orthogonal to the Ritz vectors of the first `panels`. Sets the squares of what that has
 * removed from each column. */
void block_deflate_once(const Lobpcg *l, Panels v, int panels, double *removed);

/* With care, that is done twice, and to the window's Ritz vectors too. */
void block_deflate(const Lobpcg *l, Panels v, bool takes_care, double *removed);

#endif
