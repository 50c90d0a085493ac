/* The largest eigenvalue of B A, which decides how far a smoother or a time step may go. */
#ifndef KRYLOV_EIGENVALUE_H
#define KRYLOV_EIGENVALUE_H

#include "backend/operator.h"
#include "krylov/preconditioner.h"

/* A symmetric A and its preconditioner B, on the same nodes. */
typedef struct Pencil {
    Backend *backend;
    const Operator *a;
    Preconditioner *b;
    const Layout *nodes;
    const double *diagonal; /* [owned dofs] about that of B, or NULL if that is near one */
    Vector *work[4];        /* such as A takes; they are overwritten */
} Pencil;

/* Collective. An estimate from below, or 0 if B is. The start depends on the nodes' global numbers
 * alone. */
int largest_eigenvalue(double *largest, const Pencil *pencil, int steps);

#endif
