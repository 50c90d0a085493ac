/* The library's statuses in PETSc's terms: an error, or a failed reason that a caller survives. */
#include "plugin.h"

#include <math.h>

PetscErrorCode plugin_check(const Plugin *plugin, int status)
{
    PetscErrorCode code = PETSC_ERR_LIB;
    PetscFunctionBegin;
    if (status == SAAMG_ERROR_MEMORY)
        code = PETSC_ERR_MEM;
    else if (status == SAAMG_ERROR_UNAVAILABLE || status == SAAMG_ERROR_LIMIT)
        code = PETSC_ERR_SUP;
    else if (status >= SAAMG_ERROR_ARGUMENT && status <= SAAMG_ERROR_MISMATCH)
        code = PETSC_ERR_ARG_WRONG;
    PetscCheck(status == SAAMG_OK, plugin->comm, code, "saamg: %s",
               plugin->context ? saamg_context_message(plugin->context)
                               : saamg_status_text(status));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PCFailedReason reason_for(int status)
{
    switch (status) {
    case SAAMG_ERROR_INDEFINITE:
    case SAAMG_ERROR_SINGULAR:
        return PC_FACTOR_NUMERIC_ZEROPIVOT;
    case SAAMG_ERROR_INPUT:
    case SAAMG_ERROR_NOT_SYMMETRIC:
        return PC_FACTOR_OTHER;
    case SAAMG_ERROR_MEMORY:
        return PC_FACTOR_OUTMEMORY;
    default:
        return PC_NOERROR;
    }
}

PetscErrorCode failure_note(PC pc, int status)
{
    Plugin *plugin = pc->data;
    PetscFunctionBegin;
    if (status == SAAMG_OK)
        PetscFunctionReturn(PETSC_SUCCESS);
    pc->failedreason = plugin->failed_reason = reason_for(status);
    PetscCall(PetscStrncpy(plugin->failure, saamg_context_message(plugin->context), MESSAGE_SIZE));
    PetscCall(PetscInfo(pc, "failed: %s\n", plugin->failure));
    bool is_error = plugin->failed_reason == PC_NOERROR || pc->erroriffailure;
    PetscErrorCode error = is_error ? plugin_check(plugin, status) : PETSC_SUCCESS;
    setup_release(plugin);
    PetscCall(error);
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode failure_flag(PC pc, Vec z)
{
    const Plugin *plugin = pc->data;
    PetscScalar *values;
    PetscInt length;
    PetscFunctionBegin;
    PetscCheck(plugin->failed_reason != PC_NOERROR, plugin->comm, PETSC_ERR_ARG_WRONGSTATE,
               "saamg: the last set-up ended in an error");
    pc->failedreason = plugin->failed_reason;
    PetscCall(VecGetLocalSize(z, &length));
    PetscCall(VecGetArrayWrite(z, &values));
    for (PetscInt i = 0; i < length; i++)
        values[i] = INFINITY;
    PetscCall(VecRestoreArrayWrite(z, &values));
    PetscFunctionReturn(PETSC_SUCCESS);
}
