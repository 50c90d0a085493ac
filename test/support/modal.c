#include "support/modal.h"

#include "sparse/eigenpairs.h"
#include "support/must.h"
#include "support/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

Modal *modal_create(Tied tied)
{
    Modal *p = must_alloc(1, sizeof *p);
    p->saddle = saddle_create(tied);
    const Model *model = &p->saddle->tied.model;
    int n = p->order = model->unknowns, b = model->block, corners = model->corners;
    p->k = p->saddle->dense.k;
    p->m = must_alloc((size_t)n * n, sizeof *p->m);
    for (int e = 0; e < model->elements * corners * corners; e++) {
        const int *cell = model->cells + e / (corners * corners) * corners;
        int i = cell[e / corners % corners], j = cell[e % corners];
        for (int c = 0; c < b && c < model->dim; c++)
            p->m[(i * b + c) * n + j * b + c] += i == j ? 2 : 1;
    }
    p->values = must_alloc(n + 1, sizeof *p->values);
    p->vectors = must_alloc((size_t)3 * n * (n + 1), sizeof *p->vectors);
    return p;
}

void modal_free(Modal *p)
{
    saddle_free(p->saddle);
    saamg_matrix_destroy(p->mass);
    free(p->m), free(p->exact), free(p->values), free(p->vectors), free(p);
}

void modal_give_mass(Modal *p)
{
    const Dense *d = &p->saddle->dense;
    saamg_matrix_destroy(p->mass);
    CHECK(saamg_matrix_create_like(p->saddle->matrix, &p->mass));
    for (int i = d->first; i < d->first + d->count; i++)
        for (int j = 0; j < d->order; j++)
            if (p->m[i * d->order + j] != 0)
                CHECK(saamg_matrix_add_entries(p->mass, 0, 1, &i, &j, &p->m[i * d->order + j]));
    CHECK(saamg_matrix_assemble(p->mass));
    free(p->exact);
    p->exact = NULL;
}

void modal_give(Modal *p, Way way)
{
    saddle_give(p->saddle, way, SAAMG_DEFINITE);
    p->length = p->saddle->dense.count + (way == AS_MULTIPLIERS ? p->saddle->rows : 0);
    modal_give_mass(p);
}

saamg_eigensolver *modal_eigensolver(const Modal *p, const char *settings)
{
    saamg_options *options = team_options(&world, settings);
    saamg_eigensolver *eigensolver;
    CHECK(saamg_eigensolver_create(p->saddle->matrix, options, &eigensolver));
    saamg_options_destroy(options);
    return eigensolver;
}

int modal_try(Modal *p, saamg_eigensolver *eigensolver, int count)
{
    return (p->is_buckling ? saamg_eigensolver_buckling : saamg_eigensolver_modes)(
        eigensolver, p->mass, count, p->values, p->vectors);
}

/* ---- The dense solve ---- */

/* Z A Zᵀ, for Z of m by n. The caller frees it. */
static double *transformed(int m, int n, const double *z, const double *a)
{
    double *result = must_alloc((size_t)m * m + 1, sizeof *result),
           *row = must_alloc(n, sizeof *row);
    for (int i = 0; i < m; i++) {
        memset(row, 0, (size_t)n * sizeof *row);
        for (int k = 0; k < n; k++)
            for (int j = 0; z[i * n + k] != 0 && j < n; j++)
                row[j] += z[i * n + k] * a[k * n + j];
        for (int j = 0; j <= i; j++)
            result[i * m + j] = result[j * m + i] = reference_dot(n, row, z + j * n);
    }
    free(row);
    return result;
}

/* Rows that span the motions that the supports and the constraints allow. Returns their number. */
static int find_motions(const Tied *t, double *z)
{
    int n = t->model.unknowns, count = 0;
    for (int i = 0; i < n; i++)
        if (!t->model.fixed[i])
            z[count++ * n + i] = 1;
    double *breach = must_alloc(n, sizeof *breach);
    for (int row = 0; row < t->rows; row++) {
        int worst = 0;
        for (int i = 0; i < count; i++) {
            breach[i] = 0;
            for (int k = t->offsets[row]; k < t->offsets[row + 1]; k++)
                breach[i] += t->values[k] * z[i * n + t->columns[k]];
            worst = fabs(breach[i]) > fabs(breach[worst]) ? i : worst;
        }
        if (fabs(breach[worst]) < 1e-12)
            continue;
        for (int e = 0; e < count * n; e++)
            z[e] -= e / n == worst ? 0 : breach[e / n] / breach[worst] * z[worst * n + e % n];
        memmove(z + worst * n, z + --count * n, (size_t)n * sizeof *z);
    }
    free(breach);
    return count;
}

