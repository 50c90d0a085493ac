/* Keeping an iteration to the long rows C u = 0 of the constraints.
 *
 * With the projector P = I − Cᵀ(C Cᵀ)⁻¹C, it solves P K u = P f, and so needs to know of nothing.
 * Its preconditioner is P (B − B Cᵀ(C B Cᵀ)⁻¹C B) P, which is as good for the constrained system as
 * B is for K. That costs a cycle and a vector a row, so any beyond MOST_CORRECTED_ROWS have P
 * alone. */
#ifndef KRYLOV_PROJECTION_H
#define KRYLOV_PROJECTION_H

#include "backend/operator.h"
#include "krylov/preconditioner.h"

typedef struct Projection Projection;

/* Local. It is NULL if there are no rows. They must outlive it. */
int projection_create(Projection **created, Pool *pool, Backend *backend, const LongRows *rows);

/* The rest are collective, and do nothing for NULL. x = P x, for plain doubles. */
void projection_apply(const Projection *p, Vector *x);

/* These put the constrained one in the place of K or of B, for vectors like `like`. */
int projection_wrap_operator(const Projection *p, Pool *pool, Operator **k);
int projection_wrap_preconditioner(const Projection *p, Pool *pool, const Vector *like,
                                   Preconditioner **b);

#endif
