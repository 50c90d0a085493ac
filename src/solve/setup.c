#include "solve/setup.h"

#include "backend/cpu/setup.h"
#include "matrix/quality.h"
#include "matrix/skew.h"
#include "matrix/slip.h"

#include <math.h>
#include <string.h>

int options_require_same(const Options *options, Comm *comm, int count)
{
    double extremes[OPTION_COUNT][2];
    for (int k = 0; k < count; k++) {
        size_t field = option_table[k].offset;
        bool is_local = field == offsetof(Options, device) || field == offsetof(Options, isa);
        extremes[k][0] = is_local ? 0 : options_get(options, k);
        extremes[k][1] = -extremes[k][0];
    }
    TRY(comm_reduce(comm, REDUCE_MAX, 2 * count, *extremes));
    for (int k = 0; k < count; k++)
        if (extremes[k][0] != -extremes[k][1])
            return FAIL(comm->env, SAAMG_ERROR_MISMATCH,
                        "option %s differs between the ranks; give them all the same",
                        option_table[k].name);
    return SAAMG_OK;
}

int setup_open(Setup *setup, const System *system, const Options *options, DeviceCache *devices)
{
    Comm *comm = system->comm;
    setup->system = system;
    setup->options = *options;
    setup->pool = setup->backend_pool = setup->finest_pool = (Pool){comm->env};
    setup->rebuild_pool = setup->preconditioner_pool = setup->operator_pool = setup->pool;
    setup->recovered.pool = setup->pool;
    setup->forecast = (Forecast){system, &setup->options, .plan_pool = setup->pool};
    TRY(backend_open(&setup->backend, &setup->backend_pool, comm, options, devices));
    setup->statistics = (Statistics){.env = comm->env,
                                     .worst.reason = "none",
                                     .recovery = "none",
                                     .advice = "none",
                                     .krylov = "cg",
                                     .ranks = comm_ranks(comm),
                                     .threads = options->threads,
                                     .reordered = system->space->permutation != NULL,
                                     .backend = setup->backend->name,
                                     .device = setup->backend->device};
    return SAAMG_OK;
}

static void drop_preconditioner(Setup *setup, bool keeps_plans)
{
    setup->value_version = setup->support_version = 0;
    setup->statistics.levels = setup->statistics.singular = setup->statistics.repairs = 0;
    setup->statistics.negative_curvature = 0;
    setup->is_pivoted = setup->is_signed = false;
    pool_release(&setup->preconditioner_pool);
    if (!keeps_plans)
        pool_release(&setup->rebuild_pool);
}

void setup_drop_spare_plan(Setup *setup)
{
    if (setup->method != METHOD_DIRECT)
        forecast_drop_plan(&setup->forecast);
}

static void drop_finest(Setup *setup)
{
    pool_release(&setup->operator_pool);
    pool_release(&setup->finest_pool);
    setup->finest = NULL;
    setup->projection = NULL;
}

void setup_release(void *object)
{
    Setup *setup = object;
    drop_preconditioner(setup, false);
    forecast_drop_plan(&setup->forecast);
    drop_finest(setup);
    coordinates_forget(&setup->recovered);
    pool_release(&setup->backend_pool);
    pool_release(&setup->pool);
}

static void take_backend(Setup *setup, Backend *backend, Pool *pool)
{
    pool_replace(&setup->backend_pool, pool);
    setup->backend = backend;
    setup->r = NULL;
    setup->vector_io = NULL;
    setup->statistics.backend = backend->name;
    setup->statistics.device = backend->device;
}

/* The caller's habits and multigrid's iterations still foretell the best method. */
int setup_move(Setup *setup, const System *system, DeviceCache *devices)
{
    Forecast *f = &setup->forecast;
    Options options = setup->options;
    bool was_on_device = setup->backend->has_own_memory;
    options.backend = options.backend != BACKEND_AUTO ? options.backend
                      : was_on_device                 ? BACKEND_OPENCL
                                                      : BACKEND_CPU;
    drop_preconditioner(setup, false);
    forecast_drop_plan(f);
    drop_finest(setup);
    coordinates_forget(&setup->recovered);
    f->is_counted = f->is_too_large = false;
    f->system = setup->system = system;
    setup->statistics.reordered = system->space->permutation != NULL;
    SCOPED Pool trial = {system->comm->env};
    Backend *backend;
    TRY(backend_open(&backend, &trial, system->comm, &options, devices));
    take_backend(setup, backend, &trial);
    return SAAMG_OK;
}

