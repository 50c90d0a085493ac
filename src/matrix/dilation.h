/* The matrix whose softest mode is a solid's coordinates.
 *
 * A solid without supports does no work on the rotation ω × x. So the sum of the energies of
 * eₖ × x over the axes, which is xᵀ L x with the blocks L_ij = tr(K_ij) I − K_ijᵀ, vanishes for the
 * coordinates x, in any units and from any origin, and for nothing else. */
#ifndef MATRIX_DILATION_H
#define MATRIX_DILATION_H

#include "matrix/system.h"

/* What keeps L stable: the bracing of release.h, and a share that is added to its diagonal. */
typedef struct Aid {
    double bracing, shift;
} Aid;

/* L, with the supports released and the origin of each body fixed. It shares K's pattern. A
 * coordinate of which the supports leave no trace is constrained. */
typedef struct Dilation {
    Space space;
    System system;
} Dilation;

/* Collective, for a stored matrix of block 2 or 3, or for the translations of one of 6. L has no
 * values if K is no structure's. */
int dilation_create(Dilation *l, Pool *pool, const System *system, Aid aid);

/* Collective. y = G x, for the graph Laplacian that weighs each edge by its block of L. It gives
 * the energy of x if nothing cancelled. x is extended, and its ghosts are filled here. */
int dilation_multiply_graph(const Matrix *l, double *x, double *y);

#endif
