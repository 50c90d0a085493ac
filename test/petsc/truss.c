#include "truss.h"

#include <math.h>

static int extent(const Shape *shape, int d)
{
    return d >= shape->dim ? 1 : shape->side ? shape->side : d == 0 ? 40 : 5;
}

static int node_count(const Shape *shape)
{
    return extent(shape, 0) * extent(shape, 1) * extent(shape, 2);
}

/* The last direction runs fastest. */
static void locate(const Shape *shape, int node, int *cell, double *point)
{
    for (int d = shape->dim - 1, rest = node; d >= 0; rest /= extent(shape, d--)) {
        cell[d] = rest % extent(shape, d);
        point[d] = cell[d] + 0.2 * sin(3.0 * node + d);
    }
}

/* The node in one of the 27 directions from a cell, or -1. */
static int neighbour(const Shape *shape, const int *cell, int direction)
{
    int node = 0;
    for (int d = 0; d < 3; d++, direction /= 3) {
        int at = cell[d] + direction % 3 - 1;
        if (at < 0 || at >= extent(shape, d))
            return -1;
        node = node * extent(shape, d) + at;
    }
    return node;
}

static double bar_stiffness(const Shape *shape, int node, int other)
{
    double chance = fmod(1e4 * fabs(sin((node + 1.0) * (other + 1.0))), 1);
    return shape->contrast > 0 && chance < 0.2 ? shape->contrast : 1;
}

/* The rows of one node: a bar to each neighbour, and springs to the ground at x = 0. */
static PetscErrorCode add_node(const Shape *shape, int node, Mat stiffness)
{
    int dim = shape->dim, cell[3] = {0}, other_cell[3] = {0};
    double point[3] = {0}, other_point[3] = {0};
    locate(shape, node, cell, point);
    for (int direction = 0; direction < 27; direction++) {
        double bar[3] = {0}, square = 0;
        int other = neighbour(shape, cell, direction);
        if (other < 0 || other == node)
            continue;
        locate(shape, other, other_cell, other_point);
        for (int d = 0; d < dim; d++) {
            bar[d] = other_point[d] - point[d];
            square += bar[d] * bar[d];
        }
        for (int e = 0; e < dim * dim; e++) {
            int a = e / dim, b = e % dim;
            double value = bar_stiffness(shape, node, other) * (bar[a] * bar[b] / square);
            PetscCall(MatSetValue(stiffness, node * dim + a, node * dim + b, value, ADD_VALUES));
            PetscCall(MatSetValue(stiffness, node * dim + a, other * dim + b, -value, ADD_VALUES));
        }
    }
    for (int d = 0; cell[0] == 0 && d < dim; d++)
        PetscCall(MatSetValue(stiffness, node * dim + d, node * dim + d, 10, ADD_VALUES));
    return 0;
}

static PetscErrorCode create_matrix(const Shape *shape, PetscInt rows, Mat *stiffness)
{
    PetscInt block = shape->hides_block ? 1 : shape->dim, *lengths;
    PetscCall(MatCreate(PETSC_COMM_WORLD, stiffness));
    PetscCall(MatSetSizes(*stiffness, rows, rows, PETSC_DETERMINE, PETSC_DETERMINE));
    PetscCall(MatSetType(*stiffness, shape->type ? shape->type : MATAIJ));
    PetscCall(PetscMalloc1(rows + 1, &lengths));
    for (PetscInt i = 0; i < rows; i++)
        lengths[i] = 27 * shape->dim / block;
    PetscCall(MatXAIJSetPreallocation(*stiffness, block, lengths, lengths, lengths, lengths));
    PetscCall(MatSetOption(*stiffness, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
    return PetscFree(lengths);
}

PetscErrorCode truss_create(Shape shape, Truss *truss)
{
    int rank, ranks, dim = shape.dim;
    PetscScalar *xyz;
    PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
    PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
    int skipped = shape.skips_rank && ranks > 1;
    int first = node_count(&shape) * PetscMax(rank - skipped, 0) / (ranks - skipped);
    int end = node_count(&shape) * (rank + 1 - skipped) / (ranks - skipped);
    PetscInt rows = dim * (end - first);

    PetscCall(create_matrix(&shape, rows, &truss->stiffness));
    PetscCall(VecCreate(PETSC_COMM_WORLD, &truss->xyz));
    PetscCall(VecSetSizes(truss->xyz, rows, PETSC_DETERMINE));
    PetscCall(VecSetBlockSize(truss->xyz, dim));
    PetscCall(VecSetType(truss->xyz, VECSTANDARD));
    PetscCall(VecGetArray(truss->xyz, &xyz));
    for (int node = first; node < end; node++) {
        int cell[3];
        double *point = xyz + (int64_t)(node - first) * dim;
        locate(&shape, node, cell, point);
        point[dim - 1] *= shape.thickness > 0 ? shape.thickness : 1;
        PetscCall(add_node(&shape, node, truss->stiffness));
    }
    PetscCall(VecRestoreArray(truss->xyz, &xyz));
    PetscCall(VecShift(truss->xyz, shape.origin));
    PetscCall(MatAssemblyBegin(truss->stiffness, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(truss->stiffness, MAT_FINAL_ASSEMBLY));
    PetscCall(MatCreateVecs(truss->stiffness, NULL, &truss->load));
    return VecSet(truss->load, 1);
}

PetscErrorCode truss_destroy(Truss *truss)
{
    PetscCall(MatDestroy(&truss->stiffness));
    PetscCall(VecDestroy(&truss->xyz));
    return VecDestroy(&truss->load);
}
