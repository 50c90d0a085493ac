/* Jet refinement, after Gilbert, Madduri, Boman and Rajamanickam (2023). In each sweep the vertices
 * on a border offer to change sides, even at a small loss. An offer stands if it costs nothing once
 * the better offers of the neighbours have been carried out. So whole patches move together and
 * climb out of local minima, and it matters little which rank has which vertex. The best split that
 * was met is kept. Parts stay balanced throughout, as each takes and gives only what it has room
 * for.
 */
#include "partition/refine.h"

#include "sparse/bsr.h"

#include <string.h>

/* The weight of a part, over the mean. */
#define HEAVIEST 1.03
#define LIGHTEST 0.9

/* The greatest loss at which a vertex still offers to move. It falls to nothing over the sweeps, as
 * a temperature does in annealing. From 2/3 on, a flat border between tetrahedra would melt. */
#define DARING 0.65F

enum { SWEEPS = 24 };

enum { NONE = -1 };

typedef struct Offer {
    int32_t to; /* a part, or NONE */
    float gain;
} Offer;

/* A vertex that is on a border, or has been. */
typedef struct Watched {
    int32_t vertex, best_part;
    int64_t outside; /* the weight of its edges to other parts */
    Offer offer;
    float loss;     /* of that offer, over the weight of its edges within its part */
    bool is_stale;  /* those three are, since it or a neighbour has moved */
    bool has_moved; /* in the last sweep, so it rests in this one */
} Watched;

typedef struct Refinement {
    const SpreadGraph *graph;
    Pool *pool;
    int parts;
    int32_t *part;
    Bsr around_ghosts; /* the owned neighbours of each */

    Watched *watched;
    int64_t watches, room;
    int32_t *watch;         /* [owned] an index into `watched`, or NONE */
    Offer *offer;           /* [extended] */
    int32_t *mover, movers; /* the vertices whose offers stand */
    int32_t *ghost_part;    /* [ghosts] as it arrives */

    int64_t heaviest, lightest, *weight; /* [parts] */
    int64_t *own_weight;                 /* [parts] */
    int64_t *pull;                       /* [parts] zero between uses */
    int64_t *flow, *quota;               /* [2 parts] into each part, then out of each */
} Refinement;

/* ---- The border ---- */

static int mark_stale(Refinement *r, int32_t v)
{
    if (r->watch[v] == NONE) {
        TRY(RESERVE(r->pool, r->watched, r->room, r->watches + 1));
        r->watch[v] = (int32_t)r->watches++;
        r->watched[r->watch[v]] = (Watched){v, r->part[v]};
    }
    r->watched[r->watch[v]].is_stale = true;
    return SAAMG_OK;
}

static int mark_all_stale(Refinement *r, const int32_t *vertices, int64_t begin, int64_t end)
{
    for (int64_t k = begin; k < end; k++)
        if (vertices[k] < r->graph->halo.owned)
            TRY(mark_stale(r, vertices[k]));
    return SAAMG_OK;
}

/* Watches the vertices on a border, and lists the neighbours of the ghosts. */
static int find_border(Refinement *r)
{
    SCOPED Pool scratch = {r->pool->env};
    const SpreadGraph *graph = r->graph;
    int32_t owned = graph->halo.owned, *outer, outers = 0;
    Bsr *around = &r->around_ghosts;
    TRY(NEW(&scratch, outer, owned));
    TRY(NEW_ZEROED(r->pool, around->start, graph->halo.ghosts + 1));
    for (int32_t v = 0; v < owned; v++) {
        bool is_border = false, is_outer = false;
        for (int64_t k = graph->start[v]; k < graph->start[v + 1]; k++) {
            int32_t u = graph->neighbour[k];
            is_border |= r->part[u] != r->part[v];
            is_outer |= u >= owned;
            if (u >= owned)
                around->start[u - owned + 1]++;
        }
        r->watch[v] = NONE;
        r->own_weight[r->part[v]] += vertex_weight(graph, v);
        if (is_border)
            TRY(mark_stale(r, v));
        if (is_outer)
            outer[outers++] = v;
    }
    TRY(NEW(r->pool, around->column, offsets_for_filling(around->start, graph->halo.ghosts)));
    for (int32_t at = 0; at < outers; at++)
        for (int64_t k = graph->start[outer[at]]; k < graph->start[outer[at] + 1]; k++)
            if (graph->neighbour[k] >= owned)
                around->column[around->start[graph->neighbour[k] - owned + 1]++] = outer[at];
    return SAAMG_OK;
}