/* ---- The kind ---- */

void setup_set_kind(Setup *setup, saamg_kind kind)
{
    setup->kind = kind;
    setup->statistics.krylov = kind == SAAMG_DEFINITE      ? "cg"
                               : setup_takes_minres(setup) ? "minres"
                                                           : "fgmres";
}

/* Most tangents are definite, and CG is the fastest and the most guarded. So new values are taken
 * for that, unless the last ones were not. */
static saamg_kind expected_kind(const Setup *setup, bool is_kept)
{
    const System *system = setup->system;
    const Matrix *a = &system->matrix;
    const Statistics *s = &setup->statistics;
    if (setup->wants_definite)
        return SAAMG_DEFINITE;
    bool is_callback = a->matrix_free && !a->source;
    if (matrix_has_skew(a) || (is_callback && system->kind == SAAMG_GENERAL))
        return SAAMG_GENERAL;
    bool was_indefinite = setup->kind != SAAMG_DEFINITE && (s->negative_curvature || s->singular);
    return system->has_zero_diagonal || (is_kept && setup->is_signed) ||
                   (system->kind != SAAMG_DEFINITE && was_indefinite)
               ? SAAMG_INDEFINITE
               : SAAMG_DEFINITE;
}

/* After a set-up. Its pivots may call for another kind, and that for a pivoted factor: in the place
 * of Cholesky's, or of a cycle that takes nearly singular modes for free ones. */
static int follow_pivots(Setup *setup, bool *wants_pivoting)
{
    const Statistics *s = &setup->statistics;
    *wants_pivoting = false;
    if (!setup->options.admits_negative || !setup->wants_operator)
        return SAAMG_OK;
    bool is_doubtful = setup->kind != SAAMG_DEFINITE || s->negative_curvature || s->singular;
    setup->is_signed = setup->is_pivoted || (setup->method == METHOD_AMG && s->negative_curvature);
    *wants_pivoting = setup->method == METHOD_DIRECT && is_doubtful && !setup->is_pivoted;
    if (setup->method == METHOD_AMG && s->singular)
        TRY(forecast_factor_pays(wants_pivoting, &setup->forecast, INFINITY, 1));
    if (setup->kind == SAAMG_DEFINITE && (s->negative_curvature || *wants_pivoting))
        setup->kind = SAAMG_INDEFINITE;
    return SAAMG_OK;
}

/* ---- Updates ---- */

static int replace_finest(Setup *setup, Precision precision, bool is_hosts)
{
    const System *system = coordinates_lend(&setup->recovered, setup->system);
    LevelMatrix like = {.backend = setup->backend, precision, system, system->matrix}, *finest;
    drop_finest(setup);
    TRY((is_hosts ? cpu_level : setup->backend->ops->level)(&setup->finest_pool, like, &finest));
    TRY(projection_create(&setup->projection, &setup->finest_pool, setup->backend,
                          &system->long_rows));
    TRY(comm_agree(system->comm));
    setup->finest = finest;
    return SAAMG_OK;
}

/* Built-in elements have nothing to find, and are not always stored. */
static int survey_system(Structure *s, Findings *findings, Pool *pool, const System *system)
{
    if (system->matrix.source || system->matrix.deferred || system->origin == FROM_DIAGONAL)
        return SAAMG_OK;
    TRY(structure_find_translations(s, pool, system));
    return survey_structure(findings, pool, s);
}

/* The finest level's layout outlasts a rebuild, unless the method or the precision changes. Only
 * multigrid has steps that are worth a device, and only the host deals with a survey's findings. */
