/* Matrices on which aggregates of rigid bodies stall: penalties, internal unknowns, rotated axes,
 * free drilling rotations, cubic elements and anisotropic diffusion. */
// ranks: 1 2
#include "api/handles.h"
#include "matrix/survey.h"
#include "support/hard.h"
#include "support/harness.h"
#include "support/problem.h"
#include "support/saddle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { UNKNOWNS = 1400 };

static const char *const means[] = {DEEP, DEEP "threads=2", DEEP "backend=opencl"};
enum { MEANS = LENGTH(means) - !HAVE_OPENCL };

static double *entry(const Saddle *s, int i, int j)
{
    return &s->dense.k[i * s->dense.order + j];
}

/* Its ties are gone, but for whether there were any. */
static Findings findings_of(const saamg_matrix *matrix)
{
    SCOPED Pool pool = {&world.context->env};
    Structure structure = structure_of(&matrix->system);
    Findings findings;
    CHECK(structure_find_translations(&structure, &pool, &matrix->system));
    CHECK(survey_structure(&findings, &pool, &structure));
    return findings;
}

static bool is_condensed(const saamg_solver *solver)
{
    return strcmp(word_of(solver, "level_smoother"), "condensed") == 0;
}

static void solve(Saddle *s, bool condenses, int most_iterations)
{
    saddle_give(s, AS_CONSTRAINTS, SAAMG_DEFINITE);
    for (int k = 0; k < MEANS; k++) {
        saamg_solver *solver = team_solver(&world, s->matrix, means[k]);
        CHECK(saddle_try(s, solver));
        saddle_check(s, 1e-5);
        CHECK_AT_MOST(figure_of(solver, "iterations"), most_iterations);
        CHECK_EQUAL(is_condensed(solver), condenses);
        CHECK_AT_LEAST(figure_of(solver, "levels"), 2 + condenses);
        saamg_solver_destroy(solver);
    }
    saddle_free(s);
}

/* ---- Penalties ---- */

/* Every step-th row becomes one, and the rest go. */
static void penalise(Saddle *s, int step, double ratio)
{
    const Tied *t = &s->tied;
    double stiffness = ratio * 1e11; /* over about the diagonal */
    for (int row = 0; row < t->rows; row += step)
        dense_add_penalty(&s->dense, stiffness, t->offsets[row + 1] - t->offsets[row],
                          t->columns + t->offsets[row], t->values + t->offsets[row], 0);
    s->tied.rows = 0;
}

static Saddle *contact(double ratio)
{
    Tied tied = tied_named("mismatch", UNKNOWNS);
    for (int k = 0; k < tied.model.unknowns; k++) {
        tied.model.fixed[k] |= tied.model.xyz[k - k % 3] == 4;
        tied.model.load[k] = tied.model.fixed[k] ? 0 : 1e3;
    }
    Saddle *s = saddle_create(tied);
    penalise(s, 3, ratio);
    return s;
}

TEST(ties_take_as_few_iterations_at_any_penalty)
{
    const double ratios[] = {1e3, 1e6};
    for (int k = 0; k < LENGTH(ratios); k++) {
        check_label("ratio %g", ratios[k]);
        Saddle *s = saddle_create(tied_named("mismatch", UNKNOWNS));
        penalise(s, 1, ratios[k]);
        solve(s, true, 50);
        solve(contact(ratios[k]), true, 25);
    }
}

TEST(a_face_is_tied_to_one_node)
{
    Saddle *s = saddle_create(tied_create(tied_cantilever(UNKNOWNS, 1)));
    int hub = s->dense.order - 3;
    for (int k = 0; k < hub; k++)
        if (s->tied.model.xyz[k - k % 3] == 4)
            dense_add_penalty(&s->dense, 1e15, 2, (const int[]){k, hub + k % 3},
                              (const double[]){1, -1}, 0);
    s->dense.f[hub + 2] = 1e6;
    solve(s, true, 30);
}

