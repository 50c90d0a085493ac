#include "policy/method.h"

#include "backend/opencl.h"

#include <math.h>

/* A factor cannot fail to converge, which is worth so many seconds. */
#define TRIFLE 5e-3

/* Recovering the coordinates takes a set-up of its own, and about so many cycles. */
enum { RECOVERY_CYCLES = 15 };

static int weigh(bool *factors, Forecast *f, int current)
{
    double solves = fmax(f->solves, 1);
    double multigrid = TRIFLE + cost_of_set_up(&f->work, current == METHOD_AMG) +
                       solves * f->iterations * cost_of_iteration(&f->work);
    if (f->will_recover && current != METHOD_AMG)
        multigrid +=
            cost_of_set_up(&f->work, false) + RECOVERY_CYCLES * cost_of_iteration(&f->work);
    return forecast_factor_pays(factors, f, f->needs_factor ? INFINITY : multigrid, solves);
}

int choose_method(int *method, Forecast *f, int current)
{
    const Options *options = f->options;
    bool is_tiny = f->work.nodes * f->work.block <= options->coarse_size, factors;
    /* The coarsest level's factor does not pivot. */
    bool may_need_pivots =
        is_tiny && options->method == METHOD_AMG && f->system->kind != SAAMG_DEFINITE;
    *method = may_need_pivots                      ? METHOD_DIRECT
              : options->method != METHOD_AUTO     ? options->method
              : f->system->origin == FROM_DIAGONAL ? METHOD_JACOBI
              : is_tiny                            ? METHOD_DIRECT
                                                   : METHOD_AUTO;
    if (*method != METHOD_AUTO)
        return SAAMG_OK;
    TRY(weigh(&factors, f, current));
    if (!factors && current == METHOD_AUTO && !f->has_iterated && forecast_may_factor(f)) {
        TRY(forecast_look_at_shape(f));
        TRY(weigh(&factors, f, current));
    }
    *method = factors ? METHOD_DIRECT : METHOD_AMG;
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