/* Finds the part that pulls hardest on the vertex. */
static void appraise(Refinement *r, Watched *w)
{
    const SpreadGraph *graph = r->graph;
    int64_t begin = graph->start[w->vertex], end = graph->start[w->vertex + 1];
    int64_t inside = 0, outside = 0, strongest = 0;
    int32_t own = r->part[w->vertex], to = NONE;
    for (int64_t k = begin; k < end; k++) {
        int32_t p = r->part[graph->neighbour[k]], weight = edge_weight(graph, k);
        if (p == own) {
            inside += weight;
            continue;
        }
        outside += weight;
        r->pull[p] += weight;
        to = r->pull[p] > strongest ? p : to;
        strongest = MAX(strongest, r->pull[p]);
    }
    for (int64_t k = begin; outside && k < end; k++)
        r->pull[r->part[graph->neighbour[k]]] = 0;
    w->offer = (Offer){to, (float)(strongest - inside)};
    w->loss = inside > strongest ? -w->offer.gain / (float)inside : 0;
    w->outside = outside;
    w->is_stale = false;
}

/* Brings the offers and the parts' weights up to date. */
static int take_stock(Refinement *r, int64_t *cut)
{
    memcpy(r->weight, r->own_weight, (size_t)r->parts * sizeof *r->weight);
    int64_t ends = 0;
    for (Watched *w = r->watched; w < r->watched + r->watches; w++) {
        if (w->is_stale)
            appraise(r, w);
        ends += w->outside;
    }
    r->weight[r->parts] = ends;
    TRY(comm_reduce_integers(r->graph->comm, REDUCE_SUM, r->parts + 1, r->weight));
    *cut = r->weight[r->parts] / 2;
    return SAAMG_OK;
}

/* ---- A sweep ---- */

static int make_offers(Refinement *r, float daring)
{
    for (Watched *w = r->watched; w < r->watched + r->watches; w++) {
        int32_t weight = vertex_weight(r->graph, w->vertex);
        bool may_move = w->offer.to != NONE && !w->has_moved && w->loss <= daring &&
                        r->weight[w->offer.to] + weight <= r->heaviest &&
                        r->weight[r->part[w->vertex]] - weight >= r->lightest;
        r->offer[w->vertex] = may_move ? w->offer : (Offer){NONE};
        w->has_moved = false;
    }
    return halo_fill(&r->graph->halo, sizeof *r->offer, r->offer);
}

static bool goes_first(const Refinement *r, int32_t u, int32_t v)
{
    const Halo *halo = &r->graph->halo;
    if (r->offer[u].gain != r->offer[v].gain)
        return r->offer[u].gain > r->offer[v].gain;
    return halo_global(halo, u) < halo_global(halo, v);
}

static bool offer_stands(const Refinement *r, int32_t v)
{
    const SpreadGraph *graph = r->graph;
    int64_t gain = 0;
    for (int64_t k = graph->start[v]; k < graph->start[v + 1]; k++) {
        int32_t u = graph->neighbour[k];
        int32_t p = r->offer[u].to != NONE && goes_first(r, u, v) ? r->offer[u].to : r->part[u];
        gain += (int64_t)edge_weight(graph, k) * ((p == r->offer[v].to) - (p == r->part[v]));
    }
    return gain >= 0;
}

/* Lists the movers, and deals each part's room out to the ranks in proportion to their wishes. */
static int find_movers(Refinement *r)
{
    int parts = r->parts;
    memset(r->quota, 0, 2 * (size_t)parts * sizeof *r->quota);
    r->movers = 0;
    for (const Watched *w = r->watched; w < r->watched + r->watches; w++) {
        int32_t v = w->vertex;
        if (r->offer[v].to == NONE || !offer_stands(r, v))
            continue;
        r->mover[r->movers++] = v;
        r->quota[r->offer[v].to] += vertex_weight(r->graph, v);
        r->quota[parts + r->part[v]] += vertex_weight(r->graph, v);
    }
    memcpy(r->flow, r->quota, 2 * (size_t)parts * sizeof *r->flow);
    TRY(comm_reduce_integers(r->graph->comm, REDUCE_SUM, 2 * parts, r->flow));
    for (int k = 0; k < 2 * parts; k++) {
        int64_t room = k < parts ? r->heaviest - r->weight[k] : r->weight[k - parts] - r->lightest;
        if (r->flow[k] > MAX(room, 0))
            r->quota[k] = (int64_t)((double)r->quota[k] * (double)room / (double)r->flow[k]);
    }
    return SAAMG_OK;
}

