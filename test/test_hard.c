/* The models that are hard for multigrid, and the safety net, with no option set but the method. */
// ranks: 1 3
// wraps: jacobi_radius
#include "amg/inverse.h"
#include "support/hard.h"
#include "support/harness.h"
#include "support/problem.h"
#include "support/reference.h"
#include "support/renumber.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct Run {
    Model model;
    ModelRows rows;
    saamg_matrix *matrix;
    saamg_solver *solver;
    double *u;
} Run;

/* The run takes the model over. */
static Run run_start(Model model, const char *settings)
{
    Run run = {model, model_share(&model, world.rank, world.size)};
    check_label("%s with \"%s\"", model.name, settings);
    CHECK(model_matrix(world.context, &model, &run.rows, &run.matrix));
    run.solver = team_solver(&world, run.matrix, settings);
    run.u = must_alloc(run.rows.count, sizeof *run.u);
    return run;
}

static int run_solve(Run *run)
{
    return saamg_solver_solve(run->solver, run->model.load + run->rows.first, run->u);
}

/* The displacement under the load, times the load. */
static double compliance(const Run *run)
{
    return team_sum(&world,
                    reference_dot(run->rows.count, run->model.load + run->rows.first, run->u));
}

static void run_end(Run *run)
{
    saamg_solver_destroy(run->solver);
    saamg_matrix_destroy(run->matrix);
    model_rows_free(&run->rows);
    model_free(&run->model);
    free(run->u);
}

static void check_iterations(Model model, const char *settings, int most)
{
    Run run = run_start(model, settings);
    CHECK(run_solve(&run));
    CHECK_AT_MOST(figure_of(run.solver, "iterations"), most);
    CHECK_AT_LEAST(figure_of(run.solver, "levels"), 2);
    assert_string_equal(word_of(run.solver, "advice"), "none");
    run_end(&run);
}

TEST(each_kind_has_a_bound_on_its_iterations)
{
    static const struct {
        const char *name;
        int most;
    } bounds[] = {{"plate", 20},   {"laminate", 41}, {"dome", 35}, {"fin", 30},
                  {"needles", 67}, {"rubber", 54},   {"gel", 160}, {"gyroid", 30},
                  {"tet10", 19},   {"hex20", 28},    {"vault", 66}};
    for (int k = 0; k < LENGTH(bounds); k++)
        check_iterations(model_hard(bounds[k].name, 6000), "method=amg rtol=1e-6", bounds[k].most);
    check_iterations(model_frame(6000), "method=amg rtol=1e-6", 65);
}

TEST(a_thin_wall_may_come_in_any_order_and_go_to_a_device)
{
    for (int backend = 0; backend < BACKENDS; backend++) {
        Model model = model_hard("dome", 6000);
        free(model_shuffle(&model, 7));
        check_iterations(
            model, backend ? "method=amg rtol=1e-6 backend=opencl" : "method=amg rtol=1e-6", 30);
    }
}

TEST(the_vertices_of_a_quadratic_wall_do_not_depend_on_its_borders)
{
    Model model = model_hard("plate20", 2500);
    bool *is_vertex = must_alloc(model.nodes, sizeof *is_vertex);
    int unknowns = 0;
    for (int k = 0; k < model.elements * model.corners; k++)
        is_vertex[model.cells[k]] = k % model.corners < 8;
    for (int k = 0; k < model.unknowns; k++)
        unknowns += is_vertex[k / 3] && !model.fixed[k];
    free(is_vertex);
    free(model_shuffle(&model, 7));
    Run run = run_start(model, world.size > 1 ? DEEP "rtol=1e-6" : DEEP "rtol=1e-6 threads=4");
    CHECK_EQUAL(figure_at(saamg_solver_statistics(run.solver), "level_unknowns", 1), unknowns);
    CHECK(run_solve(&run));
    CHECK_AT_MOST(figure_of(run.solver, "iterations"), 55);
    run_end(&run);
}

TEST(only_a_thin_model_is_smoothed_by_groups)
{
    const Model models[] = {model_hard("fin", 6000), model_lbeam(6000), model_beam2d(6000),
                            model_hard("gyroid", 6000), model_frame(6000)};
    for (int k = 0; k < LENGTH(models); k++) {
        Run run = run_start(models[k], "method=amg");
        assert_string_equal(word_of(run.solver, "level_smoother"),
                            k ? "gauss_seidel" : "chebyshev");
        run_end(&run);
    }
}

