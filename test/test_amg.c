/* The invariants of the set-up, on dense copies of its matrices. */
// ranks: 1 2 4
#include "support/harness.h"
#include "support/model.h"
#include "support/reference.h"
#include "support/table.h"

#include "api/handles.h"
#include "solve/setup.h"

#include <math.h>
#include <stdlib.h>

static void check_galerkin(Hierarchy *h)
{
    LevelMatrix **level = h->level;
    CHECK_AT_LEAST(h->levels, 3);
    CHECK(level[0]->ops->load(level[0]));
    CHECK(level[0]->ops->invert(level[0]));
    for (; level + 1 < h->level + h->levels; level++) {
        CHECK(level[0]->ops->galerkin(level[0], level[1]));
        Table a = table_matrix(&level[0]->a), p = table_prolongator(level[0], level[1]);
        Table got = table_matrix(&level[1]->a);
        Table ap = table_product(a, p), expected = table_product(p, ap);
        double largest = reference_largest(got.rows * got.rows, got.at);
        CHECK_AT_MOST(reference_distance(got.rows * got.rows, got.at, expected.at),
                      1e-12 * fmax(1, largest));
        CHECK_AT_LEAST(largest, 1e-4);
        const Table all[] = {a, p, got, ap, expected};
        for (int k = 0; k < LENGTH(all); k++)
            free(all[k].at);
    }
}

/* Takes from x its part along the first `count` columns of q, which are orthonormal or zero. */
static double project_out(Table q, int count, double *x, int stride)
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
    Table p = table_prolongator(h->level[0], h->level[1]);
    for (int level = 1; level + 1 < h->levels; level++) {
        Table next = table_prolongator(h->level[level], h->level[level + 1]);
        Table transposed = table_zeros(p.columns, p.rows);
        for (int k = 0; k < p.rows * p.columns; k++)
            transposed.at[k % p.columns * p.rows + k / p.columns] = p.at[k];
        free(p.at);
        p = table_product(transposed, next);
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
    CHECK(setup_open(&setup, &matrix->system, &options->options, &context->devices));
    CHECK(setup_update(&setup, SAAMG_REBUILD));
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

TEST(each_coarse_matrix_is_the_table_galerkin_product)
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
        cmocka_unit_test(each_coarse_matrix_is_the_table_galerkin_product),
        cmocka_unit_test(the_prolongators_reproduce_the_modes)};
    return harness_run(argc, argv, tests, LENGTH(tests));
}
