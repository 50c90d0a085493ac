#include "space/numbering.h"

#include "base/idmap.h"
#include "base/parallel.h"
#include "comm/directory.h"
#include "space/format.h"

#include <string.h>

/* Rotations become nodes of their own when they are less than this share of the nodes' unknowns. */
#define FEW_ROTATIONS 0.25

static int choose_block(Numbering *numbering)
{
    const Unknowns *given = numbering->given;
    numbering->block = given->block;
    if (given->block != 6 || !given->component)
        return SAAMG_OK;
    enum { ROTATIONS, OF_NODES };
    int64_t count[2] = {0};
    for (int32_t k = 0; k < given->count; k++) {
        count[ROTATIONS] += given->component[k] >= 3;
        count[OF_NODES] += given->component[k] != NO_NODE;
    }
    TRY(comm_reduce_integers(numbering->comm, REDUCE_SUM, LENGTH(count), count));
    if ((double)count[ROTATIONS] < FEW_ROTATIONS * (double)count[OF_NODES])
        numbering->block = 3;
    return SAAMG_OK;
}

/* Without a map of dofs, a node goes by the id of its first unknown. */
static int64_t key_of(const Numbering *numbering, int32_t k)
{
    const Unknowns *given = numbering->given;
    if (!given->node)
        return 2 * numbering_id(numbering, k - k % given->block);
    if (given->node[k] == NO_NODE)
        return 2 * (-1 - numbering_id(numbering, k));
    return 2 * given->node[k] + given->component[k] / numbering->block;
}

/* The lowest rank that has a node owns it, and numbers its nodes in the order it met them. */
static int number_nodes(Numbering *numbering, Pool *pool, const IdMap *keys, int64_t *number)
{
    Comm *comm = numbering->comm;
    for (int32_t k = 0; k < keys->count; k++)
        number[k] = comm->rank;
    if (comm->size > 1)
        TRY(directory_least(comm, keys->count, keys->id, 1, number));
    int64_t owned = 0;
    for (int32_t k = 0; k < keys->count; k++)
        owned += number[k] == comm->rank;
    TRY(layout_create(&numbering->nodes, pool, comm, owned));
    TRY(NEW(pool, numbering->node_key, owned));
    owned = 0;
    for (int32_t k = 0; k < keys->count; k++) {
        bool is_mine = number[k] == comm->rank;
        number[k] = is_mine ? numbering->nodes.first + owned : DIRECTORY_NONE;
        if (is_mine)
            numbering->node_key[owned++] = keys->id[k];
    }
    return comm->size > 1 ? directory_least(comm, keys->count, keys->id, 1, number) : SAAMG_OK;
}

static int localize_unknowns(Numbering *numbering, Pool *pool)
{
    SCOPED Pool scratch = {pool->env};
    const Unknowns *given = numbering->given;
    int b = numbering->block;
    IdMap keys = {&scratch};
    int32_t *local, *node;
    int64_t *number;
    TRY(NEW(pool, local, given->count));
    for (int32_t k = 0; k < given->count; k++)
        TRY(idmap_add(&keys, key_of(numbering, k), &local[k]));
    if ((int64_t)keys.count * b > MAX_LOCAL)
        return FAIL(pool->env, SAAMG_ERROR_LIMIT,
                    "the nodes of one rank may have at most %d unknowns, with padding", MAX_LOCAL);
    TRY(NEW(&scratch, number, keys.count));
    TRY(NEW(&scratch, node, keys.count));
    TRY(number_nodes(numbering, pool, &keys, number));
    TRY(halo_of_numbers(&numbering->halo, pool, numbering->comm, &numbering->nodes, keys.count,
                        number, node));
    for (int32_t k = 0; k < given->count; k++) {
        int64_t component = given->component ? MAX(given->component[k], 0) : k;
        local[k] = node[local[k]] * b + (int32_t)(component % b);
    }
    numbering->local = local;
    return SAAMG_OK;
}

static int64_t dof_of(const Numbering *numbering, int32_t unknown)
{
    int32_t local = numbering_local(numbering, unknown), b = numbering->block;
    return halo_global(&numbering->halo, local / b) * b + local % b;
}

static int claim_name(const Numbering *numbering, int64_t *name, int64_t id)
{
    if (id >= 0 && *name >= 0 && *name != id)
        return FAIL(numbering->comm->env, SAAMG_ERROR_INPUT,
                    "row %lld and row %lld are the same component of one node",
                    as_given(*name, numbering->base), as_given(id, numbering->base));
    *name = MAX(*name, id);
    return SAAMG_OK;
}

/* Tells the owners the ids of their dofs. The first to name a dof holds its primary copy. */
static int name_dofs(Numbering *numbering, Pool *pool)
{
    SCOPED Pool scratch = {pool->env};
    const Halo *halo = &numbering->halo;
    int b = numbering->block;
    int32_t count = numbering->given->count;
    int64_t owned = numbering_dofs(numbering), extent = (int64_t)halo_extent(halo) * b;
    int64_t *name, *arrived, *unclaimed;
    TRY(NEW(pool, name, extent));
    TRY(NEW(pool, numbering->is_primary, count));
    TRY(NEW(&scratch, arrived, halo->route.arrivals * b));
    TRY(NEW(&scratch, unclaimed, extent - owned));
    memset(name, -1, (size_t)extent * sizeof *name);
    for (int32_t k = 0; k < count; k++) {
        numbering->is_primary[k] = name[numbering->local[k]] < 0;
        TRY(claim_name(numbering, &name[numbering->local[k]], numbering_id(numbering, k)));
    }
    TRY(route_send(&halo->route, (size_t)b * sizeof *name, name + owned, arrived));
    for (int64_t k = 0; k < halo->route.arrivals * b; k++) {
        int64_t *mine = &name[(int64_t)halo->shared[k / b] * b + k % b], id = arrived[k];
        arrived[k] = *mine < 0;
        TRY(claim_name(numbering, mine, id));
    }
    TRY(route_reply(&halo->route, (size_t)b * sizeof *name, arrived, unclaimed));
    for (int32_t k = 0; k < count; k++)
        if (numbering->local[k] >= owned && !unclaimed[numbering->local[k] - owned])
            numbering->is_primary[k] = false;
    numbering->name = name;
    return SAAMG_OK;
}

