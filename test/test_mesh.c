/* Meshes as matrices: products, solves, updates and refusals, stored and matrix-free. */
// ranks: 1 3
#include "support/harness.h"
#include "support/model_mesh.h"
#include "support/prng.h"
#include "support/problem.h"
#include "support/reference.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static Model (*const kinds[])(int) = {model_beam2d, model_dam, model_lbeam, model_frame};

static void check_share(const MeshShare *s, const double *u, const double *whole, double tolerance)
{
    double worst = 0;
    for (int k = 0; k < s->count; k++)
        worst = fabs(u[k] - whole[s->ids[k]]) <= worst ? worst : fabs(u[k] - whole[s->ids[k]]);
    CHECK_AT_MOST(worst, tolerance * reference_largest(s->model->unknowns, whole));
}

/* Against the tests' own element routines and assembly. */
static void check_product(const MeshShare *s)
{
    int n = s->model->unknowns;
    ModelRows whole = model_rows(s->model, 0, s->model->nodes, false);
    double *x = prng_vector(&(Prng){1}, n), *y = must_alloc(n, sizeof *y),
           *sum = must_alloc(n, sizeof *y);
    double *own = must_alloc(s->count, sizeof *own);
    reference_multiply(&whole, x, y);
    for (int k = 0; k < s->count; k++)
        own[k] = x[s->ids[k]];
    CHECK(saamg_matrix_multiply(s->matrix, own, own));
    for (int k = 0; k < s->count; k++)
        sum[s->ids[k]] = own[k];
    team_reduce(&world, MPI_SUM, n, sum);
    CHECK_AT_MOST(reference_distance(n, sum, y), 1e-13 * reference_largest(n, y));
    free(own);
    free(sum);
    free(y);
    free(x);
    model_rows_free(&whole);
}

static int check_solve(MeshShare *s, const double *exact, int backend, const char *settings)
{
    char all[200];
    snprintf(all, sizeof all, "%s %s", backend_settings[backend], settings);
    check_label("%s with %s", s->model->name, all);
    saamg_solver *solver = team_solver(&world, s->matrix, all);
    CHECK(saamg_solver_solve(solver, s->f, s->u));
    check_share(s, s->u, exact, 1e-6);
    int iterations = (int)figure_of(solver, "iterations");
    saamg_solver_destroy(solver);
    return iterations;
}

TEST(each_type_multiplies_and_solves_as_its_assembled_matrix_does)
{
    for (int m = 0; m < LENGTH(kinds); m++) {
        Model model = kinds[m](m == 2 ? 6000 : 1500);
        double *exact = reference_displacements(&model);
        MeshShare stored = mesh_share_in_use(&world, &model, SAAMG_ASSEMBLED);
        MeshShare free_form = mesh_share_in_use(&world, &model, SAAMG_MATRIX_FREE);
        check_product(&stored);
        check_product(&free_form);
        int iterations = check_solve(&stored, exact, 0, DEEP "smoother=chebyshev");
        for (int backend = 0; backend < BACKENDS; backend++)
            CHECK_AT_MOST(check_solve(&free_form, exact, backend, DEEP "smoother=chebyshev"),
                          (model.corners == 8 ? 1.5 : 1.1) * iterations + 1);
        CHECK_AT_MOST(check_solve(&free_form, exact, 0, DEEP "isa=baseline"), 1.5 * iterations);
        CHECK_AT_LEAST(check_solve(&free_form, exact, 0, "method=jacobi isa=avx2"), iterations);
        CHECK_AT_MOST(check_solve(&free_form, exact, 0, "method=direct"), 2);
        mesh_share_free(&free_form);
        mesh_share_free(&stored);
        free(exact);
        model_free(&model);
    }
}

TEST(relaxation_reaches_the_same_answer)
{
    for (int m = 1; m < LENGTH(kinds); m++) {
        Model model = kinds[m](300);
        double *exact = reference_displacements(&model);
        MeshShare s =
            mesh_share_in_use(&world, &model, m % 2 ? SAAMG_MATRIX_FREE : SAAMG_ASSEMBLED);
        saamg_solver *cg = team_solver(&world, s.matrix, "method=jacobi");
        CHECK(saamg_solver_solve(cg, s.f, s.u));
        /* With momentum, the iterations grow as the root of the condition number. */
        for (int backend = 0; backend < (m == 1 ? BACKENDS : 1); backend++)
            CHECK_AT_MOST(
                check_solve(&s, exact, backend, "method=relaxation max_iterations=100000"),
                25 * sqrt(figure_of(cg, "condition")));
        saamg_solver_destroy(cg);
        mesh_share_free(&s);
        free(exact);
        model_free(&model);
    }
}

