/* method=direct. The factors themselves are in test_factor.c. */
// ranks: 1 3
// wraps: sysconf factor_solve
#include "api/handles.h"
#include "direct/direct.h"
#include "support/hard.h"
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

/* The model is large enough for them to share its factor. With an empty first rank, the root is
 * another's thread. */
TEST(threads_share_the_factor_and_its_solves)
{
    Model model = model_dam(4000);
    for (int k = 0; k < BACKENDS; k++) {
        char settings[128];
        snprintf(settings, sizeof settings, "%s method=direct threads=2", backend_settings[k]);
        check_label("\"%s\"", settings);
        Problem problem = problem_create(&world, &model, (Form){.split = SPLIT_FIRST_EMPTY});
        saamg_solver *solver = team_solver(&world, problem.matrix, settings);
        check_direct(&problem, solver);
        double *first = must_copy(problem.u, problem.count, sizeof *first);
        CHECK(saamg_solver_update(solver, SAAMG_REBUILD));
        check_direct(&problem, solver);
        assert_memory_equal(first, problem.u, problem.count * sizeof *first);
        free(first);
        saamg_solver_destroy(solver);
        problem_free(&problem);
    }
    model_free(&model);
}

static int solves_of_width[SOLVE_WIDTH + 1];
// NOLINTBEGIN(bugprone-reserved-identifier)
void __real_factor_solve(const Factor *f, int columns, double *x, double *work);
void __wrap_factor_solve(const Factor *f, int columns, double *x, double *work);
void __wrap_factor_solve(const Factor *f, int columns, double *x, double *work)
{
#pragma omp atomic
    solves_of_width[columns]++;
    __real_factor_solve(f, columns, x, work);
}
// NOLINTEND(bugprone-reserved-identifier)

static void check_cases(Model model, const char *backend)
{
    enum { CASES = SOLVE_WIDTH + 3 };
    char settings[128];
    snprintf(settings, sizeof settings, "%s method=direct", backend);
    check_label("%d unknowns with \"%s\"", model.unknowns, settings);
    Problem problem = problem_create(&world, &model, (Form){0});
    saamg_solver *solver = team_solver(&world, problem.matrix, settings);
    int64_t n = problem.count;
    Prng prng = {world.rank + 1};
    double *f = prng_vector(&prng, CASES * problem.count), *u = must_alloc(CASES * n, sizeof *u);
    memset(solves_of_width, 0, sizeof solves_of_width);
    CHECK(saamg_solver_solve_cases(solver, CASES, f, u));
    CHECK_EQUAL(solves_of_width[1], 0);
    CHECK_AT_MOST(solves_of_width[SOLVE_WIDTH], 4);
    for (int k = 0; k < CASES; k++) {
        CHECK(saamg_solver_solve(solver, f + k * n, problem.u));
        CHECK_AT_MOST(reference_distance(problem.count, u + k * n, problem.u),
                      1e-9 * team_max(&world, reference_largest(problem.count, problem.u)));
    }
    free(f), free(u);
    saamg_solver_destroy(solver);
    problem_free(&problem);
    model_free(&model);
}

/* A device solves the smaller one by the factor's inverse. */
TEST(eight_load_cases_share_two_passes_over_the_factor)
{
    for (int k = 0; k < BACKENDS; k++) {
        check_cases(model_lbeam(300), backend_settings[k]);
        check_cases(model_lbeam(1500), backend_settings[k]);
    }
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

static LevelMatrix *level_of(Pool *pool, const System *system)
{
    LevelMatrix like = {.precision = DOUBLE, system, system->matrix}, *level;
    CHECK(backend_open_cpu(&like.backend, pool, system->comm, &(Options){0}));
    CHECK(like.backend->ops->level(pool, like, &level));
    CHECK(level->ops->invert(level));
    return level;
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
        LevelMatrix *level = level_of(&pool, &matrix->system);
        DirectPlan plan = {0};
        Direct c;
        CHECK(direct_create(&c, &pool, &plan, &pool, level, SAAMG_DEFINITE, &(Options){0},
                            &(Statistics){0}));
        CHECK_EQUAL(team_sum(&world, c.pivots.free_modes), 3 * (models[m].dim - 1));
        CHECK_EQUAL(c.pivots.indefinite_at, -1);
        pool_release(&pool);
        saamg_matrix_destroy(matrix);
        model_free(&models[m]);
    }
}

