#include "backend/operator.h"

#include "backend/setup.h"

#include <math.h>

/* An action always works in doubles, on vectors of its own. */
typedef struct Work {
    const MatrixFree *action;
    Vector *u, *f;
    Elements *elements;      /* if the action is a mesh's */
    double *host_u, *host_f; /* if not */
} Work;

typedef struct ActionOperator {
    Operator op;
    Work work;
    Vector *scale; /* zero at held unknowns */
} ActionOperator;

static int create_work(Work *work, Backend *backend, Pool *pool, const Matrix *a)
{
    const Mesh *mesh = a->matrix_free->mesh;
    int b = a->rows.block;
    int32_t nodes = a->rows.nodes, ghosts = mesh ? mesh->halo->ghosts : 0;
    *work = (Work){a->matrix_free};
    TRY(backend->ops->vector(backend, pool, DOUBLE, b, nodes, ghosts, &work->u));
    TRY(backend->ops->vector(backend, pool, DOUBLE, b, nodes, ghosts, &work->f));
    if (mesh)
        return backend->ops->elements(backend, pool, mesh, &work->elements);
    TRY(NEW_ZEROED(pool, work->host_u, (int64_t)nodes * b));
    return NEW(pool, work->host_f, (int64_t)nodes * b);
}

static int create_action(Operator **created, Backend *backend, Pool *pool, Precision precision,
                         const System *system, const double *scale, const Operator *exact)
{
    SCOPED Pool scratch = {pool->env};
    const Symmetric *rows = &system->matrix.rows;
    int64_t dofs = numbering_dofs(&system->space->numbering);
    ActionOperator *a;
    double *masked;
    TRY(NEW(pool, a, 1));
    a->op = (Operator){precision, rows->block, rows->block, rows->nodes, .is_action = true};
    *created = &a->op;
    if (exact)
        a->work = ((const ActionOperator *)exact)->work;
    else
        TRY(create_work(&a->work, backend, pool, &system->matrix));
    TRY(NEW(&scratch, masked, dofs));
    for (int64_t dof = 0; dof < dofs; dof++)
        masked[dof] = system->supports.held[dof] ? 0 : scale ? scale[dof] : 1;
    TRY(backend->ops->vector(backend, pool, precision, rows->block, rows->nodes, 0, &a->scale));
    backend->ops->put(backend, masked, a->scale);
    return SAAMG_OK;
}

int operator_of_system(Operator **created, Backend *backend, Pool *pool, const System *system)
{
    if (system->matrix.matrix_free)
        return create_action(created, backend, pool, DOUBLE, system, NULL, NULL);
    return backend->ops->symmetric(backend, pool, DOUBLE, &system->matrix, (Scaling){0}, NULL,
                                   created);
}

int operator_renew(Operator **created, Backend *backend, Pool *pool, const System *system,
                   Operator *old)
{
    bool is_done = false;
    *created = old;
    if (old && !old->is_action && !system->matrix.matrix_free && backend->setup)
        TRY(backend->setup->renew(backend, old, &system->matrix, &is_done));
    if (is_done)
        return SAAMG_OK;
    pool_release(pool);
    return operator_of_system(created, backend, pool, system);
}

int operator_scaled(Operator **created, Backend *backend, Pool *pool, Precision precision,
                    const System *system, const double *scale, const Operator *exact)
{
    if (system->matrix.source)
        return create_action(created, backend, pool, precision, system, scale, exact);
    return backend->ops->symmetric(backend, pool, precision, &system->matrix,
                                   (Scaling){scale, scale},
                                   exact && !exact->is_action ? exact : NULL, created);
}

/* All ranks learn of a failure here, and poison the iteration together. */
static void act_on_the_host(Backend *backend, const Work *work)
{
    backend->ops->get(backend, work->u, work->host_u);
    if (comm_agree(backend->comm) == SAAMG_OK)
        work->action->apply(work->action, work->host_u, work->host_f);
    if (comm_agree(backend->comm) != SAAMG_OK)
        for (int64_t k = 0; k < (int64_t)work->f->nodes * work->f->block; k++)
            work->host_f[k] = NAN;
    backend->ops->put(backend, work->host_f, work->f);
}

void operator_multiply(Backend *backend, const Operator *op, double a, Vector *x, const Vector *b,
                       Vector *y)
{
    const BackendOps *ops = backend->ops;
    if (!op->is_action) {
        ops->multiply(backend, op, a, x, b, y);
        return;
    }
    const ActionOperator *action = (const ActionOperator *)op;
    const Work *work = &action->work;
    ops->convert(backend, 1, action->scale, x, work->u);
    if (work->elements)
        ops->element_forces(backend, work->elements, work->u, work->f);
    else
        act_on_the_host(backend, work);
    ops->convert(backend, a, action->scale, work->f, y);
    if (b)
        ops->axpby(backend, 1, b, 1, y);
}

void operator_multiply_dot(Backend *backend, const Operator *op, Vector *p, Vector *q)
{
    if (!op->is_action) {
        backend->ops->multiply_dot(backend, op, p, q);
        return;
    }
    operator_multiply(backend, op, 1, p, NULL, q);
    backend->ops->dot(backend, p, q, PQ);
}

void operator_relax(Backend *backend, const Operator *op, const Diagonal *m, double step,
                    const Vector *b, Vector *x, Vector *y)
{
    if (!op->is_action) {
        backend->ops->relax(backend, op, m, step, b, x, y);
        return;
    }
    operator_multiply(backend, op, -1, x, b, y);
    backend->ops->scale(backend, m, step, y, y);
    backend->ops->axpby(backend, 1, x, 1, y);
}
