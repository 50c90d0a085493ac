#include "support/reference.h"

#include "support/must.h"

#include <math.h>
#include <stdlib.h>

/* One row of the factor, from its first nonzero to the diagonal. */
typedef struct SkylineRow {
    int first;
    double *entries;
} SkylineRow;

void reference_multiply(const ModelRows *rows, const double *x, double *y)
{
    for (int row = 0; row < rows->count; row++) {
        y[row] = 0;
        for (int k = rows->offsets[row]; k < rows->offsets[row + 1]; k++)
            y[row] += rows->values[k] * x[rows->columns[k]];
    }
}

double *reference_solve_dense(int64_t n, const double *matrix, const double *load)
{
    double *a = must_copy(matrix, (size_t)(n * n), sizeof *a), *x = must_copy(load, n, sizeof *x);
    for (int64_t k = 0; k < n; k++) {
        int64_t best = k;
        for (int64_t i = k + 1; i < n; i++)
            best = fabs(a[i * n + k]) > fabs(a[best * n + k]) ? i : best;
        for (int64_t j = k; j <= n; j++) {
            double *one = j < n ? &a[k * n + j] : &x[k],
                   *other = j < n ? &a[best * n + j] : &x[best];
            double entry = *one;
            *one = *other, *other = entry;
        }
        for (int64_t i = k + 1; i < n; i++) {
            double factor = a[i * n + k] / a[k * n + k];
            for (int64_t j = k; factor != 0 && j < n; j++)
                a[i * n + j] -= factor * a[k * n + j];
            x[i] -= factor * x[k];
        }
    }
    for (int64_t k = n - 1; k >= 0; k--)
        x[k] =
            (x[k] - reference_dot((int)(n - k - 1), a + k * n + k + 1, x + k + 1)) / a[k * n + k];
    free(a);
    return x;
}

double reference_dot(int count, const double *x, const double *y)
{
    double sum = 0;
    for (int k = 0; k < count; k++)
        sum += x[k] * y[k];
    return sum;
}

static SkylineRow lower_part(const ModelRows *whole, int row)
{
    int first = row;
    for (int k = whole->offsets[row]; k < whole->offsets[row + 1]; k++)
        if (whole->columns[k] < first && whole->values[k] != 0)
            first = whole->columns[k];
    double *entries = must_alloc(row - first + 1, sizeof *entries);
    for (int k = whole->offsets[row]; k < whole->offsets[row + 1]; k++)
        if (whole->columns[k] >= first && whole->columns[k] <= row)
            entries[whole->columns[k] - first] += whole->values[k];
    return (SkylineRow){first, entries};
}

static void factor_row(SkylineRow *factor, int row)
{
    SkylineRow own = factor[row];
    for (int column = own.first; column <= row; column++) {
        SkylineRow above = factor[column];
        int from = own.first > above.first ? own.first : above.first;
        double *entry = &own.entries[column - own.first];
        *entry -= reference_dot(column - from, &own.entries[from - own.first],
                                &above.entries[from - above.first]);
        if (column < row)
            *entry /= above.entries[column - above.first];
        else if (*entry > 0)
            *entry = sqrt(*entry);
        else
            give_up("the reference solve met the pivot %g in row %d", *entry, row);
    }
}

double *reference_solve(const ModelRows *whole, const double *f)
{
    SkylineRow *factor = must_alloc(whole->count, sizeof *factor);
    double *u = must_copy(f, whole->count, sizeof *u);
    for (int row = 0; row < whole->count; row++) {
        SkylineRow own = factor[row] = lower_part(whole, row);
        factor_row(factor, row);
        u[row] -= reference_dot(row - own.first, own.entries, &u[own.first]);
        u[row] /= own.entries[row - own.first];
    }
    for (int row = whole->count; row-- > 0;) {
        SkylineRow own = factor[row];
        u[row] /= own.entries[row - own.first];
        for (int column = own.first; column < row; column++)
            u[column] -= own.entries[column - own.first] * u[row];
        free(own.entries);
    }
    free(factor);
    return u;
}

double *reference_displacements(const Model *model)
{
    ModelRows whole = model_share(model, 0, 1);
    double *u = reference_solve(&whole, model->load);
    model_rows_free(&whole);
    return u;
}

static double larger(double size, double value)
{
    return isnan(value) ? INFINITY : fmax(size, fabs(value));
}

double reference_largest(int count, const double *x)
{
    double size = 0;
    for (int k = 0; k < count; k++)
        size = larger(size, x[k]);
    return size;
}

double reference_distance(int count, const double *x, const double *y)
{
    double size = 0;
    for (int k = 0; k < count; k++)
        size = larger(size, x[k] - y[k]);
    return size;
}
