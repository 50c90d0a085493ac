/* Matrices that are indefinite or not symmetric, and patterns that change. */
// ranks: 1 2
#include "support/harness.h"
#include "support/prng.h"
#include "support/problem.h"
#include "support/reference.h"
#include "support/saddle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SMALL = 700, MEDIUM = 1400 };

static const char *const means[] = {DEEP, "", "method=direct", DEEP "threads=2",
                                    DEEP "backend=opencl"};
enum { MEANS = LENGTH(means) - !HAVE_OPENCL };

static double *entry(const Saddle *s, int i, int j)
{
    return &s->dense.k[i * s->dense.order + j];
}

static Saddle *cantilever(int unknowns, bool is_clamped)
{
    Model model = tied_cantilever(unknowns, 0);
    for (int k = 0; k < model.unknowns; k++)
        model.fixed[k] &= is_clamped;
    model.load[model.unknowns - 1] = -1e6;
    return saddle_create(tied_create(model));
}

/* K − σ I, on the free unknowns. */
static void shift(Saddle *s, double sigma)
{
    for (int i = 0; i < s->dense.order; i++)
        *entry(s, i, i) -= s->tied.model.fixed[i] ? 0 : sigma;
}

/* By Sylvester's law of inertia. */
static int eigenvalues_below(const Saddle *s, double sigma)
{
    int n = s->dense.order, count = 0;
    double *a = must_copy(s->dense.k, (size_t)n * n, sizeof *a);
    for (int p = 0; p < n; p++) {
        double pivot = a[p * n + p] - (s->tied.model.fixed[p] ? 0 : sigma);
        count += pivot < 0;
        for (int i = p + 1; i < n; i++)
            for (int j = i; j < n && a[p * n + i] != 0; j++)
                a[i * n + j] -= a[p * n + i] / pivot * a[p * n + j];
    }
    free(a);
    return count;
}

static void shift_past(Saddle *s, int eigenvalues)
{
    double sigma = 1e6;
    while (eigenvalues_below(s, sigma) < eigenvalues)
        sigma *= 1.7;
    shift(s, sigma);
}

/* The underside slips in x on a stiff foundation, so its pressure drags it. */
static void add_friction(Saddle *s)
{
    for (int node = 0; node < s->tied.model.nodes; node++) {
        const double *point = &s->tied.model.xyz[3 * node];
        double stiffness = 10 * *entry(s, 3 * node + 2, 3 * node + 2);
        if (point[2] == 0 && point[0] > 0) {
            *entry(s, 3 * node + 2, 3 * node + 2) += stiffness;
            *entry(s, 3 * node, 3 * node + 2) += 0.3 * stiffness;
        }
    }
}

static void solve_by_any_means(Saddle *s, const char *krylov, bool is_negative, int most_iterations)
{
    for (int k = 0; k < MEANS; k++) {
        check_label("%s", means[k]);
        saamg_solver *solver = team_solver(&world, s->matrix, means[k]);
        CHECK_AT_MOST(saddle_solve_with(s, solver), most_iterations);
        if (strstr(means[k], "amg")) {
            assert_string_equal(word_of(solver, "method"), "amg");
            assert_string_equal(word_of(solver, "krylov"), krylov);
        }
        if (is_negative || strcmp(krylov, "cg") == 0)
            CHECK_EQUAL(figure_of(solver, "negative_curvature"), is_negative);
        saamg_solver_destroy(solver);
    }
    saddle_free(s);
}

static int first_failure(Saddle *s, const char *settings)
{
    saamg_options *options = team_options(&world, settings);
    saamg_solver *solver;
    int status = saamg_solver_create(s->matrix, options, &solver);
    status = status == SAAMG_OK ? saddle_try(s, solver) : status;
    saamg_solver_destroy(solver);
    saamg_options_destroy(options);
    return status;
}

