#include "matrix/modes.h"

#include "comm/directory.h"

#include <math.h>
#include <string.h>

static int check_dimension(System *system, int dim)
{
    int block = system->unknowns.block;
    TRY(comm_require_same(system->comm, "the dimension", dim));
    bool is_solid = block == dim, is_frame = block == 3 * (dim - 1);
    if (dim < 1 || dim > 3 || !(block == 1 || is_solid || is_frame))
        return FAIL(system->comm->env, SAAMG_ERROR_ARGUMENT,
                    "%d unknowns a node in %d dimensions have no known rigid-body modes; give a "
                    "near null space instead",
                    block, dim);
    return system_number(system);
}

static int keep_coordinates(System *system, Pool *pool, int dim, double *coordinates)
{
    TRY(comm_agree(system->comm));
    pool_replace(&system->coordinate_pool, pool);
    system->coordinates = coordinates;
    system->dim = dim;
    return SAAMG_OK;
}

static int check_point(Env *env, int dim, const double *point, long long node)
{
    for (int d = 0; d < dim; d++)
        if (!isfinite(point[d]))
            return FAIL(env, SAAMG_ERROR_INPUT, "a coordinate of node %lld is not a finite number",
                        node);
    return SAAMG_OK;
}

int system_set_coordinates(System *system, int dim, const double *xyz)
{
    SCOPED Pool pool = {system->comm->env};
    const Numbering *numbering = &system->numbering;
    if (system->unknowns.node)
        return FAIL(pool.env, SAAMG_ERROR_ARGUMENT,
                    "with a map of dofs, give coordinates by saamg_matrix_set_node_coordinates");
    TRY(check_dimension(system, dim));
    int b = numbering->block;
    double *coordinates;
    /* The owner of a node is always among the ranks that have it. */
    TRY(NEW(&pool, coordinates, (int64_t)halo_extent(&numbering->halo) * dim));
    for (int32_t k = 0; k < system->unknowns.count; k += b) {
        const double *point = xyz + (int64_t)(k / b) * dim;
        TRY(check_point(pool.env, dim, point,
                        as_given(numbering_id(numbering, k) / b, system->base)));
        memcpy(coordinates + (int64_t)(numbering_place(numbering, k) / b) * dim, point,
               (size_t)dim * sizeof *point);
    }
    return keep_coordinates(system, &pool, dim, coordinates);
}

int system_set_node_coordinates(System *system, int format, int dim, int64_t count,
                                const void *nodes, const double *xyz)
{
    SCOPED Pool pool = {system->comm->env};
    SCOPED Pool scratch = {system->comm->env};
    int base = format_base(format);
    if (!system->unknowns.node)
        return FAIL(pool.env, SAAMG_ERROR_ARGUMENT,
                    "without a map of dofs, give coordinates by saamg_matrix_set_coordinates");
    TRY(check_dimension(system, dim));

    /* The directory carries the doubles' bits, and DIRECTORY_NONE is those of a NaN. */
    int64_t owned = system->numbering.nodes.count, *keys, *points;
    size_t bytes = (size_t)dim * sizeof *xyz;
    TRY(NEW(&scratch, keys, owned + count));
    TRY(NEW_ZEROED(&scratch, points, (owned + count) * dim));
    for (int64_t k = 0; k < owned; k++) {
        keys[k] = system->numbering.node_key[k] / 2;
        points[k * dim] = DIRECTORY_NONE;
    }
    for (int64_t k = 0; k < count; k++) {
        keys[owned + k] = read_index(nodes, format, k);
        TRY(check_point(pool.env, dim, xyz + k * dim, as_given(keys[owned + k], base)));
        memcpy(points + (owned + k) * dim, xyz + k * dim, bytes);
    }
    TRY(directory_least(system->comm, owned + count, keys, dim, points));
    for (int64_t k = 0; k < owned; k++)
        if (points[k * dim] == DIRECTORY_NONE)
            return FAIL(pool.env, SAAMG_ERROR_INPUT, "node %lld has unknowns but no coordinates",
                        as_given(keys[k], base));
    double *coordinates;
    TRY(NEW(&pool, coordinates, owned * dim));
    memcpy(coordinates, points, (size_t)owned * bytes);
    return keep_coordinates(system, &pool, dim, coordinates);
}

