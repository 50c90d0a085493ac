/* One thread's share of a rank's system, in the arrangement in which it is solved. It is a system
 * on the threads' Comm, so whatever works on a system works on it. The functions are collective
 * over that Comm. */
#ifndef SOLVE_SUBDOMAIN_H
#define SOLVE_SUBDOMAIN_H

#include "matrix/migration.h"
#include "matrix/slice.h"
#include "policy/arrangement.h"

typedef struct Subdomain {
    const System *whole;
    Space space;
    System system;
    bool wants_mesh; /* even if it has been assembled */

    /* The values' way: into this thread's range of the rows, and on by the space's permutation. */
    RowSlice slice;
    Matrix range; /* only its pattern */
    Migration migration;
} Subdomain;

/* Gives each thread a range of the nodes. `whole` has entries, and outlives the subdomain. That
 * comes zeroed, and needs its release even if this fails. */
int subdomain_create(Subdomain *subdomain, Comm *comm, const System *whole, bool wants_mesh);
void subdomain_release(Subdomain *subdomain);

/* Deals those nodes out anew, and leaves the subdomain without values. */
int subdomain_rearrange(Subdomain *subdomain, const Arrangement *arrangement);

/* Catches up with the whole. If its values are new, it must have them with no support eliminated. A
 * subdomain borrows arrays that any call on the matrix may replace, so each use needs this first.
 */
int subdomain_follow(Subdomain *subdomain);

/* Its share of another stored matrix on the nodes of the whole, in its own arrangement. */
int subdomain_take_matrix(const Subdomain *subdomain, Matrix *own, Pool *pool, const Matrix *whole);

#endif
