/* A space's coordinates, and the caller's own near null space. */
#include "space/space.h"

#include "comm/directory.h"

#include <math.h>
#include <string.h>

static bool has_known_modes(int block, int dim)
{
    bool is_solid = block == dim, is_frame = block == 3 * (dim - 1);
    return block == 1 || is_solid || is_frame;
}

static int check_dimension(Space *space, int dim)
{
    int block = space->has_found_nodes ? 1 : space->unknowns.block;
    TRY(comm_require_same(space->comm, "the dimension", dim));
    if (dim < 1 || dim > 3 || !has_known_modes(block, dim))
        return FAIL(space->comm->env, SAAMG_ERROR_ARGUMENT,
                    "%d unknowns a node in %d dimensions have no known rigid-body modes; give a "
                    "near null space instead",
                    block, dim);
    return space_number(space);
}

static int keep_coordinates(Space *space, Pool *pool, int dim, double *coordinates)
{
    TRY(comm_agree(space->comm));
    SPACE_REPLACE(space, coordinates, pool, coordinates);
    space->dim = dim;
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

/* Puts the unknowns of no node at the nodes' centroid, which moves neither that nor any bounds. */
static int place_nodeless(const Numbering *numbering, int dim, double *coordinates)
{
    int64_t owned = numbering->nodes.count, placed = 0;
    double centroid[3] = {0};
    for (int64_t i = 0; i < owned; i++)
        placed += !numbering_is_nodeless(numbering, i);
    TRY(comm_reduce_integers(numbering->comm, REDUCE_SUM, 1, &placed));
    if (placed == numbering->nodes.total)
        return SAAMG_OK;
    for (int64_t i = 0; i < owned; i++)
        for (int d = 0; d < dim && !numbering_is_nodeless(numbering, i); d++)
            centroid[d] += coordinates[i * dim + d] / (double)placed;
    TRY(comm_reduce(numbering->comm, REDUCE_SUM, dim, centroid));
    for (int64_t i = 0; i < owned; i++)
        if (numbering_is_nodeless(numbering, i))
            memcpy(coordinates + i * dim, centroid, (size_t)dim * sizeof *centroid);
    return SAAMG_OK;
}

int space_set_coordinates(Space *space, int dim, const double *xyz)
{
    SCOPED Pool pool = {space->comm->env};
    const Numbering *numbering = &space->numbering;
    if (space->unknowns.node && !space->has_found_nodes)
        return FAIL(pool.env, SAAMG_ERROR_ARGUMENT,
                    "with a map of dofs, give coordinates by saamg_matrix_set_node_coordinates");
    TRY(check_dimension(space, dim));
    int b = space->has_found_nodes ? 1 : numbering->block; /* unknowns to a point */
    double *coordinates;
    /* The owner of a node is always among the ranks that have it. */
    TRY(NEW(&pool, coordinates, (int64_t)halo_extent(&numbering->halo) * dim));
    for (int32_t k = 0; k < space->unknowns.count; k += b) {
        const double *point = xyz + (int64_t)(k / b) * dim;
        TRY(check_point(pool.env, dim, point,
                        as_given(numbering_id(numbering, k) / b, space->base)));
        memcpy(coordinates + (int64_t)(numbering_local(numbering, k) / numbering->block) * dim,
               point, (size_t)dim * sizeof *point);
    }
    /* Found nodes may have no use for points that single unknowns could take. */
    if (!has_known_modes(space->unknowns.block, dim))
        return comm_agree(space->comm);
    if (space->unknowns.node)
        TRY(place_nodeless(numbering, dim, coordinates));
    return keep_coordinates(space, &pool, dim, coordinates);
}

int space_set_node_coordinates(Space *space, int format, int dim, int64_t count, const void *nodes,
                               const double *xyz)
{
    SCOPED Pool pool = {space->comm->env};
    SCOPED Pool scratch = {space->comm->env};
    int base = format_base(format);
    if (!space->unknowns.node || space->has_found_nodes)
        return FAIL(pool.env, SAAMG_ERROR_ARGUMENT,
                    "without a map of dofs, give coordinates by saamg_matrix_set_coordinates");
    TRY(check_dimension(space, dim));

    /* The directory carries the doubles' bits, and DIRECTORY_NONE is those of a NaN. */
    int64_t owned = space->numbering.nodes.count, *keys, *points;
    size_t bytes = (size_t)dim * sizeof *xyz;
    TRY(NEW(&scratch, keys, owned + count));
    TRY(NEW_ZEROED(&scratch, points, (owned + count) * dim));
    for (int64_t k = 0; k < owned; k++) {
        keys[k] = space->numbering.node_key[k] / 2;
        points[k * dim] = DIRECTORY_NONE;
    }
    for (int64_t k = 0; k < count; k++) {
        keys[owned + k] = read_index(nodes, format, k);
        TRY(check_point(pool.env, dim, xyz + k * dim, as_given(keys[owned + k], base)));
        memcpy(points + (owned + k) * dim, xyz + k * dim, bytes);
    }
    TRY(directory_least(space->comm, owned + count, keys, dim, points));
    for (int64_t k = 0; k < owned; k++)
        if (points[k * dim] == DIRECTORY_NONE && !numbering_is_nodeless(&space->numbering, k))
            return FAIL(pool.env, SAAMG_ERROR_INPUT, "node %lld has unknowns but no coordinates",
                        as_given(keys[k], base));
    double *coordinates;
    TRY(NEW(&pool, coordinates, owned * dim));
    memcpy(coordinates, points, (size_t)owned * bytes);
    TRY(place_nodeless(&space->numbering, dim, coordinates));
    return keep_coordinates(space, &pool, dim, coordinates);
}

int space_set_modes(Space *space, int count, const double *vectors)
{
    SCOPED Pool pool = {space->comm->env};
    TRY(comm_require_same(space->comm, "the number of vectors", count));
    if (count < 1 || count > MAX_BLOCK)
        return FAIL(pool.env, count < 1 ? SAAMG_ERROR_ARGUMENT : SAAMG_ERROR_LIMIT,
                    "a near null space has from 1 to %d vectors, not %d", MAX_BLOCK, count);
    TRY(space_number(space));
    int64_t dofs = numbering_dofs(&space->numbering), length = space->unknowns.count;
    double *modes;
    TRY(NEW(&pool, modes, count * dofs));
    for (int m = 0; m < count; m++)
        TRY(space_gather(space, DISPLACEMENT, "the near null space",
                         length ? vectors + m * length : NULL, modes + m * dofs));
    TRY(comm_agree(space->comm));
    SPACE_REPLACE(space, modes, &pool, modes);
    space->mode_count = count;
    return SAAMG_OK;
}