/* Publishes the dofs of this rank's ids, checks that they are the only ones, and looks up others.
 */
static int consult_directory(const Numbering *numbering, int64_t count, int64_t *ids)
{
    SCOPED Pool scratch = {numbering->comm->env};
    int32_t own = numbering->given->count;
    int64_t *keys, *dofs;
    TRY(NEW(&scratch, keys, own + count));
    TRY(NEW(&scratch, dofs, own + count));
    for (int64_t k = 0; k < own + count; k++) {
        keys[k] = k < own ? numbering_id(numbering, (int32_t)k) : ids[k - own];
        dofs[k] = k < own ? dof_of(numbering, (int32_t)k) : DIRECTORY_NONE;
    }
    TRY(directory_least(numbering->comm, own + count, keys, 1, dofs));
    for (int32_t k = 0; k < own; k++)
        if (dofs[k] != dof_of(numbering, k))
            return FAIL(scratch.env, SAAMG_ERROR_INPUT,
                        "id %lld stands for two different unknowns; its copies "
                        "must agree on the node and the component",
                        as_given(keys[k], numbering->base));
    for (int64_t k = 0; k < count; k++)
        ids[k] = dofs[own + k] == DIRECTORY_NONE ? -1 : dofs[own + k];
    return SAAMG_OK;
}

static int name_in_order(const Range *dofs, void *data)
{
    const Numbering *numbering = data;
    for (int64_t k = dofs->first, end = dofs->end, first = numbering->callers.first; k < end; k++)
        numbering->name[k] = first + k;
    return SAAMG_OK;
}

static int keep_callers_numbering(Numbering *numbering, Pool *pool)
{
    int32_t count = numbering->given->count;
    TRY(layout_create(&numbering->nodes, pool, numbering->comm, count / numbering->block));
    TRY(NEW(pool, numbering->name, count));
    TRY(parallel_for(pool, count, name_in_order, numbering));
    return halo_create(&numbering->halo, pool, numbering->comm, &numbering->nodes, 0, NULL);
}

int numbering_create(Numbering *numbering, Pool *pool, Comm *comm, const Unknowns *given, int base)
{
    *numbering = (Numbering){.comm = comm, .given = given, .base = base};
    if (!given->node && given->count % given->block)
        return FAIL(comm->env, SAAMG_ERROR_ARGUMENT,
                    "%d unknowns are not whole nodes of %d; if some were deleted, give a map of "
                    "dofs",
                    given->count, given->block);
    TRY(layout_create(&numbering->callers, pool, comm, given->count));
    TRY(choose_block(numbering));
    if (!given->id && !given->node)
        return keep_callers_numbering(numbering, pool);
    TRY(localize_unknowns(numbering, pool));
    TRY(name_dofs(numbering, pool));
    return given->id ? consult_directory(numbering, 0, NULL) : SAAMG_OK;
}

int numbering_resolve(const Numbering *numbering, int64_t count, int64_t *ids)
{
    if (!numbering->local) {
        for (int64_t k = 0; k < count; k++)
            ids[k] = ids[k] < numbering->callers.total ? ids[k] : -1;
        return SAAMG_OK;
    }
    int64_t most = count;
    TRY(comm_reduce_integers(numbering->comm, REDUCE_MAX, 1, &most));
    return most ? consult_directory(numbering, count, ids) : SAAMG_OK;
}

static void copy_values(double *to, const double *from, int64_t count)
{
    if (count > 0)
        memcpy(to, from, (size_t)count * sizeof *to);
}

int numbering_gather(const Numbering *numbering, Quantity quantity, const double *callers,
                     double *owned)
{
    SCOPED Pool scratch = {numbering->comm->env};
    if (numbering->local) {
        double *extended;
        TRY(NEW_ZEROED(&scratch, extended,
                       (int64_t)halo_extent(&numbering->halo) * numbering->block));
        for (int32_t k = 0; k < numbering->given->count; k++)
            if (quantity == FORCE || numbering_is_primary(numbering, k))
                extended[numbering->local[k]] += callers[k];
        TRY(halo_add(&numbering->halo, numbering->block, extended));
        callers = extended;
    }
    copy_values(owned, callers, numbering_dofs(numbering));
    return SAAMG_OK;
}

int numbering_scatter(const Numbering *numbering, Quantity quantity, const double *owned,
                      double *callers)
{
    if (!numbering->local) {
        copy_values(callers, owned, numbering_dofs(numbering));
        return SAAMG_OK;
    }
    SCOPED Pool scratch = {numbering->comm->env};
    double *extended;
    TRY(HALO_EXTEND(&numbering->halo, &scratch, extended, owned, numbering->block));
    for (int32_t k = 0; k < numbering->given->count; k++) {
        bool carries = quantity == DISPLACEMENT || numbering_is_primary(numbering, k);
        callers[k] = carries ? extended[numbering->local[k]] : 0;
    }
    return SAAMG_OK;
}
