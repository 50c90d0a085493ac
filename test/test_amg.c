/* The invariants of the set-up, on dense copies of its matrices. */
// ranks: 1 2 4
#include "support/harness.h"
#include "support/model.h"
#include "support/reference.h"

#include "api/handles.h"
#include "solve/setup.h"

#include <math.h>
#include <stdlib.h>

typedef struct Dense {
    int rows, columns;
    double *at;
} Dense;

static Dense dense_zeros(int64_t rows, int64_t columns)
{
    return (Dense){(int)rows, (int)columns, must_alloc(rows * columns, sizeof(double))};
}

static void put_block(Dense m, int64_t i, int64_t j, int h, int w, const double *block, bool mirror)
{
    for (int p = 0; p < h; p++)
        for (int q = 0; q < w; q++) {
            m.at[(i * h + p) * m.columns + j * w + q] = block[p * w + q];
            if (mirror)
                m.at[(j * w + q) * m.columns + i * h + p] = block[p * w + q];
        }
}

static Dense dense_matrix(const Matrix *a)
{
    const Symmetric *s = &a->rows;
    int b = s->block;
    Dense m = dense_zeros(a->layout.total * b, a->layout.total * b);
    for (int32_t i = 0; i < s->nodes; i++) {
        int64_t row = a->layout.first + i;
        put_block(m, row, row, b, b, symmetric_block(s, i), false);
        for (int64_t k = s->lower[i]; k < s->lower[i + 1]; k++)
            put_block(m, row, a->layout.first + s->column[k], b, b, symmetric_block(s, k), true);
        for (int64_t k = s->remote[i]; k < s->remote[i + 1]; k++)
            put_block(m, row, halo_global(&a->halo, s->column[k]), b, b, symmetric_block(s, k),
                      false);
    }
    team_reduce(&world, MPI_SUM, m.rows * m.columns, m.at);
    return m;
}

static Dense dense_prolongator(const Coarsening *c, const Matrix *fine)
{
    const Bsr *p = &c->p.extended;
    Dense m = dense_zeros(fine->layout.total * p->height, c->coarse.layout.total * p->width);
    for (int32_t i = 0; i < fine->rows.nodes; i++)
        for (int64_t k = p->start[i]; k < p->start[i + 1]; k++)
            put_block(m, fine->layout.first + i, halo_global(&c->p.halo, p->column[k]), p->height,
                      p->width, p->value + k * p->height * p->width, false);
    team_reduce(&world, MPI_SUM, m.rows * m.columns, m.at);
    return m;
}

/* aᵀ b. */
static Dense dense_product(Dense a, Dense b)
{
    Dense c = dense_zeros(a.columns, b.columns);
    for (int k = 0; k < a.rows; k++)
        for (int i = 0; i < a.columns; i++)
            for (int j = 0; j < b.columns && a.at[k * a.columns + i] != 0; j++)
                c.at[i * b.columns + j] += a.at[k * a.columns + i] * b.at[k * b.columns + j];
    return c;
}

static void check_galerkin(Hierarchy *h)
{
    SCOPED Pool pool = {&world.context->env};
    const Matrix *fine = &h->system->matrix;
    CHECK_AT_LEAST(h->coarsenings, 2);
    for (Coarsening *c = h->coarsening; c < h->coarsening + h->coarsenings; fine = &c++->coarse) {
        CHECK(galerkin_multiply(&c->plan, &c->coarse, &pool, fine, &c->p, h->backend->isa));
        Dense a = dense_matrix(fine), p = dense_prolongator(c, fine),
              got = dense_matrix(&c->coarse);
        Dense ap = dense_product(a, p), expected = dense_product(p, ap);
        double largest = reference_largest(got.rows * got.rows, got.at);
        CHECK_AT_MOST(reference_distance(got.rows * got.rows, got.at, expected.at),
                      1e-12 * fmax(1, largest));
        CHECK_AT_LEAST(largest, 1e-4);
        const Dense all[] = {a, p, got, ap, expected};
        for (int k = 0; k < LENGTH(all); k++)
            free(all[k].at);
    }
}

