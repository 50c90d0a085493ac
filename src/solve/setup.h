/* A hierarchy on its backend, kept in step with a system whose values and supports change. */
#ifndef SOLVE_SETUP_H
#define SOLVE_SETUP_H

#include "amg/hierarchy.h"

typedef struct Setup {
    const System *system;
    Options options;
    Backend *backend;
    Hierarchy hierarchy;
    Statistics statistics;
    int64_t value_version, support_version; /* the system's that it serves, or 0 if none */
    int64_t rebuilt_version;                /* the values that its prolongators were made for */
    int64_t set_up_version;                 /* and those of all the rest */
    bool is_just_slow;                      /* since that rebuild, a stall has found no remedy */
    Vector *r;                              /* for setup_apply */
    struct VectorIo *vector_io; /* for the caller's vectors on a device, once there have been any */
    Pool pool, backend_pool;    /* the second has the backend, and the vectors on it */
} Setup;

/* Collective. Opens the backend; there is no hierarchy until the first update. The preconditioner
 * comes zeroed, and needs its release even if this fails. */
int setup_open(Setup *setup, const System *system, const Options *options, DeviceCache **devices,
               Pool *device_pool);
void setup_release(Setup *setup);

static inline bool setup_is_current(const Setup *setup)
{
    return setup->value_version == setup->system->value_version;
}

/* Whether it was made for older values than it serves. */
static inline bool setup_is_kept(const Setup *setup)
{
    return setup->set_up_version != setup->value_version;
}

/* Collective. `reuse` is a saamg_reuse, and gives way to a rebuild where nothing less will do.
 * `exact` is as hierarchy_set_up takes it. */
int setup_update(Setup *setup, int reuse, const Operator *exact);

/* Collective. Makes the hierarchy again, under the present options. */
int setup_compute(Setup *setup, bool refresh, const Operator *exact);

/* Collective. The statistics of the hierarchy's size. */
int setup_measure(Setup *setup);

/* Collective. Completes the statistics of a set-up that began at the time `start`. */
int setup_report(Setup *setup, double start);

/* Local. A vector of doubles over the system's nodes. */
int setup_vector(const Setup *setup, Pool *pool, Vector **created);

/* Collective. One cycle, on vectors in the caller's layout. */
int setup_apply(Setup *setup, const double *r, double *z);

/* Collective. Updates one that is applied alone, and takes it over to the CPU if it must. */
int setup_update_alone(Setup *setup, int reuse);

/* Collective, after backend_gives_way. Drops the hierarchy and the backend's pool for the CPU. */
int setup_leave_device(Setup *setup);

/* Collective. Fails unless the ranks agree on the first `count` options that they must. */
int options_require_same(const Options *options, Comm *comm, int count);

#endif
