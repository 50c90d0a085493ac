/* The solver, and the hierarchy: a solver without its conjugate gradients. */
#include "api/solver.h"

typedef struct Update {
    double start;
    int reuse;
} Update;

/* The clock starts after the constraints, whose time is in convert_s. */
static int update(ThreadTeam *team, Task *task, int reuse)
{
    TRY(thread_team_catch_up(team));
    return thread_team_run(team, task, &(Update){clock_seconds(), reuse});
}

/* ---- Solver ---- */

static int update_solver(const Worker *worker, const void *call)
{
    const Update *update = call;
    Solver *solver = worker->state;
    TRY(solver_update(solver, update->reuse));
    return setup_report(&solver->setup, update->start);
}

static int open_solver(const Worker *worker, const void *call)
{
    const Opening *opening = call;
    Solver *solver = worker->state;
    TRY(setup_open(&solver->setup, worker->system, opening->options, opening->devices));
    solver_init(solver);
    TRY(update_solver(worker, &(Update){opening->start, SAAMG_REBUILD}));
    end_opening(&solver->setup, opening);
    return SAAMG_OK;
}

int move_solver(const Worker *worker, const void *call)
{
    return solver_move(worker->state, worker->system, ((const Opening *)call)->devices);
}

int saamg_solver_create(saamg_matrix *matrix, const saamg_options *options, saamg_solver **solver)
{
    static const HandleKind kind = {"solver", sizeof(Solver), open_solver, solver_release,
                                    move_solver};
    return thread_team_create(matrix, options, &kind, NULL, solver);
}

void saamg_solver_destroy(saamg_solver *solver)
{
    thread_team_destroy((ThreadTeam *)solver);
}

int team_set_option(ThreadTeam *team, const char *name, const char *value)
{
    Env *env = &team->handle.context->env;
    int index;
    TRY(require_array(env, name, 1, "name"));
    TRY(require_array(env, value, 1, "value"));
    TRY(options_find(env, name, &index));
    if (index >= SOLVE_OPTIONS)
        return FAIL(env, SAAMG_ERROR_OPTION,
                    "option %s shapes the set-up; give it to saamg_%s_create", name,
                    team->kind->name);
    for (int t = 0; t < team->count; t++)
        TRY(options_set(&((Setup *)team->worker[t].state)->options, env, index, value));
    return SAAMG_OK;
}

int saamg_solver_set_option(saamg_solver *solver, const char *name, const char *value)
{
    return solver ? LOCAL(solver->team.handle.context, team_set_option(&solver->team, name, value))
                  : SAAMG_ERROR_ARGUMENT;
}

int saamg_solver_set_monitor(saamg_solver *solver, saamg_monitor_fn monitor, void *data)
{
    if (!solver)
        return SAAMG_ERROR_ARGUMENT;
    call_begin(solver->team.handle.context);
    solver_inside(solver)->pcg.monitor = (Monitor){monitor, data};
    return SAAMG_OK;
}

int saamg_solver_update(saamg_solver *solver, int reuse)
{
    return solver ? COLLECTIVE(solver->team.handle.context,
                               update(&solver->team, update_solver, reuse))
                  : SAAMG_ERROR_ARGUMENT;
}

int solver_catch_up(const Worker *worker, const void *call)
{
    (void)call;
    if (!solver_is_current(worker->state))
        return update_solver(worker, &(Update){clock_seconds(), SAAMG_REFRESH});
    return SAAMG_OK;
}

int solver_solve_arrays(const Worker *worker, const void *call)
{
    const Vectors *v = call;
    Solver *solver = worker->state;
    Setup *setup = &solver->setup;
    SCOPED Pool scratch = {setup->pool.env};
    statistics_forget_cases(&setup->statistics);
    TRY(require_vector(setup->system, v->in, "f"));
    TRY(require_vector(setup->system, v->out, "u"));
    TRY(solver_catch_up(worker, NULL));
    double *f, *u;
    TRY(worker_take(worker, &scratch, v->count, v->in, &f));
    TRY(worker_take(worker, &scratch, v->count, v->out, &u));
    int status = solver_solve(solver, v->count, f, u);
    worker_give_back(worker, v->count, u, v->out);
    return status;
}

int saamg_solver_solve(saamg_solver *solver, const double *f, double *u)
{
    return saamg_solver_solve_cases(solver, 1, f, u);
}

int saamg_solver_solve_cases(saamg_solver *solver, int count, const double *f, double *u)
{
    return solver ? COLLECTIVE(solver->team.handle.context,
                               team_solve(&solver->team, (Vectors){count, f, u}))
                  : SAAMG_ERROR_ARGUMENT;
}

const saamg_statistics *saamg_solver_statistics(const saamg_solver *solver)
{
    return solver ? &solver_inside(solver)->setup.statistics : NULL;
}

/* ---- Hierarchy ---- */

static int update_hierarchy(const Worker *worker, const void *call)
{
    const Update *update = call;
    Setup *setup = worker->state;
    setup->backend->traffic = (Traffic){0};
    TRY(setup_update_alone(setup, update->reuse));
    return setup_report(setup, update->start);
}

static int open_hierarchy(const Worker *worker, const void *call)
{
    const Opening *opening = call;
    Setup *setup = worker->state;
    TRY(setup_open(setup, worker->system, opening->options, opening->devices));
    TRY(update_hierarchy(worker, &(Update){opening->start, SAAMG_REBUILD}));
    end_opening(setup, opening);
    return SAAMG_OK;
}

static int move_hierarchy(const Worker *worker, const void *call)
{
    return setup_move(worker->state, worker->system, ((const Opening *)call)->devices);
}

int saamg_hierarchy_create(saamg_matrix *matrix, const saamg_options *options,
                           saamg_hierarchy **hierarchy)
{
    static const HandleKind kind = {"hierarchy", sizeof(Setup), open_hierarchy, setup_release,
                                    move_hierarchy};
    return thread_team_create(matrix, options, &kind, NULL, hierarchy);
}

void saamg_hierarchy_destroy(saamg_hierarchy *hierarchy)
{
    thread_team_destroy((ThreadTeam *)hierarchy);
}

int saamg_hierarchy_update(saamg_hierarchy *hierarchy, int reuse)
{
    return hierarchy ? COLLECTIVE(hierarchy->team.handle.context,
                                  update(&hierarchy->team, update_hierarchy, reuse))
                     : SAAMG_ERROR_ARGUMENT;
}

int hierarchy_catch_up(const Worker *worker, const void *call)
{
    (void)call;
    if (setup_is_current(worker->state))
        return SAAMG_OK;
    return update_hierarchy(worker, &(Update){clock_seconds(), SAAMG_REFRESH});
}

int hierarchy_apply_arrays(const Worker *worker, const void *call)
{
    const Vectors *v = call;
    Setup *setup = worker->state;
    TRY(require_vector(setup->system, v->in, "r"));
    TRY(require_vector(setup->system, v->out, "z"));
    TRY(hierarchy_catch_up(worker, NULL));
    return setup_apply(setup, PART_OF(worker->system, v->in), PART_OF(worker->system, v->out));
}

int saamg_hierarchy_apply(saamg_hierarchy *hierarchy, const double *r, double *z)
{
    return hierarchy ? COLLECTIVE(hierarchy->team.handle.context,
                                  team_apply(&hierarchy->team, (Vectors){1, r, z}))
                     : SAAMG_ERROR_ARGUMENT;
}

const saamg_statistics *saamg_hierarchy_statistics(const saamg_hierarchy *hierarchy)
{
    return hierarchy ? &team_setup(&hierarchy->team)->statistics : NULL;
}
