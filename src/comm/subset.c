#include "comm/subset.h"

#include <string.h>

int subset_create(Subset *subset, Pool *pool, const Halo *whole, const bool *is_member)
{
    SCOPED Pool scratch = {pool->env};
    Comm *comm = whole->route.comm;
    int32_t extent = halo_extent(whole);
    int64_t count = 0, *number;
    for (int32_t k = 0; k < whole->owned; k++)
        count += is_member[k];
    TRY(layout_create(&subset->layout, pool, comm, count));
    TRY(NEW(&scratch, number, extent));
    TRY(NEW(pool, subset->index, extent));
    for (int64_t k = 0, next = subset->layout.first; k < whole->owned; k++)
        number[k] = is_member[k] ? next++ : -1;
    TRY(halo_fill(whole, sizeof *number, number));
    memset(subset->index, -1, (size_t)extent * sizeof *subset->index);
    return halo_of_numbers(&subset->halo, pool, comm, &subset->layout, extent, number,
                           subset->index);
}
