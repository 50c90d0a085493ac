/* The elimination of all of a matrix's constraints on the keeper, and the way of vectors between
 * its columns and the ranks that own them. The functions are collective. */
#ifndef CONSTRAINT_SLAVES_H
#define CONSTRAINT_SLAVES_H

#include "constraint/constraints.h"
#include "constraint/echelon.h"
#include "matrix/system.h"

typedef struct Slaves {
    /* The keeper's; the other ranks have no rows or columns. The caller's rows come first. */
    Echelon echelon;
    int64_t *dof;  /* [columns] */
    int64_t *name; /* [columns] the caller's id */

    /* The same on all ranks. */
    int64_t rows, slaves, long_rows;
    bool has_multipliers;

    Route route;  /* from each column to its owner */
    int32_t *own; /* [route.arrivals] the owned dof */
    Pool pool;
} Slaves;

/* For a system whose supports are restored. Eliminates anew, and says so, unless the rows and their
 * unknowns' roles are those of last time. `s` starts as zeros but for its pool. */
int slaves_update(Slaves *s, const System *system, const Constraints *constraints, bool *are_new);

/* For such a system too. Lists the supports that constraints cannot move. */
int slaves_plan_held(Supports *held, Pool *pool, const System *system);

/* The keeper's vector from one over the owned dofs, in `pool`; and back. */
int slaves_fetch(const Slaves *s, Pool *pool, const double *owned, double **x);
int slaves_store(const Slaves *s, const double *x, double *owned);

/* Fails on the keeper, naming the rows whose entry of `clash` is not zero. */
int slaves_refuse_clash(const Slaves *s, const System *system, const Constraints *constraints,
                        const double *clash);

#endif
