/* Lanczos's own recurrence. That of conjugate gradients divides by the energy of a motion, and an
 * unsupported body has motions without any. */
#include "amg/eigenvalue.h"

#include "base/idmap.h"
#include "sparse/lanczos.h"

#include <math.h>

/* A new direction this much shorter than the product that it came from is rounding. */
#define EXHAUSTED 1e-6

/* A force in which each mode has about the same share. */
static int put_noise(Backend *backend, const Layout *nodes, const double *diagonal, Vector *x)
{
    SCOPED Pool scratch = {backend->comm->env};
    double *noise;
    TRY(NEW(&scratch, noise, nodes->count * x->block));
    for (int64_t k = 0; k < nodes->count * x->block; k++) {
        noise[k] = random_unit((uint64_t)(nodes->first * x->block + k));
        if (diagonal)
            noise[k] = diagonal[k] > 0 ? noise[k] / sqrt(diagonal[k]) : 0;
    }
    backend->ops->put(backend, noise, x);
    return SAAMG_OK;
}

int largest_eigenvalue(double *largest, const Equation *e, const Layout *nodes, const Inverse *m,
                       const double *diagonal, int steps)
{
    Backend *backend = e->backend;
    Vector *force = e->r, *older = e->spare, *next = e->b, *motion = e->x;
    TRY(put_noise(backend, nodes, diagonal, force));
    TRY(comm_agree(backend->comm));

    Lanczos t = {0};
    double older_norm = 0, quotient = 0;
    for (; t.steps < steps; t.steps++) {
        inverse_apply(m, backend, 1, force, motion);
        double norm = sqrt(backend_dot(backend, force, motion));
        if (!(norm > EXHAUSTED * fabs(quotient)))
            break;
        operator_multiply(backend, e->a, 1 / norm, motion, NULL, next);
        if (t.steps > 0)
            backend->ops->axpby(backend, -norm / older_norm, older, 1, next);
        quotient = t.diagonal[t.steps] = backend_dot(backend, motion, next) / norm;
        t.beside_squared[t.steps] = t.steps > 0 ? norm * norm : 0;
        backend->ops->axpby(backend, -quotient / norm, force, 1, next);
        swap_vectors(&older, &force);
        swap_vectors(&force, &next);
        older_norm = norm;
    }
    *largest = t.steps > 0 ? lanczos_largest(&t) : 0;
    return comm_agree(backend->comm);
}

int jacobi_radius(double *radius, const Equation *e, const Layout *nodes, const Inverse *jacobi,
                  int steps)
{
    TRY(largest_eigenvalue(radius, e, nodes, jacobi, NULL, steps));
    *radius = fmax(*radius, 1);
    return SAAMG_OK;
}
