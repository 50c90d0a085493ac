#include "solve/eigensolver.h"

#include "backend/wide.h"
#include "krylov/spectrum.h"
#include "matrix/skew.h"
#include "policy/modal.h"
#include "solve/load_case.h"

#include <math.h>
#include <stdlib.h>

typedef struct Run {
    Eigensolver *eigensolver;
    Setup *setup;
    const ModesCall *call;
    Spectrum spectrum;
    ModalWatch watch;
    Modes rigid; /* the start of a free body */
    double *host;
    Reason ending;
    bool is_untried;      /* the preconditioner has changed since the last assessment */
    Pool pool, wide_pool; /* the second is emptied before each set-up */
} Run;

void eigensolver_init(Eigensolver *e)
{
    solver_init(&e->solver);
    e->solver.setup.wants_definite = true;
}

int eigensolver_update(Eigensolver *e, int reuse)
{
    const System *system = e->solver.setup.system;
    Env *env = system->comm->env;
    if (matrix_has_skew(&system->matrix))
        return FAIL(env, SAAMG_ERROR_NOT_SYMMETRIC, "an eigensolver needs a symmetric stiffness");
    int status = solver_update(&e->solver, reuse);
    status = status == SAAMG_ERROR_MPI ? status : comm_agree(system->comm);
    if (status != SAAMG_ERROR_INDEFINITE)
        return status;
    env_clear(env); /* which would advise another kind */
    return lobpcg_refuse_stiffness(env);
}

/* ---- The way in ---- */

static double *part_of(const Space *space, const double *vectors, int index)
{
    int64_t length = (space->parent ? space->parent : space)->unknowns.count;
    return length ? (double *)vectors + index * length + space->first_unknown : NULL;
}

int eigensolver_take_matrix(Operator **created, Pool *pool, const Eigensolver *e,
                            const Matrix *other, const double *mask)
{
    SCOPED Pool scratch = {pool->env};
    const Space *space = e->solver.setup.system->space;
    Backend *backend = e->solver.setup.backend;
    double *owned, *extended;
    TRY(NEW(&scratch, owned, numbering_dofs(&space->numbering)));
    TRY(numbering_gather(&space->numbering, DISPLACEMENT, part_of(space, mask, 0), owned));
    if (other->matrix_free) {
        System like = *e->solver.setup.system;
        like.matrix.matrix_free = other->matrix_free;
        return matrix_free_operator(created, backend, pool, DOUBLE, &like, owned, NULL);
    }
    TRY(HALO_EXTEND(&other->halo, &scratch, extended, owned, other->rows.block));
    *created = NULL;
    if (backend->ops->isotropic)
        TRY(backend->ops->isotropic(backend, pool, other, extended, created));
    return *created ? SAAMG_OK
                    : backend->ops->symmetric(backend, pool, DOUBLE, other,
                                              (Scaling){extended, extended}, created);
}

static int put_guess(void *data, int index, Vector *x)
{
    const Run *run = data;
    const System *system = run->setup->system;
    for (int64_t dof = 0; run->rigid.count && dof < matrix_dofs(&system->matrix); dof++)
        run->host[dof] = run->rigid.value[dof * run->rigid.count + index];
    if (!run->rigid.count)
        TRY(space_gather(system->space, DISPLACEMENT, "the first guess",
                         part_of(system->space, run->call->vectors, index), run->host));
    supports_copy(&system->supports, NULL, run->host);
    run->setup->backend->ops->put(run->setup->backend, run->host, x);
    return comm_agree(system->comm);
}

static int put_diagonal(Run *run, int32_t ghosts, bool inverts, Vector **created)
{
    const System *system = run->setup->system;
    const Matrix *a = &system->matrix;
    Backend *backend = run->setup->backend;
    for (int64_t dof = 0; dof < matrix_dofs(a); dof++) {
        double root = system->supports.constrained[dof] ? 0 : sqrt(fabs(matrix_diagonal(a, dof)));
        run->host[dof] = inverts && root > 0 ? 1 / root : root;
    }
    TRY(backend_vector(backend, &run->pool, DOUBLE, a->rows.block, a->rows.nodes, ghosts, created));
    backend->ops->put(backend, run->host, *created);
    return SAAMG_OK;
}

