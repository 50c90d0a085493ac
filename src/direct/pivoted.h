/* The direct solve of a matrix that is indefinite or not symmetric: scaling, a pivoted factor, and
 * iterative refinement.
 *
 * The functions are collective over a Comm on which one thread has the matrix. The others have one
 * of no nodes, and those of its rank share the work. */
#ifndef DIRECT_PIVOTED_H
#define DIRECT_PIVOTED_H

#include "direct/factor.h"
#include "direct/ordering.h"

/* Each pair of nodes is coupled once at most, and each node is coupled to itself. */
typedef struct Outline {
    int32_t nodes;
    int block;
    int64_t couplings;
    Points points;
} Outline;

/* A complete pattern, which serves any values on these couplings. A node that has a zero on its
 * diagonal in `a`, as a Lagrange multiplier has, waits for its neighbours to give it a pivot. */
int pivoted_analyse(Supernodes *pattern, Pool *pool, Comm *comm, Outline outline, const Entries *a,
                    int ordering);

typedef struct Pivoted {
    /* factor.negative counts A's negative eigenvalues if no pivot was perturbed, and also if
     * refinement converges from a random load: then no eigenvalue lies within the perturbations. */
    Factor factor;
    Entries scaled;
    double *scale[2]; /* [unknowns] powers of two, for the rows and for the columns */
    double norm;      /* the largest sum of a scaled row's sizes */
    double *b, *r, *trial, *work;
} Pivoted;

/* The pattern and the couplings must outlive it. `a` needs no scaling and no reference. */
int pivoted_create(Pivoted *p, Pool *pool, Comm *comm, const Supernodes *pattern, const Entries *a,
                   Isa isa);

/* x = A⁻¹ b, refined for as long as that helps. Returns the backward error |r| / (|A| |x| + |b|) of
 * the scaled system, by largest entries. If that is far above rounding, x is no solution: A is
 * singular, or needs pivots from beyond its panels. A singular A may also give a small one, with a
 * huge x. */
double pivoted_solve(const Pivoted *p, const double *b, double *x);

#endif
