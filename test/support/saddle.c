#include "support/saddle.h"

#include "support/must.h"
#include "support/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

Saddle *saddle_create(Tied tied)
{
    Saddle *s = must_copy(&(Saddle){tied}, 1, sizeof *s);
    const Model *model = &s->tied.model;
    s->dense = dense_create(model);
    for (int i = 0; i < model->unknowns; i++)
        if (model->fixed[i]) {
            dense_zero_row(&s->dense, i);
            s->dense.k[i * model->unknowns + i] = 1;
        }
    s->f = must_alloc(3 * model->unknowns, sizeof *s->f);
    s->u = must_alloc(3 * model->unknowns, sizeof *s->u);
    return s;
}

void saddle_free(Saddle *s)
{
    saamg_matrix_destroy(s->matrix);
    dense_free(&s->dense);
    tied_free(&s->tied);
    free(s->f), free(s->u), free(s);
}

void saddle_describe(Saddle *s, Way way, saamg_kind kind)
{
    const Model *model = &s->tied.model;
    const Dense *d = &s->dense;
    s->way = way;
    tied_own_rows(&s->tied, &s->first_row, &s->rows);
    int count = d->count + (way == AS_MULTIPLIERS ? s->rows : 0), b = model->block;
    int *ids = must_alloc(3 * count + model->nodes, sizeof *ids), *nodes = ids + count;
    int *components = nodes + count, *all = components + count;
    for (int k = 0; k < count; k++) {
        ids[k] = k < d->count ? d->first + k : d->order + s->first_row + k - d->count;
        bool is_rotation = s->tied.has_rotation && ids[k] / b == model->nodes - 1;
        nodes[k] = k < d->count ? ids[k] / b - is_rotation : -1;
        components[k] = k < d->count ? ids[k] % b + b * is_rotation : -1;
    }
    for (int node = 0; node < model->nodes; node++)
        all[node] = node;
    saamg_matrix_destroy(s->matrix);
    CHECK(saamg_matrix_create(world.context, count, s->tied.has_rotation ? 2 * b : b, &s->matrix));
    CHECK(saamg_matrix_set_kind(s->matrix, (int)kind));
    CHECK(saamg_matrix_set_ids(s->matrix, 0, ids));
    CHECK(saamg_matrix_set_dofs(s->matrix, 0, nodes, components));
    CHECK(
        saamg_matrix_set_node_coordinates(s->matrix, 0, model->dim, model->nodes, all, model->xyz));
    free(ids);
}

int saddle_give_entries(Saddle *s)
{
    const Dense *d = &s->dense;
    const Tied *t = &s->tied;
    for (int i = d->first; i < d->first + d->count; i++)
        for (int j = 0; j < d->order; j++)
            if (d->k[i * d->order + j] != 0)
                CHECK(saamg_matrix_add_entries(s->matrix, 0, 1, &i, &j, &d->k[i * d->order + j]));
    for (int i = s->first_row; s->way == AS_MULTIPLIERS && i < s->first_row + s->rows; i++)
        for (int k = t->offsets[i], id = d->order + i; k < t->offsets[i + 1]; k++) {
            CHECK(saamg_matrix_add_entries(s->matrix, 0, 1, &id, &t->columns[k], &t->values[k]));
            CHECK(saamg_matrix_add_entries(s->matrix, 0, 1, &t->columns[k], &id, &t->values[k]));
        }
    return saamg_matrix_assemble(s->matrix);
}

void saddle_give(Saddle *s, Way way, saamg_kind kind)
{
    saddle_describe(s, way,
                    way == AS_MULTIPLIERS && kind == SAAMG_DEFINITE ? SAAMG_INDEFINITE : kind);
    CHECK(saddle_give_entries(s));
    if (way == AS_CONSTRAINTS && s->tied.rows > 0)
        CHECK(tied_give_constraints(&s->tied, s->matrix));
}

