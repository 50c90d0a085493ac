#include "backend/cpu/storage.h"

#include <string.h>

int cpu_vector_like(Backend *backend, Pool *pool, const Vector *like, int width, Vector **created)
{
    (void)backend;
    CpuVector *x;
    TRY(NEW(pool, x, 1));
    x->vector = *like;
    x->vector.width = width;
    *created = &x->vector;
    int64_t nodes = ((int64_t)like->nodes + like->ghosts) * panels_of(width);
    return pool_status(x->data = pool_alloc_zeroed(pool, nodes, node_bytes(*created)));
}

int cpu_scalars(Backend *backend, Pool *pool, int slots, int width, Scalars **created)
{
    (void)backend;
    TRY(NEW(pool, *created, 1));
    return scalars_start(*created, pool, slots, width);
}

static int create_values(Pool *pool, Precision precision, int64_t count, void **values)
{
    size_t size = real_size(precision);
    TRY(pool_status(*values = pool_alloc(pool, count + VALUE_SLACK, size)));
    memset((char *)*values + (size_t)count * size, 0, VALUE_SLACK * size);
    return SAAMG_OK;
}

static int create_exchange(CpuExchange *e, Pool *pool, const Halo *halo, Vector widest)
{
    e->halo = halo;
    return pool_status(e->packed =
                           pool_alloc(pool, halo ? halo->route.arrivals : 0, node_bytes(&widest)));
}

int cpu_elements(Backend *backend, Pool *pool, const Mesh *mesh, Elements **created)
{
    (void)backend;
    CpuElements *e;
    TRY(NEW(pool, e, 1));
    e->elements.mesh = mesh;
    *created = &e->elements;
    return create_exchange(&e->exchange, pool, mesh->halo, (Vector){DOUBLE, mesh->block});
}

static int create_operator(Pool *pool, Precision precision, Rows rows, const Halo *halo,
                           CpuOperator **created)
{
    TRY(NEW(pool, *created, 1));
    **created = (CpuOperator){{precision, rows.height, rows.width, rows.count, &cpu_operator_ops},
                              .rows = rows};
    return create_exchange(&(*created)->exchange, pool, halo,
                           (Vector){precision, rows.width, .width = PANEL_WIDTH});
}

static int find_border(Rows *border, Pool *pool, const Symmetric *a)
{
    int32_t count = 0, *row;
    int64_t *start;
    for (int32_t i = 0; i < a->nodes; i++)
        count += a->remote[i + 1] > a->remote[i];
    TRY(NEW(pool, row, count));
    TRY(NEW(pool, start, count + 1));
    *border = (Rows){count, a->block, a->block, start, a->column, a->value, row};
    *start++ = a->remote[0];
    for (int32_t i = 0; i < a->nodes; i++)
        if (a->remote[i + 1] > a->remote[i]) {
            *row++ = i;
            *start++ = a->remote[i + 1];
        }
    return SAAMG_OK;
}

int cpu_symmetric(Backend *backend, Pool *pool, Precision precision, const Matrix *matrix,
                  Scaling scaling, Operator **created)
{
    const Symmetric *s = &matrix->rows;
    int b = s->block;
    CpuOperator *a;
    TRY(create_operator(pool, precision, (Rows){s->nodes, b, b, s->lower, s->column, s->value},
                        &matrix->halo, &a));
    TRY(find_border(&a->border, pool, s));
    a->is_symmetric = true;
    *created = &a->op;
    if (precision == DOUBLE && !scaling.row)
        return SAAMG_OK;

    void *rounded;
    TRY(create_values(pool, precision, s->blocks * b * b, &rounded));
    /* Loads run on into the ranges that no row uses. */
    size_t real = real_size(precision);
    memset((char *)rounded + (size_t)s->nodes * b * b * real, 0, VALUE_SLACK * real);
    memset((char *)rounded + (size_t)s->lower[s->nodes] * b * b * real, 0, VALUE_SLACK * real);
    const Rows *parts[] = {&(Rows){s->nodes, b, b}, &a->rows, &a->border};
    for (int k = 0; k < LENGTH(parts); k++)
        kernels(backend, precision)->round(parts[k], s->value, scaling, rounded);
    a->rows.value = a->border.value = rounded;
    return SAAMG_OK;
}

int cpu_general(Backend *backend, Pool *pool, Precision precision, const Bsr *bsr, const Halo *halo,
                Scaling scaling, Operator **created)
{
    Rows rows = {bsr->rows, bsr->height, bsr->width, bsr->start, bsr->column};
    CpuOperator *a;
    void *rounded;
    TRY(create_values(pool, precision, bsr_blocks(bsr) * bsr->height * bsr->width, &rounded));
    kernels(backend, precision)->round(&rows, bsr->value, scaling, rounded);
    rows.value = rounded;
    TRY(create_operator(pool, precision, rows, halo, &a));
    *created = &a->op;
    return SAAMG_OK;
}

int cpu_diagonal(Backend *backend, Pool *pool, Precision precision, int block, int32_t nodes,
                 const double *values, Scaling scaling, Diagonal **created)
{
    CpuDiagonal *m;
    TRY(NEW(pool, m, 1));
    TRY(create_values(pool, precision, (int64_t)nodes * block * block, &m->data));
    m->diagonal = (Diagonal){precision, block, nodes};
    kernels(backend, precision)->round(&(Rows){nodes, block, block}, values, scaling, m->data);
    *created = &m->diagonal;
    return SAAMG_OK;
}
