/* The reactions of unit and penalty rows are right, or refused with the way out. */
// ranks: 1 3
#include "support/dense.h"
#include "support/harness.h"
#include "support/problem.h"
#include "support/reference.h"

#include <math.h>
#include <stdlib.h>

typedef struct Beam {
    Model model;
    Dense bare, dense; /* without supports, and with them */
    saamg_matrix *matrix;
} Beam;

static void beam_create(Beam *beam)
{
    beam->model = model_box((const int[]){8, 2, 2}, (const double[]){4, 1, 1}, 0.3);
    beam->bare = dense_create(&beam->model);
    beam->dense = dense_create(&beam->model);
    beam->matrix = NULL;
}

static void beam_free(Beam *beam)
{
    saamg_matrix_destroy(beam->matrix);
    dense_free(&beam->dense);
    dense_free(&beam->bare);
    model_free(&beam->model);
}

static void add_penalty(Beam *beam, int row, double ratio, double settlement)
{
    dense_add_penalty(&beam->dense, ratio * beam->bare.k[0], 1, &row, (double[]){1}, settlement);
}

/* Solves, and returns the status of the reactions. If there are any, they are the forces that the
 * bare beam needs beside its load. */
static int check_reactions(Beam *beam)
{
    const Dense *dense = &beam->dense, *bare = &beam->bare;
    int n = dense->order;
    double *u = must_alloc(dense->count, sizeof *u), *found = must_alloc(dense->count, sizeof *u);
    double *exact = dense_solve(dense), *expected = must_alloc(n, sizeof *u);
    for (int row = 0; row < n; row++)
        expected[row] = reference_dot(n, &bare->k[row * n], exact) - bare->f[row];
    if (!beam->matrix)
        dense_give(dense, true, &beam->matrix);
    saamg_solver *solver = team_solver(&world, beam->matrix, "method=direct");
    CHECK(saamg_solver_solve(solver, dense->f + dense->first, u));
    int status = saamg_matrix_reactions(beam->matrix, dense->f + dense->first, u, found);
    if (status == SAAMG_OK)
        CHECK_AT_MOST(dense_error(dense, found, expected), 1e-4);
    else
        CHECK_MESSAGE("saamg_matrix_prescribe");
    saamg_solver_destroy(solver);
    free(expected);
    free(exact);
    free(found);
    free(u);
    return status;
}

/* Some of these count as held, some as springs, and at 3e8 there are both. */
TEST(penalties_of_any_size_that_settle_and_tilt)
{
    const double ratios[] = {1e3, 1e6, 3e8, 1e12, 1e30};
    for (int k = 0; k < 3 * LENGTH(ratios); k++) {
        Beam beam;
        check_label("ratio %g, motion %d", ratios[k / 3], k % 3);
        beam_create(&beam);
        for (int row = 0; row < 27; row++)
            add_penalty(&beam, row, ratios[k / 3],
                        (k % 3 > 0 && row % 3 == 2) * 1e-3 + (k % 3 == 2) * 1e-8 * row);
        CHECK(check_reactions(&beam));
        beam_free(&beam);
    }
}

/* The slighter slope adds less to its row's diagonal than a penalty would. */
TEST(an_inclined_roller)
{
    const double slopes[] = {0.6, 1e-2};
    for (int k = 0; k < LENGTH(slopes); k++) {
        Beam beam;
        beam_create(&beam);
        for (int row = 0; row < 27; row++)
            add_penalty(&beam, row, 1e20, 0);
        dense_add_penalty(&beam.dense, 1e5 * beam.bare.k[0], 2, (int[]){109, 110},
                          (double[]){slopes[k], 0.8}, 1e-6);
        CHECK(check_reactions(&beam));
        beam_free(&beam);
    }
}

