#include "krylov/deflation.h"

#include "backend/wide.h"

#include <math.h>
#include <string.h>

/* A motion is new if this share of it is left beside the known ones. */
#define NEW_SHARE 1e-3

static int weighted_dot(double *sum, const Matrix *a, const double *x, const double *y)
{
    *sum = 0;
    for (int64_t dof = 0; dof < matrix_dofs(a); dof++)
        *sum += x[dof] * matrix_diagonal(a, dof) * y[dof];
    return comm_reduce(a->comm, REDUCE_SUM, 1, sum);
}

/* X and D X, from the host's motions. */
static int upload(Deflation *d, Backend *backend, Pool *pool, const Matrix *a)
{
    SCOPED Pool scratch = {pool->env};
    const BackendOps *ops = backend->ops;
    int64_t dofs = matrix_dofs(a);
    double *force;
    Vector *column;
    TRY(NEW(pool, d->along, d->count));
    TRY(NEW(&scratch, force, dofs));
    TRY(backend_vector(backend, &scratch, DOUBLE, a->rows.block, a->rows.nodes, 0, &column));
    TRY(ops->vector_like(backend, pool, column, d->count, &d->x));
    TRY(ops->vector_like(backend, pool, column, d->count, &d->dx));
    for (int m = 0; m < d->count; m++) {
        const double *x = d->mode + m * dofs;
        for (int64_t dof = 0; dof < dofs; dof++)
            force[dof] = matrix_diagonal(a, dof) * x[dof];
        ops->put(backend, x, column);
        backend_copy_columns(backend, column, 0, 1, d->x, m);
        ops->put(backend, force, column);
        backend_copy_columns(backend, column, 0, 1, d->dx, m);
    }
    return comm_agree(a->comm);
}

int deflation_add(Deflation *deflation, Backend *backend, const Matrix *a, const double *mode,
                  bool *is_new)
{
    SCOPED Pool pool = {a->comm->env};
    int64_t dofs = matrix_dofs(a);
    Deflation grown = {deflation->count + 1, .pool = {pool.env}};
    TRY(NEW(&pool, grown.mode, grown.count * dofs));
    double *x = grown.mode + deflation->count * dofs, before, after;
    memcpy(x, mode, (size_t)dofs * sizeof *x);
    TRY(weighted_dot(&before, a, x, x));
    for (int m = 0; m < deflation->count; m++) {
        double *known = grown.mode + m * dofs, along;
        memcpy(known, deflation->mode + m * dofs, (size_t)dofs * sizeof *known);
        TRY(weighted_dot(&along, a, known, x));
        for (int64_t dof = 0; dof < dofs; dof++)
            x[dof] -= along * known[dof];
    }
    TRY(weighted_dot(&after, a, x, x));
    if (!(*is_new = after > NEW_SHARE * NEW_SHARE * before && isfinite(before)))
        return SAAMG_OK;
    for (int64_t dof = 0; dof < dofs; dof++)
        x[dof] /= sqrt(after);
    TRY(upload(&grown, backend, &pool, a));
    pool_release(&deflation->pool);
    *deflation = grown;
    pool_absorb(&deflation->pool, &pool);
    return SAAMG_OK;
}

/* y −= U Vᵀ y. */
static void project(const Deflation *d, Backend *backend, const Vector *u, const Vector *v,
                    Vector *y)
{
    backend_gram(backend, v, y, d->along);
    for (int m = 0; m < d->count; m++)
        d->along[m] = -d->along[m];
    backend_block_update(backend, u, d->along, 1, y);
}

void deflation_project_mode(const Deflation *deflation, Backend *backend, Vector *z)
{
    if (deflation)
        project(deflation, backend, deflation->x, deflation->dx, z);
}

void deflation_project_force(const Deflation *deflation, Backend *backend, Vector *r)
{
    if (deflation)
        project(deflation, backend, deflation->dx, deflation->x, r);
}
