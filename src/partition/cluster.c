/* A rank that has most of its vertices' neighbours grows clusters greedily, with no messages. What
 * that leaves free, which is everything if the graph was dealt out at random, is settled in rounds:
 * scattered vertices found clusters, and the others apply to the cluster of a neighbour. */
#include "partition/cluster.h"

#include <string.h>

/* Of a rank's edges. With more, clusters that keep within the rank would be stringy. */
#define MOST_REMOTE 0.25

enum { ROUNDS = 2 };

enum { FREE = -1 };

/* A vertex's load is the weight of its cluster, unless it has none or that is on another rank. */
enum { NO_LOAD = 0, CLOSED = INT32_MAX };

typedef struct Clustering {
    const SpreadGraph *graph;
    int32_t full, heaviest;
    int32_t count, *weight;   /* of this rank's clusters */
    int32_t *cluster;         /* [owned] an index among the clusters of `host`, or FREE */
    int *host;                /* [owned] a rank */
    int32_t *ghost_load;      /* [ghosts] */
    int32_t *left, leftovers; /* the vertices that were FREE before the rounds */
} Clustering;

static void add_to_cluster(Clustering *c, int32_t v, int32_t cluster)
{
    c->cluster[v] = cluster;
    c->weight[cluster] += vertex_weight(c->graph, v);
}

static int32_t found_cluster(Clustering *c, int32_t v)
{
    c->weight[c->count] = 0;
    add_to_cluster(c, v, c->count);
    return c->count++;
}

/* ---- Within a rank ---- */

/* The free neighbours of the cluster that is growing, in the order in which they were met. They
 * are from place 1 on. Place 0 absorbs the edges to all other vertices, which saves a branch. */
typedef struct Frontier {
    int32_t count, *vertex;
    float *pull;    /* the weight of each one's edges to the cluster, over its own */
    int32_t *place; /* [extended] in those arrays; FREE if not met, and TAKEN if not to be had */
} Frontier;

enum { TAKEN = 0 };

static void widen(Frontier *frontier, const SpreadGraph *graph, int32_t v)
{
    int32_t *restrict place = frontier->place, *restrict vertex = frontier->vertex;
    int32_t count = frontier->count;
    for (int64_t k = graph->start[v], end = graph->start[v + 1]; k < end; k++) {
        int32_t u = graph->neighbour[k], is_new = place[u] == FREE;
        int32_t at = place[u] += (count + 1) & -is_new;
        float pull = (float)edge_weight(graph, k);
        __builtin_prefetch(graph->neighbour + graph->start[MIN(u, graph->halo.owned)]);
        vertex[at] = u;
        count += is_new;
        frontier->pull[at] +=
            graph->vertex_weight && at ? pull / (float)graph->vertex_weight[u] : pull;
    }
    frontier->count = count;
}

/* The place that is pulled hardest, or TAKEN. Of equals it is the first, which keeps the cluster
 * round. Floats that are not negative sort as their bits do, so one integer maximum finds it. */
static int32_t find_strongest(const Frontier *frontier)
{
    uint64_t best = ~(uint32_t)TAKEN;
    for (int32_t k = 1; k < frontier->count; k++) {
        uint32_t bits;
        memcpy(&bits, &frontier->pull[k], sizeof bits);
        best = MAX(best, (uint64_t)bits << 32 | ~(uint32_t)k);
    }
    return (int32_t) ~(uint32_t)best;
}

/* A seed that finds no company stays free. */
static void grow_cluster(Clustering *c, Frontier *frontier, int32_t seed)
{
    const SpreadGraph *graph = c->graph;
    int32_t cluster = found_cluster(c, seed), *weight = &c->weight[cluster];
    frontier->place[seed] = TAKEN;
    frontier->count = 1;
    for (int32_t v = seed; *weight < c->full; add_to_cluster(c, v, cluster)) {
        widen(frontier, graph, v);
        int32_t at = find_strongest(frontier);
        if (at == TAKEN || vertex_weight(graph, frontier->vertex[at]) > c->heaviest - *weight)
            break;
        v = frontier->vertex[at];
        frontier->place[v] = TAKEN;
        frontier->pull[at] = 0;
    }
    for (int32_t k = 1; k < frontier->count; k++) {
        frontier->place[frontier->vertex[k]] = frontier->pull[k] > 0 ? FREE : TAKEN;
        frontier->pull[k] = 0;
    }
    if (*weight == vertex_weight(graph, seed)) {
        c->cluster[seed] = frontier->place[seed] = FREE;
        c->count--;
    }
}

