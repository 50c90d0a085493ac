#include "element/lanes.h"

/* Registers from one entry of a matrix to the next. */
enum { PARTS = AT_ONCE / LANES };

KERNEL int points_of(int type)
{
    return type == SAAMG_HEXAHEDRON ? 8 : 1;
}

/* The slope of corner a's shape function in direction r of the reference element, at a point. */
KERNEL double shape_slope(int type, int a, int point, int r)
{
    if (type != SAAMG_HEXAHEDRON)
        return (a == r + 1) - (a == 0);
    int bits = hex_corner(a); /* which is its own inverse */
    double slope = bits >> r & 1 ? 1 : -1;
    UNROLLED_FOR (int s = 1; s < 3; s++)
        slope *= (bits ^ point) >> (r + s) % 3 & 1 ? GAUSS_BLEND : 1 - GAUSS_BLEND;
    return slope;
}

/* At each point its weight over the determinant, and each corner's gradient times that determinant.
 */
KERNEL void solid_gradients(int type, const Number *property, const Number *x, Number *share,
                            Number gradient[][8][3])
{
    Shape shape = shape_of(type);
    HexSlopes all;
    Number zero = {0}, weight = zero + 1.0 / 6;
    if (type == SAAMG_HEXAHEDRON)
        weight = zero + 0.125, hex_slopes(x, &all);
    else if (shape.dim == 2)
        weight = 0.5 * property[DEPTH];
    UNROLLED_FOR (int point = 0; point < points_of(type); point++) {
        Slopes dx, dual;
        if (type == SAAMG_HEXAHEDRON)
            slopes_at_point(&all, point, &dx);
        else
            simplex_slopes(shape.dim, x, &dx);
        share[point] = weight / cofactors(shape.dim, &dx, &dual);
        UNROLLED_FOR (int a = 0; a < shape.corners; a++)
            UNROLLED_FOR (int i = 0; i < shape.dim; i++) {
                gradient[a][point][i] = shape_slope(type, a, point, 0) * dual.along[0][i];
                UNROLLED_FOR (int r = 1; r < shape.dim; r++)
                    gradient[a][point][i] += shape_slope(type, a, point, r) * dual.along[r][i];
            }
    }
}

/* Block (a, b) of a solid sums products of the two corners' gradients over the Gauss points. */
KERNEL void solid_stiffness(int type, const Number *property, const Number *x, Number *k)
{
    Shape shape = shape_of(type);
    int dim = shape.dim, points = points_of(type);
    Lame material = lame(property, type == SAAMG_TRIANGLE_PLANE_STRESS);
    Number share[8], gradient[8][8][3];
    solid_gradients(type, property, x, share, gradient);
    for (int a = 0; a < shape.corners; a++) {
        Number weighted[8][3];
        UNROLLED_FOR (int point = 0; point < points; point++)
            UNROLLED_FOR (int i = 0; i < dim; i++)
                weighted[point][i] = share[point] * gradient[a][point][i];
        for (int b = 0; b <= a; b++) {
            Number sum[3][3], trace = {0};
            UNROLLED_FOR (int i = 0; i < dim; i++) {
                UNROLLED_FOR (int j = 0; j < dim; j++) {
                    sum[i][j] = weighted[0][i] * gradient[b][0][j];
                    UNROLLED_FOR (int point = 1; point < points; point++)
                        sum[i][j] += weighted[point][i] * gradient[b][point][j];
                }
                trace += sum[i][i];
            }
            UNROLLED_FOR (int i = 0; i < dim; i++)
                UNROLLED_FOR (int j = 0; j < dim; j++, k += PARTS)
                    *k = material.lambda * sum[i][j] +
                         material.mu * (i == j ? sum[j][i] + trace : sum[j][i]);
        }
    }
}

/* Each row is the force of a unit displacement. */
static void beam_stiffness(const Number *property, const Number *x, Number *k)
{
    Number row[12][12];
    for (int p = 0; p < 12; p++) {
        Number motion[12] = {0};
        motion[p] += 1;
        beam_forces(property, x, motion, row[p]);
    }
    for (int block = 0; block < 3; block++)
        for (int e = 0; e < 36; e++, k += PARTS)
            *k = row[(block > 0) * 6 + e / 6][(block > 1) * 6 + e % 6];
}

static void fill_lanes(const Group *group, const int64_t *elements, const double *xyz, Number *k)
{
    Shape shape = group->shape;
    Number property[MAX_PROPERTIES], x[BUILT_IN_ORDER];
    const double *start[LANES];
    for (int lane = 0; lane < LANES; lane++)
        start[lane] = group_set(group, elements[lane]);
    for (int m = 0; m < shape.width; m++)
        property[m] = gather(start, m);
    for (int a = 0; a < shape.corners; a++) {
        for (int lane = 0; lane < LANES; lane++)
            start[lane] =
                xyz + (int64_t)shape.dim * group->node[elements[lane] * shape.corners + a];
        for (int i = 0; i < shape.dim; i++)
            x[a * shape.dim + i] = gather(start, i);
    }
    if (group->type == SAAMG_BEAM)
        beam_stiffness(property, x, k);
    else if (group->type == SAAMG_HEXAHEDRON)
        solid_stiffness(SAAMG_HEXAHEDRON, property, x, k);
    else if (group->type == SAAMG_TETRAHEDRON)
        solid_stiffness(SAAMG_TETRAHEDRON, property, x, k);
    else if (group->type == SAAMG_TRIANGLE_PLANE_STRESS)
        solid_stiffness(SAAMG_TRIANGLE_PLANE_STRESS, property, x, k);
    else
        solid_stiffness(SAAMG_TRIANGLE_PLANE_STRAIN, property, x, k);
}

static void stiffness(const Group *group, const int64_t elements[AT_ONCE], const double *xyz,
                      double *k)
{
    for (int part = 0; part < PARTS; part++)
        fill_lanes(group, elements + part * LANES, xyz, (Number *)k + part);
}

const StiffnessKernels ISA_NAME(stiffness_kernels) = {stiffness};
