/* Row by row: with W known above row k, that row of L is l = W a, its pivot is aₖₖ − lᵀl, and the
 * motion whose energy the pivot is, z = (−Wᵀl, 1), is row k of W but for a factor. */
#include "sparse/cholesky.h"

#include "sparse/block.h"

#include <math.h>

/* Replaces row k of a with its motion, and returns that motion's energy. */
static double find_mode(int n, double *a, int k, double *l)
{
    double *z = a + (int64_t)k * n;
    for (int i = 0; i < k; i++)
        l[i] = dense_dot(i + 1, a + (int64_t)i * n, z);
    double energy = z[k] - dense_dot(k, l, l);
    for (int i = 0; i < k; i++) {
        const double *w = a + (int64_t)i * n;
        double factor = l[i];
        z[i] = 0;
#pragma omp simd
        for (int j = 0; j <= i; j++)
            z[j] -= factor * w[j];
    }
    z[k] = 1;
    return energy;
}

Pivots cholesky_invert(int n, double *a, const double *reference, double *shifts, double *work)
{
    Pivots pivots = {.indefinite_at = -1};
    for (int k = 0; k < n; k++) {
        double energy = find_mode(n, a, k, work), size = 0, *z = a + (int64_t)k * n;
        for (int j = 0; j <= k; j++)
            size += reference[j] * z[j] * z[j];
        shifts[k] = 0;
        if (!(energy > FREE_ENERGY * size)) {
            shifts[k] = reference[k] > 0 ? reference[k] : 1;
            pivots.free_modes += reference[k] > 0;
            if (energy < -NEGATIVE_ENERGY * size && pivots.indefinite_at < 0)
                pivots.indefinite_at = k;
            energy = shifts[k];
        }
        double factor = 1 / sqrt(energy);
        for (int j = 0; j <= k; j++)
            z[j] *= factor;
    }
    return pivots;
}
