#include "base/pool.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, MOST_OF_A_PAGE = HUGE_PAGE / 4 * 3 };

typedef struct Allocation {
    _Alignas(CACHE_LINE) struct Allocation *older;
    void *start; /* what to free */
    size_t bytes;
    void (*finish)(void *object);
} Allocation;

void *pool_alloc(Pool *pool, int64_t count, size_t size)
{
    Env *env = pool->env;
    size_t bytes = 0;
    bool possible = count >= 0 && !__builtin_mul_overflow((uint64_t)count, size, &bytes) &&
                    bytes < PTRDIFF_MAX / 2;
    bool huge = bytes >= MOST_OF_A_PAGE;
    /* Arrays that start at the same place in their pages evict each other from the caches. */
    size_t stagger = huge ? (size_t)env->host_bytes / CACHE_LINE % 61 * 17 * CACHE_LINE : 0;
    size_t total = stagger + sizeof(Allocation) + bytes;
    /* Small pages take several times as long to fault in as a huge one. */
    total += huge && total % HUGE_PAGE >= MOST_OF_A_PAGE ? -total % HUGE_PAGE : 0;
    void *start = NULL;
    if (!possible || posix_memalign(&start, huge ? HUGE_PAGE : CACHE_LINE, total) != 0) {
        env_record(env, SAAMG_ERROR_MEMORY, "out of memory: %.0f bytes were needed beside %.0f",
                   (double)count * (double)size, (double)env->host_bytes);
        return NULL;
    }
#ifdef MADV_HUGEPAGE
    if (huge)
        madvise(start, total, MADV_HUGEPAGE);
#endif
    Allocation *allocation = (Allocation *)((char *)start + stagger);
    *allocation = (Allocation){.older = pool->newest, .start = start, .bytes = bytes};
    pool->newest = allocation;
    env->host_bytes += (int64_t)bytes;
    env->host_peak = MAX(env->host_peak, env->host_bytes);
    return allocation + 1;
}

void *pool_alloc_zeroed(Pool *pool, int64_t count, size_t size)
{
    void *array = pool_alloc(pool, count, size);
    return array ? memset(array, 0, (size_t)count * size) : NULL;
}

void *pool_grow(Pool *pool, void *array, int64_t *capacity, int64_t needed, size_t size)
{
    int64_t larger = MAX(needed, 2 * *capacity);
    void *grown = pool_alloc(pool, larger, size);
    if (grown && array) {
        memcpy(grown, array, (size_t)*capacity * size);
        pool_free(pool, array);
    }
    *capacity = grown ? larger : 0;
    return grown;
}

void *pool_alloc_resource(Pool *pool, size_t size, void (*finish)(void *object))
{
    void *object = pool_alloc_zeroed(pool, 1, size);
    if (object)
        pool->newest->finish = finish;
    return object;
}

void pool_advise(void *first, void *end, bool is_sparse)
{
    char *from = (char *)first + -(uintptr_t)first % HUGE_PAGE;
    char *to = (char *)end - (uintptr_t)end % HUGE_PAGE;
#ifdef MADV_HUGEPAGE
    if (from < to)
        madvise(from, (size_t)(to - from), is_sparse ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
#endif
}

const void *pool_discard(const void *first, const void *end)
{
    char *from = (char *)first + -(uintptr_t)first % HUGE_PAGE;
    char *to = (char *)end - (uintptr_t)end % HUGE_PAGE;
    if (from >= to)
        return end;
    madvise(from, (size_t)(to - from), MADV_DONTNEED);
    return from;
}

static void release_nested(void *pool)
{
    pool_release(pool);
}

int pool_nest(Pool **inner, Pool *outer)
{
    TRY(pool_status(*inner = pool_alloc_resource(outer, sizeof **inner, release_nested)));
    (*inner)->env = outer->env;
    return SAAMG_OK;
}

static void unlink_and_free(Env *env, Allocation **link)
{
    Allocation *allocation = *link;
    *link = allocation->older;
    if (allocation->finish)
        allocation->finish(allocation + 1);
    env->host_bytes -= (int64_t)allocation->bytes;
    free(allocation->start);
}

void pool_free(Pool *pool, const void *array)
{
    Allocation **link = &pool->newest;
    while (*link && *link + 1 != array)
        link = &(*link)->older;
    if (*link)
        unlink_and_free(pool->env, link);
}

void pool_keep_only(Pool *pool, const void *array)
{
    for (Allocation **link = &pool->newest; *link;)
        if (*link + 1 == array)
            link = &(*link)->older;
        else
            unlink_and_free(pool->env, link);
}

void pool_release(Pool *pool)
{
    pool_keep_only(pool, NULL);
}

void pool_absorb(Pool *pool, Pool *source)
{
    Allocation **oldest = &source->newest;
    while (*oldest)
        oldest = &(*oldest)->older;
    *oldest = pool->newest;
    pool->newest = source->newest;
    source->newest = NULL;
}

void pool_replace(Pool *pool, Pool *source)
{
    pool_release(pool);
    pool_absorb(pool, source);
}
