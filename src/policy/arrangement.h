/* Choosing the owners and the order in which a system is solved. The choices rest on counts, which
 * cost a well numbered system next to nothing. */
#ifndef POLICY_ARRANGEMENT_H
#define POLICY_ARRANGEMENT_H

#include "matrix/system.h"

typedef struct Arrangement {
    int *owner;     /* [extended nodes] or NULL if the system is to stay as it is */
    bool is_banded; /* each rank is to order its nodes anew */
} Arrangement;

/* Collective. If `is_automatic`, it mends a bad numbering, a scattered split and cut lines. A
 * matrix-free operator stays as it is. */
int arrangement_choose(Arrangement *arrangement, Pool *pool, const System *system,
                       bool is_automatic, bool by_metis);

#endif
