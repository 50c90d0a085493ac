#include "solve/solver.h"

#include "solve/free_modes.h"
#include "solve/load_case.h"

#include <math.h>
#include <string.h>

enum { NO_COLUMN = -1 };

/* A batch takes the time of so many single solves. */
#define BATCH_COST 2.5

void solver_init(Solver *solver)
{
    solver->case_pool = solver->batch_pool = (Pool){solver->setup.pool.env};
    solver->setup.wants_operator = true;
}

/* After the first set-up, so that they do not add to its peak of memory. */
static int create_vectors(Solver *solver)
{
    const System *system = solver->setup.system;
    SCOPED Pool trial = {system->comm->env};
    Pcg pcg = solver->pcg;
    TRY(setup_vector(&solver->setup, &trial, &pcg.f));
    TRY(pcg_create_work(&pcg, &trial, pcg.f, 1));
    TRY(NEW(&trial, solver->host, numbering_dofs(&system->space->numbering)));
    TRY(NEW(&trial, solver->dirichlet, system_extent(system)));
    TRY(comm_agree(system->comm));
    pool_absorb(&solver->setup.backend_pool, &trial);
    solver->pcg = pcg;
    return SAAMG_OK;
}

static void drop_batch(Solver *solver)
{
    pool_release(&solver->batch_pool);
    solver->batch = NULL;
}

void solver_release(void *object)
{
    Solver *solver = object;
    drop_batch(solver);
    pool_release(&solver->case_pool);
    setup_release(&solver->setup);
}

int solver_move(Solver *solver, const System *system, DeviceCache *devices)
{
    drop_batch(solver);
    solver->value_version = 0;
    solver->pcg = (Pcg){.monitor = solver->pcg.monitor};
    return setup_move(&solver->setup, system, devices);
}

static int examine_values(Solver *solver)
{
    const System *system = solver->setup.system;
    solver->value_version = 0;
    if (system->matrix.matrix_free && !system->matrix.source && system->origin != FROM_DIAGONAL)
        TRY(supports_check_operator(&system->supports, &system->matrix, system->space));
    TRY(contrast_measure(&solver->contrast, system));
    solver->value_version = system->value_version;
    return SAAMG_OK;
}

static void follow_setup(Solver *solver)
{
    solver->pcg.backend = solver->setup.backend;
    solver->pcg.a = solver->setup.a;
    solver->pcg.preconditioner = solver->setup.preconditioner;
}

static int take_values(Solver *solver, int reuse)
{
    drop_batch(solver);
    solver->checked_version = reuse == SAAMG_REBUILD ? 0 : solver->checked_version;
    solver->setup.backend->traffic = (Traffic){0};
    if (solver->value_version != solver->setup.system->value_version)
        TRY(examine_values(solver));
    TRY(setup_update(&solver->setup, reuse));
    follow_setup(solver);
    return solver->pcg.f ? SAAMG_OK : create_vectors(solver);
}

int solver_update(Solver *solver, int reuse)
{
    int status = take_values(solver, reuse);
    if (!backend_gives_way(solver->setup.system->comm, &solver->setup.options))
        return status;
    TRY(setup_leave_device(&solver->setup));
    solver->pcg = (Pcg){.monitor = solver->pcg.monitor};
    return take_values(solver, SAAMG_REBUILD);
}

int solver_apply_remedy(Solver *solver, Remedy remedy, const Options *before)
{
    drop_batch(solver);
    TRY(setup_apply_remedy(&solver->setup, remedy, before));
    follow_setup(solver);
    return SAAMG_OK;
}

static int put_load(Solver *solver, const double *f, double *most)
{
    const System *system = solver->setup.system;
    const double *load = solver->host;
    int64_t dofs = numbering_dofs(&system->space->numbering);
    double largest = 0, poison = 0;
    TRY(space_gather(system->space, FORCE, "f", f, solver->host));
    TRY(supports_reduce_load(&system->supports, &system->matrix, system->space, solver->host,
                             solver->dirichlet));
#pragma omp simd reduction(max : largest) reduction(+ : poison) simdlen(8)
    for (int64_t dof = 0; dof < dofs; dof++) {
        largest = MAX(largest, fabs(load[dof]));
        poison += 0 * load[dof];
    }
    *most = poison == 0 ? largest : INFINITY;
    solver->setup.backend->ops->put(solver->setup.backend, load, solver->pcg.f);
    return SAAMG_OK;
}

