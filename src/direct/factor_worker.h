/* The kernels of a factorisation, for panels of `Real`.
 *
 * Nearly all flops are those of one register tile, as in Goto and van de Geijn's product. Its left
 * factor is rows of a panel, read where they lie. Its right factor is packed. */
#include "direct/panel_kernels.h"

#include <string.h>

typedef Real Lanes __attribute__((vector_size(REGISTER_BYTES), aligned(sizeof(Real)), may_alias));

enum {
    LANES = REGISTER_BYTES / sizeof(Real),
    /* The sums and their operands fill the registers, of which AVX-512 has twice as many. */
    TILE_ROWS = 6,
    TILE_VECTORS = REGISTER_BYTES == 64 ? 4 : 2,
    TILE_WIDTH = TILE_VECTORS * LANES,
    /* Between the rows of a top in the work space: an odd number of cache lines. */
    STRIDE = WIDEST_PANEL + CACHE_LINE / sizeof(Real)
};

_Static_assert(WIDEST_PANEL % TILE_ROWS == 0 && WIDEST_PANEL % TILE_WIDTH == 0, "whole tiles");
_Static_assert(sizeof(Real[WIDEST_PANEL + TILE_ROWS][STRIDE]) <= KERNEL_WORK_BYTES,
               "a top and a tile");

#define AT(pointer) (*(Lanes *)(pointer))
#define FOR_TILE(r, v, vectors)                                                                    \
    UNROLLED_FOR (int(r) = 0; (r) < TILE_ROWS; (r)++)                                              \
        UNROLLED_FOR (int(v) = 0; (v) < (vectors); (v)++)

/* Calls kernel(vectors, ...) with a constant: `count`, or a whole tile's if that is less. */
#define WITH_VECTORS(count, kernel, ...)                                                           \
    ((count) >= TILE_VECTORS ? kernel(TILE_VECTORS, __VA_ARGS__)                                   \
     : (count) == 1          ? kernel(1, __VA_ARGS__)                                              \
     : (count) == 2          ? kernel(2, __VA_ARGS__)                                              \
                             : kernel(TILE_VECTORS - 1, __VA_ARGS__))

static int vectors_in(int width)
{
    return (width + LANES - 1) / LANES;
}

static void set_block(int size, const double *block, int row_step, int column_step, void *corner,
                      int width)
{
    for (int p = 0; p < size; p++)
        for (int q = 0; q < size; q++)
            ((Real *)corner)[p * width + q] = (Real)block[p * row_step + q * column_step];
}

/* sum = A B, for rows a[r] and rows of B that lie `stride` apart. With a packed B, it meanwhile
 * asks for a tile's rows at `ahead`. */
KERNEL void multiply_tile(int vectors, Lanes sum[TILE_ROWS][TILE_VECTORS], Real *const *a,
                          const Real *b, int stride, int depth, const Real *ahead)
{
    FOR_TILE (r, v, vectors)
        sum[r][v] = (Lanes){0};
    _Pragma("GCC unroll 2") for (int64_t k = 0; k < depth; k++, b += stride)
    {
        if (stride == TILE_WIDTH)
            __builtin_prefetch(ahead + k * TILE_ROWS);
        FOR_TILE (r, v, vectors)
            sum[r][v] += a[r][k] * AT(b + v * LANES);
    }
}

/* ---- Updates ---- */

/* D Bᵀ, spread out to the target's columns. Those that it reaches are covered by windows of one
 * vector, with zeros for those between, so that no sum is ever scattered. */
typedef struct Packed {
    int windows;
    int start[WIDEST_PANEL / LANES + 1];
    Real *value; /* [tiles][depth][TILE_WIDTH] */
} Packed;

KERNEL Lanes gather(const Real *const *row, int64_t k)
{
    Lanes column;
    _Pragma("GCC unroll 16") for (int lane = 0; lane < LANES; lane++) column[lane] = row[lane][k];
    return column;
}

KERNEL void pack_window(Real *out, const Real *const *row, Tridiagonal d, int depth,
                        const Real *ahead)
{
    for (int64_t k = 0; k < depth; k++) {
        __builtin_prefetch(ahead + k * LANES);
        AT(out + k * TILE_WIDTH) = (Real)d.diagonal[k] * gather(row, k);
    }
    for (int64_t k = 0; d.beside && k + 1 < depth; k++)
        if (d.beside[k] != 0) {
            AT(out + k * TILE_WIDTH) += (Real)d.beside[k] * gather(row, k + 1);
            AT(out + (k + 1) * TILE_WIDTH) += (Real)d.beside[k] * gather(row, k);
        }
}

