#include "matrix/assembly.h"

#include "sparse/block.h"

enum { BLOCKS_AHEAD = 16, SLICE_BYTES = 1 << 20 };

/* A block by its local nodes. */
typedef struct Link {
    int32_t row, column;
} Link;

static int64_t slot_of(const Route *route, int64_t item)
{
    return route->slot ? route->slot[item] : item;
}

/* Each off-process row goes to its owner, and a block between two off-process nodes to the other's
 * too. */
static int plan_route(Assembly *assembly, Pool *pool, const Matrix *a, const Bsr *lower,
                      const int64_t *off_process_id)
{
    SCOPED Pool scratch = {pool->env};
    Route *route = &assembly->route;
    int32_t n = assembly->owned;
    int64_t blocks = bsr_blocks(lower) - lower->start[n], shared = 0, at = 0;
    int *owner;
    for (int64_t k = lower->start[n]; k < bsr_blocks(lower); k++)
        shared += lower->column[k] >= n;
    int64_t count = lower->rows - n + blocks + shared;
    TRY(NEW(&scratch, owner, count));
    for (int32_t i = n; i < lower->rows; i++) {
        int rank = owner[at++] = layout_owner(&a->layout, off_process_id[i - n]);
        for (int64_t k = lower->start[i]; k < lower->start[i + 1]; k++) {
            owner[at++] = rank;
            if (lower->column[k] >= n)
                owner[at++] = layout_owner(&a->layout, off_process_id[lower->column[k] - n]);
        }
    }
    TRY(route_plan(route, pool, a->comm, count, owner));
    TRY(route_leave_room(route, pool, blocks, &assembly->first_own));
    TRY(require_block_count(pool->env, route->arrivals));

    /* Slices upset the order of a sum, which matters once a third rank adds to a remote block. */
    int64_t most[] = {shared, MAX(count, route->arrivals)};
    TRY(comm_reduce_integers(a->comm, REDUCE_MAX, LENGTH(most), most));
    int64_t bytes = most[1] * a->rows.block * a->rows.block * (int64_t)sizeof(double);
    assembly->joins_off_process = most[0] > 0;
    assembly->slices = assembly->joins_off_process ? 1 : (int)(bytes / SLICE_BYTES + 1);
    return SAAMG_OK;
}

static int send_pairs(const Assembly *assembly, const Layout *layout, const Bsr *lower,
                      const int64_t *off_process_id, NodePair *arrived)
{
    const Route *route = &assembly->route;
    SCOPED Pool scratch = {route->comm->env};
    int32_t n = assembly->owned;
    NodePair *pairs;
    TRY(NEW(&scratch, pairs, route->items));
    for (int64_t i = n, at = 0; i < lower->rows; i++) {
        int64_t row = off_process_id[i - n];
        pairs[at++] = (NodePair){row, row};
        for (int64_t k = lower->start[i]; k < lower->start[i + 1]; k++) {
            int32_t j = lower->column[k];
            int64_t column = j < n ? layout->first + j : off_process_id[j - n];
            pairs[at++] = (NodePair){row, column};
            if (j >= n)
                pairs[at++] = (NodePair){column, row};
        }
    }
    return route_send(route, sizeof *pairs, pairs, arrived);
}

/* From here on the route's items come grouped. */
static int list_sources(Assembly *assembly, Pool *pool)
{
    const Symmetric *part = &assembly->part;
    Route *route = &assembly->route;
    TRY(NEW(pool, assembly->source, route->items));
    for (int64_t i = assembly->owned, at = 0; i < part->nodes; i++) {
        assembly->source[slot_of(route, at++)] = (int32_t)i;
        for (int64_t k = part->lower[i]; k < part->lower[i + 1]; k++) {
            assembly->source[slot_of(route, at++)] = (int32_t)k;
            if (part->column[k] >= assembly->owned)
                assembly->source[slot_of(route, at++)] = ~(int32_t)k;
        }
    }
    pool_free(pool, route->slot);
    route->slot = NULL;
    return SAAMG_OK;
}

/* Numbers the ghosts in the order in which they turn up. */
static int link_pairs(const Layout *layout, IdMap *ghosts, int64_t count, const NodePair *pairs,
                      Link *link)
{
    for (int64_t k = 0; k < count; k++) {
        link[k].row = (int32_t)(pairs[k].row - layout->first);
        TRY(halo_index(layout, ghosts, pairs[k].column, &link[k].column));
    }
    return SAAMG_OK;
}