TEST(a_solid_past_its_fourth_eigenvalue)
{
    Saddle *s = cantilever(MEDIUM, true);
    shift_past(s, 4);
    saddle_give(s, AS_CONSTRAINTS, SAAMG_DEFINITE);
    CHECK_REFUSED(SAAMG_ERROR_INDEFINITE, first_failure(s, DEEP));
    CHECK_MESSAGE("SAAMG_INDEFINITE");
    CHECK(saamg_matrix_set_kind(s->matrix, SAAMG_INDEFINITE));
    saamg_solver *solver = team_solver(&world, s->matrix, "method=jacobi");
    saddle_solve_with(s, solver);
    assert_string_equal(word_of(solver, "krylov"), "minres");
    CHECK_EQUAL(figure_of(solver, "negative_curvature"), 1);
    saamg_solver_destroy(solver);
    solve_by_any_means(s, "fgmres", true, 40);
}

TEST(a_solid_with_a_frictional_face)
{
    Saddle *s = cantilever(MEDIUM, true);
    add_friction(s);
    saddle_describe(s, AS_CONSTRAINTS, SAAMG_INDEFINITE);
    CHECK_REFUSED(SAAMG_ERROR_NOT_SYMMETRIC, saddle_give_entries(s));
    CHECK_MESSAGE("SAAMG_GENERAL");
    saddle_give(s, AS_CONSTRAINTS, SAAMG_GENERAL);
    solve_by_any_means(s, "fgmres", false, 30);
}

/* Node-to-surface contact of two boxes, turned so that neither the normal nor the slip follows an
 * axis. */
TEST(two_bodies_slip_under_a_penalty)
{
    const double normal[] = {0.8, 0.6, 0}, drag[] = {0.8 - 0.108, 0.6 + 0.144, 0.24};
    Tied tied = tied_named("mismatch", MEDIUM);
    for (int k = 0; k < tied.model.unknowns; k += 3) {
        double *x = &tied.model.xyz[k], along = x[0];
        memset(&tied.model.fixed[k], along == 0 || along == 4, 3);
        tied.model.load[k + 2] = along == 0 || along == 4 ? 0 : -1e4;
        x[0] = 0.8 * along - 0.6 * x[1];
        x[1] = 0.6 * along + 0.8 * x[1];
    }
    Saddle *s = saddle_create(tied);
    for (int row = 0; row < tied.rows; row += 3)
        for (int k = tied.offsets[row]; k < tied.offsets[row + 1]; k++)
            for (int m = tied.offsets[row]; m < tied.offsets[row + 1]; m++)
                for (int e = 0; e < 9; e++)
                    *entry(s, tied.columns[k] + e / 3, tied.columns[m] + e % 3) +=
                        1e12 * tied.values[k] * tied.values[m] * drag[e / 3] * normal[e % 3];
    s->tied.rows = 0;
    saddle_give(s, AS_CONSTRAINTS, SAAMG_GENERAL);
    solve_by_any_means(s, "fgmres", false, 60);
}

TEST(a_narrower_matrix_is_solved_as_that)
{
    Saddle *s = cantilever(SMALL, true);
    saddle_give(s, AS_CONSTRAINTS, SAAMG_GENERAL);
    solve_by_any_means(s, "cg", false, 25);
}

TEST(either_kind_may_have_constraints)
{
    const char *const names[] = {"mismatch", "mean", "spider"};
    for (int k = 0; k < 4 * LENGTH(names); k++) {
        Saddle *s = saddle_create(tied_named(names[k / 4], SMALL));
        check_label("%s, case %d", names[k / 4], k % 4);
        if (k % 2)
            add_friction(s);
        for (int i = 0; k % 2 == 0 && i < s->dense.order; i++)
            *entry(s, i, i) *= s->tied.model.fixed[i] ? 1 : 0.99;
        saddle_give(s, k / 2 % 2, k % 2 ? SAAMG_GENERAL : SAAMG_INDEFINITE);
        saddle_solve(s, DEEP);
        saddle_solve(s, "");
        saddle_free(s);
    }
}

