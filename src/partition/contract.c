#include "partition/contract.h"

#include "sparse/bsr.h"

#include <string.h>

typedef struct Contraction {
    const SpreadGraph *fine;
    SpreadGraph *coarse;
    Arcs foreign;    /* of the members that other ranks have */
    int32_t *image;  /* [extended fine vertices, then foreign arcs] of the arcs' ends */
    Bsr members;     /* of each cluster: own vertices, then foreign arcs after those */
    int32_t *last;   /* [extended clusters] its latest place among the coarse edges, or -1 */
    int64_t room[2]; /* for those edges and their weights */
} Contraction;

static int exchange_foreign_arcs(Contraction *c, const Clusters *clusters)
{
    const SpreadGraph *fine = c->fine;
    const int64_t *number = clusters->number;
    for (int32_t v = 0; v < fine->halo.owned; v++) {
        if (layout_owns(&clusters->layout, number[v]))
            continue;
        for (int64_t k = fine->start[v]; k < fine->start[v + 1]; k++)
            if (number[fine->neighbour[k]] != number[v])
                TRY(arcs_add(&c->foreign,
                             (Arc){number[v], number[fine->neighbour[k]], edge_weight(fine, k)}));
    }
    TRY(arcs_deliver(&c->foreign, fine->comm, &clusters->layout));
    return require_block_count(fine->comm->env, fine->start[fine->halo.owned] + c->foreign.count);
}

static int find_images(Contraction *c, Pool *pool, const Clusters *clusters)
{
    SCOPED Pool scratch = {pool->env};
    int64_t extent = halo_extent(&c->fine->halo), count = extent + c->foreign.count, *number;
    TRY(NEW(&scratch, number, count));
    TRY(NEW(pool, c->image, count));
    memcpy(number, clusters->number, (size_t)extent * sizeof *number);
    for (int64_t k = 0; k < c->foreign.count; k++)
        number[extent + k] = c->foreign.arc[k].to;
    return halo_of_numbers(&c->coarse->halo, pool, c->fine->comm, &clusters->layout, count, number,
                           c->image);
}

static int list_members(Contraction *c, Pool *pool)
{
    const Halo *halo = &c->coarse->halo;
    int32_t owned = c->fine->halo.owned;
    Bsr *members = &c->members;
    TRY(require_block_count(pool->env, owned + c->foreign.count));
    members->rows = halo->owned;
    TRY(NEW_ZEROED(pool, members->start, halo->owned + 1));
    for (int is_filling = 0; is_filling < 2; is_filling++) {
        if (is_filling)
            TRY(NEW(pool, members->column, offsets_for_filling(members->start, halo->owned)));
        for (int32_t m = 0; m < owned + c->foreign.count; m++) {
            int64_t cluster =
                m < owned ? c->image[m] : c->foreign.arc[m - owned].from - halo->first;
            if (cluster >= halo->owned)
                continue;
            int64_t at = members->start[cluster + 1]++;
            if (is_filling)
                members->column[at] = m;
        }
    }
    return SAAMG_OK;
}

static int reserve_edges(Contraction *c, Pool *pool, int64_t count)
{
    TRY(RESERVE(pool, c->coarse->neighbour, c->room[0], count));
    return RESERVE(pool, c->coarse->edge_weight, c->room[1], count);
}

/* Appends the edges by which member m leaves its cluster at `end`, and returns the new end. */
static int32_t append_edges(const Contraction *c, int32_t cluster, int32_t m, int32_t end)
{
    const SpreadGraph *fine = c->fine;
    int32_t *restrict to = c->coarse->neighbour, *restrict weight = c->coarse->edge_weight;
    if (m >= fine->halo.owned) {
        to[end] = c->image[(int64_t)m + fine->halo.ghosts];
        weight[end] = (int32_t)c->foreign.arc[m - fine->halo.owned].weight;
        return end + 1;
    }
    for (int64_t k = fine->start[m], last = fine->start[m + 1]; k < last; k++) {
        to[end] = c->image[fine->neighbour[k]];
        weight[end] = edge_weight(fine, k);
        end += to[end] != cluster;
    }
    return end;
}

/* Adds up the parallel edges of a row, and returns its new end. */
static int32_t merge_edges(const Contraction *c, int32_t begin, int32_t end)
{
    int32_t *restrict to = c->coarse->neighbour, *restrict weight = c->coarse->edge_weight;
    int32_t *restrict last = c->last, kept = begin;
    for (int32_t k = begin; k < end; k++) {
        int32_t u = to[k], more = weight[k], is_new = last[u] < begin;
        int32_t at = last[u] += (kept - last[u]) & -is_new;
        to[at] = u;
        weight[at] = (int32_t)MIN((int64_t)(weight[at] & (is_new - 1)) + more, INT32_MAX);
        kept += is_new;
    }
    return kept;
}

/* Members lie scattered, so their rows are fetched in two stages before their turn comes. */
static inline __attribute__((always_inline)) void prefetch_members(const Contraction *c, int64_t at)
{
    enum { AHEAD = 16 };
    const SpreadGraph *fine = c->fine;
    const int32_t *member = c->members.column + at;
    if (at + 2 * AHEAD >= bsr_blocks(&c->members))
        return;
    __builtin_prefetch(fine->start + MIN(member[2 * AHEAD], fine->halo.owned));
    __builtin_prefetch(fine->neighbour + fine->start[MIN(member[AHEAD], fine->halo.owned)]);
}

static int add_row(Contraction *c, Pool *pool, int32_t cluster)
{
    const SpreadGraph *fine = c->fine;
    int32_t begin = (int32_t)c->coarse->start[cluster], end = begin;
    for (int64_t at = c->members.start[cluster]; at < c->members.start[cluster + 1]; at++) {
        int32_t m = c->members.column[at];
        prefetch_members(c, at);
        int64_t most = end + (m < fine->halo.owned ? fine->start[m + 1] - fine->start[m] : 1);
        if (most > c->room[0])
            TRY(reserve_edges(c, pool, most));
        end = append_edges(c, cluster, m, end);
    }
    c->coarse->start[cluster + 1] = merge_edges(c, begin, end);
    return SAAMG_OK;
}

int contract(SpreadGraph *coarse, int32_t **image, Pool *pool, const SpreadGraph *fine,
             const Clusters *clusters)
{
    SCOPED Pool scratch = {pool->env};
    Contraction c = {fine, coarse, {&scratch}};
    *coarse = (SpreadGraph){fine->comm, clusters->layout, .vertex_weight = clusters->weight};
    TRY(exchange_foreign_arcs(&c, clusters));
    TRY(find_images(&c, pool, clusters));
    TRY(list_members(&c, &scratch));
    TRY(NEW(&scratch, c.last, halo_extent(&coarse->halo)));
    memset(c.last, -1, (size_t)halo_extent(&coarse->halo) * sizeof *c.last);
    TRY(NEW_ZEROED(pool, coarse->start, coarse->halo.owned + 1));
    TRY(reserve_edges(&c, pool, fine->start[fine->halo.owned] / 4));
    for (int32_t cluster = 0; cluster < coarse->halo.owned; cluster++)
        TRY(add_row(&c, pool, cluster));
    *image = c.image;
    return SAAMG_OK;
}
