/* A failure's advice is one that could help. */
// ranks: 1 2
#include "support/dense.h"
#include "support/harness.h"
#include "support/prng.h"
#include "support/problem.h"

#include <math.h>
#include <stdlib.h>

static int assemble_pair(double first_diagonal)
{
    saamg_matrix *matrix;
    CHECK(saamg_matrix_create(world.context, world.rank == 0 ? 2 : 0, 1, &matrix));
    if (world.rank == 0)
        CHECK(saamg_matrix_add_element(matrix, 0, 2, (int[]){0, 1},
                                       (double[]){first_diagonal, 1, 1, 2}));
    int status = saamg_matrix_assemble(matrix);
    saamg_matrix_destroy(matrix);
    return status;
}

TEST(multipliers_are_named_only_for_a_zero_diagonal)
{
    CHECK_REFUSED(SAAMG_ERROR_INDEFINITE, assemble_pair(0));
    CHECK_MESSAGE("multipliers");
    CHECK_REFUSED(SAAMG_ERROR_INDEFINITE, assemble_pair(-2));
    CHECK_MESSAGE("inverted elements");
    assert_false(message_holds("multipliers"));
}

static void scatter_moduli(Model *model, double decades)
{
    Prng prng = {1};
    for (int element = 0; element < model->elements; element++)
        model->young[element] *= pow(10, prng_uniform(&prng, -decades, 0));
}

TEST(more_iterations_are_advised_only_where_they_gain)
{
    for (int is_hopeless = 0; is_hopeless < 2; is_hopeless++) {
        Model model = is_hopeless ? model_box((const int[]){300, 1, 1}, (double[]){300, 1, 1}, 0.3)
                                  : model_lbeam(1000);
        Problem problem = problem_create(&world, &model, (Form){0});
        saamg_solver *solver =
            team_solver(&world, problem.matrix,
                        is_hopeless ? "method=jacobi max_iterations=200" : DEEP "max_iterations=8");
        CHECK_REFUSED(SAAMG_NOT_CONVERGED, saamg_solver_solve(solver, problem.f, problem.u));
        assert_true(message_holds("raise max_iterations") == !is_hopeless);
        assert_true(message_holds("not converging") == is_hopeless);
        saamg_solver_destroy(solver);
        problem_free(&problem);
        model_free(&model);
    }
}

TEST(a_kept_factor_is_computed_again_when_it_no_longer_serves)
{
    for (int is_asked_for = 0; is_asked_for < 2; is_asked_for++) {
        Model model = model_lbeam(2000);
        Problem problem = problem_create(&world, &model, (Form){0});
        saamg_solver *solver =
            team_solver(&world, problem.matrix, is_asked_for ? "method=direct" : "");
        assert_string_equal(word_of(solver, "method"), "direct");
        scatter_moduli(&model, 6);
        problem_update(&problem);
        CHECK(saamg_solver_update(solver, SAAMG_KEEP));
        CHECK_AT_MOST(problem_solve_with(&problem, solver), 50);
        assert_string_equal(word_of(solver, "recovery"), "rebuild");
        saamg_solver_destroy(solver);
        problem_free(&problem);
        model_free(&model);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(multipliers_are_named_only_for_a_zero_diagonal),
        cmocka_unit_test(more_iterations_are_advised_only_where_they_gain),
        cmocka_unit_test(a_kept_factor_is_computed_again_when_it_no_longer_serves),
    };
    return harness_run(argc, argv, tests, LENGTH(tests));
}
