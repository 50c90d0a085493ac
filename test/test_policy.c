/* What method=auto chooses, at a set-up, within a solve and over many; and the drift of refreshes.
 * A small model stands for a large one where the wrapper sets its factor's price. */
// ranks: 1 2
// wraps: cost_of_factoring direct_plan memory_limit
#include "policy/forecast.h"
#include "support/hard.h"
#include "support/harness.h"
#include "support/problem.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static double price; /* of factoring, in iterations; or 0 for the model's own */
static double memory = INFINITY;
static _Atomic int orderings;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
__typeof__(direct_plan) __real_direct_plan, __wrap_direct_plan;
__typeof__(cost_of_factoring) __real_cost_of_factoring, __wrap_cost_of_factoring;
double __wrap_memory_limit(void);

double __wrap_cost_of_factoring(const Workload *work, FactorSize size)
{
    return price > 0 ? price * cost_of_iteration(work) : __real_cost_of_factoring(work, size);
}

int __wrap_direct_plan(DirectPlan *plan, Pool *pool, const Matrix *a, const System *system,
                       int ordering)
{
    orderings += comm_thread(a->comm) == 0;
    return __real_direct_plan(plan, pool, a, system, ordering);
}

/* Only the last rank is short of it. */
double __wrap_memory_limit(void)
{
    return world.rank == world.size - 1 ? memory : INFINITY;
}
// NOLINTEND(bugprone-reserved-identifier)

typedef struct Rig {
    Model *model;
    Problem problem;
    saamg_solver *solver;
} Rig;

/* The rig takes the model over. */
static Rig rig_start(Model model, const char *settings)
{
    Rig rig = {must_alloc(1, sizeof model)};
    *rig.model = model;
    check_label("%s of %d unknowns with \"%s\"", model.name, model.unknowns, settings);
    orderings = 0;
    rig.problem = problem_create(&world, rig.model, (Form){0});
    rig.solver = team_solver(&world, rig.problem.matrix, settings);
    return rig;
}

static void rig_end(Rig *rig)
{
    saamg_solver_destroy(rig->solver);
    problem_free(&rig->problem);
    model_free(rig->model);
    free(rig->model);
    price = 0;
    memory = INFINITY;
}

static int try_to_solve(Rig *rig)
{
    return saamg_solver_solve(rig->solver, rig->problem.f, rig->problem.u);
}

static double solve(Rig *rig)
{
    CHECK(try_to_solve(rig));
    CHECK_AT_MOST(problem_residual(&rig->problem, rig->problem.u), 1e-5);
    return figure_of(rig->solver, "iterations");
}

static bool uses(const Rig *rig, const char *method)
{
    return strcmp(word_of(rig->solver, "method"), method) == 0;
}

static Model cube(int side, double poisson)
{
    return model_box((int[]){side, side, side}, (double[]){1, 1, 1}, poisson);
}

/* Some elements are nearly incompressible, which a sample of the mesh does not show. */
static void stiffness_with_pockets(const Model *model, int element, double *k)
{
    Model pocket = *model;
    pocket.poisson = element >= model->elements / 4 ? 0.3 : model->poisson;
    model_solid_stiffness(&pocket, element, k);
}

static Model pockets(double poisson)
{
    Model model = cube(12, poisson);
    model.stiffness = stiffness_with_pockets;
    return model;
}

/* ---- At a set-up ---- */

TEST(a_cheap_factor_is_taken_at_once)
{
    const Model models[] = {model_lbeam(1500), model_beam2d(3000), model_frame(1500)};
    for (int k = 0; k < LENGTH(models); k++) {
        Rig rig = rig_start(models[k], "");
        assert_true(uses(&rig, "direct"));
        CHECK(saamg_solver_update(rig.solver, SAAMG_REFRESH));
        assert_true(uses(&rig, "direct"));
        CHECK_EQUAL(orderings, 1);
        rig_end(&rig);
    }
}

TEST(a_solid_pays_for_no_ordering)
{
    const Model models[] = {cube(22, 0.3), model_poisson(60000)};
    for (int k = 0; k < LENGTH(models); k++) {
        Rig rig = rig_start(models[k], "");
        solve(&rig);
        assert_true(uses(&rig, "amg"));
        CHECK_EQUAL(orderings, 0);
        rig_end(&rig);
    }
}

/* Recovering them takes a set-up and some cycles. */
TEST(without_its_coordinates_a_structure_leans_to_the_factor)
{
    Model model = cube(10, 0.3);
    price = 58;
    ModelRows rows = model_share(&model, world.rank, world.size);
    for (int is_bare = 0; is_bare < 2; is_bare++) {
        saamg_matrix *matrix;
        CHECK(saamg_matrix_create(world.context, rows.count, 3, &matrix));
        CHECK(saamg_matrix_set_csr(matrix, 0, rows.offsets, rows.columns, rows.values));
        if (!is_bare)
            CHECK(saamg_matrix_set_coordinates(matrix, 3, model.xyz + 3 * rows.first_node));
        saamg_solver *solver = team_solver(&world, matrix, "");
        assert_string_equal(word_of(solver, "method"), is_bare ? "direct" : "amg");
        saamg_solver_destroy(solver);
        saamg_matrix_destroy(matrix);
    }
    price = 0;
    model_rows_free(&rows);
    model_free(&model);
}

TEST(a_thin_shell_skips_multigrid)
{
    for (int is_thin = 0; is_thin < 2; is_thin++) {
        Model model = model_hard("vault", 15000);
        model.radius = is_thin ? 2e-4 : 1e-2;
        price = 100;
        Rig rig = rig_start(model, "");
        assert_true(uses(&rig, is_thin ? "direct" : "amg"));
        solve(&rig);
        CHECK_EQUAL(figure_of(rig.solver, "recoveries"), 0);
        rig_end(&rig);
    }
}

