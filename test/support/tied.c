#include "support/tied.h"

#include "support/must.h"
#include "support/team.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

Tied tied_create(Model model)
{
    size_t rows = 2 * (size_t)model.unknowns, terms = 4 * rows + 20000;
    return (Tied){model, .offsets = must_alloc(rows + 1, sizeof(int)),
                  must_alloc(terms, sizeof(int)), must_alloc(terms, sizeof(double)),
                  must_alloc(rows, sizeof(double))};
}

void tied_free(Tied *tied)
{
    model_free(&tied->model);
    free(tied->offsets), free(tied->columns), free(tied->values), free(tied->gaps);
}

void tied_add_row(Tied *tied, double gap)
{
    tied->gaps[tied->rows++] = gap;
    tied->offsets[tied->rows] = tied->offsets[tied->rows - 1];
}

void tied_add(Tied *tied, int unknown, double weight)
{
    int at = tied->offsets[tied->rows]++;
    tied->columns[at] = unknown;
    tied->values[at] = weight;
}

void tied_own_rows(const Tied *tied, int *first, int *count)
{
    *first = tied->rows * world.rank / world.size;
    *count = tied->rows * (world.rank + 1) / world.size - *first;
}

int tied_give_constraints(const Tied *tied, saamg_matrix *matrix)
{
    int first, count;
    tied_own_rows(tied, &first, &count);
    int start = tied->offsets[first], *offsets = must_alloc(count + 1, sizeof *offsets);
    for (int i = 0; i <= count; i++)
        offsets[i] = tied->offsets[first + i] - start;
    int status = saamg_matrix_set_constraints(matrix, 0, count, offsets, tied->columns + start,
                                              tied->values + start);
    free(offsets);
    return status == SAAMG_OK ? saamg_matrix_set_gaps(matrix, tied->gaps + first) : status;
}

/* ---- Meshes ---- */

/* Of `length` by 1 by 1 m, in cubes; *side is its nodes across. */
static Model box(double unknowns, int length, int *side)
{
    int across = (int)fmax(1, round(cbrt(unknowns / 3 / length)) - 1);
    *side = across + 1;
    return model_box((const int[]){length * across, across, across}, (const double[]){length, 1, 1},
                     0.3);
}

static void copy_part(Model *whole, int first_node, int first_element, const Model *part)
{
    memcpy(whole->xyz + 3 * first_node, part->xyz, (size_t)part->unknowns * sizeof *part->xyz);
    memcpy(whole->young + first_element, part->young, (size_t)part->elements * sizeof *part->young);
    for (int k = 0; k < 8 * part->elements; k++)
        whole->cells[8 * first_element + k] = first_node + part->cells[k];
}

/* Room for more nodes and elements. The model keeps its supports, and loses its load. */
static Model enlarged(Model part, int nodes, int elements)
{
    Model whole = model_blank(3, 3, 8, part.nodes + nodes, part.elements + elements);
    whole.name = part.name;
    whole.poisson = part.poisson;
    whole.stiffness = part.stiffness;
    copy_part(&whole, 0, 0, &part);
    memcpy(whole.fixed, part.fixed, (size_t)part.unknowns * sizeof *part.fixed);
    model_free(&part);
    return whole;
}

Model tied_cantilever(int unknowns, int more)
{
    int side;
    Model model = enlarged(box(unknowns, 4, &side), more, 0);
    for (int node = model.nodes - more; node < model.nodes; node++)
        memcpy(&model.xyz[3 * node], (const double[]){4.2, 0.5, 0.5}, 3 * sizeof *model.xyz);
    return model;
}

static void pull_tip(Model *model, int component)
{
    for (int node = 0; node < model->nodes; node++)
        model->load[3 * node + component] = model->xyz[3 * node] == 4 ? -1e4 : 0;
}

/* ---- Assemblies ---- */

static Tied mismatch(int unknowns)
{
    int coarse, fine;
    Model inner = box(0.35 * unknowns, 2, &coarse), outer = box(0.65 * unknowns, 2, &fine);
    int joint = inner.nodes;
    for (int node = 0; node < outer.nodes; node++)
        outer.xyz[3 * node] += 2;
    Tied tied = tied_create(enlarged(inner, outer.nodes, outer.elements));
    copy_part(&tied.model, joint, inner.elements, &outer);
    model_free(&outer);
    pull_tip(&tied.model, 2);
    for (int unknown = 3 * joint; unknown < 3 * (joint + fine * fine); unknown++) {
        const double *point = &tied.model.xyz[unknown / 3 * 3];
        double y = point[1] * (coarse - 1), z = point[2] * (coarse - 1);
        tied_add_row(&tied, 0);
        tied_add(&tied, unknown, 1);
        for (int corner = 0; corner < 4; corner++) {
            int j = (int)fmin(y, coarse - 2) + corner / 2,
                k = (int)fmin(z, coarse - 2) + corner % 2;
            tied_add(&tied, 3 * (joint - coarse * coarse + j * coarse + k) + unknown % 3,
                     -(1 - fabs(y - j)) * (1 - fabs(z - k)));
        }
    }
    return tied;
}

