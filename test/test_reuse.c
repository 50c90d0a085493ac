/* New values on the same pattern, with the preconditioner kept, refreshed or rebuilt. */
// ranks: 1 2
#include "support/harness.h"
#include "support/prng.h"
#include "support/problem.h"
#include "support/reference.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SMALL = 1200 };

/* Gives each element the modulus 30e9 times a power of ten within `decades` of zero. */
static void scatter_moduli(Model *model, double decades)
{
    Prng prng = {7};
    for (int element = 0; element < model->elements; element++)
        model->young[element] = 30e9 * pow(10, prng_uniform(&prng, -decades, decades));
}

/* A phase that has not run has taken no time at all. */
static void check_work(const saamg_solver *solver, int reuse)
{
    CHECK_EQUAL(figure_of(solver, "galerkin_s") > 0, reuse != SAAMG_KEEP);
    CHECK_EQUAL(figure_of(solver, "aggregate_s") > 0, reuse == SAAMG_REBUILD);
}

static int iterations_after(Problem *problem, saamg_solver *solver, int reuse)
{
    CHECK(saamg_solver_update(solver, reuse));
    int iterations = problem_solve_with(problem, solver);
    check_work(solver, reuse);
    return iterations;
}

static void check_three_ways(Form form, int backend)
{
    char settings[128];
    snprintf(settings, sizeof settings, DEEP "%s", backend_settings[backend]);
    Model model = model_dam(SMALL);
    Problem problem = problem_create(&world, &model, form);
    saamg_solver *solver = team_solver(&world, problem.matrix, settings);
    CHECK_AT_LEAST(figure_of(solver, "levels"), 2);
    problem_solve_with(&problem, solver);

    scatter_moduli(&model, 1);
    problem_update(&problem);
    int kept = iterations_after(&problem, solver, SAAMG_KEEP);
    int refreshed = iterations_after(&problem, solver, SAAMG_REFRESH);
    int rebuilt = iterations_after(&problem, solver, SAAMG_REBUILD);
    CHECK_AT_MOST(refreshed, kept - 2);
    CHECK_AT_MOST(refreshed, 1.3 * rebuilt + 2);
    CHECK_EQUAL(rebuilt, problem_solve(&problem, backend_settings[backend], 2));
    saamg_solver_destroy(solver);
    problem_free(&problem);
    model_free(&model);
}

TEST(each_way_solves_the_new_matrix)
{
    const Form forms[] = {
        {.storage = BY_ELEMENTS, .held = HELD_DELETED, .own_ids = true},
        {.storage = BY_BSR, .part = PART_UPPER, .held = HELD_PENALTY, .penalty = 1e12},
        {.share = SHARE_BORDERS, .held = HELD_UNIT_ROWS, .settlement = 1e-5},
        {.rows = ROWS_UNTIDY, .held = HELD_PRESCRIBED, .settlement = 1e-5},
    };
    for (int backend = 0; backend < BACKENDS; backend++)
        check_three_ways((Form){0}, backend);
    for (int k = 0; k < LENGTH(forms); k++) {
        check_label("form %d", k);
        check_three_ways(forms[k], 0);
    }
}

TEST(a_solve_refreshes_by_itself_and_holds_no_more_memory)
{
    Model model = model_dam(SMALL);
    Problem problem = problem_create(&world, &model, (Form){0});
    saamg_solver *solver = team_solver(&world, problem.matrix, DEEP);
    int first = problem_solve_with(&problem, solver);
    double bytes = 0;
    for (int step = 3; step >= 0; step--) {
        scatter_moduli(&model, 0.2 * step);
        problem_update(&problem);
        CHECK_AT_MOST(problem_solve_with(&problem, solver), 1.3 * first + 2);
        check_work(solver, SAAMG_REFRESH);
        bytes = bytes > 0 ? bytes : figure_of(solver, "host_bytes");
        CHECK_EQUAL(figure_of(solver, "host_bytes"), bytes);
    }
    CHECK_EQUAL(figure_of(solver, "iterations"), first);
    saamg_solver_destroy(solver);
    problem_free(&problem);
    model_free(&model);
}

TEST(a_hierarchy_is_kept_or_follows_the_matrix)
{
    Model model = model_dam(SMALL);
    Problem problem = problem_create(&world, &model, (Form){0});
    saamg_hierarchy *hierarchy = team_hierarchy(&world, problem.matrix, DEEP);
    double *before = must_alloc(problem.count, sizeof *before);
    CHECK(saamg_hierarchy_apply(hierarchy, problem.f, before));
    double size = team_max(&world, reference_largest(problem.count, before));
    for (int keeps = 1; keeps >= 0; keeps--) {
        for (int element = 0; element < model.elements; element++)
            model.young[element] *= 2;
        problem_update(&problem);
        if (keeps)
            CHECK(saamg_hierarchy_update(hierarchy, SAAMG_KEEP));
        CHECK(saamg_hierarchy_apply(hierarchy, problem.f, problem.u));
        for (int k = 0; k < problem.count; k++)
            CHECK_NEAR(problem.u[k], keeps ? before[k] : before[k] / 4, 1e-5 * size);
    }
    saamg_hierarchy_destroy(hierarchy);
    free(before);
    problem_free(&problem);
    model_free(&model);
}