static int start_rebuild(Setup *setup, int method)
{
    const Options *options = &setup->options;
    if (method == METHOD_AMG)
        TRY(coordinates_recover(&setup->recovered, setup->system, setup->backend, options));
    const System *system = coordinates_lend(&setup->recovered, setup->system);
    Statistics *s = &setup->statistics;
    bool is_multigrid = method == METHOD_AMG, is_new = method != setup->method;
    Structure structure = structure_of(system);
    Findings findings = {0};
    setup->method = method;
    setup_drop_spare_plan(setup);
    TRY(level_count(s->level, &system->matrix));
    s->near_nullspace = modes_kind(system);
    if (is_multigrid)
        TRY(survey_system(&structure, &findings, &setup->rebuild_pool, system));
    Precision precision = is_multigrid && options->precision == PRECISION_MIXED ? SINGLE : DOUBLE;
    bool is_hosts =
        !is_multigrid || matrix_has_skew(&system->matrix) || findings_are_any(&findings);
    if (!setup->finest || is_new || setup->finest->precision != precision ||
        is_hosts != setup->is_hosts || setup->finest->system != system)
        TRY(replace_finest(setup, precision, is_hosts));
    setup->is_hosts = is_hosts;
    structure.a = &setup->finest->a;
    setup->finest->structure = structure;
    setup->finest->findings = findings;
    setup->finest->saves_memory = system->matrix.source && !setup->is_refreshed;
    setup->hierarchy = (Hierarchy){
        options, s, &setup->rebuild_pool, &setup->preconditioner_pool, 1, {setup->finest}};
    return SAAMG_OK;
}

static int load_values(Setup *setup)
{
    LevelMatrix *finest = setup->finest;
    pool_release(&setup->operator_pool);
    coordinates_lend(&setup->recovered, setup->system);
    TRY(finest->ops->load(finest));
    if (!setup->wants_operator)
        return SAAMG_OK;
    TRY(finest->ops->exact(finest, &setup->operator_pool, &finest->exact));
    setup->a = finest->exact;
    TRY(operator_add_skew(&setup->a, setup->backend, &setup->operator_pool, setup->system));
    setup->unprojected = setup->a;
    return projection_wrap_operator(setup->projection, &setup->operator_pool, &setup->a);
}

/* Gives the host's finest level values of its own, for the cycle. */
static int remove_drag(LevelMatrix *finest)
{
    Symmetric *rows = &finest->a.rows;
    const double *given = rows->value;
    TRY(values_create(&rows->value, &finest->value_pool, symmetric_entries(rows)));
    memcpy(rows->value, given, (size_t)symmetric_entries(rows) * sizeof *given);
    return slip_remove_drag(rows, finest->system);
}

/* One that is applied alone must be positive. */
static int create_factor(Setup *setup)
{
    Forecast *f = &setup->forecast;
    Options options = setup->options;
    options.precision = f->wants_double ? PRECISION_DOUBLE : options.precision;
    setup->is_pivoted = setup->kind != SAAMG_DEFINITE && setup->wants_operator;
    saamg_kind kind = !setup->is_pivoted                        ? SAAMG_DEFINITE
                      : matrix_has_skew(&setup->system->matrix) ? SAAMG_GENERAL
                                                                : SAAMG_INDEFINITE;
    return direct_preconditioner(&setup->preconditioner, &setup->preconditioner_pool, &f->plan,
                                 &f->plan_pool, setup->finest, kind, &options, &setup->statistics);
}

/* What the set-up found free, the long rows may hold. */
static int keep_to_long_rows(Setup *setup)
{
    const Matrix *a = &setup->system->matrix;
    setup->statistics.singular = setup->statistics.singular && !setup->projection;
    return projection_wrap_preconditioner(setup->projection, &setup->preconditioner_pool,
                                          &(Vector){DOUBLE, a->rows.block, a->rows.nodes},
                                          &setup->preconditioner);
}

static int create_preconditioner(Setup *setup, bool refresh)
{
    static const char *const names[] = {[METHOD_AMG] = "amg",
                                        [METHOD_JACOBI] = "jacobi",
                                        [METHOD_DIRECT] = "direct",
                                        [METHOD_RELAXATION] = "relaxation"};
    Statistics *s = &setup->statistics;
    LevelMatrix *finest = setup->finest;
    Pool *pool = &setup->preconditioner_pool;
    double clock = clock_seconds();
    s->method = names[setup->method];
    s->level->smoother = setup->method == METHOD_DIRECT ? "direct" : "jacobi";
    if (setup->method == METHOD_AMG && matrix_has_skew(&setup->system->matrix))
        TRY(remove_drag(finest));
    TRY(finest->ops->invert(finest));
    TRY(level_check_pivots(s, &setup->options, finest->a.comm, finest->pivots, setup->system));
    /* A pivoted factor knows better than the diagonal blocks. */
    if (setup->method == METHOD_DIRECT && setup->kind != SAAMG_DEFINITE)
        s->singular = s->negative_curvature = 0;
    if (setup->method == METHOD_DIRECT)
        TRY(create_factor(setup));
    else if (setup->method != METHOD_AMG)
        TRY(jacobi_preconditioner(&setup->preconditioner, pool, finest));
    s->smoother_s += backend_lap(setup->backend, &clock);
    if (setup->method != METHOD_AMG)
        return SAAMG_OK;
    setup->preconditioner = &setup->hierarchy.cycle.preconditioner;
    return hierarchy_set_up(&setup->hierarchy, refresh);
}

