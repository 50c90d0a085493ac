/* Linear constraints, beside the matrix and within it, against dense saddle-point systems. */
// ranks: 1 3
#include "support/harness.h"
#include "support/prng.h"
#include "support/problem.h"
#include "support/reference.h"
#include "support/saddle.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SMALL = 700, MEDIUM = 1400 };

static int tip_of(const Saddle *s)
{
    return s->dense.order - 1;
}

static void tie(Saddle *s, int one, int other, double gap)
{
    tied_add_row(&s->tied, gap);
    tied_add(&s->tied, one, 1);
    if (other >= 0)
        tied_add(&s->tied, other, -1);
}

static Saddle *loaded_cantilever(int unknowns, int more)
{
    Saddle *s = saddle_create(tied_create(tied_cantilever(unknowns, more)));
    s->dense.f[tip_of(s) - 3 * more] = -1e6;
    return s;
}

static void solve_both_ways(Saddle *s, int most_iterations)
{
    for (Way way = AS_CONSTRAINTS; way <= AS_MULTIPLIERS; way++) {
        saddle_give(s, way, SAAMG_DEFINITE);
        CHECK_AT_MOST(saddle_solve(s, DEEP), most_iterations);
        CHECK_AT_MOST(saddle_solve(s, "method=direct"), 5);
    }
    saddle_free(s);
}

TEST(assemblies_take_few_iterations_either_way)
{
    for (int k = 0; k < 2 * TIED_MODELS; k++) {
        check_label("%s, way %d", tied_models[k / 2].name, k % 2);
        Saddle *s = saddle_create(tied_models[k / 2].create(MEDIUM));
        saddle_give(s, k % 2, SAAMG_DEFINITE);
        saamg_solver *solver = team_solver(&world, s->matrix, DEEP);
        CHECK_AT_MOST(saddle_solve_with(s, solver), 25);
        CHECK_AT_LEAST(figure_of(solver, "levels"), 2);
        CHECK_EQUAL(figure_at(saamg_solver_statistics(solver), "level_block", 0), 3);
        assert_string_equal(word_of(solver, "krylov"), "cg");
        saamg_solver_destroy(solver);
        saddle_free(s);
    }
}

TEST(assemblies_are_solved_by_any_means)
{
    const char *const settings[] = {"", "method=direct", DEEP "threads=2", "method=jacobi",
                                    DEEP "backend=opencl"};
    for (int k = 0; k < TIED_MODELS; k++) {
        Saddle *s = saddle_create(tied_models[k].create(SMALL));
        saddle_give(s, k % 2, SAAMG_DEFINITE);
        for (int j = 0; j < LENGTH(settings) - !HAVE_OPENCL; j++) {
            check_label("%s, %s", tied_models[k].name, settings[j]);
            saddle_solve(s, settings[j]);
        }
        saddle_free(s);
    }
}

TEST(a_chain_with_a_loop_is_followed)
{
    enum { LINKS = 12 };
    Saddle *s = loaded_cantilever(SMALL, 0);
    for (int link = 0; link < LINKS; link++) {
        int k = link * 5 % LINKS;
        tie(s, tip_of(s) - 18 * k, tip_of(s) - 18 * (k + 1), 1e-5);
    }
    tie(s, tip_of(s), tip_of(s) - 18 * LINKS, LINKS * 1e-5);
    solve_both_ways(s, 40);
}

TEST(nodes_without_stiffness_pass_their_load_on)
{
    Saddle *s = loaded_cantilever(SMALL, 2);
    for (int k = 0; k < 6; k++) {
        tie(s, tip_of(s) - k, tip_of(s) - k - 3, 1e-4);
        s->dense.f[tip_of(s) - k] = 1e5 * k;
    }
    solve_both_ways(s, 25);
}

