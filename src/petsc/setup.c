/* PCSetUp: a whole build, or a refresh for new values. */
#include "plugin.h"

const saamg_statistics *plugin_statistics(const Plugin *plugin)
{
    return plugin->factor      ? saamg_solver_statistics(plugin->factor)
           : plugin->hierarchy ? saamg_hierarchy_statistics(plugin->hierarchy)
                               : NULL;
}

void setup_release(Plugin *plugin)
{
    saamg_solver_destroy(plugin->factor);
    saamg_hierarchy_destroy(plugin->hierarchy);
    saamg_matrix_destroy(plugin->matrix);
    plugin->factor = NULL;
    plugin->hierarchy = NULL;
    plugin->matrix = NULL;
}

static PetscErrorCode build(Plugin *plugin, Mat mat, MatNullSpace space, int *status)
{
    PetscInt rows;
    PetscFunctionBegin;
    setup_release(plugin);
    PetscCall(MatGetLocalSize(mat, &rows, NULL));
    PetscCall(modes_find_block(plugin, mat, space, &plugin->block));
    *status = saamg_matrix_create(plugin->context, rows, (int)plugin->block, &plugin->matrix);
    if (*status == SAAMG_OK)
        *status = saamg_matrix_prepare(plugin->matrix, plugin->options);
    if (*status == SAAMG_OK)
        PetscCall(rows_give(plugin, mat, status));
    if (*status != SAAMG_OK)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(modes_give(plugin, mat, space));
    *status = saamg_hierarchy_create(plugin->matrix, plugin->options, &plugin->hierarchy);
    plugin->builds += *status == SAAMG_OK;
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A solver that goes back to multigrid is no longer a linear map, so the cycle returns. */
static int update_factor(Plugin *plugin, int reuse)
{
    int status = saamg_solver_update(plugin->factor, reuse);
    if (status != SAAMG_OK || method_is(plugin_statistics(plugin), "direct"))
        return status;
    saamg_solver_destroy(plugin->factor);
    plugin->factor = NULL;
    return saamg_hierarchy_create(plugin->matrix, plugin->options, &plugin->hierarchy);
}

static PetscErrorCode refresh(Plugin *plugin, Mat mat, MatNullSpace space, int *status)
{
    int reuse = plugin->always_rebuild ? SAAMG_REBUILD : SAAMG_REFRESH;
    PetscFunctionBegin;
    PetscCall(rows_give(plugin, mat, status));
    if (*status == SAAMG_ERROR_MISMATCH) {
        /* Not every type of Mat counts the changes of its pattern. */
        PetscCall(build(plugin, mat, space, status));
    } else if (*status == SAAMG_OK) {
        *status = plugin->factor ? update_factor(plugin, reuse)
                                 : saamg_hierarchy_update(plugin->hierarchy, reuse);
        *(reuse == SAAMG_REBUILD ? &plugin->builds : &plugin->refreshes) += *status == SAAMG_OK;
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode setup_update(PC pc)
{
    Plugin *plugin = pc->data;
    MatNullSpace space;
    PetscObjectId modes_id = 0;
    int status;
    PetscFunctionBegin;
    pc->failedreason = plugin->failed_reason = PC_NOERROR;
    PetscCall(space_find(pc, &space, &plugin->modes_are_dms));
    if (space)
        PetscCall(PetscObjectGetId((PetscObject)space, &modes_id));
    int is_new = !plugin_statistics(plugin) || plugin->is_stale ||
                 pc->flag != SAME_NONZERO_PATTERN || modes_id != plugin->modes_id;
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &is_new, 1, MPI_INT, MPI_MAX, plugin->comm));
    plugin->is_stale = plugin->is_just_slow = false;
    plugin->modes_id = modes_id;
    PetscCall((is_new ? build : refresh)(plugin, pc->pmat, space, &status));
    PetscCall(failure_note(pc, status));
    PetscFunctionReturn(PETSC_SUCCESS);
}
