/* Natural frequencies and buckling loads, against dense solves and against theory. */
// ranks: 1 3
#include "sparse/eigenpairs.h"
#include "support/harness.h"
#include "support/modal.h"
#include "support/prng.h"
#include "support/problem.h"
#include "support/reference.h"
#include "support/renumber.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { UNKNOWNS = 300 };

static const char *const means[] = {DEEP, "method=direct", DEEP "threads=2", DEEP "backend=opencl"};
enum { MEANS = LENGTH(means) - !HAVE_OPENCL };

static double figure(const saamg_eigensolver *eigensolver, const char *name, int index)
{
    return figure_at(saamg_eigensolver_statistics(eigensolver), name, index);
}

/* Its square section repeats each bending frequency. */
static Modal *cantilever(bool is_free)
{
    Model model = tied_cantilever(UNKNOWNS, 0);
    for (int i = 0; is_free && i < model.unknowns; i++)
        model.fixed[i] = false;
    return modal_create(tied_create(model));
}

static void solve_by_all_means(Modal *p, int count)
{
    modal_give(p, AS_CONSTRAINTS);
    for (int k = 0; k < MEANS; k++)
        CHECK_AT_MOST(modal_solve(p, means[k], count), 60);
}

TEST(small_dense_matrices_are_diagonalised)
{
    Prng prng = {7};
    for (int n = 1; n < 40; n += 3) {
        double *a = must_alloc(4 * n * n + 3 * n, sizeof *a), *given = a + n * n;
        double *z = given + n * n, *values = z + n * n, unit = pow(10, n % 5 * 30 - 60);
        for (int e = 0; e < n * n; e++) /* even orders fall apart into equal blocks */
            if (e % n <= e / n)
                a[e] = a[e % n * n + e / n] =
                    unit * (n % 2 ? prng_uniform(&prng, -1, 1) : e % n / 2 == e / n / 2);
        memcpy(given, a, (size_t)(n * n) * sizeof *a);
        dense_eigenpairs(n, a, values, z, values + n);
        for (int e = 0; e < n * n; e++) {
            int k = e / n, i = e % n;
            CHECK_NEAR(reference_dot(n, z + k * n, z + i * n), k == i, 1e-13);
            CHECK_NEAR(reference_dot(n, given + i * n, z + k * n), values[k] * z[e], 1e-13 * unit);
            CHECK_AT_MOST(values[k - (k > 0)], values[k]);
        }
        free(a);
    }
}

TEST(a_cantilever_has_its_repeated_frequencies)
{
    Modal *p = cantilever(false);
    solve_by_all_means(p, 12);
    CHECK_NEAR(p->values[1], p->values[0], 1e-6 * p->values[0]);
    modal_solve(p, DEEP, 1);
    modal_solve(p, "method=jacobi", 3);
    modal_solve(p, DEEP "rtol=1e-13", 5);
    modal_check(p, 5, 1e-10);
    modal_solve(p, DEEP, 70);
    modal_free(p);
}

TEST(rigid_modes_come_first_at_zero)
{
    Modal *p = cantilever(true);
    solve_by_all_means(p, 12);
    for (int k = 0; k < 7; k++)
        CHECK_EQUAL(p->values[k] == 0, k < 6);
    modal_solve(p, DEEP, 2);
    modal_solve(p, "method=jacobi", 7);
    modal_free(p);
}

TEST(rounded_entries_leave_rigid_modes_near_zero)
{
    Modal *p = cantilever(true);
    dense_round(&p->saddle->dense, 8);
    modal_give(p, AS_CONSTRAINTS);
    modal_solve(p, DEEP, 9);
    modal_solve(p, "method=direct", 9);
    CHECK_AT_MOST(fabs(p->values[0]) + fabs(p->values[5]), 1e-3 * p->values[6]);
    modal_free(p);
}