static int start(Run *run, const Operator *other, int32_t ghosts)
{
    const Setup *setup = run->setup;
    const System *system = coordinates_lend(&run->setup->recovered, setup->system);
    const Matrix *a = &system->matrix;
    Eigenproblem problem = {setup->backend,
                            run->call->is_buckling,
                            other,
                            .first_dof = a->layout.first * a->rows.block,
                            .dofs = a->layout.total * a->rows.block,
                            .guess = put_guess,
                            .data = run};
    if (problem.is_buckling && setup->statistics.singular)
        return spectrum_refuse_free_body(system->comm->env);
    if (setup->options.first_guess != GUESS_GIVEN && setup->statistics.singular)
        TRY(modes_create(&run->rigid, &run->pool, system));
    problem.guesses =
        setup->options.first_guess == GUESS_GIVEN ? run->call->count : run->rigid.count;
    ghosts = MAX(ghosts, a->halo.ghosts);
    TRY(NEW(&run->pool, run->host, matrix_dofs(a)));
    TRY(put_diagonal(run, ghosts, false, &problem.root));
    TRY(put_diagonal(run, ghosts, true, &problem.inverse_root));
    return spectrum_create(&run->spectrum, &run->pool, problem, run->call->count,
                           modal_tolerance(&setup->options));
}

/* ---- The iteration ---- */

static int follow_setup(Run *run)
{
    Setup *setup = run->setup;
    TRY(lobpcg_follow(&run->spectrum.lobpcg, &run->wide_pool, setup->unprojected,
                      setup->preconditioner, setup->projection));
    return comm_agree(setup->system->comm);
}

/* A free motion may have no mass, as the twist of a straight beam. It is then no mode, and only an
 * inertia load is sure to be balanced. */
static int probe(Run *run, double *blindness)
{
    Solver *solver = &run->eigensolver->solver;
    bool is_free = run->setup->statistics.singular && !run->call->is_buckling;
    lobpcg_draw_load(&run->spectrum.lobpcg, is_free, solver->pcg.f);
    run->setup->forecast.pending = modal_solves_left(&run->spectrum);
    return load_case_probe(solver, blindness);
}

/* A new preconditioner needs a new assessment. */
static int try_preconditioner(Run *run)
{
    Spectrum *s = &run->spectrum;
    double recoveries = run->setup->statistics.recoveries, blindness;
    TRY(probe(run, &blindness));
    if (recoveries == run->setup->statistics.recoveries) {
        spectrum_take_trial(s, blindness);
        return SAAMG_OK;
    }
    s->blindness = blindness;
    pool_release(&run->wide_pool);
    TRY(follow_setup(run));
    return spectrum_assess(s);
}

static int watch(Run *run)
{
    Setup *setup = run->setup;
    bool factors;
    TRY(modal_watch(&factors, &run->watch, &run->spectrum, setup->method, &setup->forecast));
    if (!factors)
        return SAAMG_OK;
    pool_release(&run->wide_pool);
    TRY(solver_apply_remedy(&run->eigensolver->solver, REMEDY_DIRECT, &setup->options));
    run->watch = (ModalWatch){run->spectrum.iterations};
    run->is_untried = true;
    return follow_setup(run);
}

static int ask_monitors(const Run *run, bool *stops)
{
    const Eigensolver *e = run->eigensolver;
    const Spectrum *s = &run->spectrum;
    int64_t votes =
        e->monitor && e->monitor(e->monitor_data, s->iterations, s->converged, s->residual);
    TRY(comm_reduce_integers(run->setup->system->comm, REDUCE_MAX, 1, &votes));
    *stops = votes;
    return SAAMG_OK;
}

