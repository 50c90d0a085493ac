/* A caller who gives K alone gets its nodes and its coordinates found, and may go on as if each
 * unknown were a node. */
// ranks: 1 2
#include "api/solver.h"
#include "matrix/dilation.h"
#include "support/folder.h"
#include "support/harness.h"
#include "support/problem.h"
#include "support/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SMALL = 2000 };

typedef struct Named {
    const char *name;
    Form form;
} Named;

static const Named forms[] = {
    {"clean rows", {0}},
    {"rows cut within nodes", {.cuts_nodes = true, .held = HELD_UNIT}},
    {"a deleted triangle",
     {.part = PART_LOWER, .format = SAAMG_ONE_BASED, .held = HELD_DELETED, .cuts_nodes = true}},
    {"no zeros", {.rows = ROWS_WITHOUT_ZEROS, .part = PART_UPPER, .split = SPLIT_FIRST_EMPTY}},
    {"untidy rows", {.rows = ROWS_UNTIDY, .held = HELD_PRESCRIBED}},
    {"a diagonal apart", {.part = PART_UPPER, .held = HELD_DELETED, .diagonal_apart = true}},
    {"upper blocks", {.storage = BY_BSR, .part = PART_UPPER}},
    {"shared borders",
     {.format = SAAMG_LOCAL_COLUMNS, .share = SHARE_BORDERS, .held = HELD_UNIT_ROWS}},
    {"elements", {.storage = BY_ELEMENTS, .held = HELD_PENALTY, .penalty = 1e12, .own_ids = true}},
    {"triplets", {.storage = BY_TRIPLETS, .held = HELD_DELETED}},
    {"one component after another", {.order = ORDER_COMPONENT_MAJOR}},
};

static Problem bare_problem(const Model *model, Form form)
{
    form.is_bare = true;
    return problem_create(&world, model, form);
}

/* Supports that keep their rows may join any node. */
static void check_components(const Problem *problem)
{
    const Unknowns *found = &problem->matrix->space.unknowns;
    int block = problem->model->block;
    CHECK_EQUAL(found->block, block);
    for (int k = 0; k < problem->count; k++)
        if (!problem->model->fixed[problem->unknown[k]])
            CHECK_EQUAL(found->component ? found->component[k] : k % block,
                        problem->unknown[k] % block);
}

static int iterations_with(Problem *problem, const char *settings, const char *modes)
{
    saamg_solver *solver = team_solver(&world, problem->matrix, settings);
    assert_string_equal(word_of(solver, "near_nullspace"), modes);
    int iterations = problem_solve_with(problem, solver);
    if (iterations < 50)
        assert_string_equal(word_of(solver, "advice"), "none");
    saamg_solver_destroy(solver);
    return iterations;
}

/* Frees the model. */
static void check_as_with_coordinates(Model model, Form form, const char *settings)
{
    check_label("%s with \"%s\"", model.name, settings);
    Problem told = problem_create(&world, &model, form), bare = bare_problem(&model, form);
    check_components(&bare);
    CHECK_AT_MOST(iterations_with(&bare, settings, "recovered"),
                  1.3 * iterations_with(&told, settings, "rigid_body") + 2);
    problem_free(&bare);
    problem_free(&told);
    model_free(&model);
}

TEST(nodes_are_found_in_any_form)
{
    Model models[] = {model_dam(SMALL), model_beam2d(SMALL), model_frame(SMALL)};
    for (int m = 0; m < LENGTH(models); m++) {
        for (int k = 0; k < LENGTH(forms) - (models[m].block == 6); k++) {
            check_label("%s as %s", models[m].name, forms[k].name);
            Problem problem = bare_problem(&models[m], forms[k].form);
            check_components(&problem);
            if (k == 0)
                assert_null(problem.matrix->space.unknowns.node);
            if (models[m].block == 2)
                CHECK_AT_MOST(iterations_with(&problem, "method=amg", "recovered"), 25);
            problem_free(&problem);
        }
        model_free(&models[m]);
    }
}