TEST(a_body_on_soft_springs_has_both_its_scales)
{
    Modal *p = cantilever(true);
    for (int i = 0; i < p->order; i++)
        p->k[i * p->order + i] += 1e3;
    modal_give(p, AS_CONSTRAINTS);
    modal_solve(p, DEEP, 10);
    modal_solve(p, "method=direct", 10);
    CHECK_AT_LEAST(p->values[0], 1);
    modal_free(p);
}

TEST(rotations_need_no_mass)
{
    Modal *p = modal_create(tied_create(model_frame(UNKNOWNS)));
    solve_by_all_means(p, 10);
    modal_solve(p, DEEP, p->existing);
    modal_free(p);
}

/* The cycle hardly sees the rigid motions of stiff islands, so their errors leave no residual. */
TEST(a_blind_preconditioner_does_not_pass_for_convergence)
{
    Model model = tied_cantilever(500, 0);
    Prng prng = {3};
    for (int e = 0; e < model.elements; e++)
        model.young[e] *= prng_below(&prng, 8) ? 1e-7 : 1;
    Modal *p = modal_create(tied_create(model));
    modal_give(p, AS_CONSTRAINTS);
    modal_solve(p, DEEP, 6);
    modal_free(p);
}

/* Its twist takes neither energy nor mass, so it is no mode. */
TEST(a_free_straight_rod_has_five_rigid_modes)
{
    enum { NODES = 21 };
    const double direction[] = {0.6, 0.48, 0.64};
    Model frame = model_frame(UNKNOWNS), model = model_blank(3, 6, 2, NODES, NODES - 1);
    model.name = "rod";
    model.stiffness = frame.stiffness;
    model.radius = frame.radius;
    for (int k = 0; k < 3 * NODES; k++)
        model.xyz[k] = direction[k % 3] * (k - k % 3) / NODES;
    for (int e = 0; e < model.elements; e++) {
        model.cells[2 * e] = e, model.cells[2 * e + 1] = e + 1;
        model.young[e] = frame.young[0];
    }
    model_free(&frame);
    Modal *p = modal_create(tied_create(model));
    modal_give(p, AS_CONSTRAINTS);
    for (int k = 0; k < 2; k++) {
        saamg_eigensolver *eigensolver = modal_eigensolver(p, means[k]);
        CHECK(modal_try(p, eigensolver, 9));
        CHECK_AT_MOST(fabs(p->values[0]) + fabs(p->values[4]), 1e-6 * p->values[5]);
        CHECK_NEAR(p->values[6] / p->values[5], 1, 1e-6);
        CHECK_NEAR(p->values[7] / p->values[5], pow(7.853 / 4.730, 4), 0.2);
        saamg_eigensolver_destroy(eigensolver);
    }
    modal_free(p);
}

TEST(units_do_not_matter)
{
    for (int k = -1; k <= 1; k += 2) {
        Modal *p = cantilever(k > 0);
        for (int e = 0; e < p->order * p->order; e++) {
            p->k[e] *= pow(1e15, k);
            p->m[e] *= pow(1e-20, k);
        }
        modal_give(p, AS_CONSTRAINTS);
        modal_solve(p, DEEP, 9);
        modal_free(p);
    }
}

/* ---- Supports and constraints ---- */

/* The rows of `clean`, with their supports as penalties. The mass gets `share` of them. */
static void check_penalty(Modal *clean, double penalty, double share)
{
    Modal *p = cantilever(true);
    const Model *model = &clean->saddle->tied.model;
    for (int i = 0; i < p->order; i++)
        if (model->fixed[i]) {
            p->k[i * p->order + i] += penalty;
            p->m[i * p->order + i] += share * penalty;
        }
    modal_give(p, AS_CONSTRAINTS);
    for (int k = 0; k < MEANS - HAVE_OPENCL; k++) {
        saamg_eigensolver *eigensolver = modal_eigensolver(p, means[k]);
        check_label("penalty %g, share %g, %s", penalty, share, means[k]);
        CHECK(modal_try(p, eigensolver, 5));
        for (int m = 0; m < 5; m++)
            CHECK_NEAR(p->values[m] / clean->values[m], 1, 2e-6 + 1e13 / penalty);
        saamg_eigensolver_destroy(eigensolver);
    }
    modal_free(p);
}

