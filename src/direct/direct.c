#include "direct/direct.h"

#include "base/memory_limit.h"
#include "direct/ordering.h"
#include "matrix/window.h"

#include <math.h>

/* A block of this rank's part of the whole lower triangle. */
typedef struct Stored {
    int32_t row, block;
} Stored;

static int list_triangle(Stored **list, int64_t *count, Pool *pool, const Matrix *a)
{
    const Symmetric *rows = &a->rows;
    TRY(NEW(pool, *list, rows->blocks));
    Stored *end = *list;
    for (int32_t i = 0; i < rows->nodes; i++) {
        *end++ = (Stored){i, i};
        for (int64_t k = rows->lower[i]; k < rows->lower[i + 1]; k++)
            *end++ = (Stored){i, (int32_t)k};
        for (int64_t k = rows->remote[i]; k < rows->remote[i + 1]; k++)
            if (halo_global(&a->halo, rows->column[k]) < a->halo.first)
                *end++ = (Stored){i, (int32_t)k};
    }
    *count = end - *list;
    return SAAMG_OK;
}

static int gather_pattern(DirectPlan *plan, Pool *pool, const Matrix *a, int root)
{
    SCOPED Pool scratch = {pool->env};
    Stored *stored;
    Coupling *own;
    int64_t count;
    int *destination;
    TRY(list_triangle(&stored, &count, &scratch, a));
    TRY(NEW(&scratch, own, count));
    TRY(NEW(&scratch, destination, count));
    for (int64_t k = 0; k < count; k++) {
        own[k] = (Coupling){(int32_t)halo_global(&a->halo, stored[k].row),
                            (int32_t)halo_global(&a->halo, a->rows.column[stored[k].block])};
        destination[k] = root;
    }
    TRY(route_plan(&plan->route, pool, a->comm, count, destination));
    TRY(NEW(pool, plan->coupling, plan->route.arrivals));
    return route_send(&plan->route, sizeof *own, own, plan->coupling);
}

static int create_halo(Halo *halo, Pool *pool, const Matrix *a, bool is_root)
{
    SCOPED Pool scratch = {pool->env};
    int32_t ghosts = is_root ? (int32_t)(a->layout.total - a->layout.count) : 0;
    int64_t *ids;
    TRY(NEW(&scratch, ids, ghosts));
    for (int32_t k = 0; k < ghosts; k++)
        ids[k] = a->layout.count + k;
    return halo_create(halo, pool, a->comm, &a->layout, ghosts, ids);
}

static int require_countable(const Matrix *a)
{
    int64_t unknowns = a->layout.total * a->rows.block, blocks = symmetric_full_blocks(&a->rows);
    TRY(comm_reduce_integers(a->comm, REDUCE_SUM, 1, &blocks));
    blocks = (blocks + a->layout.total) / 2;
    if (MAX(unknowns, blocks) > MAX_LOCAL)
        return FAIL(a->comm->env, SAAMG_ERROR_LIMIT,
                    "the Cholesky factor would have %lld unknowns and at least %lld blocks on one "
                    "rank, which may hold %d of each; use method=amg",
                    (long long)unknowns, (long long)blocks, MAX_LOCAL);
    return SAAMG_OK;
}

int direct_plan(DirectPlan *plan, Pool *pool, const Matrix *a, const Space *space, int ordering)
{
    (void)space;
    Env *env = pool->env;
    SCOPED Pool scratch = {env}, kept = {env};
    TRY(require_countable(a));
    int root = a->layout.total ? layout_owner(&a->layout, 0) : 0;
    int32_t nodes = a->comm->rank == root ? (int32_t)a->layout.total : 0, *order;
    DirectPlan made = {.is_made = true};
    TRY(gather_pattern(&made, &kept, a, root));

    Bsr graph;
    Elimination elimination;
    TRY(graph_of_couplings(&graph, &scratch, nodes, made.route.arrivals, made.coupling));
    TRY(NEW(&scratch, order, nodes));
    TRY(ordering == ORDERING_METIS ? order_by_dissection(order, env, &graph)
                                   : order_by_minimum_degree(order, env, &graph));
    TRY(elimination_create(&elimination, &kept, &graph, a->rows.block, order));
    TRY(supernodes_create(&made.supernodes, &kept, &elimination));
    int64_t gathered = 2 * made.route.arrivals * a->rows.block * a->rows.block;
    int64_t stored = made.supernodes.offset[made.supernodes.count];
    double counts[] = {elimination.flops, elimination.entries,
                       (double)(stored + gathered) * sizeof(double)};
    TRY(comm_reduce(a->comm, REDUCE_MAX, LENGTH(counts), counts));
    made.flops = counts[0], made.entries = counts[1], made.bytes = counts[2];
    TRY(create_halo(&made.halo, &kept, a, a->comm->rank == root));
    pool_absorb(pool, &kept);
    *plan = made;
    return SAAMG_OK;
}

