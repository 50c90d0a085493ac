/* Right-looking, on a copy of the whole square. Pivot k leaves U in its row and L in its column. */
#include "direct/pivot_kernels.h"

#include <math.h>

enum { STRIDE = WIDEST_PANEL + CACHE_LINE / sizeof(double) };

/* An entry this small is rounding. */
#define ZERO_PIVOT 1e-13

/* Bunch and Parlett's share of its row's largest entry that a diagonal pivot must have. */
#define SINGLE_SHARE 0.64

typedef double Square[WIDEST_PANEL][STRIDE];

static void load(Square a, const PivotedTop *top)
{
    for (int i = 0, n = top->width; i < n; i++) {
        top->order[0][i] = top->order[1][i] = i;
        for (int j = i; j < n; j++) {
            a[j][i] = top->value[1][i * n + j];
            a[i][j] = top->value[0][i * n + j];
        }
    }
}

static void store(const PivotedTop *top, Square a)
{
    for (int i = 0, n = top->width; i < n; i++)
        for (int j = 0; j < n; j++) {
            top->value[1][i * n + j] = j > i ? a[j][i] : 0;
            top->value[0][i * n + j] = j > i ? a[i][j] : 0;
        }
}

/* Where the largest entry of a row or a column is, from k on and apart from `skipped`, or else k.
 */
static int largest(const double *line, int stride, int k, int n, int skipped)
{
    int at = k;
    double most = -1;
    for (; k < n; k++)
        if (k != skipped && fabs(line[k * stride]) > most)
            most = fabs(line[(at = k) * stride]);
    return at;
}

static void swap_lines(double *one, double *other, int stride, int n)
{
    for (int k = 0; k < n * stride; k += stride) {
        double entry = one[k];
        one[k] = other[k];
        other[k] = entry;
    }
}

static void swap_places(int32_t *order, int i, int j)
{
    int32_t place = order[i];
    order[i] = order[j];
    order[j] = place;
}

/* Brings entry (i, j) to (k, k). */
static void bring(Square a, const PivotedTop *top, int k, int i, int j)
{
    swap_lines(a[k], a[i], 1, top->width);
    swap_lines(&a[0][k], &a[0][j], STRIDE, top->width);
    swap_places(top->order[0], k, j);
    if (top->order[1] != top->order[0])
        swap_places(top->order[1], k, i);
}

KERNEL void subtract_multiple(int begin, int end, double factor, const double *x, double *y)
{
#pragma omp simd
    for (int j = begin; j < end; j++)
        y[j] -= factor * x[j];
}

static void eliminate_single(Square a, PivotedTop *top, int k)
{
    int n = top->width;
    bool is_zero = !(fabs(a[k][k]) > ZERO_PIVOT);
    double pivot = is_zero ? copysign(fmax(fabs(a[k][k]), top->least), a[k][k]) : a[k][k],
           reciprocal = 1 / pivot;
    top->perturbed += is_zero;
    top->negative += pivot < 0 && (!is_zero || top->least > ZERO_PIVOT);
    top->d.diagonal[k] = pivot;
    top->inverse.diagonal[k] = reciprocal;
    for (int i = k + 1; i < n; i++) {
        a[i][k] *= reciprocal;
        subtract_multiple(k + 1, n, a[i][k], a[k], a[i]);
    }
    for (int j = k + 1; j < n; j++)
        a[k][j] *= reciprocal;
}

/* Its entry off the diagonal is its largest, so it has one eigenvalue of each sign. */
static void eliminate_pair(Square a, PivotedTop *top, int k)
{
    int n = top->width;
    double p = a[k][k], q = a[k][k + 1], r = a[k + 1][k + 1], determinant = p * r - q * q;
    top->negative++;
    top->d.diagonal[k] = p, top->d.beside[k] = q, top->d.diagonal[k + 1] = r;
    double first = top->inverse.diagonal[k] = r / determinant;
    double between = top->inverse.beside[k] = -q / determinant;
    double second = top->inverse.diagonal[k + 1] = p / determinant;
    for (int i = k + 2; i < n; i++) {
        a[i][k] = first * a[k][i] + between * a[k + 1][i];
        a[i][k + 1] = between * a[k][i] + second * a[k + 1][i];
        subtract_multiple(k + 2, n, a[i][k], a[k], a[i]);
        subtract_multiple(k + 2, n, a[i][k + 1], a[k + 1], a[i]);
    }
    for (int i = k + 2; i < n; i++)
        a[k][i] = a[i][k], a[k + 1][i] = a[i][k + 1];
    a[k][k + 1] = a[k + 1][k] = 0;
}

/* Follows the largest entries from row to row, until one row's diagonal is large enough, or two
 * rows share theirs. The pivot is rows[0], with rows[1] if that differs. */
static void choose_rows(int rows[2], Square a, int k, int n)
{
    double before = 0;
    for (int i = k, previous = k;;) {
        int j = largest(a[i], 1, k, n, i);
        double most = k + 1 < n ? fabs(a[i][j]) : 0;
        bool is_single = !(fabs(a[i][i]) < SINGLE_SHARE * most) || most <= ZERO_PIVOT;
        if (is_single || most <= before) {
            rows[0] = is_single ? i : MIN(i, previous);
            rows[1] = is_single ? i : MAX(i, previous);
            return;
        }
        previous = i, i = j, before = most;
    }
}

static void symmetric(PivotedTop *top, void *work)
{
    double(*a)[STRIDE] = work;
    int n = top->width, rows[2];
    load(a, top);
    for (int k = 0; k < n; k++)
        top->d.beside[k] = top->inverse.beside[k] = 0;
    for (int k = 0; k < n; k++) {
        choose_rows(rows, a, k, n);
        bring(a, top, k, rows[0], rows[0]);
        if (rows[0] == rows[1]) {
            eliminate_single(a, top, k);
            continue;
        }
        bring(a, top, k + 1, rows[1], rows[1]);
        eliminate_pair(a, top, k++);
    }
    store(top, a);
}

/* The pivot is the largest entry of both its row and its column. */
static void general(PivotedTop *top, void *work)
{
    double(*a)[STRIDE] = work;
    int n = top->width;
    load(a, top);
    for (int k = 0; k < n; k++) {
        int i = k, j = largest(a[k], 1, k, n, n);
        for (int better; fabs(a[better = largest(&a[0][j], STRIDE, k, n, n)][j]) > fabs(a[i][j]);) {
            i = better;
            j = largest(a[i], 1, k, n, n);
        }
        bring(a, top, k, i, j);
        eliminate_single(a, top, k);
    }
    store(top, a);
}

const PivotKernels ISA_NAME(pivot_kernels) = {symmetric, general};
