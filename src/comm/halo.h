/* Ghosts: local copies of things that other ranks own. An extended array has an entry for each
 * thing that this rank owns, then one for each ghost. */
#ifndef COMM_HALO_H
#define COMM_HALO_H

#include "base/idmap.h"
#include "comm/route.h"

typedef struct Halo {
    int64_t first; /* the global number of the first thing owned */
    int32_t owned, ghosts;
    int64_t *ghost_id; /* [ghosts] global numbers */
    Route route;       /* from each ghost to its owner */
    int32_t *shared;   /* [route.arrivals] the owned thing behind each ghost of another rank */
} Halo;

/* Collective. The ids are copied. The iteration loop needs them in ascending order. */
int halo_create(Halo *halo, Pool *pool, Comm *comm, const Layout *layout, int32_t ghosts,
                const int64_t *ghost_id);

/* Collective. The halo of those global numbers that other ranks own, in ascending order. `local`
 * gets each number's index in an extended array. Negative numbers are skipped. */
int halo_of_numbers(Halo *halo, Pool *pool, Comm *comm, const Layout *layout, int64_t count,
                    const int64_t *number, int32_t *local);

/* Collective. Copies the owners' entries, of `size` bytes, into the ghosts of an extended array. */
int halo_fill(const Halo *halo, size_t size, void *array);

/* Collective. The same, from an array of the owned entries into one of the ghosts'. */
int halo_fetch(const Halo *halo, size_t size, const void *owned, void *ghosts);

/* Collective. Points `extended` at a copy of `owned` from `pool`, with its ghosts filled. Each
 * thing has `width` entries. Evaluates to a status. */
#define HALO_EXTEND(halo, pool, extended, owned, width)                                            \
    ((extended) = halo_extend(halo, pool, (size_t)(width) * sizeof *(owned), owned),               \
     (pool)->env->status)
void *halo_extend(const Halo *halo, Pool *pool, size_t size, const void *owned);

/* Collective. Adds the ghosts' entries, of `width` numbers, to their owners'. */
int halo_add(const Halo *halo, int width, double *array);

/* Local. The route on which a reply brings each ghost its owner's row. The rows of the owned things
 * and of the ghosts begin at these offsets. */
int halo_route_of_rows(Route *rows, Pool *pool, const Halo *halo, const int64_t *owned_start,
                       const int64_t *ghost_start);

static inline int32_t halo_extent(const Halo *halo)
{
    return halo->owned + halo->ghosts;
}

static inline int64_t halo_global(const Halo *halo, int32_t index)
{
    return index < halo->owned ? halo->first + index : halo->ghost_id[index - halo->owned];
}

/* Local. The index of a global number in an array of the owned ones and then `ghosts`, to which it
 * is added if need be. */
static inline int halo_index(const Layout *layout, IdMap *ghosts, int64_t number, int32_t *index)
{
    if (layout_owns(layout, number)) {
        *index = (int32_t)(number - layout->first);
        return SAAMG_OK;
    }
    TRY(idmap_add(ghosts, number, index));
    if (layout->count + *index >= MAX_LOCAL)
        return FAIL(ghosts->pool->env, SAAMG_ERROR_LIMIT,
                    "one rank may see at most %d nodes; use more ranks", MAX_LOCAL);
    *index += (int32_t)layout->count;
    return SAAMG_OK;
}

#endif
