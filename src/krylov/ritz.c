#include "krylov/ritz.h"

#include "sparse/block.h"
#include "sparse/eigenpairs.h"

#include <math.h>

/* Shares of a vector's square. With less than the first left beside the others, it would magnify
 * the rounding in the Gram matrices too much. No such rounding leaves less than minus the second.
 */
#define LEAST_PIVOT 1e-6
#define NEGATIVE_PIVOT 1e-2

/* A preferred vector with so much left keeps its turn. */
#define AMPLE_PIVOT 0.1

/* Shares of the largest 1 / (θ + shift). Below the first, θ is infinite as far as rounding can
 * tell. Below minus the second, G is indefinite by more than a file with six digits makes it. */
#define LEAST_INVERSE 1e-9
#define NEGATIVE_INVERSE 1e-5

int ritz_create(Ritz *r, Pool *pool, int order)
{
    double **matrices[] = {&r->h, &r->g, &r->rows, &r->work[0], &r->work[1], &r->work[2]};
    *r = (Ritz){order};
    for (int k = 0; k < LENGTH(matrices); k++)
        TRY(NEW_ZEROED(pool, *matrices[k], order * order));
    TRY(NEW(pool, r->line, 3 * order));
    return NEW(pool, r->used, order);
}

void ritz_drop(Ritz *r, int index)
{
    for (int n = r->order, k = 0; k < n; k++)
        r->h[index * n + k] = r->h[k * n + index] = r->g[index * n + k] = r->g[k * n + index] = 0;
}

/* C = A B, for A of m by k and B of k by n. A has many zeros. */
static void multiply(int m, int k, int n, const double *a, const double *b, double *c)
{
    memset(c, 0, (size_t)(m * n) * sizeof *c);
    for (int i = 0; i < m; i++)
        for (int p = 0; p < k; p++)
            if (a[i * k + p] != 0)
                dense_axpy(n, a[i * k + p], b + p * n, c + i * n);
}

/* C = Z A Zᵀ, for Z of m by n. C may be A. */
static void transform(int m, int n, const double *z, const double *a, double *c, double *work)
{
    multiply(m, n, n, z, a, work);
    for (int i = 0; i < m; i++)
        for (int j = 0; j <= i; j++)
            c[i * m + j] = c[j * m + i] = dense_dot(n, work + i * n, z + j * n);
}

void ritz_change_basis(Ritz *r)
{
    transform(r->order, r->order, r->rows, r->h, r->h, r->work[0]);
    transform(r->order, r->order, r->rows, r->g, r->g, r->work[0]);
}

/* The unused vector to take next, or -1: that of which most is left, of the preferred ones if any.
 * Small pivots ahead of large ones would multiply their rounding. */
static int choose_pivot(const Ritz *r, const double *left, int preferred)
{
    int n = r->order, best = -1;
    for (int i = 0; i < n && (i != preferred || best < 0); i++) {
        if (r->used[i] || !(left[i * n + i] >= LEAST_PIVOT))
            continue;
        if (i < preferred && left[i * n + i] >= AMPLE_PIVOT)
            return i;
        best = best < 0 || left[i * n + i] > left[best * n + best] ? i : best;
    }
    return best;
}

/* Gram-Schmidt in the inner product that is in `left`, which is Cholesky's method on that. Writes
 * an orthonormal basis into the rows of z, and returns their number, or -1 if it is indefinite. */
static int orthonormalise(Ritz *r, double *left, int preferred, double *z)
{
    int n = r->order, rank = 0;
    double *scale = r->line, *rest = r->rows;
    memset(rest, 0, (size_t)(n * n) * sizeof *rest);
    for (int i = 0; i < n; i++) {
        r->used[i] = left[i * n + i] == 0;
        rest[i * n + i] = scale[i] = r->used[i] ? 0 : 1 / sqrt(fabs(left[i * n + i]));
    }
    for (int e = 0; e < n * n; e++)
        left[e] = left[e] * scale[e / n] * scale[e % n];
    for (int k; (k = choose_pivot(r, left, preferred)) >= 0; rank++) {
        double pivot = left[k * n + k];
        r->used[k] = true;
        for (int i = 0; i < n; i++) {
            z[rank * n + i] = rest[k * n + i] / sqrt(pivot);
            if (r->used[i])
                continue;
            dense_axpy(n, -left[i * n + k] / pivot, rest + k * n, rest + i * n);
            dense_axpy(n, -left[i * n + k] / pivot, left + k * n, left + i * n);
        }
    }
    for (int i = 0; i < n; i++)
        if (!r->used[i] && left[i * n + i] < -NEGATIVE_PIVOT)
            return -1;
    return rank;
}

static bool has_negative_g(Ritz *r, int preferred)
{
    memcpy(r->work[0], r->g, (size_t)(r->order * r->order) * sizeof *r->g);
    return orthonormalise(r, r->work[0], preferred, r->work[1]) < 0;
}

/* With a shift, the lowest θ are those of the largest μ in G x = μ (H + shift G) x. */
RitzOutcome ritz_find(Ritz *r, double shift, int preferred)
{
    int n = r->order;
    double *a = r->work[0], *z = r->work[1], *vectors = r->work[2], *values = r->line;
    for (int e = 0; e < n * n; e++)
        a[e] = shift > 0 ? r->h[e] + shift * r->g[e] : r->g[e];
    int rank = orthonormalise(r, a, preferred, z);
    if (rank < 0)
        return shift > 0 && has_negative_g(r, preferred) ? RITZ_NEGATIVE_G : RITZ_INDEFINITE;

    transform(rank, n, z, shift > 0 ? r->g : r->h, a, vectors);
    for (int e = 0; shift > 0 && e < rank * rank; e++)
        a[e] = -a[e];
    dense_eigenpairs(rank, a, values, vectors, values + n);
    r->spread = rank > 0 ? fmax(-values[0], values[rank - 1]) : 0;
    if (shift > 0 && rank > 0 && values[rank - 1] > NEGATIVE_INVERSE * r->spread)
        return RITZ_NEGATIVE_G;

    r->count = rank;
    while (shift > 0 && r->count > 0 && -values[r->count - 1] <= LEAST_INVERSE * r->spread)
        r->count--;
    for (int e = 0; shift > 0 && e < r->count * rank; e++)
        vectors[e] /= sqrt(-values[e / rank]);
    memset(r->rows, 0, (size_t)(n * n) * sizeof *r->rows);
    multiply(r->count, rank, n, vectors, z, r->rows);
    return RITZ_FOUND;
}
