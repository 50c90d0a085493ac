/* Threads give one thread's answers, and the same bits every time. */
// ranks: 1 2
#include "api/handles.h"
#include "support/harness.h"
#include "support/model_mesh.h"
#include "support/prng.h"
#include "support/problem.h"
#include "support/reference.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const Form forms[] = {
    {.settlement = 1e-4},
    {BY_BSR, PART_UPPER, .held = HELD_PRESCRIBED, .split = SPLIT_FIRST_EMPTY, .settlement = 1e-4},
    {.rows = ROWS_UNTIDY, .order = ORDER_SCATTERED, .held = HELD_DELETED, .seed = 1},
    {BY_ELEMENTS, .held = HELD_PRESCRIBED, .share = SHARE_BORDERS, .own_ids = true},
    {.order = ORDER_SHUFFLED, .held = HELD_UNIT_ROWS, .settlement = 1e-4, .seed = 2},
};

static saamg_solver *solver_with(saamg_matrix *matrix, int threads, const char *settings)
{
    char all[200];
    snprintf(all, sizeof all, DEEP "threads=%d %s", threads, settings);
    return team_solver(&world, matrix, all);
}

static void check_close(int count, const double *x, const double *y, double tolerance)
{
    CHECK_AT_MOST(reference_distance(count, x, y),
                  tolerance * team_max(&world, reference_largest(count, y)));
}

static void check_same_bits(int count, const double *x, const double *y)
{
    assert_true(count == 0 || memcmp(x, y, (size_t)count * sizeof *x) == 0);
}

/* The diagonal blocks come first, and are all that a matrix-free mesh stores. */
static void check_same_matrix(const saamg_matrix *one, const saamg_matrix *many)
{
    const Symmetric *a = &one->system.matrix.rows, *b = &many->system.matrix.rows;
    int area = a->block * a->block;
    assert_int_equal(a->nodes, b->nodes);
    assert_int_equal(a->blocks, b->blocks);
    assert_memory_equal(a->lower, b->lower, (size_t)(a->nodes + 1) * sizeof *a->lower);
    assert_memory_equal(a->column, b->column, (size_t)a->blocks * sizeof *a->column);
    check_same_bits((one->system.matrix.source ? a->nodes : (int)a->blocks) * area, a->value,
                    b->value);
}

TEST(the_conversion_gives_the_same_bits_on_any_number_of_threads)
{
    Model model = model_dam(900);
    Team threaded = team_create(world.comm);
    CHECK(saamg_context_set_threads(threaded.context, 3 + world.rank));
    for (int f = 0; f < LENGTH(forms); f++) {
        check_label("form %d", f);
        Problem one = problem_create(&world, &model, forms[f]);
        Problem many = problem_create(&threaded, &model, forms[f]);
        check_same_matrix(one.matrix, many.matrix);
        model.young[f] *= 3;
        problem_update(&one);
        problem_update(&many);
        check_same_matrix(one.matrix, many.matrix);
        problem_free(&many);
        problem_free(&one);
    }
    for (int storage = SAAMG_MATRIX_FREE; storage <= SAAMG_ASSEMBLED; storage++) {
        check_label("storage %d", storage);
        MeshShare one = mesh_share_in_use(&world, &model, storage);
        MeshShare many = mesh_share_in_use(&threaded, &model, storage);
        check_same_matrix(one.matrix, many.matrix);
        mesh_share_free(&many);
        mesh_share_free(&one);
    }
    saamg_context_destroy(threaded.context);
    model_free(&model);
}

TEST(every_form_is_solved_as_by_one_thread_and_twice_alike)
{
    static const char *const figures[] = {"ranks",    "level_ranks", "unknowns",  "held_unknowns",
                                          "edge_cut", "halo_nodes",  "imbalance", "level_nonzeros"};
    Model models[] = {model_dam(1200), model_frame(1200)};
    for (int f = 0; f < LENGTH(forms); f++) {
        int threads = 2 + f % 2;
        check_label("form %d", f);
        Problem p = problem_create(&world, &models[f / 2 % 2], forms[f]);
        saamg_solver *one = solver_with(p.matrix, 1, ""),
                     *many = solver_with(p.matrix, threads, "");
        saamg_solver *again = solver_with(p.matrix, threads, "");
        int iterations = problem_solve_with(&p, one);
        CHECK_AT_MOST(problem_solve_with(&p, many), 1.5 * iterations + 2);
        double *first = must_copy(p.u, p.count, sizeof *first);
        problem_solve_with(&p, again);
        check_same_bits(p.count, p.u, first);
        CHECK_EQUAL(figure_of(many, "threads"), threads);
        for (int k = 0; k < LENGTH(figures); k++)
            CHECK_EQUAL(figure_of(many, figures[k]), figure_of(one, figures[k]));
        free(first);
        saamg_solver_destroy(again);
        saamg_solver_destroy(many);
        saamg_solver_destroy(one);
        problem_free(&p);
    }
    model_free(&models[0]);
    model_free(&models[1]);
}

