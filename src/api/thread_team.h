/* The threads that work on a solver, a hierarchy or dynamics, each on its system of a
 * decomposition. */
#ifndef API_THREAD_TEAM_H
#define API_THREAD_TEAM_H

#include "api/decomposition.h"

typedef struct Worker {
    const System *system;
    void *state; /* the handle's, for this thread */
} Worker;

/* A worker's part of a call. */
typedef int Task(const Worker *worker, const void *call);

/* The call that sets a handle up. */
typedef struct Opening {
    const Options *options; /* whose backend is never auto */
    bool may_give_way;      /* auto chose a device */
    double start;
    const void *data;
    DeviceCache *devices;
} Opening;

typedef struct HandleKind {
    const char *name; /* of the argument that gets the handle */
    size_t state_size;
    Task *open;                   /* with an Opening, on a zeroed state */
    void (*release)(void *state); /* however far that got */
    /* With an Opening, on a state whose system has been replaced by the worker's. NULL for a handle
     * that takes only the caller's own system, if that is symmetric, and only with its first
     * pattern. */
    Task *move;
    bool wants_mesh; /* and so the nodes must stay on their ranks */
} HandleKind;

/* All that such a handle is. */
typedef struct ThreadTeam {
    Handle handle;
    const HandleKind *kind;
    saamg_matrix *matrix;
    Options options;
    Decomposition *decomposition;
    bool is_moving; /* the states are not yet on its systems */
    Pool worker_pool;
    int count;
    Worker *worker;
} ThreadTeam;

/* A whole collective call. Creates a team and sets it up; if that fails on a device that
 * backend=auto chose, it starts again on the CPU. `options` may be NULL. `handle` points to the
 * caller's pointer, which gets the team, or NULL if this fails. */
int thread_team_create(saamg_matrix *matrix, const saamg_options *options, const HandleKind *kind,
                       const void *data, void *handle);

/* NULL is allowed. */
void thread_team_destroy(ThreadTeam *team);

/* Collective. Follows the matrix to new constraints or a new pattern. thread_team_run begins with
 * it. */
int thread_team_catch_up(ThreadTeam *team);

/* Collective. Brings each worker's system up to date, and has it do its part of a call. */
int thread_team_run(ThreadTeam *team, Task *task, const void *call);

/* Evaluates to that as a whole call on a handle, which may be NULL. */
#define ON_TEAM(owner, ...)                                                                        \
    ((owner)                                                                                       \
         ? COLLECTIVE((owner)->team.handle.context, thread_team_run(&(owner)->team, __VA_ARGS__))  \
         : SAAMG_ERROR_ARGUMENT)

/* Local. A worker's parts of `count` vectors, one after another: the caller's own memory if they
 * lie so there, or else a copy from `pool`, which worker_give_back returns. */
int worker_take(const Worker *worker, Pool *pool, int count, const double *vectors, double **parts);
void worker_give_back(const Worker *worker, int count, const double *parts, double *vectors);

#endif
