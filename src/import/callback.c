#include "import/callback.h"

#include "comm/threads.h"
#include "import/import.h"

#include <string.h>

typedef struct Callback {
    MatrixFree action;
    const System *system;
    saamg_operator_fn function;
    void *data;
    double *y, x[]; /* in the caller's layout */
} Callback;

static int call(const MatrixFree *action, const double *x, double *y)
{
    Callback *callback = (Callback *)action;
    const System *system = callback->system;
    TRY(numbering_scatter(&system->space->numbering, DISPLACEMENT, x, callback->x));
    /* The function may communicate, so no rank may enter it alone. */
    TRY(comm_agree(system->comm));
    int result = callback->function(callback->data, callback->x, callback->y);
    if (result != 0)
        return FAIL(system->comm->env, SAAMG_ERROR_ARGUMENT, "the operator returned %d", result);
    return space_gather(system->space, FORCE, "the operator's result", callback->y, y);
}

static int set_diagonal(System *system, const double *diagonal)
{
    SCOPED Pool scratch = {system->comm->env};
    int base = system->space->base;
    int32_t *counting;
    TRY(NEW(&scratch, counting, system->space->unknowns.count + 1));
    for (int32_t k = 0; k <= system->space->unknowns.count; k++)
        counting[k] = k;
    return system_set_entries(system, FROM_DIAGONAL,
                              &(CompressedRows){SAAMG_LOCAL_COLUMNS | SAAMG_TRIANGLE, 1, base,
                                                counting, counting, diagonal});
}

int system_set_callback(System *system, saamg_operator_fn function, void *data,
                        const double *diagonal)
{
    SCOPED Pool pool = {system->comm->env};
    int32_t count = system->space->unknowns.count;
    int64_t votes[] = {diagonal != NULL, !diagonal && count > 0};
    TRY(comm_reduce_integers(system->comm, REDUCE_MAX, LENGTH(votes), votes));
    if (votes[0] && votes[1])
        return FAIL(pool.env, SAAMG_ERROR_MISMATCH, "only some ranks gave the operator's diagonal");
    if (!votes[0] && (!system->value_version || system->matrix.source))
        return FAIL(pool.env, SAAMG_ERROR_ARGUMENT,
                    "an operator needs its diagonal, or stored entries to precondition it with");
    Callback *callback =
        pool_alloc_zeroed(&pool, 1, sizeof *callback + 2 * (size_t)count * sizeof(double));
    TRY(pool_status(callback));
    *callback = (Callback){{call}, system, function, data, callback->x + count};
    TRY(votes[0] ? set_diagonal(system, diagonal) : comm_agree(system->comm));
    pool_free(&system->pattern_pool, system->matrix.matrix_free);
    pool_absorb(&system->pattern_pool, &pool);
    system->matrix.matrix_free = &callback->action;
    system->value_version++;
    return SAAMG_OK;
}

typedef struct Relay {
    MatrixFree action;
    const Numbering *numbering;
    const Matrix *whole;
    double *x, *y; /* thread 0's, over the whole's dofs */
} Relay;

typedef struct Errand {
    const Relay *relay;
    const double *x;
    double *y;
} Errand;

static void call_for_all(void *const *errands, int threads)
{
    const Relay *own = ((const Errand *)*errands)->relay;
    for (int64_t t = 0, at = 0; t < threads; t++) {
        const Errand *errand = errands[t];
        int64_t dofs = numbering_dofs(errand->relay->numbering);
        memcpy(own->x + at, errand->x, (size_t)dofs * sizeof *own->x);
        at += dofs;
    }
    own->whole->matrix_free->apply(own->whole->matrix_free, own->x, own->y);
    if (comm_agree(own->whole->comm) != SAAMG_OK)
        return;
    for (int64_t t = 0, at = 0; t < threads; t++) {
        const Errand *errand = errands[t];
        int64_t dofs = numbering_dofs(errand->relay->numbering);
        memcpy(errand->y, own->y + at, (size_t)dofs * sizeof *own->y);
        at += dofs;
    }
}

static int relay_call(const MatrixFree *action, const double *x, double *y)
{
    const Relay *relay = (const Relay *)action;
    Comm *comm = relay->numbering->comm;
    TRY(comm_agree(comm));
    threads_meet(comm, call_for_all, &(Errand){relay, x, y});
    return comm->env->status;
}

int callback_for_threads(const MatrixFree **action, Pool *pool, const Numbering *numbering,
                         const Matrix *whole)
{
    int64_t dofs = comm_thread(numbering->comm) ? 0 : whole->layout.count * numbering->block;
    Relay *relay;
    TRY(NEW(pool, relay, 1));
    *relay = (Relay){{relay_call}, numbering, whole};
    *action = &relay->action;
    TRY(NEW(pool, relay->x, dofs));
    return NEW(pool, relay->y, dofs);
}
