#include "api/crew.h"

#include "solve/setup.h"

#include <string.h>

typedef struct ThreadTeam {
    struct ThreadTeam *next;
    Threads *threads;
    int count;
} ThreadTeam;

static int find_team(Threads **found, saamg_context *context, int count)
{
    ThreadTeam *team = context->teams;
    while (team && team->count != count)
        team = team->next;
    if (!team) {
        SCOPED Pool trial = {&context->env};
        TRY(NEW(&trial, team, 1));
        *team = (ThreadTeam){context->teams, .count = count};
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
}

static int plan_portion(int thread, void *data)
{
    const Crew *crew = data;
    return portion_plan(crew->worker[thread].portion, threads_comm(crew->team, thread),
                        &crew->matrix->system, crew->kind->wants_mesh);
}

static int divide(Crew *crew)
{
    TRY(find_team(&crew->team, crew->handle.context, crew->count));
    for (int t = 0; t < crew->count; t++) {
        Portion *portion =
            pool_alloc_resource(&crew->worker_pool, sizeof *portion, release_portion);
        TRY(pool_status(portion));
        crew->worker[t] = (Worker){&portion->system, portion, crew->worker[t].state};
    }
    return threads_run(crew->team, plan_portion, crew);
}

static int open_workers(Crew *crew, const Opening *opening)
{
    saamg_context *context = crew->handle.context;
    /* Portions would only add halos to a device's solve. Its threads share the host's loops. */
    int threads = crew->options.backend == BACKEND_OPENCL ? 1 : crew->options.threads;
    TRY(NEW(&crew->worker_pool, crew->worker, threads));
    for (; crew->count < threads; crew->count++) {
        void *state = pool_alloc_zeroed(&crew->worker_pool, 1, crew->kind->state_size);
        TRY(pool_status(state));
        crew->worker[crew->count] =
            (Worker){&crew->matrix->system, NULL, state, &context->devices, &context->pool};
    }
    if (threads > 1)
        TRY(divide(crew));
    return crew_run(crew, crew->kind->open, opening);
}

static void close_workers(Crew *crew)
{
    for (int t = 0; t < crew->count; t++)
        crew->kind->release(crew->worker[t].state);
    pool_release(&crew->worker_pool);
    crew->count = 0;
}

/* The backend decides how many workers there are, so it is settled before there are any. */
static int choose_and_open(Crew *crew, const void *data)
{
    saamg_context *context = crew->handle.context;
    const Options asked = crew->options;
    Opening opening = {&crew->options, .start = clock_seconds(), .data = data};
    TRY(backend_choose(&crew->options.backend, &context->comm, &asked,
                       crew->matrix->system.numbering.callers.total, context->devices));
    opening.may_give_way = asked.backend == BACKEND_AUTO && crew->options.backend != BACKEND_CPU;
    int status = open_workers(crew, &opening);
    if (!opening.may_give_way || !backend_gives_way(&context->comm, &asked))
        return status;
    close_workers(crew);
    crew->options.backend = BACKEND_CPU;
    opening.may_give_way = false;
    return open_workers(crew, &opening);
}

int crew_create(Crew **created, saamg_matrix *matrix, const saamg_options *options,
                const CrewKind *kind, const void *data)
{
    saamg_context *context = matrix->handle.context;
    Crew *crew = *created = handle_create(context, sizeof *crew);
    TRY(pool_status(crew));
    crew->kind = kind;
    crew->worker_pool = (Pool){&context->env};
    crew->matrix = matrix;
    matrix->references++;
    if (options)
        crew->options = options->options;
    else
        options_reset(&crew->options, &context->env);
    TRY(system_require_entries(&matrix->system));
    TRY(options_require_same(&crew->options, &context->comm, OPTION_COUNT));
    return choose_and_open(crew, data);
}

void crew_destroy(Crew *crew)
{
    close_workers(crew);
    saamg_matrix_destroy(crew->matrix);
    handle_destroy(&crew->handle);
}

typedef struct Job {
    const Crew *crew;
    Task *task;
    const void *call;
} Job;

static int do_part(int thread, void *data)
{
    const Job *job = data;
    const Worker *worker = &job->crew->worker[thread];
    TRY(portion_update(worker->portion));
    return job->task(worker, job->call);
}

int crew_run(Crew *crew, Task *task, const void *call)
{
    /* The set-up shares loops with the conversion, but has a number of threads of its own. */
    Env *env = &crew->handle.context->env;
    int converting = env->threads;
    env->threads = crew->team ? 1 : crew->options.threads;
    int status = crew->team ? threads_run(crew->team, do_part, &(Job){crew, task, call})
                            : task(crew->worker, call);
    env->threads = converting;
    return status;
}

static bool needs_copy(const Worker *worker, int count)
{
    return worker->portion && count > 1 && worker->system->unknowns.count > 0;
}

int worker_take(const Worker *worker, Pool *pool, int count, const double *vectors, double **parts)
{
    const double *part = WORKERS_PART(worker, vectors);
    *parts = (double *)part;
    if (!needs_copy(worker, count))
        return SAAMG_OK;
    int64_t length = worker->system->unknowns.count, all = worker->portion->whole->unknowns.count;
    TRY(NEW(pool, *parts, count * length));
    for (int k = 0; k < count; k++)
        memcpy(*parts + k * length, part + k * all, (size_t)length * sizeof *part);
    return SAAMG_OK;
}

void worker_give_back(const Worker *worker, int count, const double *parts, double *vectors)
{
    if (!needs_copy(worker, count))
        return;
    int64_t length = worker->system->unknowns.count, all = worker->portion->whole->unknowns.count;
    for (int k = 0; k < count; k++)
        memcpy(vectors + worker->portion->first_unknown + k * all, parts + k * length,
               (size_t)length * sizeof *parts);
}
