/* The ranks of a context, and how they agree on failure.
 *
 * Every step of communication that returns a status begins with comm_agree. A rank that fails
 * therefore just returns, with TRY, to the public function, whose last act is comm_agree too. That
 * call meets whichever one the other ranks reach next; they learn of the failure and return as
 * well. So clean-up code must never communicate.
 *
 * The iteration loop cannot afford this. It uses the steps that return nothing, a rank whose device
 * has failed keeps taking part in them, and it poisons the next sum with a NaN. */
#ifndef COMM_COMM_H
#define COMM_COMM_H

#include "base/pool.h"

typedef struct Comm {
    Env *env;
    int rank, size;
    int threads; /* so many consecutive ranks are threads of one rank of the caller's */
    int turn;    /* at the devices of this rank's host; consecutive among its ranks */
    struct Transport *transport; /* unused if size is 1 */
} Comm;

static inline int comm_thread(const Comm *comm)
{
    return comm->rank % comm->threads;
}

/* The number of the caller's ranks. */
static inline int comm_ranks(const Comm *comm)
{
    return comm->size / comm->threads;
}

typedef enum Reduction { REDUCE_SUM, REDUCE_MIN, REDUCE_MAX } Reduction;

/* Collective. Gives every rank the failure of the lowest rank that has one, or SAAMG_OK. */
int comm_agree(Comm *comm);

/* How a step ended, set aside for the work that must follow it even if it failed. */
typedef struct Pending {
    int status;
    char message[MESSAGE_SIZE];
} Pending;

/* Collective. The first fails only if MPI has. The second returns a later failure, or else that. */
int pending_hold(Pending *pending, Comm *comm, int status);
int pending_raise(const Pending *pending, Comm *comm);

/* Collective. Reduce in place, with the result on every rank. */
int comm_reduce(Comm *comm, Reduction how, int count, double *values);
int comm_reduce_integers(Comm *comm, Reduction how, int count, int64_t *values);

/* Collective, for the iteration loop: without agreement. */
void comm_reduce_unchecked(Comm *comm, Reduction how, int count, double *values);

/* Collective. Copies `bytes` from rank `root` to all. */
int comm_broadcast(Comm *comm, int root, int bytes, void *data);

/* Collective. Fails, naming `what`, unless `value` is the same on all ranks. */
int comm_require_same(Comm *comm, const char *what, double value);

/* A range of global numbers, dealt to the ranks in consecutive runs. */
typedef struct Layout {
    int ranks;
    int64_t *start; /* [ranks + 1] */
    int64_t first, count, total;
} Layout;

/* Collective. This rank's run has `count` numbers. */
int layout_create(Layout *layout, Pool *pool, Comm *comm, int64_t count);

/* Hands the runs of every `stride` consecutive ranks to the first of them. */
void layout_merge(Layout *layout, int rank, int stride);

/* How many of the caller's ranks have a number. */
int layout_ranks_in_use(const Layout *layout, const Comm *comm);

int layout_owner(const Layout *layout, int64_t number);

static inline bool layout_owns(const Layout *layout, int64_t number)
{
    return number >= layout->first && number < layout->first + layout->count;
}

#endif
