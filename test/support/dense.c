#include "support/dense.h"

#include "support/must.h"
#include "support/reference.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Dense dense_create(const Model *model)
{
    int n = model->unknowns, first = model->nodes * world.rank / world.size * model->block;
    Dense dense = {model,
                   n,
                   first,
                   model->nodes * (world.rank + 1) / world.size * model->block - first,
                   must_alloc((size_t)n * n, sizeof(double)),
                   must_copy(model->load, n, sizeof(double))};
    ModelRows rows = model_rows(model, 0, model->nodes, false);
    for (int i = 0; i < n; i++)
        for (int k = rows.offsets[i]; k < rows.offsets[i + 1] && rows.columns[k] <= i; k++)
            dense.k[i * n + rows.columns[k]] = dense.k[rows.columns[k] * n + i] = rows.values[k];
    model_rows_free(&rows);
    return dense;
}

void dense_free(Dense *dense)
{
    free(dense->k);
    free(dense->f);
}

void dense_add_penalty(Dense *dense, double stiffness, int count, const int *unknown,
                       const double *weight, double gap)
{
    for (int p = 0; p < count; p++) {
        dense->f[unknown[p]] += stiffness * weight[p] * gap;
        for (int q = 0; q < count; q++)
            dense->k[unknown[p] * dense->order + unknown[q]] += stiffness * (weight[p] * weight[q]);
    }
}

void dense_zero_row(Dense *dense, int row)
{
    for (int j = 0, n = dense->order; j < n; j++)
        if (j != row)
            dense->k[row * n + j] = dense->k[j * n + row] = 0;
    dense->f[row] = 0;
}

void dense_scale(Dense *dense, const double *s)
{
    for (int i = 0, n = dense->order; i < n; i++) {
        dense->f[i] *= s[i];
        for (int j = 0; j < n; j++)
            dense->k[i * n + j] *= s[i] * s[j];
    }
}

static void round_to_digits(int count, double *values, int digits)
{
    char text[32];
    for (int k = 0; k < count; k++)
        if (values[k] != 0) {
            snprintf(text, sizeof text, "%.*e", digits - 1, values[k]);
            values[k] = strtod(text, NULL);
        }
}

void dense_round(Dense *dense, int digits)
{
    round_to_digits(dense->order * dense->order, dense->k, digits);
    round_to_digits(dense->order, dense->f, digits);
}

void dense_give(const Dense *dense, bool with_coordinates, saamg_matrix **matrix)
{
    const Model *model = dense->model;
    int n = dense->order;
    if (!*matrix)
        CHECK(saamg_matrix_create(world.context, dense->count, model->block, matrix));
    for (int i = dense->first; i < dense->first + dense->count; i++)
        for (int j = 0; j < n; j++)
            if (dense->k[i * n + j] != 0)
                CHECK(saamg_matrix_add_entries(*matrix, 0, 1, &i, &j, &dense->k[i * n + j]));
    CHECK(saamg_matrix_assemble(*matrix));
    if (with_coordinates)
        CHECK(saamg_matrix_set_coordinates(*matrix, model->dim,
                                           &model->xyz[dense->first / model->block * model->dim]));
}

double *dense_solve(const Dense *dense)
{
    int n = dense->order, width = n + 1;
    long double *a = must_alloc((size_t)n * width, sizeof *a);
    double *u = must_alloc(n, sizeof *u);
    for (int i = 0; i < n; i++)
        for (int j = 0; j <= n; j++)
            a[i * width + j] = j < n ? dense->k[i * n + j] : dense->f[i];
    for (int p = 0; p < n; p++)
        for (int i = p + 1; i < n; i++) {
            long double factor = a[p * width + i] / a[p * width + p];
            for (int j = i; j <= n && factor != 0; j++)
                a[i * width + j] -= factor * a[p * width + j];
        }
    for (int i = n - 1; i >= 0; i--) {
        for (int j = i + 1; j < n; j++)
            a[i * width + n] -= a[i * width + j] * a[j * width + n];
        u[i] = (double)(a[i * width + n] /= a[i * width + i]);
    }
    free(a);
    return u;
}

double *dense_gather(const Dense *dense, const double *own)
{
    double *whole = must_alloc(dense->order, sizeof *whole);
    memcpy(whole + dense->first, own, dense->count * sizeof *own);
    team_reduce(&world, MPI_SUM, dense->order, whole);
    return whole;
}

double dense_error(const Dense *dense, const double *own, const double *exact)
{
    double error = reference_distance(dense->count, own, exact + dense->first);
    return team_max(&world, error) / reference_largest(dense->order, exact);
}

double dense_residual(const Dense *dense, const double *own)
{
    int n = dense->order;
    double *u = dense_gather(dense, own), square = 0;
    for (int i = 0; i < n; i++) {
        double left = dense->f[i] - reference_dot(n, &dense->k[i * n], u);
        square += left * left;
    }
    free(u);
    return sqrt(square / reference_dot(n, dense->f, dense->f));
}
