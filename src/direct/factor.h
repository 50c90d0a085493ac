/* The sparse Cholesky factor of a block matrix that may be only semi-definite: L Lᵀ = A + shifts
 * in the order of elimination, with the pivot regularisation of cholesky_invert. */
#ifndef DIRECT_FACTOR_H
#define DIRECT_FACTOR_H

#include "direct/panel_kernels.h"
#include "direct/supernodes.h"
#include "sparse/cholesky.h"

typedef struct Factor {
    const Supernodes *pattern;
    const PanelKernels *kernels;
    double *value;
    double *ordered; /* work, in the order of elimination; zero between motions */
    double *work;    /* for the kernels */
    Pivots pivots;
} Factor;

/* A zero matrix in the factor's place. The pattern must outlive it. */
int factor_create(Factor *f, Pool *pool, const Supernodes *pattern, Isa isa);

/* Sets a block of A, given by rows, at one of the couplings that the pattern was made from. */
void factor_set_block(Factor *f, Coupling at, const double *block);

/* Turns A into L, and sets f->pivots. `reference` is as cholesky_invert wants it. */
int factor_compute(Factor *f, Env *env, const double *reference);

/* x = (A + shifts)⁻¹ x. */
void factor_solve(const Factor *f, double *x);

/* W = L⁻¹ with its columns in A's order, so that WᵀW is that inverse. Its pattern goes into `pool`.
 */
int factor_invert(const Factor *f, Bsr *w, Pool *pool, Pool *value_pool);

#endif