/* Leaves the host room for a factor in floats, and none for one in doubles. */
static void squeeze_memory(const saamg_matrix *matrix)
{
    SCOPED Pool pool = {matrix->system.comm->env};
    DirectPlan plan;
    CHECK(direct_plan(&plan, &pool, &matrix->system.matrix, &matrix->system, ORDERING_AUTO));
    pages_of_memory = (long)(plan.bytes + plan.float_bytes) / 2 / sysconf(_SC_PAGESIZE);
}

TEST(floats_serve_where_only_they_fit)
{
    Model solid = model_dam(4000), slender = model_slender(100, 2, 1);
    Problem problem = problem_create(&world, &solid, (Form){0});
    saamg_options *options = team_options(&world, "method=direct");
    saamg_options *in_double = team_options(&world, "method=direct precision=double");
    saamg_solver *solver;
    saamg_hierarchy *hierarchy;
    squeeze_memory(problem.matrix);
    CHECK_REFUSED(SAAMG_ERROR_MEMORY, saamg_solver_create(problem.matrix, in_double, &solver));
    CHECK_REFUSED(SAAMG_ERROR_MEMORY, saamg_hierarchy_create(problem.matrix, options, &hierarchy));
    CHECK(saamg_solver_create(problem.matrix, options, &solver));
    CHECK_NEAR(problem_solve_with(&problem, solver), 3, 1);
    saamg_solver_destroy(solver);

    saamg_matrix *matrix = matrix_of(&slender, 1);
    squeeze_memory(matrix);
    CHECK_REFUSED(SAAMG_ERROR_MEMORY, saamg_solver_create(matrix, options, &solver));
    pages_of_memory = 0;
    saamg_matrix_destroy(matrix);
    saamg_options_destroy(options), saamg_options_destroy(in_double);
    problem_free(&problem);
    model_free(&solid), model_free(&slender);
}

/* A factor's peak, beyond the plan, is what the plan says. A plan that claims the flops for floats
 * has them tried, and they give way to doubles on the slender model. */
TEST(the_plan_knows_the_memory_of_either_precision)
{
    Model models[] = {model_dam(4000), model_slender(100, 2, 1)};
    for (int m = 0; m < LENGTH(models); m++) {
        saamg_matrix *matrix = matrix_of(&models[m], 1);
        Env *env = matrix->system.comm->env;
        SCOPED Pool pool = {env};
        LevelMatrix *level = level_of(&pool, &matrix->system);
        DirectPlan plan;
        Direct c;
        CHECK(level->ops->exact(level, &pool, &level->exact));
        CHECK(direct_plan(&plan, &pool, &level->a, &matrix->system, ORDERING_AUTO));
        plan.flops = INFINITY;
        int64_t before = env->host_peak = env->host_bytes;
        CHECK(direct_create(&c, &pool, &plan, &pool, level, SAAMG_DEFINITE,
                            &(Options){.max_iterations = 100}, &(Statistics){0}));
        double peak = team_max(&world, (double)(env->host_peak - before));
        CHECK_EQUAL(c.factor.precision, m ? DOUBLE : SINGLE);
        CHECK_NEAR(peak / (m ? plan.bytes : plan.float_bytes), 0.98, 0.02);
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
        cmocka_unit_test(threads_share_the_factor_and_its_solves),
        cmocka_unit_test(eight_load_cases_share_two_passes_over_the_factor),
        cmocka_unit_test(floats_serve_where_only_they_fit),
        cmocka_unit_test(the_plan_knows_the_memory_of_either_precision),
        cmocka_unit_test(what_cannot_be_factored_is_refused),
    };
    return harness_run(argc, argv, tests, LENGTH(tests));
}
