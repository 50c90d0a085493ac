/* Taking free modes out of the iteration.
 *
 * Rounded entries leave a loose body's motions X with a little energy of either sign, and its load
 * a little out of balance. With D the diagonal of K and Xᵀ D X = I, the iteration keeps to Xᵀ D u =
 * 0 and ignores residuals along D X. Those constraints act as just enough supports, so they carry
 * no force under a balanced load even if X is known only roughly. */
#ifndef KRYLOV_DEFLATION_H
#define KRYLOV_DEFLATION_H

#include "backend/backend.h"

typedef struct Deflation {
    int count;
    double *mode;   /* [count][owned dofs] X, on the host */
    Vector *x, *dx; /* a column a motion */
    double *along;  /* [count] work */
    Pool pool;
} Deflation;

/* Collective. Adds what is new in a motion over the owned dofs, and says whether anything is. */
int deflation_add(Deflation *deflation, Backend *backend, const Matrix *a, const double *mode,
                  bool *is_new);

/* Collective. z −= X Xᵀ D z, and r −= D X Xᵀ r, for plain vectors. They do nothing if `deflation`
 * is NULL. */
void deflation_project_mode(const Deflation *deflation, Backend *backend, Vector *z);
void deflation_project_force(const Deflation *deflation, Backend *backend, Vector *r);

#endif