/* ---- Within a solve ---- */

TEST(a_slow_solve_spends_a_quarter_of_the_factor_s_price_first)
{
    for (int iterations = 100; iterations <= 900; iterations *= 3) {
        price = iterations;
        Rig rig = rig_start(pockets(0.499999), iterations == 300 ? "threads=2" : "");
        assert_true(uses(&rig, "amg"));
        CHECK_NEAR(solve(&rig), price / 4, 25);
        assert_string_equal(word_of(rig.solver, "recovery"), "direct");
        CHECK_AT_MOST(solve(&rig), 4);
        rig_end(&rig);
    }
}

TEST(the_default_limit_ends_in_the_factor_and_a_lower_one_does_not)
{
    Model model = cube(7, 0.499999999);
    price = 1e9;
    Rig rig = rig_start(model, "max_iterations=100");
    CHECK_REFUSED(SAAMG_NOT_CONVERGED, try_to_solve(&rig));
    assert_true(uses(&rig, "amg"));
    CHECK(saamg_solver_set_option(rig.solver, "max_iterations", "1000"));
    CHECK_AT_MOST(solve(&rig), 1000);
    CHECK(saamg_solver_update(rig.solver, SAAMG_REBUILD));
    assert_true(uses(&rig, "direct"));
    rig_end(&rig);
}

/* The first limit is below the matrix itself, and the second below its factor alone. */
TEST(a_factor_that_does_not_fit_is_named_with_its_size)
{
    for (int is_close = 0; is_close < 2; is_close++) {
        double limit = memory = is_close ? 2.4e6 : 1e6;
        Rig rig = rig_start(cube(7, 0.499999999), "coarse_size=50");
        CHECK_REFUSED(SAAMG_NOT_CONVERGED, try_to_solve(&rig));
        CHECK_MESSAGE("has %.0f in all", limit);
        const char *words = "needs at least ",
                   *at = strstr(saamg_context_message(world.context), words);
        assert_non_null(at);
        CHECK_AT_LEAST(strtod(at + strlen(words), NULL), limit + 1);
        CHECK_EQUAL(orderings, is_close);
        assert_true(uses(&rig, "amg"));
        rig_end(&rig);
    }
}

/* ---- Over many solves ---- */

TEST(repeated_solves_earn_a_factor_and_single_ones_lose_it)
{
    price = 100;
    Rig rig = rig_start(cube(9, 0.48), "");
    int solves = 0;
    for (; solves < 30 && uses(&rig, "amg"); solves++)
        solve(&rig);
    CHECK_AT_LEAST(solves, 3);
    assert_true(uses(&rig, "direct"));
    for (int k = 0; k < solves; k++)
        CHECK_AT_MOST(solve(&rig), 4);
    for (int step = 0; step < 2; step++) {
        problem_update(&rig.problem);
        solve(&rig);
        assert_true(uses(&rig, step == 0 ? "direct" : "amg"));
    }
    rig_end(&rig);
}

TEST(many_load_cases_get_the_factor_from_the_first)
{
    enum { CASES = 48 };
    price = 100;
    Rig rig = rig_start(cube(9, 0.48), "");
    int count = rig.problem.count;
    double *u = must_alloc(CASES * count, sizeof *u);
    for (int k = 0; k < CASES; k++)
        memcpy(u + k * count, rig.problem.f, count * sizeof *u);
    assert_true(uses(&rig, "amg"));
    CHECK(saamg_solver_solve_cases(rig.solver, CASES, u, u));
    CHECK_AT_MOST(figure_of(rig.solver, "iterations"), 12);
    CHECK_AT_MOST(problem_residual(&rig.problem, u + (CASES - 1) * count), 1e-8);
    free(u);
    rig_end(&rig);
}

/* As in a topology optimisation, voids open step by step. Values that only scale cause no drift. */
TEST(refreshes_that_drift_end_in_a_rebuild)
{
    for (int drifts = 0; drifts < 2; drifts++) {
        Rig rig = rig_start(cube(10, 0.3), "method=amg");
        double last = solve(&rig);
        for (int step = 0; step < 8; step++) {
            for (int e = 0; e < rig.model->elements; e++)
                rig.model->young[e] *= drifts && (e % 5 < 2 || e / 10 % 5 < 2) ? 1 : 0.5;
            problem_update(&rig.problem);
            last = solve(&rig);
        }
        assert_string_equal(word_of(rig.solver, "recovery"), drifts ? "rebuild" : "none");
        CHECK_AT_MOST(figure_of(rig.solver, "recoveries"), 3);
        CHECK(saamg_solver_update(rig.solver, SAAMG_REBUILD));
        CHECK_AT_MOST(last, 1.3 * solve(&rig));
        rig_end(&rig);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cheap_factor_is_taken_at_once),
        cmocka_unit_test(a_solid_pays_for_no_ordering),
        cmocka_unit_test(without_its_coordinates_a_structure_leans_to_the_factor),
        cmocka_unit_test(a_thin_shell_skips_multigrid),
        cmocka_unit_test(a_slow_solve_spends_a_quarter_of_the_factor_s_price_first),
        cmocka_unit_test(the_default_limit_ends_in_the_factor_and_a_lower_one_does_not),
        cmocka_unit_test(a_factor_that_does_not_fit_is_named_with_its_size),
        cmocka_unit_test(repeated_solves_earn_a_factor_and_single_ones_lose_it),
        cmocka_unit_test(many_load_cases_get_the_factor_from_the_first),
        cmocka_unit_test(refreshes_that_drift_end_in_a_rebuild),
    };
    return harness_run(argc, argv, tests, LENGTH(tests));
}