int saddle_try(Saddle *s, saamg_solver *solver)
{
    const Dense *d = &s->dense;
    tied_own_rows(&s->tied, &s->first_row, &s->rows);
    memcpy(s->f, d->f + d->first, (size_t)d->count * sizeof *s->f);
    memcpy(s->f + d->count, s->tied.gaps + s->first_row, (size_t)s->rows * sizeof *s->f);
    bool has_gaps = s->way == AS_CONSTRAINTS && s->tied.rows > 0;
    int status = has_gaps ? saamg_matrix_set_gaps(s->matrix, s->f + d->count) : SAAMG_OK;
    return status == SAAMG_OK ? saamg_solver_solve(solver, s->f, s->u) : status;
}

/* A little compliance in each row lets them be redundant. Unit rows are as stiff as any. */
static double *solve_densely(const Saddle *s)
{
    const Dense *d = &s->dense;
    const Tied *t = &s->tied;
    int n = d->order + t->rows;
    double stiffest = reference_largest(d->order * d->order, d->k);
    double *a = must_alloc((size_t)n * n, sizeof *a), *f = must_alloc(n, sizeof *f);
    for (int i = 0; i < d->order; i++) {
        double scale = t->model.fixed[i] ? 1 : 1 / stiffest;
        for (int j = 0; j < d->order; j++)
            a[i * n + j] = scale * d->k[i * d->order + j];
        f[i] = scale * d->f[i];
    }
    for (int i = 0, row = d->order; i < t->rows; i++, row++) {
        double size =
            reference_largest(t->offsets[i + 1] - t->offsets[i], t->values + t->offsets[i]);
        for (int k = t->offsets[i]; k < t->offsets[i + 1]; k++) {
            a[row * n + t->columns[k]] += t->values[k] / size;
            a[t->columns[k] * n + row] += t->model.fixed[t->columns[k]] ? 0 : t->values[k] / size;
        }
        a[row * n + row] = -1e-12;
        f[row] = t->gaps[i] / size;
    }
    double *u = reference_solve_dense(n, a, f);
    free(a), free(f);
    return u;
}

/* K u + Cᵀλ = f, away from the supports. */
static void check_equilibrium(const Saddle *s, const double *u, double tolerance)
{
    const Dense *d = &s->dense;
    const Tied *t = &s->tied;
    double *force = must_alloc(d->order, sizeof *force), *lambda = s->u + d->count;
    if (s->way == AS_CONSTRAINTS)
        CHECK(saamg_matrix_multipliers(s->matrix, s->f, s->u, lambda));
    for (int i = 0; i < s->rows; i++)
        for (int k = t->offsets[s->first_row + i]; k < t->offsets[s->first_row + i + 1]; k++)
            force[t->columns[k]] += t->values[k] * lambda[i];
    team_reduce(&world, MPI_SUM, d->order, force);
    double scale = fmax(reference_largest(d->order, force), reference_largest(d->order, d->f));
    for (int i = 0; i < d->order; i++)
        if (!t->model.fixed[i])
            CHECK_NEAR(reference_dot(d->order, &d->k[i * d->order], u) + force[i], d->f[i],
                       10 * tolerance * scale);
    free(force);
}

void saddle_check(Saddle *s, double tolerance)
{
    double *exact = solve_densely(s), *u = dense_gather(&s->dense, s->u);
    CHECK_AT_MOST(dense_error(&s->dense, s->u, exact), tolerance);
    if (s->tied.rows > 0)
        check_equilibrium(s, u, tolerance);
    free(exact), free(u);
}

int saddle_solve_with(Saddle *s, saamg_solver *solver)
{
    CHECK(saddle_try(s, solver));
    saddle_check(s, 1e-6);
    return (int)figure_of(solver, "iterations");
}

int saddle_solve(Saddle *s, const char *settings)
{
    saamg_solver *solver = team_solver(&world, s->matrix, settings);
    int iterations = saddle_solve_with(s, solver);
    saamg_solver_destroy(solver);
    return iterations;
}