/* The matrix of one of the share's elements, over the library's order of its corners. */
static void matrix_of(const MeshShare *s, int e, double young, double *k)
{
    int cell[8];
    Model one = *s->model;
    for (int a = 0; a < 8; a++)
        cell[a] = s->cells[8 * e + (a ^ (a >> 1 & 1))];
    one.cells = cell;
    one.xyz = s->xyz;
    one.young = &young;
    double own[24 * 24];
    one.stiffness(&one, 0, own);
    for (int p = 0; p < 24; p++)
        for (int q = 0; q < 24; q++)
            k[p * 24 + q] =
                own[((p / 3 ^ (p / 6 & 1)) * 3 + p % 3) * 24 + (q / 3 ^ (q / 6 & 1)) * 3 + q % 3];
}

/* A quarter each of: built-in with a set each, built-in one by one, one matrix with factors, and a
 * matrix each. */
static void add_mixture(const MeshShare *s)
{
    int part = s->elements / 4, rest = s->elements - 3 * part;
    const double *young = s->model->young + s->first_element;
    double *numbers = must_alloc(s->elements + 1, 24 * 24 * sizeof *numbers);
    for (int e = 0; e < 2 * part; e++)
        memcpy(numbers + 3 * e, (double[]){young[e], s->model->poisson, 1}, 3 * sizeof *numbers);
    CHECK(saamg_matrix_add_mesh(s->matrix, 0, SAAMG_HEXAHEDRON, part, s->cells, part, numbers));
    for (int e = part; e < 2 * part; e++) {
        int64_t corners[8];
        for (int a = 0; a < 8; a++)
            corners[a] = s->cells[8 * e + a] + 1;
        CHECK(saamg_matrix_add_mesh(s->matrix, SAAMG_ONE_BASED | SAAMG_INDICES_64, SAAMG_HEXAHEDRON,
                                    1, corners, 1, numbers + 3 * e));
    }
    matrix_of(s, 0, 1, numbers);
    CHECK(saamg_matrix_add_mesh_matrices(s->matrix, 0, 8, 3, part, s->cells + 16 * part, 1, numbers,
                                         young + 2 * part));
    for (int e = 0; e < rest; e++)
        matrix_of(s, 3 * part + e, young[3 * part + e], numbers + e * 24 * 24);
    CHECK(saamg_matrix_add_mesh_matrices(s->matrix, 0, 8, 3, rest, s->cells + 24 * part, rest,
                                         numbers, NULL));
    free(numbers);
}

TEST(kinds_mix_and_take_new_values)
{
    for (int run = 0; run < 2 + BACKENDS; run++) {
        Model model = model_box((int[]){11, 5, 4}, (double[]){2, 1, 0.7}, 0.3);
        MeshShare s = mesh_share(&model, world.rank, world.size);
        saamg_solver *solver = NULL;
        Prng prng = {5};
        mesh_share_describe(&s, &world);
        for (int round = 0; round < 4; round++) {
            check_label("run %d, round %d", run, round);
            for (int e = 0; e < model.elements; e++)
                model.young[e] = round ? model.young[e] * prng_uniform(&prng, 0.8, 1.2)
                                       : prng_uniform(&prng, 1e10, 1e11);
            add_mixture(&s);
            CHECK(saamg_matrix_use_mesh(s.matrix, run ? SAAMG_MATRIX_FREE : SAAMG_ASSEMBLED));
            check_product(&s);
            if (round == 0)
                solver = team_solver(&world, s.matrix,
                                     run < 2    ? DEEP
                                     : run == 2 ? DEEP "threads=2"
                                                : DEEP "backend=opencl");
            if (round % 2)
                CHECK(saamg_solver_update(solver, SAAMG_KEEP));
            CHECK(saamg_solver_solve(solver, s.f, s.u));
            if (run < 3) /* a device may find that a rebuild pays */
                CHECK_EQUAL(figure_of(solver, "aggregate_s") > 0, round < (run ? 2 : 1));
            CHECK_EQUAL(figure_of(solver, "galerkin_s") > 0, run > 0 || round % 2 == 0);
            CHECK_AT_MOST(figure_of(solver, "iterations"), 30);
            double *exact = reference_displacements(&model);
            check_share(&s, s.u, exact, 1e-6);
            free(exact);
        }
        saamg_solver_destroy(solver);
        mesh_share_free(&s);
        model_free(&model);
    }
}