TEST(supports_that_change_with_the_values_rebuild)
{
    const Form forms[] = {{.held = HELD_UNIT_ROWS}, {.held = HELD_PENALTY, .penalty = 1e12}};
    for (int k = 0; k < LENGTH(forms); k++) {
        Model model = model_lbeam(SMALL);
        Problem problem = problem_create(&world, &model, forms[k]);
        saamg_solver *solver = team_solver(&world, problem.matrix, DEEP);
        double held = figure_of(solver, "held_unknowns");
        for (int propped = 1; propped >= 0; propped--) {
            model.fixed[model.unknowns - 3] = propped;
            problem_update(&problem);
            CHECK(saamg_solver_update(solver, SAAMG_KEEP));
            check_work(solver, SAAMG_REBUILD);
            CHECK_EQUAL(figure_of(solver, "held_unknowns"), held + propped);
            problem_solve_with(&problem, solver);
        }
        saamg_solver_destroy(solver);
        problem_free(&problem);
        model_free(&model);
    }
}

/* A frame with a brace from its first free node to its last, which are on different ranks. The
 * brace is the last element, and has no stiffness yet. */
static Model braced_frame(void)
{
    Model model = model_plane_frame(SMALL);
    int node = 0;
    while (model.fixed[3 * node])
        node++;
    model.cells[2 * model.elements] = node;
    model.cells[2 * model.elements++ + 1] = model.nodes - 1;
    return model;
}

static const Form pattern_forms[] = {
    {0}, {.part = PART_LOWER}, {.storage = BY_BSR}, {.storage = BY_ELEMENTS, .held = HELD_DELETED}};

TEST(a_stored_zero_may_turn_non_zero_and_back)
{
    for (int k = 0; k < LENGTH(pattern_forms); k++) {
        Model model = braced_frame();
        Problem problem = problem_create(&world, &model, pattern_forms[k]);
        saamg_solver *solver = team_solver(&world, problem.matrix, DEEP);
        int usual = problem_solve_with(&problem, solver);
        for (int step = 0; step < 6; step++) {
            check_label("form %d, step %d", k, step);
            model.young[model.elements - 1] = step % 2 ? 0 : model.young[0];
            problem_update(&problem);
            CHECK_AT_MOST(iterations_after(&problem, solver, step / 2), 2 * usual);
        }
        saamg_solver_destroy(solver);
        problem_free(&problem);
        model_free(&model);
    }
}

TEST(a_new_pattern_is_refused_and_the_old_values_stay)
{
    for (int k = 0; k < LENGTH(pattern_forms); k++) {
        check_label("form %d", k);
        Model model = braced_frame();
        model.young[--model.elements] = model.young[0];
        Problem problem = problem_create(&world, &model, pattern_forms[k]);
        saamg_solver *solver = team_solver(&world, problem.matrix, DEEP);
        int before = problem_solve_with(&problem, solver);

        Problem braced = problem;
        model.elements++;
        braced.whole = model_rows(&model, 0, model.nodes, false);
        CHECK_REFUSED(SAAMG_ERROR_MISMATCH, problem_give_entries(&braced));
        CHECK_MESSAGE("outside the pattern");
        int last = (int)problem.id[model.unknowns - 3];
        assert_true(message_holds("row %d", last) || message_holds("column %d", last));
        model_rows_free(&braced.whole);
        model.elements--;
        CHECK_EQUAL(problem_solve_with(&problem, solver), before);

        /* Fewer entries than at first are no new pattern. */
        model.elements--;
        problem_update(&problem);
        problem_solve_with(&problem, solver);
        saamg_solver_destroy(solver);
        problem_free(&problem);
        model_free(&model);
    }
}

/* The arrays must span several huge pages for any of them to be given up. */
TEST(expendable_rows_give_the_same_matrix)
{
    Model model = model_lbeam(20000 * world.size);
    double *products[2];
    int lost = 0, count = 0;
    for (int k = 0; k < 2; k++) {
        ModelRows rows = model_share(&model, world.rank, world.size);
        saamg_matrix *matrix;
        double *x = must_alloc(count = rows.count, sizeof *x);
        for (int i = 0; i < count; i++)
            x[i] = sin(rows.first + i);
        products[k] = must_alloc(count, sizeof *x);
        CHECK(saamg_matrix_create(world.context, count, 3, &matrix));
        CHECK(saamg_matrix_set_csr(matrix, k * SAAMG_EXPENDABLE, rows.offsets, rows.columns,
                                   rows.values));
        CHECK(saamg_matrix_multiply(matrix, x, products[k]));
        for (int i = 0; i < count; i++)
            lost += rows.columns[rows.offsets[i + 1] - 1] == 0;
        CHECK_EQUAL(lost > count / 10, k);
        saamg_matrix_destroy(matrix);
        model_rows_free(&rows);
        free(x);
    }
    assert_memory_equal(products[0], products[1], (size_t)count * sizeof **products);
    free(products[0]), free(products[1]);
    model_free(&model);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_way_solves_the_new_matrix),
        cmocka_unit_test(a_solve_refreshes_by_itself_and_holds_no_more_memory),
        cmocka_unit_test(a_hierarchy_is_kept_or_follows_the_matrix),
        cmocka_unit_test(supports_that_change_with_the_values_rebuild),
        cmocka_unit_test(a_stored_zero_may_turn_non_zero_and_back),
        cmocka_unit_test(a_new_pattern_is_refused_and_the_old_values_stay),
        cmocka_unit_test(expendable_rows_give_the_same_matrix),
    };
    return harness_run(argc, argv, tests, LENGTH(tests));
}
