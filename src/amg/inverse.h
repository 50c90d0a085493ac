/* Cheap symmetric approximations M to the inverse of a level's matrix, for smoothers to step with.
 */
#ifndef AMG_INVERSE_H
#define AMG_INVERSE_H

#include "backend/setup.h"

/* One level's A x = b as its backend holds it: at a unit diagonal, in the cycle's precision. */
typedef struct Equation {
    Backend *backend;
    Operator *a;
    Vector *b, *x, *r; /* r is the residual where that is promised, and otherwise work */
    Vector *spare;     /* trades places with x */
} Equation;

/* M = (I + L)⁻ᵀ blocks (I + L)⁻¹, or just the blocks if there is no L, or else `lines`. */
typedef struct Inverse {
    Operator *lines;
    Diagonal *blocks;
    Operator *l;
    int jacobi_sweeps; /* that stand in for each triangular solve; 0 solves exactly */
    Vector *work[2];
} Inverse;

typedef enum Factoring { FACTORED, SHIFTED, BROKE_DOWN } Factoring;

/* Collective. D⁻¹, with a block for each line if the level has any, and otherwise for each node. */
int inverse_of_diagonal(Inverse *m, Pool *pool, LevelMatrix *level);

/* Collective. *outcome is the worst of any rank; after BROKE_DOWN there is no M. */
int inverse_ilu0(Inverse *m, Factoring *outcome, Pool *pool, LevelMatrix *level, int jacobi_sweeps);

/* z = step M r, where z may be r unless M is of lines. */
void inverse_apply(const Inverse *m, Backend *backend, double step, Vector *r, Vector *z);

/* Collective. The largest eigenvalue of M A, from below. The equation's vectors are overwritten. */
int inverse_radius(double *radius, const Equation *e, const Layout *nodes, const Inverse *m,
                   int steps);

/* Collective. The same for the inverse block diagonal, where it is known to be at least one. */
int jacobi_radius(double *radius, const Equation *e, const Layout *nodes, const Inverse *jacobi,
                  int steps);

#endif
