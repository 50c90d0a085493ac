/* Loose bodies whose numbers have been rounded, and what must not be taken for one. */
// ranks: 1 2
#include "support/dense.h"
#include "support/harness.h"
#include "support/prng.h"
#include "support/problem.h"
#include "support/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const methods[] = {"method=direct", DEEP, "method=jacobi max_iterations=9999",
                                      DEEP "threads=2", DEEP "backend=opencl"};
#define METHODS (LENGTH(methods) - (BACKENDS == 1))

static Model distorted_box(int seed)
{
    Model model = model_box((const int[]){8, 3, 3}, (const double[]){2, 1, 1}, 0.3);
    Prng prng = {seed};
    for (int k = 0; k < 3 * model.nodes && seed; k++)
        model.xyz[k] += prng_uniform(&prng, -0.03, 0.03);
    return model;
}

/* Makes the load that of bending the body, which is balanced. */
static void bend(Dense *dense)
{
    int n = dense->order;
    double *x = must_alloc(n, sizeof *x);
    for (int row = 2; row < n; row += 3)
        x[row] = 1e-3 * dense->model->xyz[row - 2] * dense->model->xyz[row - 2];
    for (int row = 0; row < n; row++)
        dense->f[row] = reference_dot(n, &dense->k[row * n], x);
    free(x);
}

TEST(a_balanced_load_is_solved_at_any_number_of_digits)
{
    for (int digits = 6; digits <= 12; digits++) {
        Model model = distorted_box(digits == 9 ? 0 : digits);
        Dense dense = dense_create(&model);
        double *u = must_alloc(dense.count, sizeof *u);
        bend(&dense);
        dense_round(&dense, digits);
        saamg_matrix *matrix = NULL;
        dense_give(&dense, digits != 8, &matrix);
        for (int k = 0; k < (digits == 7 ? METHODS : 3); k++) {
            check_label("%d digits with \"%s\"", digits, methods[k]);
            saamg_solver *solver = team_solver(&world, matrix, methods[k]);
            CHECK(saamg_solver_solve(solver, dense.f + dense.first, u));
            double residual = dense_residual(&dense, u);
            CHECK_AT_MOST(residual, fmax(1e-8, pow(10, 2 - digits)));
            CHECK_NEAR(figure_of(solver, "residual"), residual, 0.1 * residual + 1e-10);
            if (digits <= 7)
                CHECK_EQUAL(figure_of(solver, "singular"), 1);
            saamg_solver_destroy(solver);
        }
        saamg_matrix_destroy(matrix);
        free(u);
        dense_free(&dense);
        model_free(&model);
    }
}

/* Rounding leaves the body a little stiffness of either sign, and one of two ends must follow. */
TEST(forgotten_supports_are_named_or_advised_on)
{
    int advised = 0;
    for (int k = 0; k < 8; k++) {
        Model model = distorted_box(k + 1);
        Dense dense = dense_create(&model);
        double *u = must_alloc(dense.count, sizeof *u);
        for (int row = 0; row < dense.order; row++)
            dense.k[row * dense.order + row] *= 1 + (k >= 4) * 1e-9;
        dense_round(&dense, 9);
        saamg_matrix *matrix = NULL;
        dense_give(&dense, k % 2, &matrix);
        check_label("model %d", k);
        saamg_solver *solver = team_solver(&world, matrix, methods[k / 2 % 2]);
        int status = saamg_solver_solve(solver, dense.f + dense.first, u);
        if (status == SAAMG_OK) {
            assert_non_null(strstr(word_of(solver, "advice"), "rigid motion"));
            advised++;
        } else {
            CHECK_MESSAGE("loose body");
            assert_int_equal(status, SAAMG_ERROR_SINGULAR);
        }
        saamg_solver_destroy(solver);
        saamg_matrix_destroy(matrix);
        free(u);
        dense_free(&dense);
        model_free(&model);
    }
    assert_in_range(advised, 4, 7);
}

