#include "solve/coordinates.h"

#include "amg/hierarchy.h"
#include "backend/cpu/setup.h"
#include "krylov/pcg.h"
#include "krylov/softest.h"
#include "matrix/arms.h"
#include "matrix/dilation.h"
#include "matrix/placement.h"
#include "sparse/block.h"

#include <math.h>

/* Aids distort the coordinates, so each is only for an L that has proved unstable under the
 * one before. A member that leads to a support comes off whole, and needs none. */
enum { ATTEMPTS = 3 };
static const Aid solid_aids[ATTEMPTS] = {{1.5, 1e-10}, {5, 1e-7}, {15, 1e-7}};
static const Aid rotating_aids[ATTEMPTS] = {{0, 1e-10}, {1.5, 1e-9}, {5, 1e-9}};

/* The search for a mode ends when a step turns it by the first angle, and gives up at an eigenvalue
 * below the second. A solve ends at the third residual. Both end after so many cycles. */
#define SMALL_TURN 0.02
#define UNSTABLE (-0.02)
#define TOLERANCE 1e-4
enum { MOST_CYCLES = 100 };

/* The checks. A solid's rotations have less than the first share of the energy that they would have
 * if nothing cancelled; nearly all of that is at the supports. And the second share of the nodes
 * that rotate is in balance. */
#define MOST_STRAIN 0.2
#define LEAST_BALANCED 0.5

typedef enum Outcome { FOUND, REFUTED, IS_UNSTABLE } Outcome;

typedef struct Search {
    const System *system;
    Backend *backend;
    Options options;
    double *x, *force; /* on the host; x is extended */

    /* Of one attempt. */
    Dilation l;
    Statistics statistics;
    Hierarchy hierarchy;
    Operator *product;
    Outcome outcome;
    int cycles;
} Search;

bool coordinates_are_recoverable(const System *system)
{
    const Space *space = system->space;
    int block = space->unknowns.block;
    return !space->coordinates && !space->modes && (block == 2 || block == 3 || block == 6) &&
           block == space->numbering.block && !system->matrix.matrix_free &&
           !system->has_zero_diagonal;
}

/* ---- The cycle ---- */

/* The caller's choices are for K, but for those that suit the machine. */
static Options options_for_dilation(const Options *given, Env *env)
{
    Options options;
    options_reset(&options, env);
    options.admits_negative = true;
    options.gather_size = given->gather_size;
    options.coarse_size = MIN(options.coarse_size, given->coarse_size);
    options.isa = given->isa;
    return options;
}

static int set_up_levels(Search *s, Pool *pool, bool is_hosts)
{
    const System *l = &s->l.system;
    LevelMatrix like = {.backend = s->backend, SINGLE, l, l->matrix}, *finest;
    s->statistics = (Statistics){.env = pool->env};
    TRY(level_count(s->statistics.level, &l->matrix));
    TRY((is_hosts ? cpu_level : s->backend->ops->level)(pool, like, &finest));
    TRY(finest->ops->load(finest));
    TRY(finest->ops->exact(finest, pool, &s->product));
    TRY(finest->ops->invert(finest));
    s->hierarchy = (Hierarchy){&s->options, &s->statistics, pool, pool, 1, {finest}};
    return hierarchy_set_up(&s->hierarchy, false);
}

/* `pool` comes empty. */
static int set_up_cycle(Search *s, Pool *pool)
{
    s->backend->is_full = false;
    int status = set_up_levels(s, pool, false);
    if (!backend_ran_out(s->backend, "the search for coordinates"))
        return status;
    pool_release(pool);
    return set_up_levels(s, pool, true);
}

/* ---- A solid ---- */

/* A smooth start that does no work on the translations of any body. */
static int start_mode(Search *s, Vector *y)
{
    Backend *backend = s->backend;
    Preconditioner *cycle = &s->hierarchy.cycle.preconditioner;
    const Matrix *l = &s->l.system.matrix;
    double largest = 0;
    for (int64_t dof = 0, first = l->layout.first * l->rows.block; dof < matrix_dofs(l); dof++) {
        double size = s->l.system.supports.constrained[dof] ? 0 : matrix_diagonal(l, dof);
        s->force[dof] = size * random_unit((uint64_t)(first + dof));
        largest = MAX(largest, size);
    }
    TRY(comm_reduce(l->comm, REDUCE_MAX, 1, &largest));
    backend->ops->put(backend, s->force, y);
    cycle->apply(cycle, largest, y, y);
    backend->ops->get(backend, y, s->x);
    TRY(dilation_multiply_graph(l, s->x, s->force));
    backend->ops->put(backend, s->force, y);
    return SAAMG_OK;
}

/* The mode's eigenvalue is its energy. It has no units, and is scaled to a size of 1. */
static int find_mode(Search *s, Vector *y)
{
    const Matrix *l = &s->l.system.matrix;
    Backend *backend = s->backend;
    Softest mode = {backend,    s->product, &s->hierarchy.cycle.preconditioner,
                    SMALL_TURN, UNSTABLE,   MOST_CYCLES};
    double largest = 0;
    TRY(start_mode(s, y));
    TRY(softest_find(&mode, y));
    backend->ops->get(backend, y, s->x);
    TRY(dilation_multiply_graph(l, s->x, s->force));
    double uncancelled = dense_dot(matrix_dofs(l), s->x, s->force);
    TRY(comm_reduce(l->comm, REDUCE_SUM, 1, &uncancelled));
    s->cycles = mode.steps;
    s->outcome = !(mode.value > UNSTABLE)                       ? IS_UNSTABLE
                 : fabs(mode.value) < MOST_STRAIN * uncancelled ? FOUND
                                                                : REFUTED;
    for (int64_t dof = 0; dof < matrix_dofs(l); dof++)
        largest = MAX(largest, fabs(s->x[dof]));
    TRY(comm_reduce(l->comm, REDUCE_MAX, 1, &largest));
    for (int64_t dof = 0; dof < matrix_dofs(l); dof++)
        s->x[dof] /= largest;
    return SAAMG_OK;
}

