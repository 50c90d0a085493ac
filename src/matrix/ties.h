/* Penalties ρ cᵀc that tie a slave to its masters, as in contact, embedded bars and rigid floors.
 *
 * Such a slave's row of K is nearly ρ c. What shows it is cancellation: with the slaves eliminated,
 * their masters' diagonal falls back to that of the structure, as no stiff material's does. */
#ifndef MATRIX_TIES_H
#define MATRIX_TIES_H

#include "matrix/structure.h"

/* [extended nodes] each, with a bit for each such unknown. No two slaves of different nodes share a
 * tie. */
typedef struct Ties {
    uint32_t *slaves, *masters;
} Ties;

/* Collective. Both are NULL, on all ranks, if there are none. */
int ties_find(Ties *ties, Pool *pool, const Structure *s);

#endif
