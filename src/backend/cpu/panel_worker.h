/* The CPU kernels for panels, compiled as worker.h is. */
#include "backend/cpu/panel_node.h"

#include "backend/cpu/row_worker.h"

#define FOR_LANES(lane) _Pragma("omp simd") for (int(lane) = 0; (lane) < PANEL_WIDTH; (lane)++)

/* The factors are a plain vector, with its padding. */
static void narrow(int block, int32_t nodes, double a, const void *s, const double *x, void *to)
{
    Real *y = to;
    for (int64_t i = 0; i < nodes; i++)
        for (int c = 0; c < block; c++, x += PANEL_WIDTH, y += PANEL_WIDTH) {
            double factor = a * ((const Real *)s)[i * STRIDE(block) + c];
            FOR_LANES (lane)
                y[lane] = (Real)(factor * x[lane]);
        }
}

static void widen(int block, int32_t nodes, double a, const void *s, const void *from, double *y)
{
    const Real *x = from;
    for (int64_t i = 0; i < nodes; i++)
        for (int c = 0; c < block; c++, x += PANEL_WIDTH, y += PANEL_WIDTH) {
            double factor = a * ((const Real *)s)[i * STRIDE(block) + c];
            FOR_LANES (lane)
                y[lane] = factor * x[lane];
        }
}

static void dot(int64_t length, const void *x, const void *y, double *restrict total)
{
    for (int64_t k = 0; k < length; k += PANEL_WIDTH)
        FOR_LANES (lane)
            total[lane] += (double)((const Real *)x)[k + lane] * ((const Real *)y)[k + lane];
}

static void advance(int64_t length, const double *restrict alpha, const void *p, const void *q,
                    void *u, void *r, double *restrict total)
{
    for (int64_t k = 0; k < length; k += PANEL_WIDTH)
        FOR_LANES (lane) {
            ((Real *)u)[k + lane] += (Real)alpha[lane] * ((const Real *)p)[k + lane];
            double left = ((Real *)r)[k + lane] -= (Real)alpha[lane] * ((const Real *)q)[k + lane];
            total[lane] += left * left;
        }
}

static void axpby_lanes(int64_t length, const double *restrict a, const void *x,
                        const double *restrict b, void *y)
{
    for (int64_t k = 0; k < length; k += PANEL_WIDTH)
        FOR_LANES (lane)
            ((Real *)y)[k + lane] =
                (Real)b[lane] * ((Real *)y)[k + lane] + (Real)a[lane] * ((const Real *)x)[k + lane];
}

const Kernels ISA_NAME(KERNEL_TABLE) = {
    .narrow = narrow,
    .widen = widen,
    .dot = dot,
    .advance = advance,
    .axpby_lanes = axpby_lanes,
    ROW_KERNELS,
};
