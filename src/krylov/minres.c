/* MINRES (Paige and Saunders 1975): Lanczos' recurrence for B K, and a QR factorisation of its
 * tridiagonal matrix by reflections. The vectors are kept unscaled, each beside its divisor. */
#include "krylov/minimiser.h"

#include <math.h>

typedef struct Minres {
    Minimiser method;
    Vector *force[2], *direction[2]; /* the later first */
    Vector *motion;                  /* B force[0] */
    double beta[2], gamma[2];        /* their divisors */
    double size;                     /* of a force, roughly, over its beta */

    double cosine, sine, least;
    double delta, epsilon; /* the next column of R above its diagonal, before the last reflection */

    /* The Gram matrix of the last two columns of R⁻¹, and the sum of all their squares. */
    double square[2], product, sum;
} Minres;

static double precondition(Minres *m, double norm)
{
    Pcg *pcg = m->method.pcg;
    pcg->preconditioner->apply(pcg->preconditioner, norm, m->force[0], m->motion);
    return sqrt(backend_dot(pcg->backend, m->force[0], m->motion));
}

static void start(Minimiser *method, double residual)
{
    Minres *m = (Minres *)method;
    Backend *backend = method->pcg->backend;
    *m = (Minres){*method,     {m->force[0], m->force[1]}, {m->direction[0], m->direction[1]},
                  m->motion,   .beta[1] = INFINITY,        .gamma = {1, 1},
                  .cosine = -1};
    backend->ops->axpby(backend, 1, method->pcg->r, 0, m->force[0]);
    backend->ops->axpby(backend, 0, NULL, 0, m->direction[0]);
    m->least = m->beta[0] = precondition(m, residual);
    m->size = residual / m->least;
}

/* Makes the next force, and returns the diagonal entry of the tridiagonal matrix. */
static double extend_basis(Minres *m)
{
    Pcg *pcg = m->method.pcg;
    Backend *backend = pcg->backend;
    operator_multiply_dot(backend, pcg->a, m->motion, pcg->q, pcg->scalars, PQ);
    backend->ops->read_scalars(backend, pcg->scalars);
    double alpha = *slot_values(pcg->scalars, PQ) / (m->beta[0] * m->beta[0]);
    backend->ops->axpby(backend, 1 / m->beta[0], pcg->q, -m->beta[0] / m->beta[1], m->force[1]);
    backend->ops->axpby(backend, -alpha / m->beta[0], m->force[0], 1, m->force[1]);
    swap_vectors(&m->force[0], &m->force[1]);
    return alpha;
}

static double follow_inverse(Minres *m, double epsilon, double delta, double gamma)
{
    double square = (1 + delta * delta * m->square[0] + epsilon * epsilon * m->square[1] +
                     2 * delta * epsilon * m->product) /
                    (gamma * gamma);
    m->product = -(delta * m->square[0] + epsilon * m->product) / gamma;
    m->square[1] = m->square[0];
    m->square[0] = square;
    return sqrt(m->sum += square);
}

static int step(Minimiser *method, Stride *stride)
{
    Minres *m = (Minres *)method;
    Pcg *pcg = method->pcg;
    Backend *backend = pcg->backend;
    const BackendOps *ops = backend->ops;
    double alpha = extend_basis(m), epsilon = m->epsilon;
    double delta = m->cosine * m->delta + m->sine * alpha;
    double pivot = m->sine * m->delta - m->cosine * alpha;
    ops->axpby(backend, 1 / m->beta[0], m->motion, -epsilon / m->gamma[1], m->direction[1]);
    ops->axpby(backend, -delta / m->gamma[0], m->direction[0], 1, m->direction[1]);
    swap_vectors(&m->direction[0], &m->direction[1]);

    double beta = precondition(m, m->size), gamma = hypot(pivot, beta);
    *stride = (Stride){.least = NAN, .is_last = beta == 0, .is_negative = m->cosine * pivot > 0};
    if (!isnormal(gamma))
        return SAAMG_OK;
    m->epsilon = m->sine * beta;
    m->delta = -m->cosine * beta;
    m->cosine = pivot / gamma;
    m->sine = beta / gamma;
    m->beta[1] = m->beta[0], m->beta[0] = beta;
    m->gamma[1] = m->gamma[0], m->gamma[0] = gamma;

    double length = m->cosine * m->least / gamma;
    ops->axpby(backend, length, m->direction[0], 1, pcg->u);
    ops->axpby(backend, -length, m->force[0], m->sine * m->sine, pcg->r);
    stride->least = m->least *= m->sine;
    stride->residual = sqrt(backend_dot(backend, pcg->r, pcg->r));
    stride->amplification = follow_inverse(m, epsilon, delta, gamma);
    return SAAMG_OK;
}

int minres_solve(Progress *progress, Pcg *pcg, Goal goal)
{
    SCOPED Pool scratch = {pcg->backend->comm->env};
    Minres m = {{pcg, start, step}, .motion = pcg->p};
    Vector **vectors[] = {&m.force[0], &m.force[1], &m.direction[0], &m.direction[1]};
    for (int k = 0; k < LENGTH(vectors); k++)
        TRY(pcg->backend->ops->vector_like(pcg->backend, &scratch, pcg->u, 1, vectors[k]));
    return minimise(progress, &m.method, &goal);
}
