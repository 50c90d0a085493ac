/* The three-term recurrence of Lanczos (1950). That of conjugate gradients divides by the energy of
 * a motion, and an unsupported body has motions without any. */
#include "krylov/eigenvalue.h"

#include "base/idmap.h"
#include "krylov/lanczos.h"

#include <math.h>

/* A new direction this much shorter than the product that it came from is rounding. */
#define EXHAUSTED 1e-6

/* A force in which each mode has about the same share. */
static int put_noise(Backend *backend, const Layout *nodes, const double *diagonal, Vector *x)
{
    SCOPED Pool scratch = {backend->comm->env};
    int64_t first = nodes->first * x->block;
    double *noise;
    if (!diagonal) {
        backend->ops->randomize(backend, first, x);
        return SAAMG_OK;
    }
    TRY(NEW(&scratch, noise, nodes->count * x->block));
    for (int64_t k = 0; k < nodes->count * x->block; k++)
        noise[k] = diagonal[k] > 0 ? random_unit((uint64_t)(first + k)) / sqrt(diagonal[k]) : 0;
    backend->ops->put(backend, noise, x);
    return SAAMG_OK;
}

int largest_eigenvalue(double *largest, const Pencil *pencil, int steps)
{
    Backend *backend = pencil->backend;
    Vector *force = pencil->work[0], *older = pencil->work[1], *next = pencil->work[2];
    Vector *motion = pencil->work[3];
    TRY(put_noise(backend, pencil->nodes, pencil->diagonal, force));
    TRY(comm_agree(backend->comm));
    double size = pencil->diagonal ? sqrt(backend_dot(backend, force, force)) : 1;

    Lanczos t = {0};
    double older_norm = 0, quotient = 0;
    for (; t.steps < steps; t.steps++) {
        pencil->b->apply(pencil->b, size, force, motion);
        double norm = sqrt(backend_dot(backend, force, motion));
        if (!(norm > EXHAUSTED * fabs(quotient)))
            break;
        operator_multiply(backend, pencil->a, 1 / norm, motion, NULL, next);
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
