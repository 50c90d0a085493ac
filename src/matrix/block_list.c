#include "matrix/block_list.h"

#include <stdlib.h>
#include <string.h>

int block_list_add(BlockList *list, NodePair at, const double *block)
{
    int area = list->height * list->width;
    TRY(RESERVE(list->pool, list->at, list->capacity, list->count + 1));
    TRY(RESERVE(list->pool, list->value, list->room, (list->count + 1) * area));
    memcpy(list->value + list->count * area, block, (size_t)area * sizeof *block);
    list->at[list->count++] = at;
    return SAAMG_OK;
}

static int32_t extended_node(const Matrix *a, int64_t node)
{
    const Halo *halo = &a->halo;
    if (layout_owns(&a->layout, node))
        return (int32_t)(node - halo->first);
    const int64_t *ghost =
        bsearch(&node, halo->ghost_id, (size_t)halo->ghosts, sizeof node, compare_int64);
    return halo->owned + (int32_t)(ghost - halo->ghost_id);
}

/* `key` has each block's local row and column as one number. */
static int sum_by_key(Bsr *rows, Pool *pool, int64_t count, const int64_t *key, const double *value)
{
    SCOPED Pool scratch = {pool->env};
    int64_t area = rows->height * rows->width;
    IdMap keys = {&scratch};
    for (int64_t k = 0; k < count; k++)
        TRY(idmap_add(&keys, key[k], NULL));
    idmap_sort(&keys);
    TRY(NEW_ZEROED(pool, rows->start, rows->rows + 1));
    TRY(NEW(pool, rows->column, keys.count));
    TRY(NEW_ZEROED(pool, rows->value, keys.count * area + VALUE_SLACK));
    for (int32_t k = 0; k < keys.count; k++) {
        rows->start[keys.id[k] / rows->columns + 1]++;
        rows->column[k] = (int32_t)(keys.id[k] % rows->columns);
    }
    for (int32_t i = 0; i < rows->rows; i++)
        rows->start[i + 1] += rows->start[i];
    for (int64_t k = 0; k < count; k++)
        for (int64_t e = 0, at = idmap_find(&keys, key[k]); e < area; e++)
            rows->value[at * area + e] += value[k * area + e];
    return SAAMG_OK;
}

int block_list_sum(Bsr *rows, Pool *pool, const BlockList *list, const Matrix *a, int32_t columns)
{
    SCOPED Pool scratch = {pool->env};
    int64_t area = list->height * list->width, most = list->count, *key;
    *rows = (Bsr){(int32_t)a->layout.count, columns ? columns : halo_extent(&a->halo), list->height,
                  list->width};
    TRY(comm_reduce_integers(a->comm, REDUCE_MAX, 1, &most));
    if (most == 0)
        return SAAMG_OK;

    Route route;
    int *owner;
    void *arrived;
    double *value;
    TRY(NEW(&scratch, owner, list->count));
    for (int64_t k = 0; k < list->count; k++)
        owner[k] = layout_owner(&a->layout, list->at[k].row);
    TRY(route_deliver(&route, &scratch, a->comm, list->count, owner, sizeof *list->at, list->at,
                      &arrived));
    TRY(NEW(&scratch, value, route.arrivals * area));
    TRY(route_send(&route, (size_t)area * sizeof *value, list->value, value));
    TRY(NEW(&scratch, key, route.arrivals));
    for (int64_t k = 0; k < route.arrivals; k++) {
        NodePair at = ((const NodePair *)arrived)[k];
        key[k] = (at.row - a->layout.first) * rows->columns +
                 (columns ? at.column : extended_node(a, at.column));
    }
    return sum_by_key(rows, pool, route.arrivals, key, value);
}
