/* A preconditioner and an operator on their backend, kept in step with a system whose values and
 * supports change. */
#ifndef SOLVE_SETUP_H
#define SOLVE_SETUP_H

#include "amg/hierarchy.h"
#include "krylov/projection.h"
#include "policy/method.h"
#include "policy/remedy.h"
#include "solve/coordinates.h"

typedef struct Setup {
    const System *system;
    Options options;
    Backend *backend;
    Statistics statistics;

    int method; /* the option, or what auto has chosen */
    bool wants_operator;
    bool wants_definite; /* whatever the kind of the matrix allows */
    Preconditioner *preconditioner;
    Operator *a;            /* K in doubles, if it is wanted */
    Operator *unprojected;  /* likewise */
    Projection *projection; /* onto the system's long rows, which the first two keep to; or NULL */

    saamg_kind kind; /* the narrowest that its values have not been found to exceed */
    bool is_pivoted; /* the preconditioner is such a factor */
    bool is_signed;  /* that, or a cycle with negative pivots, and so not positive */

    /* What a refresh keeps. */
    LevelMatrix *finest;
    bool is_refreshed; /* the caller has asked for a refresh at some time */
    bool is_hosts;     /* by choice, and not for want of room */
    Hierarchy hierarchy;
    Recovered recovered; /* a remedy does too. The finest level's system is the one with these */

    /* What the automatic choices rest on. The first has the factor's plan. */
    Forecast forecast;
    Treatment treatment;
    Drift drift;

    int64_t value_version, support_version; /* the system's that it serves, or 0 if none */
    int64_t rebuilt_version;                /* the values that its prolongators were made for */
    int64_t set_up_version;                 /* and those of all the rest */
    double amplification;       /* the most that a solve has met since that rebuild, or 0 */
    Vector *r;                  /* for setup_apply */
    struct VectorIo *vector_io; /* for the caller's vectors on a device, once there have been any */

    /* Each is emptied at least as often as the one before. */
    Pool pool, backend_pool, finest_pool, rebuild_pool, preconditioner_pool, operator_pool;
} Setup;

/* Collective. Opens the backend; there is nothing on it until the first update. The set-up
 * comes zeroed, and needs its release even if this fails. */
int setup_open(Setup *setup, const System *system, const Options *options, DeviceCache *devices);
void setup_release(void *setup);

/* Collective. Drops all that it has for a system of the same space, with another pattern. The old
 * one may be gone already. */
int setup_move(Setup *setup, const System *system, DeviceCache *devices);

/* Local. */
void setup_set_kind(Setup *setup, saamg_kind kind);

static inline bool setup_is_backward(const Setup *setup)
{
    return setup->options.accuracy == ACCURACY_BACKWARD && setup->options.admits_negative;
}

static inline bool setup_takes_cg(const Setup *setup)
{
    return setup->kind == SAAMG_DEFINITE &&
           !(setup->method == METHOD_DIRECT && setup_is_backward(setup));
}

static inline bool setup_takes_minres(const Setup *setup)
{
    return setup->kind == SAAMG_INDEFINITE && !setup->is_signed;
}

static inline bool setup_is_current(const Setup *setup)
{
    return setup->value_version == setup->system->value_version;
}

/* Whether it was made for older values than it serves. */
static inline bool setup_is_kept(const Setup *setup)
{
    return setup->set_up_version != setup->value_version;
}

/* Whether a rebuild would make another one. A refresh renews all but multigrid's prolongators. */
static inline bool setup_is_outdated(const Setup *setup)
{
    return setup->method == METHOD_AMG ? setup->rebuilt_version != setup->value_version
                                       : setup_is_kept(setup);
}

/* Collective. `reuse` is a saamg_reuse, and gives way to a rebuild where nothing less will do. A
 * refresh also does where a rebuild would pay. */
int setup_update(Setup *setup, int reuse);

/* Collective. Rebuilds for a remedy. If that fails, the set-up goes back to these options. */
int setup_apply_remedy(Setup *setup, Remedy remedy, const Options *options);

/* Local. Frees a plan that the method in use does not need. */
void setup_drop_spare_plan(Setup *setup);

/* Collective. Completes the statistics of a set-up that began at the time `start`. */
int setup_report(Setup *setup, double start);

/* Collective. Of those, the bytes as they are now, and the counts of unknowns. */
int setup_measure_memory(Setup *setup);

/* Local. A vector of doubles over the system's nodes. */
int setup_vector(const Setup *setup, Pool *pool, Vector **created);

/* Collective. z = B r, on vectors in the caller's layout. */
int setup_apply(Setup *setup, const double *r, double *z);

/* Collective. Updates one that is applied alone, and takes it over to the CPU if it must. */
int setup_update_alone(Setup *setup, int reuse);

/* Collective, after backend_gives_way. Drops all that is on the device for the CPU. */
int setup_leave_device(Setup *setup);

/* Collective. Fails unless the ranks agree on the first `count` options that they must. */
int options_require_same(const Options *options, Comm *comm, int count);

#endif
