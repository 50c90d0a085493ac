/* A hierarchy on its backend, kept in step with a system whose values and supports change. */
#ifndef SOLVE_PRECONDITIONER_H
#define SOLVE_PRECONDITIONER_H

#include "amg/hierarchy.h"
#include "matrix/repartition.h"

typedef struct Preconditioner {
    const System *system;     /* the caller's, or else the repartition's */
    Repartition *repartition; /* or NULL; it needs its update before each of ours */
    Options options;
    Backend *backend;
    Hierarchy hierarchy;
    Statistics statistics;
    int64_t value_version, support_version; /* the system's that it serves, or 0 if none */
    int64_t rebuilt_version;                /* the values that its prolongators were made for */
    int64_t set_up_version;                 /* and those of all the rest */
    bool is_just_slow;                      /* since that rebuild, a stall has found no remedy */
    Vector *r;                              /* for preconditioner_apply */
    struct Gate *gate;       /* for the caller's vectors on a device, once there have been any */
    Pool pool, backend_pool; /* the second has the backend, and the vectors on it */
} Preconditioner;

/* Collective. Opens the backend; there is no hierarchy until the first update. The preconditioner
 * comes zeroed, and needs its release even if this fails. */
int preconditioner_open(Preconditioner *pc, const System *system, const Options *options,
                        DeviceCache **devices, Pool *device_pool);
void preconditioner_release(Preconditioner *pc);

static inline bool preconditioner_is_current(const Preconditioner *pc)
{
    const System *given = pc->repartition ? pc->repartition->given : pc->system;
    return pc->value_version == given->value_version;
}

/* Whether it was made for older values than it serves. */
static inline bool preconditioner_is_kept(const Preconditioner *pc)
{
    return pc->set_up_version != pc->value_version;
}

/* Collective. `reuse` is a saamg_reuse, and gives way to a rebuild where nothing less will do.
 * `exact` is as hierarchy_set_up takes it. */
int preconditioner_update(Preconditioner *pc, int reuse, const Operator *exact);

/* Collective. Makes the hierarchy again, under the present options. */
int preconditioner_set_up(Preconditioner *pc, bool refresh, const Operator *exact);

/* Collective. The statistics of the hierarchy's size. */
int preconditioner_measure(Preconditioner *pc);

/* Collective. Completes the statistics of a set-up that began at the time `start`. */
int preconditioner_report(Preconditioner *pc, double start);

/* Local. A vector of doubles over the system's nodes. */
int preconditioner_vector(const Preconditioner *pc, Pool *pool, Vector **created);

/* Collective. One cycle, on vectors in the caller's layout. */
int preconditioner_apply(Preconditioner *pc, const double *r, double *z);

/* Collective. Updates one that is applied alone, and takes it over to the CPU if it must. */
int preconditioner_update_alone(Preconditioner *pc, int reuse);

/* Collective, after backend_gives_way. Drops the hierarchy and the backend's pool for the CPU. */
int preconditioner_leave_device(Preconditioner *pc);

/* Collective. Fails unless the ranks agree on the first `count` options that they must. */
int options_require_same(const Options *options, Comm *comm, int count);

#endif
