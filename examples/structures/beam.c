/* An aluminium beam with a round hole, on a pin and a roller, loaded at the middle of its top.
 *
 * The mesh advances from the hole in fronts: rings that turn from a circle into a square as high as
 * the beam, then columns out to each end. Each front has a wider spacing than the last, its inner
 * nodes are shaken, and triangles stitch it to the one before. Any front can be made by itself, so
 * each rank makes a run of them. */
#include "mesh.h"
#include "world.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

static const double length = 6, height = 1, radius = 0.25, force = 1e5;

/* The spacing at the hole and at the ends, over that on the square. */
static const double at_hole = 0.25, at_ends = 1.5;

/* The sides of the square, in quarter turns. */
enum { RIGHT, TOP, LEFT, SIDES = 4 };

/* A ring, or a column of the wing on one side. */
typedef struct Front {
    bool is_ring;
    int side;
    int k, last; /* of the rings, or of that wing's columns */
    int edges;   /* of a column, or of one side of a ring */
    int nodes;
    int32_t first; /* of those */
    const struct Front *before;
} Front;

/* ---- Nodes ---- */

/* `k`, moved by up to a sixth if it is not an end of the range from 0 to `last`. */
static double shaken(int32_t node, int axis, int k, int last)
{
    uint32_t bits = (2 * (uint32_t)node + (uint32_t)axis) * 2654435761u;
    bits = (bits ^ bits >> 15) * 2246822519u;
    return k == 0 || k == last ? k : k + (ldexp(bits, -32) - 0.5) / 3;
}

/* How far front k of `last` has come, from 0 to 1, if the spacing grows by `growth` on the way. */
static double progress(double k, int last, double growth)
{
    return (pow(growth, k / last) - 1) / (growth - 1);
}

static double blend(double from, double to, double t)
{
    return (1 - t) * from + t * to;
}

/* The point (x, y) from the hole's centre, turned by quarters about it. */
static void place(double *point, int quarters, double x, double y)
{
    const double turned[] = {x, -y, -x, y};
    point[0] = length / 2 + turned[quarters];
    point[1] = height / 2 + turned[(quarters + 3) % 4];
}

static void place_on_ring(double *point, const Front *ring, int i)
{
    int32_t node = ring->first + i;
    int edges = ring->edges, k = ring->k, last = ring->last;
    double s = (k == 0 || k == last ? i % edges : shaken(node, 0, i % edges, edges)) / edges;
    double out = progress(shaken(node, 1, k, last), last, 1 / at_hole);
    double angle = (s - 0.5) * M_PI / 2;
    place(point, i / edges, blend(radius * cos(angle), height / 2, out),
          blend(radius * sin(angle), (s - 0.5) * height, out));
}

static void place_on_column(double *point, const Front *column, int i)
{
    int32_t node = column->first + i;
    double out = progress(shaken(node, 1, column->k, column->last), column->last, at_ends);
    place(point, column->side, blend(height / 2, length / 2, out),
          (shaken(node, 0, i, column->edges) / column->edges - 0.5) * height);
}

static void place_front(double *xyz, const Front *front)
{
    for (int i = 0; i < front->nodes; i++)
        (front->is_ring ? place_on_ring : place_on_column)(&xyz[2 * i], front, i);
}

/* ---- Triangles ---- */

/* Which of the front's nodes is the k-th along a side. */
static int along(const Front *front, int side, int k)
{
    return front->is_ring ? (side * front->edges + k) % front->nodes : k;
}

static double distance(const double *a, const double *b)
{
    return hypot(a[0] - b[0], a[1] - b[1]);
}