/* The load is at the tip, so the compliance is its deflection. */
TEST(slender_cantilevers_bend_as_a_direct_solve_says)
{
    static const struct {
        int slenderness, across, stretch;
        double tolerance; /* the direct solve itself loses these digits */
    } beams[] = {{100, 3, 1, 1e-6}, {100, 4, 10, 1e-6}, {1000, 1, 1, 1e-3}, {1000, 3, 10, 1e-3}};
    for (int k = 0; k < LENGTH(beams); k++) {
        Model model = model_slender(beams[k].slenderness, beams[k].across, beams[k].stretch);
        double *direct = reference_displacements(&model);
        double expected = reference_dot(model.unknowns, model.load, direct);
        Run run = run_start(model, "method=amg");
        CHECK(run_solve(&run));
        CHECK_NEAR(compliance(&run), expected, beams[k].tolerance * expected);
        if (beams[k].slenderness == 1000)
            assert_string_equal(word_of(run.solver, "recovery"), "double");
        free(direct);
        run_end(&run);
    }
}

static void check_recovery(Model model, const char *settings, const char *remedy, int most)
{
    Run run = run_start(model, settings);
    CHECK(run_solve(&run));
    assert_string_equal(word_of(run.solver, "recovery"), remedy);
    CHECK_AT_MOST(figure_of(run.solver, "iterations"), most);
    double recoveries = figure_of(run.solver, "recoveries"), first = compliance(&run);
    CHECK(run_solve(&run));
    CHECK_EQUAL(figure_of(run.solver, "recoveries"), recoveries);
    CHECK_NEAR(compliance(&run), first, 1e-5 * first);
    run_end(&run);
}

TEST(a_stop_at_the_rounding_limit_is_no_stall)
{
    check_recovery(model_hard("plate", 6000), "method=amg rtol=1e-14", "none", 60);
}

/* Stiff cubes that float in a void. */
static Model islands(void)
{
    enum { SIDE = 11 };
    Model model = model_box((int[]){SIDE, SIDE, SIDE}, (double[]){1, 1, 1}, 0.3);
    for (int e = 0; e < model.elements; e++) {
        int x = e % SIDE, y = e / SIDE % SIDE, z = e / SIDE / SIDE;
        model.young[e] *= x % 2 || y % 2 || z % 2 || x == SIDE - 1 ? 1e-6 : 1;
    }
    return model;
}

TEST(a_stall_among_islands_parts_the_stiff_from_the_soft)
{
    check_recovery(islands(), "method=amg", "threshold", 110);
}

static Model cube(double poisson)
{
    return model_box((int[]){11, 11, 11}, (double[]){1, 1, 1}, poisson);
}

/* The vault's normals follow no axis, so floats lose its drilling beside its bending. */
TEST(a_soft_drilling_rotation_gets_doubles_first)
{
    Model model = model_hard("vault", 6000);
    model.drilling = 1e-9;
    Run run = run_start(model, "method=amg");
    CHECK(run_solve(&run));
    assert_string_equal(word_of(run.solver, "recovery"), "double");
    CHECK_EQUAL(figure_of(run.solver, "recoveries"), 1);
    run_end(&run);
}

/* It is slow for being incompressible, and its one soft element only looks like the cause. */
TEST(remedies_that_do_not_help_are_undone)
{
    Model model = cube(0.4999);
    model.young[model.elements - 1] *= 1e-5;
    Run run = run_start(model, "method=amg");
    double complexity = figure_of(run.solver, "operator_complexity");
    for (int solve = 0; solve < 2; solve++) {
        CHECK(run_solve(&run));
        assert_string_equal(word_of(run.solver, "recovery"), "undo");
        CHECK_EQUAL(figure_of(run.solver, "recoveries"), 3);
        CHECK_EQUAL(figure_of(run.solver, "operator_complexity"), complexity);
    }
    run_end(&run);
}

TEST(load_cases_recover_as_soon_as_one_does_and_only_with_iterations_left)
{
    enum { CASES = 5 };
    Run run = run_start(islands(), "method=amg max_iterations=41");
    CHECK_REFUSED(SAAMG_NOT_CONVERGED, run_solve(&run));
    assert_string_equal(word_of(run.solver, "recovery"), "none");
    CHECK_AT_LEAST(figure_of(run.solver, "condition"), 100);

    int count = run.rows.count;
    double *f = must_alloc(CASES * count, sizeof *f), *u = must_alloc(CASES * count, sizeof *u);
    double smoother_s = figure_of(run.solver, "smoother_s");
    for (int k = 0; k < CASES; k++)
        memcpy(f + k * count, run.model.load + run.rows.first, count * sizeof *f);
    CHECK(saamg_solver_set_option(run.solver, "max_iterations", "200"));
    CHECK(saamg_solver_solve_cases(run.solver, CASES, f, u));
    CHECK_EQUAL(figure_of(run.solver, "recoveries"), 1);
    CHECK_EQUAL(figure_of(run.solver, "smoother_s"), smoother_s);
    free(u);
    free(f);
    run_end(&run);
}

