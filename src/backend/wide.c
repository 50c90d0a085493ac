#include "backend/wide.h"

#include <string.h>

/* Where row p of tile (i, j) starts in a matrix with a column for each of y's. */
static int tile_row(const Vector *y, int i, int j, int p)
{
    return (i * PANEL_WIDTH + p) * y->width + j * PANEL_WIDTH;
}

void backend_gram(Backend *backend, const Vector *x, const Vector *y, double *g)
{
    if (x->width == 1 && y->width == 1) {
        *g = backend_dot(backend, x, y);
        return;
    }
    FOR_PANELS (i, x)
        FOR_PANELS (j, y) {
            Tile tile;
            backend->ops->gram(backend, x, i, y, j, &tile);
            for (int p = 0; p < columns_in(x, i); p++)
                memcpy(g + tile_row(y, i, j, p), tile.at[p], (size_t)columns_in(y, j) * sizeof *g);
        }
    comm_reduce_unchecked(backend->comm, REDUCE_SUM, x->width * y->width, g);
}

void backend_block_update(Backend *backend, const Vector *x, const double *c, double b, Vector *y)
{
    if (x->width == 1 && y->width == 1) {
        backend->ops->axpby(backend, *c, x, b, y);
        return;
    }
    FOR_PANELS (j, y)
        FOR_PANELS (i, x) {
            Tile tile = {0};
            for (int p = 0; p < columns_in(x, i); p++)
                memcpy(tile.at[p], c + tile_row(y, i, j, p), (size_t)columns_in(y, j) * sizeof *c);
            backend->ops->block_update(backend, x, i, &tile, i == 0 ? b : 1, y, j);
        }
}

void backend_copy_columns(Backend *backend, const Vector *x, int from, int count, Vector *y, int to)
{
    for (int run; count > 0; from += run, to += run, count -= run) {
        run = MIN(count, PANEL_WIDTH - MAX(from % PANEL_WIDTH, to % PANEL_WIDTH));
        backend->ops->copy_columns(backend, x, from, run, y, to);
    }
}
