/* What the library learns about the nodes: their size, their coordinates, the near null space. */
#include "plugin.h"

PetscErrorCode modes_find_block(const Plugin *plugin, Mat mat, MatNullSpace space, PetscInt *block)
{
    PetscInt rows, points = plugin->given.count, count = 0;
    const Vec *vectors;
    PetscFunctionBegin;
    PetscCall(MatGetBlockSize(mat, block));
    if (*block > 1)
        PetscFunctionReturn(PETSC_SUCCESS);
    /* Many programs never tell the Mat its block size. */
    PetscCall(MatGetSize(mat, &rows, NULL));
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &points, 1, MPIU_INT, MPI_SUM, plugin->comm));
    if (space)
        PetscCall(MatNullSpaceGetVecs(space, NULL, &count, &vectors));
    if (points > 0 && points < rows && rows % points == 0)
        *block = rows / points;
    else if (count > 0)
        PetscCall(VecGetBlockSize(vectors[0], block));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc's callers give a point for each node, or for each unknown. */
static PetscErrorCode give_coordinates(const Plugin *plugin, PetscInt rows, int *status)
{
    const Coordinates *given = &plugin->given;
    PetscInt nodes = rows / plugin->block, dim = given->dim;
    PetscReal *xyz;
    int fits = given->count == nodes || given->count == rows;
    PetscFunctionBegin;
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &fits, 1, MPI_INT, MPI_MIN, plugin->comm));
    PetscCheck(fits, plugin->comm, PETSC_ERR_ARG_SIZ,
               "saamg: on each rank, PCSetCoordinates needs a point for each node of %" PetscInt_FMT
               " unknowns, or for each unknown",
               plugin->block);
    int64_t stride = given->count == nodes ? dim : dim * plugin->block;
    PetscCall(PetscMalloc1((int64_t)nodes * dim, &xyz));
    for (int64_t i = 0; i < nodes; i++)
        PetscCall(PetscArraycpy(xyz + i * dim, given->xyz + i * stride, dim));
    *status = saamg_matrix_set_coordinates(plugin->matrix, (int)dim, xyz);
    PetscCall(PetscFree(xyz));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode give_vectors(const Plugin *plugin, PetscInt rows, MatNullSpace space)
{
    PetscBool has_constant;
    PetscInt count;
    const Vec *vectors;
    PetscScalar *table;
    PetscFunctionBegin;
    PetscCall(MatNullSpaceGetVecs(space, &has_constant, &count, &vectors));
    PetscCall(PetscMalloc1((int64_t)rows * (count + 1), &table));
    for (int64_t m = 0; m < count; m++) {
        const PetscScalar *values;
        PetscCall(VecGetArrayRead(vectors[m], &values));
        PetscCall(PetscArraycpy(table + m * rows, values, rows));
        PetscCall(VecRestoreArrayRead(vectors[m], &values));
    }
    for (PetscInt i = 0; i < rows; i++)
        table[(int64_t)count * rows + i] = 1;
    int status =
        saamg_matrix_set_near_nullspace(plugin->matrix, (int)count + (has_constant ? 1 : 0), table);
    PetscCall(PetscFree(table));
    PetscCall(plugin_check(plugin, status));
    PetscFunctionReturn(PETSC_SUCCESS);
}

/* Coordinates say more than their modes do, so they are preferred where they can be had. */
static PetscErrorCode give_space(Plugin *plugin, PetscInt rows, MatNullSpace space)
{
    PetscReal *xyz = NULL;
    bool is_rigid = false;
    PetscFunctionBegin;
    if (!plugin->given.dim)
        PetscCall(rigid_body_recover(space, plugin->block, &xyz, &is_rigid));
    if (is_rigid) {
        int status = saamg_matrix_set_coordinates(plugin->matrix, (int)plugin->block, xyz);
        PetscCall(PetscFree(xyz));
        PetscCall(plugin_check(plugin, status));
        plugin->modes_source = "coordinates recovered from the near null space";
    } else {
        PetscCall(give_vectors(plugin, rows, space));
        plugin->modes_source = "the vectors of the near null space";
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode modes_give(Plugin *plugin, Mat mat, MatNullSpace space)
{
    PetscInt rows;
    PetscFunctionBegin;
    PetscCall(MatGetLocalSize(mat, &rows, NULL));
    plugin->modes_source = "constants, for want of coordinates or a near null space";
    if (plugin->given.dim) {
        int status;
        PetscCall(give_coordinates(plugin, rows, &status));
        /* Nodes of a kind with no known rigid-body modes can do with the vectors alone. */
        if (!space || status != SAAMG_ERROR_ARGUMENT)
            PetscCall(plugin_check(plugin, status));
        plugin->modes_source = "PCSetCoordinates";
    }
    if (space)
        PetscCall(give_space(plugin, rows, space));
    PetscFunctionReturn(PETSC_SUCCESS);
}
