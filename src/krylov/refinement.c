#include "krylov/refinement.h"

#include <math.h>

Progress refinement_solve(Pcg *pcg, Goal goal)
{
    Progress progress = pcg_start(pcg, &goal), before = progress;
    progress.amplification = 1;
    for (int step = 0; progress.ending == MET_TARGET; step++) {
        if (goal.is_rough && step > 0) {
            progress.ending = progress.residual <= goal.target ? MET_TARGET : STAGNATED;
            break;
        }
        pcg_find_correction(pcg, &goal, &progress);
        if (pcg_is_done(&goal, &progress))
            break;
        if (step > 1 && !(progress.residual < before.residual / 2 ||
                          progress.correction < before.correction / 2)) {
            progress.ending = STAGNATED;
        } else if (progress.iterations >= goal.max_iterations) {
            progress.ending = RAN_OUT;
        } else {
            before = progress;
            pcg->backend->ops->axpby(pcg->backend, 1, pcg->q, 1, pcg->u);
            progress.residual = pcg_recompute_residual(pcg);
            progress.iterations++;
            progress.ending = pcg_is_told_to_stop(pcg, &goal, &progress) ? WAS_STOPPED : MET_TARGET;
        }
    }
    return progress;
}
