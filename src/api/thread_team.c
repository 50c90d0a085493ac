#include "api/thread_team.h"

#include "solve/setup.h"

#include <string.h>

typedef struct ThreadsCache {
    struct ThreadsCache *next;
    Threads *threads;
    int count;
} ThreadsCache;

static int find_team(Threads **found, saamg_context *context, int count)
{
    ThreadsCache *team = context->teams;
    while (team && team->count != count)
        team = team->next;
    if (!team) {
        SCOPED Pool trial = {&context->env};
        TRY(NEW(&trial, team, 1));
        *team = (ThreadsCache){context->teams, .count = count};
        TRY(threads_create(&team->threads, &trial, &context->comm, count));
        pool_absorb(&context->pool, &trial);
        context->teams = team;
    }
    *found = team->threads;
    return SAAMG_OK;
}

static void release_portion(void *portion)
{
    system_release(&((Portion *)portion)->system);
    space_release(&((Portion *)portion)->space);
}

static int plan_portion(int thread, void *data)
{
    const ThreadTeam *team = data;
    return portion_plan(team->worker[thread].portion, threads_comm(team->threads, thread),
                        &team->matrix->system, team->kind->wants_mesh);
}

static int divide(ThreadTeam *team)
{
    TRY(find_team(&team->threads, team->handle.context, team->count));
    for (int t = 0; t < team->count; t++) {
        Portion *portion =
            pool_alloc_resource(&team->worker_pool, sizeof *portion, release_portion);
        TRY(pool_status(portion));
        team->worker[t] = (Worker){&portion->system, portion, team->worker[t].state};
    }
    return threads_run(team->threads, plan_portion, team);
}

static int open_workers(ThreadTeam *team, const Opening *opening)
{
    saamg_context *context = team->handle.context;
    /* Portions would only add halos to a device's solve. Its threads share the host's loops. */
    int threads = team->options.backend == BACKEND_OPENCL ? 1 : team->options.threads;
    TRY(NEW(&team->worker_pool, team->worker, threads));
    for (; team->count < threads; team->count++) {
        void *state = pool_alloc_zeroed(&team->worker_pool, 1, team->kind->state_size);
        TRY(pool_status(state));
        team->worker[team->count] =
            (Worker){&team->matrix->system, NULL, state, &context->devices, &context->pool};
    }
    if (threads > 1)
        TRY(divide(team));
    return thread_team_run(team, team->kind->open, opening);
}

static void close_workers(ThreadTeam *team)
{
    for (int t = 0; t < team->count; t++)
        team->kind->release(team->worker[t].state);
    pool_release(&team->worker_pool);
    team->count = 0;
}

/* The backend decides how many workers there are, so it is settled before there are any. */
static int choose_and_open(ThreadTeam *team, const void *data)
{
    saamg_context *context = team->handle.context;
    const Options asked = team->options;
    Opening opening = {&team->options, .start = clock_seconds(), .data = data};
    TRY(backend_choose(&team->options.backend, &context->comm, &asked,
                       team->matrix->system.space->numbering.callers.total, context->devices));
    opening.may_give_way = asked.backend == BACKEND_AUTO && team->options.backend != BACKEND_CPU;
    int status = open_workers(team, &opening);
    if (!opening.may_give_way || !backend_gives_way(&context->comm, &asked))
        return status;
    close_workers(team);
    team->options.backend = BACKEND_CPU;
    opening.may_give_way = false;
    return open_workers(team, &opening);
}

int thread_team_create(ThreadTeam **created, saamg_matrix *matrix, const saamg_options *options,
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

void thread_team_destroy(ThreadTeam *team)
{
    close_workers(team);
    saamg_matrix_destroy(team->matrix);
    handle_destroy(&team->handle);
}

typedef struct Job {
    const ThreadTeam *team;
    Task *task;
    const void *call;
} Job;

static int do_part(int thread, void *data)
{
    const Job *job = data;
    const Worker *worker = &job->team->worker[thread];
    TRY(portion_update(worker->portion));
    return job->task(worker, job->call);
}

int thread_team_run(ThreadTeam *team, Task *task, const void *call)
{
    /* The set-up shares loops with the conversion, but has a number of threads of its own. */
    Env *env = &team->handle.context->env;
    int converting = env->threads;
    env->threads = team->threads ? 1 : team->options.threads;
    int status = team->threads ? threads_run(team->threads, do_part, &(Job){team, task, call})
                               : task(team->worker, call);
    env->threads = converting;
    return status;
}

static bool needs_copy(const Worker *worker, int count)
{
    return worker->portion && count > 1 && worker->system->space->unknowns.count > 0;
}

int worker_take(const Worker *worker, Pool *pool, int count, const double *vectors, double **parts)
{
    const double *part = WORKERS_PART(worker, vectors);
    *parts = (double *)part;
    if (!needs_copy(worker, count))
        return SAAMG_OK;
    int64_t length = worker->system->space->unknowns.count,
            all = worker->portion->whole->space->unknowns.count;
    TRY(NEW(pool, *parts, count * length));
    for (int k = 0; k < count; k++)
        memcpy(*parts + k * length, part + k * all, (size_t)length * sizeof *part);
    return SAAMG_OK;
}

void worker_give_back(const Worker *worker, int count, const double *parts, double *vectors)
{
    if (!needs_copy(worker, count))
        return;
    int64_t length = worker->system->space->unknowns.count,
            all = worker->portion->whole->space->unknowns.count;
    for (int k = 0; k < count; k++)
        memcpy(vectors + worker->portion->first_unknown + k * all, parts + k * length,
               (size_t)length * sizeof *parts);
}
