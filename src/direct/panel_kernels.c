#include "direct/panel_kernels.h"

#include <math.h>

enum { LANES = REGISTER_BYTES / sizeof(double) };

typedef double Lanes __attribute__((vector_size(8 * LANES), aligned(8), may_alias));

/* A tile is two vectors high: its twelve sums and their operands fit sixteen registers. */
enum { TILE_HEIGHT = 2 * LANES };
typedef union RegisterTile {
    Lanes vector[TILE_WIDTH][2];
    double entry[TILE_WIDTH][TILE_HEIGHT];
} RegisterTile;

/* The tile of P Pᵀ whose corner is at (i, j). Past the panel's last row it is meaningless. */
KERNEL void multiply_tile(RegisterTile *tile, const Panel *p, int64_t i, int64_t j)
{
    Lanes sum[TILE_WIDTH][2];
    UNROLLED_FOR (int c = 0; c < TILE_WIDTH; c++)
        sum[c][0] = sum[c][1] = (Lanes){0};
    const double *column = p->value;
    for (int k = 0; k < p->width; k++, column += p->height) {
        Lanes upper = *(const Lanes *)(column + i), lower = *(const Lanes *)(column + i + LANES);
        UNROLLED_FOR (int c = 0; c < TILE_WIDTH; c++) {
            sum[c][0] += upper * column[j + c];
            sum[c][1] += lower * column[j + c];
        }
    }
    UNROLLED_FOR (int c = 0; c < TILE_WIDTH; c++) {
        tile->vector[c][0] = sum[c][0];
        tile->vector[c][1] = sum[c][1];
    }
}

KERNEL void subtract_tile(const RegisterTile *tile, int64_t rows, const int32_t *row, int columns,
                          const int32_t *column, const Panel *target)
{
    for (int half = 0, top = 0; half < 2 && top < rows; half++, top += LANES) {
        int end = (int)MIN(rows, top + LANES);
        bool is_run = end == top + LANES && row[end - 1] - row[top] == LANES - 1;
        for (int c = 0; c < columns; c++) {
            double *out = target->value + column[c] * target->height;
            if (is_run)
                *(Lanes *)(out + row[top]) -= tile->vector[c][half];
            else
                for (int r = top; r < end; r++)
                    out[row[r]] -= tile->entry[c][r];
        }
    }
}

static void subtract(const Panel *source, int64_t top, int columns, const int32_t *place,
                     const Panel *target)
{
    int64_t rows = source->height - top;
    for (int64_t i = 0; i < rows; i += TILE_HEIGHT)
        for (int j = 0; j < columns && j < i + TILE_HEIGHT; j += TILE_WIDTH) {
            RegisterTile tile;
            multiply_tile(&tile, source, top + i, top + j);
            subtract_tile(&tile, rows - i, place + i, MIN(TILE_WIDTH, columns - j), place + j,
                          target);
        }
}

/* y −= a x, from `begin` up to `end`. */
KERNEL void subtract_multiple(int64_t begin, int64_t end, double a, const double *x, double *y)
{
#pragma omp simd
    for (int64_t i = begin; i < end; i++)
        y[i] -= a * x[i];
}

static void eliminate(const Panel *p, int j, int end, double pivot)
{
    int64_t height = p->height;
    double *column = p->value + j * height, reciprocal = 1 / sqrt(pivot);
    column[j] = reciprocal;
#pragma omp simd
    for (int64_t i = j + 1; i < height; i++)
        column[i] *= reciprocal;
    for (int k = j + 1; k < end; k++)
        subtract_multiple(k, height, column[k], column, p->value + k * height);
}

KERNEL void gather(int b, const Panel *p, const double *x, double *work)
{
    for (int64_t k = 0; k * b < p->height; k++)
        UNROLLED_FOR (int c = 0; c < b; c++)
            work[k * b + c] = x[(int64_t)p->row[k] * b + c];
}

KERNEL void scatter(int b, const Panel *p, const double *work, double *x)
{
    for (int64_t k = 0; k * b < p->height; k++)
        UNROLLED_FOR (int c = 0; c < b; c++)
            x[(int64_t)p->row[k] * b + c] = work[k * b + c];
}

static void forward(const Panel *p, int block, double *x, double *work)
{
    WITH_SIZE(block, gather, p, x, work);
    for (int j = 0; j < p->width; j++) {
        const double *column = p->value + j * p->height;
        work[j] *= column[j];
        subtract_multiple(j + 1, p->height, work[j], column, work);
    }
    WITH_SIZE(block, scatter, p, work, x);
}

KERNEL double dot(int64_t begin, int64_t end, const double *x, const double *y)
{
    Lanes sums = {0};
    double sum = 0;
    for (; begin + LANES <= end; end -= LANES)
        sums += *(const Lanes *)(x + end - LANES) * *(const Lanes *)(y + end - LANES);
    for (int lane = 0; lane < LANES; lane++)
        sum += sums[lane];
    while (end-- > begin)
        sum += x[end] * y[end];
    return sum;
}

static void backward(const Panel *p, int block, double *x, double *work)
{
    double *own = x + (int64_t)p->row[0] * block;
    WITH_SIZE(block, gather, p, x, work);
    for (int j = p->width - 1; j >= 0; j--) {
        const double *column = p->value + j * p->height;
        own[j] = work[j] = (work[j] - dot(j + 1, p->height, column, work)) * column[j];
    }
}

const PanelKernels ISA_NAME(panel_kernels) = {subtract, eliminate, forward, backward};