/* A block between two off-process nodes gets the row after the last. */
static int link_off_process(const Layout *layout, IdMap *ghosts, const Bsr *lower,
                            const int64_t *off_process_id, Link *link)
{
    int32_t n = (int32_t)layout->count;
    for (int32_t i = n; i < lower->rows; i++) {
        int32_t ghost = 0;
        if (lower->start[i] < lower->start[i + 1] && lower->column[lower->start[i]] < n)
            TRY(halo_index(layout, ghosts, off_process_id[i - n], &ghost));
        for (int64_t k = lower->start[i]; k < lower->start[i + 1]; k++)
            *link++ = (Link){MIN(lower->column[k], n), ghost};
    }
    return SAAMG_OK;
}

/* Creates the halo, and gives each arrival its link. */
static int localize(const Assembly *assembly, Matrix *a, Pool *pool, const Bsr *lower,
                    const int64_t *off_process_id, const NodePair *pairs, Link *link)
{
    SCOPED Pool scratch = {pool->env};
    const Layout *layout = &a->layout;
    int32_t n = assembly->owned, *sorted;
    int64_t count = assembly->route.arrivals, own = assembly->first_own;
    int64_t later = own + bsr_blocks(lower) - lower->start[n], *unsorted;
    IdMap ghosts = {&scratch};
    TRY(link_off_process(layout, &ghosts, lower, off_process_id, link + own));
    TRY(link_pairs(layout, &ghosts, own, pairs, link));
    TRY(link_pairs(layout, &ghosts, count - later, pairs + later, link + later));

    TRY(NEW(&scratch, unsorted, ghosts.count));
    TRY(NEW(&scratch, sorted, ghosts.count));
    for (int32_t g = 0; g < ghosts.count; g++)
        unsorted[g] = ghosts.id[g];
    idmap_sort(&ghosts);
    for (int32_t g = 0; g < ghosts.count; g++)
        sorted[g] = n + idmap_find(&ghosts, unsorted[g]);
    for (int64_t k = 0; k < count; k++)
        if (link[k].row < n && link[k].column >= n)
            link[k].column = sorted[link[k].column - n];
    return halo_create(&a->halo, pool, a->comm, layout, ghosts.count, ghosts.id);
}

/* The links by row, with duplicates. An edge's `block` is the index of its link. */
static int group_by_row(Adjacency *grouped, Pool *pool, int32_t rows, int64_t count,
                        const Link *link)
{
    *grouped = (Adjacency){rows};
    TRY(NEW_ZEROED(pool, grouped->start, rows + 2));
    for (int64_t k = 0; k < count; k++)
        grouped->start[link[k].row + 1]++;
    TRY(NEW(pool, grouped->edge, offsets_for_filling(grouped->start, rows + 1)));
    for (int64_t k = 0; k < count; k++)
        grouped->edge[grouped->start[link[k].row + 1]++] = (Edge){link[k].column, (int32_t)k};
    return SAAMG_OK;
}

typedef struct Merge {
    const Bsr *given;
    Adjacency more;
    const int64_t *lower;
    int32_t *column, *target;
    int32_t *block_of; /* [extended nodes] the latest with that column */
} Merge;

/* Adds those of row i of `more` that lie in [low, high) to the ascending columns from `begin` up to
 * `end`, sets their targets, and returns the new end. */
static int64_t merge_columns(const Merge *m, int64_t begin, int64_t end, int32_t i, int32_t low,
                             int32_t high)
{
    const Edge *first = m->more.edge + m->more.start[i],
               *last = m->more.edge + m->more.start[i + 1];
    for (int64_t k = begin; k < end; k++)
        m->block_of[m->column[k]] = (int32_t)k;
    for (const Edge *e = first; e < last; e++)
        if (e->node >= low && e->node < high && m->block_of[e->node] < begin) {
            m->block_of[e->node] = (int32_t)end;
            m->column[end++] = e->node;
        }
    columns_sort(m->column + begin, end - begin);
    for (int64_t k = begin; k < end; k++)
        m->block_of[m->column[k]] = (int32_t)k;
    for (const Edge *e = first; e < last; e++)
        if (e->node >= low && e->node < high)
            m->target[e->block] = m->block_of[e->node];
    return end;
}

static bool has_links(const Merge *m, int32_t i)
{
    return i < m->more.nodes && m->more.start[i] < m->more.start[i + 1];
}