TEST(nodes_of_three_and_of_six_are_told_apart)
{
    Model model = model_ribbed_box(2 * SMALL);
    Problem problem = bare_problem(&model, (Form){.held = HELD_DELETED});
    check_components(&problem);
    problem_free(&problem);
    model_free(&model);
}

TEST(rollers_are_found_in_a_grid_without_its_zeros)
{
    Model model = model_box((int[]){12, 7, 7}, (double[]){12, 7, 7}, 0.3);
    for (int node = 0; node < model.nodes; node++)
        model.fixed[3 * node + 1] |= model.xyz[3 * node + 1] == 0;
    Problem problem =
        bare_problem(&model, (Form){.held = HELD_DELETED, .rows = ROWS_WITHOUT_ZEROS});
    check_components(&problem);
    problem_free(&problem);
    model_free(&model);
}

TEST(fields_are_left_alone)
{
    Model models[] = {model_poisson(1728), model_fields(SMALL, 3)};
    for (int m = 0; m < LENGTH(models); m++) {
        Problem problem = bare_problem(&models[m], (Form){.part = PART_LOWER});
        check_components(&problem);
        iterations_with(&problem, "method=amg", "constants");
        problem_free(&problem);
        model_free(&models[m]);
    }
}

/* The largest force on x at a unit diagonal, over the largest of x. It leaves out the spring. */
static double largest_force(const Matrix *l, double *x)
{
    double *y = must_alloc(matrix_dofs(l), sizeof *y), most = 0, springs = 0;
    CHECK(matrix_multiply(l, WHOLE, NULL, x, y));
    for (int dof = 0; dof < matrix_dofs(l); dof++) {
        double force = fabs(y[dof] / matrix_diagonal(l, dof));
        springs += force > 0.49 * fabs(x[dof]) && force > 1e-3;
        most = force > 0.49 * fabs(x[dof]) ? most : fmax(most, force);
    }
    CHECK_AT_MOST(team_sum(&world, springs), 3);
    free(y);
    return team_max(&world, most) / team_max(&world, reference_largest((int)matrix_dofs(l), x));
}

TEST(the_dilation_frees_translations_and_without_supports_the_coordinates)
{
    Model model = model_dam(2 * SMALL);
    for (int is_free = 0; is_free < 2; is_free++) {
        Problem problem = problem_create(&world, &model, (Form){0});
        const System *system = &problem.matrix->system;
        Pool pool = {system->comm->env};
        Dilation l;
        double *x = must_alloc(system_extent(system), sizeof *x);
        CHECK(dilation_create(&l, &pool, system, (Aid){1, 0}));
        for (int k = 0; k < problem.count; k++)
            x[k] = l.system.supports.constrained[k] ? 0
                   : is_free                        ? 1 + model.xyz[problem.unknown[k]]
                                                    : 1 + k % 3;
        CHECK_AT_MOST(largest_force(&l.system.matrix, x), is_free ? 1e-12 : 1e-4);
        free(x);
        pool_release(&pool);
        problem_free(&problem);
        memset(model.fixed, 0, (size_t)model.unknowns * sizeof *model.fixed);
    }
    model_free(&model);
}

TEST(recovered_coordinates_serve_as_given_ones)
{
    Form deleted = {.held = HELD_DELETED, .part = PART_UPPER};
    check_as_with_coordinates(model_dam(2 * SMALL), deleted, "method=amg");
    check_as_with_coordinates(model_lbeam(2 * SMALL), (Form){0}, "method=amg threads=2");
    check_as_with_coordinates(model_frame(2 * SMALL), deleted, "method=amg");
    if (HAVE_OPENCL)
        check_as_with_coordinates(model_lbeam(2 * SMALL), (Form){.prepared = "backend=opencl"},
                                  "method=amg backend=opencl");
}

