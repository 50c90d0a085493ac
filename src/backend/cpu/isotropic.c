#include "backend/cpu/isotropic.h"

#include "sparse/block.h"

/* With more exceptions than one block in so many, the usual storage is as good. */
enum { RARE = 4 };

typedef struct Sorting {
    const Symmetric *a;
    const double *mask;
    double *number;
    Exceptions *exceptions;
    int64_t room[3];
    Pool *pool;
} Sorting;

KERNEL int sort_block(int b, Sorting *s, int32_t i, int64_t k)
{
    Exceptions *e = s->exceptions;
    int32_t j = s->a->column[k];
    double block[MAX_AREA], first = s->mask[i * b] * s->a->value[k * b * b] * s->mask[j * b];
    bool is_multiple = true;
    UNROLLED_FOR (int p = 0; p < b; p++)
        UNROLLED_FOR (int q = 0; q < b; q++) {
            block[p * b + q] =
                s->mask[i * b + p] * s->a->value[(k * b + p) * b + q] * s->mask[j * b + q];
            is_multiple &= block[p * b + q] == (p == q ? first : 0);
        }
    s->number[k] = is_multiple ? first : 0;
    if (is_multiple)
        return SAAMG_OK;
    TRY(RESERVE(s->pool, e->row, s->room[0], e->count + 1));
    TRY(RESERVE(s->pool, e->column, s->room[1], e->count + 1));
    TRY(RESERVE(s->pool, e->value, s->room[2], (e->count + 1) * b * b));
    memcpy(e->value + e->count * b * b, block, (size_t)(b * b) * sizeof *block);
    e->row[e->count] = i;
    e->column[e->count++] = j;
    return SAAMG_OK;
}

KERNEL int sort_blocks(int b, Sorting *s)
{
    const Symmetric *a = s->a;
    for (int32_t i = 0; i < a->nodes && s->exceptions->count <= a->blocks / RARE; i++) {
        TRY(sort_block(b, s, i, i));
        for (int64_t k = a->lower[i]; k < a->lower[i + 1]; k++)
            TRY(sort_block(b, s, i, k));
        for (int64_t k = a->remote[i]; k < a->remote[i + 1]; k++)
            TRY(sort_block(b, s, i, k));
    }
    return SAAMG_OK;
}

static void multiply(Backend *backend, const Operator *op, double a, Vector *x, const Vector *b,
                     Vector *y)
{
    const Isotropic *m = (const Isotropic *)op;
    const IsotropicKernels *table = ISA_PICK(isotropic_kernels, backend->isa);
    FOR_PANELS (k, x) {
        start_halo(backend, &m->stored.exchange, x, k);
        table->multiply_inner(m, a, panel(x, k), panel(b, k), panel(y, k));
        finish_halo(&m->stored.exchange);
        table->multiply_rest(m, a, panel(x, k), panel(y, k));
    }
}

int cpu_isotropic(Backend *backend, Pool *pool, const Matrix *matrix, const double *mask,
                  Operator **created)
{
    static const OperatorOps ops = {.multiply = multiply};
    SCOPED Pool trial = {pool->env};
    const Symmetric *a = &matrix->rows;
    Isotropic *m;
    Operator *pattern;
    TRY(NEW_ZEROED(&trial, m, 1));
    Sorting s = {a, mask, .exceptions = &m->exceptions, .pool = &trial};
    TRY(NEW(&trial, s.number, a->blocks));
    TRY(WITH_SIZE(a->block, sort_blocks, &s));
    *created = NULL;
    if (m->exceptions.count > a->blocks / RARE)
        return SAAMG_OK;
    TRY(cpu_symmetric(backend, &trial, DOUBLE, matrix, (Scaling){0}, &pattern));
    m->stored = *(CpuOperator *)pattern;
    m->stored.op.ops = &ops;
    m->stored.rows.value = m->stored.border.value = s.number;
    *created = &m->stored.op;
    pool_absorb(pool, &trial);
    return SAAMG_OK;
}
