#include "space/subspace.h"

#include <string.h>

/* The entries of an array from `first` on. NULL stays NULL. */
#define FROM(array, first) ((array) ? (array) + (first) : NULL)

/* A message carries whole words, so the nodes' entries are padded on their way. */
static int permute(const Permutation *permutation, size_t bytes, const char *old, char *moved)
{
    const Route *route = &permutation->route;
    SCOPED Pool scratch = {route->comm->env};
    size_t padded = (bytes + WORD_BYTES - 1) / WORD_BYTES * WORD_BYTES;
    char *packed = pool_alloc_zeroed(&scratch, route->items + route->arrivals, padded);
    TRY(pool_status(packed));
    char *arrived = packed + (size_t)route->items * padded;
    for (size_t k = 0; k < (size_t)route->items; k++)
        memcpy(packed + k * padded, old + k * bytes, bytes);
    TRY(route_send(route, padded, packed, arrived));
    for (size_t k = 0; k < (size_t)route->arrivals; k++)
        memcpy(moved + (size_t)permutation->local[k] * bytes, arrived + k * padded, bytes);
    return SAAMG_OK;
}

void *subspace_take(const Space *space, Pool *pool, const void *all, size_t node_bytes)
{
    char *range = FROM((char *)all, (size_t)space->first_node * node_bytes);
    if (!all || !space->permutation)
        return range;
    char *moved = pool_alloc(pool, space->numbering.nodes.count, node_bytes);
    return moved && permute(space->permutation, node_bytes, range, moved) == SAAMG_OK ? moved
                                                                                      : NULL;
}

/* Numbers the space's unknowns, which are those of `old` from `first` on. `number` has the new
 * global number of each of its extended nodes, or is NULL if they keep theirs. */
static int renumber(Space *space, const Numbering *old, int32_t first, const int64_t *number)
{
    Pool *pool = &space->numbering_pool;
    SCOPED Pool scratch = {pool->env};
    const Numbering *whole = &space->parent->numbering;
    Numbering *numbering = &space->numbering;
    int b = numbering->block;
    int32_t count = old->local || number ? space->unknowns.count : 0, *local;
    int64_t *node;
    TRY(SUBSPACE_TAKE(space, pool, numbering->name, whole->name, b));
    TRY(SUBSPACE_TAKE(space, pool, numbering->node_key, whole->node_key, 1));
    TRY(NEW(&scratch, node, count));
    TRY(NEW(pool, local, count));
    for (int32_t k = 0; k < count; k++) {
        int32_t i = numbering_local(old, first + k) / b;
        node[k] = number ? number[i] : halo_global(&old->halo, i);
    }
    TRY(halo_of_numbers(&numbering->halo, pool, space->comm, &numbering->nodes, count, node,
                        local));
    if ((int64_t)halo_extent(&numbering->halo) * b > MAX_LOCAL)
        return FAIL(pool->env, SAAMG_ERROR_LIMIT,
                    "a rank's old and new unknowns together are more than %d", MAX_LOCAL);
    for (int32_t k = 0; k < count; k++)
        local[k] = local[k] * b + numbering_local(old, first + k) % b;
    numbering->local = old->local || number ? local : NULL;
    return SAAMG_OK;
}

/* In the canonical numbering, a thread has just the unknowns of its nodes. */
static int32_t first_unknown(const Space *parent, int32_t node, int thread, int threads)
{
    if (!parent->numbering.local)
        return node * parent->numbering.block;
    return (int32_t)((int64_t)parent->unknowns.count * thread / threads);
}

int subspace_create(Space *space, const Space *parent, int32_t first, int32_t end)
{
    Comm *comm = space->comm;
    const Unknowns *given = &parent->unknowns;
    const Numbering *whole = &parent->numbering;
    int32_t k = first_unknown(parent, first, comm_thread(comm), comm->threads);
    int32_t count = first_unknown(parent, end, comm_thread(comm) + 1, comm->threads) - k;
    space->parent = parent;
    space->has_found_nodes = parent->has_found_nodes;
    space->first_node = first;
    space->first_unknown = k;
    space->unknowns = (Unknowns){count, given->block, FROM(given->id, k), FROM(given->node, k),
                                 FROM(given->component, k)};
    space->numbering = (Numbering){comm, &space->unknowns, whole->base, whole->block,
                                   .is_primary = FROM(whole->is_primary, k)};
    TRY(layout_create(&space->numbering.callers, &space->numbering_pool, comm, count));
    TRY(layout_create(&space->numbering.nodes, &space->numbering_pool, comm, end - first));
    return renumber(space, whole, k, NULL);
}

int subspace_permute(Space *space, const Permutation *permutation, const int64_t *number)
{
    SCOPED Pool scratch = {space->comm->env};
    const Numbering old = space->numbering;
    int64_t *extended;
    TRY(HALO_EXTEND(&old.halo, &scratch, extended, number, 1));
    space->permutation = permutation;
    space->numbering.nodes = permutation->nodes;
    TRY(renumber(space, &old, 0, extended));
    pool_free(&space->numbering_pool, old.local);
    return SAAMG_OK;
}

int subspace_follow(Space *space)
{
    const Space *parent = space->parent;
    Pool *pool = &space->pool;
    int b = space->numbering.block;
    int64_t dofs = numbering_dofs(&space->numbering), all = numbering_dofs(&parent->numbering);
    pool_release(pool);
    space->base = parent->base;
    space->dim = parent->dim;
    space->mode_count = parent->mode_count;
    TRY(SUBSPACE_TAKE(space, pool, space->coordinates, parent->coordinates, parent->dim));
    TRY(SUBSPACE_TAKE(space, pool, space->prescribed, parent->prescribed, b));
    if (parent->modes)
        TRY(NEW(pool, space->modes, parent->mode_count * dofs));
    for (int m = 0; m < parent->mode_count; m++) {
        SCOPED Pool scratch = {pool->env};
        const double *mode;
        TRY(SUBSPACE_TAKE(space, &scratch, mode, parent->modes + m * all, b));
        memcpy(space->modes + m * dofs, mode, (size_t)dofs * sizeof *mode);
    }
    return SAAMG_OK;
}