TEST(members_give_their_true_lengths)
{
    Model model = model_frame(SMALL);
    Problem problem = bare_problem(&model, (Form){0});
    saamg_solver *solver = team_solver(&world, problem.matrix, "method=amg reorder=never");
    const double *x = solver_inside(solver)->setup.recovered.xyz;
    int last = problem.count / 6 - 1;
    const double *given = model.xyz + problem.unknown[0] / 2;
    for (int k = 0; k < 3 * last; k++)
        if (!model.fixed[problem.unknown[k / 3 * 6]])
            CHECK_NEAR(x[k] - x[3 * last + k % 3], given[k] - given[3 * last + k % 3], 0.01);
    saamg_solver_destroy(solver);
    problem_free(&problem);
    model_free(&model);
}

/* The second level has the vertices, with three unknowns each. */
TEST(recovered_coordinates_show_mid_side_nodes)
{
    Model model = model_quadratic(model_box((int[]){12, 3, 3}, (double[]){4, 1, 1}, 0.3));
    Problem problem = bare_problem(&model, (Form){0});
    saamg_solver *solver = team_solver(&world, problem.matrix, "method=amg");
    CHECK_EQUAL(figure_at(saamg_solver_statistics(solver), "level_block", 1), 3);
    CHECK_AT_MOST(problem_solve_with(&problem, solver), 30);
    saamg_solver_destroy(solver);
    problem_free(&problem);
    model_free(&model);
}

TEST(they_outlast_new_values_and_give_the_same_bits_again)
{
    Model model = model_beam2d(SMALL);
    Problem problem = bare_problem(&model, (Form){.cuts_nodes = true});
    saamg_solver *solver = team_solver(&world, problem.matrix, "method=amg");
    int first = problem_solve_with(&problem, solver);
    for (int element = 0; element < model.elements; element++)
        model.young[element] *= 2 + sin(element);
    problem_update(&problem);
    CHECK_AT_MOST(problem_solve_with(&problem, solver), 1.3 * first + 2);
    assert_string_equal(word_of(solver, "near_nullspace"), "recovered");

    CHECK(saamg_solver_update(solver, SAAMG_REBUILD));
    problem_solve_with(&problem, solver);
    double *rebuilt = must_copy(problem.u, problem.count, sizeof *rebuilt);
    iterations_with(&problem, "method=amg", "recovered");
    assert_memory_equal(problem.u, rebuilt, (size_t)problem.count * sizeof *rebuilt);
    iterations_with(&problem, "method=direct", "constants");
    CHECK(saamg_write_system(problem.matrix, ".", 1, problem.f));
    assert_null(folder_get("xyz.mtx"));
    free(rebuilt);
    saamg_solver_destroy(solver);
    problem_free(&problem);
    model_free(&model);
}

TEST(the_caller_still_speaks_of_single_unknowns)
{
    Model model = model_beam2d(SMALL);
    Problem problem = bare_problem(&model, (Form){.held = HELD_DELETED, .cuts_nodes = true});
    int count = problem.count;
    double *points = must_alloc(count, 3 * sizeof *points);
    CHECK_REFUSED(SAAMG_ERROR_ARGUMENT,
                  saamg_matrix_set_node_coordinates(problem.matrix, 0, 2, 0, NULL, NULL));
    CHECK(saamg_matrix_set_coordinates(problem.matrix, 3, points));
    iterations_with(&problem, "method=amg", "recovered");

    for (int k = 0; k < 2 * count; k++)
        points[k] = model.xyz[problem.unknown[k / 2] / 2 * 2 + k % 2];
    CHECK(saamg_matrix_set_coordinates(problem.matrix, 2, points));
    CHECK_AT_MOST(iterations_with(&problem, "method=amg", "rigid_body"), 25);

    double *modes = must_alloc(model.unknowns, 3 * sizeof *modes);
    model_modes(&model, 0, model.nodes, modes);
    for (int k = 0; k < 3 * count; k++)
        points[k] = modes[k / count * model.unknowns + problem.unknown[k % count]];
    CHECK(saamg_matrix_set_near_nullspace(problem.matrix, 3, points));
    CHECK_AT_MOST(iterations_with(&problem, "method=amg", "given"), 25);
    free(modes);
    free(points);
    problem_free(&problem);
    model_free(&model);
}

