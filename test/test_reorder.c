/* A badly numbered system is solved as well as an ordered one, and the caller sees no change. */
// ranks: 1 2 3
#include "api/decomposition.h"
#include "matrix/quality.h"
#include "support/harness.h"
#include "support/problem.h"
#include "support/reference.h"
#include "support/renumber.h"

#include <math.h>
#include <stdlib.h>

#define TIGHT "method=amg rtol=1e-10 "

typedef struct Outcome {
    double reordered, iterations, halo, imbalance;
    double *u; /* the whole model's */
} Outcome;

static Outcome solve_with(Problem *problem, saamg_solver *solver)
{
    CHECK(saamg_solver_solve(solver, problem->f, problem->u));
    CHECK_AT_MOST(problem_residual(problem, problem->u), 1e-7);
    return (Outcome){figure_of(solver, "reordered"), figure_of(solver, "iterations"),
                     figure_of(solver, "halo_nodes"), figure_of(solver, "imbalance"),
                     problem_gather_motion(problem, problem->u)};
}

static Outcome solve(const Model *model, Form form, const char *settings)
{
    Problem problem = problem_create(&world, model, form);
    saamg_solver *solver = team_solver(&world, problem.matrix, settings);
    Outcome outcome = solve_with(&problem, solver);
    saamg_solver_destroy(solver);
    problem_free(&problem);
    return outcome;
}

TEST(a_random_order_does_as_well_as_a_good_one)
{
    Model models[] = {model_lbeam(6000), model_beam2d(6000), model_poisson(3000)};
    for (int m = 0; m < LENGTH(models); m++) {
        Model *model = &models[m];
        Form form = {.split = m == 1 ? SPLIT_FIRST_EMPTY : SPLIT_EVEN};
        check_label("%s", model->name);
        Outcome good = solve(model, form, TIGHT);
        int *number = model_shuffle(model, 1), b = model->block;
        Outcome random = solve(model, form, TIGHT);
        CHECK_EQUAL(good.reordered, 0);
        CHECK_EQUAL(random.reordered, 1);
        CHECK_NEAR(random.imbalance, good.imbalance, 0.01);
        CHECK_AT_MOST(random.iterations, 1.3 * good.iterations);
        CHECK_AT_MOST(random.halo, 2.5 * good.halo); /* the field comes without coordinates */
        double size = reference_largest(model->unknowns, good.u);
        for (int k = 0; k < model->unknowns; k++)
            CHECK_NEAR(random.u[number[k / b] * b + k % b], good.u[k], 1e-7 * size);
        free(number);
        free(good.u);
        free(random.u);
        model_free(model);
    }
}

static Model random_beam(void)
{
    Model model = model_beam2d(3600);
    free(model_shuffle(&model, 2));
    return model;
}

TEST(reorder_never_moves_nothing)
{
    Model model = random_beam();
    Outcome outcome = solve(&model, (Form){0}, "reorder=never");
    CHECK_EQUAL(outcome.reordered, 0);
    CHECK_AT_LEAST(outcome.halo, 0.7 * model.nodes * (world.size - 1));
    free(outcome.u);
    model_free(&model);
}

TEST(every_form_is_solved_in_the_callers_layout)
{
    const Form forms[] = {
        {.split = SPLIT_ALL_ON_FIRST, .part = PART_UPPER},
        {.held = HELD_UNIT_ROWS, .settlement = 1e-4, .rows = ROWS_WITHOUT_ZEROS},
        {.order = ORDER_SCATTERED, .held = HELD_DELETED, .own_ids = true},
        {.share = SHARE_BORDERS, .held = HELD_PRESCRIBED, .settlement = 1e-4},
    };
    Model model = random_beam();
    for (int k = 0; k < LENGTH(forms); k++) {
        check_label("form %d", k);
        Outcome outcome = solve(&model, forms[k], TIGHT);
        CHECK_EQUAL(outcome.reordered, 1);
        free(outcome.u);
    }
    model_free(&model);
}

/* Twice the entries of another matrix. */
typedef struct Doubled {
    saamg_matrix *matrix;
    int count;
} Doubled;

static int apply_doubled(void *data, const double *x, double *y)
{
    const Doubled *doubled = data;
    int status = saamg_matrix_multiply(doubled->matrix, x, y);
    for (int k = 0; k < doubled->count; k++)
        y[k] *= 2;
    return status;
}

