#include "backend/backend.h"

#include "backend/opencl.h"

bool backend_gives_way(Comm *comm, const Options *options)
{
    if (options->backend != BACKEND_AUTO || comm_agree(comm) != SAAMG_ERROR_DEVICE)
        return false;
    env_log(comm->env, "backend=auto goes over to the CPU: %s", comm->env->message);
    env_clear(comm->env);
    return true;
}

bool backend_ran_out(Backend *backend, const char *work)
{
    Comm *comm = backend->comm;
    double is_full = backend->is_full;
    if (comm_agree(comm) != SAAMG_ERROR_DEVICE)
        return false;
    comm_reduce_unchecked(comm, REDUCE_MAX, 1, &is_full);
    if (is_full == 0)
        return false;
    env_log(comm->env, "the CPU takes over %s: %s", work, comm->env->message);
    env_clear(comm->env);
    return true;
}

int backend_open(Backend **backend, Pool *pool, Comm *comm, const Options *options,
                 DeviceCache *cache)
{
    if (options->backend == BACKEND_CPU)
        return backend_open_cpu(backend, pool, comm, options);
    if (backend_needs_cpu(options))
        return FAIL(comm->env, SAAMG_ERROR_UNAVAILABLE,
                    "the smoothers gauss_seidel and ilu0 need backend=cpu; on OpenCL use chebyshev "
                    "or ilu0_jacobi");
    TRY(opencl_open(backend, pool, comm, options->device, cache));
    (*backend)->isa = isa_available((Isa)options->isa);
    return (*backend)->ops->scalars(*backend, pool, 1, 1, &(*backend)->sum);
}

double backend_lap(Backend *backend, double *clock)
{
    if (backend->ops->wait)
        backend->ops->wait(backend);
    return clock_lap(clock);
}

double backend_dot(Backend *backend, const Vector *x, const Vector *y)
{
    backend->ops->dot(backend, x, y, backend->sum, 0);
    backend->ops->read_scalars(backend, backend->sum);
    return *backend->sum->value;
}

int scalars_start(Scalars *scalars, Pool *pool, int slots, int width)
{
    *scalars = (Scalars){slots, panels_of(width) * lanes_of(width)};
    TRY(NEW_ZEROED(pool, scalars->value, slots * scalars->columns));
    TRY(NEW(pool, scalars->is_frozen, scalars->columns));
    for (int column = 0; column < scalars->columns; column++)
        scalars->is_frozen[column] = column >= width;
    return SAAMG_OK;
}
