/* Threads as ranks. With T threads, thread t of rank r is rank r T + t of a Comm of their own, so
 * whatever runs on ranks runs on threads. Thread 0 is the caller's. It keeps the context's Env, and
 * it alone calls MPI: while it waits, it carries the others' messages to other ranks. */
#ifndef COMM_THREADS_H
#define COMM_THREADS_H

#include "comm/comm.h"

typedef struct Threads Threads;

/* Local. The team of `count` threads, at least two, on this rank of `ranks`. If the list `teams`
 * has none, one is added, which `pool` comes to own. */
int threads_find(Threads **found, Threads **teams, Pool *pool, Comm *ranks, int count);

Comm *threads_comm(Threads *team, int thread);

/* Collective over the ranks. Runs `work` on every thread, in one parallel region, and agrees on the
 * outcome. Nothing runs unless every rank gets all of its threads. */
int threads_run(Threads *team, int (*work)(int thread, void *data), void *data);

/* ---- Work that one thread has, and all of its rank's share ---- */

/* It must come to an end however few threads join in. They are numbered from zero. */
typedef void SharedWork(int thread, void *data);

/* The most that may: the rank's threads if they run as ranks, or else those of its Env's loops. */
static inline int threads_at_hand(const Comm *comm)
{
    return MAX(comm->threads, comm->env->threads);
}

/* Collective over this rank's threads, with no agreement. One of them at most brings `work`, and
 * the others NULL. It runs on all, and has ended on all when this returns. */
void threads_share(Comm *comm, SharedWork *work, void *data);

#endif
