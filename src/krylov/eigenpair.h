/* An eigenpair of H x = θ G x on its way to convergence, and how far it has come.
 *
 * With an exact preconditioner B, and no other eigenvalue near, r·B r would give the error in θ.
 * What B and the gap add to that is learnt from how far θ has fallen since earlier residuals.
 * That misses a motion which B hardly sees, so B is also tried by itself. */
#ifndef KRYLOV_EIGENPAIR_H
#define KRYLOV_EIGENPAIR_H

#include <stdbool.h>

typedef enum Standing {
    EMPTY,
    GIVEN,
    DRAWN,      /* at random */
    RITZ_VECTOR /* G-orthonormal to the others, and in order with them */
} Standing;

typedef struct Milestone {
    double value, change;
} Milestone;

/* It starts as zeros. */
typedef struct Eigenpair {
    Standing standing;
    double value, square;   /* θ, and x·G x */
    double stiffness;       /* what θ would come to if nothing cancelled in K x */
    double change;          /* the error in θ, by r·B r */
    double amplification;   /* of that, or zero while it is unknown */
    double blindness;       /* a bound on what B adds to it, or zero while that is unknown */
    double crowding;        /* |θ| over its gap to the values that no vector has yet resolved */
    Milestone milestone[2]; /* a digit of `change` apart, the later first */
    double removed;         /* the square of what a new vector has lost to the other vectors */
    int iterations;
} Eigenpair;

/* Takes in the `change` that goes with its present value. */
void eigenpair_note(Eigenpair *pair, double change);

/* The estimated error in θ. */
double eigenpair_error(const Eigenpair *pair);

/* What an error is measured against: |θ|, unless rounding keeps that from the tolerance. */
double eigenpair_size(const Eigenpair *pair, double tolerance);

bool eigenpair_is_within(const Eigenpair *pair, double tolerance);

#endif