static int take_values(Setup *setup, int reuse, int method)
{
    Statistics *s = &setup->statistics;
    double clock = clock_seconds();
    if (reuse != SAAMG_KEEP)
        drop_preconditioner(setup, reuse == SAAMG_REFRESH);
    if (reuse == SAAMG_REBUILD)
        TRY(start_rebuild(setup, method));
    if (reuse != SAAMG_KEEP || setup->wants_operator)
        TRY(load_values(setup));
    s->upload_s += backend_lap(setup->backend, &clock);
    if (reuse != SAAMG_KEEP) {
        TRY(create_preconditioner(setup, reuse == SAAMG_REFRESH));
        TRY(keep_to_long_rows(setup));
    }
    return comm_agree(setup->system->comm);
}

/* A device that has no room for the set-up may still hold the cycle. The host then rebuilds. */
static int try_values(Setup *setup, int *reuse, int method)
{
    setup->value_version = setup->support_version = 0;
    setup->backend->is_full = false;
    TRY(comm_agree(setup->system->comm));
    int status = take_values(setup, *reuse, method);
    if (!setup->finest)
        return status;
    level_drop_values(setup->finest);
    if (setup->finest->ops == &cpu_setup || !backend_ran_out(setup->backend, "the set-up"))
        return status;
    drop_preconditioner(setup, false);
    TRY(replace_finest(setup, setup->finest->precision, true));
    *reuse = SAAMG_REBUILD;
    return try_values(setup, reuse, method);
}

/* A factor that auto chose gives way to multigrid if its memory cannot be had. */
static int compute(Setup *setup, int reuse, int method)
{
    const System *system = setup->system;
    Forecast *forecast = &setup->forecast;
    bool may_give_way = method == METHOD_DIRECT && forecast->is_counted && reuse != SAAMG_KEEP;
    int status = try_values(setup, &reuse, method);
    TRY(may_give_way ? forecast_bear_refusal(forecast, status) : status);
    if (may_give_way && forecast->is_too_large) {
        reuse = SAAMG_REBUILD;
        TRY(try_values(setup, &reuse, METHOD_AMG));
    }
    bool wants_pivoting = false;
    if (reuse != SAAMG_KEEP)
        TRY(follow_pivots(setup, &wants_pivoting));
    if (wants_pivoting)
        return compute(setup, SAAMG_REBUILD, METHOD_DIRECT);
    setup_set_kind(setup, setup->kind);
    setup->statistics.levels = setup->hierarchy.levels;
    setup->value_version = system->value_version;
    setup->support_version = system->support_version;
    if (reuse != SAAMG_KEEP)
        setup->set_up_version = system->value_version;
    if (reuse == SAAMG_REBUILD) {
        setup->rebuilt_version = system->value_version;
        setup->amplification = 0;
        setup->drift = (Drift){0};
    }
    if (setup->method == METHOD_AMG)
        workload_follow_cycle(&forecast->work, &setup->statistics, &setup->options);
    return SAAMG_OK;
}

static void count_recovery(Statistics *s, Remedy remedy)
{
    s->recovery = remedy_name(remedy);
    s->recoveries++;
    env_log(s->env, "the solver sets up again, for the remedy %s", s->recovery);
}

static int rebuild(Setup *setup)
{
    double clock = clock_seconds();
    int method;
    drop_preconditioner(setup, false);
    forecast_drop_plan(&setup->forecast);
    coordinates_forget(&setup->recovered);
    setup->treatment = (Treatment){0};
    setup->forecast.will_recover = coordinates_are_recoverable(setup->system);
    TRY(forecast_start(&setup->forecast, setup->backend->has_own_memory));
    TRY(choose_method(&method, &setup->forecast, METHOD_AUTO));
    setup->statistics.smoother_s += clock_lap(&clock);
    return compute(setup, SAAMG_REBUILD, method);
}