/* The rigid motion of a free body is then the load's mean over −σ, and dwarfs the rest. */
TEST(a_nearly_singular_matrix_is_solved_as_given)
{
    const double sigmas[] = {1e4, 1, 0.03};
    for (int k = 0; k < LENGTH(sigmas); k++) {
        Saddle *s = cantilever(SMALL, false);
        check_label("shift %g", sigmas[k]);
        shift(s, sigmas[k]);
        saddle_give(s, AS_CONSTRAINTS, SAAMG_INDEFINITE);
        saamg_solver *solver = team_solver(&world, s->matrix, "");
        CHECK(saddle_try(s, solver));
        saddle_check(s, 1e-4 / sigmas[k] + 1e-6);
        saamg_solver_destroy(solver);
        saddle_free(s);
    }
}

/* The shift is lost in rounding, so u is the rigid motion that inverse iteration is after. */
TEST(backward_accuracy_takes_one_substitution)
{
    for (int k = 0; k < 4; k++) {
        Saddle *s = cantilever(SMALL, false);
        check_label("case %d", k);
        shift(s, k % 2 ? 1e-5 : -1e-5);
        saddle_give(s, AS_CONSTRAINTS, SAAMG_INDEFINITE);
        saamg_solver *solver = team_solver(&world, s->matrix, k / 2 ? "" : "method=direct");
        CHECK_REFUSED(SAAMG_ERROR_SINGULAR, saddle_try(s, solver));
        CHECK(saamg_solver_set_option(solver, "accuracy", "backward"));
        CHECK(saddle_try(s, solver));
        CHECK_EQUAL(figure_of(solver, "iterations"), 1);
        double size = team_max(&world, reference_largest(s->dense.count, s->u));
        CHECK_AT_MOST(dense_residual(&s->dense, s->u) * 1e6, 1e-13 * *entry(s, 0, 0) * size);
        saamg_solver_destroy(solver);
        saddle_free(s);
    }
}

TEST(a_loose_body_under_load_is_refused_whatever_its_kind)
{
    for (int k = 0; k < 6; k++) {
        Saddle *s = cantilever(SMALL, false);
        check_label("case %d", k);
        saddle_give(s, AS_CONSTRAINTS, k % 2 ? SAAMG_GENERAL : SAAMG_INDEFINITE);
        int status = first_failure(s, means[k / 2]);
        CHECK_REFUSED(status == SAAMG_NOT_CONVERGED && k < 2 ? status : SAAMG_ERROR_SINGULAR,
                      status);
        saddle_free(s);
    }
}

TEST(a_balanced_load_on_a_loose_body_is_solved)
{
    for (int k = 0; k < 3; k++) {
        Saddle *s = cantilever(SMALL, false);
        check_label("%s", means[k]);
        s->dense.f[s->dense.order - 4] = 1e6;
        saddle_give(s, AS_CONSTRAINTS, SAAMG_INDEFINITE);
        CHECK(first_failure(s, means[k]));
        CHECK_AT_MOST(dense_residual(&s->dense, s->u), 1e-7);
        saddle_free(s);
    }
}

TEST(one_triangle_is_no_general_matrix)
{
    Saddle *s = cantilever(SMALL, true);
    for (int i = 0; i < s->dense.order; i++)
        memset(entry(s, i, 0), 0, (size_t)i * sizeof(double));
    saddle_describe(s, AS_CONSTRAINTS, SAAMG_GENERAL);
    CHECK_REFUSED(SAAMG_ERROR_NOT_SYMMETRIC, saddle_give_entries(s));
    CHECK_MESSAGE("SAAMG_TRIANGLE");
    CHECK_REFUSED(SAAMG_ERROR_ARGUMENT, saamg_matrix_set_kind(s->matrix, 3));
    saddle_free(s);
}

TEST(multigrid_gives_up_early_on_a_hopeless_shift)
{
    Saddle *s = cantilever(MEDIUM, true);
    shift_past(s, 200);
    saddle_give(s, AS_CONSTRAINTS, SAAMG_INDEFINITE);
    saamg_solver *solver = team_solver(&world, s->matrix, DEEP);
    CHECK_REFUSED(SAAMG_NOT_CONVERGED, saddle_try(s, solver));
    CHECK_MESSAGE("is not converging");
    CHECK_AT_MOST(figure_of(solver, "iterations"), 400);
    saamg_solver_destroy(solver);
    saddle_solve(s, "");
    saddle_free(s);
}

