#include "krylov/projection.h"

#include "backend/wide.h"
#include "sparse/block.h"

#include <math.h>

struct Projection {
    Backend *backend;
    const Skyline *gram;
    Operator *transposed;
    Vector *each; /* a number for each row; every rank has all */
    double *host; /* likewise */
};

int projection_create(Projection **created, Pool *pool, Backend *backend, const LongRows *rows)
{
    Projection *p;
    *created = NULL;
    if (rows->gram.order == 0)
        return SAAMG_OK;
    TRY(NEW(pool, p, 1));
    *p = (Projection){backend, &rows->gram};
    *created = p;
    TRY(backend->ops->general(backend, pool, DOUBLE, &rows->transposed, NULL, (Scaling){0},
                              &p->transposed));
    TRY(backend_vector(backend, pool, DOUBLE, 1, rows->gram.order, 0, &p->each));
    return NEW(pool, p->host, rows->gram.order);
}

/* host = C x. */
static void multiply_by_rows(const Projection *p, const Vector *x)
{
    operator_multiply_transposed(p->backend, p->transposed, x, p->each);
    p->backend->ops->get(p->backend, p->each, p->host);
    comm_reduce_unchecked(p->backend->comm, REDUCE_SUM, p->gram->order, p->host);
}

void projection_apply(const Projection *p, Vector *x)
{
    if (!p)
        return;
    multiply_by_rows(p, x);
    skyline_solve(p->gram, p->host);
    p->backend->ops->put(p->backend, p->host, p->each);
    operator_multiply(p->backend, p->transposed, -1, p->each, x, x);
}

/* ---- The operator ---- */

typedef struct ProjectedOperator {
    Operator op;
    const Projection *p;
    const Operator *k;
} ProjectedOperator;

static void multiply(Backend *backend, const Operator *op, double a, Vector *x, const Vector *b,
                     Vector *y)
{
    const ProjectedOperator *projected = (const ProjectedOperator *)op;
    operator_multiply(backend, projected->k, a, x, b, y);
    projection_apply(projected->p, y);
}

int projection_wrap_operator(const Projection *p, Pool *pool, Operator **k)
{
    static const OperatorOps ops = {.multiply = multiply};
    ProjectedOperator *projected;
    if (!p)
        return SAAMG_OK;
    TRY(NEW(pool, projected, 1));
    *projected = (ProjectedOperator){**k, p, *k};
    projected->op.ops = &ops;
    *k = &projected->op;
    return SAAMG_OK;
}

/* ---- The preconditioner ---- */

typedef struct ProjectedPreconditioner {
    Preconditioner preconditioner;
    const Projection *p;
    Preconditioner *b;
    int corrected;
    Vector *responses;                                         /* B Cᵀ */
    double inverse[MOST_CORRECTED_ROWS * MOST_CORRECTED_ROWS]; /* of C B Cᵀ */
} ProjectedPreconditioner;

static void apply(Preconditioner *preconditioner, double norm, const Vector *r, Vector *z)
{
    const ProjectedPreconditioner *m = (ProjectedPreconditioner *)preconditioner;
    const Projection *p = m->p;
    double forces[MOST_CORRECTED_ROWS];
    if (m->corrected < p->gram->order) {
        p->backend->ops->axpby(p->backend, r != z, r, r == z, z);
        projection_apply(p, z);
        r = z;
    }
    m->b->apply(m->b, norm, r, z);
    multiply_by_rows(p, z);
    for (int i = 0; i < m->corrected; i++)
        forces[i] = -dense_dot(m->corrected, m->inverse + i * m->corrected, p->host);
    if (m->corrected > 0)
        backend_block_update(p->backend, m->responses, forces, 1, z);
    projection_apply(p, z);
}

static void swap(double *x, double *y)
{
    double former = *x;
    *x = *y;
    *y = former;
}

/* Gauss-Jordan elimination with row interchanges, as B may be indefinite. `a` is lost. Returns
 * whether it has an inverse. */
static bool invert(int n, double *a, double *inverse)
{
    for (int e = 0; e < n * n; e++)
        inverse[e] = e / n == e % n;
    for (int k = 0; k < n; k++) {
        int best = k;
        for (int i = k; i < n; i++)
            best = fabs(a[i * n + k]) > fabs(a[best * n + k]) ? i : best;
        double pivot = a[best * n + k];
        if (!isnormal(pivot))
            return false;
        for (int j = 0; j < n; j++) {
            swap(&a[k * n + j], &a[best * n + j]);
            swap(&inverse[k * n + j], &inverse[best * n + j]);
            a[k * n + j] /= pivot;
            inverse[k * n + j] /= pivot;
        }
        for (int i = 0; i < n; i++) {
            double factor = i == k ? 0 : a[i * n + k];
            for (int j = 0; j < n; j++) {
                a[i * n + j] -= factor * a[k * n + j];
                inverse[i * n + j] -= factor * inverse[k * n + j];
            }
        }
    }
    return true;
}

static void find_responses(ProjectedPreconditioner *m, Vector *z, double *schur)
{
    const Projection *p = m->p;
    Backend *backend = p->backend;
    for (int j = 0; j < m->corrected; j++) {
        for (int32_t i = 0; i < p->gram->order; i++)
            p->host[i] = i == j;
        backend->ops->put(backend, p->host, p->each);
        operator_multiply(backend, p->transposed, 1, p->each, NULL, z);
        m->b->apply(m->b, sqrt(backend_dot(backend, z, z)), z, z);
        backend_copy_columns(backend, z, 0, 1, m->responses, j);
        multiply_by_rows(p, z);
        for (int i = 0; i < m->corrected; i++)
            schur[i * m->corrected + j] = p->host[i];
    }
}

int projection_wrap_preconditioner(const Projection *p, Pool *pool, const Vector *like,
                                   Preconditioner **b)
{
    SCOPED Pool scratch = {pool->env};
    ProjectedPreconditioner *m;
    Vector *z;
    double *schur;
    if (!p)
        return SAAMG_OK;
    Backend *backend = p->backend;
    TRY(NEW(pool, m, 1));
    *m = (ProjectedPreconditioner){{apply}, p, *b, MIN(p->gram->order, MOST_CORRECTED_ROWS)};
    TRY(backend->ops->vector_like(backend, pool, like, m->corrected, &m->responses));
    TRY(backend->ops->vector_like(backend, &scratch, like, 1, &z));
    TRY(NEW(&scratch, schur, m->corrected * m->corrected));
    TRY(comm_agree(backend->comm));
    find_responses(m, z, schur);
    m->corrected = invert(m->corrected, schur, m->inverse) ? m->corrected : 0;
    *b = &m->preconditioner;
    return SAAMG_OK;
}