static bool is_mostly_local(const SpreadGraph *graph)
{
    int64_t arcs = graph->start[graph->halo.owned], remote = 0;
#pragma omp simd reduction(+ : remote)
    for (int64_t k = 0; k < arcs; k++)
        remote += graph->neighbour[k] >= graph->halo.owned;
    return (double)remote <= MOST_REMOTE * (double)arcs;
}

static int grow_clusters(Clustering *c)
{
    SCOPED Pool scratch = {c->graph->comm->env};
    int32_t owned = c->graph->halo.owned;
    Frontier frontier = {0};
    TRY(NEW(&scratch, frontier.vertex, owned + 1));
    TRY(NEW_ZEROED(&scratch, frontier.pull, owned + 1));
    TRY(NEW_ZEROED(&scratch, frontier.place, halo_extent(&c->graph->halo)));
    memset(frontier.place, FREE, (size_t)owned * sizeof *frontier.place);
    for (int32_t v = 0; v < owned; v++)
        if (c->cluster[v] == FREE)
            grow_cluster(c, &frontier, v);
    return SAAMG_OK;
}

/* ---- Across the ranks ---- */

static int32_t load_of(const Clustering *c, int32_t v)
{
    int32_t owned = c->graph->halo.owned;
    if (v >= owned)
        return c->ghost_load[v - owned];
    if (c->cluster[v] == FREE)
        return NO_LOAD;
    return c->host[v] == c->graph->comm->rank ? c->weight[c->cluster[v]] : CLOSED;
}

static int publish_loads(Clustering *c)
{
    const Halo *halo = &c->graph->halo;
    SCOPED Pool scratch = {c->graph->comm->env};
    int32_t *load;
    TRY(NEW(&scratch, load, halo->route.arrivals));
    for (int64_t k = 0; k < halo->route.arrivals; k++)
        load[k] = load_of(c, halo->shared[k]);
    return route_reply(&halo->route, sizeof *load, load, c->ghost_load);
}

static uint64_t priority(const SpreadGraph *graph, int32_t v, int round)
{
    return scramble((uint64_t)halo_global(&graph->halo, v) * ROUNDS + (uint64_t)round);
}

/* Whether v has free neighbours, and outranks them all. */
static bool is_founder(const Clustering *c, int32_t v, int round)
{
    const SpreadGraph *graph = c->graph;
    uint64_t own = priority(graph, v, round);
    bool has_company = false;
    for (int64_t k = graph->start[v]; k < graph->start[v + 1]; k++) {
        if (load_of(c, graph->neighbour[k]) != NO_LOAD)
            continue;
        if (priority(graph, graph->neighbour[k], round) > own)
            return false;
        has_company = true;
    }
    return has_company;
}

/* The neighbour whose cluster has room for v, and the heaviest edge for its weight; or FREE. */
static int32_t find_sponsor(const Clustering *c, int32_t v)
{
    const SpreadGraph *graph = c->graph;
    int32_t best = FREE, room = c->heaviest - vertex_weight(graph, v);
    float strongest = 0;
    for (int64_t k = graph->start[v]; k < graph->start[v + 1]; k++) {
        int32_t u = graph->neighbour[k], load = load_of(c, u);
        if (load == NO_LOAD || load > room)
            continue;
        float pull = (float)edge_weight(graph, k) / (float)load;
        best = pull > strongest ? u : best;
        strongest = MAX(strongest, pull);
    }
    return best;
}

typedef struct Application {
    int32_t applicant, weight;
    int32_t sponsor; /* an index on the rank that it is sent to */
} Application;

/* Returns the cluster that takes the applicant, or FREE. */
static int32_t admit(Clustering *c, Application application)
{
    int32_t cluster = c->cluster[application.sponsor];
    if (application.weight > c->heaviest - c->weight[cluster])
        return FREE;
    c->weight[cluster] += application.weight;
    return cluster;
}