/* Fills one side of the strip before a front, taking the shorter diagonal at each step. */
static void stitch(Mesh *mesh, const Front *outer, int side, const double *inner_xyz,
                   const double *outer_xyz)
{
    const Front *inner = outer->before;
    for (int i = 0, j = 0; i < inner->edges || j < outer->edges;) {
        int a = along(inner, side, i), next_a = along(inner, side, i + 1);
        int b = along(outer, side, j), next_b = along(outer, side, j + 1);
        bool along_inner = j == outer->edges;
        if (i < inner->edges && j < outer->edges)
            along_inner = distance(&inner_xyz[2 * next_a], &outer_xyz[2 * b]) <
                          distance(&inner_xyz[2 * a], &outer_xyz[2 * next_b]);
        int32_t *cell = &mesh->cell[3 * mesh->elements++];
        cell[0] = inner->first + a;
        cell[1] = outer->first + b;
        cell[2] = along_inner ? inner->first + next_a : outer->first + next_b;
        i += along_inner;
        j += !along_inner;
    }
}

/* ---- Fronts ---- */

/* The square has `across` edges a side. Returns the end of the list. */
static Front *plan_rings(Front *front, int rings, int across)
{
    for (int k = 0; k <= rings; k++, front++) {
        double t = progress(k, rings, 1 / at_hole);
        double spacing = blend(at_hole, 1, t) * height / across;
        int edges = (int)lround(blend(M_PI / 2 * radius, height, t) / spacing);
        *front = (Front){true, 0, k, rings, edges, SIDES * edges, .before = k ? front - 1 : NULL};
    }
    return front;
}

static Front *plan_wing(Front *front, const Front *square, int side, int columns)
{
    for (int k = 1; k <= columns; k++, front++) {
        int edges = (int)lround(square->edges / blend(1, at_ends, progress(k, columns, at_ends)));
        *front = (Front){
            false, side, k, columns, edges, edges + 1, .before = k > 1 ? front - 1 : square};
    }
    return front;
}

static void add_front(Mesh *mesh, const Front *front)
{
    int64_t first = 2 * mesh->nodes;
    double *xyz = &mesh->xyz[first], *held = &mesh->held[first], *load = &mesh->load[first];
    place_front(xyz, front);
    mesh->nodes += front->nodes;
    if (!front->before)
        return;
    double *before = allocate(2 * front->before->nodes, sizeof *before);
    place_front(before, front->before);
    for (int side = 0; side < SIDES; side++)
        if (front->is_ring || side == front->side)
            stitch(mesh, front, side, before, xyz);
    free(before);

    if (front->k < front->last)
        return;
    if (front->is_ring)
        load[2 * along(front, TOP, front->edges / 2) + 1] = -force;
    else if (front->side == LEFT)
        held[2 * front->edges] = held[2 * front->edges + 1] = 1; /* the pin */
    else
        held[1] = 1; /* the roller */
}

static bool is_own(const Front *front, int32_t nodes)
{
    return (int64_t)front->first * world.size / nodes == world.rank;
}

static void generate(Mesh *mesh, int div)
{
    int across = 16 * div, rings = 10 * div, columns = 32 * div;
    Front *fronts = allocate(rings + 1 + 2 * columns, sizeof *fronts);
    Front *end = plan_rings(fronts, rings, across);
    end = plan_wing(end, &fronts[rings], RIGHT, columns);
    end = plan_wing(end, &fronts[rings], LEFT, columns);
    int32_t nodes = 0;
    for (Front *front = fronts; front < end; nodes += front++->nodes)
        front->first = nodes;

    int64_t own_nodes = 0, most_elements = 0;
    for (const Front *front = fronts; front < end; front++)
        if (is_own(front, nodes)) {
            own_nodes += front->nodes;
            most_elements += front->before ? front->nodes + front->before->nodes : 0;
        }
    mesh_allocate(mesh, own_nodes, most_elements);
    mesh->nodes = mesh->elements = 0;
    for (const Front *front = fronts; front < end; front++)
        if (is_own(front, nodes))
            add_front(mesh, front);
    free(fronts);
}

const Structure beam = {"beam",  SAAMG_TRIANGLE_PLANE_STRAIN, 2, 3, {69e9, 0.3, 2700, 1}, 300,
                        generate};
