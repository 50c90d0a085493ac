#include "krylov/batch.h"

#include "backend/wide.h"

#include <math.h>

bool batch_is_possible(const Pcg *plain)
{
    return plain->preconditioner->widen && plain->a->ops->has_entries;
}

int batch_create(Batch **batch, Pool *pool, const Pcg *plain)
{
    Backend *backend = plain->backend;
    TRY(NEW_ZEROED(pool, *batch, 1));
    Pcg *pcg = &(*batch)->pcg;
    pcg->backend = backend;
    TRY(operator_widen(&pcg->a, backend, pool, plain->a));
    TRY(pcg_create_work(pcg, pool, plain->u, BATCH_CASES));
    return plain->preconditioner->widen(plain->preconditioner, pool, BATCH_CASES,
                                        &pcg->preconditioner);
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
    goal.is_resumed = true; /* the monitor sees no case by itself before the hand-over */
    Progress progress = pcg_start(plain, &goal);
    if (goal.has_guess)
        backend_copy_columns(backend, plain->u, 0, 1, batch->pcg.u, batch->count);
    backend_copy_columns(backend, plain->r, 0, 1, batch->pcg.r, batch->count);
    batch->member[batch->count++] =
        (BatchCase){goal, progress, pcg_first_aim(&goal, progress.residual)};
}

/* A first guess that meets its aim is left for the single solve to judge. */
static bool has_arrived(const BatchCase *member)
{
    const Progress *progress = &member->progress;
    return progress->residual <= member->aim &&
           (progress->is_accurate || progress->iterations == 0 ||
            progress->residual <= member->goal.enough);
}

/* Freezes the cases that have ended, and counts the others. */
static int freeze(Batch *batch)
{
    int moving = 0;
    for (int k = 0; k < BATCH_CASES; k++) {
        const BatchCase *member = &batch->member[k];
        bool moves = k < batch->count && member->progress.ending == MET_TARGET &&
                     !has_arrived(member) &&
                     member->progress.iterations < member->goal.max_iterations;
        batch->pcg.scalars->is_frozen[k] = !moves;
        moving += moves;
    }
    return moving;
}

/* The cycle scales all cases alike, and none may overflow. Their loads are of one size, so they
 * seldom lie far apart; one that vanishes beside the others just breaks down. */
static double largest_residual(const Batch *batch)
{
    double largest = 0;
    for (int k = 0; k < batch->count; k++)
        if (batch->member[k].progress.ending != BREAKDOWN)
            largest = fmax(largest, batch->member[k].progress.residual);
    return largest;
}

static void judge_errors(Batch *batch)
{
    double sizes[2 * BATCH_CASES];
    bool has_sizes = false;
    for (int k = 0; k < batch->count; k++) {
        BatchCase *member = &batch->member[k];
        if (batch->pcg.scalars->is_frozen[k] || !(member->progress.residual <= member->aim))
            continue;
        if (!has_sizes)
            pcg_relative_sizes(&batch->pcg, batch->pcg.p, sizes);
        has_sizes = true;
        pcg_judge_error(&member->progress, &member->goal, sizes[k]);
    }
}

/* The monitor sees the case of the last step that has furthest to go, and stops them all. */
static void ask_monitor(Batch *batch, const Pcg *plain)
{
    const bool *is_frozen = batch->pcg.scalars->is_frozen;
    Progress worst = {0};
    for (int k = 0; k < batch->count; k++) {
        const BatchCase *member = &batch->member[k];
        if (is_frozen[k])
            continue;
        worst.iterations = MAX(worst.iterations, member->progress.iterations);
        worst.residual = fmax(worst.residual, member->progress.residual / member->goal.load);
    }
    if (!pcg_is_told_to_stop(plain, &(Goal){.load = 1}, &worst))
        return;
    for (int k = 0; k < batch->count; k++)
        if (!is_frozen[k] && batch->member[k].progress.ending != BREAKDOWN)
            batch->member[k].progress.ending = WAS_STOPPED;
}

void batch_run(Batch *batch, const Pcg *plain)
{
    const Scalars *scalars = batch->pcg.scalars;
    for (int step = 0; freeze(batch) >= FEWEST_CASES; step++) {
        pcg_iterate(&batch->pcg, step, largest_residual(batch));
        for (int k = 0; k < batch->count; k++) {
            BatchCase *member = &batch->member[k];
            if (!scalars->is_frozen[k])
                member->progress.ending =
                    pcg_accept_step(&member->progress, &member->memory, &member->lanczos,
                                    &member->goal, step, scalars, k);
        }
        judge_errors(batch);
        ask_monitor(batch, plain);
    }
}

void batch_hand_over(const Batch *batch, int index, Pcg *plain, Goal *goal, Lanczos *lanczos)
{
    const BatchCase *member = &batch->member[index];
    if (member->progress.ending == BREAKDOWN || member->progress.iterations == 0)
        return;
    backend_copy_columns(plain->backend, batch->pcg.u, index, 1, plain->u, 0);
    *lanczos = member->lanczos;
    goal->before = member->progress;
    goal->before.is_accurate &= !goal->has_guess; /* which may have been far off */
    goal->has_guess = true;
}
