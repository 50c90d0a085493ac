/* The nodes first get interim numbers, in the order in which they reach their new owners. Which
 * blocks travel depends on the owners alone, so each rank then has its graph, and orders it. */
#include "matrix/migration.h"

#include "partition/band.h"
#include "sparse/block.h"

enum { BLOCKS_AHEAD = 24, ROWS_AHEAD = 6 };

/* A block on its new rank, by interim local numbers. */
typedef struct Transit {
    int32_t row, column, source;
} Transit;

typedef struct Plan {
    Pool *pool;
    const Matrix *from;
    const Layout *layout; /* the new one */
    const int *owner;     /* [old extended nodes] */
    int64_t *interim;     /* [old extended nodes] */
    IdMap ghosts;         /* their interim numbers */
    Transit *link;
    int64_t links, link_room;

    /* The blocks that leave. */
    Transit *parcel;
    int *destination;
    int64_t parcels, parcel_room, destination_room;
} Plan;

/* Tells each old node, in `number`, the global one of its local index, or else of its arrival. */
static int reply_numbers(const Route *nodes, const Layout *layout, const int32_t *local,
                         int64_t *number)
{
    SCOPED Pool scratch = {nodes->comm->env};
    int64_t *answer;
    TRY(NEW(&scratch, answer, nodes->arrivals));
    for (int32_t k = 0; k < nodes->arrivals; k++)
        answer[k] = layout->first + (local ? local[k] : k);
    return route_reply(nodes, sizeof *answer, answer, number);
}

static int send_nodes(Migration *migration, Matrix *to, Pool *pool, Plan *plan)
{
    const Matrix *from = plan->from;
    TRY(route_plan(&migration->permutation.route, pool, from->comm, from->rows.nodes, plan->owner));
    if (migration->permutation.route.arrivals * from->rows.block > MAX_LOCAL)
        return FAIL(pool->env, SAAMG_ERROR_LIMIT,
                    "the partition would give one rank more than %d unknowns", MAX_LOCAL);
    TRY(layout_create(&to->layout, pool, from->comm, migration->permutation.route.arrivals));
    migration->permutation.nodes = to->layout;
    to->rows.nodes = (int32_t)to->layout.count;
    TRY(NEW(plan->pool, plan->interim, halo_extent(&from->halo)));
    TRY(reply_numbers(&migration->permutation.route, &to->layout, NULL, plan->interim));
    return halo_fill(&from->halo, sizeof *plan->interim, plan->interim);
}

/* ---- Where each block goes ---- */

static inline int add_link(Plan *plan, NodePair pair, int64_t source)
{
    Transit *link = &plan->link[plan->links++];
    link->source = (int32_t)source;
    TRY(halo_index(plan->layout, &plan->ghosts, pair.row, &link->row));
    return halo_index(plan->layout, &plan->ghosts, pair.column, &link->column);
}

static inline int hand_over(Plan *plan, int rank, int32_t i, int64_t k)
{
    int32_t j = plan->from->rows.column[k];
    if (rank == plan->from->comm->rank)
        return add_link(plan, (NodePair){plan->interim[i], plan->interim[j]}, k);
    TRY(RESERVE(plan->pool, plan->parcel, plan->parcel_room, plan->parcels + 1));
    TRY(RESERVE(plan->pool, plan->destination, plan->destination_room, plan->parcels + 1));
    plan->parcel[plan->parcels] = (Transit){i, j, (int32_t)k};
    plan->destination[plan->parcels++] = rank;
    return SAAMG_OK;
}

/* Two ranks have a copy of a remote block. If its nodes come together on `rank`, one copy will do:
 * that which is there already, or else the later row's. */
static bool is_spare(const Matrix *from, int rank, int32_t i, int32_t ghost)
{
    int64_t column = halo_global(&from->halo, ghost);
    const int64_t *start = from->layout.start;
    return rank != from->comm->rank &&
           (column > from->layout.first + i || (column >= start[rank] && column < start[rank + 1]));
}

static int sort_blocks(Plan *plan)
{
    const Symmetric *a = &plan->from->rows;
    const int *owner = plan->owner;
    TRY(RESERVE(plan->pool, plan->link, plan->link_room, a->blocks));
    for (int32_t i = 0; i < a->nodes; i++) {
        TRY(hand_over(plan, owner[i], i, i));
        for (int64_t k = a->lower[i]; k < a->lower[i + 1]; k++) {
            TRY(hand_over(plan, owner[i], i, k));
            if (owner[a->column[k]] != owner[i])
                TRY(hand_over(plan, owner[a->column[k]], i, k));
        }
        for (int64_t k = a->remote[i]; k < a->remote[i + 1]; k++)
            if (owner[a->column[k]] != owner[i] || !is_spare(plan->from, owner[i], i, a->column[k]))
                TRY(hand_over(plan, owner[i], i, k));
    }
    return SAAMG_OK;
}

