/* Every product gathers, so that none needs atomics: a symmetric matrix is held as full rows, and a
 * general one beside its transpose. */
#include "backend/opencl/operators.h"

#include "backend/opencl/vectors.h"

static int upload_factors(Factors *factors, Opencl *cl, Pool *pool, Scaling scaling, int64_t rows,
                          int64_t columns)
{
    *factors = (Factors){0};
    if (!scaling.row)
        return SAAMG_OK;
    TRY(buffer_create(&factors->column, cl, pool, columns, sizeof(double), scaling.column));
    factors->row = factors->column;
    if (scaling.row == scaling.column)
        return SAAMG_OK;
    return buffer_create(&factors->row, cl, pool, rows, sizeof(double), scaling.row);
}

/* Divides each row, whose columns from `owned` on come last, between the two. */
static int split_by_columns(Split *split, Opencl *cl, Pool *pool, Variant variant, EdgeRows rows,
                            int32_t owned, const int64_t *border_start, Factors factors)
{
    SCOPED Pool scratch = {pool->env};
    int64_t *middle, *begin, *end;
    int32_t *border, count = 0;
    TRY(NEW(&scratch, middle, rows.count));
    TRY(NEW(&scratch, begin, rows.count));
    TRY(NEW(&scratch, end, rows.count));
    TRY(NEW(&scratch, border, rows.count));
    for (int32_t i = 0; i < rows.count; i++) {
        for (middle[i] = rows.end[i];
             middle[i] > rows.begin[i] && rows.edge[middle[i] - 1].node >= owned;)
            middle[i]--;
        begin[count] = middle[i];
        end[count] = rows.end[i];
        border[count] = i;
        count += middle[i] < rows.end[i];
    }
    rows.end = middle;
    TRY(sell_create(&split->inner, cl, pool, variant, &rows, factors));
    rows = (EdgeRows){count,       border,      0,
                      begin,       end,         rows.edge,
                      MIRROR_NONE, rows.blocks, {PACKED_BACK, rows.count, border_start}};
    return sell_create(&split->border, cl, pool, variant, &rows, factors);
}

int operator_start(DeviceOperator **created, Opencl *cl, Pool *pool, Operator op, const Halo *halo)
{
    TRY(NEW_ZEROED(pool, *created, 1));
    op.ops = &device_operator_ops;
    (*created)->op = op;
    return exchange_create(&(*created)->exchange, cl, pool, halo, op.precision, op.width);
}

int split_symmetric(Split *split, Opencl *cl, Pool *pool, Variant variant, const Symmetric *a,
                    const Adjacency *graph, Blocks blocks, Factors factors)
{
    EdgeRows rows = {a->nodes,    NULL,         0,     graph->start, graph->start + 1,
                     graph->edge, MIRROR_UPPER, blocks};
    rows.packing = (Packing){PACKED_TRIANGLE, a->nodes, a->lower};
    return split_by_columns(split, cl, pool, variant, rows, a->nodes, a->remote, factors);
}

static int64_t groups_of(const Split *split, Opencl *cl)
{
    return sell_groups(&split->inner, cl) + sell_groups(&split->border, cl);
}

int operator_allow_dot(DeviceOperator *a, Opencl *cl, Pool *pool)
{
    return buffer_create(&a->partial, cl, pool, groups_of(&a->rows, cl), sizeof(double), NULL);
}

int symmetric_upload(Backend *backend, Pool *pool, Precision precision, const Matrix *matrix,
                     Scaling scaling, Operator **created)
{
    SCOPED Pool scratch = {pool->env};
    Opencl *cl = (Opencl *)backend;
    const Symmetric *s = &matrix->rows;
    int b = s->block;
    Variant variant = {MATRIX_SOURCE, precision, b, b};
    DeviceOperator *a;
    Factors factors;
    TRY(operator_start(&a, cl, pool, (Operator){precision, b, b, s->nodes}, &matrix->halo));
    *created = &a->op;
    TRY(upload_factors(&factors, cl, &scratch, scaling, (int64_t)s->nodes * b,
                       (int64_t)halo_extent(&matrix->halo) * b));
    Adjacency graph;
    TRY(adjacency_create(&graph, &scratch, s));
    TRY(split_symmetric(&a->rows, cl, pool, variant, s, &graph,
                        (Blocks){s->value, .factor = 1, s->blocks}, factors));
    return precision == DOUBLE ? operator_allow_dot(a, cl, pool) : SAAMG_OK;
}

/* Each row's owned columns, and then its ghosts. */
static int list_edges(Edge **listed, Pool *pool, const Bsr *a, int32_t owned)
{
    Edge *edge;
    TRY(NEW(pool, edge, bsr_blocks(a)));
    for (int32_t i = 0; i < a->rows; i++) {
        int64_t front = a->start[i], back = a->start[i + 1];
        for (int64_t k = a->start[i]; k < a->start[i + 1]; k++)
            edge[a->column[k] < owned ? front++ : --back] = (Edge){a->column[k], (int32_t)k};
    }
    *listed = edge;
    return SAAMG_OK;
}