TEST(supports_give_no_false_modes)
{
    Modal *p = cantilever(false);
    for (int i = 0; i < p->order; i++)
        for (int j = 0; p->saddle->tied.model.fixed[i] && j < p->order; j++)
            p->m[i * p->order + j] = i == j; /* a unit row, with its column in place */
    modal_give(p, AS_CONSTRAINTS);
    modal_solve(p, DEEP, 5);
    for (int share = 0; share < 2; share++) {
        check_penalty(p, 1e30, share);
        check_penalty(p, 1e16, share);
    }
    modal_free(p);
}

TEST(the_mass_shares_the_constraints)
{
    for (int k = 0; k < TIED_MODELS; k++) {
        Modal *p = modal_create(tied_models[k].create(UNKNOWNS));
        for (int i = p->order - 6; p->saddle->tied.has_rotation && i < p->order; i++)
            p->m[i * p->order + i] = 500; /* on a node that has no stiffness */
        modal_give(p, k % 2 ? AS_MULTIPLIERS : AS_CONSTRAINTS);
        modal_solve(p, means[k % MEANS], 10);
        modal_solve(p, means[(k + 2) % MEANS], 10);
        modal_free(p);
    }
}

/* ---- Forms of the mass ---- */

static int apply_mass(void *data, const double *x, double *y)
{
    const Modal *p = data;
    const Dense *d = &p->saddle->dense;
    double *whole = dense_gather(d, x);
    for (int i = 0; i < d->count; i++)
        y[i] = reference_dot(p->order, p->m + (d->first + i) * p->order, whole);
    free(whole);
    return 0;
}

static void own_diagonal(const Modal *p, double *diagonal)
{
    for (int i = 0; i < p->length; i++)
        diagonal[i] = p->m[(p->saddle->dense.first + i) * (p->order + 1)];
}

TEST(the_mass_may_be_an_operator_or_a_diagonal)
{
    Modal *p = modal_create(tied_named("mismatch", UNKNOWNS));
    modal_give(p, AS_CONSTRAINTS);
    double *diagonal = must_alloc(p->length + 1, sizeof *diagonal);
    own_diagonal(p, diagonal);
    saamg_matrix_destroy(p->mass);
    CHECK(saamg_matrix_create_like(p->saddle->matrix, &p->mass));
    CHECK(saamg_matrix_set_operator(p->mass, apply_mass, p, diagonal));
    modal_solve(p, DEEP "threads=2", 3);

    for (int e = 0; e < p->order * p->order; e++)
        p->m[e] *= e % (p->order + 1) == 0;
    modal_give_mass(p);
    CHECK(saamg_matrix_set_lumped_mass(p->mass, diagonal));
    modal_solve(p, DEEP, 9);
    free(diagonal);
    modal_free(p);
}

TEST(the_mass_follows_a_rearranged_stiffness)
{
    Model model = model_lbeam(12000);
    double values[3][4];
    for (int k = 0; k < LENGTH(values); k++) {
        if (k == 1)
            free(model_shuffle(&model, 1));
        ModelRows rows = model_share(&model, world.rank, world.size);
        saamg_matrix *stiffness, *mass;
        saamg_eigensolver *eigensolver;
        saamg_options *options = team_options(&world, k == 2 ? DEEP "threads=2" : DEEP);
        double *vectors = must_alloc(4 * rows.count, sizeof *vectors);
        CHECK(model_matrix(world.context, &model, &rows, &stiffness));
        CHECK(saamg_matrix_create_like(stiffness, &mass));
        for (int i = 0; i < rows.count; i++)
            for (int e = rows.offsets[i], row = rows.first + i; e < rows.offsets[i + 1]; e++)
                rows.values[e] = rows.columns[e] == row ? 90 : fabs(rows.values[e]) > 0;
        CHECK(saamg_matrix_set_csr(mass, 0, rows.offsets, rows.columns, rows.values));
        CHECK(saamg_eigensolver_create(stiffness, options, &eigensolver));
        saamg_matrix_destroy(stiffness);
        CHECK(saamg_eigensolver_modes(eigensolver, mass, 4, values[k], vectors));
        CHECK_EQUAL(figure(eigensolver, "reordered", 0), k > 0);
        for (int m = 0; m < 4; m++)
            CHECK_NEAR(values[k][m] / values[0][m], 1, 1e-6);
        saamg_eigensolver_destroy(eigensolver);
        saamg_matrix_destroy(mass);
        saamg_options_destroy(options);
        model_rows_free(&rows);
        free(vectors);
    }
    model_free(&model);
}

