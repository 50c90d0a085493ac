#include "backend/operator.h"

#include "matrix/skew.h"

int operator_of_system(Operator **created, Backend *backend, Pool *pool, const System *system)
{
    if (system->matrix.matrix_free)
        return matrix_free_operator(created, backend, pool, DOUBLE, system, NULL, NULL);
    matrix_use_on_host(&system->matrix);
    return backend->ops->symmetric(backend, pool, DOUBLE, &system->matrix, (Scaling){0}, created);
}

typedef struct Sum {
    Operator op;
    Operator *symmetric, *skew;
} Sum;

static void multiply_sum(Backend *backend, const Operator *op, double a, Vector *x, const Vector *b,
                         Vector *y)
{
    const Sum *sum = (const Sum *)op;
    operator_multiply(backend, sum->symmetric, a, x, b, y);
    operator_multiply(backend, sum->skew, a, x, y, y);
}

int operator_add_skew(Operator **k, Backend *backend, Pool *pool, const System *system)
{
    static const OperatorOps ops = {.multiply = multiply_sum};
    SCOPED Pool scratch = {pool->env};
    const Matrix *a = &system->matrix;
    Sum *sum;
    Bsr skew;
    if (!matrix_has_skew(a) || a->matrix_free)
        return SAAMG_OK;
    TRY(NEW(pool, sum, 1));
    *sum = (Sum){**k, *k};
    sum->op.ops = &ops;
    *k = &sum->op;
    TRY(skew_eliminated(&skew, &scratch, a, &system->supports));
    return backend->ops->general(backend, pool, DOUBLE, &skew, &a->halo, (Scaling){0}, &sum->skew);
}

void operator_multiply_dot(Backend *backend, const Operator *op, Vector *p, Vector *q,
                           Scalars *scalars, int slot)
{
    if (op->ops->multiply_dot) {
        op->ops->multiply_dot(backend, op, p, q, scalars, slot);
        return;
    }
    operator_multiply(backend, op, 1, p, NULL, q);
    backend->ops->dot(backend, p, q, scalars, slot);
}

void operator_relax(Backend *backend, const Operator *op, const Diagonal *m, double step,
                    const Vector *b, Vector *x, Vector *y)
{
    if (op->ops->relax) {
        op->ops->relax(backend, op, m, step, b, x, y);
        return;
    }
    operator_multiply(backend, op, -1, x, b, y);
    backend->ops->scale(backend, m, step, y, y);
    backend->ops->axpby(backend, 1, x, 1, y);
}