static int move_vertex(Refinement *r, int32_t v)
{
    const SpreadGraph *graph = r->graph;
    int32_t from = r->part[v], to = r->offer[v].to, weight = vertex_weight(graph, v);
    if (r->quota[to] < weight || r->quota[r->parts + from] < weight)
        return SAAMG_OK;
    r->quota[to] -= weight;
    r->quota[r->parts + from] -= weight;
    r->own_weight[to] += weight;
    r->own_weight[from] -= weight;
    r->part[v] = to;
    r->watched[r->watch[v]].is_stale = r->watched[r->watch[v]].has_moved = true;
    return mark_all_stale(r, graph->neighbour, graph->start[v], graph->start[v + 1]);
}

static int follow_ghosts(Refinement *r)
{
    const Halo *halo = &r->graph->halo;
    const Bsr *around = &r->around_ghosts;
    TRY(halo_fetch(halo, sizeof *r->part, r->part, r->ghost_part));
    for (int32_t g = 0; g < halo->ghosts; g++)
        if (r->part[halo->owned + g] != r->ghost_part[g]) {
            r->part[halo->owned + g] = r->ghost_part[g];
            TRY(mark_all_stale(r, around->column, around->start[g], around->start[g + 1]));
        }
    return SAAMG_OK;
}

static int sweep(Refinement *r, float daring)
{
    TRY(make_offers(r, daring));
    TRY(find_movers(r));
    for (int32_t k = 0; k < r->movers; k++)
        TRY(move_vertex(r, r->mover[k]));
    return follow_ghosts(r);
}

/* ---- The search ---- */

static int start_refinement(Refinement *r, int64_t *cut)
{
    const Halo *halo = &r->graph->halo;
    int64_t total = 0;
    TRY(RESERVE(r->pool, r->watched, r->room, 1));
    TRY(NEW(r->pool, r->watch, halo->owned));
    TRY(NEW(r->pool, r->mover, halo->owned));
    TRY(NEW(r->pool, r->offer, halo_extent(halo)));
    TRY(NEW(r->pool, r->ghost_part, halo->ghosts));
    TRY(NEW(r->pool, r->weight, r->parts + 1));
    TRY(NEW_ZEROED(r->pool, r->own_weight, r->parts));
    TRY(NEW_ZEROED(r->pool, r->pull, r->parts));
    TRY(NEW(r->pool, r->flow, 2 * r->parts));
    TRY(NEW(r->pool, r->quota, 2 * r->parts));
    for (int32_t v = 0; v < halo->owned; v++)
        r->offer[v] = (Offer){NONE};
    TRY(find_border(r));
    TRY(take_stock(r, cut));
    for (int p = 0; p < r->parts; p++)
        total += r->weight[p];
    r->heaviest = (int64_t)(HEAVIEST * (double)total / r->parts);
    r->lightest = (int64_t)(LIGHTEST * (double)total / r->parts);
    return SAAMG_OK;
}

int refine_borders(const SpreadGraph *graph, int parts, int32_t *part)
{
    SCOPED Pool scratch = {graph->comm->env};
    Refinement r = {graph, &scratch, parts, part};
    int64_t best, cut;
    TRY(start_refinement(&r, &best));
    for (int left = SWEEPS - 1; left >= 0 && best > 0; left--) {
        TRY(sweep(&r, DARING * (float)left / (SWEEPS - 1)));
        TRY(take_stock(&r, &cut));
        if (cut >= best)
            continue;
        best = cut;
        for (Watched *w = r.watched; w < r.watched + r.watches; w++)
            w->best_part = part[w->vertex];
    }
    for (const Watched *w = r.watched; w < r.watched + r.watches; w++)
        part[w->vertex] = w->best_part;
    return halo_fill(&graph->halo, sizeof *part, part);
}
