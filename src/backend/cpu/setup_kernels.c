#include "backend/cpu/setup_kernels.h"

#include "matrix/lines.h"
#include "sparse/block.h"

KERNEL void prefetch(const double *block, int area)
{
    UNROLLED_FOR (int e = 0; e < area; e += 8)
        __builtin_prefetch(block + e);
}

KERNEL const double *tentative_block(int area, const SmoothingWork *s, int32_t j)
{
    int32_t n = s->a->nodes;
    return j < n ? s->terms.own_t + (int64_t)j * area : s->terms.ghost_t + (int64_t)(j - n) * area;
}

/* The block of a row of P that has the column. */
KERNEL double *block_of_p(int area, const Bsr *p, int32_t row, int32_t column)
{
    int64_t at = p->start[row];
    while (p->column[at] != column)
        at++;
    return p->value + at * area;
}

/* Adds a run's blocks of row i, and their mirror images, times T. */
KERNEL void gather_run(int b, int k, const SmoothingWork *s, const Run *run, int32_t i)
{
    double *row = s->p.value + s->p.start[i] * b * k;
    for (int64_t at = run->start[i]; at < run->start[i + 1]; at++) {
        const double *a = run_block(run, b * b, at);
        int32_t j = s->a->column[at];
        prefetch(a + 256, b * b);
        if (s->terms.strength[at] == 0)
            continue;
        if (s->terms.column_of[j] >= 0 && !s->terms.is_hub[i])
            block_add_product(b, b, k, a, tentative_block(b * k, s, j),
                              row + s->slot[s->terms.column_of[j]] * b * k);
        if (j < i && s->terms.column_of[i] >= 0 && !s->terms.is_hub[j])
            block_add_transposed_product(b, b, k, a, tentative_block(b * k, s, i),
                                         block_of_p(b * k, &s->p, j, s->terms.column_of[i]));
    }
}

/* P = the off-diagonal part of A, times T. A row is cleared just before the first sum reaches it.
 */
KERNEL void gather_shaped(int b, int k, const SmoothingWork *s, const Window *w)
{
    const Bsr *p = &s->p;
    for (int32_t i = w->first; i < w->end; i++) {
        int32_t count = (int32_t)(p->start[i + 1] - p->start[i]);
        memset(p->value + p->start[i] * b * k, 0,
               (size_t)count * (size_t)(b * k) * sizeof *p->value);
        for (int32_t m = 0; m < count; m++)
            s->slot[p->column[p->start[i] + m]] = m;
        for (int part = 0; part < 2; part++)
            gather_run(b, k, s, part ? &w->remote : &w->lower, i);
    }
}

static void gather_neighbours(const SmoothingWork *s, const Window *w)
{
    WITH_SHAPE(s->p.height, s->p.width, gather_shaped, s, w);
}

/* Turns one block of A T into P's for each member of a line. */
KERNEL void finish_column(int b, int k, const SmoothingWork *s, int size, const int32_t *member,
                          int64_t column, bool is_own)
{
    const Bsr *p = &s->p, *lines = s->lines;
    int area = b * k;
    double force[MAX_LINE][MAX_AREA];
    for (int m = 0; m < size; m++) {
        double *block = p->value + (p->start[member[m]] + column) * area;
        prefetch(block + 256, area);
        if (is_own)
            block_add_product(b, b, k, symmetric_block(s->a, member[m]),
                              tentative_block(area, s, member[m]), block);
        for (int e = 0; e < area; e++)
            force[m][e] = -s->terms.omega * block[e];
    }
    for (int m = 0; m < size; m++) {
        const double *inverse = lines ? lines->value + lines->start[member[m]] * b * b
                                      : s->inverse + (int64_t)member[m] * b * b;
        double sum[MAX_AREA];
        if (is_own)
            memcpy(sum, tentative_block(area, s, member[m]), (size_t)area * sizeof *sum);
        else
            memset(sum, 0, (size_t)area * sizeof *sum);
        for (int c = 0; c < size; c++)
            block_add_product(b, b, k, inverse + c * b * b, force[c], sum);
        memcpy(p->value + (p->start[member[m]] + column) * area, sum, (size_t)area * sizeof *sum);
    }
}

/* A node's own aggregate comes first in its row. */
KERNEL void finish_shaped(int b, int k, const SmoothingWork *s)
{
    const Bsr *p = &s->p, *lines = s->lines;
    for (int32_t i = 0; i < s->a->nodes; i++) {
        int64_t columns = p->start[i + 1] - p->start[i];
        bool has_own = s->terms.column_of[i] >= 0;
        if (s->terms.omega == 0 || s->terms.is_hub[i])
            memcpy(p->value + p->start[i] * b * k, tentative_block(b * k, s, i),
                   has_own ? (size_t)(b * k) * sizeof *p->value : 0);
        else if (!lines)
            for (int64_t c = 0; c < columns; c++)
                finish_column(b, k, s, 1, &i, c, has_own && c == 0);
        else if (line_leader(lines, i) == i)
            for (int64_t c = 0; c < columns; c++)
                finish_column(b, k, s, line_size(lines, i), line_members(lines, i), c,
                              has_own && c == 0);
    }
}

