/* A few of the things of a halo, numbered among themselves, so that work on them costs in
 * proportion to their number. */
#ifndef COMM_SUBSET_H
#define COMM_SUBSET_H

#include "comm/halo.h"

typedef struct Subset {
    Layout layout;
    Halo halo;
    int32_t *index; /* [extended things of the whole] in the subset's extended arrays, or -1 */
} Subset;

/* Collective. `is_member` is over the owned things of `whole`. The members keep their order. */
int subset_create(Subset *subset, Pool *pool, const Halo *whole, const bool *is_member);

#endif
