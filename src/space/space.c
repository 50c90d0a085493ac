#include "space/space.h"

#include "base/finite.h"

#include <math.h>

void space_init(Space *space, Comm *comm, int32_t unknowns, int block)
{
    *space = (Space){comm, .unknowns = {unknowns, block}};
    space->pool = space->numbering_pool = (Pool){comm->env};
}

void space_release(Space *space)
{
    pool_release(&space->numbering_pool);
    pool_release(&space->pool);
}

/* Copies one integer for each unknown, which must be from `least` to below `limit` once counted
 * from 0. */
static int copy_indices(const Space *space, Pool *pool, int format, const void *given,
                        const char *what, int64_t least, int64_t limit, int64_t **copy)
{
    int base = format_base(format);
    if (space->has_matrix || space->coordinates || space->modes || space->prescribed)
        return FAIL(pool->env, SAAMG_ERROR_ARGUMENT,
                    "ids and dofs must come before entries, coordinates, modes and supports");
    TRY(NEW(pool, *copy, space->unknowns.count));
    for (int32_t k = 0; k < space->unknowns.count; k++) {
        int64_t index = (*copy)[k] = read_index(given, format, k);
        if (index < least || index >= limit)
            return FAIL(pool->env, SAAMG_ERROR_INPUT,
                        "row %d of rank %d has the %s %lld, which is not from %d to %lld", k + base,
                        space->comm->rank, what, as_given(index, base), base,
                        as_given(limit - 1, base));
    }
    return comm_agree(space->comm);
}

int space_set_ids(Space *space, int format, const void *ids)
{
    SCOPED Pool pool = {space->comm->env};
    int64_t *id;
    TRY(copy_indices(space, &pool, format, ids, "id", 0, MAX_ID, &id));
    SPACE_REPLACE(space, unknowns.id, &pool, id);
    space->base = format_base(format);
    space->is_numbered = false;
    return SAAMG_OK;
}

static int check_nodeless(const Space *space, int base, const int64_t *node,
                          const int64_t *component)
{
    for (int32_t k = 0; k < space->unknowns.count; k++)
        if ((node[k] == NO_NODE) != (component[k] == NO_NODE))
            return FAIL(space->comm->env, SAAMG_ERROR_INPUT,
                        "row %d of rank %d has the node %lld and the component %lld; both count "
                        "from %d, or both are %d for an unknown of no node",
                        k + base, space->comm->rank, as_given(node[k], base),
                        as_given(component[k], base), base, NO_NODE + base);
    return comm_agree(space->comm);
}

int space_set_dofs(Space *space, int format, const void *nodes, const void *components)
{
    SCOPED Pool pool = {space->comm->env};
    int64_t *node, *component;
    TRY(copy_indices(space, &pool, format, nodes, "node", NO_NODE, MAX_ID, &node));
    TRY(copy_indices(space, &pool, format, components, "component", NO_NODE, space->unknowns.block,
                     &component));
    TRY(check_nodeless(space, format_base(format), node, component));
    SPACE_REPLACE(space, unknowns.node, &pool, node);
    SPACE_REPLACE(space, unknowns.component, &pool, component);
    space->base = format_base(format);
    space->is_numbered = false;
    return SAAMG_OK;
}

int space_number(Space *space)
{
    if (space->is_numbered)
        return SAAMG_OK;
    pool_release(&space->numbering_pool);
    TRY(numbering_create(&space->numbering, &space->numbering_pool, space->comm, &space->unknowns,
                         space->base));
    TRY(comm_agree(space->comm));
    space->is_numbered = true;
    return SAAMG_OK;
}

static int prescribe_one(Env *env, double *prescribed, double value, long long row)
{
    if (!isfinite(value))
        return FAIL(env, SAAMG_ERROR_INPUT, "the value prescribed for row %lld is not finite", row);
    if (!isnan(*prescribed) && *prescribed != value)
        return FAIL(env, SAAMG_ERROR_INPUT, "row %lld is prescribed twice, as %.17g and as %.17g",
                    row, *prescribed, value);
    *prescribed = value;
    return SAAMG_OK;
}

int space_read_prescribed(Space *space, int format, int64_t count, const void *unknowns,
                          const double *values, Pool *pool, double **read)
{
    TRY(space_number(space));
    SCOPED Pool scratch = {space->comm->env};
    const Numbering *numbering = &space->numbering;
    const Halo *halo = &numbering->halo;
    int b = numbering->block, base = format_base(format);
    TRY(NEW(pool, *read, (int64_t)halo_extent(halo) * b));
    double *prescribed = *read;
    for (int64_t dof = 0; dof < (int64_t)halo_extent(halo) * b; dof++)
        prescribed[dof] = NAN;
    for (int64_t k = 0; k < count; k++) {
        int64_t unknown = read_index(unknowns, format, k);
        if (unknown < 0 || unknown >= space->unknowns.count)
            return FAIL(scratch.env, SAAMG_ERROR_INPUT,
                        "row %lld cannot be prescribed on rank %d, which has %d unknowns",
                        as_given(unknown, base), space->comm->rank, space->unknowns.count);
        TRY(prescribe_one(scratch.env, &prescribed[numbering_local(numbering, (int32_t)unknown)],
                          values ? values[k] : 0,
                          as_given(numbering_id(numbering, (int32_t)unknown), base)));
    }
    double *arrived;
    TRY(NEW(&scratch, arrived, halo->route.arrivals * b));
    TRY(route_send(&halo->route, (size_t)b * sizeof *arrived,
                   prescribed + numbering_dofs(numbering), arrived));
    for (int64_t k = 0; k < halo->route.arrivals * b; k++) {
        int64_t dof = (int64_t)halo->shared[k / b] * b + k % b;
        if (!isnan(arrived[k]))
            TRY(prescribe_one(scratch.env, &prescribed[dof], arrived[k],
                              as_given(numbering->name[dof], base)));
    }
    return SAAMG_OK;
}

int space_require_finite(const Space *space, const char *what, const double *callers)
{
    int32_t count = space->unknowns.count;
    for (int32_t k = are_finite(count, callers) ? count : 0; k < count; k++)
        if (!isfinite(callers[k]))
            return FAIL(space->comm->env, SAAMG_ERROR_INPUT,
                        "row %lld of %s is not a finite number",
                        as_given(numbering_id(&space->numbering, k), space->base), what);
    return SAAMG_OK;
}

int space_gather(const Space *space, Quantity quantity, const char *what, const double *callers,
                 double *owned)
{
    TRY(space_require_finite(space, what, callers));
    return numbering_gather(&space->numbering, quantity, callers, owned);
}

long long space_node_name(const Space *space, int32_t dof)
{
    const Numbering *numbering = &space->numbering;
    int b = numbering->block;
    if (space->has_found_nodes)
        return space_row_name(space, dof);
    if (numbering_is_nodeless(numbering, dof / b))
        return space_row_name(space, dof - dof % b);
    return as_given(space->unknowns.node ? numbering->node_key[dof / b] / 2
                                         : numbering->name[dof] / b,
                    space->base);
}
