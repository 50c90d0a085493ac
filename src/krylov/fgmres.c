/* Flexible GMRES (Saad 1993), with modified Gram-Schmidt. It keeps each B v, so B need not be quite
 * linear, as a cycle in floats is not. */
#include "krylov/minimiser.h"

#include <math.h>
#include <string.h>

enum { RESTART = 60 };

typedef struct Fgmres {
    Minimiser method;
    Pool *pool;
    Scalars *column; /* of the Hessenberg matrix, with the square of its last entry */
    Vector *force[RESTART + 1], *motion[RESTART]; /* NULL until they are needed */
    int steps;
    double r[RESTART][RESTART]; /* by columns */
    double cosine[RESTART], sine[RESTART];
    double load[RESTART + 1]; /* the first residual, rotated */
    double settled[RESTART];  /* how much of each motion u has */
    double sum;               /* of the squares in R⁻¹ */
} Fgmres;

static void start(Minimiser *method, double residual)
{
    Fgmres *m = (Fgmres *)method;
    Backend *backend = method->pcg->backend;
    backend->ops->axpby(backend, 1 / residual, method->pcg->r, 0, m->force[0]);
    memset(m->settled, 0, sizeof m->settled);
    m->steps = 0;
    m->sum = 0;
    m->load[0] = residual;
}

static int make_room(Fgmres *m)
{
    const Pcg *pcg = m->method.pcg;
    Backend *backend = pcg->backend;
    if (m->motion[m->steps])
        return SAAMG_OK;
    TRY(backend->ops->vector_like(backend, m->pool, pcg->u, 1, &m->motion[m->steps]));
    TRY(backend->ops->vector_like(backend, m->pool, pcg->u, 1, &m->force[m->steps + 1]));
    return comm_agree(backend->comm);
}

/* Makes the next force, and returns its length before it was normalised. `h` gets the column above.
 */
static double extend_basis(const Fgmres *m, double *h)
{
    Pcg *pcg = m->method.pcg;
    Backend *backend = pcg->backend;
    int j = m->steps;
    Vector *next = m->force[j + 1];
    pcg->preconditioner->apply(pcg->preconditioner, 1, m->force[j], m->motion[j]);
    operator_multiply(backend, pcg->a, 1, m->motion[j], NULL, next);
    for (int i = 0; i <= j; i++) {
        backend->ops->dot(backend, m->force[i], next, m->column, i);
        backend->ops->axpby_ratios(backend, m->column, (Ratio){-1, i, NO_SLOT}, m->force[i],
                                   (Ratio){1, NO_SLOT, NO_SLOT}, next);
    }
    backend->ops->dot(backend, next, next, m->column, j + 1);
    backend->ops->read_scalars(backend, m->column);
    for (int i = 0; i <= j; i++)
        h[i] = *slot_values(m->column, i);
    double length = sqrt(*slot_values(m->column, j + 1));
    backend->ops->axpby(backend, 0, NULL, isnormal(length) ? 1 / length : 0, next);
    return length;
}

/* y = R⁻¹ y. */
static void back_substitute(const Fgmres *m, double *y)
{
    for (int j = m->steps - 1; j >= 0; j--) {
        y[j] /= m->r[j][j];
        for (int i = 0; i < j; i++)
            y[i] -= m->r[j][i] * y[j];
    }
}

static int step(Minimiser *method, Stride *stride)
{
    Fgmres *m = (Fgmres *)method;
    int j = m->steps;
    TRY(make_room(m));
    double *h = m->r[j], below = extend_basis(m, h), inverse[RESTART] = {0};
    for (int i = 0; i < j; i++) {
        double upper = m->cosine[i] * h[i] + m->sine[i] * h[i + 1];
        h[i + 1] = m->cosine[i] * h[i + 1] - m->sine[i] * h[i];
        h[i] = upper;
    }
    double pivot = hypot(h[j], below);
    *stride = (Stride){.least = NAN, .is_last = j + 1 == RESTART || !isnormal(below)};
    if (!isnormal(pivot))
        return SAAMG_OK;
    m->cosine[j] = h[j] / pivot;
    m->sine[j] = below / pivot;
    h[j] = pivot;
    m->load[j + 1] = -m->sine[j] * m->load[j];
    m->load[j] *= m->cosine[j];
    m->steps++;

    inverse[j] = 1;
    back_substitute(m, inverse);
    for (int i = 0; i <= j; i++)
        m->sum += inverse[i] * inverse[i];
    stride->least = stride->residual = fabs(m->load[j + 1]);
    stride->amplification = sqrt(m->sum);
    return SAAMG_OK;
}

static void settle(Minimiser *method)
{
    Fgmres *m = (Fgmres *)method;
    Backend *backend = method->pcg->backend;
    double y[RESTART];
    back_substitute(m, memcpy(y, m->load, sizeof y));
    for (int j = 0; j < m->steps; j++) {
        backend->ops->axpby(backend, y[j] - m->settled[j], m->motion[j], 1, method->pcg->u);
        m->settled[j] = y[j];
    }
}

int fgmres_solve(Progress *progress, Pcg *pcg, Goal goal)
{
    SCOPED Pool scratch = {pcg->backend->comm->env};
    Fgmres *m;
    TRY(NEW_ZEROED(&scratch, m, 1));
    m->method = (Minimiser){pcg, start, step, settle};
    m->pool = &scratch;
    m->force[0] = pcg->p;
    TRY(pcg->backend->ops->scalars(pcg->backend, &scratch, RESTART + 1, 1, &m->column));
    return minimise(progress, &m->method, &goal);
}
