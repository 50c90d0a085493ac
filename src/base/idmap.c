#include "base/idmap.h"

#include <stdlib.h>
#include <string.h>

static void rehash(IdMap *map)
{
    memset(map->cell, -1, (size_t)map->cells * sizeof *map->cell);
    for (int32_t k = 0; k < map->count; k++)
        *idmap_cell(map, map->id[k]) = k;
}

static int grow(IdMap *map)
{
    if (map->count >= MAX_LOCAL / 2)
        return FAIL(map->pool->env, SAAMG_ERROR_LIMIT,
                    "one rank may name at most %d global ids; use more ranks", map->count);
    IdMap grown = {map->pool, map->count, .cells = MAX(64, 2 * map->cells)};
    TRY(NEW(map->pool, grown.cell, grown.cells));
    TRY(NEW(map->pool, grown.id, grown.cells / 2));
    if (map->count)
        memcpy(grown.id, map->id, (size_t)map->count * sizeof *map->id);
    pool_free(map->pool, map->cell);
    pool_free(map->pool, map->id);
    *map = grown;
    rehash(map);
    return SAAMG_OK;
}

int idmap_add(IdMap *map, int64_t id, int32_t *number)
{
    if (2 * (int64_t)map->count >= map->cells)
        TRY(grow(map));
    int32_t *cell = idmap_cell(map, id);
    if (*cell < 0) {
        map->id[map->count] = id;
        *cell = map->count++;
    }
    if (number)
        *number = *cell;
    return SAAMG_OK;
}

int compare_int64(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

void idmap_sort(IdMap *map)
{
    if (!map->count)
        return;
    qsort(map->id, (size_t)map->count, sizeof *map->id, compare_int64);
    rehash(map);
}
