#include "matrix/modes.h"

static bool has_rigid_body_modes(const System *system)
{
    return !system->space->modes && system->space->coordinates &&
           system->space->numbering.block > 1;
}

int modes_centre(const System *system, double *centroid)
{
    const Layout *nodes = &system->space->numbering.nodes;
    if (!has_rigid_body_modes(system))
        return SAAMG_OK;
    for (int64_t i = 0; i < nodes->count; i++)
        for (int d = 0; d < system->space->dim; d++)
            centroid[d] +=
                system->space->coordinates[i * system->space->dim + d] / (double)nodes->total;
    return comm_reduce(system->comm, REDUCE_SUM, system->space->dim, centroid);
}

void rigid_body_row(int dim, const double *x, int c, double *row)
{
    row[c] = 1;
    if (dim == 2 && c < 2) {
        row[2] = c == 0 ? -x[1] : x[0];
    } else if (dim == 3 && c < 3) {
        row[3 + (c + 1) % 3] = x[(c + 2) % 3];
        row[3 + (c + 2) % 3] = -x[(c + 1) % 3];
    }
}

int modes_count(const System *system)
{
    return system->space->modes           ? system->space->mode_count
           : has_rigid_body_modes(system) ? 3 * (system->space->dim - 1)
                                          : system->space->unknowns.block;
}

void modes_of_node(const System *system, int64_t node, const double *centre, double *rows)
{
    const Numbering *numbering = &system->space->numbering;
    int b = numbering->block, count = modes_count(system);
    int dim = has_rigid_body_modes(system) ? system->space->dim : 0;
    int first = numbering->node_key ? numbering_component(numbering, node * b) : 0;
    double x[3] = {0};
    for (int d = 0; d < dim; d++)
        x[d] = system->space->coordinates[node * dim + d] - centre[d];
    for (int c = 0; c < b; c++, rows += count) {
        if (system->supports.constrained[node * b + c])
            continue;
        if (system->space->modes)
            for (int m = 0; m < count; m++)
                rows[m] = system->space->modes[m * numbering_dofs(numbering) + node * b + c];
        else if (!numbering_is_nodeless(numbering, node))
            rigid_body_row(dim, x, first + c, rows);
    }
}

int modes_create(Modes *modes, Pool *pool, const System *system)
{
    const Numbering *numbering = &system->space->numbering;
    double centroid[3] = {0};
    TRY(modes_centre(system, centroid));
    modes->count = modes_count(system);
    TRY(NEW_ZEROED(pool, modes->value, numbering_dofs(numbering) * modes->count));
    for (int64_t i = 0; i < numbering->nodes.count; i++)
        modes_of_node(system, i, centroid, modes->value + i * numbering->block * modes->count);
    return SAAMG_OK;
}
