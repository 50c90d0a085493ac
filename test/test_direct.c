/* method=direct. The factors themselves are in test_factor.c. */
// ranks: 1 3
// wraps: sysconf
#include "api/handles.h"
#include "direct/direct.h"
#include "support/harness.h"
#include "support/prng.h"
#include "support/problem.h"
#include "support/reference.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static long pages_of_memory; /* what the host seems to have, if not 0 */
// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
long __real_sysconf(int name);
long __wrap_sysconf(int name);
long __wrap_sysconf(int name)
{
    return name == _SC_PHYS_PAGES && pages_of_memory ? pages_of_memory : __real_sysconf(name);
}
// NOLINTEND(bugprone-reserved-identifier)

static void check_direct(Problem *problem, saamg_solver *solver)
{
    CHECK_EQUAL(problem_solve_with(problem, solver), 1);
    CHECK_EQUAL(figure_of(solver, "levels"), 1);
    CHECK_EQUAL(figure_of(solver, "singular"), 0);
    assert_string_equal(word_of(solver, "method"), "direct");
}

TEST(models_are_solved_in_one_iteration)
{
    static const char *const orderings[] = {"minimum_degree", "coordinates", "metis"};
    enum { ORDERINGS = 2 + HAVE_METIS };
    Model models[] = {model_poisson(1000), model_beam2d(1500),   model_dam(1500),
                      model_frame(1000),   model_fields(900, 5), model_ribbed_box(1000),
                      model_lbeam(300)};
    for (int m = 0; m < LENGTH(models); m++) {
        Problem problem = problem_create(&world, &models[m], (Form){.split = m % 4});
        for (int k = 0; k < BACKENDS * ORDERINGS; k++) {
            char settings[128];
            snprintf(settings, sizeof settings, "%s method=direct ordering=%s",
                     backend_settings[k / ORDERINGS], orderings[k % ORDERINGS]);
            check_label("%s with \"%s\"", models[m].name, settings);
            saamg_solver *solver = team_solver(&world, problem.matrix, settings);
            check_direct(&problem, solver);
            saamg_solver_destroy(solver);
        }
        problem_free(&problem);
        model_free(&models[m]);
    }
}

TEST(an_update_factors_the_new_values)
{
    Prng prng = {1};
    Model model = model_lbeam(1500);
    Problem problem = problem_create(&world, &model, (Form){.split = SPLIT_FIRST_EMPTY});
    saamg_solver *solver = team_solver(&world, problem.matrix, "");
    for (int step = 0; step < 3; step++) {
        for (int element = 0; element < model.elements; element++)
            model.young[element] *= prng_uniform(&prng, 0.5, 2);
        problem_update(&problem);
        CHECK(saamg_solver_update(solver, step == 1 ? SAAMG_REBUILD : SAAMG_REFRESH));
        check_direct(&problem, solver);
    }
    saamg_solver_destroy(solver);
    problem_free(&problem);
    model_free(&model);
}

/* The model's matrix, with its diagonal multiplied by `factor`. */
static saamg_matrix *matrix_of(const Model *model, double factor)
{
    ModelRows rows = model_share(model, world.rank, world.size);
    for (int i = 0; i < rows.count; i++)
        for (int k = rows.offsets[i]; k < rows.offsets[i + 1]; k++)
            rows.values[k] *= rows.columns[k] == rows.first + i ? factor : 1;
    saamg_matrix *matrix;
    CHECK(saamg_matrix_create(world.context, rows.count, model->block, &matrix));
    CHECK(saamg_matrix_set_csr(matrix, 0, rows.offsets, rows.columns, rows.values));
    CHECK(saamg_matrix_set_coordinates(matrix, model->dim,
                                       model->xyz + (int64_t)rows.first_node * model->dim));
    model_rows_free(&rows);
    return matrix;
}

/* Some elements of the last model are so stiff that it has thousands of doubtful pivots. */
TEST(a_floating_body_has_its_rigid_motions_free)
{
    Model models[] = {model_beam2d(20000), model_dam(5000), model_lbeam(5000), model_frame(5000),
                      model_lbeam(10000)};
    for (int element = 0; element < models[4].elements; element += 13)
        models[4].young[element] *= 1e6;
    for (int m = 0; m < LENGTH(models); m++) {
        check_label("%s", models[m].name);
        memset(models[m].fixed, 0, models[m].unknowns * sizeof(bool));
        saamg_matrix *matrix = matrix_of(&models[m], 1);
        SCOPED Pool pool = {matrix->system.comm->env};
        const System *system = &matrix->system;
        LevelMatrix like = {.precision = DOUBLE, system, system->matrix}, *level;
        DirectPlan plan = {0};
        Direct c;
        CHECK(backend_open_cpu(&like.backend, &pool, system->comm, &(Options){0}));
        CHECK(like.backend->ops->level(&pool, like, &level));
        CHECK(level->ops->invert(level));
        CHECK(direct_create(&c, &pool, &plan, &pool, level, &(Options){0}, &(Statistics){0}));
        CHECK_EQUAL(team_sum(&world, c.pivots.free_modes), 3 * (models[m].dim - 1));
        CHECK_EQUAL(c.pivots.indefinite_at, -1);
        pool_release(&pool);
        saamg_matrix_destroy(matrix);
        model_free(&models[m]);
    }
}

static void check_refusal(int status, double diagonal_factor, const char *settings)
{
    Model model = model_lbeam(1500);
    saamg_matrix *matrix = matrix_of(&model, diagonal_factor);
    saamg_options *options = team_options(&world, settings);
    saamg_solver *solver;
    CHECK_REFUSED(status, saamg_solver_create(matrix, options, &solver));
    saamg_options_destroy(options);
    saamg_matrix_destroy(matrix);
    model_free(&model);
}

TEST(what_cannot_be_factored_is_refused)
{
    check_refusal(SAAMG_ERROR_INDEFINITE, 0.99, "method=direct");
    if (!HAVE_METIS)
        check_refusal(SAAMG_ERROR_UNAVAILABLE, 1, "ordering=metis");
    pages_of_memory = 1;
    check_refusal(SAAMG_ERROR_MEMORY, 1, "method=direct");
    pages_of_memory = 0;
    CHECK_MESSAGE("factor would take");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(models_are_solved_in_one_iteration),
        cmocka_unit_test(an_update_factors_the_new_values),
        cmocka_unit_test(a_floating_body_has_its_rigid_motions_free),
        cmocka_unit_test(what_cannot_be_factored_is_refused),
    };
    return harness_run(argc, argv, tests, LENGTH(tests));
}
