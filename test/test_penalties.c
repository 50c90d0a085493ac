/* Penalties whose loads dwarf all others, and real unknowns that look like penalties. */
// ranks: 1 2
#include "support/dense.h"
#include "support/harness.h"
#include "support/problem.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const methods[] = {"", DEEP, DEEP "threads=2",
                                      "method=jacobi max_iterations=9999", DEEP "backend=opencl"};

static Model cantilever(void)
{
    return model_box((const int[]){10, 2, 2}, (const double[]){5, 1, 1}, 0.3);
}

static double diagonal_of(const Dense *dense, int row)
{
    return dense->k[row * dense->order + row];
}

static void clamp(Dense *dense)
{
    for (int row = 0; row < dense->order; row++)
        if (dense->model->fixed[row])
            dense_zero_row(dense, row);
}

/* Frees the system. `held` is the statistic. */
static void check_every_method(Dense *dense, int held, double tolerance)
{
    double *exact = dense_solve(dense), *u = must_alloc(dense->count, sizeof *u);
    saamg_matrix *matrix = NULL;
    dense_give(dense, dense->model->block > 1, &matrix);
    for (int k = 0; k < LENGTH(methods) - (BACKENDS == 1); k++) {
        check_label("\"%s\"", methods[k]);
        saamg_solver *solver = team_solver(&world, matrix, methods[k]);
        CHECK(saamg_solver_solve(solver, dense->f + dense->first, u));
        CHECK_AT_MOST(dense_error(dense, u, exact), tolerance);
        CHECK_EQUAL(figure_of(solver, "held_unknowns"), held);
        saamg_solver_destroy(solver);
    }
    saamg_matrix_destroy(matrix);
    free(u);
    free(exact);
    dense_free(dense);
}

TEST(supports_that_settle_cost_no_accuracy_and_few_iterations)
{
    Model model = model_lbeam(1500);
    Problem clean = problem_create(&world, &model, (Form){.settlement = 1e-4});
    int iterations = problem_solve(&clean, "", 2);
    problem_free(&clean);
    for (int power = 2; power <= 10; power += 2) {
        double penalty = pow(10, power);
        check_label("penalty %g", penalty);
        Dense dense = dense_create(&model);
        for (int row = 0; row < dense.order; row++)
            if (model.fixed[row])
                dense_add_penalty(&dense, penalty * diagonal_of(&dense, row), 1, &row,
                                  (double[]){1}, row % 3 == 2 ? 1e-4 : 0);
        double *exact = dense_solve(&dense), *u = must_alloc(dense.count, sizeof *u);
        saamg_matrix *matrix = NULL;
        dense_give(&dense, true, &matrix);
        saamg_solver *solver = team_solver(&world, matrix, DEEP);
        CHECK(saamg_solver_solve(solver, dense.f + dense.first, u));
        CHECK_AT_MOST(dense_error(&dense, u, exact), 1e-5);
        CHECK_AT_MOST(figure_of(solver, "iterations"), 1.3 * iterations + 2);
        saamg_solver_destroy(solver);
        saamg_matrix_destroy(matrix);
        free(u);
        free(exact);
        dense_free(&dense);
    }
    model_free(&model);
}

TEST(an_inclined_support_that_moves)
{
    Model model = cantilever();
    Dense dense = dense_create(&model);
    clamp(&dense);
    double stiffness = 1e6 * diagonal_of(&dense, dense.order / 2);
    for (int node = model.nodes - 9; node < model.nodes; node++)
        dense_add_penalty(&dense, stiffness, 2, (int[]){3 * node + 1, 3 * node + 2},
                          (double[]){0.6, 0.8}, 1e-3);
    check_every_method(&dense, 27, 1e-4);
    model_free(&model);
}

/* The ties shorten the beam, and its bending must still be right. */
static Dense press_fit(const Model *model)
{
    Dense dense = dense_create(model);
    clamp(&dense);
    double stiffness = 1e7 * diagonal_of(&dense, dense.order / 2);
    for (int node = 45; node < 54; node++)
        dense_add_penalty(&dense, stiffness, 2, (int[]){3 * node, 3 * (node + 9)},
                          (double[]){1, -1}, 1e-5);
    return dense;
}

