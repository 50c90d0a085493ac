/* The Krylov methods that minimise the residual, for matrices that CG cannot take. They work on a
 * Pcg's operator, preconditioner and vectors, and to its Goal.
 *
 * As in CG, a solve is done when both the residual and the error are small. The error is estimated
 * as ‖B r‖∞ times the Frobenius norm of the inverse of the projected matrix. */
#ifndef KRYLOV_MINIMISER_H
#define KRYLOV_MINIMISER_H

#include "krylov/pcg.h"

/* Collective. The first needs a symmetric operator and a positive preconditioner, and the second
 * neither. It takes two vectors for each iteration until it restarts. */
int minres_solve(Progress *progress, Pcg *pcg, Goal goal);
int fgmres_solve(Progress *progress, Pcg *pcg, Goal goal);

/* ---- What they share ---- */

typedef struct Stride {
    double residual;      /* by the recurrence */
    double least;         /* the norm of it that is minimised; NaN if the step broke down */
    double amplification; /* of this run */
    bool is_last;         /* the run cannot go on */
    bool is_negative;     /* it has met negative curvature */
} Stride;

/* A method's own struct begins with this. Between its steps pcg->q is free, and pcg->r may be
 * replaced by the true residual. */
typedef struct Minimiser Minimiser;
struct Minimiser {
    Pcg *pcg;
    /* A run from pcg->r, which has this norm. */
    void (*start)(Minimiser *, double residual);
    int (*step)(Minimiser *, Stride *);
    /* Brings pcg->u up to date. NULL if it always is. */
    void (*settle)(Minimiser *);
};

int minimise(Progress *progress, Minimiser *method, const Goal *goal);

#endif
