/* A flat rectangular shell element: bilinear membrane and Mindlin bending, with the shear taken
 * along its edges so that it does not lock, and the drilling rotation tied to the membrane's. */
#include "support/model.h"

#include <math.h>
#include <string.h>

enum { ORDER = 24, MOVE = 0, TURN = 3 };

typedef struct Facet {
    double axis[3][3], side[2]; /* two edges, and the normal */
    double *k, strain[ORDER];
} Facet;

/* Adds a node's motion along, or rotation about, a local axis to the strain. */
static void add_term(Facet *f, int corner, int kind, int axis, double factor)
{
    for (int i = 0; i < 3; i++)
        f->strain[6 * corner + kind + i] += factor * f->axis[axis][i];
}

/* Likewise its derivative along `by` at a Gauss point, or its value if `by` is -1. */
static void add_field(Facet *f, int point, int kind, int axis, int by, double factor)
{
    for (int a = 0; a < 4; a++) {
        double shape = factor;
        for (int i = 0; i < 2; i++)
            shape *= i == by ? (a >> i & 1 ? 1 : -1) / f->side[i]
                             : 0.5 + ((a ^ point) >> i & 1 ? -0.5 : 0.5) / sqrt(3);
        add_term(f, a, kind, axis, shape);
    }
}

static void add_energy(Facet *f, double stiffness)
{
    for (int p = 0; p < ORDER; p++)
        for (int q = 0; q < ORDER; q++)
            f->k[p * ORDER + q] += stiffness * (f->strain[p] * f->strain[q]);
    memset(f->strain, 0, sizeof f->strain);
}

/* Plane stress of the motion (u, v), or of the slope (θy, -θx). */
static void add_plane_stress(Facet *f, int point, int kind, double shear, double poisson)
{
    int u = kind == TURN, v = !u;
    double sign = kind == TURN ? -1 : 1;
    for (int strain = 0; strain < 3; strain++) {
        add_field(f, point, kind, u, strain == 2, 1);
        add_field(f, point, kind, v, strain != 2, strain == 1 ? -sign : sign);
        add_energy(f, strain == 0 ? shear * (1 + poisson) / (1 - poisson) : shear);
    }
}

void model_facet_stiffness(const Model *model, int element, double *k)
{
    const int *cell = model->cells + 4 * element;
    Facet f = {.k = memset(k, 0, sizeof *k * ORDER * ORDER)};
    for (int r = 0; r < 2; r++) {
        const double *from = model->xyz + 3 * cell[0], *to = model->xyz + 3 * cell[r + 1];
        f.side[r] = hypot(hypot(to[0] - from[0], to[1] - from[1]), to[2] - from[2]);
        for (int i = 0; i < 3; i++)
            f.axis[r][i] = (to[i] - from[i]) / f.side[r];
    }
    for (int i = 0; i < 3; i++)
        f.axis[2][i] = f.axis[0][(i + 1) % 3] * f.axis[1][(i + 2) % 3] -
                       f.axis[0][(i + 2) % 3] * f.axis[1][(i + 1) % 3];
    double thickness = 2 * model->radius;
    double shear =
        model->young[element] / (2 + 2 * model->poisson) * thickness * f.side[0] * f.side[1] / 4;
    for (int point = 0; point < 4; point++) {
        add_plane_stress(&f, point, MOVE, shear, model->poisson);
        add_plane_stress(&f, point, TURN, shear * thickness * thickness / 12, model->poisson);
        for (int by = 0; by < 2 && model->drills_freely; by++) {
            add_field(&f, point, TURN, 2, by, f.side[by]);
            add_energy(&f, model->drilling * shear);
        }
        add_field(&f, point, MOVE, 1, 0, 0.5);
        add_field(&f, point, MOVE, 0, 1, -0.5);
        add_field(&f, point, TURN, 2, -1, -1);
        add_energy(&f, model->drills_freely ? 0 : model->drilling * shear);
        int along = point >> 1, first = (point & 1) << !along;
        for (int end = 0; end < 2; end++) {
            add_term(&f, first + (end << along), MOVE, 2, (2 * end - 1) / f.side[along]);
            add_term(&f, first + (end << along), TURN, !along, along ? -0.5 : 0.5);
        }
        add_energy(&f, 2 * shear * 5 / 6);
    }
}