TEST(ties_with_a_gap)
{
    Model model = cantilever();
    Dense dense = press_fit(&model);
    check_every_method(&dense, 27, 1e-4);
    model_free(&model);
}

/* Scaled by its rows' sums, the diagonal no longer shows the ties. */
TEST(ties_with_a_gap_behind_a_scaling)
{
    Model model = cantilever();
    Dense dense = press_fit(&model);
    double *scale = must_alloc(dense.order, sizeof *scale);
    for (int row = 0; row < dense.order; row++) {
        double sum = 0;
        for (int column = 0; column < dense.order; column++)
            sum += fabs(dense.k[row * dense.order + column]);
        scale[row] = 1 / sqrt(sum);
    }
    dense_scale(&dense, scale);
    check_every_method(&dense, 27, 1e-4);
    free(scale);
    model_free(&model);
}

/* The guess is the last step's answer. It meets the supports, which make nearly all the load. */
TEST(a_first_guess_that_only_meets_the_settlement)
{
    Model model = cantilever();
    Dense dense = dense_create(&model);
    for (int row = 0; row < dense.order; row++)
        if (model.fixed[row])
            dense_add_penalty(&dense, 1e6 * diagonal_of(&dense, row), 1, &row, (double[]){1},
                              row % 3 == 2 ? 1e-3 : 0);
    double *before = dense_solve(&dense), *u = must_alloc(dense.count, sizeof *u);
    for (int row = 0; row < dense.order; row++)
        dense.f[row] += model.load[row];
    double *exact = dense_solve(&dense);
    assert_true(dense_error(&dense, before + dense.first, exact) > 1e-3);
    saamg_matrix *matrix = NULL;
    dense_give(&dense, true, &matrix);
    for (int k = 0; k < LENGTH(methods) - (BACKENDS == 1); k++) {
        check_label("\"%s\"", methods[k]);
        saamg_solver *solver = team_solver(&world, matrix, methods[k]);
        CHECK(saamg_solver_set_option(solver, "first_guess", "given"));
        memcpy(u, before + dense.first, dense.count * sizeof *u);
        CHECK(saamg_solver_solve(solver, dense.f + dense.first, u));
        CHECK_AT_MOST(dense_error(&dense, u, exact), 1e-4);
        saamg_solver_destroy(solver);
    }
    saamg_matrix_destroy(matrix);
    free(exact);
    free(before);
    free(u);
    dense_free(&dense);
    model_free(&model);
}

TEST(ties_too_stiff_for_doubles_are_named)
{
    Model model = cantilever();
    Dense dense = dense_create(&model);
    clamp(&dense);
    dense_add_penalty(&dense, 1e12 * diagonal_of(&dense, 150), 2, (int[]){152, 179},
                      (double[]){1, -1}, 1e-5);
    saamg_matrix *matrix = NULL;
    dense_give(&dense, true, &matrix);
    saamg_solver *solver = team_solver(&world, matrix, "method=direct");
    assert_int_not_equal(saamg_solver_solve(solver, dense.f + dense.first, dense.f), SAAMG_OK);
    assert_true(message_holds("penalties") || message_holds("penalty"));
    assert_false(message_holds("loose body") || message_holds("method=direct"));
    saamg_solver_destroy(solver);
    saamg_matrix_destroy(matrix);
    dense_free(&dense);
    model_free(&model);
}

/* Unknowns that springs will join; none has an element. */
static Model loose_unknowns(int count)
{
    Model model = model_blank(1, 1, 2, count, 0);
    model.stiffness = model_diffusion_stiffness;
    return model;
}

static void add_spring(Dense *dense, double stiffness, int from, int to, double lever)
{
    dense_add_penalty(dense, stiffness, from < 0 ? 1 : 2, (int[]){to, from}, (double[]){1, -lever},
                      0);
}