static int iterate(Run *run)
{
    Spectrum *s = &run->spectrum;
    for (bool stops;;) {
        TRY(spectrum_assess(s));
        if (modal_wants_trial(s))
            TRY(try_preconditioner(run));
        TRY(ask_monitors(run, &stops));
        bool has_run_out = s->iterations - s->locked_at >= run->setup->options.max_iterations;
        if (!s->is_done && !stops && !has_run_out)
            TRY(watch(run));
        run->ending = s->is_done            ? REASON_TOLERANCE
                      : stops               ? REASON_STOPPED
                      : run->watch.is_stuck ? REASON_STAGNATION
                                            : REASON_MAX_ITERATIONS;
        if (s->is_done || stops || has_run_out || run->watch.is_stuck)
            return SAAMG_OK;
        TRY(spectrum_advance(s));
        s->blindness = run->is_untried ? 0 : s->blindness;
        run->is_untried = false;
    }
}

/* ---- The way out ---- */

static double key_of(const Eigenpair *pair)
{
    return pair->standing == RITZ_VECTOR ? pair->value : INFINITY;
}

/* Where a pair stands among all that there are. */
static int place_of(const Lobpcg *l, int index)
{
    double key = key_of(&l->pair[index]);
    int place = 0;
    for (int j = 0; j < (l->locked + l->active) * PANEL_WIDTH; j++)
        place += key_of(&l->pair[j]) < key || (key_of(&l->pair[j]) == key && j < index);
    return place;
}

static double value_for_caller(const Run *run, const Eigenpair *pair)
{
    if (run->call->is_buckling)
        return pair->value < 0 ? -1 / pair->value : NAN;
    return fabs(pair->value) <= FREE_ENERGY * pair->stiffness ? 0 : pair->value;
}

/* `pair` is NULL for a mode that the iteration has not come to. */
static int give_mode(Run *run, int place, const Eigenpair *pair, const Vector *panel, int column)
{
    const Spectrum *s = &run->spectrum;
    const Space *space = run->setup->system->space;
    Backend *backend = run->setup->backend;
    Statistics *statistics = &run->setup->statistics;
    bool is_accepted = pair && spectrum_accepts(s, pair);
    double value = pair ? value_for_caller(run, pair) : NAN;
    bool is_rounded =
        is_accepted && value != 0 && eigenpair_size(pair, s->tolerance) > fabs(pair->value);
    Reason reason = is_rounded    ? REASON_ROUNDING_LIMIT
                    : is_accepted ? REASON_TOLERANCE
                                  : run->ending;
    statistics->of_case[place] =
        (CaseStatistics){is_accepted, pair ? pair->iterations : 0,
                         pair ? spectrum_residual(s, pair) : NAN, 1, reason_name(reason)};
    statistics->worst.residual =
        fmax(statistics->worst.residual, statistics->of_case[place].residual);
    statistics->singular = statistics->singular || value == 0;
    run->ending = MAX(run->ending, reason);
    if (comm_thread(space->comm) == 0)
        run->call->values[place] = value;
    if (pair)
        backend_copy_columns(backend, panel, column, 1, s->lobpcg.column, 0);
    backend->ops->axpby(backend, 0, NULL, pair ? 1 / sqrt(pair->square) : 0, s->lobpcg.column);
    backend->ops->get(backend, s->lobpcg.column, run->host);
    return numbering_scatter(&space->numbering, DISPLACEMENT, run->host,
                             part_of(space, run->call->vectors, place));
}