TEST(a_row_may_rest_on_a_support_that_settles)
{
    Saddle *s = loaded_cantilever(SMALL, 0);
    double *reactions = must_alloc(s->dense.order, sizeof *reactions), lift = 0;
    dense_free(&s->dense);
    s->dense = dense_create(&s->tied.model);
    s->dense.f[tip_of(s)] = -1e6;
    tie(s, tip_of(s) - 3, 2, 1e-4);
    tie(s, 5, 2, 0);
    saddle_give(s, AS_CONSTRAINTS, SAAMG_DEFINITE);
    int held[SMALL], count = 0;
    double settlement[SMALL];
    for (int k = 0; k < s->dense.count; k++)
        if (s->tied.model.fixed[s->dense.first + k])
            held[count] = k, settlement[count++] = k % 3 == 2 ? 2e-4 : 0;
    CHECK(saamg_matrix_prescribe(s->matrix, 0, count, held, settlement));
    saamg_solver *solver = team_solver(&world, s->matrix, DEEP);
    CHECK(saddle_try(s, solver));
    double *u = dense_gather(&s->dense, s->u);
    CHECK_NEAR(u[tip_of(s) - 3], 3e-4, 1e-15);
    CHECK(saamg_matrix_reactions(s->matrix, s->f, s->u, reactions));
    for (int k = 2; k < s->dense.count; k += 3)
        lift += reactions[k];
    CHECK_NEAR(team_sum(&world, lift), 1e6, 1);
    free(u), free(reactions);
    saamg_solver_destroy(solver);
    saddle_free(s);
}

TEST(rounding_beside_a_support_is_no_constraint)
{
    Saddle *s = loaded_cantilever(SMALL, 0);
    tie(s, 2, -1, 0);
    tied_add(&s->tied, tip_of(s), cos(M_PI / 2));
    saddle_give(s, AS_CONSTRAINTS, SAAMG_DEFINITE);
    saamg_solver *solver = team_solver(&world, s->matrix, DEEP);
    CHECK(saddle_try(s, solver));
    s->tied.rows = 0;
    saddle_check(s, 1e-6);
    saamg_solver_destroy(solver);
    saddle_free(s);
}

/* The reactions' sum in z, where a node without stiffness is held too, and tied to the tip. */
static double lift_of(Way way, double penalty)
{
    Saddle *s = loaded_cantilever(SMALL, 1);
    int n = s->dense.order;
    double *reactions = must_alloc(2 * n, sizeof *reactions), lift = 0;
    dense_free(&s->dense);
    s->dense = dense_create(&s->tied.model);
    s->dense.f[n - 7] = -1e6;
    for (int i = 0; i < n; i++)
        s->dense.k[i * n + i] += s->tied.model.fixed[i] ? 1e25 : i < n - 3 ? 0 : penalty;
    tie(s, n - 4, way == AS_CONSTRAINTS ? n - 1 : 2, 0);
    saddle_give(s, way, SAAMG_DEFINITE);
    saamg_solver *solver = team_solver(&world, s->matrix, DEEP);
    CHECK(saddle_try(s, solver));
    CHECK(saamg_matrix_reactions(s->matrix, s->f, s->u, reactions));
    for (int k = 2; k < s->dense.count; k += 3)
        lift += reactions[k];
    free(reactions);
    saamg_solver_destroy(solver);
    saddle_free(s);
    return team_sum(&world, lift);
}

TEST(unit_and_penalty_rows_bear_what_rows_pass_on)
{
    CHECK_NEAR(lift_of(AS_CONSTRAINTS, 1), 1e6, 1);
    CHECK_NEAR(lift_of(AS_CONSTRAINTS, 1e25), 1e6, 1);
    CHECK_NEAR(lift_of(AS_MULTIPLIERS, 0), 1e6, 1);
}

TEST(a_chain_of_levers_does_not_blow_up)
{
    Saddle *s = loaded_cantilever(SMALL, 0);
    for (int k = tip_of(s) - 2; k > tip_of(s) - 90; k--) {
        tie(s, k, -1, 0);
        tied_add(&s->tied, k + 1, -0.99);
        tied_add(&s->tied, k + 2, -0.99);
    }
    saddle_give(s, AS_CONSTRAINTS, SAAMG_DEFINITE);
    saddle_solve(s, "");
    saddle_free(s);
}

/* As in Newton's next step, where each gap is what the last solution left of it. */
TEST(gaps_that_are_rounding_contradict_nothing)
{
    Saddle *s = saddle_create(tied_named("periodic", SMALL));
    saddle_give(s, AS_CONSTRAINTS, SAAMG_DEFINITE);
    saamg_solver *solver = team_solver(&world, s->matrix, DEEP);
    saddle_solve_with(s, solver);
    for (int i = 0; i < s->tied.rows; i++)
        s->tied.gaps[i] = 1e-19 * (i % 5 - 2);
    CHECK(saddle_try(s, solver));
    CHECK_AT_MOST(reference_largest(s->dense.count, s->u), 1e-17);
    saamg_solver_destroy(solver);
    saddle_free(s);
}

