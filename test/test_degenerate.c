/* Systems at the edge of what multigrid is for, which must solve all the same. */
// ranks: 1 2
#include "support/harness.h"
#include "support/prng.h"
#include "support/problem.h"
#include "support/reference.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SMALL = 1500 };

static saamg_solver *solver_on(const Problem *problem, int backend, const char *settings)
{
    char all[256];
    snprintf(all, sizeof all, DEEP "%s %s", backend_settings[backend], settings);
    check_label("%s with %s", problem->model->name, all);
    return team_solver(&world, problem->matrix, all);
}

TEST(no_load_or_an_exact_guess_needs_no_iteration)
{
    Model model = model_dam(SMALL);
    Problem problem = problem_create(&world, &model, (Form){0});
    double *nothing = must_alloc(problem.count, sizeof *nothing);
    double *exact = problem_pick(&problem, problem_exact(&problem));
    size_t bytes = problem.count * sizeof *exact;
    for (int backend = 0; backend < BACKENDS; backend++) {
        saamg_solver *solver = solver_on(&problem, backend, "first_guess=given");
        memcpy(problem.u, exact, bytes);
        CHECK(saamg_solver_solve(solver, problem.f, problem.u));
        CHECK_EQUAL(figure_of(solver, "iterations"), 0);
        CHECK_EQUAL(reference_distance(problem.count, problem.u, exact), 0);

        CHECK(saamg_solver_solve(solver, nothing, problem.u));
        CHECK_EQUAL(figure_of(solver, "iterations"), 0);
        CHECK_EQUAL(figure_of(solver, "residual"), 0);
        CHECK_EQUAL(reference_largest(problem.count, problem.u), 0);
        saamg_solver_destroy(solver);
    }
    free(exact);
    free(nothing);
    problem_free(&problem);
    model_free(&model);
}

static void check_diagonal(int total, const char *settings)
{
    int first = total * world.rank / world.size;
    int count = total * (world.rank + 1) / world.size - first;
    int *offsets = must_alloc(count + 1, sizeof *offsets);
    int *columns = must_alloc(count, sizeof *columns);
    double *values = must_alloc(count, sizeof *values), *u = must_alloc(count, sizeof *u);
    for (int k = 0; k < count; k++) {
        offsets[k + 1] = k + 1;
        columns[k] = first + k;
        values[k] = 1 + columns[k] % 1000;
        u[k] = values[k] * columns[k] + values[k];
    }
    check_label("%d rows with %s", total, settings);
    saamg_matrix *matrix;
    CHECK(saamg_matrix_create(world.context, count, 1, &matrix));
    CHECK(saamg_matrix_set_csr(matrix, 0, offsets, columns, values));
    saamg_solver *solver = team_solver(&world, matrix, settings);
    CHECK(saamg_solver_solve(solver, u, u));
    CHECK_EQUAL(figure_of(solver, "levels"), 1);
    CHECK_EQUAL(figure_of(solver, "singular"), 0);
    for (int k = 0; k < count; k++)
        CHECK_EQUAL(u[k], columns[k] + 1);
    saamg_solver_destroy(solver);
    saamg_matrix_destroy(matrix);
    free(u);
    free(values);
    free(columns);
    free(offsets);
}

TEST(diagonal_matrices)
{
    for (int backend = 0; backend < BACKENDS; backend++) {
        check_diagonal(1, backend_settings[backend]);
        check_diagonal(3500, backend_settings[backend]);
    }
    check_diagonal(1000000, "");
}

/* Frees the model. */
static void check_regular(Model *model, Form form, int levels, int iterations)
{
    Problem problem = problem_create(&world, model, form);
    for (int backend = 0; backend < BACKENDS; backend++) {
        saamg_solver *solver = solver_on(&problem, backend, "");
        CHECK_AT_LEAST(figure_of(solver, "levels"), levels);
        CHECK_EQUAL(figure_of(solver, "singular"), 0);
        CHECK_AT_MOST(problem_solve_with(&problem, solver), iterations);
        saamg_solver_destroy(solver);
    }
    problem_free(&problem);
    model_free(model);
}

TEST(nine_unknowns_in_ten_are_fixed)
{
    const Form forms[] = {{.held = HELD_UNIT}, {.held = HELD_DELETED}};
    for (int k = 0; k < LENGTH(forms); k++) {
        Model model = model_lbeam(2 * SMALL);
        Prng prng = {k};
        for (int row = 0; row < model.unknowns; row++) {
            model.fixed[row] = prng_below(&prng, 10) > 0;
            model.load[row] = !model.fixed[row];
        }
        check_regular(&model, forms[k], 2, 20);
    }
}

/* A spring between two nodes that is equally stiff in each direction. */
static void spring_stiffness(const Model *model, int element, double *k)
{
    for (int p = 0; p < 6; p++)
        for (int q = 0; q < 6; q++)
            k[6 * p + q] = (p % 3 == q % 3) * (p == q ? 1 : -1) * model->young[element];
}

