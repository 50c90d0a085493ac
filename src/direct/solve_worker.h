/* The kernels of a solve, for panels of `Real`. They compute in doubles, so that a factor in floats
 * is still one symmetric linear map. Memory bounds their speed, and they take a few rows at once.
 */
#include "direct/panel_kernels.h"

enum {
    DOUBLES = REGISTER_BYTES / sizeof(double),
    WIDE_VECTORS = SOLVE_WIDTH / DOUBLES,
    ROWS_AT_ONCE = 4,
    RUN = DOUBLES > 4 ? 4 : DOUBLES, /* entries of a row at once, which leave a short remainder */
    BYTES_AHEAD = 2048
};

typedef double Doubles __attribute__((vector_size(REGISTER_BYTES), aligned(8), may_alias));
typedef double Run __attribute__((vector_size(RUN * sizeof(double)), aligned(8), may_alias));

#define FOR_WIDE(r, rows, v)                                                                       \
    UNROLLED_FOR (int(r) = 0; (r) < (rows); (r)++)                                                 \
        UNROLLED_FOR (int(v) = 0; (v) < WIDE_VECTORS; (v)++)

KERNEL Run run_at(const Real *l)
{
    Run run;
    UNROLLED_FOR (int k = 0; k < RUN; k++)
        run[k] = l[k];
    return run;
}

/* x −= L y, over the columns from k on of some rows that are `width` long. */
KERNEL void subtract_dots(int rows, const Real *l, int k, int width, const double *y,
                          const int32_t *place, double *x)
{
    Run sums[ROWS_AT_ONCE] = {0};
    for (; k + RUN <= width; k += RUN)
        UNROLLED_FOR (int r = 0; r < rows; r++)
            sums[r] += run_at(l + r * width + k) * *(const Run *)(y + k);
    UNROLLED_FOR (int r = 0; r < rows; r++) {
        double sum = 0;
        for (int j = k; j < width; j++)
            sum += l[r * width + j] * y[j];
        UNROLLED_FOR (int j = 0; j < RUN; j++)
            sum += sums[r][j];
        x[place[r]] -= sum;
    }
}

KERNEL void subtract_wide_dots(int rows, const Real *l, int k, int width, const double *y,
                               const int32_t *place, double *x)
{
    Doubles sums[ROWS_AT_ONCE][WIDE_VECTORS] = {0};
    for (; k < width; k++)
        FOR_WIDE (r, rows, v)
            sums[r][v] += (double)l[r * width + k] * ((const Doubles *)y)[k * WIDE_VECTORS + v];
    FOR_WIDE (r, rows, v)
        ((Doubles *)x)[(int64_t)place[r] * WIDE_VECTORS + v] -= sums[r][v];
}

/* y −= Lᵀ x, likewise, from the last row to the first. */
KERNEL void subtract_rows(int rows, const Real *l, int k, int width, const double *x,
                          const int32_t *place, double *y)
{
    double factor[ROWS_AT_ONCE];
    UNROLLED_FOR (int r = 0; r < rows; r++)
        factor[r] = x[place[r]];
    for (; k + RUN <= width; k += RUN) {
        Run run = *(Run *)(y + k);
        UNROLLED_FOR (int r = rows - 1; r >= 0; r--)
            run -= factor[r] * run_at(l + r * width + k);
        *(Run *)(y + k) = run;
    }
    for (; k < width; k++)
        UNROLLED_FOR (int r = rows - 1; r >= 0; r--)
            y[k] -= factor[r] * l[r * width + k];
}

KERNEL void subtract_wide_rows(int rows, const Real *l, int k, int width, const double *x,
                               const int32_t *place, double *y)
{
    Doubles factor[ROWS_AT_ONCE][WIDE_VECTORS];
    FOR_WIDE (r, rows, v)
        factor[r][v] = ((const Doubles *)x)[(int64_t)place[r] * WIDE_VECTORS + v];
    for (; k < width; k++)
        UNROLLED_FOR (int v = 0; v < WIDE_VECTORS; v++) {
            Doubles entry = ((Doubles *)y)[k * WIDE_VECTORS + v];
            UNROLLED_FOR (int r = rows - 1; r >= 0; r--)
                entry -= (double)l[r * width + k] * factor[r][v];
            ((Doubles *)y)[k * WIDE_VECTORS + v] = entry;
        }
}

#define WITH_COLUMNS(columns, plain, wide, ...)                                                    \
    ((columns) == 1 ? plain(__VA_ARGS__) : wide(__VA_ARGS__))

/* Asks for as many entries as some rows have, at a distance from them. */
KERNEL void prefetch_rows(const Real *l, int width, int64_t bytes_away)
{
    uintptr_t at = (uintptr_t)l + (uintptr_t)bytes_away;
    for (size_t k = 0; k < (size_t)width * ROWS_AT_ONCE * sizeof *l; k += CACHE_LINE)
        __builtin_prefetch((const void *)(at + k)); // NOLINT(performance-no-int-to-ptr)
}

static void forward(const Rows *l, int columns, const double *y, double *x)
{
    const Real *row = l->value;
    int i = 0, width = l->width;
    for (; i + ROWS_AT_ONCE <= l->count; i += ROWS_AT_ONCE, row += ROWS_AT_ONCE * width) {
        prefetch_rows(row, width, ROWS_AT_ONCE * width * (int64_t)sizeof *row + BYTES_AHEAD);
        WITH_COLUMNS(columns, subtract_dots, subtract_wide_dots, ROWS_AT_ONCE, row, 0, width, y,
                     l->place + i, x);
    }
    for (; i < l->count; i++, row += width)
        WITH_COLUMNS(columns, subtract_dots, subtract_wide_dots, 1, row, 0, width, y, l->place + i,
                     x);
}

static void backward(const Rows *l, int columns, const double *x, double *y)
{
    int i = l->count, width = l->width;
    const Real *row = (const Real *)l->value + (int64_t)i * width;
    while (i >= ROWS_AT_ONCE) {
        i -= ROWS_AT_ONCE, row -= ROWS_AT_ONCE * width;
        prefetch_rows(row, width, -ROWS_AT_ONCE * width * (int64_t)sizeof *row - BYTES_AHEAD);
        WITH_COLUMNS(columns, subtract_rows, subtract_wide_rows, ROWS_AT_ONCE, row, 0, width, x,
                     l->place + i, y);
    }
    while (i > 0) {
        i--, row -= width;
        WITH_COLUMNS(columns, subtract_rows, subtract_wide_rows, 1, row, 0, width, x, l->place + i,
                     y);
    }
}

/* Thanks to the zeros, the runs of all rows may begin at the same columns. */
static void forward_top(const void *top, int width, int columns, double *y)
{
    for (int32_t k = 0; k < width; k++)
        WITH_COLUMNS(columns, subtract_rows, subtract_wide_rows, 1, (const Real *)top + k * width,
                     (k + 1) / RUN * RUN, width, y, &k, y);
}

static void backward_top(const void *top, int width, int columns, double *y)
{
    for (int32_t k = width - 1; k >= 0; k--)
        WITH_COLUMNS(columns, subtract_dots, subtract_wide_dots, 1, (const Real *)top + k * width,
                     k + 1, width, y, &k, y);
}
