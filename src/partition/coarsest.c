#include "partition/coarsest.h"

#include "partition/kway.h"

#include <string.h>

/* With fewer vertices a part, METIS's first bisections can run out of them, and it prints. */
enum { FEWEST_FOR_METIS = 30 };

/* Of vertices and of arcs, and of the sum of each kind of weight before it is rounded up. */
enum { MOST_FOR_METIS = 1 << 29 };

enum { UNASSIGNED = -1 };

/* ---- On rank 0 ---- */

/* Gives `label` to unassigned vertices, breadth first from `seed`, until they weigh `quota`.
 * Returns their weight. */
static int64_t flood(const WholeGraph *graph, int32_t seed, int64_t quota, int32_t label,
                     int32_t *part, int32_t *queue)
{
    const Bsr *rows = &graph->pattern;
    int64_t weight = graph->vertex_weight[seed];
    int32_t count = 0;
    part[queue[count++] = seed] = label;
    for (int32_t head = 0; head < count; head++)
        for (int64_t k = rows->start[queue[head]]; k < rows->start[queue[head] + 1]; k++)
            if (weight < quota && part[rows->column[k]] == UNASSIGNED) {
                part[queue[count++] = rows->column[k]] = label;
                weight += graph->vertex_weight[rows->column[k]];
            }
    return weight;
}

static void unassign(const WholeGraph *graph, int32_t *part)
{
    memset(part, UNASSIGNED, (size_t)graph->pattern.rows * sizeof *part);
}

/* Fills the parts in turn. One that is hemmed in goes on from the first vertex that is left. */
static void grow_parts(const WholeGraph *graph, int64_t weight, int parts, int32_t *part,
                       int32_t *queue)
{
    int64_t quota = 0;
    int32_t seed = 0;
    unassign(graph, part);
    for (int p = 0; p < parts; p++)
        for (quota += weight / parts + (p < weight % parts); quota > 0;) {
            while (part[seed] != UNASSIGNED)
                seed++;
            quota -= flood(graph, seed, quota, p, part, queue);
        }
}

static int64_t sum_of(int64_t count, const int32_t *weights)
{
    int64_t sum = 0;
    for (int64_t k = 0; k < count; k++)
        sum += weights[k];
    return sum;
}

static int split_whole(Env *env, const WholeGraph *graph, int parts, int32_t *part)
{
    SCOPED Pool scratch = {env};
    int64_t weight = sum_of(graph->pattern.rows, graph->vertex_weight);
    int32_t *queue;
    TRY(NEW(&scratch, queue, graph->pattern.rows));
    if (graph->pattern.rows / parts < FEWEST_FOR_METIS || bsr_blocks(&graph->pattern) == 0) {
        grow_parts(graph, weight, parts, part, queue);
        return SAAMG_OK;
    }
    unassign(graph, part);
    bool is_connected = flood(graph, 0, weight, 0, part, queue) == weight;
    return kway_split(env, graph, is_connected, parts, part);
}

/* ---- The way there ---- */

static void scale_down(int64_t count, int32_t *weights)
{
    int64_t divisor = sum_of(count, weights) / MOST_FOR_METIS + 1;
    for (int64_t k = 0; divisor > 1 && k < count; k++)
        weights[k] = (int32_t)((weights[k] + divisor - 1) / divisor);
}

static int require_small(const SpreadGraph *graph)
{
    int64_t arcs = graph->start[graph->halo.owned];
    TRY(comm_reduce_integers(graph->comm, REDUCE_SUM, 1, &arcs));
    if (MAX(graph->layout.total, arcs) > MOST_FOR_METIS)
        return FAIL(graph->comm->env, SAAMG_ERROR_LIMIT,
                    "the contracted graph is too large for METIS's 32-bit indices, with %lld "
                    "vertices and %lld edges; ask for fewer parts",
                    (long long)graph->layout.total, (long long)arcs / 2);
    return SAAMG_OK;
}

/* `route` leads each vertex to rank 0. The other ranks get an empty graph. */
static int gather(WholeGraph *whole, Pool *pool, const SpreadGraph *graph, const Route *route)
{
    SCOPED Pool scratch = {pool->env};
    Bsr *rows = &whole->pattern;
    int32_t owned = graph->halo.owned, *own;
    int64_t arcs = graph->start[owned], *degree;
    Route of_arcs;
    *rows = (Bsr){.rows = (int32_t)route->arrivals, .columns = (int32_t)route->arrivals};
    TRY(NEW(&scratch, degree, owned));
    TRY(NEW(&scratch, own, MAX(owned, arcs)));
    TRY(NEW_ZEROED(pool, rows->start, rows->rows + 1));
    TRY(NEW(pool, whole->vertex_weight, rows->rows));
    for (int32_t v = 0; v < owned; v++) {
        degree[v] = graph->start[v + 1] - graph->start[v];
        own[v] = vertex_weight(graph, v);
    }
    TRY(route_send(route, sizeof *degree, degree, rows->start + 1));
    TRY(route_send(route, sizeof *own, own, whole->vertex_weight));
    for (int32_t v = 0; v < rows->rows; v++)
        rows->start[v + 1] += rows->start[v];

    TRY(route_of_parts(&of_arcs, &scratch, route, graph->start, rows->start));
    TRY(NEW(pool, rows->column, bsr_blocks(rows)));
    TRY(NEW(pool, whole->edge_weight, bsr_blocks(rows)));
    for (int64_t k = 0; k < arcs; k++)
        own[k] = (int32_t)halo_global(&graph->halo, graph->neighbour[k]);
    TRY(route_send(&of_arcs, sizeof *own, own, rows->column));
    for (int64_t k = 0; k < arcs; k++)
        own[k] = edge_weight(graph, k);
    return route_send(&of_arcs, sizeof *own, own, whole->edge_weight);
}

int coarsest_split(const SpreadGraph *graph, int parts, int32_t *part)
{
    SCOPED Pool scratch = {graph->comm->env};
    WholeGraph whole;
    Route route;
    int *root;
    int32_t *whole_part;
    TRY(require_small(graph));
    TRY(NEW_ZEROED(&scratch, root, graph->halo.owned));
    TRY(route_plan(&route, &scratch, graph->comm, graph->halo.owned, root));
    TRY(gather(&whole, &scratch, graph, &route));
    scale_down(whole.pattern.rows, whole.vertex_weight);
    scale_down(bsr_blocks(&whole.pattern), whole.edge_weight);
    TRY(NEW(&scratch, whole_part, whole.pattern.rows));
    TRY(split_whole(scratch.env, &whole, parts, whole_part));
    TRY(route_reply(&route, sizeof *part, whole_part, part));
    return halo_fill(&graph->halo, sizeof *part, part);
}
