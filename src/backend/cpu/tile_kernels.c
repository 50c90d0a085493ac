/* Gram products and block updates, between a side of m lanes and one of n. */
#include "backend/cpu/storage.h"

#define WITH_LANES(m, n, kernel, ...)                                                              \
    ((m) == 1   ? kernel(1, PANEL_WIDTH, __VA_ARGS__)                                              \
     : (n) == 1 ? kernel(PANEL_WIDTH, 1, __VA_ARGS__)                                              \
                : kernel(PANEL_WIDTH, PANEL_WIDTH, __VA_ARGS__))

/* Where the lanes of unknown c of node i start. */
KERNEL int64_t offset_of(int lanes, int block, int64_t i, int c)
{
    return lanes == 1 ? i * STRIDE(block) + c : (i * block + c) * lanes;
}

KERNEL void gram_sized(int m, int n, int block, int32_t nodes, const double *x, const double *y,
                       Tile *g)
{
    Tile sum = {0};
    for (int64_t i = 0; i < nodes; i++)
        for (int c = 0; c < block; c++) {
            const double *left = x + offset_of(m, block, i, c),
                         *right = y + offset_of(n, block, i, c);
            UNROLLED_FOR (int p = 0; p < m; p++)
#pragma omp simd
                for (int q = 0; q < n; q++)
                    sum.at[p][q] += left[p] * right[q];
        }
    *g = sum;
}

static void gram(const Vector *x, int i, const Vector *y, int j, Tile *g)
{
    WITH_LANES(lanes(x), lanes(y), gram_sized, x->block, x->nodes, panel(x, i), panel(y, j), g);
}

KERNEL void block_update_sized(int m, int n, int block, int32_t nodes, const double *x, Tile tile,
                               double b, double *y)
{
    for (int64_t i = 0; i < nodes; i++)
        for (int c = 0; c < block; c++) {
            const double *in = x + offset_of(m, block, i, c);
            double *out = y + offset_of(n, block, i, c);
#pragma omp simd
            for (int q = 0; q < n; q++) {
                double sum = b != 0 ? b * out[q] : 0;
                UNROLLED_FOR (int p = 0; p < m; p++)
                    sum += in[p] * tile.at[p][q];
                out[q] = sum;
            }
        }
}

static void block_update(const Vector *x, int i, const Tile *c, double b, Vector *y, int j)
{
    WITH_LANES(lanes(x), lanes(y), block_update_sized, x->block, x->nodes, panel(x, i), *c, b,
               panel(y, j));
}

const TileKernels ISA_NAME(tile_kernels) = {gram, block_update};