static int apply_to_neighbours(Clustering *c)
{
    const SpreadGraph *graph = c->graph;
    SCOPED Pool scratch = {graph->comm->env};
    Application *sent;
    int *host;
    int32_t count = 0;
    TRY(NEW(&scratch, sent, c->leftovers));
    TRY(NEW(&scratch, host, c->leftovers));
    for (int32_t k = 0; k < c->leftovers; k++) {
        int32_t v = c->left[k], sponsor = c->cluster[v] == FREE ? find_sponsor(c, v) : FREE;
        if (sponsor == FREE)
            continue;
        int64_t number = halo_global(&graph->halo, sponsor);
        int rank = host[count] = layout_owner(&graph->layout, number);
        sent[count++] = (Application){v, vertex_weight(graph, v),
                                      (int32_t)(number - graph->layout.start[rank])};
    }

    Route route;
    void *arrived;
    int32_t *verdict, *answer;
    TRY(route_deliver(&route, &scratch, graph->comm, count, host, sizeof *sent, sent, &arrived));
    TRY(NEW(&scratch, verdict, route.arrivals));
    TRY(NEW(&scratch, answer, count));
    for (int64_t k = 0; k < route.arrivals; k++)
        verdict[k] = admit(c, ((const Application *)arrived)[k]);
    TRY(route_reply(&route, sizeof *verdict, verdict, answer));
    for (int32_t k = 0; k < count; k++)
        if (answer[k] != FREE) {
            c->cluster[sent[k].applicant] = answer[k];
            c->host[sent[k].applicant] = host[k];
        }
    return SAAMG_OK;
}

static int settle_round(Clustering *c, int round)
{
    TRY(publish_loads(c));
    for (int32_t k = 0; k < c->leftovers; k++)
        if (c->cluster[c->left[k]] == FREE && is_founder(c, c->left[k], round))
            found_cluster(c, c->left[k]);
    TRY(publish_loads(c));
    return apply_to_neighbours(c);
}

/* Lumps the vertices that have no neighbours, so that a graph in many pieces still shrinks. */
static void settle_rest(Clustering *c)
{
    const SpreadGraph *graph = c->graph;
    int32_t lump = FREE;
    for (int32_t k = 0; k < c->leftovers; k++) {
        int32_t v = c->left[k];
        if (c->cluster[v] != FREE)
            continue;
        if (graph->start[v + 1] > graph->start[v])
            found_cluster(c, v);
        else if (lump != FREE && vertex_weight(graph, v) <= c->full - c->weight[lump])
            add_to_cluster(c, v, lump);
        else
            lump = found_cluster(c, v);
    }
}

static int number_clusters(Clusters *clusters, Pool *pool, const Clustering *c)
{
    const SpreadGraph *graph = c->graph;
    TRY(layout_create(&clusters->layout, pool, graph->comm, c->count));
    TRY(NEW(pool, clusters->weight, c->count));
    TRY(NEW(pool, clusters->number, halo_extent(&graph->halo)));
    memcpy(clusters->weight, c->weight, (size_t)c->count * sizeof *c->weight);
    for (int32_t v = 0; v < graph->halo.owned; v++)
        clusters->number[v] = clusters->layout.start[c->host[v]] + c->cluster[v];
    return halo_fill(&graph->halo, sizeof *clusters->number, clusters->number);
}

int clusters_create(Clusters *clusters, Pool *pool, const SpreadGraph *graph, int32_t full)
{
    SCOPED Pool scratch = {pool->env};
    Clustering c = {graph, full, full + full / 2};
    int32_t owned = graph->halo.owned;
    TRY(NEW(&scratch, c.weight, owned));
    TRY(NEW(&scratch, c.cluster, owned));
    TRY(NEW(&scratch, c.host, owned));
    TRY(NEW(&scratch, c.left, owned));
    TRY(NEW(&scratch, c.ghost_load, graph->halo.ghosts));
    for (int32_t v = 0; v < owned; v++) {
        c.cluster[v] = FREE;
        c.host[v] = graph->comm->rank;
    }
    if (is_mostly_local(graph))
        TRY(grow_clusters(&c));
    for (int32_t v = 0; v < owned; v++)
        if (c.cluster[v] == FREE)
            c.left[c.leftovers++] = v;
    for (int round = 0; round < ROUNDS; round++)
        TRY(settle_round(&c, round));
    settle_rest(&c);
    return number_clusters(clusters, pool, &c);
}