TEST(supports_move_and_their_reactions_balance_the_load)
{
    Model model = model_lbeam(900);
    double *exact = reference_displacements(&model),
           shift = reference_largest(model.unknowns, exact);
    for (int k = 2; k < model.unknowns; k += 3)
        exact[k] += shift;
    MeshShare s = mesh_share_in_use(&world, &model, SAAMG_MATRIX_FREE);
    int *held = must_alloc(s.count, sizeof *held), count = 0;
    double *values = must_alloc(s.count, sizeof *values), sum = 0;
    for (int k = 0; k < s.count; k++)
        if (model.fixed[s.ids[k]]) {
            values[count] = exact[s.ids[k]];
            held[count++] = k;
        }
    CHECK(saamg_matrix_prescribe(s.matrix, 0, count, held, values));
    check_solve(&s, exact, 0, DEEP);
    CHECK(saamg_matrix_reactions(s.matrix, s.f, s.u, values));
    for (int k = 2; k < s.count; k += 3)
        sum += values[k];
    CHECK_NEAR(team_sum(&world, sum), 1e4, 0.1);

    CHECK(saamg_matrix_prescribe(s.matrix, 0, 0, NULL, NULL));
    saamg_solver *solver = team_solver(&world, s.matrix, DEEP);
    CHECK_REFUSED(SAAMG_ERROR_SINGULAR, saamg_solver_solve(solver, s.f, s.u));
    saamg_solver_destroy(solver);
    free(values);
    free(held);
    mesh_share_free(&s);
    free(exact);
    model_free(&model);
}

typedef struct Caller {
    const MeshShare *share;
    ModelRows whole;
    int calls_left;
} Caller;

/* Twice the model's matrix. */
static int apply_twice(void *data, const double *x, double *y)
{
    Caller *caller = data;
    const MeshShare *s = caller->share;
    int n = s->model->unknowns;
    double *all = must_alloc(3, n * sizeof *all), *copies = all + n, *force = all + 2 * n;
    for (int k = 0; k < s->count; k++) {
        all[s->ids[k]] = x[k];
        copies[s->ids[k]] = 1;
    }
    team_reduce(&world, MPI_SUM, 2 * n, all);
    for (int k = 0; k < n; k++)
        all[k] /= copies[k];
    reference_multiply(&caller->whole, all, force);
    for (int k = 0; k < s->count; k++)
        y[k] = 2 * force[s->ids[k]] / copies[s->ids[k]];
    free(all);
    return --caller->calls_left == 0 && world.rank == world.size - 1 ? 7 : 0;
}

TEST(a_callback_is_the_operator)
{
    Model model = model_dam(600);
    double *exact = reference_displacements(&model);
    for (int k = 0; k < model.unknowns; k++)
        exact[k] /= 2;
    MeshShare s = mesh_share_in_use(&world, &model, SAAMG_ASSEMBLED);
    Caller caller = {&s, model_rows(&model, 0, model.nodes, false), -1};
    CHECK(saamg_matrix_set_operator(s.matrix, apply_twice, &caller, NULL));
    for (int backend = 0; backend < BACKENDS; backend++)
        CHECK_AT_MOST(check_solve(&s, exact, backend, DEEP), 40);

    double *diagonal = must_alloc(s.count, sizeof *diagonal);
    for (int k = 0; k < s.count; k++)
        diagonal[k] = 1e10;
    mesh_share_describe(&s, &world);
    CHECK_REFUSED(SAAMG_ERROR_ARGUMENT,
                  saamg_matrix_set_operator(s.matrix, apply_twice, &caller, NULL));
    CHECK(saamg_matrix_set_operator(s.matrix, apply_twice, &caller, diagonal));
    CHECK_AT_LEAST(check_solve(&s, exact, 0, ""), 40);

    saamg_solver *solver = team_solver(&world, s.matrix, "");
    caller.calls_left = 5;
    CHECK_REFUSED(SAAMG_ERROR_ARGUMENT, saamg_solver_solve(solver, s.f, s.u));
    CHECK_MESSAGE("the operator returned 7");
    CHECK(saamg_solver_solve(solver, s.f, s.u));
    saamg_solver_destroy(solver);
    free(diagonal);
    model_rows_free(&caller.whole);
    mesh_share_free(&s);
    free(exact);
    model_free(&model);
}

