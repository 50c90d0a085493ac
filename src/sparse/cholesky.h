/* Dense Cholesky factorisation of a diagonal block that may be only semi-definite, and the rules
 * for pivots that the sparse factor shares. */
#ifndef SPARSE_CHOLESKY_H
#define SPARSE_CHOLESKY_H

#include "base/env.h"

/* A motion z costs no energy if zᵀA z is below FREE_ENERGY times Σ reference z², and shows A to be
 * indefinite if it is below minus NEGATIVE_ENERGY times that. The first is the noise of doubles,
 * the second that of a file with six digits. */
#define FREE_ENERGY 5e-15
#define NEGATIVE_ENERGY 1e-6

/* Pivots above this share of their reference are beyond suspicion. */
#define SAFE_PIVOT 1e-4

typedef struct Pivots {
    int free_modes;
    int indefinite_at; /* the first unknown that shows it, or -1 */
} Pivots;

/* Overwrites the lower triangle of the n by n matrix a with W = L⁻¹, where L Lᵀ = A + diag(shifts),
 * so that WᵀW is a generalised inverse of A. This is pivot regularisation: each mode without energy
 * has one pivot shifted by its reference. An unknown whose reference is zero is a placeholder,
 * which is shifted by 1 and not counted. `shifts` and `work` have room for n. */
Pivots cholesky_invert(int n, double *a, const double *reference, double *shifts, double *work);

#endif
