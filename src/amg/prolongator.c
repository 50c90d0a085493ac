#include "amg/prolongator.h"

#include <string.h>

/* What decides the pattern of a smoothed P. */
typedef struct ProlongatorDraft {
    const Graph *graph;
    Smoothing terms;
} ProlongatorDraft;

/* Adds the aggregates that the smoothing of node i reaches. */
static int add_neighbours(PatternBuilder *builder, const ProlongatorDraft *d, int32_t i)
{
    enum { AT_ONCE = 32 };
    const Adjacency *rows = d->graph->rows;
    for (int64_t e = rows->start[i]; e < rows->start[i + 1];) {
        int32_t found[AT_ONCE] = {0}, count = 0;
        for (int64_t end = MIN(e + AT_ONCE, rows->start[i + 1]); e < end; e++) {
            int32_t column = found[count] = d->terms.column_of[rows->edge[e].node];
            count += (column >= 0) & (d->graph->strength[rows->edge[e].block] != 0);
        }
        TRY(builder_add(builder, found, count));
    }
    return SAAMG_OK;
}

/* The members of a line get the same row. */
static int add_row_of_p(PatternBuilder *builder, int32_t i, const void *draft)
{
    const ProlongatorDraft *d = draft;
    const Bsr *lines = d->graph->lines;
    int size = lines ? line_size(lines, i) : 1;
    TRY(builder_add(builder, &d->terms.column_of[i], d->terms.column_of[i] >= 0));
    for (int m = 0; m < size && d->terms.omega != 0 && !d->graph->is_hub[i]; m++)
        TRY(add_neighbours(builder, d, lines ? line_members(lines, i)[m] : i));
    return SAAMG_OK;
}

/* Copies the owned pattern into one with room for the ghosts' rows, and plans their route. */
static int extend_pattern(Bsr *extended, Route *ghost_rows, const Halo *halo, Pool *pool,
                          Pool *scratch, const Bsr *own)
{
    int32_t n = own->rows, extent = halo_extent(halo);
    int64_t *start;
    TRY(NEW_ZEROED(pool, start, extent + 1));
    for (int32_t i = 0; i < n; i++)
        start[i + 1] = own->start[i + 1] - own->start[i];
    TRY(halo_fill(halo, sizeof *start, start + 1));
    for (int32_t i = 0; i < extent; i++)
        start[i + 1] += start[i];
    TRY(require_block_count(pool->env, start[extent]));
    extended->rows = extent;
    extended->start = start;
    TRY(NEW(pool, extended->column, start[extent]));
    memcpy(extended->column, own->column, (size_t)start[n] * sizeof *own->column);
    TRY(values_create(&extended->value, pool, start[extent] * extended->height * extended->width));
    return halo_route_of_rows(ghost_rows, scratch, halo, start, start + n);
}

static int fetch_ghost_rows(Prolongator *p, Pool *pool, const Halo *halo, const Route *route,
                            const Layout *coarse)
{
    SCOPED Pool scratch = {pool->env};
    IdMap off_process = {pool};
    Bsr *e = &p->extended;
    int area = e->height * e->width;
    size_t bytes = (size_t)area * sizeof *e->value;
    int64_t *sent_ids, *ids, at = 0, first = e->start[halo->owned];
    double *sent_values;
    TRY(NEW(&scratch, sent_ids, route->arrivals));
    TRY(NEW(&scratch, sent_values, route->arrivals * area));
    TRY(NEW(&scratch, ids, route->items));
    for (int64_t k = 0; k < halo->route.arrivals; k++)
        for (int64_t m = e->start[halo->shared[k]]; m < e->start[halo->shared[k] + 1]; m++, at++) {
            sent_ids[at] = halo_global(&p->halo, e->column[m]);
            memcpy(sent_values + at * area, e->value + m * area, bytes);
        }
    TRY(route_reply(route, sizeof *ids, sent_ids, ids));
    TRY(route_reply(route, bytes, sent_values, e->value + first * area));
    for (int32_t k = 0; k < p->halo.ghosts; k++)
        TRY(idmap_add(&off_process, p->halo.ghost_id[k], NULL));
    for (int64_t k = 0; k < route->items; k++)
        TRY(halo_index(coarse, &off_process, ids[k], &e->column[first + k]));
    e->columns = (int32_t)coarse->count + off_process.count;
    p->off_process = off_process.id;
    return SAAMG_OK;
}

int smoothed_prolongator(LevelMatrix *level, Pool *pool, const Graph *graph,
                         const Aggregates *aggregates, double omega)
{
    SCOPED Pool scratch = {pool->env};
    const Matrix *a = &level->a;
    const Modes *t = &level->modes;
    Prolongator *p = &level->p;
    int area = a->rows.block * t->count;
    int32_t reach = omega != 0 ? halo_extent(&a->halo) : a->rows.nodes, *column_of;
    double *ghost_t;
    Bsr own;
    Route ghost_rows;
    TRY(NEW(&scratch, column_of, reach));
    TRY(NEW(&scratch, ghost_t, (int64_t)a->halo.ghosts * area));
    memset(column_of, -1, (size_t)reach * sizeof *column_of);
    TRY(halo_of_numbers(&p->halo, pool, a->comm, &aggregates->layout, reach, aggregates->of,
                        column_of));
    TRY(halo_fetch(&a->halo, (size_t)area * sizeof *ghost_t, t->value, ghost_t));
    ProlongatorDraft draft = {
        graph, {graph->strength, column_of, t->value, ghost_t, graph->is_hub, omega}};
    TRY(pattern_build(&own, &scratch, a->rows.nodes, halo_extent(&p->halo),
                      6 * (int64_t)a->rows.nodes, add_row_of_p, &draft));
    level_drop_graph(level);
    p->extended = (Bsr){.columns = own.columns, .height = a->rows.block, .width = t->count};
    TRY(extend_pattern(&p->extended, &ghost_rows, &a->halo, pool, &scratch, &own));
    pool_free(&scratch, own.column);
    TRY(level->ops->smooth(level, &draft.terms));
    return fetch_ghost_rows(p, pool, &a->halo, &ghost_rows, &aggregates->layout);
}

int prolongator_of_p_coarsening(LevelMatrix *level, Pool *pool, const PCoarsening *vertices)
{
    SCOPED Pool scratch = {pool->env};
    const Matrix *a = &level->a;
    const Bsr *weights = &vertices->weights;
    Prolongator *p = &level->p;
    Route ghost_rows;
    int32_t *column_of;
    level_drop_graph(level);
    TRY(NEW(&scratch, column_of, weights->columns));
    TRY(halo_of_numbers(&p->halo, pool, a->comm, &vertices->layout, weights->columns,
                        vertices->number, column_of));
    Bsr e = {.height = weights->height, .width = weights->width};
    TRY(extend_pattern(&e, &ghost_rows, &a->halo, pool, &scratch, weights));
    for (int64_t k = 0; k < bsr_blocks(weights); k++)
        e.column[k] = column_of[e.column[k]];
    memcpy(e.value, weights->value,
           (size_t)(bsr_blocks(weights) * e.height * e.width) * sizeof *e.value);
    p->extended = e;
    return fetch_ghost_rows(p, pool, &a->halo, &ghost_rows, &vertices->layout);
}