TEST(penalties_in_a_matrix_free_mesh)
{
    Beam beam;
    beam_create(&beam);
    const Model *model = &beam.model;
    Dense *dense = &beam.dense;
    dense->first = 0;
    dense->count = world.rank == 0 ? dense->order : 0;
    for (int row = 0; row < 27; row++)
        add_penalty(&beam, row, 1e20, row % 3 == 2 ? 1e-3 : 0);
    double k = 1e20 * beam.bare.k[0];
    CHECK(saamg_matrix_create(world.context, dense->count, 3, &beam.matrix));
    CHECK(saamg_matrix_set_coordinates(beam.matrix, 3, model->xyz));
    if (dense->count) {
        double element[24 * 24];
        model->stiffness(model, 0, element);
        CHECK(saamg_matrix_add_mesh_matrices(beam.matrix, 0, 8, 3, model->elements, model->cells, 1,
                                             element, NULL));
        CHECK(saamg_matrix_add_mesh_matrices(beam.matrix, 0, 1, 3, 9,
                                             (int[]){0, 1, 2, 3, 4, 5, 6, 7, 8}, 1,
                                             (double[]){k, 0, 0, 0, k, 0, 0, 0, k}, NULL));
    }
    CHECK(saamg_matrix_use_mesh(beam.matrix, SAAMG_MATRIX_FREE));
    CHECK(check_reactions(&beam));
    beam_free(&beam);
}

/* Unit rows whose columns were left in place. The first sinks by `first`, the others by `rest`. */
static int reactions_of_unit_rows(double first, double rest)
{
    Beam beam;
    beam_create(&beam);
    Dense unit = dense_create(&beam.model);
    for (int row = 0, n = unit.order; row < 27; row++) {
        double settlement = row == 2 ? first : row % 3 == 2 ? rest : 0;
        add_penalty(&beam, row, 1e30, settlement);
        for (int j = 0; j < n; j++)
            unit.k[row * n + j] = j == row;
        unit.f[row] = settlement;
    }
    dense_give(&unit, true, &beam.matrix);
    double *exact = dense_solve(&beam.dense), *found = must_alloc(unit.count, sizeof *found);
    int status =
        saamg_matrix_reactions(beam.matrix, unit.f + unit.first, exact + unit.first, found);
    if (status == SAAMG_OK) {
        double *all = dense_gather(&unit, found);
        for (int row = 0, n = unit.order; row < 27; row++)
            CHECK_NEAR(all[row], reference_dot(n, &beam.bare.k[row * n], exact), 0.1);
        free(all);
    } else {
        CHECK_MESSAGE("saamg_matrix_prescribe");
    }
    free(found);
    free(exact);
    dense_free(&unit);
    beam_free(&beam);
    return status;
}

TEST(unit_rows_may_settle_together_but_not_apart)
{
    CHECK(reactions_of_unit_rows(0, 0));
    CHECK(reactions_of_unit_rows(1e-3, 1e-3));
    assert_int_equal(reactions_of_unit_rows(1e-3, 0), SAAMG_ERROR_UNAVAILABLE);
}

TEST(supports_that_left_no_trace_are_refused)
{
    for (int are_zeroed = 0; are_zeroed < 2; are_zeroed++) {
        Beam beam;
        beam_create(&beam);
        for (int row = 0; row < 27; row++)
            if (are_zeroed)
                dense_zero_row(&beam.dense, row);
            else
                add_penalty(&beam, row, 1, 0);
        assert_int_equal(check_reactions(&beam), SAAMG_ERROR_UNAVAILABLE);
        beam_free(&beam);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(penalties_of_any_size_that_settle_and_tilt),
        cmocka_unit_test(an_inclined_roller),
        cmocka_unit_test(penalties_in_a_matrix_free_mesh),
        cmocka_unit_test(unit_rows_may_settle_together_but_not_apart),
        cmocka_unit_test(supports_that_left_no_trace_are_refused),
    };
    return harness_run(argc, argv, tests, LENGTH(tests));
}