TEST(new_penalties_are_condensed_anew)
{
    Saddle *s = contact(1e5);
    saddle_give(s, AS_CONSTRAINTS, SAAMG_DEFINITE);
    saamg_solver *solver = team_solver(&world, s->matrix, DEEP);
    saddle_solve_with(s, solver);
    s->tied.rows = 30;
    memmove(s->tied.offsets, s->tied.offsets + 1, 31 * sizeof *s->tied.offsets);
    penalise(s, 3, 1e5);
    CHECK(saddle_give_entries(s));
    CHECK_AT_MOST(saddle_solve_with(s, solver), 40);
    CHECK_EQUAL(figure_of(solver, "recoveries"), 0);
    saamg_solver_destroy(solver);
    saddle_free(s);
}

TEST(load_cases_share_a_condensed_cycle)
{
    enum { CASES = 4 };
    Saddle *s = contact(1e4);
    int n = s->dense.count;
    double *f = must_alloc(CASES * n, sizeof *f);
    saddle_give(s, AS_CONSTRAINTS, SAAMG_DEFINITE);
    for (int j = 0; j < MEANS; j += 2) {
        saamg_solver *solver = team_solver(&world, s->matrix, means[j]);
        for (int k = 0; k < CASES * n; k++)
            f[k] = s->dense.f[s->dense.first + k % n] * (k < 3 * n ? k % 7 : 1);
        CHECK(saamg_solver_solve_cases(solver, CASES, f, f));
        CHECK_AT_MOST(figure_of(solver, "iterations"), 25);
        memcpy(s->u, f + 3 * n, (size_t)n * sizeof *f);
        saddle_check(s, 1e-6);
        saamg_solver_destroy(solver);
    }
    free(f);
    saddle_free(s);
}

/* ---- Changes of basis ---- */

/* The unknown becomes a sum of others, among which it may be: K = TᵀK T. */
static void substitute(Saddle *s, int unknown, int count, const int *other, const double *weight)
{
    int n = s->dense.order;
    for (int side = 0; side < 2; side++)
        for (int i = 0; i < n; i++) {
            double *line = side ? entry(s, 0, i) : entry(s, i, 0),
                   own = line[unknown * (side ? n : 1)];
            line[unknown * (side ? n : 1)] = 0;
            for (int k = 0; k < count; k++)
                line[other[k] * (side ? n : 1)] += weight[k] * own;
        }
}

/* As CalculiX eliminates a distributing coupling: the last node of the face makes up the mean. */
TEST(an_eliminated_mean_is_undone)
{
    Model model = model_box((const int[]){4, 9, 9}, (const double[]){0.4, 1, 1}, 0.3);
    enum { FACE = 100 };
    Saddle *s = saddle_create(tied_create(model));
    for (int c = 0; c < 3; c++) {
        int other[FACE];
        double weight[FACE];
        for (int k = 0; k < FACE; k++) {
            other[k] = model.unknowns - 3 * (k + 1) + c;
            weight[k] = k ? -1 : FACE;
        }
        substitute(s, other[0], FACE, other, weight);
    }
    solve(s, true, 25);
}

static void check_rotated_axes(bool has_rollers)
{
    Model model = model_box((const int[]){14, 5, 5}, (const double[]){4, 1, 1}, 0.3);
    Saddle *s = saddle_create(tied_create(model));
    for (int k = 0; k < model.unknowns; k += 3) {
        double angle = 2 * model.xyz[k], shear = -tan(angle / 2);
        for (int step = 0; model.xyz[k + 2] == 1 && angle > 0 && fabs(shear) < 10 && step < 3;
             step++)
            substitute(s, k + step % 2, 2, (const int[]){k + step % 2, k + 1 - step % 2},
                       (const double[]){1, step % 2 ? sin(angle) : shear});
        if (has_rollers && model.xyz[k + 2] == 1 && angle > 0) {
            dense_zero_row(&s->dense, k);
            model.fixed[k] = true;
        }
    }
    saddle_give(s, AS_CONSTRAINTS, SAAMG_DEFINITE);
    assert_true(findings_of(s->matrix).has_wrong_modes);
    solve(s, false, 25);
}

