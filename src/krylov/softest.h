/* The mode of A that a preconditioner B most overlooks: the lowest eigenvector of A x = λ B⁻¹ x, by
 * locally optimal conjugate gradients (Knyazev 2001). A need not be positive. */
#ifndef KRYLOV_SOFTEST_H
#define KRYLOV_SOFTEST_H

#include "backend/operator.h"
#include "krylov/preconditioner.h"

typedef struct Softest {
    Backend *backend;
    const Operator *a;
    Preconditioner *preconditioner;
    double turn;    /* it ends when a step turns x by no more than this angle */
    double floor;   /* or λ falls below this */
    int most_steps; /* or after so many */

    double value; /* λ, or NaN if B has proved not to be positive */
    int steps;
} Softest;

/* Collective. Starts from B y, and replaces y with x. A mode on which y does no work stays out of
 * it. y is plain, in doubles, and has room for A's ghosts. */
int softest_find(Softest *softest, Vector *y);

#endif
