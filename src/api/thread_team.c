#include "api/thread_team.h"

#include "policy/method.h"
#include "solve/setup.h"

#include <string.h>

static int open_workers(ThreadTeam *team, const Opening *opening)
{
    const Options *options = &team->options;
    bool may_move = !team->kind->wants_mesh;
    /* Subdomains would only add halos to a device's solve. Its threads share the host's loops. */
    int threads = options->backend == BACKEND_OPENCL ? 1 : options->threads;
    Demand demand = {threads, team->kind->wants_mesh,
                     may_move && options->reorder == REORDER_AUTO &&
                         options->method != METHOD_DIRECT,
                     may_move && options->partition == PARTITION_METIS};
    TRY(decomposition_acquire(&team->decomposition, team->matrix, demand));
    TRY(NEW(&team->worker_pool, team->worker, threads));
    for (; team->count < threads; team->count++) {
        void *state =
            pool_alloc_resource(&team->worker_pool, team->kind->state_size, team->kind->release);
        TRY(pool_status(state));
        team->worker[team->count] =
            (Worker){decomposition_system(team->decomposition, team->count), state};
    }
    return thread_team_run(team, team->kind->open, opening);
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

int thread_team_run(ThreadTeam *team, Task *task, const void *call)
{
    /* The set-up shares loops with the import, but has a number of threads of its own. */
    Env *env = &team->handle.context->env;
    int importing = env->threads;
    env->threads = team->options.threads;
    int status = decomposition_run(team->decomposition, do_part, &(TeamCall){team, task, call});
    env->threads = importing;
    return status;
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