/* The load of a tie's gap dwarfs the beam's own, which nothing carries. */
TEST(a_gap_does_not_hide_an_unbalanced_load)
{
    Model model = distorted_box(1);
    Dense dense = dense_create(&model);
    dense_add_penalty(&dense, 1e4 * dense.k[0], 2, (int[]){150, 198}, (double[]){1, -1}, 1e-3);
    double *u = must_alloc(dense.count, sizeof *u);
    saamg_matrix *matrix = NULL;
    dense_give(&dense, true, &matrix);
    for (int k = 0; k < 2; k++) {
        saamg_solver *solver = team_solver(&world, matrix, methods[k]);
        assert_int_equal(saamg_solver_solve(solver, dense.f + dense.first, u),
                         SAAMG_ERROR_SINGULAR);
        saamg_solver_destroy(solver);
    }
    saamg_matrix_destroy(matrix);
    free(u);
    dense_free(&dense);
    model_free(&model);
}

static Model chain_of_beams(int beams)
{
    Model model = model_blank(3, 6, 2, beams + 1, beams);
    for (int node = 0; node <= beams; node++)
        model.xyz[3 * node] = node;
    for (int k = 0; k < beams; k++) {
        model.cells[2 * k] = k;
        model.cells[2 * k + 1] = k + 1;
        model.young[k] = 200e9;
    }
    memset(model.fixed, true, 6);
    model.load[6 * beams + 1] = 1;
    model.radius = 0.1;
    model.poisson = 0.3;
    model.stiffness = model_member_stiffness;
    return model;
}

TEST(a_slender_cantilever_is_no_loose_body)
{
    const int lengths[] = {300, 5000};
    for (int k = 0; k < LENGTH(lengths); k++) {
        Model model = chain_of_beams(lengths[k]);
        Problem problem = problem_create(&world, &model, (Form){0});
        saamg_solver *solver = team_solver(&world, problem.matrix, "");
        int status = saamg_solver_solve(solver, problem.f, problem.u);
        assert_int_equal(status, k == 0 ? SAAMG_OK : SAAMG_ERROR_SINGULAR);
        assert_true(message_holds("slender") == (k == 1));
        assert_false(message_holds("loose body"));
        assert_string_equal(word_of(solver, "advice"), "none");
        saamg_solver_destroy(solver);
        problem_free(&problem);
        model_free(&model);
    }
}

/* The least λ of K x = λ diag(K) x, by inverse iteration from the load. */
static double lowest_eigenvalue(Dense dense)
{
    int n = dense.order;
    double quotient = 0;
    dense.f = must_copy(dense.f, n, sizeof *dense.f);
    for (int step = 0; step < 8; step++) {
        double *x = dense_solve(&dense), work = reference_dot(n, x, dense.f);
        for (int row = 0; row < n; row++)
            dense.f[row] = dense.k[row * n + row] * x[row];
        quotient = work / reference_dot(n, x, dense.f);
        free(x);
    }
    free(dense.f);
    return quotient;
}

TEST(a_shift_just_past_an_eigenvalue_is_indefinite)
{
    Model model = chain_of_beams(50);
    Dense dense = dense_create(&model);
    for (int row = 0; row < 6; row++)
        dense_zero_row(&dense, row);
    double shift = 1.01 * lowest_eigenvalue(dense);
    CHECK_AT_MOST(0.01 * shift, 1e-8);
    for (int row = 0; row < dense.order; row++)
        dense.k[row * dense.order + row] *= 1 - shift;
    saamg_matrix *matrix = NULL;
    dense_give(&dense, true, &matrix);
    for (int k = 0; k < 3; k++) {
        check_label("\"%s\"", methods[k]);
        double *u = must_alloc(dense.count, sizeof *u);
        saamg_solver *solver = team_solver(&world, matrix, methods[k]);
        CHECK_REFUSED(SAAMG_ERROR_INDEFINITE, saamg_solver_solve(solver, dense.f + dense.first, u));
        CHECK_MESSAGE("not positive definite");
        saamg_solver_destroy(solver);
        free(u);
    }
    saamg_matrix_destroy(matrix);
    dense_free(&dense);
    model_free(&model);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_balanced_load_is_solved_at_any_number_of_digits),
        cmocka_unit_test(forgotten_supports_are_named_or_advised_on),
        cmocka_unit_test(a_gap_does_not_hide_an_unbalanced_load),
        cmocka_unit_test(a_slender_cantilever_is_no_loose_body),
        cmocka_unit_test(a_shift_just_past_an_eigenvalue_is_indefinite),
    };
    return harness_run(argc, argv, tests, LENGTH(tests));
}