/* Solves with a kept hierarchy, after a change of the moduli by up to this factor either way. */
static void solve_after_change(Problem *problem, Model *model, saamg_solver *solver, double factor)
{
    for (int e = 0; e < model->elements; e++)
        model->young[e] *= pow(factor, sin(e / 200.0));
    problem_update(problem);
    CHECK(saamg_solver_update(solver, SAAMG_KEEP));
    CHECK(saamg_solver_solve(solver, problem->f, problem->u));
    CHECK_AT_MOST(problem_residual(problem, problem->u), 2e-8);
}

TEST(an_outdated_hierarchy_is_rebuilt_unless_a_new_one_was_slow_too)
{
    for (int is_slow = 0; is_slow < 2; is_slow++) {
        Model model = cube(is_slow ? 0.4998 : 0.3);
        Problem problem = problem_create(&world, &model, (Form){0});
        saamg_solver *solver = team_solver(&world, problem.matrix, "method=amg");
        CHECK(saamg_solver_solve(solver, problem.f, problem.u));
        solve_after_change(&problem, &model, solver, is_slow ? 1.1 : 30);
        assert_string_equal(word_of(solver, "recovery"), is_slow ? "none" : "rebuild");
        saamg_solver_destroy(solver);
        problem_free(&problem);
        model_free(&model);
    }
}

static bool underestimates;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
int __real_jacobi_radius(double *, const Equation *, const Layout *, const Inverse *, int);
int __wrap_jacobi_radius(double *, const Equation *, const Layout *, const Inverse *, int);

int __wrap_jacobi_radius(double *radius, const Equation *e, const Layout *nodes,
                         const Inverse *jacobi, int steps)
{
    return __real_jacobi_radius(radius, e, nodes, jacobi,
                                underestimates ? MAX(steps / 5 - 1, 1) : steps);
}
// NOLINTEND(bugprone-reserved-identifier)

TEST(a_low_eigenvalue_estimate_leads_to_a_safer_smoother)
{
    underestimates = true;
    check_recovery(model_lbeam(6000), "method=amg smoother=chebyshev", "safer_smoother", 80);
    underestimates = false;
}

/* Points that come before the entries declare a scalar field. */
TEST(a_slow_solve_says_what_is_missing)
{
    for (int block = 1; block <= 3; block += 2) {
        Run run = run_start(model_slender(20, 4, 1), "method=amg");
        const ModelRows *rows = &run.rows;
        saamg_solver_destroy(run.solver);
        saamg_matrix_destroy(run.matrix);
        CHECK(saamg_matrix_create(world.context, rows->count, block, &run.matrix));
        double *points = must_alloc(rows->count, sizeof *points);
        if (block == 1)
            CHECK(saamg_matrix_set_coordinates(run.matrix, 1, points));
        free(points);
        CHECK(saamg_matrix_set_csr(run.matrix, 0, rows->offsets, rows->columns, rows->values));
        run.solver = team_solver(&world, run.matrix,
                                 "method=amg max_iterations=50 coarse_size=50 "
                                 "prolongation=tentative cycle=v smoother=jacobi");
        CHECK_REFUSED(SAAMG_NOT_CONVERGED, run_solve(&run));
        CHECK_MESSAGE(block == 1 ? "block size" : "recovered");
        assert_non_null(strstr(word_of(run.solver, "advice"), "coordinates"));
        CHECK_AT_LEAST(figure_of(run.solver, "condition"), 30);
        run_end(&run);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_has_a_bound_on_its_iterations),
        cmocka_unit_test(a_thin_wall_may_come_in_any_order_and_go_to_a_device),
        cmocka_unit_test(the_vertices_of_a_quadratic_wall_do_not_depend_on_its_borders),
        cmocka_unit_test(only_a_thin_model_is_smoothed_by_groups),
        cmocka_unit_test(slender_cantilevers_bend_as_a_direct_solve_says),
        cmocka_unit_test(a_stop_at_the_rounding_limit_is_no_stall),
        cmocka_unit_test(a_stall_among_islands_parts_the_stiff_from_the_soft),
        cmocka_unit_test(a_soft_drilling_rotation_gets_doubles_first),
        cmocka_unit_test(remedies_that_do_not_help_are_undone),
        cmocka_unit_test(load_cases_recover_as_soon_as_one_does_and_only_with_iterations_left),
        cmocka_unit_test(an_outdated_hierarchy_is_rebuilt_unless_a_new_one_was_slow_too),
        cmocka_unit_test(a_low_eigenvalue_estimate_leads_to_a_safer_smoother),
        cmocka_unit_test(a_slow_solve_says_what_is_missing),
    };
    return harness_run(argc, argv, tests, LENGTH(tests));
}
