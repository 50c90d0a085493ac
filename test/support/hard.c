#include "support/hard.h"

#include "support/must.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Thin walls ---- */

/* A unit square of `layers` of hexahedra that are `aspect` times wider than thick. */
static Model wall(int unknowns, int layers, double aspect)
{
    int side = (int)sqrt(unknowns / 3.0 / (layers + 1));
    return model_box((int[]){side, side, layers}, (double[]){1, 1, layers / aspect / side}, 0.3);
}

static Model plate(int unknowns)
{
    return wall(unknowns, 6, 10);
}

static Model foil(int unknowns)
{
    return wall(unknowns, 3, 100);
}

static Model laminate(int unknowns)
{
    return wall(unknowns, 40, 20);
}

/* Curved both ways, and turned so that no side follows an axis. */
static Model dome(int unknowns)
{
    Model model = wall(unknowns, 4, 12);
    for (double *x = model.xyz; x < model.xyz + 3 * model.nodes; x += 3) {
        double radius = 0.7 + x[2], east = 2 * x[0] + 0.3, north = 1.4 * x[1] - 0.5;
        x[0] = radius * cos(north) * cos(east);
        x[1] = radius * cos(north) * sin(east);
        x[2] = radius * sin(north);
    }
    return model;
}

/* A block whose far third is a thin fin. */
static Model fin(int unknowns)
{
    Model model = wall(unknowns, 8, 1);
    for (double *x = model.xyz; x < model.xyz + 3 * model.nodes; x += 3)
        x[2] *= fmax(0.05, fmin(1, 1 - 6 * (x[0] - 0.5)));
    return model;
}

Model model_slender(int slenderness, int across, int stretch)
{
    return model_box((int[]){slenderness * across / stretch, across, across},
                     (double[]){slenderness, 1, 1}, 0.3);
}

static Model needles(int unknowns)
{
    return model_slender(100, (int)cbrt(unknowns / 30.0), 10);
}

/* ---- Materials ---- */

static Model cube(int unknowns, double poisson)
{
    int side = (int)cbrt(unknowns / 3.0);
    return model_box((int[]){side, side, side}, (double[]){1, 1, 1}, poisson);
}

static Model rubber(int unknowns)
{
    return cube(unknowns, 0.49);
}

static Model gel(int unknowns)
{
    return cube(unknowns, 0.499);
}

/* Stiff walls that wind through a void a million times softer. */
static Model gyroid(int unknowns)
{
    Model model = cube(unknowns, 0.3);
    for (int e = 0; e < model.elements; e++) {
        const double *low = model.xyz + 3 * model.cells[8 * e];
        const double *high = model.xyz + 3 * model.cells[8 * e + 7];
        double level = 0;
        for (int i = 0; i < 3; i++)
            level += sin(2 * M_PI * (low[i] + high[i])) *
                     cos(2 * M_PI * (low[(i + 2) % 3] + high[(i + 2) % 3]));
        model.young[e] *= fabs(level) < 0.45 || high[0] > 0.9 ? 1 : 1e-6;
    }
    return model;
}

/* ---- Quadratic elements ---- */

static Model tetrahedra10(int unknowns)
{
    return model_quadratic(model_dam(unknowns / 7));
}

static Model hexahedra20(int unknowns)
{
    return model_quadratic(model_lbeam(unknowns * 3 / 11));
}

static Model plate20(int unknowns)
{
    return model_quadratic(wall(unknowns * 3 / 11, 2, 10));
}

/* ---- Six unknowns a node ---- */

/* A barrel vault of flat facets, a hundredth as thick as it is long, clamped at one end. */
static Model vault(int unknowns)
{
    int side = (int)sqrt(unknowns / 6.0);
    Model model = model_blank(3, 6, 4, side * side, (side - 1) * (side - 1));
    for (int node = 0, *cell = model.cells; node < model.nodes; node++) {
        int along = node / side, around = node % side;
        double angle = 2.0 * around / (side - 1) - 1, *x = model.xyz + 3 * node;
        x[0] = along / (side - 1.0);
        x[1] = 0.5 * sin(angle);
        x[2] = 0.5 * cos(angle);
        memset(model.fixed + 6 * node, along == 0, 6);
        model.load[6 * node + 2] = along ? -1 : 0;
        for (int a = 0; a < 4 && along < side - 1 && around < side - 1; a++)
            *cell++ = node + (a & 1) * side + (a >> 1);
    }
    for (int e = 0; e < model.elements; e++)
        model.young[e] = 30e9;
    model.poisson = 0.2;
    model.radius = 0.005;
    model.drilling = 1e-2;
    model.stiffness = model_facet_stiffness;
    return model;
}

const HardModel hard_models[HARD_MODELS] = {
    {"plate", plate},   {"foil", foil},          {"laminate", laminate}, {"dome", dome},
    {"fin", fin},       {"needles", needles},    {"rubber", rubber},     {"gel", gel},
    {"gyroid", gyroid}, {"tet10", tetrahedra10}, {"hex20", hexahedra20}, {"plate20", plate20},
    {"vault", vault}};

Model model_hard(const char *name, int unknowns)
{
    for (int k = 0; k < HARD_MODELS; k++)
        if (strcmp(name, hard_models[k].name) == 0) {
            Model model = hard_models[k].create(unknowns);
            model.name = name;
            return model;
        }
    give_up("there is no model %s", name);
}
