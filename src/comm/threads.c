#include "comm/threads.h"

#include "comm/transport.h"

#include <fenv.h>
#include <omp.h>
#include <sched.h>
#include <string.h>

/* Messages that wait for their other half, or for thread 0, oldest first. */
typedef struct Queue {
    _Alignas(CACHE_LINE) atomic_bool is_locked;
    Request *first;
} Queue;

typedef struct Member {
    Queue inbox; /* from this rank's threads, and for them */
    _Alignas(CACHE_LINE) Comm comm;
    Env env;
} Member;

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): what threads write has its own lines
struct Threads {
    Transport transport;
    Threads *next;
    Comm *ranks;
    int count;
    bool is_running;
    Member *member;
    void **data;       /* [count] what each has brought to a meeting */
    int64_t *out, *in; /* [ranks] of an announcement */
    Request *carried;  /* messages in MPI's hands */
    Queue outbox;      /* and those on their way there */
    _Alignas(CACHE_LINE) atomic_int waiting;
    _Alignas(CACHE_LINE) atomic_uint meetings;
};

static Threads *team_of(const Comm *comm)
{
    return (Threads *)comm->transport;
}

/* ---- Messages ---- */

static void lock(Queue *queue)
{
    while (atomic_exchange(&queue->is_locked, true))
        sched_yield();
}

static void unlock(Queue *queue)
{
    queue->is_locked = false;
}

/* Whichever half of a message comes second copies it. */
static void deliver(Queue *inbox, Request *request)
{
    lock(inbox);
    Request **link = &inbox->first;
    while (*link && ((*link)->channel != request->channel || (*link)->is_send == request->is_send))
        link = &(*link)->next;
    Request *other = *link;
    *link = other ? other->next : request;
    unlock(inbox);
    if (!other)
        return;
    const Request *from = request->is_send ? request : other;
    memcpy(request->is_send ? other->data : request->data, from->data, from->bytes);
    request->is_done = true;
    other->is_done = true;
}

static void append(Queue *queue, Request *request)
{
    lock(queue);
    Request **link = &queue->first;
    while (*link)
        link = &(*link)->next;
    *link = request;
    unlock(queue);
}

/* Thread 0's errand. A request is its owner's again from the moment that it is done. */
static void carry(Threads *team)
{
    Comm *ranks = team->ranks;
    if (ranks->size == 1)
        return;
    lock(&team->outbox);
    Request *fresh = team->outbox.first, **link = &team->carried;
    team->outbox.first = NULL;
    unlock(&team->outbox);
    for (Request *request = fresh; request; request = request->next)
        ranks->transport->post(ranks, request);
    for (Request *request; (request = *link);)
        if (ranks->transport->is_complete(ranks, request)) {
            *link = request->next;
            request->is_done = true;
        } else {
            link = &request->next;
        }
    *link = fresh;
}

/* Each pair of threads has a channel of its own. */
static void post(Comm *comm, Request *request)
{
    Threads *team = team_of(comm);
    int own = comm_thread(comm), other = request->peer % team->count;
    int sender = request->is_send ? own : other, receiver = request->is_send ? other : own;
    request->channel = 1 + sender * team->count + receiver;
    request->peer /= team->count;
    if (request->peer == team->ranks->rank)
        deliver(&team->member[receiver].inbox, request);
    else
        append(&team->outbox, request);
    if (own == 0)
        carry(team);
}

static bool is_complete(Comm *comm, Request *request)
{
    if (comm_thread(comm) == 0)
        carry(team_of(comm));
    return request->is_done;
}

/* ---- Meetings ---- */

/* Returns true on thread 0 when all have come, and false on the others once it has adjourned. */
static bool convene(Comm *comm, void *data)
{
    Threads *team = team_of(comm);
    team->data[comm_thread(comm)] = data;
    if (comm_thread(comm) > 0) {
        unsigned meeting = team->meetings;
        team->waiting++;
        while (team->meetings == meeting)
            sched_yield();
        return false;
    }
    for (bool all_came = false; !all_came;) {
        all_came = team->waiting == team->count - 1;
        carry(team);
        if (!all_came)
            sched_yield();
    }
    return true;
}

static void adjourn(Threads *team)
{
    team->waiting = 0;
    team->meetings++;
}

