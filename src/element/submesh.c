/* Dealing a rank's elements out to its threads. */
#include "element/mesh.h"

#include "base/parallel.h"

#include <string.h>

static bool begins_in(const Group *group, int64_t element, Range run)
{
    int32_t least = INT32_MAX;
    for (int a = 0; a < group->shape.corners; a++)
        least = MIN(least, group->node[element * group->shape.corners + a]);
    return least >= run.first && least < run.end;
}

static int copy_group(Group *part, Pool *pool, const Group *whole, Range run)
{
    int corners = whole->shape.corners, width = whole->shape.width;
    *part = (Group){whole->type, whole->shape, .is_shared = whole->is_shared};
    for (int64_t e = 0; e < whole->count; e++)
        part->count += begins_in(whole, e, run);
    if (part->count == 0)
        return SAAMG_OK;
    TRY(NEW(pool, part->node, part->count * corners));
    TRY(NEW(pool, part->set, (part->is_shared ? 1 : part->count) * width));
    if (whole->factor)
        TRY(NEW(pool, part->factor, part->count));
    for (int64_t e = 0, k = 0; e < whole->count; e++) {
        if (!begins_in(whole, e, run))
            continue;
        memcpy(part->node + k * corners, whole->node + e * corners,
               (size_t)corners * sizeof *part->node);
        if (k == 0 || !part->is_shared)
            memcpy(part->set + k * width, group_set(whole, e), (size_t)width * sizeof *part->set);
        if (whole->factor)
            part->factor[k] = whole->factor[e];
        k++;
    }
    return SAAMG_OK;
}

/* Creates the halo, and turns the whole's local indices into the part's. */
static int renumber(Mesh *part, Pool *pool, Comm *comm, const Layout *nodes, const Halo *whole)
{
    SCOPED Pool scratch = {pool->env};
    const Group *end = part->group + part->groups;
    int64_t *number;
    int32_t *local;
    Halo *halo;
    TRY(NEW(&scratch, number, halo_extent(whole)));
    TRY(NEW(&scratch, local, halo_extent(whole)));
    TRY(NEW(pool, halo, 1));
    memset(number, -1, (size_t)halo_extent(whole) * sizeof *number);
    for (const Group *group = part->group; group < end; group++)
        for (int64_t k = 0; k < group->count * group->shape.corners; k++)
            number[group->node[k]] = halo_global(whole, group->node[k]);
    TRY(halo_of_numbers(halo, pool, comm, nodes, halo_extent(whole), number, local));
    for (const Group *group = part->group; group < end; group++)
        for (int64_t k = 0; k < group->count * group->shape.corners; k++)
            group->node[k] = local[group->node[k]];
    part->halo = halo;
    return SAAMG_OK;
}

int submesh_create(Mesh *part, Pool *pool, Comm *comm, const Layout *nodes, const Mesh *whole)
{
    int32_t first = (int32_t)(nodes->first - whole->halo->first);
    bool is_last = comm_thread(comm) == comm->threads - 1;
    Range run = {.first = first, is_last ? INT32_MAX : first + (int32_t)nodes->count};
    *part = (Mesh){.rank = whole->rank, whole->base, whole->dim, whole->block};
    TRY(NEW(pool, part->group, whole->groups));
    for (int64_t g = 0; g < whole->groups; g++) {
        Group *group = &part->group[part->groups];
        TRY(copy_group(group, pool, &whole->group[g], run));
        part->groups += group->count > 0;
        part->elements += group->count;
    }
    TRY(renumber(part, pool, comm, nodes, whole->halo));
    if (!whole->xyz)
        return SAAMG_OK;
    return HALO_EXTEND(part->halo, pool, part->xyz, whole->xyz + (int64_t)first * whole->dim,
                       whole->dim);
}
