/* Matrices that are given as a mesh, or as the caller's own operator. */
#include "api/decomposition.h"

#include "element/inspection.h"
#include "element/mesh_system.h"
#include "import/callback.h"

#include <string.h>

static void forget_mesh(saamg_matrix *matrix)
{
    pool_release(&matrix->mesh_pool);
    matrix->mesh = (Mesh){0};
}

static int add(saamg_matrix *matrix, const Addition *addition, const char *values_name)
{
    const System *system = &matrix->system;
    Env *env = system->comm->env;
    TRY(require_format(env, addition->format));
    TRY(require_count(env, addition->count));
    TRY(require_array(env, addition->nodes, addition->count, "nodes"));
    TRY(require_array(env, addition->values, addition->count, values_name));
    if (addition->shape.dofs > system->space->unknowns.block)
        return FAIL(env, SAAMG_ERROR_ARGUMENT,
                    "these elements need %d unknowns a node, but the matrix has %d",
                    addition->shape.dofs, system->space->unknowns.block);
    matrix->mesh.rank = system->comm->rank;
    return mesh_add(&matrix->mesh, &matrix->mesh_pool, addition,
                    system->space->unknowns.count / system->space->unknowns.block);
}

static int end_addition(saamg_matrix *matrix, int status)
{
    if (status != SAAMG_OK)
        forget_mesh(matrix);
    return defer_failure(&matrix->mesh_failure, &matrix->handle.context->env, status);
}

static int add_built_in(saamg_matrix *matrix, Addition addition)
{
    if (addition.type < 0 || addition.type >= GIVEN_MATRICES)
        return FAIL(&matrix->handle.context->env, SAAMG_ERROR_ARGUMENT,
                    "%d is not a saamg_element_type", addition.type);
    addition.shape = shape_of(addition.type);
    return add(matrix, &addition, "properties");
}

int saamg_matrix_add_mesh(saamg_matrix *matrix, int format, int type, int64_t count,
                          const void *nodes, int64_t sets, const double *properties)
{
    if (!matrix)
        return SAAMG_ERROR_ARGUMENT;
    Addition addition = {format, type, {0}, count, sets, nodes, properties};
    return end_addition(matrix, LOCAL(matrix->handle.context, add_built_in(matrix, addition)));
}

static int add_given(saamg_matrix *matrix, Addition addition)
{
    Env *env = &matrix->handle.context->env;
    Shape *shape = &addition.shape;
    int64_t order = (int64_t)shape->corners * shape->dofs;
    if (shape->corners < 1 || shape->dofs < 1)
        return FAIL(env, SAAMG_ERROR_ARGUMENT, "an element cannot have %d corners of %d unknowns",
                    shape->corners, shape->dofs);
    if (order > MAX_ORDER)
        return FAIL(env, SAAMG_ERROR_LIMIT,
                    "an element of a mesh may have at most %d unknowns, not %lld", MAX_ORDER,
                    (long long)order);
    shape->width = (int)(order * order);
    return add(matrix, &addition, "matrices");
}

int saamg_matrix_add_mesh_matrices(saamg_matrix *matrix, int format, int corners, int block,
                                   int64_t count, const void *nodes, int64_t sets,
                                   const double *matrices, const double *factors)
{
    if (!matrix)
        return SAAMG_ERROR_ARGUMENT;
    Addition addition = {format,   GIVEN_MATRICES, {corners, 0, block}, count, sets, nodes,
                         matrices, factors};
    return end_addition(matrix, LOCAL(matrix->handle.context, add_given(matrix, addition)));
}

static int use_mesh(saamg_matrix *matrix, int storage)
{
    Comm *comm = matrix->system.comm;
    TRY(raise_failure(&matrix->mesh_failure, comm->env));
    if (storage != SAAMG_MATRIX_FREE && storage != SAAMG_ASSEMBLED)
        return FAIL(comm->env, SAAMG_ERROR_ARGUMENT, "%d is not a saamg_storage", storage);
    TRY(comm_require_same(comm, "the storage", storage));
    return system_set_mesh(&matrix->system, &matrix->mesh, &matrix->mesh_pool,
                           storage == SAAMG_ASSEMBLED);
}

int saamg_matrix_use_mesh(saamg_matrix *matrix, int storage)
{
    if (!matrix)
        return SAAMG_ERROR_ARGUMENT;
    int status = COLLECTIVE(matrix->handle.context, use_mesh(matrix, storage));
    forget_mesh(matrix);
    return status;
}

static int find_stresses(const System *system, const double *u, double *strains, double *stresses)
{
    SCOPED Pool scratch = {system->comm->env};
    const Mesh *mesh = system->mesh;
    if (!mesh)
        return FAIL(scratch.env, SAAMG_ERROR_ARGUMENT, "the matrix was not given as a mesh");
    TRY(require_vector(system, u, "u"));
    int b = mesh->block;
    double *extended;
    TRY(NEW(&scratch, extended, (int64_t)halo_extent(mesh->halo) * b));
    for (int64_t k = 0; k < system->space->unknowns.count / b; k++)
        memcpy(extended + numbering_local(&system->space->numbering, (int32_t)(k * b)), u + k * b,
               (size_t)b * sizeof *u);
    mesh_stresses(mesh, extended, strains, stresses);
    return SAAMG_OK;
}

int saamg_matrix_stresses(saamg_matrix *matrix, const double *u, double *strains, double *stresses)
{
    return matrix
               ? LOCAL(matrix->handle.context, find_stresses(&matrix->system, u, strains, stresses))
               : SAAMG_ERROR_ARGUMENT;
}

static int set_operator(saamg_matrix *matrix, saamg_operator_fn apply, void *data,
                        const double *diagonal)
{
    System *system = &matrix->system;
    if (!apply)
        return FAIL(system->comm->env, SAAMG_ERROR_ARGUMENT, "the argument \"apply\" is NULL");
    TRY(matrix_recall_values(matrix, &matrix->system));
    return system_set_callback(system, apply, data, diagonal);
}

int saamg_matrix_set_operator(saamg_matrix *matrix, saamg_operator_fn apply, void *data,
                              const double *diagonal)
{
    return ON_HANDLE(matrix, set_operator(matrix, apply, data, diagonal));
}
