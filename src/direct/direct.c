#include "direct/direct.h"

#include "base/memory_limit.h"
#include "direct/ordering.h"
#include "direct/substitution.h"
#include "matrix/skew.h"
#include "matrix/window.h"

#include <math.h>
#include <string.h>

/* A factor of fewer entries is computed and used by one thread, in less time than the others would
 * take to join in. */
#define FEWEST_TO_SHARE 2e5

/* Floats save two fifths of the factor's time, and take CG three iterations for one. With so many
 * flops an entry, that outweighs tens of solves, and the risk of starting again. */
#define FLOPS_WORTH_FLOATS 1500
enum { ITERATIONS_FOR_FLOATS = 30 };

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

/* The root's own blocks take no route: it writes them straight into their places, which come first.
 */
static int gather_pattern(DirectPlan *plan, Pool *pool, const Matrix *a, int root)
{
    SCOPED Pool scratch = {pool->env};
    bool is_root = a->comm->rank == root;
    Stored *stored;
    Coupling *own;
    int64_t count, first;
    int *destination;
    TRY(list_triangle(&stored, &count, &scratch, a));
    int64_t sent = is_root ? 0 : count;
    TRY(NEW(&scratch, own, sent));
    TRY(NEW(&scratch, destination, sent));
    for (int64_t k = 0; k < sent; k++)
        destination[k] = root;
    TRY(route_plan(&plan->route, pool, a->comm, sent, destination));
    TRY(route_leave_room(&plan->route, pool, count - sent, &first));
    TRY(NEW(pool, plan->coupling, plan->route.arrivals));
    own = is_root ? plan->coupling : own;
    for (int64_t k = 0; k < count; k++)
        own[k] = (Coupling){(int32_t)halo_global(&a->halo, stored[k].row),
                            (int32_t)halo_global(&a->halo, a->rows.column[stored[k].block])};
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

static int gather_points(Points *points, Pool *pool, const Halo *halo, const System *system)
{
    const Space *space = system ? system->space : NULL;
    *points = (Points){0};
    if (!space || !space->coordinates)
        return SAAMG_OK;
    points->dim = space->dim;
    return HALO_EXTEND(halo, pool, points->xyz, space->coordinates, space->dim);
}

static int defer_zeros(Elimination *e, Pool *pool, const Bsr *graph, const Halo *halo,
                       const Matrix *a)
{
    int32_t *has_zero;
    TRY(NEW_ZEROED(pool, has_zero, halo_extent(halo)));
    for (int64_t dof = 0; dof < matrix_dofs(a); dof++)
        has_zero[dof / a->rows.block] |= matrix_diagonal(a, dof) == 0;
    TRY(halo_fill(halo, sizeof *has_zero, has_zero));
    return pivoted_defer(e, pool, graph, a->rows.block, has_zero);
}

/* On the root, at the peak of a factorisation: its lists, the gathered matrix and the factor. The
 * vectors of a solve come later, and are smaller than what has gone by then. */
static double peak_bytes(const DirectPlan *plan, saamg_kind kind, Precision precision, int threads)
{
    const Supernodes *s = &plan->supernodes;
    double gathered = ((double)plan->route.arrivals * s->block + s->nodes) * s->block;
    int copies = kind == SAAMG_DEFINITE ? 1 : 2 * factor_sides(kind);
    return (double)s->list_bytes + copies * gathered * sizeof(double) +
           factor_bytes(s, kind, precision, threads);
}

int direct_plan(DirectPlan *plan, Pool *pool, const Matrix *a, const System *system, int ordering)
{
    SCOPED Pool scratch = {pool->env}, kept = {pool->env};
    TRY(require_countable(a));
    int root = a->layout.total ? layout_owner(&a->layout, 0) : 0;
    int32_t nodes = a->comm->rank == root ? (int32_t)a->layout.total : 0;
    DirectPlan made = {.is_made = true};
    Points points;
    TRY(gather_pattern(&made, &kept, a, root));
    TRY(create_halo(&made.halo, &kept, a, a->comm->rank == root));
    TRY(gather_points(&points, &scratch, &made.halo, system));

    Bsr graph;
    Elimination elimination;
    TRY(graph_of_couplings(&graph, &scratch, nodes, made.route.arrivals, made.coupling));
    TRY(ordering_choose(&elimination, &scratch, a->comm, &graph, a->rows.block, points, ordering));
    if (system && system->has_zero_diagonal)
        TRY(defer_zeros(&elimination, &scratch, &graph, &made.halo, a));
    TRY(supernodes_create(&made.supernodes, &kept, &elimination, made.route.arrivals));
    int threads = threads_at_hand(a->comm);
    double counts[] = {elimination.flops, elimination.entries,
                       nodes ? peak_bytes(&made, SAAMG_DEFINITE, DOUBLE, threads) : 0,
                       nodes ? peak_bytes(&made, SAAMG_DEFINITE, SINGLE, threads) : 0};
    TRY(comm_reduce(a->comm, REDUCE_MAX, LENGTH(counts), counts));
    made.flops = counts[0], made.entries = counts[1], made.bytes = counts[2];
    made.float_bytes = counts[3];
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
    TRY(NEW(&scratch, own, plan->route.items * b * b));
    TRY(NEW(pool, *arrived, plan->route.arrivals * b * b));
    own = plan->route.arrivals ? *arrived : own;
    for (int64_t k = 0; k < count; k++) {
        int32_t i = stored[k].row, j = a->rows.column[stored[k].block];
        const double *block = symmetric_block(&a->rows, stored[k].block);
        for (int p = 0; p < b; p++)
            for (int q = 0; q < b; q++)
                own[(k * b + p) * b + q] = block[p * b + q] * scale[i * b + p] * scale[j * b + q];
    }
    return route_send(&plan->route, (size_t)(b * b) * sizeof *own, own, *arrived);
}

/* A and Aᵀ are the symmetric part plus and minus the skew one. */
static int gather_general(Entries *entries, Pool *pool, const DirectPlan *plan,
                          const LevelMatrix *level)
{
    SCOPED Pool scratch = {pool->env};
    const System *system = level->system;
    Matrix a = level->a;
    Bsr skew;
    TRY(skew_eliminated(&skew, &scratch, &system->matrix, &system->supports));
    TRY(NEW(&scratch, a.rows.value, symmetric_entries(&a.rows)));
    *entries = (Entries){SAAMG_GENERAL, plan->coupling};
    for (int side = 0; side < 2; side++) {
        double *blocks;
        memcpy(a.rows.value, level->a.rows.value,
               (size_t)symmetric_entries(&a.rows) * sizeof *blocks);
        skew_add_to(&a.rows, side ? -1 : 1, &skew);
        TRY(gather_values(&blocks, pool, plan, &a, level->scale));
        entries->blocks[side] = blocks;
    }
    return SAAMG_OK;
}

static int gather_level(Entries *entries, Pool *pool, const DirectPlan *plan,
                        const LevelMatrix *level)
{
    SCOPED Pool scratch = {pool->env};
    Matrix whole, *a = &whole;
    TRY(matrix_whole(a, &scratch, &level->a));
    int b = a->rows.block;
    double *reference, *blocks;
    TRY(NEW(pool, reference, (int64_t)halo_extent(&plan->halo) * b));
    for (int dof = 0; dof < a->rows.nodes * b; dof++)
        reference[dof] = level->reference ? level->reference[dof] / level->weight[dof] : 1;
    TRY(halo_fill(&plan->halo, (size_t)b * sizeof *reference, reference));
    TRY(gather_values(&blocks, pool, plan, a, level->scale));
    *entries = (Entries){SAAMG_DEFINITE, plan->coupling, {blocks, blocks}, reference};
    return SAAMG_OK;
}

/* An allocation may well be granted beyond the memory, and the process killed as it is filled. */
static int root_memory(double *memory, const DirectPlan *plan, Comm *comm)
{
    *memory = plan->supernodes.nodes ? memory_limit() : INFINITY;
    return comm_reduce(comm, REDUCE_MIN, 1, memory);
}

static int refuse_memory(Env *env, saamg_kind kind, double bytes, double memory)
{
    static const char *const names[] = {"Cholesky", "LDLT", "LU"};
    return FAIL(env, SAAMG_ERROR_MEMORY,
                "the %s factor would take %.0f bytes on one rank, whose host or container "
                "has %.0f; use method=amg",
                names[kind], bytes, memory);
}

static int complete_plan(DirectPlan *plan, Pool *plan_pool)
{
    return plan->supernodes.row ? SAAMG_OK
                                : supernodes_complete(&plan->supernodes, plan_pool,
                                                      plan->route.arrivals, plan->coupling);
}

static FactorSettings settings_for(const DirectPlan *plan, const LevelMatrix *level)
{
    return (FactorSettings){plan->entries >= FEWEST_TO_SHARE ? level->a.comm : NULL,
                            level->backend->isa, DOUBLE};
}

/* Leaves nothing in the pool, and says so in the plan, if floats will not do. */
static int try_floats(Factor *factor, Pool *pool, DirectPlan *plan, const Entries *entries,
                      FactorSettings settings, Comm *comm)
{
    SCOPED Pool trial = {pool->env};
    settings.precision = SINGLE;
    TRY(factor_create(factor, &trial, &plan->supernodes, entries, settings));
    int64_t has_failed = factor->needs_double;
    TRY(comm_reduce_integers(comm, REDUCE_MAX, 1, &has_failed));
    env_log(pool->env, has_failed ? "the factor needs doubles" : "the factor is in floats");
    plan->needs_double = has_failed;
    if (!has_failed)
        pool_absorb(pool, &trial);
    return SAAMG_OK;
}

/* Floats are only for a level that the library's own CG refines, and has iterations enough for. */
static bool allows_floats(const DirectPlan *plan, const LevelMatrix *level, const Options *options)
{
    return level->exact && options->precision == PRECISION_MIXED &&
           options->max_iterations >= ITERATIONS_FOR_FLOATS && !plan->needs_double;
}

static int factor_level(Factor *factor, Pool *pool, DirectPlan *plan, Pool *plan_pool,
                        LevelMatrix *level, const Options *options)
{
    SCOPED Pool scratch = {pool->env};
    Comm *comm = level->a.comm;
    Entries entries;
    double memory;
    TRY(root_memory(&memory, plan, comm));
    bool fits = plan->bytes <= memory;
    bool tries_floats = allows_floats(plan, level, options) && plan->float_bytes <= memory &&
                        (!fits || plan->flops >= FLOPS_WORTH_FLOATS * plan->entries);
    if (!fits && !tries_floats)
        return refuse_memory(pool->env, SAAMG_DEFINITE, plan->bytes, memory);
    TRY(complete_plan(plan, plan_pool));
    TRY(gather_level(&entries, &scratch, plan, level));
    FactorSettings settings = settings_for(plan, level);
    settings.must_persist = !fits;
    settings.admits_negative = options->admits_negative;
    settings.keeps_signs = options->keeps_signs;
    if (tries_floats)
        TRY(try_floats(factor, pool, plan, &entries, settings, comm));
    if (tries_floats && !plan->needs_double)
        return SAAMG_OK;
    return fits ? factor_create(factor, pool, &plan->supernodes, &entries, settings)
                : refuse_memory(pool->env, SAAMG_DEFINITE, plan->bytes, memory);
}

static int factor_with_pivots(Direct *c, Pool *pool, DirectPlan *plan, Pool *plan_pool,
                              LevelMatrix *level, saamg_kind kind)
{
    SCOPED Pool scratch = {pool->env};
    Comm *comm = level->a.comm;
    Entries entries;
    double memory;
    double bytes =
        plan->supernodes.nodes ? peak_bytes(plan, kind, DOUBLE, threads_at_hand(comm)) : 0;
    TRY(root_memory(&memory, plan, comm));
    if (bytes > memory)
        return refuse_memory(pool->env, kind, bytes, memory);
    TRY(complete_plan(plan, plan_pool));
    TRY((kind == SAAMG_GENERAL ? gather_general : gather_level)(&entries, &scratch, plan, level));
    entries.kind = kind;
    return pivoted_create(&c->factor, &c->scale, pool, &plan->supernodes, &entries,
                          settings_for(plan, level));
}

static int upload_signs(Direct *c, Pool *pool, Backend *backend, Precision precision)
{
    SCOPED Pool scratch = {pool->env};
    const Supernodes *s = c->factor.pattern;
    int64_t b = s->block;
    double *blocks;
    TRY(NEW_ZEROED(&scratch, blocks, s->nodes * b * b));
    for (int64_t k = 0; k < s->nodes * b; k++)
        blocks[k * b + k % b] = copysign(1, c->factor.d.diagonal[k]);
    return backend->ops->diagonal(backend, pool, precision, s->block, s->nodes, blocks,
                                  (Scaling){0}, &c->signs);
}

static int prepare_device(Direct *c, Pool *pool, Backend *backend, Precision precision)
{
    SCOPED Pool scratch = {pool->env};
    const Halo *halo = &c->plan->halo;
    Bsr w;
    c->ghosts = halo->ghosts;
    TRY(factor_invert(&c->factor, &w, pool, &scratch));
    if (c->pivots.indefinite_at >= 0)
        TRY(upload_signs(c, pool, backend, precision));
    c->factor = (Factor){0};
    TRY(backend->ops->general(backend, pool, precision, &w, halo, (Scaling){0}, &c->w));
    return backend_vector(backend, pool, precision, w.height, w.rows, 0, &c->between);
}

int direct_create(Direct *c, Pool *pool, DirectPlan *plan, Pool *plan_pool, LevelMatrix *level,
                  saamg_kind kind, const Options *options, Statistics *statistics)
{
    SCOPED Pool factor_pool = {pool->env};
    const Matrix *a = &level->a;
    Backend *backend = level->backend;
    *c = (Direct){plan};
    TRY(level->ops->view(level, VIEW_VALUES | VIEW_SCALE));
    if (!plan->is_made)
        TRY(direct_plan(plan, plan_pool, a, level->system, options->ordering));
    TRY(kind == SAAMG_DEFINITE
            ? factor_level(&c->factor, &factor_pool, plan, plan_pool, level, options)
            : factor_with_pivots(c, &factor_pool, plan, plan_pool, level, kind));
    c->pivots = c->factor.pivots;
    TRY(level_check_pivots(statistics, options, a->comm, c->pivots, NULL));
    if (kind == SAAMG_DEFINITE && backend->has_own_memory &&
        a->layout.total * a->rows.block <= options->coarse_size)
        return prepare_device(c, pool, backend, level->precision);
    pool_absorb(pool, &factor_pool);
    return direct_create_work(&c->work, pool, c, 1);
}

int direct_create_work(DirectWork *work, Pool *pool, const Direct *c, int columns)
{
    const Supernodes *s = &c->plan->supernodes;
    work->columns = columns;
    TRY(NEW_ZEROED(pool, work->x, (int64_t)halo_extent(&c->plan->halo) * s->block * columns));
    return NEW(pool, work->ordered, (int64_t)s->nodes * s->block * columns);
}

/* The root wants all of another rank's nodes, in their order, so nothing needs packing. */
void direct_solve_on_host(const Direct *c, const DirectWork *work)
{
    const Halo *halo = &c->plan->halo;
    int length = c->plan->supernodes.block * work->columns;
    size_t size = (size_t)length * sizeof *work->x;
    double *ghosts = work->x + (int64_t)halo->owned * length;
    route_start_reply(&halo->route, size, work->x, ghosts);
    route_finish(&halo->route);
    if (c->scale.row)
        pivoted_solve(&c->factor, c->scale, work->x, work->ordered);
    else
        factor_solve(&c->factor, work->columns, work->x, work->ordered);
    route_start_send(&halo->route, size, ghosts, work->x);
    route_finish(&halo->route);
}

void direct_solve(const Direct *c, Backend *backend, Vector *b, Vector *x)
{
    if (c->w) {
        operator_multiply(backend, c->w, 1, b, NULL, c->between);
        if (c->signs)
            backend->ops->scale(backend, c->signs, 1, c->between, c->between);
        operator_multiply_transposed(backend, c->w, c->between, x);
    } else {
        backend->ops->get(backend, b, c->work.x);
        direct_solve_on_host(c, &c->work);
        backend->ops->put(backend, c->work.x, x);
    }
}