static int upload_transposed(Split *split, Opencl *cl, Pool *pool, Precision precision,
                             const Bsr *a, Transpose transpose, int32_t owned, Blocks blocks,
                             Factors factors)
{
    SCOPED Pool scratch = {pool->env};
    Bsr t = transpose.pattern;
    Edge *edge;
    t.rows = a->columns;
    TRY(NEW(&scratch, edge, bsr_blocks(&t)));
    for (int64_t k = 0; k < bsr_blocks(&t); k++)
        edge[k] = (Edge){t.column[k], transpose.source[k]};
    Variant variant = {MATRIX_SOURCE, precision, a->width, a->height};
    Factors swapped = {factors.column, factors.row};
    EdgeRows rows = {owned, NULL, 0, t.start, t.start + 1, edge, MIRROR_ALL, blocks};
    TRY(sell_create(&split->inner, cl, pool, variant, &rows, swapped));
    rows = (EdgeRows){t.rows - owned,      NULL, owned,      t.start + owned,
                      t.start + owned + 1, edge, MIRROR_ALL, blocks};
    return sell_create(&split->border, cl, pool, variant, &rows, swapped);
}

int general_create(DeviceOperator **created, Opencl *cl, Pool *pool, Precision precision,
                   const Bsr *bsr, Transpose transpose, const Halo *halo, Blocks blocks,
                   Factors factors, Packing packing)
{
    SCOPED Pool scratch = {pool->env};
    int32_t owned = halo ? halo->owned : bsr->columns;
    Variant variant = {MATRIX_SOURCE, precision, bsr->height, bsr->width};
    Edge *edge;
    TRY(operator_start(created, cl, pool, (Operator){precision, bsr->height, bsr->width, bsr->rows},
                       halo));
    DeviceOperator *a = *created;
    TRY(upload_transposed(&a->transposed, cl, pool, precision, bsr, transpose, owned, blocks,
                          factors));
    TRY(list_edges(&edge, &scratch, bsr, owned));
    EdgeRows rows = {bsr->rows, NULL,        0,      bsr->start, bsr->start + 1,
                     edge,      MIRROR_NONE, blocks, packing};
    return split_by_columns(&a->rows, cl, pool, variant, rows, owned, packing.start, factors);
}

int general_upload(Backend *backend, Pool *pool, Precision precision, const Bsr *bsr,
                   const Halo *halo, Scaling scaling, Operator **created)
{
    SCOPED Pool scratch = {pool->env};
    Opencl *cl = (Opencl *)backend;
    DeviceOperator *a;
    Factors factors;
    TRY(upload_factors(&factors, cl, &scratch, scaling, (int64_t)bsr->rows * bsr->height,
                       (int64_t)bsr->columns * bsr->width));
    Bsr whole = *bsr;
    Transpose transpose;
    whole.columns = halo ? halo_extent(halo) : bsr->columns;
    TRY(pattern_transpose(&transpose.pattern, &transpose.source, &scratch, &whole));
    TRY(general_create(&a, cl, pool, precision, &whole, transpose, halo,
                       (Blocks){bsr->value, .factor = 1, bsr_blocks(bsr)}, factors, (Packing){0}));
    *created = &a->op;
    return SAAMG_OK;
}

int diagonal_start(DeviceDiagonal **created, Opencl *cl, Pool *pool, Diagonal diagonal,
                   const void *packed)
{
    int b = diagonal.block;
    TRY(NEW(pool, *created, 1));
    DeviceDiagonal *m = *created;
    m->diagonal = diagonal;
    TRY(device_program(cl->device, (Variant){MATRIX_SOURCE, diagonal.precision, b, b},
                       &m->program));
    return buffer_create(&m->memory, cl, pool, (int64_t)diagonal.nodes * b * (b + 1) / 2,
                         real_size(diagonal.precision), packed);
}

int diagonal_upload(Backend *backend, Pool *pool, Precision precision, int b, int32_t nodes,
                    const double *blocks, Scaling scaling, Diagonal **created)
{
    SCOPED Pool scratch = {pool->env};
    int64_t count = (int64_t)nodes * b * (b + 1) / 2;
    DeviceDiagonal *m;
    void *packed;
    TRY(pool_status(packed = pool_alloc(&scratch, count, real_size(precision))));
    for (int64_t i = 0; i < nodes; i++)
        for (int64_t p = 0, at = i; p < b; p++)
            for (int q = 0; q <= p; q++, at += nodes) {
                double value = blocks[(i * b + p) * b + q];
                if (scaling.row)
                    value = value * scaling.row[i * b + p] * scaling.column[i * b + q];
                if (precision == DOUBLE)
                    ((double *)packed)[at] = value;
                else
                    ((float *)packed)[at] = (float)value;
            }
    TRY(diagonal_start(&m, (Opencl *)backend, pool, (Diagonal){precision, b, nodes}, packed));
    *created = &m->diagonal;
    return SAAMG_OK;
}