TEST(nodes_have_axes_of_their_own)
{
    check_rotated_axes(false);
    check_rotated_axes(true);
}

/* Each element has a node of its own, at one of its corners, that follows its hourglass modes. */
TEST(internal_unknowns_are_condensed)
{
    Model bare = tied_cantilever(UNKNOWNS / 2, 0),
          model = tied_cantilever(UNKNOWNS / 2, bare.elements);
    for (int e = 0; e < model.elements; e++)
        memcpy(&model.xyz[3 * (bare.nodes + e)], &model.xyz[3 * model.cells[8 * e]],
               3 * sizeof *model.xyz);
    model.load[bare.unknowns - 1] = 1e6;
    Saddle *s = saddle_create(tied_create(model));
    for (int k = 0; k < 3 * model.elements; k++) {
        int unknown[9] = {[8] = bare.unknowns + k};
        double weight[9] = {[8] = 1};
        for (int a = 0; a < 8; a++) {
            unknown[a] = 3 * model.cells[k / 3 * 8 + a] + k % 3;
            weight[a] = model.fixed[unknown[a]] ? 0 : __builtin_parity(a & 6) ? 0.25 : -0.25;
        }
        dense_add_penalty(&s->dense, 1e11, 9, unknown, weight, 0);
    }
    model_free(&bare);
    solve(s, true, 25);
}

/* ---- Elements ---- */

/* Faint springs give a lattice the graph of cubic elements. */
TEST(a_cubic_mesh_is_coarsened)
{
    Model model = model_box((const int[]){9, 6, 6}, (const double[]){9, 6, 6}, 0.3);
    Saddle *s = saddle_create(tied_create(model));
    for (int i = 0; i < model.unknowns; i += 3)
        for (int j = 0; j < i && !model.fixed[i]; j += 3) {
            bool share_an_element = !model.fixed[j];
            for (int c = 0; c < 3; c++) {
                double one = round(model.xyz[i + c]), other = round(model.xyz[j + c]);
                share_an_element &= ceil(fmax(one, other) / 3) - floor(fmin(one, other) / 3) <= 1;
            }
            if (share_an_element)
                dense_add_penalty(&s->dense, 1e3, 2, (const int[]){i, j}, (const double[]){1, -1},
                                  0);
        }
    saddle_give(s, AS_CONSTRAINTS, SAAMG_DEFINITE);
    for (int k = 0; k < MEANS; k++) {
        saamg_solver *solver = team_solver(&world, s->matrix, means[k]);
        saddle_solve_with(s, solver);
        CHECK_AT_MOST(figure_of(solver, "grid_complexity"), 1.5);
        saamg_solver_destroy(solver);
    }
    saddle_free(s);
}

static void solve_model(Model model, int coarse_block, int most_iterations)
{
    Problem problem = problem_create(&world, &model, (Form){0});
    for (int k = 0; k < MEANS; k++) {
        saamg_solver *solver = team_solver(&world, problem.matrix, means[k]);
        CHECK_AT_MOST(problem_solve_with(&problem, solver), most_iterations);
        CHECK_EQUAL(figure_at(saamg_solver_statistics(solver), "level_block", 1), coarse_block);
        saamg_solver_destroy(solver);
    }
    problem_free(&problem);
    model_free(&model);
}

TEST(a_free_drilling_rotation_gets_a_seventh_mode)
{
    Model model = model_hard("vault", 6000);
    model.drills_freely = true;
    solve_model(model, 7, 110);
}

TEST(heat_flows_along_lines_or_layers)
{
    for (int stretched = 1; stretched <= 2; stretched++) {
        Model model = model_poisson(8000);
        check_label("%d axes", stretched);
        for (int k = 0; k < 3 * model.nodes; k++)
            model.xyz[k] *= k % 3 < stretched ? sqrt(1000) : 1;
        solve_model(model, 1, 28);
    }
}

/* ---- What is left alone ---- */