/* Each panel is freed as the caller's array takes it up. */
static int give_modes(Run *run)
{
    Lobpcg *l = &run->spectrum.lobpcg;
    Statistics *statistics = &run->setup->statistics;
    int count = run->spectrum.is_done ? run->spectrum.existing : run->call->count, given = 0;
    pool_release(&run->wide_pool);
    for (int j = 0; j < (l->locked + l->active) * PANEL_WIDTH; j++) {
        int place = place_of(l, j);
        if (j % PANEL_WIDTH == 0)
            lobpcg_free_panels(l, j / PANEL_WIDTH);
        if (place < count && isfinite(key_of(&l->pair[j]))) {
            TRY(give_mode(run, place, &l->pair[j], l->panel[j / PANEL_WIDTH], j % PANEL_WIDTH));
            given++;
        }
    }
    for (; given < run->call->count; given++)
        TRY(give_mode(run, given, NULL, NULL, 0));
    TRY(comm_agree(run->setup->system->comm));
    statistics->cases = count;
    statistics->worst.converged = is_solved(run->ending) && count == run->call->count;
    statistics->worst.iterations = run->spectrum.iterations;
    statistics->worst.condition = 1;
    statistics->worst.reason = reason_name(run->ending);
    return SAAMG_OK;
}

static int explain(const Run *run)
{
    const Spectrum *s = &run->spectrum;
    Env *env = run->pool.env;
    char obstacle[MESSAGE_SIZE / 2];
    forecast_explain(&run->setup->forecast, obstacle, sizeof obstacle);
    if (s->is_done && s->existing < s->count)
        return FAIL(env, SAAMG_ERROR_INPUT,
                    run->call->is_buckling
                        ? "%d modes were asked for, but there are only %d positive load factors; "
                          "check that compression makes the geometric stiffness negative"
                        : "%d modes were asked for, but the mass has only %d",
                    s->count, s->existing);
    if (s->is_done)
        return SAAMG_OK;
    if (run->ending == REASON_STOPPED)
        return FAIL(env, SAAMG_STOPPED,
                    "the monitor stopped the eigensolver after %d iterations, with %d of %d modes",
                    s->iterations, s->converged, s->count);
    return FAIL(env, SAAMG_NOT_CONVERGED, "%d of %d modes have converged in %d iterations%s%s%s",
                s->converged, s->count, s->iterations,
                s->converged == s->count ? ", but a lower one may be missing" : "",
                run->ending == REASON_STAGNATION ? "; more would not help"
                                                 : "; raise max_iterations",
                obstacle);
}

static int solve(Run *run, const Operator *other, int32_t ghosts)
{
    Setup *setup = run->setup;
    Statistics *statistics = &setup->statistics;
    bool factors = false;
    TRY(options_require_same(&setup->options, setup->system->comm, SOLVE_OPTIONS));
    pool_release(&run->eigensolver->solver.case_pool);
    TRY(NEW(&run->eigensolver->solver.case_pool, statistics->of_case, run->call->count));
    if (setup->method == METHOD_AMG)
        TRY(modal_factor_pays(&factors, &setup->forecast, run->call->count));
    if (factors)
        TRY(solver_apply_remedy(&run->eigensolver->solver, REMEDY_DIRECT, &setup->options));
    TRY(start(run, other, ghosts));
    TRY(follow_setup(run));
    TRY(iterate(run));
    setup_drop_spare_plan(setup);
    statistics->advice =
        advice_after(coordinates_lend(&setup->recovered, setup->system), setup->method,
                     run->spectrum.iterations - run->spectrum.locked_at, false);
    TRY(setup_measure_memory(setup));
    TRY(give_modes(run));
    env_log(statistics->env, "%d modes, %d iterations, reason %s", run->spectrum.converged,
            run->spectrum.iterations, statistics->worst.reason);
    return explain(run);
}

int eigensolver_solve(Eigensolver *e, const Operator *other, int32_t ghosts, const ModesCall *call)
{
    Env *env = e->solver.case_pool.env;
    Run run = {e, &e->solver.setup, call, .pool = {env}, .wide_pool = {env}};
    int status = solve(&run, other, ghosts);
    pool_release(&run.wide_pool);
    pool_release(&run.pool);
    return status;
}