/* Takes from x its part along the first `count` columns of q, which are orthonormal or zero. */
static double project_out(Dense q, int count, double *x, int stride)
{
    double left = 0;
    for (int k = 0; k < 2 * count; k++) {
        double overlap = 0;
        for (int i = 0; i < q.rows; i++)
            overlap += q.at[i * q.columns + k % count] * x[i * stride];
        for (int i = 0; i < q.rows; i++)
            x[i * stride] -= overlap * q.at[i * q.columns + k % count];
    }
    for (int i = 0; i < q.rows; i++)
        left += x[i * stride] * x[i * stride];
    return sqrt(left);
}

/* The product of all prolongators has the motions of the free body in its range. */
static void check_modes(const Hierarchy *h, const Model *model)
{
    Dense p = dense_prolongator(h->coarsening, &h->system->matrix);
    for (int level = 1; level < h->coarsenings; level++) {
        Dense next = dense_prolongator(&h->coarsening[level], &h->coarsening[level - 1].coarse);
        Dense transposed = dense_zeros(p.columns, p.rows);
        for (int k = 0; k < p.rows * p.columns; k++)
            transposed.at[k % p.columns * p.rows + k / p.columns] = p.at[k];
        free(p.at);
        p = dense_product(transposed, next);
        free(transposed.at);
        free(next.at);
    }
    CHECK_AT_MOST(p.columns, p.rows / 10.0);
    for (int j = 0; j < p.columns; j++) {
        double length = project_out(p, j, p.at + j, p.columns);
        for (int i = 0; i < p.rows; i++)
            p.at[i * p.columns + j] *= length > 0 ? 1 / length : 0;
    }
    double *modes = must_alloc(p.rows, MODEL_MAX_MODES * sizeof *modes);
    int count = model_modes(model, 0, model->nodes, modes);
    for (double *mode = modes; mode < modes + count * p.rows; mode += p.rows) {
        double length = project_out(p, 0, mode, 1);
        CHECK_AT_MOST(project_out(p, p.columns, mode, 1), 1e-9 * length);
    }
    free(modes);
    free(p.at);
}

static void check_model(Model model, const char *settings, bool supported)
{
    check_label("%s with %s", model.name, settings);
    int first = model.nodes * world.rank / world.size;
    ModelRows rows =
        model_rows(&model, first, model.nodes * (world.rank + 1) / world.size - first, supported);
    saamg_context *context = world.context;
    saamg_options *options = team_options(&world, settings);
    saamg_matrix *matrix;
    Setup setup = {0};
    CHECK(model_matrix(context, &model, &rows, &matrix));
    CHECK(
        setup_open(&setup, &matrix->system, &options->options, &context->devices, &context->pool));
    CHECK(setup_update(&setup, SAAMG_REBUILD, NULL));
    CHECK_EQUAL(setup.statistics.singular, !supported);
    if (supported)
        check_galerkin(&setup.hierarchy);
    else
        check_modes(&setup.hierarchy, &model);
    setup_release(&setup);
    saamg_matrix_destroy(matrix);
    saamg_options_destroy(options);
    model_rows_free(&rows);
    model_free(&model);
}

/* Ten-node tetrahedra whose edges are all curved. */
static Model curved_quadratic(int unknowns)
{
    Model model = model_quadratic(model_dam(unknowns / 5));
    for (double *x = model.xyz; x < model.xyz + 3 * model.nodes; x += 3)
        x[1] += 0.004 * (x[0] * x[0] + x[2] * x[2]);
    return model;
}

static void check_models(bool supported)
{
    Model (*const models[])(int) = {model_beam2d,      model_lbeam,   model_dam,       model_frame,
                                    model_plane_frame, model_poisson, curved_quadratic};
    const char *const settings[] = {"method=amg coarse_size=12 gather_size=1",
                                    "method=amg coarse_size=12 gather_size=50 isa=baseline",
                                    "method=amg coarse_size=12 prolongation=tentative"};
    for (int m = 0; m < LENGTH(models); m++)
        for (int k = 0; k < LENGTH(settings); k++)
            check_model(models[m](900), settings[k], supported);
}

TEST(each_coarse_matrix_is_the_dense_galerkin_product)
{
    check_models(true);
}

TEST(the_prolongators_reproduce_the_modes)
{
    check_models(false);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_coarse_matrix_is_the_dense_galerkin_product),
        cmocka_unit_test(the_prolongators_reproduce_the_modes)};
    return harness_run(argc, argv, tests, LENGTH(tests));
}