static void check_nothing_is_found(Model model)
{
    for (int held = HELD_ZEROED; held <= HELD_DELETED; held += HELD_DELETED) {
        check_label("%s, supports %d", model.name, held);
        Problem problem = problem_create(&world, &model, (Form){.held = held});
        Findings findings = findings_of(problem.matrix);
        CHECK_EQUAL(findings_are_any(&findings), false);
        problem_free(&problem);
    }
    model_free(&model);
}

TEST(ordinary_and_hard_models_have_no_findings)
{
    Model (*const models[])(int) = {model_beam2d,      model_dam,        model_lbeam,  model_frame,
                                    model_plane_frame, model_ribbed_box, model_poisson};
    for (int k = 0; k < LENGTH(models); k++)
        check_nothing_is_found(models[k](3000));
    for (int k = 0; k < 8; k++) {
        Model model = k % 2 ? model_dam(k < 4 ? 3000 : 500) : model_lbeam(k < 4 ? 3000 : 800);
        model.poisson = k / 2 % 2 ? 0.45 : 0.4;
        check_nothing_is_found(k < 4 ? model : model_quadratic(model));
    }
    for (int k = 0; k < HARD_MODELS; k++)
        check_nothing_is_found(model_hard(hard_models[k].name, 3000));
}

/* At some time step, a node's consistent mass cancels the pull of its neighbours. */
TEST(mass_is_no_finding)
{
    for (int step = 1; step < 12; step++) {
        Saddle *s = saddle_create(tied_create(tied_cantilever(UNKNOWNS / 2, 0)));
        const Model *model = &s->tied.model;
        for (int k = 0; k < 3 * 64 * model->elements; k++) {
            int a = k / 3 % 8, b = k / 24 % 8, *cell = model->cells + k / 192 * 8;
            int i = 3 * cell[a] + k % 3, j = 3 * cell[b] + k % 3;
            *entry(s, i, j) += model->fixed[i] || model->fixed[j]
                                   ? 0
                                   : 2e8 * step * (8 >> __builtin_popcount(a ^ b));
        }
        saddle_give(s, AS_CONSTRAINTS, SAAMG_DEFINITE);
        Findings findings = findings_of(s->matrix);
        CHECK_EQUAL(findings_are_any(&findings), false);
        saddle_free(s);
    }
}

TEST(advice_names_the_rows_of_wrong_coordinates)
{
    Model model = model_box((const int[]){40, 2, 2}, (const double[]){20, 1, 1}, 0.3);
    Saddle *s = saddle_create(tied_create(model));
    for (int k = 27 * 10; k < 27 * 30; k++)
        model.xyz[k] = (k * 7919 % 13) / 6.0;
    saddle_give(s, AS_CONSTRAINTS, SAAMG_DEFINITE);
    saamg_solver *solver = team_solver(&world, s->matrix, DEEP);
    CHECK_AT_LEAST(saddle_solve_with(s, solver), 50);
    assert_non_null(strstr(word_of(solver, "advice"), "check the coordinates"));
    assert_non_null(strstr(word_of(solver, "advice"), "from row 243 to row 836"));
    saamg_solver_destroy(solver);
    saddle_free(s);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ties_take_as_few_iterations_at_any_penalty),
        cmocka_unit_test(a_face_is_tied_to_one_node),
        cmocka_unit_test(new_penalties_are_condensed_anew),
        cmocka_unit_test(load_cases_share_a_condensed_cycle),
        cmocka_unit_test(an_eliminated_mean_is_undone),
        cmocka_unit_test(nodes_have_axes_of_their_own),
        cmocka_unit_test(internal_unknowns_are_condensed),
        cmocka_unit_test(a_cubic_mesh_is_coarsened),
        cmocka_unit_test(a_free_drilling_rotation_gets_a_seventh_mode),
        cmocka_unit_test(heat_flows_along_lines_or_layers),
        cmocka_unit_test(ordinary_and_hard_models_have_no_findings),
        cmocka_unit_test(mass_is_no_finding),
        cmocka_unit_test(advice_names_the_rows_of_wrong_coordinates),
    };
    return harness_run(argc, argv, tests, LENGTH(tests));
}