/* Nodes on a slanted line, each loaded and joined to the next, with every `span`-th one clamped. */
static Model chain(int block, int nodes, int span)
{
    Model model = model_blank(3, block, 2, nodes, nodes - 1);
    for (int node = 0; node < nodes; node++) {
        for (int i = 0; i < block; i++) {
            model.xyz[3 * node + i % 3] = node * (1.0 + i % 3);
            model.fixed[block * node + i] = node % span == 0;
            model.load[block * node + i] = node % span ? 1 + i : 0;
        }
        if (node > 0) {
            model.cells[2 * node - 2] = node - 1;
            model.cells[2 * node - 1] = node;
            model.young[node - 1] = 200e9;
        }
    }
    model.name = "chain";
    model.radius = 1;
    model.poisson = 0.3;
    model.stiffness = block == 3 ? spring_stiffness : model_member_stiffness;
    return model;
}

/* The rotation about the line moves no node of the springs, so one of the six modes vanishes. */
TEST(nodes_on_one_line)
{
    Model springs = chain(3, 400, 400), beam = chain(6, 201, 40);
    check_regular(&springs, (Form){0}, 3, 30);
    check_regular(&beam, (Form){0}, 3, 60);
}

TEST(islands_of_one_or_two_nodes)
{
    for (int size = 1; size <= 2; size++) {
        Model springs = chain(3, 400, size + 1), beams = chain(6, 200, size + 1);
        check_regular(&springs, (Form){0}, 1, 10);
        check_regular(&beams, (Form){.held = HELD_DELETED}, 1, 10);
    }
}

/* Any K x is a balanced load. */
TEST(a_loose_body_under_a_balanced_load)
{
    Model models[] = {model_lbeam(SMALL), model_beam2d(SMALL), model_frame(SMALL),
                      model_poisson(SMALL), model_lbeam(30)};
    for (int m = 0; m < LENGTH(models); m++) {
        Model *model = &models[m];
        Prng prng = {m};
        double *x = prng_vector(&prng, model->unknowns);
        ModelRows whole = model_rows(model, 0, model->nodes, false);
        reference_multiply(&whole, x, model->load);
        memset(model->fixed, 0, model->unknowns * sizeof *model->fixed);
        Problem problem = problem_create(&world, model, (Form){0});
        for (int backend = 0; backend < (m == 0 ? BACKENDS : 1); backend++) {
            saamg_solver *solver = solver_on(&problem, backend, "");
            CHECK(saamg_solver_solve(solver, problem.f, problem.u));
            CHECK_EQUAL(figure_of(solver, "singular"), 1);
            CHECK_AT_MOST(figure_of(solver, "iterations"), 80);
            CHECK_AT_MOST(problem_residual(&problem, problem.u), 1.01e-8);
            saamg_solver_destroy(solver);
        }
        problem_free(&problem);
        model_rows_free(&whole);
        free(x);
        model_free(model);
    }
}

TEST(a_tolerance_below_rounding_stops_soon)
{
    const char *const tolerances[] = {"1e-16", "1e-30", "0"};
    Model models[] = {model_lbeam(SMALL), model_beam2d(SMALL), model_frame(SMALL)};
    for (int m = 0; m < LENGTH(models); m++) {
        Problem problem = problem_create(&world, &models[m], (Form){0});
        for (int backend = 0; backend < (m == 0 ? BACKENDS : 1); backend++) {
            saamg_solver *solver = solver_on(&problem, backend, "");
            int usual = problem_solve_with(&problem, solver);
            for (int k = 0; k < LENGTH(tolerances); k++) {
                CHECK(saamg_solver_set_option(solver, "rtol", tolerances[k]));
                CHECK_AT_MOST(problem_solve_with(&problem, solver), 3 * usual);
                assert_string_equal(word_of(solver, "reason"), "rounding_limit");
                /* At this size, the residual depends on the order of the sums. */
                double residual = problem_residual(&problem, problem.u);
                CHECK_NEAR(log2(figure_of(solver, "residual") / residual), 0, 1.5);
                CHECK_AT_MOST(residual, 1e-10);
            }
            saamg_solver_destroy(solver);
        }
        problem_free(&problem);
        model_free(&models[m]);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_load_or_an_exact_guess_needs_no_iteration),
        cmocka_unit_test(diagonal_matrices),
        cmocka_unit_test(nine_unknowns_in_ten_are_fixed),
        cmocka_unit_test(nodes_on_one_line),
        cmocka_unit_test(islands_of_one_or_two_nodes),
        cmocka_unit_test(a_loose_body_under_a_balanced_load),
        cmocka_unit_test(a_tolerance_below_rounding_stops_soon),
    };
    return harness_run(argc, argv, tests, LENGTH(tests));
}
