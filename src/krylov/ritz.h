/* The Rayleigh-Ritz step for H x = θ G x, on the Gram matrices of a basis that may be far from
 * orthogonal, or even dependent. All of it is local, and the same on all ranks. */
#ifndef KRYLOV_RITZ_H
#define KRYLOV_RITZ_H

#include "base/pool.h"

/* The matrices are `order` by `order`. A vector that the basis lacks has zeros in h and g. */
typedef struct Ritz {
    int order;
    double *h, *g;
    double *rows; /* combinations of the basis */

    /* Of the last step. */
    int count;     /* of Ritz vectors with a finite value */
    double spread; /* the largest size of those values, where G is definite */
    int *used;     /* [order] false for a vector that depended on the others */

    double *work[3], *line;
} Ritz;

int ritz_create(Ritz *r, Pool *pool, int order);

/* Takes a vector out of the basis. */
void ritz_drop(Ritz *r, int index);

typedef enum RitzOutcome { RITZ_FOUND, RITZ_INDEFINITE, RITZ_NEGATIVE_G } RitzOutcome;

/* Leaves the Ritz vectors in `rows`, G-orthonormal and with ascending values. If `shift` is zero, G
 * is definite. Otherwise it may be singular, and H + shift G is definite. Of vectors that depend on
 * each other, the first `preferred` of the basis stay. */
RitzOutcome ritz_find(Ritz *r, double shift, int preferred);

/* Makes h and g those of the combinations in `rows`. */
void ritz_change_basis(Ritz *r);

#endif
