#include "amg/prolongator.h"

#include "amg/product_kernels.h"

#include <string.h>

static int column_for(const Layout *coarse, IdMap *visitors, int64_t aggregate, int32_t *column)
{
    *column = -1;
    return aggregate < 0 ? SAAMG_OK : halo_index(coarse, visitors, aggregate, column);
}

/* The halo's ghosts, in ascending order, and T's column for each extended node. */
static int number_columns(Prolongator *p, Pool *pool, const Matrix *a, const int64_t *aggregate_of,
                          int32_t reach, const Layout *coarse, IdMap *visitors, int32_t *column_of)
{
    for (int32_t i = 0; i < reach; i++)
        TRY(column_for(coarse, visitors, aggregate_of[i], &column_of[i]));
    idmap_sort(visitors);
    for (int32_t i = 0; i < reach; i++)
        TRY(column_for(coarse, visitors, aggregate_of[i], &column_of[i]));
    return halo_create(&p->halo, pool, a->comm, coarse, visitors->count, visitors->id);
}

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
    for (int m = 0; m < size && is_smoothed(d->graph, i, d->terms.omega); m++)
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

static int fetch_ghost_blocks(const Halo *halo, Pool *scratch, int area, const double *own,
                              double **ghosts)
{
    double *shared;
    size_t bytes = (size_t)area * sizeof *own;
    TRY(NEW(scratch, shared, halo->route.arrivals * area));
    TRY(NEW(scratch, *ghosts, (int64_t)halo->ghosts * area));
    for (int64_t k = 0; k < halo->route.arrivals; k++)
        memcpy(shared + k * area, own + (int64_t)halo->shared[k] * area, bytes);
    return route_reply(&halo->route, bytes, shared, *ghosts);
}

int prolongator_start(Prolongator *p, Pool *pool, ProlongatorDraft *draft, Pool *draft_pool,
                      const Graph *graph, Pool *edge_pool, const int64_t *aggregate_of,
                      const Layout *coarse, int width, const double *tentative, double omega)
{
    SCOPED Pool scratch = {pool->env};
    const Matrix *a = graph->matrix;
    int32_t reach = omega != 0 ? halo_extent(&a->halo) : a->rows.nodes, *column_of;
    double *ghost_t;
    Bsr own;
    *draft = (ProlongatorDraft){graph, coarse, .visitors = {pool}};
    TRY(NEW(draft_pool, column_of, reach));
    TRY(number_columns(p, pool, a, aggregate_of, reach, coarse, &draft->visitors, column_of));
    TRY(fetch_ghost_blocks(&a->halo, draft_pool, a->rows.block * width, tentative, &ghost_t));
    draft->terms = (Prolongation){column_of, tentative, ghost_t, graph->is_hub, omega};
    TRY(pattern_build(&own, &scratch, a->rows.nodes, halo_extent(&p->halo),
                      6 * (int64_t)a->rows.nodes, add_row_of_p, draft));
    pool_release(edge_pool);
    p->extended = (Bsr){.columns = own.columns, .height = a->rows.block, .width = width};
    TRY(extend_pattern(&p->extended, &draft->ghost_rows, &a->halo, pool, draft_pool, &own));
    draft->terms.p = p->extended;
    return SAAMG_OK;
}

int prolongator_smooth(const ProlongatorDraft *draft, const double *inverse, Isa isa)
{
    const Matrix *a = draft->graph->matrix;
    SCOPED Pool scratch = {a->comm->env};
    const Prolongation *t = &draft->terms;
    const ProductKernels *kernels = ISA_PICK(product_kernels, isa);
    Smoothing s = {draft->graph, inverse, t->column_of, t->own_t, t->ghost_t, t->omega, t->p};
    Window w;
    TRY(NEW(&scratch, s.slot, t->p.columns));
    TRY(window_open(&w, &scratch, a));
    while (t->omega != 0 && window_next(&w))
        kernels->gather_neighbours(&s, &w);
    kernels->finish_smoothing(&s);
    return SAAMG_OK;
}

int prolongator_finish(Prolongator *p, ProlongatorDraft *draft)
{
    IdMap *visitors = &draft->visitors;
    SCOPED Pool scratch = {visitors->pool->env};
    const Halo *halo = &draft->graph->matrix->halo;
    const Route *route = &draft->ghost_rows;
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
    for (int64_t k = 0; k < route->items; k++)
        TRY(column_for(draft->coarse, visitors, ids[k], &e->column[first + k]));
    e->columns = (int32_t)draft->coarse->count + visitors->count;
    p->visitor_id = visitors->id;
    return SAAMG_OK;
}

int prolongator_of_vertices(Prolongator *p, Pool *pool, const Matrix *a, const Vertices *vertices)
{
    SCOPED Pool scratch = {pool->env};
    const Bsr *weights = &vertices->weights;
    ProlongatorDraft draft = {&(Graph){a}, &vertices->layout, .visitors = {pool}};
    int32_t *column_of;
    TRY(NEW(&scratch, column_of, weights->columns));
    TRY(number_columns(p, pool, a, vertices->number, weights->columns, &vertices->layout,
                       &draft.visitors, column_of));
    Bsr *e = &p->extended;
    *e = (Bsr){.height = weights->height, .width = weights->width};
    TRY(extend_pattern(e, &draft.ghost_rows, &a->halo, pool, &scratch, weights));
    for (int64_t k = 0; k < bsr_blocks(weights); k++)
        e->column[k] = column_of[e->column[k]];
    memcpy(e->value, weights->value,
           (size_t)(bsr_blocks(weights) * e->height * e->width) * sizeof *e->value);
    return prolongator_finish(p, &draft);
}

KERNEL void add_squares(int b, int k, const Bsr *p, int32_t nodes, const double *fine,
                        double *restrict coarse)
{
    for (int32_t i = 0; i < nodes; i++)
        for (int64_t m = p->start[i]; m < p->start[i + 1]; m++) {
            const double *restrict block = p->value + m * b * k;
            double *sum = coarse + (int64_t)p->column[m] * k;
            __builtin_prefetch(block + 256);
            __builtin_prefetch(block + 264);
            UNROLLED_FOR (int c = 0; c < k; c++) {
                double total = sum[c];
                UNROLLED_FOR (int r = 0; r < b; r++)
                    total += fine[(int64_t)i * b + r] * block[r * k + c] * block[r * k + c];
                sum[c] = total;
            }
        }
}

int prolongator_coarsen_diagonal(const Prolongator *p, int32_t nodes, const double *fine,
                                 double *coarse)
{
    const Bsr *e = &p->extended;
    memset(coarse, 0, (size_t)halo_extent(&p->halo) * (size_t)e->width * sizeof *coarse);
    WITH_SHAPE(e->height, e->width, add_squares, e, nodes, fine, coarse);
    return halo_add(&p->halo, e->width, coarse);
}
