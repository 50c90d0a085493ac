/* The dam and the L-beam: a grid on the unit cube, bent into shape. */
#include "mesh.h"
#include "world.h"

#include <math.h>
#include <stdbool.h>

typedef struct GridPoint {
    double at[3];    /* from 0 to 1 */
    double share[3]; /* of each direction's length, by the trapezoidal rule */
} GridPoint;

/* Gives one node its place, load and supports. */
typedef void Shape(GridPoint point, double *xyz, double *load, double *held);

/* Six tetrahedra round the diagonal from corner 0 to corner 6, so that neighbours' faces match. */
static int32_t *add_tetrahedra(int32_t *cell, const int32_t *box)
{
    static const int belt[] = {1, 2, 3, 7, 4, 5, 1};
    for (int k = 0; k < 6; k++) {
        *cell++ = box[0];
        *cell++ = box[belt[k]];
        *cell++ = box[belt[k + 1]];
        *cell++ = box[6];
    }
    return cell;
}

static int32_t *add_hexahedron(int32_t *cell, const int32_t *box)
{
    for (int c = 0; c < 8; c++)
        *cell++ = box[c];
    return cell;
}

/* A rank makes a run of the nodes, and the boxes that start at them. */
static void mesh_grid(Mesh *mesh, const int boxes[3], Shape *shape)
{
    bool is_split = mesh->corners == 4;
    const int32_t step[] = {(boxes[1] + 1) * (boxes[2] + 1), boxes[2] + 1, 1};
    int64_t nodes = (int64_t)(boxes[0] + 1) * step[0], first = nodes * world.rank / world.size;
    int64_t count = nodes * (world.rank + 1) / world.size - first;
    mesh_allocate(mesh, count, count * (is_split ? 6 : 1));
    int32_t *cell = mesh->cell;
    for (int64_t own = 0; own < count; own++) {
        int32_t node = (int32_t)(first + own);
        GridPoint point;
        bool starts_box = true;
        for (int d = 0; d < 3; d++) {
            int k = node / step[d] % (boxes[d] + 1);
            point.at[d] = (double)k / boxes[d];
            point.share[d] = (k % boxes[d] ? 1 : 0.5) / boxes[d];
            starts_box &= k < boxes[d];
        }
        shape(point, &mesh->xyz[3 * own], &mesh->load[3 * own], &mesh->held[3 * own]);
        if (!starts_box)
            continue;
        int32_t box[8] = {node, node + step[0], node + step[0] + step[1], node + step[1]};
        for (int c = 0; c < 4; c++)
            box[4 + c] = box[c] + step[2];
        cell = is_split ? add_tetrahedra(cell, box) : add_hexahedron(cell, box);
    }
    mesh->elements = (cell - mesh->cell) / mesh->corners;
}

/* Half of a concrete arch dam, full to the crest. y is up, and z = 0 is the plane of symmetry. */
static void shape_dam(GridPoint point, double *xyz, double *load, double *held)
{
    const double chord = 50, rise = 5, height = 10, at_base = 4, at_crest = 1, water = 9810;
    double along = point.at[0], up = point.at[1], through = point.at[2];
    double face = (chord * chord / 4 + rise * rise) / (2 * rise), sweep = asin(chord / 2 / face);
    double angle = along * sweep, radius = face - through * (at_base + (at_crest - at_base) * up);
    xyz[0] = radius * cos(angle);
    xyz[1] = height * up;
    xyz[2] = radius * sin(angle);

    held[0] = held[1] = up == 0 || along == 1;
    held[2] = up == 0 || along == 1 || along == 0;
    if (through == 0) {
        double area = face * sweep * point.share[0] * height * point.share[1];
        double force = water * height * (1 - up) * area;
        load[0] = -force * cos(angle);
        load[2] = -force * sin(angle);
    }
}

/* A tapered steel cantilever that runs along x, bends, and runs along y. Its top is z = 0. */
static void shape_lbeam(GridPoint point, double *xyz, double *load, double *held)
{
    const double first_leg = 0.2, second_leg = 0.5, inner = 0.1, outer = 0.3;
    const double at_clamp = 0.15, at_tip = 0.05, force = 1e4;
    double along = point.at[0], middle = (inner + outer) / 2, bend = middle * M_PI / 2;
    double s = along * (first_leg + bend + second_leg);
    double angle = fmin(fmax(s - first_leg, 0), bend) / middle;
    double radius = inner + (outer - inner) * point.at[1];
    xyz[0] = fmin(s, first_leg) + radius * sin(angle);
    xyz[1] = outer - radius * cos(angle) + fmax(s - first_leg - bend, 0);
    xyz[2] = -point.at[2] * (at_clamp + (at_tip - at_clamp) * along);

    held[0] = held[1] = held[2] = along == 0;
    if (along == 1)
        load[2] = -force * point.share[1] * point.share[2];
}

static void generate_dam(Mesh *mesh, int div)
{
    mesh_grid(mesh, (const int[]){10 * div, 4 * div, 2 * div}, shape_dam);
}

static void generate_lbeam(Mesh *mesh, int div)
{
    mesh_grid(mesh, (const int[]){15 * div, 3 * div, 2 * div}, shape_lbeam);
}

const Structure dam = {"dam", SAAMG_TETRAHEDRON, 3, 4, {30e9, 0.2, 2400}, 90, generate_dam};
const Structure lbeam = {"lbeam", SAAMG_HEXAHEDRON, 3, 8, {200e9, 0.26, 7850}, 130, generate_lbeam};
