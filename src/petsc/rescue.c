/* The library's solver, with its remedies, tries the system on which a KSP has stalled. */
#include "plugin.h"

#include <math.h>
#include <petsc/private/kspimpl.h>

/* The KSP's norm is not the solver's, so the solver goes further by MARGIN digits. MOST_ITERATIONS
 * is the limit before which method=auto takes any factor that fits. */
enum { MARGIN = 2, MOST_DIGITS = 14, MOST_ITERATIONS = 1000 };

/* A factor that is the preconditioner is refined until it is linear to so many digits. */
enum { FACTOR_DIGITS = 8, FACTOR_ITERATIONS = 20 };

/* The residual under the KSP's operator may be so many times the solver's own. */
static const double slack = 10;

static PetscErrorCode aim(const Plugin *plugin, saamg_solver *solver, int digits, int limit)
{
    char text[32];
    PetscFunctionBegin;
    PetscCall(PetscSNPrintf(text, sizeof text, "1e-%d", digits));
    PetscCall(plugin_check(plugin, saamg_solver_set_option(solver, "rtol", text)));
    PetscCall(PetscSNPrintf(text, sizeof text, "%d", limit));
    PetscCall(plugin_check(plugin, saamg_solver_set_option(solver, "max_iterations", text)));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode solve(KSP ksp, saamg_solver *solver, Vec x, int *status)
{
    const PetscScalar *load;
    PetscScalar *values;
    PetscFunctionBegin;
    PetscCall(VecGetArrayRead(ksp->vec_rhs, &load));
    PetscCall(VecGetArrayWrite(x, &values));
    *status = saamg_solver_solve(solver, load, values);
    PetscCall(VecRestoreArrayWrite(x, &values));
    PetscCall(VecRestoreArrayRead(ksp->vec_rhs, &load));
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode rescue_residual(KSP ksp, Vec x, Vec *r)
{
    PetscFunctionBegin;
    PetscCall(VecDuplicate(ksp->vec_rhs, r));
    PetscCall(KSP_MatMult(ksp, ksp->pc->mat, x, *r));
    PetscCall(VecAYPX(*r, -1, ksp->vec_rhs));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* The solver has the preconditioning matrix, which may be older or simpler than the operator. */
static PetscErrorCode verify(KSP ksp, Vec x, double tolerance, bool *is_solution)
{
    Vec r;
    PetscReal residual, load;
    PetscFunctionBegin;
    PetscCall(KSP_RemoveNullSpace(ksp, x));
    PetscCall(rescue_residual(ksp, x, &r));
    PetscCall(VecNorm(r, NORM_2, &residual));
    PetscCall(VecNorm(ksp->vec_rhs, NORM_2, &load));
    PetscCall(VecDestroy(&r));
    *is_solution = residual <= slack * tolerance * load;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode report(PC pc, const saamg_solver *solver, int status)
{
    Plugin *plugin = pc->data;
    const saamg_statistics *s = saamg_solver_statistics(solver);
    PetscFunctionBegin;
    plugin->stalls++;
    if (status == SAAMG_OK)
        PetscCall(
            PetscSNPrintf(plugin->outcome, MESSAGE_SIZE, "remedy %s, in %.0f iterations",
                          method_is(s, "direct") ? "direct" : statistic_text(s, "recovery", 0),
                          statistic_number(s, "iterations", 0)));
    else
        PetscCall(PetscSNPrintf(plugin->outcome, MESSAGE_SIZE, "no solution: %s",
                                saamg_context_message(plugin->context)));
    PetscCall(PetscInfo(pc, "stalled; %s\n", plugin->outcome));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Only a factor is a linear map. That of a singular matrix would refuse a residual whose rounding
 * is out of balance. */
static bool may_precondition(const saamg_solver *solver, int status)
{
    const saamg_statistics *s = saamg_solver_statistics(solver);
    return (status == SAAMG_OK || status == SAAMG_NOT_CONVERGED) && method_is(s, "direct") &&
           statistic_number(s, "singular", 0) == 0;
}

/* A failure is none of the KSP's, which may bear a matrix that CG does not. */
PetscErrorCode rescue_try(KSP ksp, PetscReal reduction, PetscInt limit, Rescue *rescue)
{
    Plugin *plugin = ksp->pc->data;
    int digits = (int)fmin(ceil(-log10(fmin(reduction, 1))) + MARGIN, MOST_DIGITS);
    bool is_solution = false;
    PetscFunctionBegin;
    int status = saamg_solver_create(plugin->matrix, plugin->options, &rescue->factor);
    if (status == SAAMG_OK) {
        PetscCall(aim(plugin, rescue->factor, digits, (int)PetscMin(limit, MOST_ITERATIONS)));
        PetscCall(VecDuplicate(ksp->vec_sol, &rescue->solution));
        PetscCall(solve(ksp, rescue->factor, rescue->solution, &status));
    }
    PetscCall(report(ksp->pc, rescue->factor, status));
    if (status == SAAMG_OK) {
        double reached = statistic_number(saamg_solver_statistics(rescue->factor), "residual", 0);
        PetscCall(verify(ksp, rescue->solution, fmax(reached, pow(10, -digits)), &is_solution));
    }
    if (!is_solution)
        PetscCall(VecDestroy(&rescue->solution));
    if (!may_precondition(rescue->factor, status)) {
        saamg_solver_destroy(rescue->factor);
        rescue->factor = NULL;
    }
    plugin->is_just_slow = !rescue->solution && !rescue->factor;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode rescue_adopt(KSP ksp, Rescue *rescue)
{
    Plugin *plugin = ksp->pc->data;
    PetscFunctionBegin;
    if (rescue->solution)
        PetscCall(VecCopy(rescue->solution, ksp->vec_sol));
    if (rescue->factor) {
        saamg_hierarchy_destroy(plugin->hierarchy);
        plugin->hierarchy = NULL;
        plugin->factor = rescue->factor;
        rescue->factor = NULL;
        PetscCall(aim(plugin, plugin->factor, FACTOR_DIGITS, FACTOR_ITERATIONS));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode rescue_release(Rescue *rescue)
{
    PetscFunctionBegin;
    saamg_solver_destroy(rescue->factor);
    PetscCall(VecDestroy(&rescue->solution));
    PetscFunctionReturn(PETSC_SUCCESS);
}