static void pack(Packed *packed, Tridiagonal d, const Rows *b, int width)
{
    static const Real zeros[WIDEST_PANEL];
    int w = 0, depth = b->width;
    for (int j = 0; j < b->count; w++) {
        int start = packed->start[w] = MAX(0, MIN(b->place[j], width - LANES));
        const Real *row[LANES];
        for (int lane = 0; lane < LANES; lane++)
            row[lane] = zeros;
        for (; j < b->count && b->place[j] < start + LANES; j++)
            row[b->place[j] - start] = (const Real *)b->value + j * depth;
        pack_window(
            packed->value + w / TILE_VECTORS * depth * TILE_WIDTH + w % TILE_VECTORS * LANES, row,
            d, depth, (const Real *)b->value + MAX(0, MIN(j, b->count - LANES)) * depth);
    }
    packed->windows = w;
}

KERNEL void subtract_tile(int vectors, Real *const *a, const Real *b, int depth, Real *const *out,
                          const int *start, const Real *ahead)
{
    Lanes sum[TILE_ROWS][TILE_VECTORS];
    FOR_TILE (r, v, vectors)
        __builtin_prefetch(out[r] + start[v] + LANES - 1, 1);
    multiply_tile(vectors, sum, a, b, TILE_WIDTH, depth, ahead);
    FOR_TILE (r, v, vectors)
        AT(out[r] + start[v]) -= sum[r][v];
}

/* For a target narrower than a vector. */
static void subtract_narrow(Real *const *a, const Real *b, int depth, Real *const *out, int width)
{
    Lanes sum[TILE_ROWS][TILE_VECTORS];
    multiply_tile(1, sum, a, b, TILE_WIDTH, depth, a[0]);
    for (int r = 0; r < TILE_ROWS; r++)
        for (int j = 0; j < width; j++)
            out[r][j] -= sum[r][0][j];
}

static void subtract(const Rows *a, Tridiagonal d, const Rows *b, void *panel, int width,
                     void *work)
{
    Packed packed = {.value = work};
    Real nowhere[WIDEST_PANEL], *source = a->value; /* for the rows that a last tile lacks */
    int64_t depth = a->width;
    pack(&packed, d, b, width);
    if (a->count % TILE_ROWS)
        memset(nowhere, 0, (size_t)width * sizeof *nowhere);
    for (int i = 0; i < a->count; i += TILE_ROWS) {
        Real *row[TILE_ROWS], *out[TILE_ROWS];
        UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++) {
            row[r] = source + MIN(i + r, a->count - 1) * depth;
            out[r] = i + r < a->count ? (Real *)panel + (int64_t)a->place[i + r] * width : nowhere;
        }
        const Real *ahead = i + 2 * TILE_ROWS <= a->count ? row[0] + TILE_ROWS * depth : row[0];
        if (width < LANES) {
            subtract_narrow(row, packed.value, a->width, out, width);
            continue;
        }
        int w = 0;
        bool is_in_top = a->place[MIN(i + TILE_ROWS, a->count) - 1] < width;
        while (is_in_top && w < packed.windows && packed.start[w] + LANES <= a->place[i])
            w++;
        for (int next; w < packed.windows; w = next) {
            int tile = w / TILE_VECTORS;
            next = MIN(packed.windows, (tile + 1) * TILE_VECTORS);
            WITH_VECTORS(next - w, subtract_tile, row,
                         packed.value + tile * depth * TILE_WIDTH + w % TILE_VECTORS * LANES,
                         a->width, out, packed.start + w, ahead);
        }
    }
}

/* ---- A panel's own columns ---- */

/* These work on copies of rows, which are aligned and padded with zeros. */
KERNEL void copy_in(Real *copy, const Real *row, int width)
{
    AT(copy + (vectors_in(width) - 1) * LANES) = (Lanes){0};
    memcpy(copy, row, (size_t)width * sizeof *row);
}

KERNEL void reduce_tile(int vectors, Real *const *a, const Real *u, int depth, Real *out)
{
    Lanes sum[TILE_ROWS][TILE_VECTORS];
    multiply_tile(vectors, sum, a, u, STRIDE, depth, NULL);
    FOR_TILE (r, v, vectors)
        AT(out + r * STRIDE + v * LANES) -= sum[r][v];
}

/* out −= A U, over a tile of at most `vectors`. */
static void reduce(int vectors, Real *const *a, const Real *u, int depth, Real *out)
{
    WITH_VECTORS(vectors, reduce_tile, a, u, depth, out);
}

/* Finishes row k, and takes it out of the later ones before `end`. */
KERNEL void eliminate(Real *u, int k, int end, int vectors, Real pivot)
{
    Real *row = u + k * STRIDE, multiple[TILE_ROWS], reciprocal = 1 / pivot;
    for (int i = k + 1; i < end; i++)
        multiple[i - k] = row[i];
    for (int j = k / LANES * LANES; j < vectors * LANES; j += LANES) {
        Lanes scaled = AT(row + j) *= reciprocal;
        for (int i = k + 1; i < end; i++)
            AT(u + i * STRIDE + j) -= multiple[i - k] * scaled;
    }
    memset(row, 0, (size_t)(k + 1) * sizeof *row);
}