int system_extend_coordinates(const System *system, const Halo *halo, Pool *pool, double **xyz)
{
    size_t point_bytes = (size_t)system->dim * sizeof **xyz;
    TRY(NEW(pool, *xyz, (int64_t)halo_extent(halo) * system->dim));
    memcpy(*xyz, system->coordinates, (size_t)halo->owned * point_bytes);
    return halo_fill(halo, point_bytes, *xyz);
}

int system_set_modes(System *system, int count, const double *vectors)
{
    SCOPED Pool pool = {system->comm->env};
    TRY(comm_require_same(system->comm, "the number of vectors", count));
    if (count < 1 || count > MAX_BLOCK)
        return FAIL(pool.env, count < 1 ? SAAMG_ERROR_ARGUMENT : SAAMG_ERROR_LIMIT,
                    "a near null space has from 1 to %d vectors, not %d", MAX_BLOCK, count);
    TRY(system_number(system));
    int64_t dofs = numbering_dofs(&system->numbering), length = system->unknowns.count;
    double *modes;
    TRY(NEW(&pool, modes, count * dofs));
    for (int m = 0; m < count; m++)
        TRY(system_gather(system, DISPLACEMENT, "the near null space",
                          length ? vectors + m * length : NULL, modes + m * dofs));
    TRY(comm_agree(system->comm));
    pool_replace(&system->mode_pool, &pool);
    system->modes = modes;
    system->mode_count = count;
    return SAAMG_OK;
}

static bool has_rigid_body_modes(const System *system)
{
    return !system->modes && system->coordinates && system->numbering.block > 1;
}

int modes_centre(const System *system, double *centroid)
{
    const Layout *nodes = &system->numbering.nodes;
    if (!has_rigid_body_modes(system))
        return SAAMG_OK;
    for (int64_t i = 0; i < nodes->count; i++)
        for (int d = 0; d < system->dim; d++)
            centroid[d] += system->coordinates[i * system->dim + d] / (double)nodes->total;
    return comm_reduce(system->comm, REDUCE_SUM, system->dim, centroid);
}

/* Component c of each mode at the point x; the row comes zeroed. */
static void rigid_body_row(int dim, const double *x, int c, double *row)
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
    return system->modes                  ? system->mode_count
           : has_rigid_body_modes(system) ? 3 * (system->dim - 1)
                                          : system->unknowns.block;
}

void modes_of_node(const System *system, int64_t node, const double *centre, double *rows)
{
    const Numbering *numbering = &system->numbering;
    int b = numbering->block, count = modes_count(system);
    int dim = has_rigid_body_modes(system) ? system->dim : 0;
    int first = numbering->node_key ? numbering_component(numbering, node * b) : 0;
    double x[3] = {0};
    for (int d = 0; d < dim; d++)
        x[d] = system->coordinates[node * dim + d] - centre[d];
    for (int c = 0; c < b; c++, rows += count) {
        if (system->supports.held[node * b + c])
            continue;
        if (system->modes)
            for (int m = 0; m < count; m++)
                rows[m] = system->modes[m * numbering_dofs(numbering) + node * b + c];
        else
            rigid_body_row(dim, x, first + c, rows);
    }
}

int modes_create(Modes *modes, const char **kind, Pool *pool, const System *system)
{
    const Numbering *numbering = &system->numbering;
    double centroid[3] = {0};
    TRY(modes_centre(system, centroid));
    *kind = system->modes ? "given" : has_rigid_body_modes(system) ? "rigid_body" : "constants";
    modes->count = modes_count(system);
    TRY(NEW_ZEROED(pool, modes->value, numbering_dofs(numbering) * modes->count));
    for (int64_t i = 0; i < numbering->nodes.count; i++)
        modes_of_node(system, i, centroid, modes->value + i * numbering->block * modes->count);
    return SAAMG_OK;
}
