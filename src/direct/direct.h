/* The direct solve of a level: the coarsest of a hierarchy, or a whole system. The rank that owns
 * node 0, the root, gathers the level and factors it.
 *
 * The threads of its rank share the work. A solve is two substitutions there, on the host. Only a
 * small level on a device goes another way, so that nothing crosses the bus: x = Wᵀ W b, where W is
 * the factor's inverse. That is two ordinary products, and stays positive definite however W is
 * rounded. */
#ifndef DIRECT_DIRECT_H
#define DIRECT_DIRECT_H

#include "backend/setup.h"
#include "direct/pivoted.h"
#include "krylov/preconditioner.h"

/* What depends on the level's pattern alone, and on where its diagonal has zeros. The other ranks
 * have a factor of no nodes. */
typedef struct DirectPlan {
    bool is_made;
    /* The same on all ranks. */
    double flops, entries; /* of computing L, and in it */
    double bytes;          /* the most that a factorisation in double takes on the root */
    double float_bytes;    /* and one in floats, which not every matrix allows */
    bool needs_double;     /* floats have been tried, and failed */

    Halo halo;          /* on the root, every other node is a ghost */
    Route route;        /* of the lower triangle's blocks, to the root */
    Coupling *coupling; /* [route.arrivals] */
    Supernodes supernodes;
} DirectPlan;

/* Collective. Orders `a` and counts its factor, in memory proportional to `a` however large that
 * factor is. `system` is the one whose matrix it is, or NULL. */
int direct_plan(DirectPlan *plan, Pool *pool, const Matrix *a, const System *system, int ordering);

/* The host's vectors of a solve, with 1 or SOLVE_WIDTH columns side by side. */
typedef struct DirectWork {
    int columns;
    double *x;       /* [extended dofs] */
    double *ordered; /* on the root */
} DirectWork;

typedef struct Direct {
    const DirectPlan *plan;
    Pivots pivots;  /* on the root; indefinite_at is a global dof */
    int32_t ghosts; /* that the vectors of a solve must have room for */

    Factor factor;
    Equilibration scale; /* of a pivoted one */
    DirectWork work;

    Operator *w;     /* NULL if the host solves */
    Diagonal *signs; /* of the pivots, or NULL if none is negative */
    Vector *between;
} Direct;

/* Collective. Factors the level at a unit diagonal, and checks the pivots. The plan must outlive
 * it; if that is not made yet, it is, in `plan_pool`. A factor that cannot fit is refused before
 * any memory is taken for it. Only a finest level may be of another kind than definite. */
int direct_create(Direct *c, Pool *pool, DirectPlan *plan, Pool *plan_pool, LevelMatrix *level,
                  saamg_kind kind, const Options *options, Statistics *statistics);

/* Collective. */
void direct_solve(const Direct *c, Backend *backend, Vector *b, Vector *x);

/* For a factor that the host solves with: local, and collective. The second replaces the owned dofs
 * of work->x with their solution. */
int direct_create_work(DirectWork *work, Pool *pool, const Direct *c, int columns);
void direct_solve_on_host(const Direct *c, const DirectWork *work);

/* Collective. The same for a finest level in doubles, as a preconditioner. */
int direct_preconditioner(Preconditioner **created, Pool *pool, DirectPlan *plan, Pool *plan_pool,
                          LevelMatrix *level, saamg_kind kind, const Options *options,
                          Statistics *statistics);

#endif