/* ---- Theory ---- */

enum { MEMBERS = 60 };

/* A steel rod of built-in beams, 2 m long and clamped at the origin, all on the first rank. */
static saamg_matrix *rod(const double *section, saamg_storage storage)
{
    int nodes = world.rank ? 0 : MEMBERS + 1, ends[MEMBERS][2], clamp[] = {0, 1, 2, 3, 4, 5};
    double xyz[MEMBERS + 1][3] = {{0}};
    saamg_matrix *matrix;
    for (int k = 0; k < MEMBERS; k++) {
        ends[k][0] = k, ends[k][1] = k + 1;
        xyz[k + 1][0] = 2.0 * (k + 1) / MEMBERS;
    }
    CHECK(saamg_matrix_create(world.context, 6 * nodes, 6, &matrix));
    CHECK(saamg_matrix_set_coordinates(matrix, 3, *xyz));
    CHECK(saamg_matrix_add_mesh(matrix, 0, SAAMG_BEAM, nodes ? MEMBERS : 0, ends, 1, section));
    CHECK(saamg_matrix_use_mesh(matrix, (int)storage));
    CHECK(saamg_matrix_prescribe(matrix, 0, nodes ? 6 : 0, clamp, NULL));
    return matrix;
}

static const double section[] = {2e11, 0.3, 7850, 1e-4, 2e-9, 1e-9, 2e-9, 0, 1, 0};

TEST(a_rod_vibrates_as_beam_theory_says)
{
    const double roots[] = {1.8751041, 1.8751041, 4.6940911, 4.6940911}, weight = 7850 * 1e-4 * 2;
    double values[4], vectors[4][6 * (MEMBERS + 1)], masses[4][6], totals[6];
    for (int storage = SAAMG_MATRIX_FREE; storage <= SAAMG_ASSEMBLED; storage++) {
        saamg_matrix *stiffness = rod(section, storage), *mass;
        saamg_eigensolver *eigensolver;
        CHECK(saamg_matrix_create_like(stiffness, &mass));
        CHECK(saamg_matrix_set_lumped_mass(mass, NULL));
        CHECK(saamg_eigensolver_create(stiffness, NULL, &eigensolver));
        CHECK(saamg_eigensolver_modes(eigensolver, mass, 4, values, *vectors));
        CHECK(saamg_matrix_effective_masses(mass, 4, *vectors, *masses, totals));
        for (int k = 0; k < 4; k++) {
            double bending = 2e11 * (k % 2 ? 2e-9 : 1e-9) / (weight * 8);
            CHECK_NEAR(values[k] / (pow(roots[k], 4) * bending), 1, 5e-3);
            CHECK_NEAR(masses[k][1 + k % 2] / weight, k < 2 ? 0.6131 : 0.1883, 1e-3);
            CHECK_NEAR(masses[k][0] + masses[k][2 - k % 2], 0, 1e-5);
        }
        CHECK_NEAR(totals[0], weight * (1 - 0.5 / MEMBERS), 1e-12);
        CHECK_NEAR(totals[5] / (weight * 4 / 3), 1, 1e-3);
        CHECK_NEAR(masses[0][5] / totals[5], 0.9707, 1e-3);
        saamg_eigensolver_destroy(eigensolver);
        saamg_matrix_destroy(mass);
        saamg_matrix_destroy(stiffness);
    }
}