static int refresh(Setup *setup)
{
    int method;
    TRY(choose_method(&method, &setup->forecast, setup->method));
    if (method == setup->method && !drift_wants_rebuild(&setup->drift, &setup->forecast.work))
        return compute(setup, SAAMG_REFRESH, method);
    count_recovery(&setup->statistics, method == METHOD_DIRECT ? REMEDY_DIRECT : REMEDY_REBUILD);
    return compute(setup, SAAMG_REBUILD, method);
}

static bool may_refresh(const Setup *setup)
{
    return hierarchy_may_refresh(&setup->hierarchy) &&
           (setup->is_hosts || !matrix_has_skew(&setup->system->matrix));
}

int setup_update(Setup *setup, int reuse)
{
    const System *system = setup->system;
    Statistics *s = &setup->statistics;
    bool is_current = setup_is_current(setup);
    TRY(comm_require_same(system->comm, "the kind of reuse", reuse));
    if (reuse < SAAMG_KEEP || reuse > SAAMG_REBUILD)
        return FAIL(system->comm->env, SAAMG_ERROR_ARGUMENT, "%d is not a saamg_reuse", reuse);
    /* The cycle of a mesh that is not stored has the new values whether or not it is meant to. */
    if (reuse == SAAMG_KEEP && system->matrix.source && !is_current)
        reuse = SAAMG_REFRESH;
    setup->is_refreshed |= reuse == SAAMG_REFRESH;
    if (setup->support_version != system->support_version ||
        (reuse == SAAMG_REFRESH && !may_refresh(setup)))
        reuse = SAAMG_REBUILD;
    s->convert_s = is_current ? 0 : system->convert_s;
    s->aggregate_s = s->prolongator_s = s->galerkin_s = s->smoother_s = s->upload_s = 0;
    if (reuse == SAAMG_KEEP && is_current)
        return SAAMG_OK;
    if (setup->options.method == METHOD_RELAXATION &&
        (system->kind != SAAMG_DEFINITE || system->long_rows.gram.order))
        return FAIL(system->comm->env, SAAMG_ERROR_UNAVAILABLE,
                    "method=relaxation needs a definite matrix, and no long rows of constraints");
    setup->kind = expected_kind(setup, reuse == SAAMG_KEEP);
    setup->options.admits_negative = system->kind != SAAMG_DEFINITE && !setup->wants_definite;
    setup->options.keeps_signs = setup->wants_operator;
    setup->forecast.needs_factor = system->has_zero_diagonal;
    s->negative_curvature = 0;
    TRY(reuse == SAAMG_REBUILD   ? rebuild(setup)
        : reuse == SAAMG_REFRESH ? refresh(setup)
                                 : compute(setup, SAAMG_KEEP, setup->method));
    setup_drop_spare_plan(setup);
    setup->forecast.solves = 0;
    return SAAMG_OK;
}

/* ---- Statistics ---- */

int setup_measure_memory(Setup *setup)
{
    const System *system = setup->system;
    const Env *env = system->comm->env;
    Statistics *s = &setup->statistics;
    int64_t named = 0, constrained = 0;
    for (int64_t dof = 0; dof < numbering_dofs(&system->space->numbering); dof++) {
        named += system->space->numbering.name[dof] >= 0;
        constrained += system->space->numbering.name[dof] >= 0 && system->supports.constrained[dof];
    }
    int64_t sums[] = {named,
                      constrained,
                      env->host_bytes,
                      env->host_peak,
                      setup->backend->device_bytes,
                      setup->backend->device_peak};
    double *figures[] = {&s->unknowns,        &s->held_unknowns, &s->host_bytes,
                         &s->host_peak_bytes, &s->device_bytes,  &s->device_peak_bytes};
    TRY(comm_reduce_integers(system->comm, REDUCE_SUM, LENGTH(sums), sums));
    for (int k = 0; k < LENGTH(sums); k++)
        *figures[k] = (double)sums[k];
    s->held_unknowns -= s->slaves = (double)system->slaves;
    s->projected_rows = system->long_rows.gram.order;
    return SAAMG_OK;
}