TEST(a_unit_row_beside_a_skew_part_has_lost_its_reaction)
{
    Saddle *s = cantilever(SMALL, true);
    Dense whole = dense_create(&s->tied.model);
    int n = whole.order;
    for (int k = 0; k < n * n; k++)
        s->dense.k[k] =
            s->tied.model.fixed[k / n] ? k / n == k % n : whole.k[k] * (k / n < k % n ? 1.1 : 1);
    saddle_give(s, AS_CONSTRAINTS, SAAMG_GENERAL);
    saddle_solve(s, "");
    CHECK_REFUSED(SAAMG_ERROR_UNAVAILABLE, saamg_matrix_reactions(s->matrix, s->f, s->u, whole.f));
    dense_free(&whole);
    saddle_free(s);
}

TEST(a_product_has_the_skew_part)
{
    Prng prng = {1};
    Saddle *s = cantilever(SMALL, true);
    int n = s->dense.order, first = s->dense.first;
    double *x = prng_vector(&prng, n);
    add_friction(s);
    *entry(s, n - 1, 100) = 1e10;
    saddle_give(s, AS_CONSTRAINTS, SAAMG_GENERAL);
    for (int k = 0; k < 2; k++) {
        CHECK(saamg_matrix_multiply(s->matrix, x + first, s->u));
        for (int i = 0; i < s->dense.count; i++)
            CHECK_NEAR(s->u[i], reference_dot(n, entry(s, first + i, 0), x), 1e-2);
        saddle_solve(s, DEEP "threads=2");
    }
    free(x);
    saddle_free(s);
}

/* As Newton's method meets them: past a limit point and back, with slip that comes and goes. */
TEST(one_solver_follows_tangents_of_every_kind)
{
    for (int k = 0; k < 3 * MEANS; k += k < 9 ? 1 : 2) {
        Saddle *s = cantilever(SMALL, true);
        size_t entries = (size_t)s->dense.order * s->dense.order;
        double *elastic = must_copy(s->dense.k, entries, sizeof *elastic);
        saddle_give(s, AS_CONSTRAINTS, SAAMG_GENERAL);
        saamg_solver *solver = team_solver(&world, s->matrix, means[k / 3]);
        for (int step = 1; step < 6; step++) {
            check_label("%s, reuse %d, step %d", means[k / 3], k % 3, step);
            memcpy(s->dense.k, elastic, entries * sizeof *elastic);
            if (step == 1 || step == 4)
                shift_past(s, 2);
            if (step == 3 || step == 4)
                add_friction(s);
            CHECK(saddle_give_entries(s));
            CHECK(saamg_solver_update(solver, k % 3));
            saddle_solve_with(s, solver);
        }
        free(elastic);
        saamg_solver_destroy(solver);
        saddle_free(s);
    }
}

TEST(random_tangents_are_solved_or_refused)
{
    for (int seed = 0; seed < 30; seed++) {
        Prng prng = {seed};
        Saddle *s = cantilever(300, true);
        int n = s->dense.order;
        check_label("seed %d", seed);
        shift(s, pow(10, prng_uniform(&prng, 6, 11)));
        for (int k = prng_below(&prng, 20); k > 0; k--) {
            int i = n / 4 + prng_below(&prng, n / 2), j = n / 4 + prng_below(&prng, n / 2);
            double size = prng_uniform(&prng, -1, 1) * *entry(s, i, i);
            *entry(s, i, j) += size;
            *entry(s, j, i) += seed % 2 ? size : 0;
        }
        saddle_give(s, AS_CONSTRAINTS, seed % 2 ? SAAMG_INDEFINITE : SAAMG_GENERAL);
        saddle_solve(s, "");
        int status = first_failure(s, DEEP);
        if (status == SAAMG_OK)
            saddle_check(s, 1e-4);
        else
            CHECK_REFUSED(SAAMG_NOT_CONVERGED, status);
        saddle_free(s);
    }
}