TEST(other_methods_and_backends_run_on_threads)
{
    const char *const settings[] = {"method=direct", "smoother=ilu0", "cycle=v",
                                    backend_settings[BACKENDS - 1]};
    Model model = model_dam(900);
    Problem p = problem_create(&world, &model, forms[0]);
    for (int k = 0; k < LENGTH(settings); k++) {
        check_label("%s", settings[k]);
        saamg_solver *solver = solver_with(p.matrix, 2, settings[k]);
        problem_solve_with(&p, solver);
        saamg_solver_destroy(solver);
    }
    problem_free(&p);
    model_free(&model);
}

TEST(a_solver_follows_new_values_supports_and_modes)
{
    Model model = model_dam(900);
    Problem p = problem_create(&world, &model, (Form){.held = HELD_PRESCRIBED});
    saamg_solver *solver = solver_with(p.matrix, 3, "");
    for (int e = 0; e < model.elements; e += 3)
        model.young[e] *= 2;
    problem_update(&p);
    problem_solve_with(&p, solver);
    p.form.settlement = 1e-3;
    problem_restate(&p);
    problem_solve_with(&p, solver);
    int last = model.unknowns - 1;
    model.fixed[last] = true;
    model.load[last] = 0;
    problem_restate(&p);
    int iterations = problem_solve_with(&p, solver);

    double *modes = must_alloc((size_t)MODEL_MAX_MODES * p.count, sizeof *modes);
    int count = model_modes(&model, p.unknown[0] / model.block, p.count / model.block, modes);
    CHECK(saamg_matrix_set_near_nullspace(p.matrix, count, modes));
    CHECK(saamg_solver_update(solver, SAAMG_REBUILD));
    assert_string_equal(word_of(solver, "near_nullspace"), "given");
    CHECK_NEAR(problem_solve_with(&p, solver), iterations, 1);
    free(modes);
    saamg_solver_destroy(solver);
    problem_free(&p);
    model_free(&model);
}

TEST(load_cases_keep_their_places)
{
    enum { CASES = 5 };
    Model model = model_dam(900);
    for (int form = 2; form >= 0; form -= 2) {
        Problem p = problem_create(&world, &model, forms[form]);
        saamg_solver *one = solver_with(p.matrix, 1, ""), *many = solver_with(p.matrix, 2, "");
        int n = CASES * p.count;
        double *f = prng_vector(&(Prng){world.rank + 1}, n);
        double *u = must_alloc(n, sizeof *u), *expected = must_alloc(n, sizeof *u);
        CHECK(saamg_solver_solve_cases(one, CASES, f, expected));
        CHECK(saamg_solver_solve_cases(many, CASES, f, u));
        check_close(n, u, expected, 1e-6);
        CHECK(saamg_solver_set_option(many, "first_guess", "given"));
        CHECK(saamg_solver_solve_cases(many, CASES, f, u));
        CHECK_EQUAL(figure_of(many, "iterations"), 0);
        free(expected);
        free(u);
        free(f);
        saamg_solver_destroy(many);
        saamg_solver_destroy(one);
        problem_free(&p);
    }
    model_free(&model);
}

TEST(a_hierarchy_of_one_level_is_the_inverse_on_threads_too)
{
    Model model = model_dam(600);
    Problem p = problem_create(&world, &model, (Form){0});
    saamg_hierarchy *h = team_hierarchy(&world, p.matrix, "threads=3 method=direct");
    CHECK(saamg_hierarchy_apply(h, p.f, p.u));
    CHECK_AT_MOST(problem_error(&p, p.u), 1e-8);
    for (int e = 0; e < model.elements; e += 2)
        model.young[e] *= 3;
    problem_update(&p);
    CHECK(saamg_hierarchy_apply(h, p.f, p.u));
    CHECK_AT_MOST(problem_error(&p, p.u), 1e-8);
    saamg_hierarchy_destroy(h);
    problem_free(&p);
    model_free(&model);
}

static void check_mesh_solve(MeshShare *s, saamg_solver *solver, const double *exact)
{
    double *own = must_alloc(s->count, sizeof *own);
    for (int k = 0; k < s->count; k++)
        own[k] = exact[s->ids[k]];
    CHECK(saamg_solver_solve(solver, s->f, s->u));
    check_close(s->count, s->u, own, 1e-6);
    free(own);
}

