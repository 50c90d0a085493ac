/* The life of the preconditioner: registration, application and clean-up. */
#include "plugin.h"

#include <petsc/private/kspimpl.h>

static PetscErrorCode precondition(const Plugin *plugin, Vec r, Vec z, int *status)
{
    const PetscScalar *residual;
    PetscScalar *correction;
    PetscFunctionBegin;
    PetscCall(VecGetArrayRead(r, &residual));
    PetscCall(VecGetArrayWrite(z, &correction));
    *status = plugin->factor ? saamg_solver_solve(plugin->factor, residual, correction)
                             : saamg_hierarchy_apply(plugin->hierarchy, residual, correction);
    PetscCall(VecRestoreArrayWrite(z, &correction));
    PetscCall(VecRestoreArrayRead(r, &residual));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A KSP learns of a failure, and of a residual that is not finite, through its next norm. */
static PetscErrorCode apply(PC pc, Vec r, Vec z)
{
    Plugin *plugin = pc->data;
    PetscFunctionBegin;
    if (plugin_statistics(plugin)) {
        int status = SAAMG_OK;
        PetscCall(precondition(plugin, r, z, &status));
        if (status == SAAMG_ERROR_INPUT)
            PetscCall(VecCopy(r, z));
        else if (status != SAAMG_NOT_CONVERGED) /* a factor at the limit of rounding still serves */
            PetscCall(failure_note(pc, status));
    }
    if (!plugin_statistics(plugin))
        PetscCall(failure_flag(pc, z));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* For values that were changed in place, a KSP leaves the set-up to the first application, and by
 * then has gone by the failed reason of the old values. */
static PetscErrorCode before_solve(PC pc, KSP ksp, Vec b, Vec x)
{
    PetscFunctionBegin;
    (void)b, (void)x;
    PetscCall(PCSetUp(pc));
    ksp->reason = pc->failedreason ? KSP_DIVERGED_PC_FAILED : KSP_CONVERGED_ITERATING;
    PetscCall(stall_arm(pc, ksp));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode after_solve(PC pc, KSP ksp, Vec b, Vec x)
{
    PetscFunctionBegin;
    (void)b, (void)x;
    stall_disarm(pc, ksp);
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode set_coordinates(PC pc, PetscInt dim, PetscInt count, PetscReal *xyz)
{
    Plugin *plugin = pc->data;
    Coordinates *given = &plugin->given;
    PetscBool same = PETSC_FALSE;
    PetscFunctionBegin;
    PetscCheck(dim >= 1 && dim <= 3 && count >= 0 && (xyz || count == 0), PETSC_COMM_SELF,
               PETSC_ERR_ARG_WRONG, "saamg: coordinates need an array, and 1 to 3 dimensions");
    size_t length = (size_t)dim * (size_t)count;
    if (dim == given->dim && count == given->count)
        PetscCall(PetscArraycmp(given->xyz, xyz, length, &same));
    if (same)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(PetscFree(given->xyz));
    *given = (Coordinates){0};
    PetscCall(PetscMalloc1(length, &given->xyz));
    PetscCall(PetscArraycpy(given->xyz, xyz, length));
    given->dim = dim;
    given->count = count;
    plugin->is_stale = true;
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode reset(PC pc)
{
    Plugin *plugin = pc->data;
    PetscFunctionBegin;
    setup_release(plugin);
    PetscCall(PetscFree(plugin->given.xyz));
    plugin->given = (Coordinates){0};
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode destroy(PC pc)
{
    Plugin *plugin = pc->data;
    PetscFunctionBegin;
    PetscCall(reset(pc));
    saamg_options_destroy(plugin->options);
    saamg_context_destroy(plugin->context);
    PetscCall(PetscFree(plugin->settings));
    PetscCall(PetscFree(pc->data));
    PetscCall(PetscObjectComposeFunction((PetscObject)pc, "PCSetCoordinates_C", NULL));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static void log_line(void *pc, const char *line)
{
    (void)pc, (void)line; /* PetscInfo may be configured away */
    (void)PetscInfo((PC)pc, "%s\n", line);
}

static PetscErrorCode create(PC pc)
{
    Plugin *plugin;
    PetscFunctionBegin;
    PetscCall(PetscNew(&plugin));
    pc->data = plugin;
    pc->ops->destroy = destroy;
    plugin->comm = PetscObjectComm((PetscObject)pc);
    PetscCall(plugin_check(plugin, saamg_context_create_mpi(plugin->comm, &plugin->context)));
    PetscCall(plugin_check(plugin, saamg_context_set_log(plugin->context, log_line, pc)));
    PetscCall(options_create(plugin));
    pc->ops->setfromoptions = options_read;
    pc->ops->setup = setup_update;
    pc->ops->presolve = before_solve;
    pc->ops->postsolve = after_solve;
    pc->ops->apply = pc->ops->applytranspose = apply;
    pc->ops->view = plugin_view;
    pc->ops->reset = reset;
    PetscCall(PetscObjectComposeFunction((PetscObject)pc, "PCSetCoordinates_C", set_coordinates));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc calls the function of this name when it opens libsaamg_petsc.so. */
SAAMG_API PetscErrorCode PetscDLLibraryRegister_saamg_petsc(void);
PetscErrorCode PetscDLLibraryRegister_saamg_petsc(void)
{
    PetscFunctionBegin;
    PetscCall(PCRegister("saamg", create));
    PetscFunctionReturn(PETSC_SUCCESS);
}