/* The geometric stiffness is that of strings under a unit compression, as a matrix-free mesh. */
TEST(a_column_buckles_at_eulers_load)
{
    saamg_matrix *stiffness = rod(section, SAAMG_ASSEMBLED), *geometric;
    saamg_eigensolver *eigensolver;
    int ends[MEMBERS][2];
    double string[6][6] = {{0}}, factors[3], vectors[3][6 * (MEMBERS + 1)];
    for (int k = 0; k < MEMBERS; k++)
        ends[k][0] = k, ends[k][1] = k + 1;
    for (int c = 1; c < 3; c++) {
        string[c][c] = string[c + 3][c + 3] = -MEMBERS / 2.0;
        string[c][c + 3] = string[c + 3][c] = MEMBERS / 2.0;
    }
    CHECK(saamg_matrix_create_like(stiffness, &geometric));
    CHECK(saamg_matrix_add_mesh_matrices(geometric, 0, 2, 3, world.rank ? 0 : MEMBERS, ends, 1,
                                         *string, NULL));
    CHECK(saamg_matrix_use_mesh(geometric, SAAMG_MATRIX_FREE));
    CHECK(saamg_eigensolver_create(stiffness, NULL, &eigensolver));
    CHECK(saamg_eigensolver_buckling(eigensolver, geometric, 3, factors, *vectors));
    for (int k = 0; k < 3; k++)
        CHECK_NEAR(factors[k] / (M_PI * M_PI * 2e11 * 1e-9 / 16), k == 2 ? 9 : k + 1, 5e-3);
    saamg_eigensolver_destroy(eigensolver);
    saamg_matrix_destroy(geometric);
    saamg_matrix_destroy(stiffness);
}

/* Strings along x between neighbours, compressed before `split` and twice as taut beyond. */
static Modal *prestressed(double split)
{
    Modal *p = cantilever(false);
    const double *xyz = p->saddle->tied.model.xyz;
    double *coupled = p->m;
    int n = p->order;
    p->is_buckling = true;
    p->m = must_alloc((size_t)n * n, sizeof *p->m);
    for (int e = 0; e < n * n; e++) {
        int i = e / n, j = e % n;
        if (coupled[e] == 0 || xyz[i - i % 3] == xyz[j - j % 3])
            continue;
        double force = fmax(xyz[i - i % 3], xyz[j - j % 3]) <= split ? -1e3 : 2e3;
        p->m[e] -= force;
        p->m[i * n + i] += force;
    }
    free(coupled);
    return p;
}

TEST(only_positive_load_factors_count)
{
    Modal *p = prestressed(2);
    solve_by_all_means(p, 4);
    modal_solve(p, DEEP, 20);
    modal_free(p);

    p = prestressed(0);
    modal_give(p, AS_CONSTRAINTS);
    saamg_eigensolver *eigensolver = modal_eigensolver(p, DEEP);
    CHECK_REFUSED(SAAMG_ERROR_INPUT, modal_try(p, eigensolver, 2));
    CHECK_MESSAGE("only 0 positive load factors");
    saamg_eigensolver_destroy(eigensolver);
    modal_free(p);
}