TEST(a_matrix_free_mesh_is_shared_out)
{
    Model models[] = {model_dam(900), model_frame(900)};
    for (int m = 0; m < LENGTH(models); m++) {
        double *exact = reference_displacements(&models[m]);
        MeshShare s = mesh_share_in_use(&world, &models[m], SAAMG_MATRIX_FREE);
        saamg_solver *one = solver_with(s.matrix, 1, ""), *many = solver_with(s.matrix, 2 + m, "");
        saamg_solver *direct = solver_with(s.matrix, 3 - m, "method=direct");
        check_mesh_solve(&s, one, exact);
        check_mesh_solve(&s, many, exact);
        CHECK_AT_MOST(figure_of(many, "iterations"), 1.5 * figure_of(one, "iterations"));
        for (int e = 0; e < models[m].elements; e++)
            models[m].young[e] *= 4;
        for (int k = 0; k < models[m].unknowns; k++)
            exact[k] /= 4;
        CHECK(mesh_share_add(&s));
        CHECK(saamg_matrix_use_mesh(s.matrix, SAAMG_MATRIX_FREE));
        check_mesh_solve(&s, direct, exact);
        CHECK_AT_MOST(figure_of(direct, "iterations"), 2); /* so its rows are the operator's */
        saamg_solver_destroy(direct);
        saamg_solver_destroy(many);
        saamg_solver_destroy(one);
        mesh_share_free(&s);
        free(exact);
        model_free(&models[m]);
    }
}

enum { STEPS = 20, LOADS = 2 };

/* The displacements, then the strain energy. */
static double *swing(const MeshShare *s, const char *settings, double *step)
{
    saamg_options *options = team_options(&world, settings);
    saamg_dynamics *d;
    double *f = must_alloc((size_t)LOADS * s->count, sizeof *f), weights[(STEPS + 1) * LOADS];
    double *u = must_alloc(s->count + 1, sizeof *u), stable;
    for (int k = 0; k < LOADS * s->count; k++)
        f[k] = s->f[k % s->count] * (k < s->count ? 1 : -0.3);
    for (int k = 0; k < LENGTH(weights); k++)
        weights[k] = 1 + k % 3;
    CHECK(saamg_dynamics_create(s->matrix, options, NULL, &d));
    CHECK(saamg_dynamics_stable_step(d, &stable));
    *step = *step > 0 ? *step : stable / 2;
    CHECK_NEAR(stable, 2 * *step, 0.02 * stable);
    CHECK(saamg_dynamics_start(d, *step, 0, NULL, NULL, LOADS, f));
    CHECK(saamg_dynamics_advance(d, STEPS, weights));
    CHECK(saamg_dynamics_get(d, u, NULL));
    CHECK(saamg_dynamics_energy(d, NULL, NULL, &u[s->count], NULL));
    saamg_dynamics_destroy(d);
    saamg_options_destroy(options);
    free(f);
    return u;
}

TEST(dynamics_move_as_on_one_thread)
{
    Model model = model_dam(600);
    for (int storage = SAAMG_MATRIX_FREE; storage <= SAAMG_ASSEMBLED; storage++) {
        MeshShare s = mesh_share_in_use(&world, &model, storage);
        double step = 0, *one = swing(&s, "threads=1", &step),
               *many = swing(&s, "threads=3", &step);
        assert_true(one[s.count] > 0);
        check_close(s.count, many, one, 1e-10);
        CHECK_NEAR(many[s.count], one[s.count], 1e-10 * one[s.count]);
        free(many);
        free(one);
        mesh_share_free(&s);
    }
    model_free(&model);
}

TEST(threads_may_outnumber_nodes)
{
    const int offsets[] = {0, 2, 4}, first = 2 * world.rank;
    const int columns[] = {first, first + 1, first, first + 1};
    const double values[] = {2, -1, -1, 2}, f[] = {0, 3};
    double u[2];
    saamg_matrix *matrix;
    saamg_solver *solver;
    CHECK(saamg_context_set_threads(world.context, 5));
    CHECK(saamg_matrix_create(world.context, 2, 1, &matrix));
    CHECK(saamg_matrix_set_csr(matrix, 0, offsets, columns, values));
    CHECK(saamg_solver_create(matrix, NULL, &solver));
    CHECK(saamg_context_set_threads(world.context, 1));
    CHECK(saamg_solver_solve(solver, f, u));
    CHECK_EQUAL(figure_of(solver, "threads"), 5);
    CHECK_NEAR(u[0], 1, 1e-12);
    CHECK_NEAR(u[1], 2, 1e-12);
    saamg_solver_destroy(solver);
    saamg_matrix_destroy(matrix);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_conversion_gives_the_same_bits_on_any_number_of_threads),
        cmocka_unit_test(every_form_is_solved_as_by_one_thread_and_twice_alike),
        cmocka_unit_test(other_methods_and_backends_run_on_threads),
        cmocka_unit_test(a_solver_follows_new_values_supports_and_modes),
        cmocka_unit_test(load_cases_keep_their_places),
        cmocka_unit_test(a_hierarchy_of_one_level_is_the_inverse_on_threads_too),
        cmocka_unit_test(a_matrix_free_mesh_is_shared_out),
        cmocka_unit_test(dynamics_move_as_on_one_thread),
        cmocka_unit_test(threads_may_outnumber_nodes),
    };
    return harness_run(argc, argv, tests, LENGTH(tests));
}
