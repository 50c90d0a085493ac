/* A thread's share of a space, in the arrangement in which it is solved. It has a range of the
 * caller's unknowns, and its numbering leads each straight to the rank, thread and local index that
 * it has there. So whatever works on a space works on it. The functions are collective. */
#ifndef SPACE_SUBSPACE_H
#define SPACE_SUBSPACE_H

#include "space/space.h"

/* From a range of the parent's nodes on each thread to their new owners, and a new order there. */
typedef struct Permutation {
    Route route;
    int32_t *local; /* [route.arrivals] the new node */
    Layout nodes;
} Permutation;

/* Gives an initialised space the nodes of `parent` from `first` up to `end`, and lends it their
 * arrays. The parent must outlive it. */
int subspace_create(Space *space, const Space *parent, int32_t first, int32_t end);

/* Then moves them. `number` has each one's new global number. */
int subspace_permute(Space *space, const Permutation *permutation, const int64_t *number);

/* Catches up with the parent's coordinates, near null space and prescribed values. */
int subspace_follow(Space *space);

/* Points `own` at this space's share of `all`, which has `width` entries for each node of the
 * parent: into it, or at a permuted copy from `pool`. NULL stays NULL. Evaluates to a status. */
#define SUBSPACE_TAKE(space, pool, own, all, width)                                                \
    ((own) = subspace_take(space, pool, all, (size_t)(width) * sizeof *(all)), (pool)->env->status)
void *subspace_take(const Space *space, Pool *pool, const void *all, size_t node_bytes);

#endif
