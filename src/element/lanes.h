/* The formulas with an element in each lane of a SIMD register, for a file of kernels. */
#ifndef ELEMENT_LANES_H
#define ELEMENT_LANES_H

#include "element/element_kernels.h"

#include <math.h>
#ifdef __AVX512F__
#include <immintrin.h>
#endif

enum { LANES = REGISTER_BYTES / sizeof(double) };

typedef double Number __attribute__((vector_size(LANES * sizeof(double))));

KERNEL Number lane_roots(Number x)
{
    for (int lane = 0; lane < LANES; lane++)
        x[lane] = sqrt(x[lane]);
    return x;
}

#define ROOT lane_roots
#define FORMULA KERNEL
#include "element/formulas.h"

/* Entry `offset` from each lane's own start. */
KERNEL Number gather(const double *const *start, int offset)
{
    Number x = {0};
    UNROLLED_FOR (int lane = 0; lane < LANES; lane++)
        x[lane] = start[lane][offset];
    return x;
}

#ifdef __AVX512F__
/* Turns four registers with a node in each half into one for each component, and back. */
KERNEL void transpose_halves(const Number *in, Number *out)
{
    const __m512i low = _mm512_setr_epi64(0, 1, 8, 9, 4, 5, 12, 13), high = low + 2;
    Number pairs[] = {_mm512_unpacklo_pd(in[0], in[1]), _mm512_unpackhi_pd(in[0], in[1]),
                      _mm512_unpacklo_pd(in[2], in[3]), _mm512_unpackhi_pd(in[2], in[3])};
    UNROLLED_FOR (int k = 0; k < 4; k++)
        out[k] = _mm512_permutex2var_pd(pairs[k % 2], k < 2 ? low : high, pairs[k % 2 + 2]);
}
#endif

/* The first `size` entries from each lane's own start. */
KERNEL void gather_node(const double *const *start, int size, Number *values)
{
#ifdef __AVX512F__
    if (size == 3) {
        Number nodes[4], components[4];
        UNROLLED_FOR (int k = 0; k < 4; k++)
            nodes[k] =
                _mm512_insertf64x4(_mm512_castpd256_pd512(_mm256_maskz_loadu_pd(7, start[k])),
                                   _mm256_maskz_loadu_pd(7, start[k + 4]), 1);
        transpose_halves(nodes, components);
        UNROLLED_FOR (int i = 0; i < 3; i++)
            values[i] = components[i];
        return;
    }
#endif
    UNROLLED_FOR (int i = 0; i < size; i++)
        values[i] = gather(start, i);
}

#endif
