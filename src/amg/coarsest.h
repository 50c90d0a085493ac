/* The direct solve of the coarsest level, which under method=direct is the only one. The rank that
 * owns node 0, the root, gathers the level and factors it.
 *
 * A solve is two substitutions on the root's host, in double. Only a small level on a device goes
 * another way, so that nothing crosses the bus: x = Wᵀ W b, where W is the factor's inverse. That
 * is two ordinary products, and stays positive definite however W is rounded. */
#ifndef AMG_COARSEST_H
#define AMG_COARSEST_H

#include "amg/diagonals.h"
#include "backend/operator.h"
#include "sparse/factor.h"

/* What depends on the level's pattern alone. The other ranks have a factor of no nodes. */
typedef struct CoarsestPlan {
    bool is_made;
    Halo halo;          /* on the root, every other node is a ghost */
    Route route;        /* of the lower triangle's blocks, to the root */
    Coupling *coupling; /* [route.arrivals] */
    Supernodes supernodes;
} CoarsestPlan;

/* Collective. Leaves the plan and the pool as they were if the factor takes over `most_flops`. */
int coarsest_plan(CoarsestPlan *plan, Pool *pool, const Matrix *a, int ordering, double most_flops);

typedef struct Coarsest {
    const CoarsestPlan *plan;
    Pivots pivots;  /* on the root; indefinite_at is a global dof */
    int32_t ghosts; /* that the vectors of a solve must have room for */

    Factor factor;
    double *host;        /* [extended dofs] */
    Vector *ones, *wide; /* to bring floats to the host; NULL if the cycle is in double */

    Operator *w; /* NULL if the host solves */
    Vector *between;
} Coarsest;

/* Collective. The plan must outlive it. `reference` is as diagonals_create took it. */
int coarsest_create(Coarsest *c, Pool *pool, const CoarsestPlan *plan, Backend *backend,
                    Precision precision, const Matrix *a, const Diagonals *diagonals,
                    const double *reference, const Options *options);

/* Collective. */
void coarsest_solve(const Coarsest *c, Backend *backend, Vector *b, Vector *x);

#endif
