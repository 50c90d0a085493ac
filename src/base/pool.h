/* All host memory comes from pools. A pool owns its allocations and frees them together, so an
 * object has one clean-up call and a function that fails has none. */
#ifndef BASE_POOL_H
#define BASE_POOL_H

#include "base/env.h"

typedef struct Pool {
    Env *env;
    struct Allocation *newest;
} Pool;

/* `SCOPED Pool scratch = {env};` is released on every way out of its scope. */
#define SCOPED __attribute__((cleanup(pool_release)))

/* Points `array` at `count` elements, and evaluates to a status. */
#define NEW(pool, array, count)                                                                    \
    pool_status((array) = pool_alloc(pool, count, sizeof(__typeof__(*(array)))))
#define NEW_ZEROED(pool, array, count)                                                             \
    pool_status((array) = pool_alloc_zeroed(pool, count, sizeof(__typeof__(*(array)))))

/* Makes room for `needed` elements in an array that has `capacity`, keeping its contents. The array
 * may start as NULL with capacity 0. If this fails, the old array stays in the pool. */
#define RESERVE(pool, array, capacity, needed)                                                     \
    ((needed) <= (capacity) && (array)                                                             \
         ? SAAMG_OK                                                                                \
         : pool_status((array) = pool_grow(pool, array, &(capacity), needed,                       \
                                           sizeof(__typeof__(*(array))))))

static inline int pool_status(const void *allocation)
{
    return allocation ? SAAMG_OK : SAAMG_ERROR_MEMORY;
}

/* These return memory aligned to a cache line, or record a failure and return NULL. */
void *pool_alloc(Pool *pool, int64_t count, size_t size);
void *pool_alloc_zeroed(Pool *pool, int64_t count, size_t size);
void *pool_grow(Pool *pool, void *array, int64_t *capacity, int64_t needed, size_t size);

/* A zeroed object that holds more than memory; `finish` runs on it before it is freed. */
void *pool_alloc_resource(Pool *pool, size_t size, void (*finish)(void *object));

/* A pool that can be released early, and otherwise is with `outer`. */
int pool_nest(Pool **inner, Pool *outer);

/* Says whether only scattered parts of this range of an array will be touched. The rest then takes
 * up no memory, and no time to clear. */
void pool_advise(void *first, void *end, bool is_sparse);

/* Gives the system back the whole huge pages within a range of any memory, whose contents are lost.
 * Returns where they begin, or `end` if there are none. */
const void *pool_discard(const void *first, const void *end);

/* Frees one allocation early. NULL is allowed. */
void pool_free(Pool *pool, const void *array);

/* Frees all but one allocation. */
void pool_keep_only(Pool *pool, const void *array);

/* Frees everything, newest first. The pool can be used again. */
void pool_release(Pool *pool);

/* Hands the allocations of `source`, which is left empty, to `pool`. */
void pool_absorb(Pool *pool, Pool *source);

/* Releases `pool` and hands it the allocations of `source`, which is left empty. */
void pool_replace(Pool *pool, Pool *source);

#endif