static void finish_smoothing(const SmoothingWork *s)
{
    WITH_SHAPE(s->p.height, s->p.width, finish_shaped, s);
}

/* Adds `weight` times a block of A, times row j of P, to a row of H P. */
KERNEL void add_row_of_p(int b, int k, const GalerkinWork *g, const double *block, int32_t j,
                         double weight)
{
    const double *restrict values = g->p->value;
    const int32_t *restrict column = g->p->column, *restrict slot = g->slot;
    double *restrict chunk = g->chunk, a[MAX_AREA];
    prefetch(block + 256, b * b);
    UNROLLED_FOR (int p = 0; p < b; p++)
        UNROLLED_FOR (int q = 0; q < b; q++)
            a[p * b + q] = weight * block[p * b + q];
    for (int64_t m = g->p->start[j], end = g->p->start[j + 1]; m < end; m++)
        block_add_product(b, b, k, a, values + m * b * k, chunk + (int64_t)slot[column[m]] * b * k);
}

/* The rows of H P from `first` up to `end`. */
KERNEL void multiply_chunk(int b, int k, const GalerkinWork *g, const Window *w, int32_t first,
                           int32_t end)
{
    const Symmetric *a = g->a;
    const Bsr *hp = g->hp;
    for (int32_t i = first; i < end; i++) {
        if (hp->start[i] == hp->start[i + 1])
            continue;
        memset(g->chunk + (hp->start[i] - hp->start[first]) * b * k, 0,
               (size_t)((hp->start[i + 1] - hp->start[i]) * b * k) * sizeof *g->chunk);
        for (int64_t m = hp->start[i]; m < hp->start[i + 1]; m++)
            g->slot[hp->column[m]] = (int32_t)(m - hp->start[first]);
        for (int64_t at = a->lower[i]; at < a->lower[i + 1]; at++)
            add_row_of_p(b, k, g, run_block(&w->lower, b * b, at), a->column[at], 1);
        add_row_of_p(b, k, g, symmetric_block(a, i), i, 0.5);
        for (int64_t at = a->remote[i]; at < a->remote[i + 1]; at++)
            add_row_of_p(b, k, g, run_block(&w->remote, b * b, at), a->column[at], 0.5);
    }
}

/* Adds all that the chunk's rows give to row `node` of Pᵀ H P. */
KERNEL void restrict_chunk(int b, int k, const GalerkinWork *g, int32_t node, int32_t first,
                           int32_t end)
{
    const Adjacency *rows = g->coarse_rows;
    const int64_t *restrict start = g->hp->start;
    const int32_t *restrict column = g->hp->column;
    int32_t *restrict slot = g->slot;
    double *coarse = g->coarse;
    for (int64_t e = rows->start[node]; e < rows->start[node + 1]; e++)
        slot[rows->edge[e].node] = rows->edge[e].block;
    int64_t t = g->cursor[node];
    for (; t < g->pt->start[node + 1] && g->pt->column[t] < end; t++) {
        int32_t i = g->pt->column[t];
        const double *p = g->p->value + (int64_t)g->pt_at[t] * b * k;
        const double *h = g->chunk + (start[i] - start[first]) * b * k;
        for (int64_t m = start[i], stop = start[i + 1]; m < stop; m++, h += b * k) {
            const double *factors[] = {p, h};
            bool is_above = column[m] > node;
            block_add_transposed_product(k, b, k, factors[is_above], factors[!is_above],
                                         coarse + (int64_t)slot[column[m]] * k * k);
        }
    }
    g->cursor[node] = t;
}

/* H P exists only a chunk of rows at a time, in the cache. */
KERNEL void galerkin_shaped(int b, int k, const GalerkinWork *g, const Window *w)
{
    const Bsr *p = g->p, *pt = g->pt;
    for (int32_t first = w->first, end = first; first < w->end; first = end) {
        while (end < w->end && g->hp->start[end + 1] - g->hp->start[first] <= g->room)
            end++;
        multiply_chunk(b, k, g, w, first, end);
        for (int64_t m = p->start[first]; m < p->start[end]; m++) {
            int32_t node = p->column[m];
            if (g->cursor[node] < pt->start[node + 1] && pt->column[g->cursor[node]] < end)
                restrict_chunk(b, k, g, node, first, end);
        }
    }
}

static void galerkin(const GalerkinWork *g, const Window *w)
{
    WITH_SHAPE(g->p->height, g->p->width, galerkin_shaped, g, w);
}

const SetupKernels ISA_NAME(setup_kernels) = {gather_neighbours, finish_smoothing, galerkin};
