#include "policy/method.h"

#include "backend/opencl.h"

/* Multigrid takes a time in proportion to the matrix's nonzeros, so a factor is faster up to some
 * number of flops for each. An ordering is wasted if that is exceeded, and is only tried up to a
 * number of unknowns. */
typedef struct Limits {
    double unknowns, flops_per_nonzero;
} Limits;

static const Limits with_modes = {50000, 300};

/* Constants alone leave a structure's rotations out, and multigrid then needs several times the
 * iterations on a solid, and may never converge on a shell. */
static const Limits without_modes = {500000, 4000};

/* A factor of this many flops takes a few milliseconds, and cannot fail to converge. */
#define TRIFLING_FLOPS 5e7

/* Up to this size, a matrix of one unknown a node is taken for a structure whose blocks were not
 * declared. Little is lost if it is a scalar field. */
#define SMALL_UNKNOWNS 20000

static bool lacks_modes(const System *system, double unknowns)
{
    if (system->space->modes)
        return false;
    return system->space->numbering.block > 1 ? !system->space->coordinates
                                              : unknowns <= SMALL_UNKNOWNS;
}

/* Whoever goes without the matrix does not want its factor. */
static int plan_within(DirectPlan *plan, Pool *pool, Limits limits, const System *system,
                       const LevelStatistics *size, const Options *options)
{
    if (system->matrix.source || size->unknowns > limits.unknowns)
        return SAAMG_OK;
    SCOPED Pool trial = {pool->env};
    DirectPlan made;
    TRY(direct_plan(&made, &trial, &system->matrix, system->space, options->ordering));
    if (made.flops > TRIFLING_FLOPS + limits.flops_per_nonzero * size->nonzeros)
        return SAAMG_OK;
    pool_absorb(pool, &trial);
    *plan = made;
    return SAAMG_OK;
}

int choose_method(int *method, DirectPlan *plan, Pool *pool, const System *system,
                  const LevelStatistics *size, const Options *options)
{
    *method = options->method != METHOD_AUTO           ? options->method
              : system->origin == FROM_DIAGONAL        ? METHOD_JACOBI
              : size->unknowns <= options->coarse_size ? METHOD_DIRECT
                                                       : METHOD_AUTO;
    if (*method != METHOD_AUTO)
        return SAAMG_OK;
    Limits limits = without_modes;
    if (!lacks_modes(system, size->unknowns)) {
        limits = with_modes;
        /* Ranks and threads share in multigrid alone. */
        limits.flops_per_nonzero /= MAX(1, size->ranks * system->comm->threads);
    }
    TRY(plan_within(plan, pool, limits, system, size, options));
    *method = plan->is_made ? METHOD_DIRECT : METHOD_AMG;
    return SAAMG_OK;
}

int factor_beats_slow_multigrid(bool *beats, const System *system, const LevelStatistics *size,
                                const Options *options)
{
    SCOPED Pool scratch = {system->comm->env};
    DirectPlan plan = {0};
    TRY(plan_within(&plan, &scratch, without_modes, system, size, options));
    *beats = plan.is_made;
    return SAAMG_OK;
}

/* Below this many unknowns a rank, launches and uploads cost more than a GPU saves. */
#define GPU_CROSSOVER 100000

int choose_backend(int *chosen, Comm *comm, const Options *options, int64_t unknowns,
                   const DeviceCache *cache)
{
    *chosen = options->backend;
    if (options->backend != BACKEND_AUTO)
        return SAAMG_OK;
    int64_t takes_gpu = !backend_needs_cpu(options) && unknowns / comm->size >= GPU_CROSSOVER &&
                        opencl_has_gpu(comm, options->device, cache);
    TRY(comm_reduce_integers(comm, REDUCE_MIN, 1, &takes_gpu));
    *chosen = takes_gpu ? BACKEND_OPENCL : BACKEND_CPU;
    return SAAMG_OK;
}