static void copy_columns(const Merge *m, int32_t i)
{
    const Bsr *given = m->given;
    memcpy(m->column + m->lower[i], given->column + given->start[i],
           (size_t)(given->start[i + 1] - given->start[i]) * sizeof *m->column);
}

static int copy_inner_rows(const Range *rows, void *data)
{
    const Merge *m = data;
    for (int32_t i = rows->first; i < rows->end; i++) {
        m->column[i] = i;
        if (!has_links(m, i))
            copy_columns(m, i);
    }
    return SAAMG_OK;
}

/* The rows that grow are few, and settle where the others go. */
static int merge_patterns(Assembly *assembly, Symmetric *rows, Pool *pool, const Bsr *lower,
                          Merge *m)
{
    int32_t n = assembly->owned, extent = lower->rows;
    int64_t end = extent;
    TRY(NEW(pool, m->column, extent + bsr_blocks(lower) + m->more.start[n]));
    TRY(NEW(pool, rows->lower, extent + 1));
    TRY(NEW(pool, rows->remote, n + 1));
    m->given = lower;
    m->lower = rows->lower;
    rows->lower[0] = end;
    for (int32_t i = 0; i < extent; i++) {
        end += lower->start[i + 1] - lower->start[i];
        if (has_links(m, i)) {
            copy_columns(m, i);
            end = merge_columns(m, rows->lower[i], end, i, 0, i);
        }
        rows->lower[i + 1] = end;
    }
    TRY(parallel_for(pool, extent, copy_inner_rows, m));
    rows->remote[0] = end;
    for (int32_t i = 0; i < n; i++)
        rows->remote[i + 1] = end =
            has_links(m, i) ? merge_columns(m, end, end, i, n, INT32_MAX) : end;
    rows->nodes = n;
    rows->blocks = end;
    rows->column = m->column;
    assembly->part = (Symmetric){extent, rows->block, end, rows->lower, .column = m->column};
    return require_block_count(pool->env, end);
}

int assembly_plan(Assembly *assembly, Matrix *a, Pool *pool, const Bsr *given,
                  const int64_t *off_process_id)
{
    SCOPED Pool scratch = {pool->env};
    Bsr lower;
    NodePair *pairs;
    Link *link;
    Merge merge;
    assembly->owned = (int32_t)a->layout.count;
    TRY(pattern_fold(&lower, &scratch, given));
    TRY(plan_route(assembly, pool, a, &lower, off_process_id));
    int64_t count = assembly->route.arrivals;
    TRY(NEW(&scratch, pairs, count));
    TRY(send_pairs(assembly, &a->layout, &lower, off_process_id, pairs));
    TRY(NEW(&scratch, link, count));
    TRY(localize(assembly, a, pool, &lower, off_process_id, pairs, link));
    pool_free(&scratch, pairs);
    TRY(group_by_row(&merge.more, &scratch, assembly->owned, count, link));
    TRY(NEW_ZEROED(&scratch, merge.block_of, halo_extent(&a->halo)));
    TRY(NEW(pool, assembly->target, count));
    /* An upper block has no target, as its mirror image arrives as well. */
    for (int64_t k = 0; k < count; k++)
        assembly->target[k] =
            link[k].row == link[k].column && link[k].row < assembly->owned ? link[k].row : -1;
    merge.target = assembly->target;
    TRY(merge_patterns(assembly, &a->rows, pool, &lower, &merge));
    return list_sources(assembly, pool);
}

/* ---- Values ---- */

/* `diagonal` has all nodes' blocks, and `lower` starts with the first off-process row's. */
typedef struct Contribution {
    const double *diagonal, *lower;
} Contribution;

KERNEL void pack_blocks(int b, const Assembly *assembly, Contribution given, int64_t first,
                        int64_t end, double *packed)
{
    int64_t area = b * b, first_lower = assembly->part.lower[assembly->owned];
    for (int64_t item = first; item < end; item++, packed += area) {
        int32_t k = assembly->source[item];
        if (k < 0)
            block_transpose(b, b, given.lower + (~k - first_lower) * area, packed);
        else
            memcpy(packed,
                   k < first_lower ? given.diagonal + k * area
                                   : given.lower + (k - first_lower) * area,
                   (size_t)area * sizeof *packed);
    }
}