/* ---- Clusters ---- */

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* `copies` cubic lattices of unit springs and masses between walls. */
static void check_lattices(int side, int copies, int count, const char *settings)
{
    int each = side * side * side, n = copies * each, first = n * world.rank / world.size;
    int rows = n * (world.rank + 1) / world.size - first;
    double *exact = must_alloc(n, sizeof *exact), *values = must_alloc(count, sizeof *values);
    double *vectors = must_alloc((size_t)count * rows, sizeof *vectors);
    saamg_matrix *stiffness, *mass;
    saamg_eigensolver *eigensolver;
    saamg_options *options = team_options(&world, settings);
    CHECK(saamg_matrix_create(world.context, rows, 1, &stiffness));
    for (int i = 0; i < n; i++)
        for (int step = 1; step < each; step *= side) {
            int at = i / step % side, ids[] = {i, at ? i - step : -1}, wall[] = {i, -1};
            exact[i] += 2 - 2 * cos(M_PI * (at + 1) / (side + 1));
            for (int k = 0; i >= first && i < first + rows && k <= (at == side - 1); k++)
                CHECK(saamg_matrix_add_element(stiffness, 0, 2, k ? wall : ids,
                                               (const double[]){1, -1, -1, 1}));
        }
    qsort(exact, n, sizeof *exact, compare_doubles);
    for (int i = 0; i < rows; i++)
        vectors[i] = 1;
    CHECK(saamg_matrix_assemble(stiffness));
    CHECK(saamg_matrix_create_like(stiffness, &mass));
    CHECK(saamg_matrix_set_lumped_mass(mass, vectors));
    CHECK(saamg_eigensolver_create(stiffness, options, &eigensolver));
    CHECK(saamg_eigensolver_modes(eigensolver, mass, count, values, vectors));
    for (int k = 0; k < count; k++) {
        check_label("%d lattices of %d, mode %d, %s", copies, side, k, settings);
        CHECK_NEAR(values[k] / exact[k], 1, 1e-6);
        for (int j = 0; j <= k; j += 7)
            CHECK_NEAR(
                team_sum(&world, reference_dot(rows, vectors + k * rows, vectors + j * rows)),
                j == k, 1e-8);
    }
    saamg_eigensolver_destroy(eigensolver);
    saamg_matrix_destroy(mass);
    saamg_matrix_destroy(stiffness);
    saamg_options_destroy(options);
    free(exact), free(values), free(vectors);
}

TEST(no_mode_of_a_cluster_is_missed)
{
    check_lattices(10, 1, 140, DEEP);
    check_lattices(3, 45, 60, DEEP); /* more equal ones than a window holds */
    check_lattices(3, 45, 50, "method=direct");
    check_lattices(3, 1, 27, "");
    check_lattices(2, 1, 8, "");
}

/* ---- Starts and stops ---- */

TEST(the_last_designs_modes_are_a_start)
{
    Modal *p = cantilever(false);
    modal_give(p, AS_CONSTRAINTS);
    saamg_eigensolver *eigensolver = modal_eigensolver(p, DEEP "rtol=1e-13");
    CHECK(modal_try(p, eigensolver, 10));
    double cold = figure(eigensolver, "iterations", 0);
    for (int i = p->order / 2; i < p->order / 2 + 9; i++)
        p->k[i * p->order + i] *= 1 + 1e-7;
    CHECK(saddle_give_entries(p->saddle));
    CHECK(saamg_eigensolver_set_option(eigensolver, "first_guess", "given"));
    CHECK(modal_try(p, eigensolver, 10));
    modal_check(p, 10, 1e-6);
    CHECK_AT_MOST(figure(eigensolver, "iterations", 0), 0.8 * cold);

    /* Exact modes that are not the lowest must not pass for them. */
    CHECK(saamg_eigensolver_set_option(eigensolver, "rtol", "1e-14"));
    CHECK(modal_try(p, eigensolver, 24));
    memmove(p->vectors, p->vectors + 10 * p->length, (size_t)(14 * p->length) * sizeof *p->vectors);
    CHECK(saamg_eigensolver_set_option(eigensolver, "rtol", "1e-8"));
    CHECK(modal_try(p, eigensolver, 13));
    modal_check(p, 13, 1e-6);

    for (int e = p->length; e < 12 * p->length; e++) /* copies, and zeros */
        p->vectors[e] = e < 6 * p->length ? p->vectors[e - p->length] : 0;
    CHECK(modal_try(p, eigensolver, 12));
    modal_check(p, 12, 1e-6);
    saamg_eigensolver_destroy(eigensolver);
    modal_free(p);
}