TEST(a_rigid_loose_part_is_refused_only_under_load)
{
    Saddle *s = saddle_create(tied_named("mismatch", SMALL));
    int first = s->tied.columns[0], last = tip_of(s);
    s->tied.rows = 0;
    for (int k = first + 3; k <= last; k++)
        tie(s, k, first + k % 3, 0);
    dense_round(&s->dense, 14);
    saddle_give(s, AS_CONSTRAINTS, SAAMG_DEFINITE);
    saamg_solver *solver = team_solver(&world, s->matrix, "");
    CHECK_REFUSED(SAAMG_ERROR_SINGULAR, saddle_try(s, solver));
    for (int k = 0; k <= last; k++)
        s->dense.f[k] = k == last ? 0.3 : k == last - 3 ? -0.1 : k == last - 6 ? -0.2 : 0;
    CHECK(saddle_try(s, solver));
    saamg_solver_destroy(solver);
    saddle_free(s);
}

static void add_long_rows(Saddle *s, int rows, int length)
{
    Prng prng = {rows};
    for (int i = 0; i < rows; i++) {
        tied_add_row(&s->tied, prng_uniform(&prng, -1e-4, 1e-4));
        for (int k = 0, last = tip_of(s) - prng_below(&prng, 200); k < length; k++)
            tied_add(&s->tied, last - k, prng_uniform(&prng, 0.5, 1));
    }
}

TEST(long_rows_do_not_fill_the_matrix)
{
    double nonzeros[2];
    for (int has_rows = 0; has_rows < 2; has_rows++) {
        Saddle *s = loaded_cantilever(MEDIUM, 0);
        add_long_rows(s, 9 * has_rows, 300);
        saddle_give(s, AS_CONSTRAINTS, SAAMG_DEFINITE);
        saamg_solver *solver = team_solver(&world, s->matrix, DEEP);
        CHECK_AT_MOST(saddle_solve_with(s, solver), 25);
        CHECK_EQUAL(figure_of(solver, "projected_rows"), 9 * has_rows);
        nonzeros[has_rows] = figure_at(saamg_solver_statistics(solver), "level_nonzeros", 0);
        saamg_solver_destroy(solver);
        saddle_free(s);
    }
    CHECK_EQUAL(nonzeros[1], nonzeros[0]);
}

TEST(many_long_rows_are_solved)
{
    Saddle *s = loaded_cantilever(SMALL, 0);
    add_long_rows(s, 60, 100);
    for (Way way = AS_CONSTRAINTS; way <= AS_MULTIPLIERS; way++) {
        saddle_give(s, way, SAAMG_DEFINITE);
        saddle_solve(s, "");
    }
    saddle_free(s);
}

TEST(long_rows_alone_may_hold_a_body)
{
    Tied tied = tied_named("mean", SMALL);
    for (int k = 0; k < tied.model.unknowns; k++)
        tied.model.fixed[k] = false;
    tied.model.load[2] = 1e6;
    solve_both_ways(saddle_create(tied), 45);
}

TEST(new_gaps_and_new_values_keep_what_they_can)
{
    Saddle *s = saddle_create(tied_named("mismatch", SMALL));
    saddle_give(s, AS_CONSTRAINTS, SAAMG_DEFINITE);
    saamg_solver *solver = team_solver(&world, s->matrix, DEEP);
    double setup = figure_of(solver, "setup_s");
    s->tied.gaps[4] = 1e-5;
    saddle_solve_with(s, solver);
    CHECK_EQUAL(figure_of(solver, "setup_s"), setup);
    for (int k = 0; k < s->dense.order * s->dense.order; k++)
        s->dense.k[k] *= s->dense.k[k] == 1 ? 1 : 1.5;
    CHECK(saddle_give_entries(s));
    CHECK(saamg_solver_update(solver, SAAMG_REFRESH));
    CHECK_EQUAL(figure_of(solver, "aggregate_s"), 0);
    CHECK_AT_MOST(saddle_solve_with(s, solver), 25);
    saamg_solver_destroy(solver);
    saddle_free(s);
}