/* The product is linear in A, so the border just adds its share to y. */
static void apply(Backend *backend, const Operator *op, Product product)
{
    Opencl *cl = (Opencl *)backend;
    const DeviceOperator *a = (const DeviceOperator *)op;
    cl_event started = exchange_start_fill(&a->exchange, cl, product.x);
    product.factors = a->factors;
    sell_multiply(&a->rows.inner, cl, &product);
    exchange_finish_fill(&a->exchange, cl, started, product.x);
    product.b = NULL;
    product.base = product.y;
    product.first_partial = product.partial ? sell_groups(&a->rows.inner, cl) : 0;
    sell_multiply(&a->rows.border, cl, &product);
}

static void multiply(Backend *backend, const Operator *op, double a, Vector *x, const Vector *b,
                     Vector *y)
{
    FOR_PANELS (k, x)
        apply(backend, op,
              (Product){.x = panel_of(x, k), .b = panel_of(b, k), .y = panel_of(y, k), .a = a});
}

static void multiply_dot(Backend *backend, const Operator *op, Vector *p, Vector *q,
                         Scalars *scalars, int slot)
{
    Opencl *cl = (Opencl *)backend;
    const DeviceOperator *a = (const DeviceOperator *)op;
    FOR_PANELS (k, p) {
        apply(backend, op,
              (Product){.x = panel_of(p, k), .y = panel_of(q, k), .a = 1, .partial = a->partial});
        finish_sum(cl, p, k, a->partial, groups_of(&a->rows, cl), scalars, slot);
    }
    sum_over_ranks(cl, scalars, slot);
}

static void relax(Backend *backend, const Operator *op, const Diagonal *m, double step,
                  const Vector *b, Vector *x, Vector *y)
{
    FOR_PANELS (k, x)
        apply(backend, op,
              (Product){panel_of(x, k), panel_of(b, k), ((const DeviceDiagonal *)m)->memory,
                        panel_of(x, k), panel_of(y, k), -1, step, m->nodes});
}

static void multiply_transposed(Backend *backend, const Operator *op, const Vector *x, Vector *y)
{
    Opencl *cl = (Opencl *)backend;
    const DeviceOperator *a = (const DeviceOperator *)op;
    FOR_PANELS (k, x) {
        Product product = {.x = panel_of(x, k), .y = panel_of(y, k), .a = 1};
        product.factors = (Factors){a->factors.column, a->factors.row};
        sell_multiply(&a->transposed.border, cl, &product);
        cl_event started = exchange_start_add(&a->exchange, cl, product.y);
        sell_multiply(&a->transposed.inner, cl, &product);
        exchange_finish_add(&a->exchange, cl, started, product.y);
    }
}

/* The same slices under the programs for panels. To the exchange, a panel is a larger node. */
static int widen(Backend *backend, Pool *pool, const Operator *op, Operator **created)
{
    Opencl *cl = (Opencl *)backend;
    DeviceOperator *a;
    TRY(NEW(pool, a, 1));
    *a = *(const DeviceOperator *)op;
    *created = &a->op;
    Sell *sells[] = {&a->rows.inner, &a->rows.border, &a->transposed.inner, &a->transposed.border};
    for (int k = 0; k < LENGTH(sells); k++)
        if (sells[k]->program)
            TRY(device_wide_program(cl->device, sells[k]->program, &sells[k]->program));
    if (a->partial)
        TRY(buffer_create(&a->partial, cl, pool, groups_of(&a->rows, cl),
                          PANEL_WIDTH * sizeof(double), NULL));
    return exchange_create(&a->exchange, cl, pool, a->exchange.halo, op->precision,
                           op->width * PANEL_WIDTH);
}

const OperatorOps device_operator_ops = {
    .has_entries = true,
    .widen = widen,
    .multiply = multiply,
    .multiply_transposed = multiply_transposed,
    .multiply_dot = multiply_dot,
    .relax = relax,
};

void diagonal_scale(Backend *backend, const Diagonal *diagonal, double a, const Vector *x,
                    Vector *y)
{
    const DeviceDiagonal *m = (const DeviceDiagonal *)diagonal;
    const Program *program = x->width > 1 ? ((const DeviceVector *)x)->block_program : m->program;
    FOR_PANELS (k, x)
        LAUNCH((Opencl *)backend, kernel_named(program, "scale"), diagonal->nodes,
               INTEGER(diagonal->nodes), BUFFER(m->memory), FACTOR(a), BUFFER(panel_of(x, k)),
               BUFFER(panel_of(y, k)));
}
