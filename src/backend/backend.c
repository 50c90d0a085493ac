#include "backend/backend.h"

#include "backend/cpu/cpu.h"
#include "backend/opencl.h"

/* Below this many unknowns a rank, launches and uploads cost more than a GPU saves. */
#define GPU_CROSSOVER 100000

static bool needs_cpu(const Options *options)
{
    return options->smoother == SMOOTHER_GAUSS_SEIDEL || options->smoother == SMOOTHER_ILU0;
}

int backend_choose(int *chosen, Comm *comm, const Options *options, int64_t unknowns,
                   const DeviceCache *cache)
{
    *chosen = options->backend;
    if (options->backend != BACKEND_AUTO)
        return SAAMG_OK;
    int64_t takes_gpu = !needs_cpu(options) && unknowns / comm->size >= GPU_CROSSOVER &&
                        opencl_has_gpu(comm, options->device, cache);
    TRY(comm_reduce_integers(comm, REDUCE_MIN, 1, &takes_gpu));
    *chosen = takes_gpu ? BACKEND_OPENCL : BACKEND_CPU;
    return SAAMG_OK;
}

bool backend_gives_way(Comm *comm, const Options *options)
{
    if (options->backend != BACKEND_AUTO || comm_agree(comm) != SAAMG_ERROR_DEVICE)
        return false;
    env_log(comm->env, "backend=auto goes over to the CPU: %s", comm->env->message);
    env_clear(comm->env);
    return true;
}

int backend_open_cpu(Backend **backend, Pool *pool, Comm *comm, const Options *options)
{
    Isa isa = isa_available((Isa)options->isa);
    TRY(cpu_open(backend, pool, comm, isa));
    (*backend)->isa = isa;
    return (*backend)->ops->scalars(*backend, pool, 1, 1, &(*backend)->sum);
}

int backend_open(Backend **backend, Pool *pool, Comm *comm, const Options *options,
                 DeviceCache **cache, Pool *cache_pool)
{
    if (options->backend == BACKEND_CPU)
        return backend_open_cpu(backend, pool, comm, options);
    if (needs_cpu(options))
        return FAIL(comm->env, SAAMG_ERROR_UNAVAILABLE,
                    "the smoothers gauss_seidel and ilu0 need backend=cpu; on OpenCL use chebyshev "
                    "or ilu0_jacobi");
    TRY(opencl_open(backend, pool, comm, options->device, cache, cache_pool));
    (*backend)->isa = isa_available((Isa)options->isa);
    return (*backend)->ops->scalars(*backend, pool, 1, 1, &(*backend)->sum);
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
