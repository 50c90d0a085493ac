/* Numbers distinct 64-bit ids 0, 1, 2, ... in the order of their first appearance. */
#ifndef BASE_IDMAP_H
#define BASE_IDMAP_H

#include "base/pool.h"

/* `IdMap map = {pool};` is an empty map. */
typedef struct IdMap {
    Pool *pool;
    int32_t count;
    int64_t *id;   /* [count] */
    int32_t *cell; /* open addressing: an index into id, or -1 */
    int64_t cells; /* a power of two */
} IdMap;

/* A bijection that scatters neighbouring integers; the library's only source of randomness. */
static inline uint64_t scramble(uint64_t x)
{
    x = (x + 1) * 0x9e3779b97f4a7c15u;
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93u;
    return x ^ x >> 32;
}

/* A number from -1 to 1 that looks random, and depends on the seed alone. */
static inline double random_unit(uint64_t seed)
{
    return 0x1p-63 * (double)(int64_t)scramble(seed);
}

static inline int32_t *idmap_cell(const IdMap *map, int64_t id)
{
    uint64_t mask = (uint64_t)map->cells - 1, at = scramble((uint64_t)id) & mask;
    while (map->cell[at] >= 0 && map->id[map->cell[at]] != id)
        at = (at + 1) & mask;
    return &map->cell[at];
}

/* The number of `id`, or -1. */
static inline int32_t idmap_find(const IdMap *map, int64_t id)
{
    return map->count ? *idmap_cell(map, id) : -1;
}

/* Adds `id` if it is new. `number` may be NULL. */
int idmap_add(IdMap *map, int64_t id, int32_t *number);

/* Numbers the ids anew, in ascending order. */
void idmap_sort(IdMap *map);

/* For qsort and bsearch. */
int compare_int64(const void *left, const void *right);

#endif
