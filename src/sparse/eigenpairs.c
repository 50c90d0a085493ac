/* Householder's reduction to a tridiagonal matrix, and implicit QR steps with Wilkinson's shift. */
#include "sparse/eigenpairs.h"

#include "sparse/block.h"

#include <float.h>
#include <math.h>

typedef struct Tridiagonal {
    int n;
    double *diagonal, *beside; /* beside[k] joins k and k + 1 */
    double *basis;             /* a row for each of its unknowns */
} Tridiagonal;

/* Turns x into the v for which I − v vᵀ takes x to its first axis, and returns where it lands. */
static double make_reflection(int n, double *x)
{
    double norm = sqrt(dense_dot(n, x, x)), image = -copysign(norm, x[0]);
    double scale = norm > 0 ? 1 / (sqrt(norm) * sqrt(norm + fabs(x[0]))) : 0;
    x[0] -= image;
    for (int i = 0; i < n; i++)
        x[i] *= scale;
    return image;
}

/* Applies it from both sides to a block of order m, whose rows are n apart. */
static void reflect_block(int m, int n, double *a, const double *v, double *w)
{
    for (int i = 0; i < m; i++)
        w[i] = dense_dot(m, a + i * n, v);
    dense_axpy(m, -dense_dot(m, v, w) / 2, v, w);
    for (int i = 0; i < m; i++) {
        dense_axpy(m, -v[i], w, a + i * n);
        dense_axpy(m, -w[i], v, a + i * n);
    }
}

/* And from the left to m rows of length n. */
static void reflect_rows(int m, int n, double *rows, const double *v, double *w)
{
    memset(w, 0, (size_t)n * sizeof *w);
    for (int i = 0; i < m; i++)
        dense_axpy(n, v[i], rows + i * n, w);
    for (int i = 0; i < m; i++)
        dense_axpy(n, -v[i], w, rows + i * n);
}

static void reduce(Tridiagonal t, double *a, double *work)
{
    int n = t.n;
    for (int e = 0; e < n * n; e++)
        t.basis[e] = e % (n + 1) == 0;
    for (int k = 0; k < n; k++) {
        int rest = n - k - 1;
        double *v = a + k * n + k + 1;
        t.diagonal[k] = a[k * n + k];
        if (rest == 0)
            break;
        t.beside[k] = make_reflection(rest, v);
        reflect_block(rest, n, v + n, v, work);
        reflect_rows(rest, n, t.basis + (k + 1) * n, v, work);
    }
}

static void rotate(int n, double c, double s, double *restrict x, double *restrict y)
{
#pragma omp simd
    for (int i = 0; i < n; i++) {
        double former = x[i];
        x[i] = c * former + s * y[i];
        y[i] = c * y[i] - s * former;
    }
}

/* Chases the shift's bulge from `first` down to `last`. */
static void take_qr_step(Tridiagonal t, int first, int last)
{
    double *d = t.diagonal, *e = t.beside, half = (d[last - 1] - d[last]) / 2;
    double shift =
        d[last] - e[last - 1] * (e[last - 1] / (half + copysign(hypot(half, e[last - 1]), half)));
    double lead = d[first] - shift, bulge = e[first];
    for (int k = first; k < last; k++) {
        double length = hypot(lead, bulge);
        double c = length > 0 ? lead / length : 1, s = length > 0 ? bulge / length : 0;
        double mixed = s * (d[k + 1] - d[k]) + 2 * c * e[k];
        if (k > first)
            e[k - 1] = length;
        d[k] += s * mixed;
        d[k + 1] -= s * mixed;
        lead = e[k] = c * mixed - e[k];
        if (k + 1 < last) {
            bulge = s * e[k + 1];
            e[k + 1] *= c;
        }
        rotate(t.n, c, s, t.basis + k * t.n, t.basis + (k + 1) * t.n);
    }
}

static void diagonalise(Tridiagonal t)
{
    double size = 0;
    for (int k = 0; k < t.n; k++)
        size = fmax(size, fabs(t.diagonal[k]) + (k > 0 ? fabs(t.beside[k - 1]) : 0));
    for (int last = t.n - 1; last > 0;) {
        int first = last;
        while (first > 0 && fabs(t.beside[first - 1]) > DBL_EPSILON / 2 * size)
            first--;
        if (first == last)
            last--;
        else
            take_qr_step(t, first, last);
    }
}

static void sort(Tridiagonal t)
{
    for (int k = 0; k < t.n; k++) {
        int least = k;
        for (int i = k; i < t.n; i++)
            least = t.diagonal[i] < t.diagonal[least] ? i : least;
        if (least == k)
            continue;
        double value = t.diagonal[least];
        t.diagonal[least] = t.diagonal[k];
        t.diagonal[k] = value;
        rotate(t.n, 0, 1, t.basis + k * t.n, t.basis + least * t.n);
    }
}

void dense_eigenpairs(int n, double *a, double *values, double *vectors, double *work)
{
    Tridiagonal t = {n, values, work, vectors};
    reduce(t, a, work + n);
    diagonalise(t);
    sort(t);
}