/* Left-looking, by tiles of rows. */
static void factor_top(void *top, int width, PivotJudge *judge, void *data, double *probe,
                       void *work)
{
    Real *u = work, pivot[WIDEST_PANEL], *a[TILE_ROWS];
    int vectors = vectors_in(width);
    for (int r = 0; r < TILE_ROWS; r++)
        a[r] = u + (WIDEST_PANEL + r) * STRIDE;
    for (int begin = 0; begin < width; begin += TILE_ROWS) {
        int end = MIN(begin + TILE_ROWS, width);
        for (int r = 0; r < TILE_ROWS; r++) {
            int i = MIN(begin + r, end - 1);
            copy_in(u + (begin + r) * STRIDE, (Real *)top + i * width, width);
            for (int k = 0; k < begin; k++)
                a[r][k] = pivot[k] * u[k * STRIDE + i];
        }
        for (int v = begin / LANES; v < vectors; v += TILE_VECTORS)
            reduce(vectors - v, a, u + v * LANES, begin, u + begin * STRIDE + v * LANES);
        for (int k = begin; k < end; k++) {
            const Real *row = u + k * STRIDE;
            pivot[k] = (Real)judge(data, k, row[k]);
            eliminate(u, k, end, vectors, pivot[k]);
            memcpy((Real *)top + k * width, row, (size_t)width * sizeof *row);
            for (int j = k + 1; j < width; j++)
#pragma omp simd
                for (int c = 0; c < SOLVE_WIDTH; c++)
                    probe[j * SOLVE_WIDTH + c] -= row[j] * probe[k * SOLVE_WIDTH + c];
        }
    }
}

/* Y = Y U⁻¹, for a tile of Y and the square of U that lies on the diagonal there. */
KERNEL void substitute_tile(int vectors, const Real *u, Real *y)
{
    Lanes tile[TILE_ROWS][TILE_VECTORS];
    FOR_TILE (r, v, vectors)
        tile[r][v] = AT(y + r * STRIDE + v * LANES);
    UNROLLED_FOR (int own = 0; own < vectors; own++)
        _Pragma("GCC unroll 16") for (int lane = 0; lane < LANES; lane++, u += STRIDE)
            UNROLLED_FOR (int r = 0; r < TILE_ROWS; r++)
        {
            Real solved = tile[r][own][lane];
            UNROLLED_FOR (int v = own; v < vectors; v++)
                tile[r][v] -= solved * AT(u + v * LANES);
        }
    FOR_TILE (r, v, vectors)
        AT(y + r * STRIDE + v * LANES) = tile[r][v];
}

KERNEL void scale_out(Real *row, const Real *y, const Real *scale, const double *beside, int width)
{
    for (int j = 0; width >= LANES && j < width; j += LANES) {
        int at = MIN(j, width - LANES);
        AT(row + at) = AT(y + at) * AT(scale + at);
    }
    for (int j = 0; width < LANES && j < width; j++)
        row[j] = y[j] * scale[j];
    for (int j = 0; beside && j + 1 < width; j++)
        if (beside[j] != 0) {
            row[j] += (Real)beside[j] * y[j + 1];
            row[j + 1] += (Real)beside[j] * y[j];
        }
}

static void divide(const Rows *c, const int32_t *order, const void *top, Tridiagonal inverse,
                   void *work)
{
    int width = c->width, vectors = vectors_in(width);
    Real *u = work, *y[TILE_ROWS], scale[WIDEST_PANEL];
    for (int k = 0; k < width; k++) {
        copy_in(u + k * STRIDE, (const Real *)top + k * width, width);
        scale[k] = (Real)inverse.diagonal[k];
    }
    memset(u + width * STRIDE, 0, (size_t)(vectors * LANES - width) * STRIDE * sizeof *u);
    for (int r = 0; r < TILE_ROWS; r++)
        y[r] = u + (WIDEST_PANEL + r) * STRIDE;
    for (int i = 0; i < c->count; i += TILE_ROWS) {
        Real *rows = (Real *)c->value + (int64_t)i * width;
        int count = MIN(TILE_ROWS, c->count - i);
        for (int r = 0; r < TILE_ROWS; r++) {
            const Real *row = rows + MIN(r, count - 1) * width;
            copy_in(y[r], row, width);
            for (int j = 0; order && j < width; j++)
                y[r][j] = row[order[j]];
        }
        for (int v = 0, j = 0; v < vectors; v += TILE_VECTORS, j += TILE_WIDTH) {
            if (j > 0)
                reduce(vectors - v, y, u + j, j, y[0] + j);
            WITH_VECTORS(vectors - v, substitute_tile, u + j * STRIDE + j, y[0] + j);
        }
        for (int r = 0; r < count; r++)
            scale_out(rows + r * width, y[r], scale, inverse.beside, width);
    }
}