/* The refused entries have already shown their nodes. */
TEST(supports_that_came_first_outlast_refused_entries)
{
    Model model = model_beam2d(SMALL);
    Form form = {.held = HELD_PRESCRIBED, .settlement = 1e-4, .cuts_nodes = true};
    Problem problem = bare_problem(&model, form);
    saamg_matrix_destroy(problem.matrix);
    CHECK(saamg_matrix_create(world.context, problem.count, 1, &problem.matrix));
    problem_restate(&problem);
    problem.whole.values[1] = NAN;
    CHECK_REFUSED(SAAMG_ERROR_INPUT, problem_give_entries(&problem));
    CHECK_EQUAL(problem.matrix->space.unknowns.block, 1);
    model_rows_free(&problem.whole);
    problem.whole = model_rows(&model, 0, model.nodes, false);
    CHECK(problem_give_entries(&problem));
    iterations_with(&problem, "method=amg", "recovered");

    double *reactions = must_alloc(problem.count, sizeof *reactions), excess = 0;
    CHECK(saamg_matrix_reactions(problem.matrix, problem.f, problem.u, reactions));
    for (int k = 0; k < problem.count; k++)
        excess += reactions[k] + problem.f[k];
    CHECK_NEAR(team_sum(&world, excess), 0, 1e-5 * reference_largest(model.unknowns, model.load));
    free(reactions);
    problem_free(&problem);
    model_free(&model);
}

TEST(constraints_that_came_first_follow_the_nodes)
{
    Model model = model_beam2d(SMALL);
    Problem problem = bare_problem(&model, (Form){.held = HELD_DELETED});
    int held = problem.count - 1, offsets[] = {0, 1};
    saamg_matrix_destroy(problem.matrix);
    CHECK(saamg_matrix_create(world.context, problem.count, 1, &problem.matrix));
    CHECK(saamg_matrix_set_constraints(problem.matrix, SAAMG_LOCAL_COLUMNS, 1, offsets, &held,
                                       &(double){1}));
    CHECK(saamg_matrix_set_gaps(problem.matrix, &(double){1e-3}));
    CHECK(problem_give_entries(&problem));
    saamg_solver *solver = team_solver(&world, problem.matrix, "method=amg");
    assert_string_equal(word_of(solver, "near_nullspace"), "recovered");
    CHECK(saamg_solver_solve(solver, problem.f, problem.u));
    CHECK_NEAR(problem.u[held], 1e-3, 1e-15);
    saamg_solver_destroy(solver);
    problem_free(&problem);
    model_free(&model);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nodes_are_found_in_any_form),
        cmocka_unit_test(nodes_of_three_and_of_six_are_told_apart),
        cmocka_unit_test(rollers_are_found_in_a_grid_without_its_zeros),
        cmocka_unit_test(fields_are_left_alone),
        cmocka_unit_test(the_dilation_frees_translations_and_without_supports_the_coordinates),
        cmocka_unit_test(recovered_coordinates_serve_as_given_ones),
        cmocka_unit_test(members_give_their_true_lengths),
        cmocka_unit_test(recovered_coordinates_show_mid_side_nodes),
        IN_A_FOLDER(they_outlast_new_values_and_give_the_same_bits_again),
        cmocka_unit_test(the_caller_still_speaks_of_single_unknowns),
        cmocka_unit_test(supports_that_came_first_outlast_refused_entries),
        cmocka_unit_test(constraints_that_came_first_follow_the_nodes),
    };
    return harness_run(argc, argv, tests, LENGTH(tests));
}