/* W for which W A Wᵀ is the identity, by elimination. `a` is lost, and the caller frees W. */
static double *inverse_root(int n, double *a)
{
    double *w = must_alloc((size_t)n * n, sizeof *w);
    for (int k = 0; k < n; k++) {
        w[k * n + k] = 1;
        for (int i = k + 1; i < n; i++) {
            double factor = a[k * n + i] / a[k * n + k];
            for (int j = i; factor != 0 && j < n; j++)
                a[i * n + j] -= factor * a[k * n + j];
            for (int j = 0; factor != 0 && j <= k; j++)
                w[i * n + j] -= factor * w[k * n + j];
        }
        for (int j = 0; j <= k; j++)
            w[k * n + j] /= sqrt(a[k * n + k]);
    }
    return w;
}

/* The largest μ of M x = μ (K + σ M) x; in buckling the most negative, without a shift. */
static void solve_densely(Modal *p)
{
    int n = p->order;
    double *z = must_alloc((size_t)n * n, sizeof *z), traces[2] = {0};
    int order = find_motions(&p->saddle->tied, z);
    double *k = transformed(order, n, z, p->k), *m = transformed(order, n, z, p->m);
    for (int i = 0; i < order; i++)
        traces[0] += k[i * order + i], traces[1] += m[i * order + i];
    double shift = p->is_buckling ? 0 : 1e-5 * traces[0] / traces[1],
           sign = p->is_buckling ? 1 : -1;
    for (int e = 0; e < order * order; e++) {
        k[e] += shift * m[e];
        m[e] *= sign;
    }
    double *w = inverse_root(order, k), *a = transformed(order, order, w, m);
    double *values = p->exact = must_alloc(3 * order, sizeof *p->exact);
    dense_eigenpairs(order, a, values, z, values + order);
    double least = 1e-12 * reference_largest(order, values);
    for (p->existing = 0; p->existing < order && values[p->existing] < -least; p->existing++)
        values[p->existing] = -1 / values[p->existing] - shift;
    values[p->existing] = shift;
    free(z), free(k), free(m), free(w), free(a);
}

static void check_constraints(const Tied *t, const double *x)
{
    double size = reference_largest(t->model.unknowns, x);
    for (int i = 0; i < t->model.unknowns; i++)
        if (t->model.fixed[i])
            CHECK_EQUAL(x[i], 0);
    for (int row = 0; row < t->rows; row++) {
        double breach = 0;
        for (int k = t->offsets[row]; k < t->offsets[row + 1]; k++)
            breach += t->values[k] * x[t->columns[k]];
        CHECK_NEAR(breach, 0, 1e-9 * size);
    }
}

void modal_check(Modal *p, int count, double tolerance)
{
    int n = p->order;
    double *x = must_alloc((size_t)count * n, sizeof *x);
    if (!p->exact)
        solve_densely(p);
    CHECK_AT_MOST(count, p->existing);
    for (int k = 0; k < count; k++) {
        double *whole = dense_gather(&p->saddle->dense, p->vectors + k * p->length);
        check_constraints(&p->saddle->tied, memcpy(x + k * n, whole, (size_t)n * sizeof *x));
        free(whole);
    }
    double *k = transformed(count, n, x, p->k), *m = transformed(count, n, x, p->m);
    double noise = 1e-8 * p->exact[p->existing];
    for (int e = 0; e < count * count; e++) {
        double one = p->values[e / count], other = p->values[e % count];
        bool is_diagonal = e / count == e % count;
        double highest = fmax(fabs(one), fabs(other)), lowest = fmin(one, other);
        CHECK_NEAR((p->is_buckling ? k : m)[e], is_diagonal, 1e-8);
        if (p->is_buckling)
            CHECK_NEAR(m[e], -is_diagonal / one, (is_diagonal ? 1e-9 : sqrt(tolerance)) / lowest);
        else
            CHECK_NEAR(k[e], is_diagonal * one,
                       (is_diagonal ? 1e-9 : sqrt(tolerance)) * highest + noise);
        if (is_diagonal)
            CHECK_NEAR(one, p->exact[e / count], tolerance * fabs(one) + noise);
    }
    free(x), free(k), free(m);
}

int modal_solve(Modal *p, const char *settings, int count)
{
    saamg_eigensolver *eigensolver = modal_eigensolver(p, settings);
    check_label("%s, %d modes, %s", p->saddle->tied.model.name, count, settings);
    CHECK(modal_try(p, eigensolver, count));
    modal_check(p, count, 1e-6);
    int iterations = (int)figure_at(saamg_eigensolver_statistics(eigensolver), "iterations", 0);
    saamg_eigensolver_destroy(eigensolver);
    return iterations;
}
