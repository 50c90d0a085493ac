/* Each key has a home rank, found by hashing, where all its entries meet. A rank's keys may have
 * their homes everywhere, so they get there in hops. Each hop splits the ranks that are left into
 * a few groups, and takes an entry to one rank of its home's group. */
#include "comm/directory.h"

#include "base/idmap.h"
#include "comm/route.h"

#include <string.h>

enum { GROUPS = 4, RUN_BITS = 12 };

/* A run of ranks. The others of the same hop have at most `most`. */
typedef struct RankGroup {
    int first, count, most;
} RankGroup;

static RankGroup subgroup_of(RankGroup group, int rank)
{
    int64_t k = ((int64_t)(rank - group.first + 1) * GROUPS - 1) / group.count;
    int begin = (int)(k * group.count / GROUPS), end = (int)((k + 1) * group.count / GROUPS);
    return (RankGroup){group.first + begin, end - begin, (group.most + GROUPS - 1) / GROUPS};
}

static int keep_least(Pool *scratch, int64_t count, const int64_t *keys, int width, int64_t *values)
{
    IdMap distinct = {scratch};
    int32_t *group;
    int64_t **least;
    TRY(NEW(scratch, group, count));
    TRY(NEW_ZEROED(scratch, least, count));
    for (int64_t k = 0; k < count; k++) {
        TRY(idmap_add(&distinct, keys[k], &group[k]));
        if (!least[group[k]] || values[k * width] < *least[group[k]])
            least[group[k]] = &values[k * width];
    }
    for (int64_t k = 0; k < count; k++)
        memmove(&values[k * width], least[group[k]], (size_t)width * sizeof *values);
    return SAAMG_OK;
}

/* This rank and the homes of its keys are in `group`. */
static int hop(Comm *comm, RankGroup group, int64_t count, const int64_t *keys, int width,
               int64_t *values)
{
    SCOPED Pool scratch = {comm->env};
    if (group.most == 1)
        return keep_least(&scratch, count, keys, width, values);
    RankGroup own = subgroup_of(group, comm->rank);
    int *next;
    TRY(NEW(&scratch, next, count));
    for (int64_t k = 0; k < count; k++) {
        /* Runs of keys share a home, so that consecutive ids travel together. */
        if (k > 0 && keys[k] >> RUN_BITS == keys[k - 1] >> RUN_BITS) {
            next[k] = next[k - 1];
            continue;
        }
        int home = (int)(scramble((uint64_t)keys[k] >> RUN_BITS) % (uint64_t)comm->size);
        RankGroup theirs = subgroup_of(group, home);
        next[k] = theirs.first + (comm->rank - own.first) % theirs.count;
    }

    Route route;
    void *arrived_keys;
    int64_t *arrived;
    size_t size = (size_t)width * sizeof *values;
    TRY(route_deliver(&route, &scratch, comm, count, next, sizeof *keys, keys, &arrived_keys));
    pool_free(&scratch, next);
    TRY(NEW(&scratch, arrived, route.arrivals * width));
    TRY(route_send(&route, size, values, arrived));
    TRY(hop(comm, own, route.arrivals, arrived_keys, width, arrived));
    return route_reply(&route, size, arrived, values);
}

int directory_least(Comm *comm, int64_t count, const int64_t *keys, int width, int64_t *values)
{
    return hop(comm, (RankGroup){0, comm->size, comm->size}, count, keys, width, values);
}