/* The backend's f and u are the free unknowns', divided by a power of two near the largest load, so
 * that no square overflows or vanishes. A GPU solves in the time of a few passes over a host
 * vector, so the scaling is left to the backend. */
static int take_load(Solver *solver, const double *f, double *unit)
{
    Backend *backend = solver->setup.backend;
    double largest;
    TRY(solver->case_io ? solver->case_io->put_load(solver, &largest)
                        : put_load(solver, f, &largest));
    TRY(comm_reduce(backend->comm, REDUCE_MAX, 1, &largest));
    if (isinf(largest))
        return FAIL(backend->comm->env, SAAMG_ERROR_INPUT,
                    "the load, with the forces of the supports, overflows; choose other units");
    *unit = isnormal(largest) ? ldexp(1, ilogb(largest)) : 1;
    backend->ops->axpby(backend, 0, NULL, 1 / *unit, solver->pcg.f);
    /* Twice, as the long rows may carry nearly all of it. */
    projection_apply(solver->setup.projection, solver->pcg.f);
    projection_apply(solver->setup.projection, solver->pcg.f);
    return SAAMG_OK;
}

static int put_guess(Solver *solver, const double *u)
{
    const System *system = solver->setup.system;
    TRY(space_gather(system->space, DISPLACEMENT, "the first guess", u, solver->host));
    supports_copy(&system->supports, NULL, solver->host);
    solver->setup.backend->ops->put(solver->setup.backend, solver->host, solver->pcg.u);
    return SAAMG_OK;
}

static int take_guess(Solver *solver, const double *u, double unit)
{
    Backend *backend = solver->setup.backend;
    TRY(solver->case_io ? solver->case_io->put_guess(solver) : put_guess(solver, u));
    backend->ops->axpby(backend, 0, NULL, 1 / unit, solver->pcg.u);
    projection_apply(solver->setup.projection, solver->pcg.u);
    return comm_agree(backend->comm);
}

static int check_solution(const LoadCase *c, double work)
{
    Solver *solver = c->solver;
    const System *system = solver->setup.system;
    double largest;
    bool is_mostly_rigid = false;
    solver->setup.backend->ops->largest(solver->setup.backend, solver->pcg.u, &largest);
    if (!isfinite(largest))
        return FAIL(system->comm->env, SAAMG_ERROR_INPUT,
                    "the solution overflows; choose other units");
    if (setup_takes_cg(&solver->setup) &&
        (!solver->case_io || c->convergence.reason == REASON_ROUNDING_LIMIT))
        TRY(free_modes_dominate(&is_mostly_rigid, system, &solver->pcg, &c->convergence,
                                solver->host, work));
    solver->is_mostly_rigid |= is_mostly_rigid;
    return SAAMG_OK;
}

static int give_solution(const LoadCase *c, double *u)
{
    Solver *solver = c->solver;
    const System *system = solver->setup.system;
    Backend *backend = solver->setup.backend;
    double work = c->unit * backend_dot(backend, solver->pcg.f, solver->pcg.u) * c->unit;
    backend->ops->axpby(backend, 0, NULL, c->unit, solver->pcg.u);
    if (!solver->case_io || c->convergence.reason == REASON_ROUNDING_LIMIT)
        backend->ops->get(backend, solver->pcg.u, solver->host);
    if (is_solved(c->convergence.reason))
        TRY(check_solution(c, work));
    TRY(comm_agree(system->comm));
    if (solver->case_io)
        return solver->case_io->give_solution(solver);
    supports_copy(&system->supports, solver->dirichlet, solver->host);
    return numbering_scatter(&system->space->numbering, DISPLACEMENT, solver->host, u);
}

/* Leaves the load, and the guess if there is one, in the backend's f and u. */
static int take_case(LoadCase *c, Solver *solver, const double *f, const double *u)
{
    double unit;
    TRY(take_load(solver, f, &unit));
    load_case_aim(c, solver, unit);
    return c->goal.has_guess ? take_guess(solver, u, unit) : SAAMG_OK;
}

/* `column` is the case's in the batch, or NO_COLUMN. */
static int solve_case(Solver *solver, int column, const double *f, double *u,
                      Convergence *convergence)
{
    LoadCase c;
    Lanczos of_batch = {0};
    double recoveries = solver->setup.statistics.recoveries;
    TRY(take_case(&c, solver, f, u));
    if (column != NO_COLUMN)
        batch_hand_over(solver->batch, column, &solver->pcg, &c.goal, &of_batch);
    TRY(load_case_solve(&c));
    if (of_batch.steps > 0 && recoveries == solver->setup.statistics.recoveries)
        solver->pcg.lanczos = of_batch;
    *convergence = c.convergence;
    return give_solution(&c, u);
}