TEST(a_solver_follows_constraints_that_come_and_go)
{
    const char *const settings[] = {DEEP, DEEP "threads=2", "method=direct"};
    for (int k = 0; k < LENGTH(settings); k++) {
        Saddle *s = loaded_cantilever(SMALL, 0);
        saddle_give(s, AS_CONSTRAINTS, SAAMG_DEFINITE);
        saamg_solver *solver = team_solver(&world, s->matrix, settings[k]);
        for (int step = 0; step < 4; step++) {
            check_label("%s, step %d", settings[k], step);
            s->tied.rows = 0;
            for (int row = 0; row < step % 3; row++)
                tie(s, tip_of(s) - row, 200 + row, 1e-4);
            CHECK(tied_give_constraints(&s->tied, s->matrix));
            saddle_solve_with(s, solver);
            CHECK_EQUAL(figure_of(solver, "slaves"), s->tied.rows);
        }
        saamg_solver_destroy(solver);
        saddle_free(s);
    }
}

TEST(several_loads_and_a_first_guess_pass_through)
{
    enum { CASES = 3 };
    Saddle *s = saddle_create(tied_named("rollers", SMALL));
    int n = s->dense.count;
    double *f = must_alloc(2 * CASES * n, sizeof *f), *u = f + CASES * n;
    saddle_give(s, AS_CONSTRAINTS, SAAMG_DEFINITE);
    saamg_solver *solver = team_solver(&world, s->matrix, DEEP);
    saddle_solve_with(s, solver);
    for (int k = 0; k < CASES * n; k++)
        f[k] = s->f[k % n] * (k < n ? -1 : k >= 2 * n);
    CHECK(saamg_solver_solve_cases(solver, CASES, f, u));
    CHECK_AT_MOST(reference_distance(n, u + 2 * n, s->u), 1e-10);
    CHECK(saamg_solver_set_option(solver, "first_guess", "given"));
    CHECK_AT_MOST(saddle_solve_with(s, solver), 3);
    free(f);
    saamg_solver_destroy(solver);
    saddle_free(s);
}

TEST(contradictions_are_named_and_leave_the_handles_usable)
{
    for (Way way = AS_CONSTRAINTS; way <= AS_MULTIPLIERS; way++) {
        Saddle *s = loaded_cantilever(SMALL, 0);
        tie(s, 200, 300, 1e-4);
        tie(s, 201, 202, 0);
        tie(s, 300, 400, 1e-4);
        tie(s, 200, 400, 3e-4);
        saddle_give(s, way, SAAMG_DEFINITE);
        saamg_solver *solver = team_solver(&world, s->matrix, DEEP);
        CHECK_REFUSED(SAAMG_ERROR_INPUT, saddle_try(s, solver));
        int first = s->dense.order;
        if (way == AS_CONSTRAINTS)
            CHECK_MESSAGE("meets constraint 0, constraint 2, constraint 3");
        else
            CHECK_MESSAGE("meets row %d, row %d, row %d", first, first + 2, first + 3);
        CHECK_EQUAL(figure_of(solver, "converged"), 0);
        s->tied.gaps[3] = 2e-4;
        saddle_solve_with(s, solver);
        saamg_solver_destroy(solver);
        saddle_free(s);
    }
}

TEST(a_row_cannot_move_a_support)
{
    Saddle *s = loaded_cantilever(SMALL, 0);
    tie(s, 4, -1, 1e-3);
    saddle_give(s, AS_CONSTRAINTS, SAAMG_DEFINITE);
    saamg_solver *solver = team_solver(&world, s->matrix, "");
    CHECK_REFUSED(SAAMG_ERROR_INPUT, saddle_try(s, solver));
    CHECK_MESSAGE("constraint 0, with the support at row 4");
    saamg_solver_destroy(solver);
    saddle_free(s);
}

TEST(bad_rows_are_refused_and_the_old_ones_stay)
{
    Saddle *s = loaded_cantilever(SMALL, 0);
    saddle_give(s, AS_CONSTRAINTS, SAAMG_DEFINITE);
    CHECK_REFUSED(SAAMG_ERROR_ARGUMENT, saamg_matrix_set_gaps(s->matrix, NULL));
    tie(s, 200, 300, 1e-4);
    CHECK(tied_give_constraints(&s->tied, s->matrix));
    int rows = world.rank == world.size - 1;
    const int offsets[] = {0, 1}, falling[] = {0, -1}, good = 7, beyond = s->dense.order;
    const double one = 1, nan = NAN;
    CHECK_REFUSED(SAAMG_ERROR_INPUT,
                  saamg_matrix_set_constraints(s->matrix, 0, rows, offsets, &beyond, &one));
    CHECK_MESSAGE("column %d names no unknown", beyond);
    CHECK_REFUSED(SAAMG_ERROR_INPUT,
                  saamg_matrix_set_constraints(s->matrix, 0, rows, offsets, &good, &nan));
    CHECK_REFUSED(SAAMG_ERROR_INPUT,
                  saamg_matrix_set_constraints(s->matrix, 0, rows, falling, &good, &one));
    CHECK_REFUSED(SAAMG_ERROR_ARGUMENT,
                  saamg_matrix_set_constraints(s->matrix, 0, -rows, offsets, &good, &one));
    CHECK_REFUSED(SAAMG_ERROR_INPUT, saamg_matrix_set_gaps(s->matrix, &nan));
    saddle_solve(s, "");
    saddle_free(s);
}