static int stop_after_ten(void *data, int iteration, int converged, double residual)
{
    CHECK_EQUAL(iteration, ++*(int *)data);
    CHECK_AT_LEAST(residual, 0);
    return converged >= 10;
}

TEST(an_early_stop_returns_the_modes_that_converged)
{
    Modal *p = cantilever(false);
    int last = -1, converged = 0;
    modal_give(p, AS_CONSTRAINTS);
    saamg_eigensolver *eigensolver = modal_eigensolver(p, DEEP "threads=2");
    if (world.rank == world.size - 1)
        CHECK(saamg_eigensolver_set_monitor(eigensolver, stop_after_ten, &last));
    CHECK_REFUSED(SAAMG_STOPPED, modal_try(p, eigensolver, 80));
    CHECK_MESSAGE("of 80 modes");
    CHECK_EQUAL(figure(eigensolver, "cases", 0), 80);
    CHECK_EQUAL(figure(eigensolver, "converged", 0), false);
    modal_check(p, 8, 1e-6);
    for (int k = 0; k < 80; k++)
        if (figure(eigensolver, "case_converged", k) == 1) {
            CHECK_NEAR(p->values[k] / p->exact[k], 1, 1e-6);
            converged++;
        }
    CHECK_AT_LEAST(converged, 10);
    assert_true(isnan(p->values[79]));

    CHECK(saamg_eigensolver_set_monitor(eigensolver, NULL, NULL));
    CHECK(saamg_eigensolver_set_option(eigensolver, "max_iterations", "2"));
    CHECK_REFUSED(SAAMG_NOT_CONVERGED, modal_try(p, eigensolver, 5));
    assert_string_equal(word_at(saamg_eigensolver_statistics(eigensolver), "case_reason", 4),
                        "max_iterations");
    saamg_eigensolver_destroy(eigensolver);
    modal_free(p);
}

/* ---- Refusals ---- */

static void check_refusal(Modal *p, int count, int status, const char *words)
{
    modal_give(p, AS_CONSTRAINTS);
    saamg_eigensolver *eigensolver = modal_eigensolver(p, DEEP);
    CHECK_REFUSED(status, modal_try(p, eigensolver, count));
    CHECK_MESSAGE("%s", words);
    saamg_eigensolver_destroy(eigensolver);
}

TEST(a_bad_mass_is_refused)
{
    Modal *p = cantilever(false);
    int n = p->order, last = n - 1;
    p->m[last * n + last] *= -1;
    check_refusal(p, 3, SAAMG_ERROR_INPUT, "has the negative mass");
    p->m[last * n + last] *= -1;
    p->m[last * n + last - 1] = p->m[(last - 1) * n + last] = 1e4;
    check_refusal(p, 3, SAAMG_ERROR_INPUT, "not positive semi-definite");

    memset(p->m, 0, (size_t)(n * n) * sizeof *p->m);
    for (int e = 0; e < 36; e++) /* of rank three */
        p->m[(last - e / 6) * n + last - e % 6] = e / 6 % 3 == e % 3;
    check_refusal(p, 7, SAAMG_ERROR_INPUT, "at most 6");
    check_refusal(p, 5, SAAMG_ERROR_INPUT, "has only 3");
    modal_check(p, 3, 1e-6);
    modal_solve(p, DEEP, 3);
    check_refusal(p, 0, SAAMG_ERROR_ARGUMENT, "there must be a mode");
    modal_free(p);
}

