#include "api/thread_team.h"

#include "matrix/skew.h"
#include "policy/method.h"
#include "solve/setup.h"

#include <string.h>

typedef struct TeamCall {
    const ThreadTeam *team;
    Task *task;
    const void *call;
} TeamCall;

static int do_part(int thread, void *data)
{
    const TeamCall *c = data;
    return c->task(&c->team->worker[thread], c->call);
}

static int run(ThreadTeam *team, Task *task, const void *call)
{
    /* The set-up shares loops with the import, but has a number of threads of its own. */
    Env *env = &team->handle.context->env;
    int importing = env->threads;
    env->threads = team->options.threads;
    int status = decomposition_run(team->decomposition, do_part, &(TeamCall){team, task, call});
    env->threads = importing;
    return status;
}

static Demand demand_of(const ThreadTeam *team)
{
    const Options *options = &team->options;
    bool may_move = !team->kind->wants_mesh;
    /* Subdomains would only add halos to a device's solve. Its threads share the host's loops. */
    int threads = options->backend == BACKEND_OPENCL ? 1 : options->threads;
    return (Demand){threads, team->kind->wants_mesh,
                    may_move && options->reorder == REORDER_AUTO &&
                        options->method != METHOD_DIRECT,
                    may_move && options->partition == PARTITION_METIS};
}

static int open_workers(ThreadTeam *team, const Opening *opening)
{
    Demand demand = demand_of(team);
    TRY(decomposition_acquire(&team->decomposition, team->matrix, demand));
    TRY(NEW(&team->worker_pool, team->worker, demand.threads));
    for (; team->count < demand.threads; team->count++) {
        void *state =
            pool_alloc_resource(&team->worker_pool, team->kind->state_size, team->kind->release);
        TRY(pool_status(state));
        team->worker[team->count] =
            (Worker){decomposition_system(team->decomposition, team->count), state};
    }
    return run(team, team->kind->open, opening);
}

static void close_workers(ThreadTeam *team)
{
    pool_release(&team->worker_pool);
    decomposition_release(team->decomposition);
    team->decomposition = NULL;
    team->count = 0;
}

/* The backend decides how many workers there are, so it is settled before there are any. */
static int choose_and_open(ThreadTeam *team, const void *data)
{
    saamg_context *context = team->handle.context;
    const Options asked = team->options;
    Opening opening = {&team->options, .start = clock_seconds(), data, &context->devices};
    TRY(choose_backend(&team->options.backend, &context->comm, &asked,
                       team->matrix->system.space->numbering.callers.total, opening.devices));
    opening.may_give_way = asked.backend == BACKEND_AUTO && team->options.backend != BACKEND_CPU;
    int status = open_workers(team, &opening);
    if (!opening.may_give_way || !backend_gives_way(&context->comm, &asked))
        return status;
    close_workers(team);
    team->options.backend = BACKEND_CPU;
    opening.may_give_way = false;
    return open_workers(team, &opening);
}

static int create(ThreadTeam **created, saamg_matrix *matrix, const saamg_options *options,
                  const HandleKind *kind, const void *data)
{
    saamg_context *context = matrix->handle.context;
    ThreadTeam *team = *created = handle_create(context, sizeof *team);
    TRY(pool_status(team));
    team->kind = kind;
    team->worker_pool = (Pool){&context->env};
    team->matrix = matrix;
    matrix->references++;
    if (options)
        team->options = options->options;
    else
        options_reset(&team->options, &context->env);
    TRY(system_require_entries(&matrix->system));
    TRY(options_require_same(&team->options, &context->comm, OPTION_COUNT));
    TRY(matrix_catch_up(matrix));
    if (!kind->move && (matrix->reduced.is_active || matrix_has_skew(&matrix->system.matrix)))
        return FAIL(&context->env, SAAMG_ERROR_UNAVAILABLE,
                    "%s needs a symmetric matrix without linear constraints", kind->name);
    return choose_and_open(team, data);
}

int thread_team_create(saamg_matrix *matrix, const saamg_options *options, const HandleKind *kind,
                       const void *data, void *handle)
{
    ThreadTeam *team = NULL;
    int status = ON_HANDLE(
        matrix, handle ? create(&team, matrix, options, kind, data)
                       : require_array(&matrix->handle.context->env, handle, 1, kind->name));
    if (status != SAAMG_OK) {
        thread_team_destroy(team);
        team = NULL;
    }
    if (handle)
        memcpy(handle, &team, sizeof(ThreadTeam *));
    return status;
}

void thread_team_destroy(ThreadTeam *team)
{
    if (!team)
        return;
    close_workers(team);
    saamg_matrix_destroy(team->matrix);
    handle_destroy(&team->handle);
}

/* The states stay where they are, as the caller may have the address of their statistics. */
static int change_decomposition(ThreadTeam *team)
{
    Decomposition *fresh;
    int status = decomposition_acquire(&fresh, team->matrix, demand_of(team));
    status = status == SAAMG_ERROR_MPI ? status : comm_agree(&team->handle.context->comm);
    decomposition_release(status == SAAMG_OK ? team->decomposition : fresh);
    TRY(status);
    team->decomposition = fresh;
    team->is_moving = true;
    for (int t = 0; t < team->count; t++)
        team->worker[t].system = decomposition_system(fresh, t);
    return SAAMG_OK;
}

int thread_team_catch_up(ThreadTeam *team)
{
    saamg_context *context = team->handle.context;
    TRY(matrix_catch_up(team->matrix));
    if (!decomposition_holds(team->decomposition) && !team->kind->move)
        return FAIL(&context->env, SAAMG_ERROR_MISMATCH,
                    "the matrix has a new pattern or constraints; create new %s", team->kind->name);
    if (!decomposition_holds(team->decomposition))
        TRY(change_decomposition(team));
    if (!team->is_moving)
        return SAAMG_OK;
    TRY(run(team, team->kind->move, &(Opening){.devices = &context->devices}));
    TRY(comm_agree(&context->comm));
    team->is_moving = false;
    return SAAMG_OK;
}

int thread_team_run(ThreadTeam *team, Task *task, const void *call)
{
    TRY(thread_team_catch_up(team));
    return run(team, task, call);
}

int worker_take(const Worker *worker, Pool *pool, int count, const double *vectors, double **parts)
{
    const Space *space = worker->system->space;
    const double *part = PART_OF(worker->system, vectors);
    int64_t length = space->unknowns.count;
    *parts = (double *)part;
    if (space->comm->threads == 1 || count <= 1 || length == 0)
        return SAAMG_OK;
    TRY(NEW(pool, *parts, count * length));
    for (int64_t k = 0; k < count; k++)
        memcpy(*parts + k * length, part + k * space->parent->unknowns.count,
               (size_t)length * sizeof *part);
    return SAAMG_OK;
}

void worker_give_back(const Worker *worker, int count, const double *parts, double *vectors)
{
    const Space *space = worker->system->space;
    double *part = PART_OF(worker->system, vectors);
    int64_t length = space->unknowns.count;
    for (int64_t k = 0; k < count && parts != part; k++)
        memcpy(part + k * space->parent->unknowns.count, parts + k * length,
               (size_t)length * sizeof *parts);
}