static Tied periodic(int unknowns)
{
    const double strain[3][3] = {{1e-3, 5e-4}, {5e-4}};
    int side;
    Tied tied = tied_create(enlarged(box(unknowns, 1, &side), 0, 0));
    Model *model = &tied.model;
    memset(model->fixed, 0, (size_t)model->unknowns * sizeof *model->fixed);
    for (int element = 0; element < model->elements; element++) {
        const double *point = &model->xyz[3 * model->cells[8 * element]];
        model->young[element] =
            hypot(hypot(point[0] - 0.4, point[1] - 0.4), point[2] - 0.4) < 0.3 ? 70e9 : 3e9;
    }
    for (int component = 0; component < 3; component++) {
        tied_add_row(&tied, 0);
        tied_add(&tied, component, 1);
    }
    for (int axis = 0, stride = side * side; axis < 3; axis++, stride /= side)
        for (int unknown = 0; unknown < model->unknowns; unknown++)
            if (model->xyz[unknown / 3 * 3 + axis] == 0) {
                tied_add_row(&tied, strain[axis][unknown % 3]);
                tied_add(&tied, unknown + 3 * stride * (side - 1), 1);
                tied_add(&tied, unknown, -1);
            }
    return tied;
}

/* How far an unknown moves in one of the six rigid motions about a point. */
static double rigid_motion(const Model *model, int unknown, int motion, const double *centre)
{
    int component = unknown % 3, axis = motion - 3, arm = 3 - component - axis;
    if (motion < 3 || axis == component)
        return motion == component;
    return ((axis + 1) % 3 == arm ? 1 : -1) * (model->xyz[unknown - component + arm] - centre[arm]);
}

static Tied with_reference_node(int unknowns)
{
    Tied tied = tied_create(tied_cantilever(unknowns, 2));
    tied.has_rotation = true;
    tied.model.load[tied.model.unknowns - 4] = -1e6;
    tied.model.load[tied.model.unknowns - 3] = 2e6;
    return tied;
}

static Tied spider(int unknowns)
{
    Tied tied = with_reference_node(unknowns);
    const Model *model = &tied.model;
    int reference = model->unknowns - 6;
    for (int unknown = 0; unknown < reference; unknown++)
        if (model->xyz[unknown / 3 * 3] == 4) {
            tied_add_row(&tied, 0);
            tied_add(&tied, unknown, 1);
            for (int motion = 0; motion < 6; motion++)
                tied_add(&tied, reference + motion,
                         -rigid_motion(model, unknown, motion, &model->xyz[reference]));
        }
    return tied;
}

/* The least-squares share of a rigid motion in that of the tip. About its centre they are
 * orthogonal. */
static void add_mean(Tied *tied, int motion, double gap)
{
    const Model *model = &tied->model;
    double square = 0;
    tied_add_row(tied, gap);
    for (int unknown = 0; unknown < model->unknowns; unknown++) {
        double weight = rigid_motion(model, unknown, motion, (const double[]){4, 0.5, 0.5});
        if (model->xyz[unknown / 3 * 3] == 4 && weight != 0) {
            tied_add(tied, unknown, weight);
            square += weight * weight;
        }
    }
    for (int k = tied->offsets[tied->rows - 1]; k < tied->offsets[tied->rows]; k++)
        tied->values[k] /= square;
}

static Tied coupling(int unknowns)
{
    Tied tied = with_reference_node(unknowns);
    for (int motion = 0; motion < 6; motion++) {
        add_mean(&tied, motion, 0);
        tied_add(&tied, tied.model.unknowns - 6 + motion, -1);
    }
    return tied;
}

static Tied mean(int unknowns)
{
    Tied tied = tied_create(tied_cantilever(unknowns, 0));
    for (int motion = 0; motion < 6; motion++)
        add_mean(&tied, motion, motion == 2 ? -1e-3 : motion == 3 ? 2e-4 : 0);
    return tied;
}

static Tied rollers(int unknowns)
{
    const double normal[] = {0.36, 0.48, 0.8};
    Tied tied = tied_create(tied_cantilever(unknowns, 0));
    pull_tip(&tied.model, 1);
    for (int node = 0; node < tied.model.nodes; node++) {
        const double *point = &tied.model.xyz[3 * node];
        if (point[2] != 0 || point[0] == 0)
            continue;
        tied_add_row(&tied, 1e-5 * point[0] * point[0]);
        for (int component = 0; component < 3; component++)
            tied_add(&tied, 3 * node + component, normal[component]);
    }
    return tied;
}

const struct TiedModel tied_models[] = {{"mismatch", mismatch}, {"periodic", periodic},
                                        {"spider", spider},     {"coupling", coupling},
                                        {"mean", mean},         {"rollers", rollers}};

Tied tied_named(const char *name, int unknowns)
{
    for (int k = 0; k < TIED_MODELS; k++)
        if (strcmp(name, tied_models[k].name) == 0)
            return tied_models[k].create(unknowns);
    give_up("there is no assembly %s", name);
}
