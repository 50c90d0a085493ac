#include "krylov/lobpcg_blocks.h"

#include <math.h>
#include <string.h>

void block_multiply_by(const Lobpcg *l, const Operator *op, Panels x, Vector **y)
{
    for (int j = 0; j < x.count; j++)
        operator_multiply(l->problem.backend, op, 1, x.panel[j], NULL, y[j]);
}

const double *panel_dots(const Lobpcg *l, const Vector *x, const Vector *y)
{
    Backend *backend = l->problem.backend;
    backend->ops->dot(backend, x, y, l->sums, 0);
    backend->ops->read_scalars(backend, l->sums);
    return l->sums->value;
}

void panel_scale(const Lobpcg *l, Vector *x, const double *factors, double b, Vector *y)
{
    Tile c = {0};
    for (int k = 0; k < PANEL_WIDTH; k++)
        c.at[k][k] = factors[k];
    backend_update_panels(l->problem.backend, (Panels){1, &x}, (double *)&c, b, (Panels){1, &y});
}

void panel_confine(const Lobpcg *l, Vector *x)
{
    for (int k = 0; l->projection && k < PANEL_WIDTH; k++) {
        backend_copy_columns(l->problem.backend, x, k, 1, l->column, 0);
        projection_apply(l->projection, l->column);
        backend_copy_columns(l->problem.backend, l->column, 0, 1, x, k);
    }
}

void panel_precondition(const Lobpcg *l, Vector *r, Vector *z)
{
    double norms[PANEL_WIDTH], largest = 0;
    panel_confine(l, r);
    const double *squares = panel_dots(l, r, r);
    for (int k = 0; k < PANEL_WIDTH; k++)
        largest = fmax(largest, norms[k] = sqrt(squares[k]));
    if (l->takes_panels)
        l->b->apply(l->b, largest, r, z);
    for (int k = 0; !l->takes_panels && k < PANEL_WIDTH; k++) {
        backend_copy_columns(l->problem.backend, r, k, 1, l->column, 0);
        l->b->apply(l->b, norms[k], l->column, l->column);
        backend_copy_columns(l->problem.backend, l->column, 0, 1, z, k);
    }
}

void block_deflate_once(const Lobpcg *l, Panels v, int panels, double *removed)
{
    Panels y = {panels, l->panel};
    int columns = v.count * PANEL_WIDTH;
    memset(removed, 0, (size_t)columns * sizeof *removed);
    if (panels == 0)
        return;
    block_multiply_by(l, l->g, v, (Vector **)l->t);
    backend_gram_panels(l->problem.backend, y, (Panels){v.count, (Vector **)l->t}, panels,
                        l->overlap);
    for (int e = 0; e < panels * PANEL_WIDTH * columns; e++) {
        l->overlap[e] *= l->pair[e / columns].standing == RITZ_VECTOR ? -1 : 0;
        removed[e % columns] += l->overlap[e] * l->overlap[e];
    }
    backend_update_panels(l->problem.backend, y, l->overlap, 1, v);
}

void block_deflate(const Lobpcg *l, Panels v, bool takes_care, double *removed)
{
    int panels = takes_care ? ritz_panels(l) : l->locked;
    block_deflate_once(l, v, panels, removed);
    for (int j = 0; j < v.count; j++)
        panel_confine(l, v.panel[j]);
    if (takes_care || l->projection)
        block_deflate_once(l, v, panels, removed);
}
