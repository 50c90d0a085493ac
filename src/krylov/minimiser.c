#include "krylov/minimiser.h"

#include <math.h>

/* The most that one look at the error lowers the aim by. */
#define FARTHEST_AIM 1e-4

/* Recomputes the residual, and judges the error by it. */
static void look(Progress *progress, Pcg *pcg, const Goal *goal)
{
    progress->residual = pcg_recompute_residual(pcg);
    pcg_find_correction(pcg, goal, progress);
}

/* Where the residual is to go after a look. The error is taken to fall as it does. */
static double next_aim(const Progress *progress, const Goal *goal)
{
    double share = goal->error_target / (progress->correction * progress->amplification);
    return progress->residual > 2 * goal->target
               ? pcg_first_aim(goal, progress->residual)
               : progress->residual * fmax(FARTHEST_AIM, fmin(1, share) / 2);
}

static void take_in(Progress *progress, Memory *memory, const Minimiser *method, const Goal *goal,
                    Stride stride)
{
    if (!isfinite(stride.least) || !isfinite(stride.residual)) {
        progress->ending = BREAKDOWN;
        return;
    }
    int step = progress->iterations++ - goal->before.iterations;
    progress->residual = stride.residual;
    progress->amplification = fmax(progress->amplification, stride.amplification);
    progress->is_negative |= stride.is_negative;
    progress->ending = pcg_watch_step(progress, memory, goal, step, stride.least * stride.least);
    if (pcg_is_told_to_stop(method->pcg, goal, progress))
        progress->ending = WAS_STOPPED;
    if (progress->ending == MET_TARGET && progress->iterations >= goal->max_iterations)
        progress->ending = RAN_OUT;
}

/* On a singular matrix, the pursuit of a small error can spoil a u whose residual was met. */
typedef struct Fallback {
    Vector *u; /* NULL until there is one */
    Pool *pool;
} Fallback;

static int keep_fallback(Fallback *fallback, const Pcg *pcg)
{
    Backend *backend = pcg->backend;
    if (fallback->u)
        return SAAMG_OK;
    TRY(backend->ops->vector_like(backend, fallback->pool, pcg->u, 1, &fallback->u));
    backend->ops->axpby(backend, 1, pcg->u, 0, fallback->u);
    return comm_agree(backend->comm);
}

/* A restart forgets the slow modes that the run has found. So it goes on after a look, for as long
 * as its recurrence keeps to the true residual. */
static int run(Progress *progress, Memory *memory, Fallback *fallback, Minimiser *method,
               const Goal *goal)
{
    method->start(method, progress->residual);
    for (double aim = next_aim(progress, goal);; aim = next_aim(progress, goal)) {
        Stride stride;
        do {
            TRY(method->step(method, &stride));
            take_in(progress, memory, method, goal, stride);
        } while (progress->ending == MET_TARGET && !stride.is_last && stride.residual > aim);
        if (method->settle)
            method->settle(method);
        look(progress, method->pcg, goal);
        if (progress->residual <= goal->target && !pcg_is_done(goal, progress))
            TRY(keep_fallback(fallback, method->pcg));
        if (progress->ending != MET_TARGET || pcg_is_done(goal, progress) || stride.is_last ||
            !(progress->residual <= 2 * stride.residual))
            return SAAMG_OK;
    }
}

int minimise(Progress *progress, Minimiser *method, const Goal *goal)
{
    Backend *backend = method->pcg->backend;
    SCOPED Pool scratch = {backend->comm->env};
    Fallback fallback = {NULL, &scratch};
    Memory memory = {0};
    TRY(comm_agree(backend->comm));
    *progress = pcg_start(method->pcg, goal);
    if (progress->residual <= 2 * goal->target)
        look(progress, method->pcg, goal);
    if (progress->ending == MET_TARGET && progress->iterations >= goal->max_iterations)
        progress->ending = RAN_OUT;
    while (progress->ending == MET_TARGET && !pcg_is_done(goal, progress)) {
        double before = progress->residual;
        TRY(run(progress, &memory, &fallback, method, goal));
        if (progress->ending == MET_TARGET && !(progress->residual < before / 2))
            progress->ending = STAGNATED;
    }
    if (fallback.u && !(progress->residual <= goal->target)) {
        backend->ops->axpby(backend, 1, fallback.u, 0, method->pcg->u);
        look(progress, method->pcg, goal);
    }
    if (pcg_is_done(goal, progress))
        progress->ending = MET_TARGET;
    return SAAMG_OK;
}