static int send_pairs(Migration *migration, Pool *pool, Plan *plan)
{
    SCOPED Pool scratch = {pool->env};
    Route *route = &migration->blocks;
    int64_t old_blocks = plan->from->rows.blocks;
    NodePair *pairs, *arrived;
    TRY(route_plan(route, pool, plan->from->comm, plan->parcels, plan->destination));
    TRY(require_block_count(pool->env, old_blocks + route->arrivals));
    TRY(NEW(pool, migration->leaving, route->items));
    TRY(NEW(&scratch, pairs, route->items));
    TRY(NEW(&scratch, arrived, route->arrivals));
    for (int64_t k = 0; k < plan->parcels; k++) {
        Transit parcel = plan->parcel[k];
        int64_t slot = route->slot ? route->slot[k] : k;
        migration->leaving[slot] = parcel.source;
        pairs[slot] = (NodePair){plan->interim[parcel.row], plan->interim[parcel.column]};
    }
    pool_free(pool, route->slot);
    route->slot = NULL;
    TRY(route_send(route, sizeof *pairs, pairs, arrived));
    TRY(RESERVE(plan->pool, plan->link, plan->link_room, plan->links + route->arrivals));
    for (int64_t k = 0; k < route->arrivals; k++)
        TRY(add_link(plan, arrived[k], old_blocks + k));
    return SAAMG_OK;
}

/* ---- The new pattern ---- */

/* The full rows of the nodes and then of the ghosts, unsorted, with sources for blocks. */
static int join_links(Adjacency *graph, const Plan *plan)
{
    int32_t nodes = (int32_t)plan->layout->count, extent = nodes + plan->ghosts.count;
    const Transit *end = plan->link + plan->links;
    int64_t *start;
    Edge *edge;
    TRY(NEW_ZEROED(plan->pool, start, extent + 1));
    for (const Transit *link = plan->link; link < end; link++) {
        start[link->row + 1]++;
        start[link->column + 1] += link->column != link->row;
    }
    TRY(NEW(plan->pool, edge, offsets_for_filling(start, extent)));
    for (const Transit *link = plan->link; link < end; link++) {
        if (end - link > BLOCKS_AHEAD) {
            __builtin_prefetch(edge + start[link[BLOCKS_AHEAD].row + 1], 1);
            __builtin_prefetch(edge + start[link[BLOCKS_AHEAD].column + 1], 1);
        }
        edge[start[link->row + 1]++] = (Edge){link->column, link->source};
        if (link->column != link->row)
            edge[start[link->column + 1]++] = (Edge){link->row, ~link->source};
    }
    *graph = (Adjacency){nodes, start, edge};
    return SAAMG_OK;
}

/* Creates the halo, and extends `order` and `local` to the ghosts. */
static int localize_ghosts(Matrix *to, Pool *pool, const IdMap *ghosts, int32_t *order,
                           int32_t *local)
{
    SCOPED Pool scratch = {pool->env};
    int32_t n = to->rows.nodes, extent = n + ghosts->count;
    Halo interim;
    int64_t *number;
    TRY(halo_create(&interim, &scratch, to->comm, &to->layout, ghosts->count, ghosts->id));
    TRY(NEW(&scratch, number, extent));
    for (int32_t k = 0; k < n; k++)
        number[k] = to->layout.first + local[k];
    TRY(halo_fill(&interim, sizeof *number, number));
    TRY(halo_of_numbers(&to->halo, pool, to->comm, &to->layout, ghosts->count, number + n,
                        local + n));
    for (int32_t k = n; k < extent; k++)
        order[local[k]] = k;
    return SAAMG_OK;
}

static int count_runs(Symmetric *a, Pool *pool, const Plan *plan, const int32_t *local)
{
    int32_t n = a->nodes;
    TRY(NEW_ZEROED(pool, a->lower, n + 1));
    TRY(NEW_ZEROED(pool, a->remote, n + 1));
    for (int64_t k = 0; k < plan->links; k++) {
        int32_t i = local[plan->link[k].row], j = local[plan->link[k].column];
        if (MAX(i, j) < n)
            a->lower[MAX(i, j) + 1] += i != j;
        else
            a->remote[MIN(i, j) + 1]++;
    }
    int64_t first_remote = n + offsets_for_filling(a->lower, n);
    a->blocks = first_remote + offsets_for_filling(a->remote, n);
    for (int32_t i = 0; i <= n; i++) {
        a->lower[i] += n;
        a->remote[i] += first_remote;
    }
    return SAAMG_OK;
}

