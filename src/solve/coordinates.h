/* A structure's coordinates, recovered from its matrix by matrix/dilation.h. They
 * are right up to a scale that drifts slowly, which is all that multigrid needs. */
#ifndef SOLVE_COORDINATES_H
#define SOLVE_COORDINATES_H

#include "backend/backend.h"
#include "matrix/system.h"

/* They are one set-up's own, so that no other solver or file depends on them. */
typedef struct Recovered {
    bool is_settled; /* they have been looked for */
    double *xyz;     /* [owned nodes][dim], or NULL */
    Space space;     /* shallow copies of a system, and of its space with them */
    System system;
    Pool pool;
} Recovered;

/* Whether a system lacks coordinates and modes, and may be a structure. */
bool coordinates_are_recoverable(const System *system);

/* Collective. Looks for them if so, unless that is settled. Finding none is no failure. */
int coordinates_recover(Recovered *recovered, const System *system, Backend *backend,
                        const Options *options);

/* Local. Unsettles them. */
void coordinates_forget(Recovered *recovered);

/* Local. The system with those coordinates, if it needs and has them, at a constant address. It is
 * good until the system changes. */
const System *coordinates_lend(Recovered *recovered, const System *system);

#endif