/* `sliced` is the route of that slice. */
static int send_blocks(const Assembly *assembly, const Route *sliced, int slice, int slices,
                       Contribution given, double *arrived)
{
    SCOPED Pool scratch = {sliced->comm->env};
    const Peers *out = &assembly->route.out;
    int b = assembly->part.block;
    double *packed;
    TRY(NEW(&scratch, packed, sliced->items * b * b));
    for (int k = 0; k < out->count; k++)
        WITH_SIZE(b, pack_blocks, assembly, given, peers_slice(out, k, slice, slices),
                  peers_slice(out, k, slice + 1, slices), packed + sliced->out.start[k] * b * b);
    return route_send(sliced, (size_t)(b * b) * sizeof *packed, packed, arrived);
}

/* An array of the blocks from `first` up to `end`. */
typedef struct BlockSums {
    int64_t first, end;
    double *values;
} BlockSums;

KERNEL void add_blocks(int b, BlockSums sums, int64_t count, const int32_t *target,
                       const double *blocks, bool transposed)
{
    int area = b * b;
    for (int64_t k = 0; k < count; k++, blocks += area) {
        int64_t ahead = target[MIN(k + BLOCKS_AHEAD, count - 1)];
        if (ahead >= sums.first && ahead < sums.end)
            block_prefetch(area, sums.values + (ahead - sums.first) * area);
        if (target[k] < sums.first || target[k] >= sums.end)
            continue;
        double *restrict sum = sums.values + (target[k] - sums.first) * area;
        UNROLLED_FOR (int p = 0; p < b; p++)
            UNROLLED_FOR (int q = 0; q < b; q++)
                sum[p * b + q] += blocks[transposed ? q * b + p : p * b + q];
    }
}

int assembly_exchange(const Assembly *assembly, const double *diagonal, const double *lower,
                      Pool *pool, double **arrived)
{
    const Symmetric *part = &assembly->part;
    int b = part->block, area = b * b;
    TRY(NEW(pool, *arrived, assembly->route.arrivals * area));
    for (int64_t k = 0; k < part->lower[part->nodes] - part->lower[assembly->owned]; k++)
        block_transpose(b, b, lower + k * area, *arrived + (assembly->first_own + k) * area);
    return send_blocks(assembly, &assembly->route, 0, 1, (Contribution){diagonal, lower}, *arrived);
}

void assembly_add_arrivals(const Assembly *assembly, const double *arrived, int64_t first,
                           int64_t end, double *values)
{
    WITH_SIZE(assembly->part.block, add_blocks, (BlockSums){first, end, values},
              assembly->route.arrivals, assembly->target, arrived, false);
}

/* The sums go by the order of the ranks, so both copies of a remote block get the same bits. */
static int add_slice(const Assembly *assembly, int slice, double *values)
{
    const Symmetric *part = &assembly->part;
    const Peers *in = &assembly->route.in;
    SCOPED Pool scratch = {assembly->route.comm->env};
    int area = part->block * part->block;
    Contribution given = {values, values + part->lower[assembly->owned] * area};
    Route sliced;
    double *arrived;
    TRY(route_of_slice(&sliced, &scratch, &assembly->route, slice, assembly->slices));
    TRY(NEW(&scratch, arrived, sliced.arrivals * area));
    TRY(send_blocks(assembly, &sliced, slice, assembly->slices, given, arrived));

    BlockSums all = {0, part->blocks, values};
    for (int k = 0; k < in->count; k++) {
        int64_t first = peers_slice(in, k, slice, assembly->slices);
        int64_t count = sliced.in.start[k + 1] - sliced.in.start[k];
        if (in->rank[k] == sliced.comm->rank)
            WITH_SIZE(part->block, add_blocks, all, count, assembly->target + first,
                      given.lower + (first - assembly->first_own) * area, true);
        else
            WITH_SIZE(part->block, add_blocks, all, count, assembly->target + first,
                      arrived + sliced.in.start[k] * area, false);
    }
    return SAAMG_OK;
}

int assembly_finish(const Assembly *assembly, double *values)
{
    const Symmetric *part = &assembly->part;
    int64_t area = part->block * part->block, first_remote = part->lower[part->nodes];
    memset(values + first_remote * area, 0,
           (size_t)((part->blocks - first_remote) * area) * sizeof *values);
    for (int slice = 0; slice < assembly->slices; slice++)
        TRY(add_slice(assembly, slice, values));
    return SAAMG_OK;
}