/* ---- New patterns ---- */

static void add_contact(Saddle *s, int step, double sign)
{
    const int pair[] = {s->dense.order - 1 - 3 * step, 101 + 3 * step};
    dense_add_penalty(&s->dense, sign * 0x1p34, 2, pair, (const double[]){1, -1}, 0);
}

TEST(contact_closes_and_opens_on_the_same_handles)
{
    for (int k = 0; k < MEANS; k++) {
        Saddle *s = cantilever(SMALL, true);
        check_label("%s", means[k]);
        saddle_give(s, AS_CONSTRAINTS, SAAMG_DEFINITE);
        saamg_solver *solver = team_solver(&world, s->matrix, means[k]);
        const saamg_statistics *statistics = saamg_solver_statistics(solver);
        add_contact(s, 0, 1);
        CHECK_REFUSED(SAAMG_ERROR_MISMATCH, saddle_give_entries(s));
        CHECK_MESSAGE("saamg_matrix_new_pattern");
        for (int step = 1; step < 3; step++) {
            add_contact(s, step, 1);
            CHECK(saamg_matrix_new_pattern(s->matrix));
            CHECK(saddle_give_entries(s));
            CHECK_AT_MOST(saddle_solve_with(s, solver), 30);
        }
        add_contact(s, 1, -1);
        CHECK(saamg_matrix_new_pattern(s->matrix));
        CHECK(saddle_give_entries(s));
        saddle_solve_with(s, solver);
        CHECK_EQUAL(figure_at(statistics, "aggregate_s", 0), 0);
        saamg_solver_destroy(solver);
        saddle_free(s);
    }
}

TEST(a_new_pattern_keeps_the_constraints_and_outlasts_bad_entries)
{
    Saddle *s = saddle_create(tied_named("mismatch", SMALL));
    saddle_give(s, AS_CONSTRAINTS, SAAMG_DEFINITE);
    saamg_solver *solver = team_solver(&world, s->matrix, DEEP "threads=2");
    *entry(s, 300, 100) = 1e10;
    CHECK(saamg_matrix_new_pattern(s->matrix));
    CHECK_REFUSED(SAAMG_ERROR_NOT_SYMMETRIC, saddle_give_entries(s));
    *entry(s, 300, 100) = 0;
    saddle_solve_with(s, solver);
    add_contact(s, 0, 1);
    CHECK(saddle_give_entries(s));
    saddle_solve_with(s, solver);
    saamg_solver_destroy(solver);
    saddle_free(s);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_solid_past_its_fourth_eigenvalue),
        cmocka_unit_test(a_solid_with_a_frictional_face),
        cmocka_unit_test(two_bodies_slip_under_a_penalty),
        cmocka_unit_test(a_narrower_matrix_is_solved_as_that),
        cmocka_unit_test(either_kind_may_have_constraints),
        cmocka_unit_test(a_nearly_singular_matrix_is_solved_as_given),
        cmocka_unit_test(backward_accuracy_takes_one_substitution),
        cmocka_unit_test(a_loose_body_under_load_is_refused_whatever_its_kind),
        cmocka_unit_test(a_balanced_load_on_a_loose_body_is_solved),
        cmocka_unit_test(one_triangle_is_no_general_matrix),
        cmocka_unit_test(multigrid_gives_up_early_on_a_hopeless_shift),
        cmocka_unit_test(a_unit_row_beside_a_skew_part_has_lost_its_reaction),
        cmocka_unit_test(a_product_has_the_skew_part),
        cmocka_unit_test(one_solver_follows_tangents_of_every_kind),
        cmocka_unit_test(random_tangents_are_solved_or_refused),
        cmocka_unit_test(contact_closes_and_opens_on_the_same_handles),
        cmocka_unit_test(a_new_pattern_keeps_the_constraints_and_outlasts_bad_entries),
    };
    return harness_run(argc, argv, tests, LENGTH(tests));
}