/* Where case k starts in the caller's array, which is NULL on a rank without unknowns. */
#define CASE(solver, array, k)                                                                     \
    ((array) && (solver)->setup.system->space->unknowns.count                                      \
         ? (array) + (int64_t)(k) * (solver)->setup.system->space->unknowns.count                  \
         : NULL)

static int fill_batch(Solver *solver, int cases, const double *f, const double *u)
{
    if (!solver->batch) {
        SCOPED Pool pool = {solver->batch_pool.env};
        Batch *batch;
        TRY(batch_create(&batch, &pool, &solver->pcg));
        TRY(comm_agree(solver->setup.system->comm));
        pool_absorb(&solver->batch_pool, &pool);
        solver->batch = batch;
    } else {
        batch_clear(solver->batch);
    }
    for (int k = 0; k < cases; k++) {
        LoadCase c;
        TRY(take_case(&c, solver, CASE(solver, f, k), CASE(solver, u, k)));
        batch_add(solver->batch, &solver->pcg, c.goal);
    }
    return SAAMG_OK;
}

/* Gives as many of these cases as it can a head start. A want of memory or a bad load only cuts the
 * batch short: the cases that are left out go singly, and report what is wrong in their turn. */
static int run_batch(Solver *solver, int cases, const double *f, const double *u)
{
    Comm *comm = solver->setup.system->comm;
    TRY(comm_agree(comm));
    int status = fill_batch(solver, cases, f, u);
    status = status == SAAMG_ERROR_MPI ? status : comm_agree(comm);
    /* Once the batch exists, a device that fails has not run out of memory. */
    if (status == SAAMG_ERROR_MPI || (status == SAAMG_ERROR_DEVICE && solver->batch))
        return status;
    env_clear(comm->env);
    if (solver->batch)
        batch_run(solver->batch, &solver->pcg);
    return SAAMG_OK;
}

static bool wants_batch(const Solver *solver, int cases)
{
    bool is_allowed =
        !solver->pcg.monitor.is_on_some_rank || solver->setup.options.batches == BATCHES_ALWAYS;
    return is_allowed && cases >= FEWEST_CASES && solver->setup.method != METHOD_RELAXATION &&
           setup_takes_cg(&solver->setup) && batch_is_possible(&solver->pcg);
}

/* Goes over to the factor if the solves to come would pay for it. */
static int look_ahead(Solver *solver)
{
    Setup *setup = &solver->setup;
    bool pays = false;
    if (setup->method == METHOD_AMG && setup->forecast.solves + setup->forecast.pending > 1)
        TRY(forecast_switch_pays(&pays, &setup->forecast, 0, setup->forecast.iterations));
    return pays ? solver_apply_remedy(solver, REMEDY_DIRECT, &setup->options) : SAAMG_OK;
}

static void record_case(Statistics *statistics, const Convergence *convergence,
                        const Lanczos *lanczos, Reason worst_reason)
{
    CaseStatistics *worst = &statistics->worst, *c = &statistics->of_case[(int)statistics->cases++];
    *c = (CaseStatistics){.converged = is_solved(convergence->reason),
                          .iterations = convergence->progress.iterations,
                          .residual = convergence->residual,
                          .condition = lanczos_largest(lanczos) / lanczos_smallest(lanczos),
                          .reason = reason_name(convergence->reason)};
    *worst =
        (CaseStatistics){.converged = is_solved(worst_reason),
                         .iterations = fmax(worst->iterations, c->iterations),
                         .residual = worst->residual > c->residual ? worst->residual : c->residual,
                         .condition = fmax(worst->condition, c->condition),
                         .reason = reason_name(worst_reason)};
    env_log(statistics->env, "%d iterations, residual %.2e, reason %s",
            convergence->progress.iterations, convergence->residual, c->reason);
}