/* Spoils the last rank's element 2 by giving its corner `a` the node `node`, and `b` that of `a`.
 */
static void check_spoilt(MeshShare *s, int a, int node, int b, int status, const char *words)
{
    int corners = s->model->corners, *cell = s->cells + 2 * corners, saved[8];
    memcpy(saved, cell, corners * sizeof *cell);
    if (world.rank == world.size - 1) {
        cell[b] = cell[a];
        cell[a] = node;
    }
    mesh_share_add(s);
    CHECK_REFUSED(status, saamg_matrix_use_mesh(s->matrix, SAAMG_MATRIX_FREE));
    CHECK_MESSAGE("%s", words);
    CHECK_MESSAGE(status == SAAMG_ERROR_INPUT ? "element 2 of rank %d" : "rank %d", world.size - 1);
    memcpy(cell, saved, corners * sizeof *cell);
}

TEST(bad_elements_are_named_and_change_nothing)
{
    for (int m = 0; m < LENGTH(kinds); m++) {
        Model model = kinds[m](400);
        MeshShare s = mesh_share_in_use(&world, &model, SAAMG_MATRIX_FREE);
        const int *cell = s.cells + 2 * model.corners;
        check_label("%s", model.name);
        check_spoilt(&s, 0, s.nodes, 0, SAAMG_ERROR_INPUT, "which is not from 0");
        check_spoilt(&s, 1, -1, 1, SAAMG_ERROR_INPUT, "has node -1");
        if (model.corners < 8)
            check_spoilt(&s, 0, cell[1], 0, SAAMG_ERROR_INPUT, "is degenerate");
        if (model.corners > 2)
            check_spoilt(&s, 0, cell[1], 1, SAAMG_ERROR_INPUT, "is inverted");
        else
            check_spoilt(&s, 0, cell[1], 1, SAAMG_ERROR_MISMATCH, "a new mesh");
        CHECK(mesh_share_add(&s));
        CHECK_REFUSED(SAAMG_ERROR_MISMATCH, saamg_matrix_use_mesh(s.matrix, SAAMG_ASSEMBLED));
        const double bad[][10] = {
            {0, 0.3, 1, 1, 1, 1, 1}, {1, 0.6, 1, 1, 1, 1, 1}, {1, 0.3, -1, 1, 1, 1, 1}, {NAN}};
        for (int k = 0; k < LENGTH(bad); k++) {
            CHECK_STATUS(SAAMG_ERROR_INPUT,
                         saamg_matrix_add_mesh(s.matrix, 0, s.type, 1, cell, 1, bad[k]));
            CHECK_REFUSED(SAAMG_ERROR_INPUT, saamg_matrix_use_mesh(s.matrix, SAAMG_MATRIX_FREE));
        }
        CHECK_STATUS(SAAMG_ERROR_NOT_SYMMETRIC,
                     saamg_matrix_add_mesh_matrices(s.matrix, 0, 2, 1, 1, cell, 1,
                                                    (double[]){1, -1, 0, 1}, NULL));
        check_product(&s);
        mesh_share_free(&s);
        model_free(&model);
    }
}

TEST(going_without_the_matrix_halves_the_peak_of_memory)
{
    Model model = model_lbeam(60000 * world.size);
    double peak[2];
    for (int storage = 0; storage < 2; storage++) {
        Team team = team_create(MPI_COMM_WORLD);
        MeshShare s = mesh_share_in_use(&team, &model, storage);
        saamg_solver *solver = team_solver(&team, s.matrix, "method=amg");
        peak[storage] = figure_of(solver, "host_peak_bytes");
        saamg_solver_destroy(solver);
        mesh_share_free(&s);
        saamg_context_destroy(team.context);
    }
    CHECK_AT_MOST(peak[SAAMG_MATRIX_FREE], 0.5 * peak[SAAMG_ASSEMBLED]);
    model_free(&model);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_type_multiplies_and_solves_as_its_assembled_matrix_does),
        cmocka_unit_test(relaxation_reaches_the_same_answer),
        cmocka_unit_test(kinds_mix_and_take_new_values),
        cmocka_unit_test(supports_move_and_their_reactions_balance_the_load),
        cmocka_unit_test(a_callback_is_the_operator),
        cmocka_unit_test(bad_elements_are_named_and_change_nothing),
        cmocka_unit_test(going_without_the_matrix_halves_the_peak_of_memory),
    };
    return harness_run(argc, argv, tests, LENGTH(tests));
}