static int measure(Setup *setup)
{
    Statistics *s = &setup->statistics;
    TRY(setup_measure_memory(setup));
    s->grid_complexity = s->operator_complexity = 1;
    for (int k = 0; k < s->levels; k++) {
        const LevelStatistics *level = &s->level[k];
        s->grid_complexity += k ? level->unknowns / s->level[0].unknowns : 0;
        s->operator_complexity += k ? level->nonzeros / s->level[0].nonzeros : 0;
        env_log(s->env,
                "level %d: %.0f unknowns, %.0f nonzeros, %.0f ranks, smoother %s, repair %s", k,
                level->unknowns, level->nonzeros, level->ranks, level->smoother, level->repair);
    }
    return SAAMG_OK;
}

int setup_report(Setup *setup, double start)
{
    Statistics *s = &setup->statistics;
    Quality quality;
    TRY(measure(setup));
    s->setup_transferred_bytes = (double)setup->backend->traffic.bytes;
    TRY(comm_reduce(setup->system->comm, REDUCE_MAX, 1, &s->setup_transferred_bytes));
    TRY(quality_measure(&setup->system->matrix, &quality));
    s->edge_cut = (double)quality.edge_cut;
    s->imbalance = quality.imbalance;
    s->halo_nodes = (double)quality.halo;
    s->setup_s = s->convert_s + clock_seconds() - start;
    return SAAMG_OK;
}

/* The phases' times stay those of the caller's set-up. */
int setup_apply_remedy(Setup *setup, Remedy remedy, const Options *options)
{
    Statistics *s = &setup->statistics, before = *s;
    count_recovery(s, remedy);
    int method = remedy == REMEDY_DIRECT ? METHOD_DIRECT : setup->method;
    int status = compute(setup, SAAMG_REBUILD, method);
    s->aggregate_s = before.aggregate_s;
    s->prolongator_s = before.prolongator_s;
    s->galerkin_s = before.galerkin_s;
    s->smoother_s = before.smoother_s;
    s->upload_s = before.upload_s;
    if (status == SAAMG_OK)
        return measure(setup);
    setup->options = *options;
    return status;
}

/* ---- Use ---- */

int setup_vector(const Setup *setup, Pool *pool, Vector **created)
{
    const Matrix *a = &setup->system->matrix;
    return backend_vector(setup->backend, pool, DOUBLE, a->rows.block, a->rows.nodes,
                          a->halo.ghosts, created);
}

int setup_leave_device(Setup *setup)
{
    Comm *comm = setup->system->comm;
    SCOPED Pool trial = {comm->env};
    Backend *cpu;
    drop_preconditioner(setup, false);
    drop_finest(setup);
    TRY(backend_open_cpu(&cpu, &trial, comm, &setup->options));
    TRY(comm_agree(comm));
    take_backend(setup, cpu, &trial);
    return SAAMG_OK;
}

static int update_with_vector(Setup *setup, int reuse)
{
    Vector *r = setup->r;
    if (!r)
        TRY(setup_vector(setup, &setup->backend_pool, &r));
    setup->r = r;
    return setup_update(setup, reuse);
}

int setup_update_alone(Setup *setup, int reuse)
{
    int status = update_with_vector(setup, reuse);
    if (!backend_gives_way(setup->system->comm, &setup->options))
        return status;
    TRY(setup_leave_device(setup));
    return update_with_vector(setup, SAAMG_REBUILD);
}

int setup_apply(Setup *setup, const double *r, double *z)
{
    const System *system = setup->system;
    SCOPED Pool scratch = {system->comm->env};
    Backend *backend = setup->backend;
    int64_t dofs = numbering_dofs(&system->space->numbering);
    double *force, *motion, largest = 0;
    TRY(NEW(&scratch, force, dofs));
    TRY(NEW(&scratch, motion, dofs));
    TRY(space_gather(system->space, FORCE, "r", r, force));
    for (int64_t dof = 0; dof < dofs; dof++)
        largest = system->supports.constrained[dof] ? largest : MAX(largest, fabs(force[dof]));
    TRY(comm_reduce(system->comm, REDUCE_MAX, 1, &largest));

    backend->ops->put(backend, force, setup->r);
    setup->preconditioner->apply(setup->preconditioner, largest, setup->r, setup->r);
    backend->ops->get(backend, setup->r, motion);
    supports_divide(&system->supports, force, motion);
    TRY(comm_agree(system->comm));
    return numbering_scatter(&system->space->numbering, DISPLACEMENT, motion, z);
}