static int prepare(Solver *solver, int cases)
{
    const System *system = solver->setup.system;
    Comm *comm = system->comm;
    Statistics *statistics = &solver->setup.statistics;
    Monitor *monitor = &solver->pcg.monitor;
    int64_t monitors = monitor->function != NULL;
    TRY(comm_require_same(comm, "the number of load cases", cases));
    TRY(options_require_same(&solver->setup.options, comm, SOLVE_OPTIONS));
    TRY(comm_reduce_integers(comm, REDUCE_MAX, 1, &monitors));
    monitor->is_on_some_rank = monitors > 0;
    statistics->cases = 0;
    solver->is_mostly_rigid = false;
    pool_release(&solver->case_pool);
    return NEW(&solver->case_pool, statistics->of_case, cases);
}

static int report_traffic(Statistics *statistics, const Backend *backend)
{
    const Traffic *t = &backend->traffic;
    double most[] = {(double)t->launches, (double)t->read_backs, (double)t->bytes};
    TRY(comm_reduce(backend->comm, REDUCE_MAX, LENGTH(most), most));
    statistics->launches = most[0];
    statistics->read_backs = most[1];
    statistics->transferred_bytes = most[2];
    return SAAMG_OK;
}

static int give_advice(Solver *solver)
{
    Setup *setup = &solver->setup;
    const System *system = coordinates_lend(&setup->recovered, setup->system);
    Statistics *s = &setup->statistics;
    WrongRows *wrong = &solver->wrong_rows;
    s->advice = advice_after(system, setup->method, s->worst.iterations, solver->is_mostly_rigid);
    if (strcmp(s->advice, "none") != 0 ||
        !advice_may_blame_modes(system, setup->method, s->worst.iterations) ||
        setup->finest->findings.has_still_nodes)
        return SAAMG_OK;
    if (solver->checked_version != setup->rebuilt_version)
        TRY(wrong_rows_find(wrong, system, !setup->hierarchy.has_given_up));
    solver->checked_version = setup->rebuilt_version;
    if (wrong->count == 0)
        return SAAMG_OK;
    env_format(s->env, solver->advice, sizeof solver->advice,
               "check the %s: the modes take a force in %lld rows, from row %lld to row %lld",
               system->space->modes ? "near null space" : "coordinates and the map of dofs",
               (long long)wrong->count, wrong->first, wrong->last);
    s->advice = solver->advice;
    return SAAMG_OK;
}

int solver_solve(Solver *solver, int cases, const double *f, double *u)
{
    Statistics *statistics = &solver->setup.statistics;
    Forecast *forecast = &solver->setup.forecast;
    double start = clock_seconds();
    TRY(prepare(solver, cases));
    solver->setup.backend->traffic = (Traffic){0};

    Convergence convergence, first_unsolved = {REASON_TOLERANCE};
    Reason worst = REASON_TOLERANCE;
    char subject[32] = "the solve";
    for (int k = 0; k < cases; k++) {
        int column = k % BATCH_CASES, together = MIN(BATCH_CASES, cases - k + column);
        double weight = wants_batch(solver, together) ? BATCH_COST / together : 1;
        forecast->pending = weight * (cases - k);
        if (column == 0 || !solver->batch)
            TRY(look_ahead(solver));
        bool is_batched = wants_batch(solver, together);
        if (is_batched && column == 0)
            TRY(run_batch(solver, together, CASE(solver, f, k), CASE(solver, u, k)));
        is_batched = is_batched && solver->batch && column < solver->batch->count;
        TRY(solve_case(solver, is_batched ? column : NO_COLUMN, CASE(solver, f, k),
                       CASE(solver, u, k), &convergence));
        forecast->solves += convergence.progress.iterations > 0 ? weight : 0;
        if (is_solved(worst) && cases > 1)
            env_format(statistics->env, subject, sizeof subject, "load case %d",
                       k + solver->setup.system->space->base);
        first_unsolved = is_solved(worst) ? convergence : first_unsolved;
        worst = MAX(worst, convergence.reason);
        record_case(statistics, &convergence, &solver->pcg.lanczos, worst);
    }
    setup_drop_spare_plan(&solver->setup);
    TRY(report_traffic(statistics, solver->setup.backend));
    statistics->solve_s = clock_seconds() - start;
    int status = give_advice(solver);
    if (status != SAAMG_OK) {
        statistics_forget_cases(statistics);
        return status;
    }
    char obstacle[MESSAGE_SIZE / 2];
    forecast_explain(forecast, obstacle, sizeof obstacle);
    return convergence_status(&first_unsolved, statistics->env, subject, statistics->advice,
                              solver->setup.method, obstacle);
}
