#include "krylov/softest.h"

#include <math.h>

/* The iterate x, the preconditioned residual w and the last direction p are kept orthonormal under
 * B⁻¹. A is then tridiagonal between them. */
enum { X, W, P, DIRECTIONS };

/* B⁻¹ is never applied, so each direction carries its image along, as it does that under A. */
enum { ITSELF, INVERSE, PRODUCT, IMAGES };

typedef struct Projected {
    double diagonal[DIRECTIONS], xw, wp;
} Projected;

static void combine(Backend *backend, double a, Vector *const *x, double b, Vector *const *y)
{
    for (int k = 0; k < IMAGES; k++)
        backend->ops->axpby(backend, a, x[k], b, y[k]);
}

/* Completes a direction from its image under B⁻¹, and returns its length. */
static double complete(const Softest *s, double size, Vector *const *v)
{
    s->preconditioner->apply(s->preconditioner, size, v[INVERSE], v[ITSELF]);
    operator_multiply(s->backend, s->a, 1, v[ITSELF], NULL, v[PRODUCT]);
    return sqrt(backend_dot(s->backend, v[ITSELF], v[INVERSE]));
}

/* The lowest eigenpair, by bisection on the pivots. It is below the first and last of the diagonal.
 */
static double lowest_pair(const Projected *t, double *c)
{
    const double *d = t->diagonal;
    double high = fmin(d[X], d[P]), low = fmin(high, d[W]) - fabs(t->xw) - fabs(t->wp);
    for (int k = 0; k < 60; k++) {
        double middle = (low + high) / 2;
        bool is_below =
            d[W] - middle > t->xw * t->xw / (d[X] - middle) + t->wp * t->wp / (d[P] - middle);
        *(is_below ? &low : &high) = middle;
    }
    c[X] = 1;
    c[W] = (low - d[X]) / t->xw;
    c[P] = c[W] * t->wp / (low - d[P]);
    double length = sqrt(1 + c[W] * c[W] + c[P] * c[P]);
    for (int k = 0; k < DIRECTIONS; k++)
        c[k] /= length;
    return low;
}

/* Returns the sine of the angle by which x has turned. w stays as long as it came, which is t->xw.
 */
static double take_step(const Softest *s, Vector *v[DIRECTIONS][IMAGES], Projected *t, double size)
{
    Backend *backend = s->backend;
    double *d = t->diagonal, c[DIRECTIONS];
    backend->ops->axpby(backend, 1, v[X][PRODUCT], 0, v[W][INVERSE]);
    backend->ops->axpby(backend, -d[X], v[X][INVERSE], 1, v[W][INVERSE]);
    t->xw = complete(s, size, v[W]);
    d[X] = isnan(t->xw) ? NAN : d[X];
    if (!(t->xw > 0))
        return 0;
    d[W] = backend_dot(backend, v[W][ITSELF], v[W][PRODUCT]) / t->xw / t->xw;
    t->wp = backend_dot(backend, v[P][ITSELF], v[W][PRODUCT]) / t->xw;
    double value = lowest_pair(t, c), sine = hypot(c[W], c[P]);
    if (!(sine > 0))
        return 0;
    double w = c[W] / sine, p = c[P] / sine;
    combine(backend, w / t->xw, v[W], p, v[P]);
    combine(backend, sine, v[P], c[X], v[X]);
    combine(backend, -sine / c[X], v[X], 1 / c[X], v[P]);
    d[P] = d[X] + w * w * d[W] + 2 * w * p * t->wp + p * p * d[P] - value;
    d[X] = value;
    return sine;
}

int softest_find(Softest *s, Vector *y)
{
    Backend *backend = s->backend;
    SCOPED Pool scratch = {backend->comm->env};
    Vector *v[DIRECTIONS][IMAGES];
    double size;
    for (int k = 0; k < DIRECTIONS * IMAGES; k++)
        TRY(backend->ops->vector_like(backend, &scratch, y, 1, &v[k / IMAGES][k % IMAGES]));
    backend->ops->largest(backend, y, &size);
    TRY(comm_reduce(backend->comm, REDUCE_MAX, 1, &size));
    backend->ops->axpby(backend, 1, y, 0, v[W][INVERSE]);
    double length = complete(s, size, v[W]);
    combine(backend, 1 / length, v[W], 0, v[X]);
    Projected t = {{backend_dot(backend, v[X][ITSELF], v[X][PRODUCT])}};
    t.diagonal[P] = t.diagonal[X] + 1; /* there is none yet */
    double turn = 1;
    for (s->steps = 0; s->steps < s->most_steps && turn > s->turn && t.diagonal[X] > s->floor;
         s->steps++)
        turn = take_step(s, v, &t, size / length);
    s->value = t.diagonal[X];
    backend->ops->axpby(backend, 1, v[X][ITSELF], 0, y);
    return comm_agree(backend->comm);
}
