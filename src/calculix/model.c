#include "model.h"

#include "job.h"

#include <stdlib.h>

enum { TRANSLATIONS = 3, WITH_ROTATIONS = 6 };

/* The mechanical equations come first, and then the thermal ones. */
static struct {
    int count, mechanical;
    int block;
    int *nodes, *components;
    double *xyz;
} noted;

/* Only a user's elements have rotations. With fewer directions, those above 3 are potentials. */
static bool is_motion(const Model *model, int direction)
{
    int last = model->directions > WITH_ROTATIONS ? WITH_ROTATIONS : TRANSLATIONS;
    return direction >= 1 && direction <= last;
}

/* Beside motions, each scalar field gets nodes of its own in the same places, as do imaginary
 * parts. */
static void note_unknown(const Model *model, int unknown, int node, int direction,
                         bool is_imaginary)
{
    bool moves = is_motion(model, direction);
    int field = moves || !noted.mechanical ? 0 : direction + 1;
    if (is_imaginary)
        field = model->directions + 1;
    noted.nodes[unknown] = field * model->nodes + node + 1;
    noted.components[unknown] = moves ? direction : 1;
    if (noted.components[unknown] > TRANSLATIONS)
        noted.block = WITH_ROTATIONS;
    const double *u = model->directions > TRANSLATIONS ? model->displacements : NULL;
    for (int d = 0; d < 3; d++)
        noted.xyz[3 * (size_t)unknown + d] = model->xyz[3 * (size_t)node + d] +
                                             (u ? u[(size_t)node * model->directions + d + 1] : 0);
}

static void count_equations(const Model *model)
{
    noted.count = noted.mechanical = 0;
    for (size_t k = 0; k < (size_t)model->nodes * model->directions; k++)
        if (model->equations[k] > 0) {
            noted.count = model->equations[k] > noted.count ? model->equations[k] : noted.count;
            noted.mechanical += k % model->directions != 0;
        }
}

void model_note(const Model *model)
{
    free(noted.nodes);
    free(noted.components);
    free(noted.xyz);
    count_equations(model);
    int real = noted.count;
    if (model->is_cyclic)
        noted.count = noted.mechanical = 2 * real;
    noted.block = TRANSLATIONS;
    noted.nodes = job_allocate((size_t)noted.count, sizeof *noted.nodes);
    noted.components = job_allocate((size_t)noted.count, sizeof *noted.components);
    noted.xyz = job_allocate((size_t)noted.count, 3 * sizeof *noted.xyz);
    const int *equation = model->equations;
    for (int node = 0; node < model->nodes; node++)
        for (int direction = 0; direction < model->directions; direction++, equation++)
            for (int unknown = *equation - 1; unknown >= 0 && unknown < noted.count;
                 unknown += real)
                note_unknown(model, unknown, node, direction, unknown >= real);
}

static Unknowns part(int first, int count, int block)
{
    return (Unknowns){count, block, noted.nodes + first, noted.components + first,
                      noted.xyz + 3 * (size_t)first};
}

Unknowns model_unknowns(int count)
{
    if (count == noted.count - noted.mechanical)
        return part(noted.mechanical, count, 1);
    if (count == noted.count || count == noted.mechanical)
        return part(0, count, noted.block);
    return (Unknowns){count, 1};
}
