#include "matrix/window.h"

#include <string.h>

/* A window holds this share of a matrix that is not stored, unless that is very little. */
enum { WINDOWS = 16, LEAST_ROOM = 2048 };

static int64_t blocks_between(const Symmetric *a, int32_t first, int32_t end)
{
    return a->lower[end] - a->lower[first] + a->remote[end] - a->remote[first];
}

int window_open(Window *w, Pool *pool, const Matrix *a)
{
    return window_open_on(w, pool, a, NULL);
}

int window_open_on(Window *w, Pool *pool, const Matrix *a, const bool *marks)
{
    const Symmetric *rows = &a->rows;
    *w = (Window){a, .lower = {rows->lower, 0, rows->value},
                  .remote = {rows->remote, 0, rows->value}};
    if (a->deferred)
        a->deferred->fetch(a->deferred, marks);
    if (!a->source)
        return SAAMG_OK;
    w->room = MAX(LEAST_ROOM, blocks_between(rows, 0, rows->nodes) / WINDOWS);
    for (int32_t i = 0; i < rows->nodes; i++)
        w->room = MAX(w->room, blocks_between(rows, i, i + 1));
    return NEW(pool, w->buffer, w->room * rows->block * rows->block);
}

static void cut_run(const Window *w, const Run *run)
{
    const uint32_t *constrained = w->a->source->constrained;
    int b = w->a->rows.block;
    for (int32_t i = w->first; i < w->end; i++)
        for (int64_t k = run->start[i]; k < run->start[i + 1]; k++) {
            uint32_t rows = constrained[i], columns = constrained[w->a->rows.column[k]];
            for (int e = 0; (rows | columns) && e < b * b; e++)
                if ((rows >> e / b | columns >> e % b) & 1)
                    run_block(run, b * b, k)[e] = 0;
        }
}

/* The runs' values are zeroed, and have room. */
static void fill(const Window *w)
{
    const RowSource *source = w->a->source;
    source->add_rows(source, &w->a->rows, w->first, w->end, w->lower.value, w->remote.value);
    if (!source->constrained)
        return;
    cut_run(w, &w->lower);
    cut_run(w, &w->remote);
}

bool window_next(Window *w)
{
    const Symmetric *rows = &w->a->rows;
    w->first = w->end;
    if (!w->a->source || w->first == rows->nodes) {
        w->end = rows->nodes;
        return w->first < w->end;
    }
    while (w->end < rows->nodes && blocks_between(rows, w->first, w->end + 1) <= w->room)
        w->end++;
    int area = rows->block * rows->block;
    w->lower = (Run){rows->lower, rows->lower[w->first], w->buffer};
    w->remote = (Run){rows->remote, rows->remote[w->first],
                      run_block(&w->lower, area, rows->lower[w->end])};
    memset(w->buffer, 0, (size_t)(blocks_between(rows, w->first, w->end) * area) * sizeof(double));
    fill(w);
    return true;
}

int matrix_whole(Matrix *whole, Pool *pool, const Matrix *a)
{
    *whole = *a;
    matrix_fetch(a);
    if (!a->source)
        return SAAMG_OK;
    Symmetric *rows = &whole->rows;
    int area = rows->block * rows->block;
    whole->source = NULL;
    TRY(NEW_ZEROED(pool, rows->value, rows->blocks * area + VALUE_SLACK));
    memcpy(rows->value, a->rows.value, (size_t)rows->nodes * (size_t)area * sizeof *rows->value);
    fill(&(Window){a,
                   0,
                   rows->nodes,
                   {rows->lower, rows->lower[0], symmetric_block(rows, rows->lower[0])},
                   {rows->remote, rows->remote[0], symmetric_block(rows, rows->remote[0])}});
    return SAAMG_OK;
}
