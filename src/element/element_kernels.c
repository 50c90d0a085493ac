#include "element/lanes.h"
#include "sparse/block.h"

#include <string.h>

/* Kept out of line, so that each formula has the registers to itself. */
static __attribute__((noinline)) void forces(int type, const Number *property, const Number *x,
                                             const Number *u, Number *restrict f)
{
    element_forces(type, property, x, u, f);
}

/* The lanes past a group's end repeat its last element, and are not added back. */
KERNEL void gather_corners(const Group *group, int corners, int64_t first, int size, int stride,
                           const double *nodal, Number *values)
{
    const int32_t *node[LANES];
    UNROLLED_FOR (int lane = 0; lane < LANES; lane++)
        node[lane] = group->node + MIN(first + lane, group->count - 1) * corners;
    for (int a = 0; a < corners; a++) {
        const double *start[LANES];
        UNROLLED_FOR (int lane = 0; lane < LANES; lane++)
            start[lane] = nodal + (int64_t)stride * node[lane][a];
        gather_node(start, size, values + a * size);
    }
}

KERNEL void add_to_corners(const Group *group, int corners, int64_t first, int size, int stride,
                           const Number *values, double *nodal)
{
    int lanes = (int)MIN(LANES, group->count - first);
#ifdef __AVX512F__
    if (size == 3 && stride == 4 && corners <= 8) {
        Number nodes[8][4];
        for (int a = 0; a < corners; a++)
            transpose_halves((Number[4]){values[3 * a], values[3 * a + 1], values[3 * a + 2]},
                             nodes[a]);
        const int32_t *node = group->node + first * corners;
        for (int lane = 0; lane < lanes; lane++) {
            const Doubles4 *own = (const Doubles4 *)&nodes[0][lane % 4] + lane / 4;
            UNROLLED_FOR (int a = 0; a < corners; a++)
                ((Doubles4 *)nodal)[*node++] += own[a * 8];
        }
        return;
    }
#endif
    for (int lane = 0; lane < lanes; lane++)
        UNROLLED_FOR (int a = 0; a < corners; a++) {
            double *node = nodal + (int64_t)stride * group->node[(first + lane) * corners + a];
            UNROLLED_FOR (int i = 0; i < size; i++)
                node[i] += values[a * size + i][lane];
        }
}

/* Asks for the next elements' nodes while a long formula runs. Neighbours share cache lines. */
KERNEL void prefetch_corners(const Group *group, Shape shape, int64_t first, const double *xyz,
                             int stride, const double *u, const double *f)
{
    for (int64_t e = first + 1; e < MIN(first + LANES, group->count); e += 2) {
        const int32_t *node = group->node + e * shape.corners;
        __builtin_prefetch(node + 4 * LANES * shape.corners);
        UNROLLED_FOR (int a = 0; a < shape.corners; a++) {
            __builtin_prefetch(xyz + (int64_t)node[a] * shape.dim);
            __builtin_prefetch(u + (int64_t)node[a] * stride);
            __builtin_prefetch(f + (int64_t)node[a] * stride, 1);
        }
    }
}

KERNEL void add_built_in(int type, const Group *group, const double *xyz, int stride,
                         const double *u, double *f)
{
    Shape shape = shape_of(type);
    Number property[MAX_PROPERTIES], x[BUILT_IN_ORDER], motion[BUILT_IN_ORDER],
        force[BUILT_IN_ORDER];
    for (int64_t first = 0; first < group->count; first += LANES) {
        if (first == 0 || !group->is_shared) {
            const double *set[LANES];
            for (int lane = 0; lane < LANES; lane++)
                set[lane] = group_set(group, MIN(first + lane, group->count - 1));
            for (int k = 0; k < shape.width; k++)
                property[k] = gather(set, k);
        }
        gather_corners(group, shape.corners, first, shape.dim, shape.dim, xyz, x);
        gather_corners(group, shape.corners, first, shape.dofs, stride, u, motion);
        if (type == SAAMG_HEXAHEDRON)
            prefetch_corners(group, shape, first + LANES, xyz, stride, u, f);
        forces(group->type, property, x, motion, force);
        add_to_corners(group, shape.corners, first, shape.dofs, stride, force, f);
    }
}

KERNEL void add_shared_matrix(int dofs, const Group *group, int stride, const double *u, double *f)
{
    int corners = group->shape.corners, order = corners * dofs;
    Number motion[MAX_ORDER], force[MAX_ORDER], factor = {0};
    for (int64_t first = 0; first < group->count; first += LANES) {
        gather_corners(group, corners, first, dofs, stride, u, motion);
        for (int lane = 0; lane < LANES; lane++)
            factor[lane] = group->factor[MIN(first + lane, group->count - 1)];
        for (int row = 0; row < order; row += dofs) {
            Number sum[MAX_BLOCK] = {0};
            for (int q = 0; q < order; q++)
                UNROLLED_FOR (int i = 0; i < dofs; i++)
                    sum[i] += group->set[q * order + row + i] * motion[q];
            UNROLLED_FOR (int i = 0; i < dofs; i++)
                force[row + i] = factor * sum[i];
        }
        add_to_corners(group, corners, first, dofs, stride, force, f);
    }
}

/* Reading the matrices is the whole cost here, so the lanes run along their rows. */
static void add_own_matrices(const Group *group, int stride, const double *u, double *f)
{
    int corners = group->shape.corners, dofs = group->shape.dofs, order = corners * dofs;
    double force[MAX_ORDER];
    for (int64_t e = 0; e < group->count; e++) {
        const int32_t *node = group->node + e * corners;
        const double *row = group_set(group, e);
        memset(force, 0, (size_t)order * sizeof *force);
        for (int a = 0; a < corners; a++)
            for (int i = 0; i < dofs; i++, row += order) {
                double motion = group->factor[e] * u[(int64_t)node[a] * stride + i];
#pragma omp simd
                for (int p = 0; p < order; p++)
                    force[p] += row[p] * motion;
            }
        for (int a = 0; a < corners; a++)
            for (int i = 0; i < dofs; i++)
                f[(int64_t)node[a] * stride + i] += force[a * dofs + i];
    }
}

static void add_forces(const Group *group, const double *xyz, int stride, const double *u,
                       double *f)
{
    if (group->type == GIVEN_MATRICES && !group->is_shared)
        add_own_matrices(group, stride, u, f);
    else if (group->type == GIVEN_MATRICES && group->shape.dofs == 3)
        add_shared_matrix(3, group, stride, u, f);
    else if (group->type == GIVEN_MATRICES)
        add_shared_matrix(group->shape.dofs, group, stride, u, f);
    else if (group->type == SAAMG_BEAM)
        add_built_in(SAAMG_BEAM, group, xyz, stride, u, f);
    else if (group->type == SAAMG_HEXAHEDRON)
        add_built_in(SAAMG_HEXAHEDRON, group, xyz, stride, u, f);
    else if (group->type == SAAMG_TETRAHEDRON)
        add_built_in(SAAMG_TETRAHEDRON, group, xyz, stride, u, f);
    else
        add_built_in(SAAMG_TRIANGLE_PLANE_STRAIN, group, xyz, stride, u, f);
}

const ElementKernels ISA_NAME(element_kernels) = {add_forces};
