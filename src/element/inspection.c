#include "element/inspection.h"

#include "base/parallel.h"
#include "element/element_kernels.h"
#include "element/scalar.h"
#include "space/format.h"

#include <string.h>

/* An element has no size if its edges span less than this share of what they could. */
#define FLATTEST 1e-12

static void gather(const Group *group, int64_t element, int size, int stride, const double *nodal,
                   double *values)
{
    for (int a = 0; a < group->shape.corners; a++)
        memcpy(values + a * size,
               nodal + (int64_t)group->node[element * group->shape.corners + a] * stride,
               (size_t)size * sizeof *values);
}

/* A solid's slopes at each of its Gauss points; returns how many there are. */
static int slopes_of(Shape shape, const double *nodal, Slopes *slopes)
{
    if (shape.corners < 8) {
        simplex_slopes(shape.dim == 2 ? 2 : 3, nodal, slopes);
        return 1;
    }
    HexSlopes all;
    hex_slopes(nodal, &all);
    for (int point = 0; point < 8; point++)
        slopes_at_point(&all, point, &slopes[point]);
    return 8;
}

KERNEL const char *fault_at_point(int dim, const Slopes *dx)
{
    Slopes dual;
    double determinant = cofactors(dim, dx, &dual), most = 1;
    UNROLLED_FOR (int r = 0; r < dim; r++)
        most *= dot3(dx->along[r], dx->along[r]);
    if (!(fabs(determinant) > FLATTEST * sqrt(most)))
        return "is degenerate: it has no area or volume";
    return determinant < 0 ? "is inverted; check the order of its corners" : NULL;
}

KERNEL const char *fault_of_solid(Shape shape, const double *x)
{
    Slopes dx = {0};
    HexSlopes all;
    const char *fault = NULL;
    if (shape.corners < 8) {
        simplex_slopes(shape.dim, x, &dx);
        return fault_at_point(shape.dim, &dx);
    }
    hex_slopes(x, &all);
    UNROLLED_FOR (int point = 7; point >= 0; point--) {
        slopes_at_point(&all, point, &dx);
        fault = fault ? fault : fault_at_point(3, &dx);
    }
    return fault;
}

static const char *fault_of_beam(const double *property, const double *x)
{
    const double chord[] = {x[3] - x[0], x[4] - x[1], x[5] - x[2]}, *y = property + BEAM_Y;
    double normal[3];
    cross3(chord, y, normal);
    if (!(dot3(chord, chord) > 0))
        return "is degenerate: it has no length";
    if (!(dot3(normal, normal) > FLATTEST * dot3(chord, chord) * dot3(y, y)))
        return "is degenerate: its orientation vector is zero or lies along it";
    return NULL;
}

typedef struct Inspection {
    const Mesh *mesh;
    const Group *group;
    int64_t first; /* its first element in the mesh */
} Inspection;

KERNEL int check_type(int type, const Range *elements, const Inspection *in)
{
    const Mesh *mesh = in->mesh;
    const Group *group = in->group;
    Shape shape = shape_of(type);
    for (int64_t e = elements->first; e < elements->end; e++) {
        double x[BUILT_IN_ORDER];
        UNROLLED_FOR (int a = 0; a < shape.corners; a++)
            UNROLLED_FOR (int i = 0; i < shape.dim; i++)
                x[a * shape.dim + i] =
                    mesh->xyz[(int64_t)group->node[e * shape.corners + a] * shape.dim + i];
        const char *fault =
            type == SAAMG_BEAM ? fault_of_beam(group_set(group, e), x) : fault_of_solid(shape, x);
        if (fault)
            return FAIL(elements->pool->env, SAAMG_ERROR_INPUT, "element %lld of rank %d %s",
                        as_given(in->first + e, mesh->base), mesh->rank, fault);
    }
    return SAAMG_OK;
}

static int check_elements(const Range *elements, void *data)
{
    int type = ((const Inspection *)data)->group->type;
    return type == SAAMG_BEAM          ? check_type(SAAMG_BEAM, elements, data)
           : type == SAAMG_HEXAHEDRON  ? check_type(SAAMG_HEXAHEDRON, elements, data)
           : type == SAAMG_TETRAHEDRON ? check_type(SAAMG_TETRAHEDRON, elements, data)
                                       : check_type(SAAMG_TRIANGLE_PLANE_STRAIN, elements, data);
}

int mesh_check_shapes(const Mesh *mesh, Env *env)
{
    for (int64_t g = 0, first = 0; g < mesh->groups; first += mesh->group[g++].count)
        if (mesh->group[g].type != GIVEN_MATRICES)
            TRY(parallel_for(&(Pool){env}, (int32_t)mesh->group[g].count, check_elements,
                             &(Inspection){mesh, &mesh->group[g], first}));
    return SAAMG_OK;
}

