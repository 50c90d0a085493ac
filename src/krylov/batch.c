#include "krylov/batch.h"

#include <math.h>

bool batch_is_possible(const Pcg *plain)
{
    return plain->preconditioner->widen && !plain->monitor.is_on_some_rank &&
           plain->a->ops->has_entries;
}

int batch_create(Batch **batch, Pool *pool, const Pcg *plain)
{
    Backend *backend = plain->backend;
    TRY(NEW_ZEROED(pool, *batch, 1));
    Pcg *pcg = &(*batch)->pcg;
    *pcg = (Pcg){backend, NULL, plain->a};
    Vector **vectors[] = {&pcg->u, &pcg->r, &pcg->p, &pcg->q};
    for (int k = 0; k < LENGTH(vectors); k++)
        TRY(backend->ops->batch(backend, pool, plain->u, vectors[k]));
    return plain->preconditioner->widen(plain->preconditioner, pool, &pcg->preconditioner);
}

void batch_clear(Batch *batch)
{
    Backend *backend = batch->pcg.backend;
    batch->count = 0;
    backend->ops->axpby(backend, 0, NULL, 0, batch->pcg.u);
    backend->ops->axpby(backend, 0, NULL, 0, batch->pcg.r);
}

void batch_add(Batch *batch, Pcg *plain, Goal goal)
{
    Backend *backend = plain->backend;
    Progress progress = pcg_start(plain, &goal);
    if (goal.has_guess)
        backend->ops->put_lane(backend, plain->u, batch->count, batch->pcg.u);
    backend->ops->put_lane(backend, plain->r, batch->count, batch->pcg.r);
    batch->lane[batch->count++] = (Lane){goal, progress, pcg_first_aim(&goal, progress.residual)};
}

/* A first guess that meets its aim is left for the single solve to judge. */
static bool has_arrived(const Lane *lane)
{
    const Progress *progress = &lane->progress;
    return progress->residual <= lane->aim && (progress->is_accurate || progress->iterations == 0 ||
                                               progress->residual <= lane->goal.enough);
}

/* Freezes the lanes that have ended, and counts the others. */
static int freeze(Batch *batch)
{
    int moving = 0;
    for (int k = 0; k < BATCH_LANES; k++) {
        const Lane *lane = &batch->lane[k];
        bool moves = k < batch->count && lane->progress.ending == MET_TARGET &&
                     !has_arrived(lane) && lane->progress.iterations < lane->goal.max_iterations;
        batch->pcg.backend->is_frozen[k] = !moves;
        moving += moves;
    }
    return moving;
}

/* The cycle scales all lanes alike, and none may overflow. Their loads are of one size, so they
 * seldom lie far apart; one that vanishes beside the others just breaks down. */
static double largest_residual(const Batch *batch)
{
    double largest = 0;
    for (int k = 0; k < batch->count; k++)
        if (batch->lane[k].progress.ending != BREAKDOWN)
            largest = fmax(largest, batch->lane[k].progress.residual);
    return largest;
}

static void judge_errors(Batch *batch)
{
    double sizes[BATCH_LANES];
    bool has_sizes = false;
    for (int k = 0; k < batch->count; k++) {
        Lane *lane = &batch->lane[k];
        if (batch->pcg.backend->is_frozen[k] || !(lane->progress.residual <= lane->aim))
            continue;
        if (!has_sizes)
            pcg_relative_sizes(&batch->pcg, batch->pcg.p, sizes);
        has_sizes = true;
        pcg_judge_error(&lane->progress, &lane->goal, sizes[k]);
    }
}

void batch_run(Batch *batch)
{
    Backend *backend = batch->pcg.backend;
    for (int step = 0; freeze(batch) >= FEWEST_LANES; step++) {
        pcg_iterate(&batch->pcg, step, largest_residual(batch));
        for (int k = 0; k < batch->count; k++) {
            Lane *lane = &batch->lane[k];
            double scalars[SCALAR_COUNT];
            backend->ops->read_lane_scalars(backend, k, scalars);
            if (!backend->is_frozen[k])
                lane->progress.ending = pcg_accept_step(&lane->progress, &lane->memory,
                                                        &lane->lanczos, &lane->goal, step, scalars);
        }
        judge_errors(batch);
    }
}

void batch_hand_over(const Batch *batch, int index, Pcg *plain, Goal *goal, Lanczos *lanczos)
{
    const Lane *lane = &batch->lane[index];
    if (lane->progress.ending == BREAKDOWN || lane->progress.iterations == 0)
        return;
    plain->backend->ops->get_lane(plain->backend, batch->pcg.u, index, plain->u);
    *lanczos = lane->lanczos;
    goal->before = lane->progress;
    goal->before.is_accurate &= !goal->has_guess; /* which may have been far off */
    goal->has_guess = true;
}
