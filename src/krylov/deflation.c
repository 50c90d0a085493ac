#include "krylov/deflation.h"

#include <math.h>
#include <string.h>

/* A motion is new if this share of it is left beside the known ones. */
#define NEW_SHARE 1e-3

static int weighted_dot(double *sum, const Matrix *a, const double *x, const double *y)
{
    *sum = 0;
    for (int64_t dof = 0; dof < (int64_t)a->rows.nodes * a->rows.block; dof++)
        *sum += x[dof] * matrix_diagonal(a, dof) * y[dof];
    return comm_reduce(a->comm, REDUCE_SUM, 1, sum);
}

static int upload(Vector **created, Backend *backend, Pool *pool, const Matrix *a, const double *x)
{
    TRY(backend->ops->vector(backend, pool, DOUBLE, a->rows.block, a->rows.nodes, 0, created));
    backend->ops->put(backend, x, *created);
    return SAAMG_OK;
}

int deflation_add(Deflation *deflation, Backend *backend, const Matrix *a, const double *motion,
                  bool *is_new)
{
    SCOPED Pool pool = {a->comm->env}, scratch = {a->comm->env};
    int64_t dofs = (int64_t)a->rows.nodes * a->rows.block;
    double *x, *dx, before, after;
    TRY(NEW(&pool, x, dofs));
    TRY(NEW(&scratch, dx, dofs));
    memcpy(x, motion, (size_t)dofs * sizeof *x);
    TRY(weighted_dot(&before, a, x, x));
    for (const FreeMotion *known = deflation->first; known; known = known->next) {
        double along;
        TRY(weighted_dot(&along, a, known->host, x));
        for (int64_t dof = 0; dof < dofs; dof++)
            x[dof] -= along * known->host[dof];
    }
    TRY(weighted_dot(&after, a, x, x));
    if (!(*is_new = after > NEW_SHARE * NEW_SHARE * before && isfinite(before)))
        return SAAMG_OK;
    for (int64_t dof = 0; dof < dofs; dof++) {
        x[dof] /= sqrt(after);
        dx[dof] = matrix_diagonal(a, dof) * x[dof];
    }
    FreeMotion *added;
    TRY(NEW(&pool, added, 1));
    *added = (FreeMotion){deflation->first, x};
    TRY(upload(&added->x, backend, &pool, a, x));
    TRY(upload(&added->dx, backend, &pool, a, dx));
    TRY(comm_agree(a->comm));
    pool_absorb(&deflation->pool, &pool);
    deflation->first = added;
    return SAAMG_OK;
}

void deflation_project_motion(const Deflation *deflation, Backend *backend, Vector *z)
{
    for (const FreeMotion *m = deflation ? deflation->first : NULL; m; m = m->next)
        backend->ops->axpby(backend, -backend_dot(backend, m->dx, z), m->x, 1, z);
}

void deflation_project_force(const Deflation *deflation, Backend *backend, Vector *r)
{
    for (const FreeMotion *m = deflation ? deflation->first : NULL; m; m = m->next)
        backend->ops->axpby(backend, -backend_dot(backend, m->x, r), m->dx, 1, r);
}
