/* Every product gathers, so that none needs atomics: a symmetric matrix is held as full rows, and a
 * general one beside its transpose. */
#include "backend/opencl/operators.h"

#include "backend/opencl/vectors.h"

int split_lay_out(Split *split, Opencl *cl, Pool *pool, const Pattern *pattern, int32_t owned,
                  int32_t ghosts, int area)
{
    SCOPED Pool scratch = {pool->env};
    RowChoice inner = {{pattern->rows}, .high = ghosts ? owned : INT32_MAX};
    RowChoice border = {.low = owned, INT32_MAX};
    cl_mem flags;
    if (ghosts) {
        TRY(ints_create(&flags, cl, &scratch, pattern->rows + 1));
        RUN(cl, PATTERNS, "flag_border_rows", pattern->rows, ROWS_OF(*pattern), INTEGER(owned),
            BUFFER(flags));
        TRY(list_create(&border.rows, cl, &scratch, pattern->rows, flags));
    }
    TRY(sell_lay_out(&split->inner, cl, pool, pattern, inner, area));
    return sell_lay_out(&split->border, cl, pool, pattern, border, area);
}

static int split_create(Split *split, Opencl *cl, Pool *pool, const Split *layout, Variant variant,
                        bool is_transposed)
{
    TRY(sell_create(&split->inner, cl, pool, &layout->inner, variant, is_transposed));
    return sell_create(&split->border, cl, pool, &layout->border, variant, is_transposed);
}

static int64_t groups_of(const Split *split, Opencl *cl)
{
    return sell_groups(&split->inner, cl) + sell_groups(&split->border, cl);
}

static int create_operator(DeviceOperator **created, Opencl *cl, Pool *pool, Variant v,
                           int32_t rows, const Halo *halo, const Split *layout)
{
    TRY(NEW_ZEROED(pool, *created, 1));
    DeviceOperator *a = *created;
    a->op = (Operator){v.precision, v.height, v.width, rows, &device_operator_ops};
    TRY(exchange_create(&a->exchange, cl, pool, halo, v.precision, v.width));
    return split_create(&a->rows, cl, pool, layout, v, false);
}

int symmetric_create(DeviceOperator **created, Opencl *cl, Pool *pool, Precision precision,
                     const Matrix *matrix, const Split *layout)
{
    Variant variant = {BLOCK_SOURCE, precision, matrix->rows.block, matrix->rows.block};
    TRY(create_operator(created, cl, pool, variant, matrix->rows.nodes, &matrix->halo, layout));
    if (precision != DOUBLE)
        return SAAMG_OK;
    return buffer_create(&(*created)->partial, cl, pool, groups_of(&(*created)->rows, cl),
                         sizeof(double), NULL);
}

void symmetric_fill(const DeviceOperator *a, Opencl *cl, const Pattern *graph, Blocks blocks)
{
    sell_fill(&a->rows.inner, cl, graph, MIRROR_UPPER, blocks);
    sell_fill(&a->rows.border, cl, graph, MIRROR_NONE, blocks);
}

int general_create(DeviceOperator **created, Opencl *cl, Pool *pool, Variant variant, General g)
{
    SCOPED Pool scratch = {pool->env};
    int32_t ghosts = g.halo ? g.halo->ghosts : 0, owned = g.columns - ghosts;
    int area = variant.height * variant.width;
    Split layout;
    TRY(split_lay_out(&layout, cl, &scratch, g.rows, owned, ghosts, area));
    TRY(create_operator(created, cl, pool, variant, g.rows->rows, g.halo, &layout));
    if (!g.transposed)
        return SAAMG_OK;
    TRY(sell_lay_out(&layout.inner, cl, &scratch, g.transposed,
                     (RowChoice){{owned}, .high = INT32_MAX}, area));
    TRY(sell_lay_out(&layout.border, cl, &scratch, g.transposed,
                     (RowChoice){{ghosts}, owned, .high = INT32_MAX}, area));
    return split_create(&(*created)->transposed, cl, pool, &layout, variant, true);
}

void general_fill(const DeviceOperator *a, Opencl *cl, General g, Blocks blocks)
{
    sell_fill(&a->rows.inner, cl, g.rows, MIRROR_NONE, blocks);
    sell_fill(&a->rows.border, cl, g.rows, MIRROR_NONE, blocks);
    if (!g.transposed)
        return;
    blocks.factors = (Factors){blocks.factors.column, blocks.factors.row};
    sell_fill(&a->transposed.inner, cl, g.transposed, MIRROR_ALL, blocks);
    sell_fill(&a->transposed.border, cl, g.transposed, MIRROR_ALL, blocks);
}

int diagonal_start(DeviceDiagonal **created, Opencl *cl, Pool *pool, Diagonal diagonal,
                   const void *packed)
{
    int b = diagonal.block;
    TRY(NEW(pool, *created, 1));
    DeviceDiagonal *m = *created;
    m->diagonal = diagonal;
    TRY(device_program(cl->device, (Variant){BLOCK_SOURCE, diagonal.precision, b, b}, &m->program));
    return buffer_create(&m->memory, cl, pool, (int64_t)diagonal.nodes * b * (b + 1) / 2,
                         real_size(diagonal.precision), packed);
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