/* Column by column, so that those of each row ascend. */
static void fill_runs(const Matrix *to, int32_t *source, const Adjacency *graph,
                      const int32_t *order, const int32_t *local)
{
    const Symmetric *a = &to->rows;
    int32_t n = a->nodes, extent = halo_extent(&to->halo);
    for (int32_t j = 0; j < extent; j++) {
        int64_t *start = j < n ? a->lower : a->remote;
        if (extent - j > ROWS_AHEAD)
            adjacency_prefetch(graph, order[j + ROWS_AHEAD]);
        for (int64_t e = graph->start[order[j]]; e < graph->start[order[j] + 1]; e++) {
            int32_t i = local[graph->edge[e].node], block = graph->edge[e].block;
            if (i >= n || (i < j && j < n))
                continue;
            int64_t k = i == j ? i : start[i + 1]++;
            a->column[k] = j;
            source[k] = i == j ? block : ~block;
        }
    }
}

/* The new order is that of `like`, unless that is NULL. */
static int plan_with(Migration *migration, Matrix *to, Pool *pool, const Matrix *from,
                     const int *owner, bool is_banded, const Permutation *like)
{
    SCOPED Pool scratch = {pool->env};
    Plan plan = {&scratch, from, &to->layout, owner, .ghosts = {&scratch}};
    Adjacency graph;
    int32_t *order;
    *to = (Matrix){.comm = from->comm, .rows.block = from->rows.block};
    TRY(send_nodes(migration, to, pool, &plan));
    TRY(sort_blocks(&plan));
    TRY(send_pairs(migration, pool, &plan));
    TRY(join_links(&graph, &plan));

    TRY(NEW(&scratch, order, graph.nodes + plan.ghosts.count));
    TRY(NEW(pool, migration->permutation.local, graph.nodes + plan.ghosts.count));
    if (is_banded)
        TRY(band_order(pool->env, &graph, order));
    for (int32_t k = 0; !is_banded && k < graph.nodes; k++)
        order[like ? like->local[k] : k] = k;
    for (int32_t k = 0; k < graph.nodes; k++)
        migration->permutation.local[order[k]] = k;
    TRY(NEW(pool, migration->number, from->rows.nodes));
    TRY(reply_numbers(&migration->permutation.route, &to->layout, migration->permutation.local,
                      migration->number));
    TRY(localize_ghosts(to, pool, &plan.ghosts, order, migration->permutation.local));

    TRY(count_runs(&to->rows, pool, &plan, migration->permutation.local));
    pool_free(&scratch, plan.link);
    TRY(NEW(pool, to->rows.column, to->rows.blocks));
    TRY(NEW(pool, migration->source, to->rows.blocks));
    fill_runs(to, migration->source, &graph, order, migration->permutation.local);
    return SAAMG_OK;
}

int migration_plan(Migration *migration, Matrix *to, Pool *pool, const Matrix *from,
                   const int *owner, bool is_banded)
{
    return plan_with(migration, to, pool, from, owner, is_banded, NULL);
}

int migration_plan_like(Migration *migration, Matrix *to, Pool *pool, const Matrix *from,
                        const Migration *like)
{
    SCOPED Pool scratch = {pool->env};
    int *owner;
    TRY(NEW(&scratch, owner, halo_extent(&from->halo)));
    for (int32_t i = 0; i < from->rows.nodes; i++)
        owner[i] = layout_owner(&like->permutation.nodes, like->number[i]);
    TRY(halo_fill(&from->halo, sizeof *owner, owner));
    return plan_with(migration, to, pool, from, owner, false, &like->permutation);
}

/* ---- Values ---- */

KERNEL const double *find_source(int b, const Symmetric *old, const double *arrived, int32_t source)
{
    int64_t k = source < 0 ? ~source : source;
    return k < old->blocks ? old->value + k * b * b : arrived + (k - old->blocks) * b * b;
}

KERNEL void gather_blocks(int b, int64_t count, const int32_t *source, const Symmetric *old,
                          const double *arrived, double *restrict out)
{
    for (int64_t k = 0; k < count; k++, out += b * b) {
        block_prefetch(b * b,
                       find_source(b, old, arrived, source[MIN(k + BLOCKS_AHEAD, count - 1)]));
        const double *block = find_source(b, old, arrived, source[k]);
        int across = source[k] < 0 ? b : 1, down = b + 1 - across;
        UNROLLED_FOR (int p = 0; p < b; p++)
            UNROLLED_FOR (int q = 0; q < b; q++)
                out[p * b + q] = block[p * down + q * across];
    }
}

int migration_move_values(const Migration *migration, const Matrix *to, const Matrix *from)
{
    SCOPED Pool scratch = {from->comm->env};
    const Route *route = &migration->blocks;
    int b = from->rows.block, area = b * b;
    double *packed, *arrived;
    TRY(NEW(&scratch, packed, route->items * area));
    TRY(NEW(&scratch, arrived, route->arrivals * area));
    WITH_SIZE(b, gather_blocks, route->items, migration->leaving, &from->rows, arrived, packed);
    TRY(route_send(route, (size_t)area * sizeof *packed, packed, arrived));
    pool_free(&scratch, packed);
    WITH_SIZE(b, gather_blocks, to->rows.blocks, migration->source, &from->rows, arrived,
              to->rows.value);
    return SAAMG_OK;
}
