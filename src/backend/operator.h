/* Linear operators on a backend's vectors. Each backend's stored matrices implement them, and so do
 * a matrix-free mesh and the caller's callback. Applying one is collective. */
#ifndef BACKEND_OPERATOR_H
#define BACKEND_OPERATOR_H

#include "backend/backend.h"
#include "matrix/system.h"

/* Only `multiply` is required. The functions below have the contracts. */
typedef struct OperatorOps {
    bool has_entries; /* it is the backend's own, to sweep over */
    int (*widen)(Backend *, Pool *, const Operator *, Operator **); /* NULL if it takes any width */
    void (*multiply)(Backend *, const Operator *, double a, Vector *x, const Vector *b, Vector *y);
    void (*multiply_transposed)(Backend *, const Operator *, const Vector *x, Vector *y);
    /* These save passes over the vectors. */
    void (*multiply_dot)(Backend *, const Operator *, Vector *p, Vector *q, Scalars *, int slot);
    void (*relax)(Backend *, const Operator *, const Diagonal *, double step, const Vector *b,
                  Vector *x, Vector *y);
} OperatorOps;

/* Local. An operator starts out for plain vectors. This is the same one for vectors of any width
 * above 1, which shares its matrix and must not outlive it. */
static inline int operator_widen(Operator **wide, Backend *backend, Pool *pool, const Operator *op)
{
    *wide = (Operator *)op;
    return op->ops->widen ? op->ops->widen(backend, pool, op, wide) : SAAMG_OK;
}

/* y = b + a A x, where b may be NULL, or y if A has entries. The ghosts of x are overwritten. */
static inline void operator_multiply(Backend *backend, const Operator *op, double a, Vector *x,
                                     const Vector *b, Vector *y)
{
    op->ops->multiply(backend, op, a, x, b, y);
}

/* y = Aᵀ x, for a general matrix. */
static inline void operator_multiply_transposed(Backend *backend, const Operator *op,
                                                const Vector *x, Vector *y)
{
    op->ops->multiply_transposed(backend, op, x, y);
}

/* q = A p, with p·q into the slot, for a symmetric operator of doubles that is not a copy. */
void operator_multiply_dot(Backend *, const Operator *, Vector *p, Vector *q, Scalars *, int slot);

/* y = x + step M (b − A x), where y is neither x nor b. */
void operator_relax(Backend *, const Operator *, const Diagonal *, double step, const Vector *b,
                    Vector *x, Vector *y);

/* ---- A system's operator ---- */

/* Local. The symmetric part of K in doubles, with the supports eliminated, as it is to be solved
 * for. A matrix-free one is zero at constrained unknowns. */
int operator_of_system(Operator **created, Backend *backend, Pool *pool, const System *system);

/* Local. Puts the whole of K in the place of that, if it has a skew part. */
int operator_add_skew(Operator **k, Backend *backend, Pool *pool, const System *system);

/* Local. S K S for a matrix-free K, where `scale` is S, or NULL for the identity, and counts as
 * zero at constrained unknowns. `exact`, unless NULL, is such an operator of the same system, which
 * lends its work space. */
int matrix_free_operator(Operator **created, Backend *backend, Pool *pool, Precision precision,
                         const System *system, const double *scale, const Operator *exact);

#endif
