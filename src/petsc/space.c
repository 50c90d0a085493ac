/* Where a program leaves its near null space: on the Mat, or on the first field of a DM. */
#include "plugin.h"

#include <petscdm.h>

enum { MOST_VECTORS = 12 };

static PetscErrorCode check_layout(Mat mat, MatNullSpace space, int *fits)
{
    PetscInt count, rows;
    const Vec *vectors;
    PetscFunctionBegin;
    PetscCall(MatGetLocalSize(mat, &rows, NULL));
    PetscCall(MatNullSpaceGetVecs(space, NULL, &count, &vectors));
    PetscInt length = rows;
    for (PetscInt m = 0; m < count && length == rows; m++)
        PetscCall(VecGetLocalSize(vectors[m], &length));
    *fits = length == rows;
    PetscCallMPI(
        MPI_Allreduce(MPI_IN_PLACE, fits, 1, MPI_INT, MPI_MIN, PetscObjectComm((PetscObject)mat)));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* A DM may describe more or less than this matrix does, so a space that does not fit is no mistake.
 * The constant alone says less than the entries do. */
static PetscErrorCode query_field(DM dm, const char *name, Mat mat, MatNullSpace *space)
{
    PetscObject field = NULL, found = NULL;
    PetscInt fields = 0, count;
    PetscBool has_constant;
    int fits;
    PetscFunctionBegin;
    if (dm)
        PetscCall(DMGetNumFields(dm, &fields));
    if (fields > 0)
        PetscCall(DMGetField(dm, 0, NULL, &field));
    if (field)
        PetscCall(PetscObjectQuery(field, name, &found));
    if (!found)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(MatNullSpaceGetVecs((MatNullSpace)found, &has_constant, &count, NULL));
    PetscCall(check_layout(mat, (MatNullSpace)found, &fits));
    if (fits && count > 0 && count + (has_constant ? 1 : 0) <= MOST_VECTORS)
        *space = (MatNullSpace)found;
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode space_find(PC pc, MatNullSpace *space, bool *is_dms)
{
    const Plugin *plugin = pc->data;
    DM dms[2];
    PetscFunctionBegin;
    *is_dms = false;
    PetscCall(MatGetNearNullSpace(pc->pmat, space));
    if (*space) {
        int fits;
        PetscCall(check_layout(pc->pmat, *space, &fits));
        PetscCheck(fits, plugin->comm, PETSC_ERR_ARG_SIZ,
                   "saamg: the near null space is not laid out as the rows of the matrix are");
    }
    if (*space || plugin->given.dim)
        PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(PCGetDM(pc, &dms[0]));
    PetscCall(MatGetDM(pc->pmat, &dms[1]));
    for (int k = 0; k < 4 && !*space; k++)
        PetscCall(query_field(dms[k / 2], k % 2 ? "nullspace" : "nearnullspace", pc->pmat, space));
    *is_dms = *space != NULL;
    PetscFunctionReturn(PETSC_SUCCESS);
}