static void hand_out(const Threads *team, size_t bytes)
{
    for (int t = 1; t < team->count && bytes > 0; t++)
        memcpy(team->data[t], team->data[0], bytes);
}

#define COMBINED(how, a, b)                                                                        \
    ((how) == REDUCE_SUM ? (a) + (b) : (how) == REDUCE_MIN ? MIN(a, b) : MAX(a, b))

static void reduce(Comm *comm, Reduction how, bool integers, int count, void *values)
{
    Threads *team = team_of(comm);
    if (!convene(comm, values))
        return;
    int64_t *whole = values;
    double *real = values;
    for (int t = 1; t < team->count; t++)
        for (int k = 0; k < count; k++)
            if (integers)
                whole[k] = COMBINED(how, whole[k], ((const int64_t *)team->data[t])[k]);
            else
                real[k] = COMBINED(how, real[k], ((const double *)team->data[t])[k]);
    if (team->ranks->size > 1)
        team->ranks->transport->reduce(team->ranks, how, integers, count, values);
    hand_out(team, (size_t)count * sizeof *real);
    adjourn(team);
}

static void broadcast(Comm *comm, int root, int bytes, void *data)
{
    Threads *team = team_of(comm);
    if (!convene(comm, data))
        return;
    if (root / team->count == team->ranks->rank && bytes > 0)
        memmove(data, team->data[root % team->count], (size_t)bytes);
    if (team->ranks->size > 1)
        team->ranks->transport->broadcast(team->ranks, root / team->count, bytes, data);
    hand_out(team, (size_t)bytes);
    adjourn(team);
}

typedef struct Announcement {
    const int64_t *out;
    int64_t *in;
    Request *requests;
} Announcement;

/* Each thread's numbers for a rank go to the like thread of that rank. */
static void announce_to_like_threads(Threads *team)
{
    Comm *ranks = team->ranks;
    int n = team->count;
    size_t bytes = (size_t)n * sizeof *team->out;
    const Announcement *a;
    memset(team->out, 0, (size_t)ranks->size * sizeof *team->out);
    memset(team->in, 0, (size_t)ranks->size * sizeof *team->in);
    for (int t = 0; t < n; t++) {
        a = team->data[t];
        for (int k = 0; k < ranks->size * n; k++)
            team->out[k / n] |= a->out[k] != 0;
        memcpy(a->in + ranks->rank * n, a->out + ranks->rank * n, bytes);
    }
    a = team->data[0];
    if (ranks->size > 1)
        ranks->transport->announce(ranks, team->out, team->in, a->requests);
    team->out[ranks->rank] = 0;
    int pending = 0;
    for (int t = 0; t < n; t++) {
        a = team->data[t];
        pending = 0;
        for (int r = 0; r < ranks->size; r++) {
            if (team->in[r])
                transport_receive(ranks, r, a->in + r * n, bytes, &a->requests[pending++]);
            if (team->out[r])
                transport_send(ranks, r, a->out + r * n, bytes, &a->requests[pending++]);
        }
    }
    for (int t = 0; t < n; t++)
        transport_wait(ranks, pending, ((const Announcement *)team->data[t])->requests);
}

static void announce(Comm *comm, const int64_t *out, int64_t *in, Request *requests)
{
    Threads *team = team_of(comm);
    Announcement own = {out, in, requests};
    if (!convene(comm, &own))
        return;
    announce_to_like_threads(team);
    /* Thread s now has what each thread s sent to thread t, and the other way round. */
    for (int s = 0; s < team->count; s++)
        for (int t = 0; t < s; t++) {
            const Announcement *a = team->data[s], *b = team->data[t];
            for (int first = 0; first < comm->size; first += team->count) {
                int64_t number = a->in[first + t];
                a->in[first + t] = b->in[first + s];
                b->in[first + s] = number;
            }
        }
    adjourn(team);
}

/* ---- The team ---- */