TEST(values_supports_and_a_late_callback_are_followed)
{
    Model model = random_beam();
    Problem problem = problem_create(&world, &model, (Form){.held = HELD_PRESCRIBED});
    saamg_solver *solver = team_solver(&world, problem.matrix, TIGHT);
    CHECK_EQUAL(figure_of(solver, "reordered"), 1);
    for (int element = 0; element < model.elements; element += 2)
        model.young[element] *= 1.5;
    problem_update(&problem);
    free(solve_with(&problem, solver).u);
    problem.form.settlement = 1e-3;
    model.fixed[model.unknowns / 2] = true;
    problem_restate(&problem);
    free(solve_with(&problem, solver).u);

    problem.form.settlement = 0;
    problem_restate(&problem);
    Problem twin = problem_create(&world, &model, problem.form);
    Doubled doubled = {twin.matrix, twin.count};
    CHECK(saamg_matrix_set_operator(problem.matrix, apply_doubled, &doubled, NULL));
    saamg_solver *unmoved = team_solver(&world, problem.matrix, TIGHT);
    CHECK_EQUAL(figure_of(unmoved, "reordered"), 0);
    CHECK(saamg_solver_solve(solver, problem.f, problem.u));
    for (int k = 0; k < problem.count; k++)
        problem.u[k] *= 2;
    CHECK_AT_MOST(problem_residual(&problem, problem.u), 1e-7);
    saamg_solver_destroy(unmoved);
    saamg_solver_destroy(solver);
    problem_free(&twin);
    problem_free(&problem);
    model_free(&model);
}

TEST(an_error_names_the_callers_row)
{
    Model model = random_beam();
    Problem problem = problem_create(&world, &model, (Form){0});
    ModelRows *whole = &problem.whole;
    int row = 2 * (model.nodes / 2);
    for (int i = row; i < row + 2; i++)
        for (int k = whole->offsets[i]; k < whole->offsets[i + 1]; k++)
            if (whole->columns[k] == (i ^ 1))
                whole->values[k] = 1e15;
    saamg_solver *solver;
    CHECK(problem_give_entries(&problem));
    CHECK_REFUSED(SAAMG_ERROR_INDEFINITE, saamg_solver_create(problem.matrix, NULL, &solver));
    CHECK_MESSAGE("row %d", row + 1);
    problem_free(&problem);
    model_free(&model);
}

/* ---- Thin walls ---- */

enum { SIDE = 23, LAYERS = 4 };
typedef enum Numbers { BY_LINES, BY_LAYERS, AT_RANDOM } Numbers;

static Model plate(Numbers numbers)
{
    Model model = model_box((const int[]){SIDE - 1, SIDE - 1, LAYERS - 1},
                            (const double[]){SIDE - 1, SIDE - 1, 0.05 * (LAYERS - 1)}, 0.3);
    int *number = must_alloc((size_t)model.nodes, sizeof *number);
    for (int i = 0; i < model.nodes; i++) {
        const double *point = model.xyz + 3 * i;
        int line = (int)(lround(point[0]) * SIDE + lround(point[1]));
        int layer = (int)lround(point[2] / 0.05);
        number[i] = numbers == BY_LINES ? line * LAYERS + layer : layer * SIDE * SIDE + line;
    }
    model_renumber(&model, number);
    if (numbers == AT_RANDOM)
        free(model_shuffle(&model, 3));
    free(number);
    return model;
}

/* Judged by the coordinates that each rank ends up with. */
static void check_lines_are_whole(const System *system)
{
    int nodes_of_line[SIDE][SIDE] = {{0}};
    for (int i = 0; i < system->matrix.rows.nodes; i++)
        nodes_of_line[lround(system->space->coordinates[3 * i])]
                     [lround(system->space->coordinates[3 * i + 1])]++;
    for (int x = 1; x < SIDE; x++) /* the clamped edge has no anisotropic couplings */
        for (int y = 0; y < SIDE; y++)
            CHECK_EQUAL(nodes_of_line[x][y] % LAYERS, 0);
}

static void check_plate(Numbers numbers, bool by_metis)
{
    check_label("numbers %d, METIS %d", numbers, by_metis);
    Model model = plate(numbers);
    Problem problem = problem_create(&world, &model, (Form){0});
    Decomposition *decomposition;
    Quality quality;
    CHECK(decomposition_acquire(&decomposition, problem.matrix,
                                (Demand){.threads = 1, .is_automatic = true, by_metis}));
    const System *system = decomposition_system(decomposition, 0);
    CHECK_EQUAL(system->space->permutation != NULL, world.size > 1 || numbers == AT_RANDOM);
    check_lines_are_whole(system);
    CHECK(quality_measure(&system->matrix, &quality));
    CHECK_AT_MOST(quality.imbalance, 1.06);
    CHECK_AT_MOST((double)quality.halo, 2.5 * SIDE * LAYERS * (world.size - 1));
    decomposition_release(decomposition);
    problem_free(&problem);
    model_free(&model);
}

TEST(lines_through_a_wall_end_up_on_one_rank)
{
    check_plate(BY_LINES, false);
    check_plate(BY_LAYERS, false);
    check_plate(AT_RANDOM, false);
    NEEDS(HAVE_METIS, "METIS for its last case");
    check_plate(AT_RANDOM, true);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_random_order_does_as_well_as_a_good_one),
        cmocka_unit_test(reorder_never_moves_nothing),
        cmocka_unit_test(every_form_is_solved_in_the_callers_layout),
        cmocka_unit_test(values_supports_and_a_late_callback_are_followed),
        cmocka_unit_test(an_error_names_the_callers_row),
        cmocka_unit_test(lines_through_a_wall_end_up_on_one_rank),
    };
    return harness_run(argc, argv, tests, LENGTH(tests));
}