/* A rigid raft turns on springs. In small units its row's entries vanish beside its diagonal. */
TEST(a_rigid_bodys_rotation_is_no_support_in_any_unit)
{
    enum { SPRINGS = 200 };
    Model model = loose_unknowns(SPRINGS + 1);
    for (int power = -6; power <= 12; power += 6) {
        double unit = pow(10, power);
        check_label("lengths times %g", unit);
        Dense dense = dense_create(&model);
        for (int k = 0; k < SPRINGS; k++) {
            add_spring(&dense, 1, -1, k, 0);
            add_spring(&dense, 1, SPRINGS, k, unit * (k - 99.5) / SPRINGS);
        }
        dense.f[SPRINGS] = unit;
        check_every_method(&dense, 0, 1e-6);
    }
    model_free(&model);
}

TEST(a_node_between_penalties_follows_them)
{
    Model model = loose_unknowns(3);
    Dense dense = dense_create(&model);
    dense_add_penalty(&dense, 1e20, 1, (int[]){0}, (double[]){1}, 1);
    dense_add_penalty(&dense, 1e20, 1, (int[]){2}, (double[]){1}, 3);
    add_spring(&dense, 1, 0, 1, 1);
    add_spring(&dense, 1, 2, 1, 1);
    check_every_method(&dense, 2, 1e-12);
    model_free(&model);
}

/* Scaled like this, the soft node between a stiff one and the ground passes every local test. */
TEST(a_wrong_guess_of_a_support_costs_only_time)
{
    Model model = loose_unknowns(3);
    Dense dense = dense_create(&model);
    add_spring(&dense, 1, -1, 0, 0);
    add_spring(&dense, 1, 0, 1, 1);
    add_spring(&dense, 1e9, 1, 2, 1);
    dense.f[2] = 1;
    dense_scale(&dense, (double[]){1e10, 1, 1});
    check_every_method(&dense, 1, 1e-4);
    model_free(&model);
}

/* The rounding of a sum grows with its terms, and must not pass for stagnation. */
TEST(a_node_with_very_many_neighbours)
{
    enum { SPOKES = 12000 };
    int count = world.rank == 0 ? SPOKES + 1 : 0;
    double *u = must_alloc(count, sizeof *u), stiff = 1e7 / 3;
    saamg_matrix *matrix;
    CHECK(saamg_matrix_create(world.context, count, 1, &matrix));
    for (int k = 0; k + 1 < count; k++)
        CHECK(saamg_matrix_add_element(matrix, 0, 2, (int[]){k, SPOKES},
                                       (double[]){stiff + 1, -stiff, -stiff, stiff}));
    CHECK(saamg_matrix_assemble(matrix));
    saamg_solver *solver = team_solver(&world, matrix, "rtol=1e-12");
    for (int k = 0; k < count; k++)
        u[k] = k == SPOKES ? SPOKES : 0;
    CHECK(saamg_solver_solve(solver, u, u));
    assert_string_equal(word_of(solver, "reason"), "rounding_limit");
    for (int k = 0; k < count; k++)
        CHECK_NEAR(u[k], 1, 1e-4);
    saamg_solver_destroy(solver);
    saamg_matrix_destroy(matrix);
    free(u);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(supports_that_settle_cost_no_accuracy_and_few_iterations),
        cmocka_unit_test(an_inclined_support_that_moves),
        cmocka_unit_test(ties_with_a_gap),
        cmocka_unit_test(ties_with_a_gap_behind_a_scaling),
        cmocka_unit_test(a_first_guess_that_only_meets_the_settlement),
        cmocka_unit_test(ties_too_stiff_for_doubles_are_named),
        cmocka_unit_test(a_rigid_bodys_rotation_is_no_support_in_any_unit),
        cmocka_unit_test(a_node_between_penalties_follows_them),
        cmocka_unit_test(a_wrong_guess_of_a_support_costs_only_time),
        cmocka_unit_test(a_node_with_very_many_neighbours),
    };
    return harness_run(argc, argv, tests, LENGTH(tests));
}
