/* Gram products and block updates between lists of panels. They go a chunk of rows at a time, so
 * that each panel comes from memory once. */
#include "backend/cpu/storage.h"

enum {
    PART_LANES = REGISTER_BYTES / sizeof(double),
    PARTS = PANEL_WIDTH / PART_LANES,
    GROUP = PANEL_WIDTH / PARTS, /* rows whose sums fill eight registers */
    CHUNK = 48
};

typedef double Part __attribute__((vector_size(REGISTER_BYTES), aligned(8), may_alias));

static const double *row_of(const Vector *x, int64_t row)
{
    return (const double *)data(x) + row * PANEL_WIDTH;
}

KERNEL void prefetch_next_chunk(const double *row)
{
    __builtin_prefetch(row + CHUNK * PANEL_WIDTH, 0, 2);
}

/* Adds to a tile of g, whose rows are `stride` apart. */
KERNEL void add_tile(int rows, const double *x, const double *y, double *g, int stride)
{
    for (int part = 0; part < PANEL_WIDTH; part += PART_LANES) {
        Part sum[PANEL_WIDTH] = {0};
        for (int e = 0; e < rows * PANEL_WIDTH; e += PANEL_WIDTH) {
            prefetch_next_chunk(x + e);
            prefetch_next_chunk(y + e);
            UNROLLED_FOR (int p = 0; p < PANEL_WIDTH; p++)
                sum[p] += x[e + p] * *(const Part *)(y + e + part);
        }
        UNROLLED_FOR (int p = 0; p < PANEL_WIDTH; p++)
            *(Part *)(g + p * stride + part) += sum[p];
    }
}

static void gram(Panels x, Panels y, int skipped, double *g)
{
    int64_t rows = length(*y.panel) / PANEL_WIDTH;
    int stride = y.count * PANEL_WIDTH;
    for (int64_t first = 0; first < rows; first += CHUNK)
        for (int i = 0; i < x.count; i++)
            for (int j = MAX(0, i - skipped); j < y.count; j++)
                add_tile((int)MIN(CHUNK, rows - first), row_of(x.panel[i], first),
                         row_of(y.panel[j], first), g + (i * stride + j) * PANEL_WIDTH, stride);
}

/* A panel of X that adds to one of Y, with its tile of C. */
typedef struct Term {
    const double *x, *c;
} Term;

KERNEL void update_rows(int rows, int64_t first, int terms, const Term *term, int stride, double b,
                        double *y)
{
    Part sum[GROUP][PARTS] = {0}, *out = (Part *)(y + first * PANEL_WIDTH);
    UNROLLED_FOR (int e = 0; e < rows * PARTS; e++) {
        prefetch_next_chunk((double *)(out + e));
        if (b != 0)
            sum[e / PARTS][e % PARTS] = b * out[e];
    }
    for (int t = 0; t < terms; t++) {
        const double *x = term[t].x + first * PANEL_WIDTH;
        UNROLLED_FOR (int i = 0; i < rows; i++)
            prefetch_next_chunk(x + i * PANEL_WIDTH);
        UNROLLED_FOR (int p = 0; p < PANEL_WIDTH; p++)
            UNROLLED_FOR (int e = 0; e < rows * PARTS; e++)
                sum[e / PARTS][e % PARTS] += x[e / PARTS * PANEL_WIDTH + p] *
                                             ((const Part *)(term[t].c + p * stride))[e % PARTS];
    }
    UNROLLED_FOR (int e = 0; e < rows * PARTS; e++)
        out[e] = sum[e / PARTS][e % PARTS];
}

static void update(Panels x, const double *c, double b, Panels y)
{
    int64_t rows = length(*y.panel) / PANEL_WIDTH;
    int stride = y.count * PANEL_WIDTH, terms[MOST_PANELS] = {0};
    Term term[MOST_PANELS][MOST_PANELS];
    for (int j = 0; j < y.count; j++)
        for (int i = 0; i < x.count; i++) {
            const double *tile = c + (i * stride + j) * PANEL_WIDTH;
            if (!tile_is_zero(tile, stride))
                term[j][terms[j]++] = (Term){data(x.panel[i]), tile};
        }
    for (int64_t first = 0; first < rows; first += CHUNK)
        for (int j = 0; j < y.count; j++) {
            int64_t row = first, end = MIN(first + CHUNK, rows);
            for (; row + GROUP <= end; row += GROUP)
                update_rows(GROUP, row, terms[j], term[j], stride, b, data(y.panel[j]));
            for (; row < end; row++)
                update_rows(1, row, terms[j], term[j], stride, b, data(y.panel[j]));
        }
}

const BlockKernels ISA_NAME(block_kernels) = {gram, update};