static int create_team(Threads **created, Pool *pool, Comm *ranks, int count)
{
    Threads *team;
    TRY(NEW_ZEROED(pool, team, 1));
    team->transport = (Transport){reduce, broadcast, announce, post, is_complete};
    team->ranks = ranks;
    team->count = count;
    TRY(NEW_ZEROED(pool, team->member, count));
    TRY(NEW(pool, team->data, count));
    TRY(NEW(pool, team->out, ranks->size));
    TRY(NEW(pool, team->in, ranks->size));
    for (int t = 0; t < count; t++) {
        Member *member = &team->member[t];
        member->env = (Env){.threads = 1, .c_locale = ranks->env->c_locale};
        member->comm = (Comm){.env = t ? &member->env : ranks->env,
                              .rank = ranks->rank * count + t,
                              .size = ranks->size * count,
                              .threads = count,
                              .transport = &team->transport};
    }
    *created = team;
    return SAAMG_OK;
}

int threads_find(Threads **found, Threads **teams, Pool *pool, Comm *ranks, int count)
{
    for (*found = *teams; *found; *found = (*found)->next)
        if ((*found)->count == count)
            return SAAMG_OK;
    SCOPED Pool trial = {pool->env};
    TRY(create_team(found, &trial, ranks, count));
    pool_absorb(pool, &trial);
    (*found)->next = *teams;
    *teams = *found;
    return SAAMG_OK;
}

Comm *threads_comm(Threads *team, int thread)
{
    return &team->member[thread].comm;
}

static int require_threads(Threads *team, int granted)
{
    if (granted < team->count)
        env_record(team->ranks->env, SAAMG_ERROR_UNAVAILABLE,
                   "OpenMP gave rank %d only %d of the %d threads of the option threads; call from "
                   "outside parallel regions, and mind OMP_THREAD_LIMIT",
                   team->ranks->rank, granted, team->count);
    return comm_agree(team->ranks);
}

static void take_part(Threads *team, int thread, int (*work)(int, void *), void *data)
{
    Comm *comm = threads_comm(team, thread);
    fenv_t hosts;
    fegetenv(&hosts);
    fesetenv(FE_DFL_ENV);
    env_clear(comm->env);
    int status = work(thread, data);
    if (status != SAAMG_OK)
        env_record(comm->env, status, "%s", saamg_status_text(status));
    comm_agree(comm);
    /* Thread 0 must not leave while another has a message for it to carry. */
    if (convene(comm, NULL))
        adjourn(team);
    fesetenv(&hosts);
}

int threads_run(Threads *team, int (*work)(int thread, void *data), void *data)
{
    if (team->is_running) /* this is a callback */
        return require_threads(team, 1);
    enum { UNDECIDED = -1 };
    atomic_int status = UNDECIDED;
    int is_dynamic = omp_get_dynamic(), loop_threads = team->ranks->env->threads;
    team->ranks->env->threads = 1;
    omp_set_dynamic(0);
    team->is_running = true;
#pragma omp parallel num_threads(team->count)
    {
        if (omp_get_thread_num() == 0)
            status = require_threads(team, omp_get_num_threads());
        while (status == UNDECIDED)
            sched_yield();
        if (status == SAAMG_OK)
            take_part(team, omp_get_thread_num(), work, data);
    }
    team->is_running = false;
    team->ranks->env->threads = loop_threads;
    omp_set_dynamic(is_dynamic);
    return team->ranks->env->status;
}

/* ---- Shared work ---- */

typedef struct Share {
    SharedWork *work;
    void *data;
} Share;

static void share_among_ranks(Comm *comm, Share share)
{
    Threads *team = team_of(comm);
    if (convene(comm, &share)) {
        for (int t = 1; t < team->count && !share.work; t++)
            share = *(const Share *)team->data[t];
        hand_out(team, sizeof share);
        adjourn(team);
    }
    if (!share.work)
        return;
    share.work(comm_thread(comm), share.data);
    if (convene(comm, NULL))
        adjourn(team);
}

void threads_share(Comm *comm, SharedWork *work, void *data)
{
    if (comm->threads > 1) {
        share_among_ranks(comm, (Share){work, data});
    } else if (work) {
#pragma omp parallel num_threads(threads_at_hand(comm)) if (threads_at_hand(comm) > 1)
        {
            fenv_t hosts;
            fegetenv(&hosts);
            fesetenv(FE_DFL_ENV);
            work(omp_get_thread_num(), data);
            fesetenv(&hosts);
        }
    }
}
