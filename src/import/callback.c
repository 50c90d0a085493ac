#include "import/callback.h"

#include "import/import.h"

typedef struct Callback {
    MatrixFree matrix_free;
    const Space *space;
    saamg_operator_fn function;
    void *data;
    double *x, *y; /* the rank's, in the caller's layout */
    double room[]; /* for those, unless they are shared */
} Callback;

/* Thread 0 calls the function while the others wait. It may communicate, so no rank may enter it
 * alone. */
static int call(const MatrixFree *matrix_free, const double *x, double *y)
{
    const Callback *callback = (const Callback *)matrix_free;
    const Space *space = callback->space;
    Comm *comm = space->comm;
    TRY(numbering_scatter(&space->numbering, DISPLACEMENT, x, callback->x + space->first_unknown));
    TRY(comm_agree(comm));
    int result =
        comm_thread(comm) ? 0 : callback->function(callback->data, callback->x, callback->y);
    if (result != 0)
        return FAIL(comm->env, SAAMG_ERROR_ARGUMENT, "the operator returned %d", result);
    if (comm->threads > 1)
        TRY(comm_agree(comm));
    return space_gather(space, FORCE, "the operator's result", callback->y + space->first_unknown,
                        y);
}

int callback_create(const MatrixFree **created, Pool *pool, const Space *space,
                    saamg_operator_fn function, void *data)
{
    int32_t count = space->unknowns.count;
    Callback *callback =
        pool_alloc_zeroed(pool, 1, sizeof *callback + 2 * (size_t)count * sizeof(double));
    TRY(pool_status(callback));
    *callback = (Callback){{call}, space, function, data, callback->room, callback->room + count};
    *created = &callback->matrix_free;
    return SAAMG_OK;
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
    const MatrixFree *callback;
    TRY(callback_create(&callback, &pool, system->space, function, data));
    TRY(votes[0] ? system_set_diagonal(system, FROM_DIAGONAL, diagonal) : comm_agree(system->comm));
    pool_free(&system->pattern_pool, system->matrix.matrix_free);
    pool_absorb(&system->pattern_pool, &pool);
    system->matrix.matrix_free = callback;
    system->value_version++;
    return SAAMG_OK;
}

int callback_share(const MatrixFree **shared, Pool *pool, const Space *subspace,
                   const MatrixFree *whole)
{
    Callback *callback;
    TRY(NEW(pool, callback, 1));
    *callback = *(const Callback *)whole;
    callback->space = subspace;
    *shared = &callback->matrix_free;
    return SAAMG_OK;
}