/* The blocks of the plan's couplings, at a unit diagonal. */
static int gather_values(double **arrived, Pool *pool, const DirectPlan *plan, const Matrix *a,
                         const double *scale)
{
    SCOPED Pool scratch = {pool->env};
    int b = a->rows.block;
    Stored *stored;
    int64_t count;
    double *own;
    TRY(list_triangle(&stored, &count, &scratch, a));
    TRY(NEW(&scratch, own, count * b * b));
    TRY(NEW(pool, *arrived, plan->route.arrivals * b * b));
    for (int64_t k = 0; k < count; k++) {
        int32_t i = stored[k].row, j = a->rows.column[stored[k].block];
        const double *block = symmetric_block(&a->rows, stored[k].block);
        for (int p = 0; p < b; p++)
            for (int q = 0; q < b; q++)
                own[(k * b + p) * b + q] = block[p * b + q] * scale[i * b + p] * scale[j * b + q];
    }
    return route_send(&plan->route, (size_t)(b * b) * sizeof *own, own, *arrived);
}

static int factor_level(Factor *factor, Pool *pool, const DirectPlan *plan,
                        const LevelMatrix *level)
{
    SCOPED Pool scratch = {pool->env};
    Matrix whole, *a = &whole;
    TRY(matrix_whole(a, &scratch, &level->a));
    int b = a->rows.block;
    double *sizes, *blocks;
    TRY(NEW(&scratch, sizes, (int64_t)halo_extent(&plan->halo) * b));
    for (int dof = 0; dof < a->rows.nodes * b; dof++)
        sizes[dof] = level->reference ? level->reference[dof] / level->weight[dof] : 1;
    TRY(halo_fill(&plan->halo, (size_t)b * sizeof *sizes, sizes));
    TRY(gather_values(&blocks, &scratch, plan, a, level->scale));
    TRY(factor_create(factor, pool, &plan->supernodes, level->backend->isa));
    for (int64_t k = 0; k < plan->route.arrivals; k++)
        factor_set_block(factor, plan->coupling[k], blocks + k * b * b);
    pool_free(&scratch, blocks);
    return factor_compute(factor, pool->env, sizes);
}

static int prepare_device(Direct *c, Pool *pool, Backend *backend, Precision precision,
                          const Factor *factor)
{
    SCOPED Pool scratch = {pool->env};
    const Halo *halo = &c->plan->halo;
    Bsr w;
    c->ghosts = halo->ghosts;
    TRY(factor_invert(factor, &w, pool, &scratch));
    TRY(backend->ops->general(backend, pool, precision, &w, halo, (Scaling){0}, &c->w));
    return backend_vector(backend, pool, precision, w.height, w.rows, 0, &c->between);
}

/* An allocation may well be granted beyond the memory, and the process killed as it is filled. */
static int require_memory(Env *env, const DirectPlan *plan)
{
    double memory = plan->supernodes.count ? memory_limit() : INFINITY;
    if (plan->bytes > memory)
        return FAIL(
            env, SAAMG_ERROR_MEMORY,
            "the Cholesky factor would take %.0f bytes on one rank, whose host or container "
            "has %.0f; use method=amg",
            plan->bytes, memory);
    return SAAMG_OK;
}

static int list_rows(DirectPlan *plan, Pool *pool)
{
    SCOPED Pool scratch = {pool->env};
    Bsr graph;
    if (plan->supernodes.rows.column)
        return SAAMG_OK;
    TRY(graph_of_couplings(&graph, &scratch, plan->supernodes.elimination.nodes,
                           plan->route.arrivals, plan->coupling));
    return supernodes_list_rows(&plan->supernodes, pool, &graph);
}

int direct_create(Direct *c, Pool *pool, DirectPlan *plan, Pool *plan_pool, LevelMatrix *level,
                  const Options *options, Statistics *statistics)
{
    SCOPED Pool factor_pool = {pool->env};
    const Matrix *a = &level->a;
    Backend *backend = level->backend;
    Factor factor;
    if (!plan->is_made)
        TRY(direct_plan(plan, plan_pool, a, level->system ? level->system->space : NULL,
                        options->ordering));
    TRY(require_memory(pool->env, plan));
    TRY(list_rows(plan, plan_pool));
    TRY(level->ops->view(level, VIEW_VALUES | VIEW_SCALE));
    TRY(factor_level(&factor, &factor_pool, plan, level));
    TRY(level_check_pivots(statistics, a->comm, factor.pivots, NULL));
    *c = (Direct){plan, factor.pivots};
    if (backend->has_own_memory && a->layout.total * a->rows.block <= options->coarse_size)
        return prepare_device(c, pool, backend, level->precision, &factor);
    c->factor = factor;
    pool_absorb(pool, &factor_pool);
    return NEW(pool, c->host, (int64_t)halo_extent(&plan->halo) * a->rows.block);
}

/* The root wants all of another rank's nodes, in their order, so nothing needs packing. */
static void solve_on_host(const Direct *c, Backend *backend, const Vector *b, Vector *x)
{
    const Halo *halo = &c->plan->halo;
    size_t size = (size_t)b->block * sizeof *c->host;
    double *ghosts = c->host + (int64_t)halo->owned * b->block;
    backend->ops->get(backend, b, c->host);
    route_start_reply(&halo->route, size, c->host, ghosts);
    route_finish(&halo->route);
    factor_solve(&c->factor, c->host);
    route_start_send(&halo->route, size, ghosts, c->host);
    route_finish(&halo->route);
    backend->ops->put(backend, c->host, x);
}

void direct_solve(const Direct *c, Backend *backend, Vector *b, Vector *x)
{
    if (c->w) {
        operator_multiply(backend, c->w, 1, b, NULL, c->between);
        operator_multiply_transposed(backend, c->w, c->between, x);
    } else {
        solve_on_host(c, backend, b, x);
    }
}
