#include "partition/move.h"

#include "sparse/bsr.h"

#include <string.h>

int move_plan(Move *move, Pool *pool, Comm *comm, int64_t items, const int32_t *source,
              const int *destination)
{
    Route *route = &move->route;
    TRY(route_plan(route, pool, comm, items, destination));
    if (MAX(items, route->arrivals) > MAX_LOCAL)
        return FAIL(comm->env, SAAMG_ERROR_LIMIT,
                    "one rank may see at most %d elements or nodes; use more ranks", MAX_LOCAL);
    move->count = (int32_t)route->arrivals;
    move->place = NULL;
    TRY(NEW(pool, move->source, items));
    for (int64_t k = 0; k < items; k++)
        move->source[route->slot ? route->slot[k] : k] = source[k];
    pool_free(pool, route->slot);
    route->slot = NULL;
    return SAAMG_OK;
}

static int sort_arrivals(Move *move, Pool *pool, const Layout *keys, const int64_t *key)
{
    SCOPED Pool scratch = {pool->env};
    int64_t *arrived, *start;
    TRY(NEW(&scratch, arrived, move->count));
    TRY(move_forward(move, sizeof *key, key, arrived));
    TRY(NEW_ZEROED(&scratch, start, keys->count + 1));
    TRY(NEW(pool, move->place, move->count));
    for (int32_t k = 0; k < move->count; k++)
        start[arrived[k] - keys->first + 1]++;
    offsets_for_filling(start, (int32_t)keys->count);
    for (int32_t k = 0; k < move->count; k++)
        move->place[k] = (int32_t)start[arrived[k] - keys->first + 1]++;
    return SAAMG_OK;
}

int move_by_keys(Move *move, Pool *pool, Comm *comm, const Layout *keys, int32_t count,
                 const int64_t *key)
{
    SCOPED Pool scratch = {pool->env};
    int32_t *source, items = 0;
    int *destination, owner = 0;
    TRY(NEW(&scratch, source, count));
    TRY(NEW(&scratch, destination, count));
    for (int32_t k = 0; k < count; k++)
        if (key[k] >= 0) {
            source[items] = k;
            destination[items++] = owner = layout_owner_near(keys, key[k], owner);
        }
    TRY(move_plan(move, pool, comm, items, source, destination));
    pool_release(&scratch);
    bool is_sorted = true;
    for (int rank = 0; rank < keys->ranks; rank++)
        is_sorted &= keys->start[rank + 1] - keys->start[rank] <= 1;
    return is_sorted ? SAAMG_OK : sort_arrivals(move, pool, keys, key);
}

/* Most things are one or two words, which a call of memcpy would take several times as long for. */
static inline void copy_thing(void *to, size_t at, const void *from, size_t index, size_t size)
{
    if (size == sizeof(int32_t))
        memcpy((int32_t *)to + at, (const int32_t *)from + index, sizeof(int32_t));
    else if (size == sizeof(int64_t))
        memcpy((int64_t *)to + at, (const int64_t *)from + index, sizeof(int64_t));
    else
        memcpy((char *)to + at * size, (const char *)from + index * size, size);
}

int move_forward(const Move *move, size_t size, const void *given, void *moved)
{
    SCOPED Pool scratch = {move->route.comm->env};
    void *items = pool_alloc(&scratch, move->route.items, size);
    void *arrivals = moved;
    TRY(pool_status(items));
    if (move->place)
        TRY(pool_status(arrivals = pool_alloc(&scratch, move->count, size)));
    for (int64_t k = 0; k < move->route.items; k++)
        copy_thing(items, (size_t)k, given, (size_t)move->source[k], size);
    TRY(route_send(&move->route, size, items, arrivals));
    for (int32_t k = 0; move->place && k < move->count; k++)
        copy_thing(moved, (size_t)move->place[k], arrivals, (size_t)k, size);
    return SAAMG_OK;
}

int move_back(const Move *move, size_t size, const void *moved, void *given)
{
    SCOPED Pool scratch = {move->route.comm->env};
    void *items = pool_alloc(&scratch, move->route.items, size);
    void *arrivals = pool_alloc(&scratch, move->count, size);
    TRY(pool_status(items ? arrivals : NULL));
    for (int32_t k = 0; k < move->count; k++)
        copy_thing(arrivals, (size_t)k, moved, (size_t)move_place(move, k), size);
    TRY(route_reply(&move->route, size, arrivals, items));
    for (int64_t k = 0; k < move->route.items; k++)
        copy_thing(given, (size_t)move->source[k], items, (size_t)k, size);
    return SAAMG_OK;
}

int move_origins(const Move *move, Pool *pool, int64_t first, int64_t **origin)
{
    SCOPED Pool scratch = {pool->env};
    int64_t *items, *arrivals;
    TRY(NEW(&scratch, items, move->route.items));
    TRY(NEW(pool, *origin, move->count));
    arrivals = *origin;
    if (move->place)
        TRY(NEW(&scratch, arrivals, move->count));
    for (int64_t k = 0; k < move->route.items; k++)
        items[k] = first + move->source[k];
    TRY(route_send(&move->route, sizeof *items, items, arrivals));
    for (int32_t k = 0; move->place && k < move->count; k++)
        (*origin)[move->place[k]] = arrivals[k];
    return SAAMG_OK;
}

static int64_t even_start(int64_t total, int rank, int ranks)
{
    return total / ranks * rank + (total % ranks * rank + ranks - 1) / ranks;
}

int layout_even(Layout *layout, Pool *pool, Comm *comm, int64_t total)
{
    return layout_create(layout, pool, comm,
                         even_start(total, comm->rank + 1, comm->size) -
                             even_start(total, comm->rank, comm->size));
}
