#include "comm/comm.h"

#include "comm/transport.h"

#include <string.h>

/* A failure of one rank's own resources says which rank it was. */
static void name_the_rank(const Comm *comm)
{
    Env *env = comm->env;
    if (env->status != SAAMG_ERROR_MEMORY && env->status != SAAMG_ERROR_DEVICE &&
        env->status != SAAMG_ERROR_ARGUMENT && env->status != SAAMG_ERROR_LIMIT)
        return;
    char cause[MESSAGE_SIZE];
    memcpy(cause, env->message, sizeof cause);
    env_format(env, env->message, sizeof env->message, "rank %d: %s", comm->rank / comm->threads,
               cause);
}

int comm_agree(Comm *comm)
{
    Env *env = comm->env;
    if (comm->size == 1 || env->agreed)
        return env->status;
    int64_t culprit = env->status == SAAMG_OK ? comm->size : comm->rank;
    comm->transport->reduce(comm, REDUCE_MIN, true, 1, &culprit);
    if (culprit == comm->size)
        return env->status;
    if (culprit == comm->rank && comm_ranks(comm) > 1)
        name_the_rank(comm);
    comm->transport->broadcast(comm, (int)culprit, sizeof env->status, &env->status);
    comm->transport->broadcast(comm, (int)culprit, sizeof env->message, env->message);
    env->agreed = true;
    return env->status;
}

int comm_reduce(Comm *comm, Reduction how, int count, double *values)
{
    TRY(comm_agree(comm));
    comm_reduce_unchecked(comm, how, count, values);
    return comm->env->status;
}

int comm_reduce_integers(Comm *comm, Reduction how, int count, int64_t *values)
{
    TRY(comm_agree(comm));
    if (comm->size > 1)
        comm->transport->reduce(comm, how, true, count, values);
    return comm->env->status;
}

void comm_reduce_unchecked(Comm *comm, Reduction how, int count, double *values)
{
    if (comm->size > 1)
        comm->transport->reduce(comm, how, false, count, values);
}

int comm_broadcast(Comm *comm, int root, int bytes, void *data)
{
    TRY(comm_agree(comm));
    if (comm->size > 1)
        comm->transport->broadcast(comm, root, bytes, data);
    return comm->env->status;
}

int comm_require_same(Comm *comm, const char *what, double value)
{
    double extremes[] = {-value, value};
    TRY(comm_reduce(comm, REDUCE_MAX, 2, extremes));
    if (-extremes[0] != extremes[1])
        return FAIL(comm->env, SAAMG_ERROR_MISMATCH,
                    "%s differs between the ranks, from %g to %g; give them all the same", what,
                    -extremes[0], extremes[1]);
    return SAAMG_OK;
}

static void locate_rank(Layout *layout, int rank)
{
    layout->first = layout->start[rank];
    layout->count = layout->start[rank + 1] - layout->first;
    layout->total = layout->start[layout->ranks];
}

int layout_create(Layout *layout, Pool *pool, Comm *comm, int64_t count)
{
    layout->ranks = comm->size;
    TRY(NEW_ZEROED(pool, layout->start, comm->size + 1));
    layout->start[comm->rank + 1] = count;
    TRY(comm_reduce_integers(comm, REDUCE_SUM, comm->size, layout->start + 1));
    for (int rank = 0; rank < comm->size; rank++)
        layout->start[rank + 1] += layout->start[rank];
    locate_rank(layout, comm->rank);
    return SAAMG_OK;
}

void layout_merge(Layout *layout, int rank, int stride)
{
    for (int r = 0; r < layout->ranks; r++) {
        int next_group = (r + stride - 1) / stride * stride;
        layout->start[r] = layout->start[MIN(next_group, layout->ranks)];
    }
    locate_rank(layout, rank);
}

int layout_ranks_in_use(const Layout *layout, const Comm *comm)
{
    int count = 0;
    for (int r = 0; r < layout->ranks; r += comm->threads)
        count += layout->start[r + comm->threads] > layout->start[r];
    return count;
}

int layout_owner(const Layout *layout, int64_t number)
{
    int low = 0, high = layout->ranks;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        if (layout->start[middle] <= number)
            low = middle;
        else
            high = middle;
    }
    return low;
}

int pending_hold(Pending *pending, Comm *comm, int status)
{
    pending->status = status == SAAMG_ERROR_MPI ? status : comm_agree(comm);
    if (pending->status == SAAMG_ERROR_MPI)
        return pending->status;
    memcpy(pending->message, comm->env->message, MESSAGE_SIZE);
    env_clear(comm->env);
    return SAAMG_OK;
}

int pending_raise(const Pending *pending, Comm *comm)
{
    TRY(comm_agree(comm));
    memcpy(comm->env->message, pending->message, MESSAGE_SIZE);
    comm->env->agreed = pending->status != SAAMG_OK;
    return comm->env->status = pending->status;
}