/* ---- Nodes that rotate ---- */

static int solve_for_arms(Search *s, Vector *f)
{
    Backend *backend = s->backend;
    SCOPED Pool scratch = {backend->comm->env};
    Pcg pcg = {backend, &s->hierarchy.cycle.preconditioner, s->product, f};
    double balanced;
    TRY(pcg_create_work(&pcg, &scratch, f, 1));
    TRY(comm_agree(backend->comm));
    arms_find_load(s->system, s->force);
    supports_copy(&s->l.system.supports, NULL, s->force);
    backend->ops->put(backend, s->force, f);
    double load = sqrt(backend_dot(backend, f, f));
    Progress progress = pcg_solve(
        &pcg, (Goal){load, .target = TOLERANCE * load, INFINITY, .max_iterations = MOST_CYCLES});
    backend->ops->get(backend, pcg.u, s->x);
    TRY(arms_check(&balanced, s->system, s->x));
    s->cycles = progress.iterations;
    s->outcome = progress.ending == BREAKDOWN ? IS_UNSTABLE
                 : balanced > LEAST_BALANCED  ? FOUND
                                              : REFUTED;
    return SAAMG_OK;
}

/* ---- Either ---- */

static int attempt(Search *s, int index)
{
    SCOPED Pool pool = {s->system->comm->env};
    SCOPED Pool cycle_pool = {pool.env};
    const Matrix *l = &s->l.system.matrix;
    bool rotates = s->system->matrix.rows.block == 6;
    Vector *work;
    s->outcome = REFUTED;
    TRY(dilation_create(&s->l, &pool, s->system, (rotates ? rotating_aids : solid_aids)[index]));
    if (!l->rows.value)
        return SAAMG_OK;
    TRY(set_up_cycle(s, &cycle_pool));
    TRY(backend_vector(s->backend, &pool, DOUBLE, l->rows.block, l->rows.nodes, l->halo.ghosts,
                       &work));
    TRY(rotates ? solve_for_arms(s, work) : find_mode(s, work));
    env_log(pool.env, "the coordinates are %s after %d cycles",
            s->outcome == FOUND ? "recovered" : "not recovered", s->cycles);
    for (int64_t dof = 0; dof < matrix_dofs(l); dof++)
        s->x[dof] = s->l.system.supports.constrained[dof] ? NAN : s->x[dof];
    return s->outcome == FOUND ? placement_complete(l, s->x) : SAAMG_OK;
}

static int recover(double **xyz, Pool *pool, const System *system, Backend *backend,
                   const Options *options)
{
    SCOPED Pool scratch = {pool->env};
    const Matrix *a = &system->matrix;
    int64_t dim = MIN(a->rows.block, 3);
    Search *s;
    TRY(NEW(&scratch, s, 1));
    *s =
        (Search){system, backend, options_for_dilation(options, pool->env), .outcome = IS_UNSTABLE};
    TRY(NEW(pool, s->x, dim * halo_extent(&a->halo)));
    TRY(NEW(&scratch, s->force, dim * a->rows.nodes));
    for (int index = 0; index < ATTEMPTS && s->outcome == IS_UNSTABLE; index++)
        TRY(attempt(s, index));
    *xyz = s->outcome == FOUND ? s->x : NULL;
    return SAAMG_OK;
}

int coordinates_recover(Recovered *recovered, const System *system, Backend *backend,
                        const Options *options)
{
    SCOPED Pool pool = {system->comm->env};
    double *xyz = NULL;
    if (recovered->is_settled || !coordinates_are_recoverable(system))
        return SAAMG_OK;
    int status = recover(&xyz, &pool, system, backend, options);
    status = status == SAAMG_ERROR_MPI ? status : comm_agree(system->comm);
    if (status == SAAMG_ERROR_MPI || status == SAAMG_ERROR_DEVICE || status == SAAMG_ERROR_MEMORY)
        return status;
    env_clear(pool.env); /* what L is refused for says nothing of K */
    recovered->is_settled = true;
    recovered->xyz = status == SAAMG_OK ? xyz : NULL;
    if (recovered->xyz)
        pool_absorb(&recovered->pool, &pool);
    return SAAMG_OK;
}

void coordinates_forget(Recovered *recovered)
{
    pool_release(&recovered->pool);
    recovered->xyz = NULL;
    recovered->is_settled = false;
}

const System *coordinates_lend(Recovered *recovered, const System *system)
{
    recovered->space = *system->space;
    recovered->system = *system;
    recovered->system.space = &recovered->space;
    if (!recovered->xyz || !coordinates_are_recoverable(system))
        return system;
    recovered->space.coordinates = recovered->xyz;
    recovered->space.dim = MIN(system->space->unknowns.block, 3);
    recovered->space.are_recovered = true;
    return &recovered->system;
}
