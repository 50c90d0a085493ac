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

/* ---- Panels ---- */

static Panels piece_of(Panels x, int first)
{
    return (Panels){MIN(MOST_PANELS, x.count - first), x.panel + first};
}

static void gram_by_tiles(Backend *backend, Panels x, Panels y, int skipped, double *g)
{
    for (int i = 0, stride = y.count * PANEL_WIDTH; i < x.count; i++)
        for (int j = MAX(0, i - skipped); j < y.count; j++) {
            Tile tile;
            backend->ops->gram(backend, x.panel[i], 0, y.panel[j], 0, &tile);
            for (int p = 0; p < PANEL_WIDTH; p++)
                memcpy(g + (i * stride + j) * PANEL_WIDTH + p * stride, tile.at[p],
                       sizeof *tile.at);
        }
}

void backend_gram_panels(Backend *backend, Panels x, Panels y, int symmetric_from, double *g)
{
    int stride = y.count * PANEL_WIDTH, entries = x.count * PANEL_WIDTH * stride;
    memset(g, 0, (size_t)entries * sizeof *g);
    for (int i = 0; i < x.count; i += MOST_PANELS)
        (backend->ops->gram_panels ? backend->ops->gram_panels : gram_by_tiles)(
            backend, piece_of(x, i), y, symmetric_from - i, g + i * PANEL_WIDTH * stride);
    comm_reduce_unchecked(backend->comm, REDUCE_SUM, entries, g);
    double *square = g + symmetric_from * PANEL_WIDTH * stride;
    for (int i = 0; symmetric_from < x.count && i < stride; i++)
        for (int j = 0; j < i; j++)
            square[i * stride + j] = square[j * stride + i];
}

static void update_by_tiles(Backend *backend, Panels x, const double *c, double b, Panels y)
{
    for (int j = 0, stride = y.count * PANEL_WIDTH; j < y.count; j++)
        for (int i = 0; i < x.count; i++) {
            const double *from = c + (i * stride + j) * PANEL_WIDTH;
            Tile tile;
            for (int p = 0; p < PANEL_WIDTH; p++)
                memcpy(tile.at[p], from + p * stride, sizeof *tile.at);
            if ((i == 0 && b != 1) || !tile_is_zero(from, stride))
                backend->ops->block_update(backend, x.panel[i], 0, &tile, i == 0 ? b : 1,
                                           y.panel[j], 0);
        }
}

void backend_update_panels(Backend *backend, Panels x, const double *c, double b, Panels y)
{
    for (int i = 0; i < x.count; i += MOST_PANELS)
        (backend->ops->update_panels ? backend->ops->update_panels : update_by_tiles)(
            backend, piece_of(x, i), c + i * y.count * PANEL_WIDTH * PANEL_WIDTH, i == 0 ? b : 1,
            y);
}
