/* The safety net. A Krylov method needs one preconditioner from its first step to its last, so a
 * stalled one is stopped and started again if a rescue succeeds, and otherwise notices nothing.
 * PETSc has no hook for a restart. For one KSPSolve, this file therefore stands in for the KSP's
 * method and its convergence test, and calls both. */
#include "plugin.h"

#include <petsc/private/kspimpl.h>

/* As in the library's own solver, PATIENCE iterations must cut the norm to this share. */
enum { PATIENCE = 40 };
static const PetscReal least_gain = 0.03;

typedef struct Watch {
    PetscErrorCode (*test)(KSP, PetscInt, PetscReal, KSPConvergedReason *, void *); /* the KSP's */
    PetscReal start, target; /* the norm at a zero guess, and at the end */
    PetscInt period;         /* of PATIENCE iterations, from 0 */
    PetscReal peak;          /* the largest norm in that period */
    bool has_tried;
    Rescue rescue;
    PetscInt before; /* iterations before the restart, or 0 */
} Watch;

/* A method that is slow but nearly done is left to finish. */
static bool is_stalled(Watch *watch, PetscInt iteration, PetscReal norm)
{
    watch->peak = PetscMax(watch->peak, norm);
    if (iteration / PATIENCE == watch->period)
        return false;
    PetscReal gain = watch->peak > 0 ? norm / watch->peak : 0;
    watch->period = iteration / PATIENCE;
    watch->peak = norm;
    return gain > least_gain && gain * norm > watch->target;
}

static bool has_broken_down(KSP ksp)
{
    return ksp->its > 0 &&
           (ksp->reason == KSP_DIVERGED_BREAKDOWN || ksp->reason == KSP_DIVERGED_DTOL ||
            ksp->reason == KSP_DIVERGED_INDEFINITE_PC);
}

static bool is_rescued(const Watch *watch)
{
    return watch->rescue.solution || watch->rescue.factor;
}

/* A low limit on the iterations is the caller's bound on the time. */
static PetscErrorCode try_once(KSP ksp, Watch *watch, PetscInt iteration)
{
    PetscInt left = ksp->max_it - iteration;
    PetscFunctionBegin;
    if (!watch->has_tried && left >= PATIENCE)
        PetscCall(rescue_try(ksp, watch->target / watch->start, left, &watch->rescue));
    watch->has_tried = true;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The KSP's test sees one run of iterations, and so keeps its first norm as the reference. */
static PetscErrorCode watch_step(KSP ksp, PetscInt step, PetscReal norm, KSPConvergedReason *reason,
                                 void *context)
{
    Watch *watch = ((Plugin *)ksp->pc->data)->watch;
    PetscInt iteration = watch->before + step;
    PetscFunctionBegin;
    PetscCall(watch->test(ksp, iteration, norm, reason, context));
    if (*reason != KSP_CONVERGED_ITERATING)
        PetscFunctionReturn(PETSC_SUCCESS);
    if (iteration == 0) {
        watch->start = ksp->guess_zero ? norm : PetscMax(norm, ksp->rnorm0);
        watch->target = PetscMax(ksp->rtol * watch->start, ksp->abstol);
    }
    if (is_stalled(watch, iteration, norm))
        PetscCall(try_once(ksp, watch, iteration));
    if (watch->before == 0 ? is_rescued(watch) : iteration >= ksp->max_it)
        *reason = KSP_DIVERGED_ITS;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Runs the method on from its iterate. One that had no first guess is given none, and solves for a
 * correction: BiCGStab would add a guess to all its later solutions. */
static PetscErrorCode resume(KSP ksp)
{
    Vec b = ksp->vec_rhs, r, iterate;
    PetscFunctionBegin;
    ksp->its = 0;
    ksp->reason = KSP_CONVERGED_ITERATING;
    if (!ksp->guess_zero) {
        PetscCall(ksp->ops->solve(ksp));
        PetscFunctionReturn(PETSC_SUCCESS);
    }
    PetscCall(rescue_residual(ksp, ksp->vec_sol, &r));
    PetscCall(VecDuplicate(ksp->vec_sol, &iterate));
    PetscCall(VecCopy(ksp->vec_sol, iterate));
    PetscCall(VecZeroEntries(ksp->vec_sol));
    ksp->vec_rhs = r;
    PetscErrorCode error = ksp->ops->solve(ksp);
    ksp->vec_rhs = b;
    PetscCall(error);
    PetscCall(VecAXPY(ksp->vec_sol, 1, iterate));
    PetscCall(VecDestroy(&iterate));
    PetscCall(VecDestroy(&r));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode solve_and_restart(KSP ksp, Watch *watch)
{
    PetscFunctionBegin;
    PetscCall(ksp->ops->solve(ksp));
    if (has_broken_down(ksp))
        PetscCall(try_once(ksp, watch, ksp->its));
    if (!is_rescued(watch))
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(rescue_adopt(ksp, &watch->rescue));
    watch->before = ksp->its;
    PetscCall(resume(ksp));
    ksp->its += watch->before;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Leaves the KSP as it was, after an error too. */
static PetscErrorCode solve_watched(KSP ksp)
{
    Plugin *plugin = ksp->pc->data;
    Watch watch = {ksp->converged};
    PetscFunctionBegin;
    ksp->ops->solve = plugin->ksp_solve;
    ksp->converged = watch_step;
    plugin->watch = &watch;
    PetscErrorCode error = solve_and_restart(ksp, &watch);
    plugin->watch = NULL;
    if (ksp->converged == watch_step)
        ksp->converged = watch.test;
    PetscCall(rescue_release(&watch.rescue));
    PetscCall(error);
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Other methods keep to a trust region, minimise a residual or only smooth. Estimates of
 * eigenvalues need an unbroken run. */
static PetscErrorCode check_method(KSP ksp, PetscBool *may_restart)
{
    PetscFunctionBegin;
    PetscCall(PetscObjectTypeCompareAny((PetscObject)ksp, may_restart, KSPCG, KSPFCG, KSPPIPECG,
                                        KSPMINRES, KSPGMRES, KSPFGMRES, KSPLGMRES, KSPGCR, KSPBCGS,
                                        ""));
    if (ksp->calc_sings || ksp->calc_ritz || ksp->normtype == KSP_NORM_NONE)
        *may_restart = PETSC_FALSE;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A KSP within the watched one may share its PC. */
PetscErrorCode stall_arm(PC pc, KSP ksp)
{
    Plugin *plugin = pc->data;
    PetscBool may_restart;
    PetscFunctionBegin;
    bool may_help = plugin->has_safety_net && !plugin->is_just_slow && plugin->hierarchy &&
                    method_is(plugin_statistics(plugin), "amg");
    PetscCall(check_method(ksp, &may_restart));
    if (may_help && may_restart && ksp->pc == pc && !plugin->watch &&
        ksp->ops->solve != solve_watched) {
        plugin->ksp_solve = ksp->ops->solve;
        ksp->ops->solve = solve_watched;
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

void stall_disarm(PC pc, KSP ksp)
{
    if (ksp->ops->solve == solve_watched)
        ksp->ops->solve = ((Plugin *)pc->data)->ksp_solve;
}