TEST(calls_on_the_wrong_matrix_are_refused)
{
    Modal *p = cantilever(false);
    saamg_matrix *other;
    saamg_solver *solver;
    modal_give(p, AS_CONSTRAINTS);
    saamg_eigensolver *eigensolver = modal_eigensolver(p, DEEP);
    CHECK(saamg_matrix_create(world.context, 3, 3, &other));
    CHECK_REFUSED(SAAMG_ERROR_ARGUMENT,
                  saamg_eigensolver_modes(eigensolver, other, 2, p->values, p->vectors));
    CHECK_MESSAGE("the same size");
    CHECK_REFUSED(SAAMG_ERROR_ARGUMENT, saamg_matrix_set_lumped_mass(other, p->values));
    saamg_matrix_destroy(other);
    CHECK_REFUSED(SAAMG_ERROR_ARGUMENT, saamg_matrix_create_like(p->mass, &other));
    CHECK_REFUSED(SAAMG_ERROR_ARGUMENT, saamg_matrix_prescribe(p->mass, 0, 0, NULL, NULL));
    CHECK_REFUSED(SAAMG_ERROR_ARGUMENT, saamg_solver_create(p->mass, NULL, &solver));
    CHECK_REFUSED(SAAMG_ERROR_ARGUMENT, saamg_matrix_set_lumped_mass(p->mass, NULL));
    if (world.size > 1)
        CHECK_REFUSED(SAAMG_ERROR_MISMATCH, modal_try(p, eigensolver, 1 + world.rank));

    CHECK(saamg_eigensolver_set_option(eigensolver, "first_guess", "given"));
    p->vectors[p->length] = world.rank == world.size - 1 ? NAN : 0;
    CHECK_REFUSED(SAAMG_ERROR_INPUT, modal_try(p, eigensolver, 2));
    p->vectors[p->length] = 0;
    CHECK(modal_try(p, eigensolver, 2));
    modal_check(p, 2, 1e-6);
    saamg_eigensolver_destroy(eigensolver);
    modal_free(p);
}

TEST(an_unstable_or_free_stiffness_is_refused)
{
    Modal *p = cantilever(true);
    p->is_buckling = true;
    check_refusal(p, 2, SAAMG_ERROR_SINGULAR, "add supports");
    for (int e = 0; e < p->order * p->order; e++)
        p->k[e] -= 1e7 * p->m[e];
    saamg_eigensolver *eigensolver;
    saddle_give(p->saddle, AS_CONSTRAINTS, SAAMG_INDEFINITE);
    CHECK_REFUSED(SAAMG_ERROR_INDEFINITE,
                  saamg_eigensolver_create(p->saddle->matrix, NULL, &eigensolver));
    CHECK_MESSAGE("no lowest modes");
    modal_free(p);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_dense_matrices_are_diagonalised),
        cmocka_unit_test(a_cantilever_has_its_repeated_frequencies),
        cmocka_unit_test(rigid_modes_come_first_at_zero),
        cmocka_unit_test(rounded_entries_leave_rigid_modes_near_zero),
        cmocka_unit_test(a_body_on_soft_springs_has_both_its_scales),
        cmocka_unit_test(rotations_need_no_mass),
        cmocka_unit_test(a_blind_preconditioner_does_not_pass_for_convergence),
        cmocka_unit_test(a_free_straight_rod_has_five_rigid_modes),
        cmocka_unit_test(units_do_not_matter),
        cmocka_unit_test(supports_give_no_false_modes),
        cmocka_unit_test(the_mass_shares_the_constraints),
        cmocka_unit_test(the_mass_may_be_an_operator_or_a_diagonal),
        cmocka_unit_test(the_mass_follows_a_rearranged_stiffness),
        cmocka_unit_test(a_rod_vibrates_as_beam_theory_says),
        cmocka_unit_test(a_column_buckles_at_eulers_load),
        cmocka_unit_test(only_positive_load_factors_count),
        cmocka_unit_test(no_mode_of_a_cluster_is_missed),
        cmocka_unit_test(the_last_designs_modes_are_a_start),
        cmocka_unit_test(an_early_stop_returns_the_modes_that_converged),
        cmocka_unit_test(a_bad_mass_is_refused),
        cmocka_unit_test(calls_on_the_wrong_matrix_are_refused),
        cmocka_unit_test(an_unstable_or_free_stiffness_is_refused),
    };
    return harness_run(argc, argv, tests, LENGTH(tests));
}