/* The integral of a corner's shape function. */
static double volume_at(Shape shape, const double *determinant, int corner)
{
    if (shape.corners < 8)
        return *determinant / (shape.dim == 2 ? 6 : 24);
    double volume = 0;
    for (int point = 0; point < 8; point++) {
        double share = determinant[point] / 8;
        for (int r = 0; r < 3; r++)
            share *= (hex_corner(corner) ^ point) >> r & 1 ? GAUSS_BLEND : 1 - GAUSS_BLEND;
        volume += share;
    }
    return volume;
}

static void solid_masses(Shape shape, const double *property, const double *x, double *mass)
{
    Slopes dx[8] = {0}, dual;
    double determinant[8] = {0},
           density = property[DENSITY] * (shape.dim == 2 ? property[DEPTH] : 1);
    for (int point = slopes_of(shape, x, dx) - 1; point >= 0; point--)
        determinant[point] = cofactors(shape.dim, &dx[point], &dual);
    for (int a = 0; a < shape.corners; a++)
        for (int i = 0; i < shape.dofs; i++)
            mass[a * shape.dofs + i] = density * volume_at(shape, determinant, a);
}

/* A diagonal inertia must be the same about every axis. It is the section's polar inertia, or what
 * the diagonal of the consistent mass gives for bending, whichever is larger. */
static void beam_masses(const double *property, const double *x, double *mass)
{
    double length = hypot(hypot(x[3] - x[0], x[4] - x[1]), x[5] - x[2]);
    double half = property[DENSITY] * length / 2;
    double inertia =
        fmax(property[BEAM_IY] + property[BEAM_IZ], property[BEAM_AREA] * length * length / 39);
    for (int k = 0; k < 12; k++)
        mass[k] = half * (k % 6 < 3 ? property[BEAM_AREA] : inertia);
}

void mesh_add_masses(const Mesh *mesh, double *mass)
{
    double x[BUILT_IN_ORDER] = {0}, own[BUILT_IN_ORDER] = {0};
    for (int64_t g = 0; g < mesh->groups; g++) {
        const Group *group = &mesh->group[g];
        Shape shape = group->shape;
        for (int64_t e = 0; e < group->count && group->type != GIVEN_MATRICES; e++) {
            gather(group, e, mesh->dim, mesh->dim, mesh->xyz, x);
            if (group->type == SAAMG_BEAM)
                beam_masses(group_set(group, e), x, own);
            else
                solid_masses(shape, group_set(group, e), x, own);
            for (int a = 0; a < shape.corners; a++)
                for (int i = 0; i < shape.dofs; i++)
                    mass[(int64_t)group->node[e * shape.corners + a] * mesh->block + i] +=
                        own[a * shape.dofs + i];
        }
    }
}

static Slopes slopes_at_centre(Shape shape, const double *nodal)
{
    Slopes slopes[8] = {0}, mean = {0};
    for (int point = 0, points = slopes_of(shape, nodal, slopes); point < points; point++)
        for (int k = 0; k < 9; k++)
            mean.along[k / 3][k % 3] += slopes[point].along[k / 3][k % 3] / points;
    return mean;
}

static void solid_section(const Group *group, const double *property, const double *x,
                          const double *u, Section *s)
{
    Slopes dx = slopes_at_centre(group->shape, x), du = slopes_at_centre(group->shape, u), dual;
    int dim = group->shape.dim == 2 ? 2 : 3;
    bool plane_stress = group->type == SAAMG_TRIANGLE_PLANE_STRESS;
    double h[3][3] = {{0}}, determinant = cofactors(dim, &dx, &dual);
    scaled_gradient(dim, &dual, &du, h);
    Lame material = lame(property, plane_stress);
    double pressure = material.lambda * (h[0][0] + h[1][1] + h[2][2]) / determinant;
    for (int i = 0; i < 3; i++) {
        s->strain[i] = h[i][i] / determinant;
        s->strain[3 + i] = (h[i][(i + 1) % 3] + h[(i + 1) % 3][i]) / determinant;
        s->force[i] = pressure + 2 * material.mu * s->strain[i];
        s->force[3 + i] = material.mu * s->strain[3 + i];
    }
    if (plane_stress) {
        s->strain[2] = -pressure / (2 * material.mu);
        s->force[2] = 0;
    }
}

void mesh_stresses(const Mesh *mesh, const double *u, double *strains, double *stresses)
{
    double x[BUILT_IN_ORDER] = {0}, motion[BUILT_IN_ORDER] = {0};
    for (int64_t g = 0, at = 0; g < mesh->groups; g++) {
        const Group *group = &mesh->group[g];
        for (int64_t e = 0; e < group->count; e++, at += 6) {
            Section s = {0};
            if (group->type != GIVEN_MATRICES) {
                gather(group, e, mesh->dim, mesh->dim, mesh->xyz, x);
                gather(group, e, group->shape.dofs, mesh->block, u, motion);
                if (group->type == SAAMG_BEAM)
                    beam_section(group_set(group, e), x, motion, &s);
                else
                    solid_section(group, group_set(group, e), x, motion, &s);
            }
            if (strains)
                memcpy(strains + at, s.strain, sizeof s.strain);
            if (stresses)
                memcpy(stresses + at, s.force, sizeof s.force);
        }
    }
}
