/* How threads share the panels of a factor.
 *
 * The tasks are small subtrees, and then the panels above them in slices of rows. Each thread takes
 * the next task, and waits for a panel only at the moment that it needs it. A task needs none that
 * comes after it, so any number of threads finishes. Each entry is computed by one thread, in an
 * order that the pattern fixes, and so the bits do not depend on their number. */
#ifndef DIRECT_SCHEDULE_H
#define DIRECT_SCHEDULE_H

#include "comm/threads.h"
#include "direct/supernodes.h"

#include <sched.h>
#include <stdatomic.h>

enum { ALL_SLICES = -1 };

typedef struct PanelTask {
    int32_t first, end; /* panels */
    int32_t slice;
} PanelTask;

typedef struct Schedule {
    Comm *comm; /* NULL if the calling thread works alone */
    int threads;
    int32_t panels, tasks;
    PanelTask *task;
    atomic_int *next;  /* the tasks that have been taken */
    atomic_int *stage; /* [panels] how far each has come, by its workers' own reckoning */
} Schedule;

/* Local. For the threads of this rank of `comm`, which may be NULL. */
int schedule_create(Schedule *schedule, Pool *pool, const Supernodes *pattern, Comm *comm);

/* The most memory that it takes. */
int64_t schedule_bytes(const Supernodes *pattern);

/* Collective over those threads, of which one at most has any panels. Puts all stages at zero, and
 * runs that one's `work` on each. */
void schedule_run(const Schedule *schedule, SharedWork *work, void *data);

/* A panel's first slice has all of its own rows. */
int32_t panel_slices(const Panel *panel, int block);
int32_t slice_top(const Panel *panel, int block, int32_t slice);

/* Counts up from zero, over all threads. */
static inline int32_t schedule_take(const Schedule *schedule)
{
    return atomic_fetch_add(schedule->next, 1);
}

static inline void schedule_advance(const Schedule *schedule, int32_t panel)
{
    atomic_fetch_add(&schedule->stage[panel], 1);
}

static inline void schedule_await(const Schedule *schedule, int32_t panel, int stage)
{
    while (atomic_load(&schedule->stage[panel]) < stage)
        sched_yield();
}

#endif
