#include "comm/halo.h"

#include <string.h>

int halo_create(Halo *halo, Pool *pool, Comm *comm, const Layout *layout, int32_t ghosts,
                const int64_t *ghost_id)
{
    SCOPED Pool scratch = {comm->env};
    if (layout->count + ghosts > MAX_LOCAL)
        return FAIL(comm->env, SAAMG_ERROR_LIMIT,
                    "one rank may see at most %d nodes; use more ranks", MAX_LOCAL);
    *halo = (Halo){.first = layout->first, .owned = (int32_t)layout->count, .ghosts = ghosts};
    int *owner;
    TRY(NEW(&scratch, owner, ghosts));
    TRY(NEW(pool, halo->ghost_id, ghosts));
    for (int32_t k = 0; k < ghosts; k++) {
        halo->ghost_id[k] = ghost_id[k];
        owner[k] = layout_owner(layout, ghost_id[k]);
    }
    TRY(route_plan(&halo->route, pool, comm, ghosts, owner));

    int64_t *wanted;
    TRY(NEW(&scratch, wanted, halo->route.arrivals));
    TRY(NEW(pool, halo->shared, halo->route.arrivals));
    TRY(route_send(&halo->route, sizeof *wanted, halo->ghost_id, wanted));
    for (int64_t k = 0; k < halo->route.arrivals; k++)
        halo->shared[k] = (int32_t)(wanted[k] - halo->first);
    return SAAMG_OK;
}

int halo_of_numbers(Halo *halo, Pool *pool, Comm *comm, const Layout *layout, int64_t count,
                    const int64_t *number, int32_t *local)
{
    SCOPED Pool scratch = {comm->env};
    IdMap ghosts = {&scratch};
    for (int64_t k = 0; k < count; k++)
        if (number[k] >= 0)
            TRY(halo_index(layout, &ghosts, number[k], &local[k]));
    idmap_sort(&ghosts);
    for (int64_t k = 0; k < count; k++)
        if (number[k] >= 0 && local[k] >= layout->count)
            local[k] = (int32_t)layout->count + idmap_find(&ghosts, number[k]);
    return halo_create(halo, pool, comm, layout, ghosts.count, ghosts.id);
}

int halo_fetch(const Halo *halo, size_t size, const void *owned, void *ghosts)
{
    SCOPED Pool scratch = {halo->route.comm->env};
    char *packed = pool_alloc(&scratch, halo->route.arrivals, size);
    TRY(pool_status(packed));
    for (size_t k = 0; k < (size_t)halo->route.arrivals; k++)
        memcpy(packed + k * size, (const char *)owned + (size_t)halo->shared[k] * size, size);
    return route_reply(&halo->route, size, packed, ghosts);
}

int halo_fill(const Halo *halo, size_t size, void *array)
{
    return halo_fetch(halo, size, array, (char *)array + (size_t)halo->owned * size);
}

void *halo_extend(const Halo *halo, Pool *pool, size_t size, const void *owned)
{
    void *extended = pool_alloc(pool, halo_extent(halo), size);
    if (extended && halo->owned > 0)
        memcpy(extended, owned, (size_t)halo->owned * size);
    return extended && halo_fill(halo, size, extended) == SAAMG_OK ? extended : NULL;
}

int halo_add(const Halo *halo, int width, double *array)
{
    SCOPED Pool scratch = {halo->route.comm->env};
    double *arrived;
    TRY(NEW(&scratch, arrived, halo->route.arrivals * width));
    TRY(route_send(&halo->route, (size_t)width * sizeof *array,
                   array + (int64_t)halo->owned * width, arrived));
    for (int64_t k = 0; k < halo->route.arrivals; k++)
        for (int c = 0; c < width; c++)
            array[(int64_t)halo->shared[k] * width + c] += arrived[k * width + c];
    return SAAMG_OK;
}

int halo_route_of_rows(Route *rows, Pool *pool, const Halo *halo, const int64_t *owned_start,
                       const int64_t *ghost_start)
{
    int64_t *shared_start;
    TRY(NEW_ZEROED(pool, shared_start, halo->route.arrivals + 1));
    for (int64_t k = 0; k < halo->route.arrivals; k++) {
        const int64_t *row = owned_start + halo->shared[k];
        shared_start[k + 1] = shared_start[k] + row[1] - row[0];
    }
    return route_of_parts(rows, pool, &halo->route, ghost_start, shared_start);
}
