#include "backend/border.h"

#include <string.h>

int border_extend_pattern(Bsr *extended, Route *ghost_rows, const Halo *halo, Pool *pool,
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

int border_fetch_prolongator(Prolongator *p, Pool *pool, const Halo *halo, const Route *route,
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

/* Turns global numbers into extended nodes, or -1. */
static int find_nodes(const Matrix *a, Pool *scratch, int64_t count, const int64_t *id,
                      int32_t *node)
{
    const Halo *halo = &a->halo;
    IdMap ghosts = {scratch};
    for (int32_t k = 0; k < halo->ghosts; k++)
        TRY(idmap_add(&ghosts, halo->ghost_id[k], NULL));
    for (int64_t k = 0; k < count; k++) {
        int32_t ghost = idmap_find(&ghosts, id[k]);
        node[k] = ghost >= 0                       ? halo->owned + ghost
                  : layout_owns(&a->layout, id[k]) ? (int32_t)(id[k] - halo->first)
                                                   : -1;
    }
    return SAAMG_OK;
}

int border_fetch_neighbours(Bsr *ghost_rows, Pool *pool, const Matrix *a, const Bsr *shared)
{
    SCOPED Pool scratch = {pool->env};
    const Halo *halo = &a->halo;
    int64_t *length, *start, *sent, *ids;
    Route route;
    TRY(NEW(&scratch, length, shared->rows));
    for (int32_t k = 0; k < shared->rows; k++)
        length[k] = shared->start[k + 1] - shared->start[k];
    TRY(NEW_ZEROED(pool, start, halo->ghosts + 1));
    TRY(route_reply(&halo->route, sizeof *length, length, start + 1));
    for (int32_t k = 0; k < halo->ghosts; k++)
        start[k + 1] += start[k];
    TRY(route_of_parts(&route, &scratch, &halo->route, start, shared->start));

    *ghost_rows = (Bsr){halo->ghosts, halo_extent(halo), .start = start};
    TRY(NEW(&scratch, sent, route.arrivals));
    TRY(NEW(&scratch, ids, route.items));
    TRY(NEW(pool, ghost_rows->column, route.items));
    for (int64_t e = 0; e < route.arrivals; e++)
        sent[e] = halo_global(halo, shared->column[e]);
    TRY(route_reply(&route, sizeof *ids, sent, ids));
    TRY(find_nodes(a, &scratch, route.items, ids, ghost_rows->column));
    for (int32_t k = 0; k < halo->ghosts; k++)
        columns_sort(ghost_rows->column + start[k], start[k + 1] - start[k]);
    return SAAMG_OK;
}

int border_plan_loan(Loan *loan, Pool *pool, Comm *comm, const Layout *owners, int32_t count,
                     const int64_t *aggregate, int area)
{
    int *owner;
    void *arrived;
    TRY(NEW(pool, owner, count));
    for (int32_t k = 0; k < count; k++)
        owner[k] = layout_owner(owners, aggregate[k]);
    TRY(route_deliver(&loan->route, pool, comm, count, owner, sizeof *aggregate, aggregate,
                      &arrived));
    TRY(NEW(pool, loan->aggregate, loan->route.arrivals));
    for (int64_t k = 0; k < loan->route.arrivals; k++)
        loan->aggregate[k] = (int32_t)(((const int64_t *)arrived)[k] - owners->first);
    TRY(NEW(pool, loan->lent, (int64_t)count * area));
    return NEW(pool, loan->borrowed, loan->route.arrivals * area);
}
