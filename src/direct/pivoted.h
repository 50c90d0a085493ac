/* The factor of a matrix that is indefinite or not symmetric: its order, its scaling, and pivots
 * from within each panel. A zero pivot is perturbed, so it takes an iteration to make the solve
 * exact. */
#ifndef DIRECT_PIVOTED_H
#define DIRECT_PIVOTED_H

#include "direct/elimination.h"
#include "direct/factor.h"

/* Local. Changes the order so that each node that has a zero on its diagonal, as a Lagrange
 * multiplier has, waits for its neighbours to give it a pivot. */
int pivoted_defer(Elimination *e, Pool *pool, const Bsr *graph, int block, const int32_t *has_zero);

/* [unknowns] each, powers of two: the factor is that of diag(row) A diag(column). */
typedef struct Equilibration {
    double *row, *column;
} Equilibration;

/* As factor_create, in doubles. `a` needs no scaling and no reference. f->negative counts its
 * negative eigenvalues, but for any that lie within the perturbations, and f->pivots its free
 * modes. */
int pivoted_create(Factor *f, Equilibration *scale, Pool *pool, const Supernodes *pattern,
                   const Entries *a, FactorSettings settings);

/* As factor_solve, for one column. */
void pivoted_solve(const Factor *f, Equilibration scale, double *x, double *work);

#endif
