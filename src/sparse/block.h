/* Small dense blocks of doubles, stored by rows. */
#ifndef SPARSE_BLOCK_H
#define SPARSE_BLOCK_H

#include "base/env.h"
#include "base/isa.h"

#include <string.h>

enum { MAX_AREA = MAX_BLOCK * MAX_BLOCK };

typedef double Doubles4 __attribute__((vector_size(32), aligned(8), may_alias));
typedef double Doubles2 __attribute__((vector_size(16), aligned(8), may_alias));

/* Asks for the cache lines of a block that will be needed soon. */
KERNEL void block_prefetch(int area, const double *block)
{
    UNROLLED_FOR (int k = 0; k < area + 7; k += 8)
        __builtin_prefetch(block + MIN(k, area - 1));
}

static inline double dense_dot(int64_t n, const double *x, const double *y)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < n; i++)
        sum += x[i] * y[i];
    return sum;
}

/* y += a x. */
static inline void dense_axpy(int64_t n, double a, const double *x, double *y)
{
#pragma omp simd
    for (int64_t i = 0; i < n; i++)
        y[i] += a * x[i];
}

/* c += a b, where c is m by n, b is k by n, and a(i, p) is a[i * row_step + p * column_step]. */
KERNEL void block_add_strided(int m, int k, int n, const double *restrict a, int row_step,
                              int column_step, const double *restrict b, double *restrict c)
{
    UNROLLED_FOR (int i = 0; i < m; i++) {
        const double *row = a + i * row_step;
        double *out = c + i * n;
        int j = 0;
        for (; j + 4 <= n; j += 4) {
            Doubles4 sum = *(Doubles4 *)(out + j);
            UNROLLED_FOR (int p = 0; p < k; p++)
                sum += row[p * column_step] * *(const Doubles4 *)(b + p * n + j);
            *(Doubles4 *)(out + j) = sum;
        }
        if (n & 2) {
            Doubles2 sum = *(Doubles2 *)(out + j);
            UNROLLED_FOR (int p = 0; p < k; p++)
                sum += row[p * column_step] * *(const Doubles2 *)(b + p * n + j);
            *(Doubles2 *)(out + j) = sum;
        }
        if (n & 1) {
            double sum = out[n - 1];
            UNROLLED_FOR (int p = 0; p < k; p++)
                sum += row[p * column_step] * b[p * n + n - 1];
            out[n - 1] = sum;
        }
    }
}

/* c += a b, with a of m by k. */
KERNEL void block_add_product(int m, int k, int n, const double *a, const double *b, double *c)
{
    block_add_strided(m, k, n, a, k, 1, b, c);
}

/* c += aᵀ b, with a of k by m. */
KERNEL void block_add_transposed_product(int m, int k, int n, const double *a, const double *b,
                                         double *c)
{
    block_add_strided(m, k, n, a, 1, m, b, c);
}

/* c = a b, all n by n. */
KERNEL void block_multiply(int n, const double *a, const double *b, double *c)
{
    memset(c, 0, (size_t)(n * n) * sizeof *c);
    block_add_product(n, n, n, a, b, c);
}

KERNEL double block_trace(int n, const double *block)
{
    double trace = 0;
    UNROLLED_FOR (int p = 0; p < n; p++)
        trace += block[p * n + p];
    return trace;
}

/* t = aᵀ, with a of m by n. */
KERNEL void block_transpose(int m, int n, const double *restrict a, double *restrict t)
{
    UNROLLED_FOR (int i = 0; i < m; i++)
        UNROLLED_FOR (int j = 0; j < n; j++)
            t[j * m + i] = a[i * n + j];
}

/* Inverts a symmetric block by Gauss-Jordan elimination. Returns false, with `inverse` undefined,
 * unless every pivot exceeds `least` times its entry of `reference`. */
KERNEL bool block_invert(int n, const double *a, const double *reference, double least,
                         double *inverse)
{
    double w[MAX_AREA];
    memcpy(w, a, (size_t)(n * n) * sizeof *w);
    UNROLLED_FOR (int p = 0; p < n; p++) {
        if (!(w[p * n + p] > least * reference[p]))
            return false;
        double reciprocal = 1 / w[p * n + p];
        w[p * n + p] = 1;
        UNROLLED_FOR (int j = 0; j < n; j++)
            w[p * n + j] *= reciprocal;
        UNROLLED_FOR (int i = 0; i < n; i++) {
            if (i == p)
                continue;
            double factor = w[i * n + p];
            w[i * n + p] = 0;
            UNROLLED_FOR (int j = 0; j < n; j++)
                w[i * n + j] -= factor * w[p * n + j];
        }
    }
    UNROLLED_FOR (int i = 0; i < n; i++)
        UNROLLED_FOR (int j = 0; j <= i; j++)
            inverse[i * n + j] = inverse[j * n + i] = w[i * n + j];
    return true;
}

#endif
