/* The host's matrices on their way into slices. The patterns go up whole, and the blocks as they
 * are, a chunk at a time; the device lays them out. */
#include "backend/opencl/operators.h"
#include "backend/opencl/triangle.h"

enum { CHUNK_BYTES = 64 << 20, FEWEST_BLOCKS = 4096 };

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

typedef struct Chunks {
    const double *host;
    int64_t blocks, room, area;
    Blocks current;
} Chunks;

/* Small matrices go in small chunks too, which keeps the peak of device memory low. */
static int start_chunks(Chunks *c, Opencl *cl, Pool *pool, const double *host, int64_t blocks,
                        int area)
{
    size_t bytes = (size_t)area * sizeof *host;
    int64_t most = MIN(CHUNK_BYTES, cl->device->facts.largest_buffer) / (int64_t)bytes;
    int64_t room = MIN(MAX(most, 1), MAX(blocks / 4 + 1, FEWEST_BLOCKS));
    *c = (Chunks){host, blocks, room, area, {.factor = 1}};
    return buffer_create(&c->current.values, cl, pool, MIN(room, blocks), bytes, NULL);
}

static bool send_next_chunk(Chunks *c, Opencl *cl)
{
    Blocks *b = &c->current;
    b->first += b->count;
    b->count = (int32_t)MIN(c->room, c->blocks - b->first);
    if (b->count > 0)
        queue_write(cl, AT_ONCE, b->values, 0, (size_t)(b->count * c->area) * sizeof *c->host,
                    c->host + b->first * c->area);
    return b->count > 0;
}

int symmetric_upload(Backend *backend, Pool *pool, Precision precision, const Matrix *matrix,
                     Scaling scaling, Operator **created)
{
    SCOPED Pool scratch = {pool->env}, folded = {pool->env};
    Opencl *cl = (Opencl *)backend;
    const Symmetric *s = &matrix->rows;
    int b = s->block;
    Triangle triangle;
    cl_mem row;
    Pattern graph;
    Split layout;
    DeviceOperator *a;
    Chunks chunks;
    TRY(triangle_upload(&triangle, cl, &folded, s));
    TRY(triangle_mark_rows(&row, cl, &folded, &triangle));
    TRY(triangle_unfold(&graph, cl, &scratch, &triangle, row));
    pool_release(&folded);
    TRY(split_lay_out(&layout, cl, &scratch, &graph, s->nodes, matrix->halo.ghosts, b * b));
    TRY(symmetric_create(&a, cl, pool, precision, matrix, &layout));
    *created = &a->op;
    TRY(start_chunks(&chunks, cl, &scratch, s->value, s->blocks, b * b));
    TRY(upload_factors(&chunks.current.factors, cl, &scratch, scaling, (int64_t)s->nodes * b,
                       (int64_t)halo_extent(&matrix->halo) * b));
    while (send_next_chunk(&chunks, cl))
        symmetric_fill(a, cl, &graph, chunks.current);
    return queue_status(cl);
}

int general_upload(Backend *backend, Pool *pool, Precision precision, const Bsr *bsr,
                   const Halo *halo, Scaling scaling, Operator **created)
{
    SCOPED Pool scratch = {pool->env}, unsorted = {pool->env};
    Opencl *cl = (Opencl *)backend;
    Pattern given, rows, transposed;
    General g = {&rows, &transposed, halo ? halo_extent(halo) : bsr->columns, halo};
    DeviceOperator *a;
    Chunks chunks;
    TRY(pattern_upload(&given, cl, &unsorted, bsr));
    TRY(pattern_transposed(&transposed, cl, &scratch, &given, g.columns));
    pool_release(&unsorted);
    TRY(pattern_transposed(&rows, cl, &scratch, &transposed, bsr->rows));
    TRY(general_create(&a, cl, pool, (Variant){BLOCK_SOURCE, precision, bsr->height, bsr->width},
                       g));
    *created = &a->op;
    TRY(start_chunks(&chunks, cl, &scratch, bsr->value, bsr_blocks(bsr), bsr->height * bsr->width));
    TRY(upload_factors(&chunks.current.factors, cl, &scratch, scaling,
                       (int64_t)bsr->rows * bsr->height, (int64_t)bsr->columns * bsr->width));
    while (send_next_chunk(&chunks, cl))
        general_fill(a, cl, g, chunks.current);
    return queue_status(cl);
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