TEST(a_loose_part_under_load_is_still_refused)
{
    Saddle *s = saddle_create(tied_named("mismatch", SMALL));
    s->tied.rows = 3;
    saddle_give(s, AS_CONSTRAINTS, SAAMG_DEFINITE);
    saamg_solver *solver = team_solver(&world, s->matrix, "");
    CHECK_REFUSED(SAAMG_ERROR_SINGULAR, saddle_try(s, solver));
    saamg_solver_destroy(solver);
    saddle_free(s);
}

/* Rows of any length and scale, some repeated. The gaps are those of one motion, so they agree. */
static void add_random_rows(Saddle *s, Prng *prng)
{
    Tied *t = &s->tied;
    double *motion = prng_vector(prng, s->dense.order);
    for (int rows = 1 + prng_below(prng, 40); rows > 0; rows--) {
        int length = 1 + prng_below(prng, prng_below(prng, 8) ? 4 : 120);
        int original = t->rows > 0 && !prng_below(prng, 6) ? prng_below(prng, t->rows) : -1;
        double scale = pow(10, prng_uniform(prng, -3, 3));
        tied_add_row(t, 0);
        for (int k = 0; original < 0 && k < length; k++)
            tied_add(t, prng_below(prng, s->dense.order), scale * prng_uniform(prng, -1, 1));
        for (int k = original < 0 ? 0 : t->offsets[original]; k < t->offsets[original + 1]; k++)
            tied_add(t, t->columns[k], -2 * t->values[k]);
        for (int k = t->offsets[t->rows - 1]; k < t->offsets[t->rows]; k++)
            t->gaps[t->rows - 1] +=
                t->model.fixed[t->columns[k]] ? 0 : t->values[k] * 1e-5 * motion[t->columns[k]];
    }
    free(motion);
}

TEST(random_rows_give_the_dense_answer)
{
    for (int seed = 0; seed < 40; seed++) {
        Prng prng = {seed};
        check_label("seed %d", seed);
        Saddle *s = loaded_cantilever(300, 0);
        add_random_rows(s, &prng);
        saddle_give(s, AS_CONSTRAINTS, SAAMG_DEFINITE);
        saddle_solve(s, seed % 2 ? DEEP : "");
        saddle_free(s);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(assemblies_take_few_iterations_either_way),
        cmocka_unit_test(assemblies_are_solved_by_any_means),
        cmocka_unit_test(a_chain_with_a_loop_is_followed),
        cmocka_unit_test(nodes_without_stiffness_pass_their_load_on),
        cmocka_unit_test(a_row_may_rest_on_a_support_that_settles),
        cmocka_unit_test(rounding_beside_a_support_is_no_constraint),
        cmocka_unit_test(unit_and_penalty_rows_bear_what_rows_pass_on),
        cmocka_unit_test(a_chain_of_levers_does_not_blow_up),
        cmocka_unit_test(gaps_that_are_rounding_contradict_nothing),
        cmocka_unit_test(a_rigid_loose_part_is_refused_only_under_load),
        cmocka_unit_test(long_rows_do_not_fill_the_matrix),
        cmocka_unit_test(many_long_rows_are_solved),
        cmocka_unit_test(long_rows_alone_may_hold_a_body),
        cmocka_unit_test(new_gaps_and_new_values_keep_what_they_can),
        cmocka_unit_test(a_solver_follows_constraints_that_come_and_go),
        cmocka_unit_test(several_loads_and_a_first_guess_pass_through),
        cmocka_unit_test(contradictions_are_named_and_leave_the_handles_usable),
        cmocka_unit_test(a_row_cannot_move_a_support),
        cmocka_unit_test(bad_rows_are_refused_and_the_old_ones_stay),
        cmocka_unit_test(a_loose_part_under_load_is_still_refused),
        cmocka_unit_test(random_rows_give_the_dense_answer),
    };
    return harness_run(argc, argv, tests, LENGTH(tests));
}
