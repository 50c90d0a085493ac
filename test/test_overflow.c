/* Finite entries whose sum off the diagonal is not. Every rank has the same four unknowns, by ids
 * that are not their places, and the sum is in row 40, column 20. */
// ranks: 1 2
#include "support/harness.h"

#include "base/env.h"

#define BIG 1e308

static const int ids[] = {10, 20, 30, 40};

static saamg_matrix *shared_matrix(int block)
{
    saamg_matrix *matrix;
    const int nodes[] = {10, 11, 40, 41, 20, 21};
    CHECK(saamg_matrix_create(world.context, block == 1 ? LENGTH(ids) : LENGTH(nodes), block,
                              &matrix));
    CHECK(saamg_matrix_set_ids(matrix, 0, block == 1 ? ids : nodes));
    return matrix;
}

static void check_overflow(saamg_matrix *matrix, int status)
{
    CHECK_REFUSED(SAAMG_ERROR_INPUT, status);
    CHECK_MESSAGE("overflows");
    assert_true(message_holds("row 40, column 20") || message_holds("row 20, column 40"));
    saamg_matrix_destroy(matrix);
}

/* Gives the entry and its mirror image as two terms each. */
static int give_rows(saamg_matrix *matrix, double first, double second)
{
    return saamg_matrix_set_csr(matrix, 0, (int[]){0, 1, 4, 5, 8},
                                (int[]){10, 20, 40, 40, 30, 20, 20, 40},
                                (double[]){1, 1, first, second, 1, first, second, 1});
}

TEST(duplicates_on_any_thread)
{
    for (int threads = 3; threads > 0; threads--) {
        saamg_matrix *matrix = shared_matrix(1);
        double term = world.rank == 0 ? BIG : 0;
        CHECK(saamg_context_set_threads(world.context, threads));
        CHECK(give_rows(matrix, term, -term));
        check_overflow(matrix, give_rows(matrix, term, term));
    }
}

TEST(duplicates_in_a_triangle)
{
    saamg_matrix *matrix = shared_matrix(1);
    check_overflow(matrix, saamg_matrix_set_csr(matrix, SAAMG_TRIANGLE, (int[]){0, 1, 2, 3, 6},
                                                (int[]){10, 20, 30, 20, 20, 40},
                                                (double[]){1, 1, 1, -BIG, -BIG, 1}));
}

/* On several ranks, each one's own sum is finite. */
TEST(rows_that_ranks_share)
{
    saamg_matrix *matrix = shared_matrix(1);
    check_overflow(matrix, give_rows(matrix, BIG, world.size == 1 ? BIG : 0));
}

TEST(added_elements)
{
    saamg_matrix *matrix = shared_matrix(1);
    for (int k = world.rank; k < 2; k += world.size)
        CHECK(saamg_matrix_add_element(matrix, 0, 2, (int[]){20, 40}, (double[]){1, BIG, BIG, 1}));
    check_overflow(matrix, saamg_matrix_assemble(matrix));
}

TEST(a_mesh_whether_stored_or_not)
{
    const int storages[] = {SAAMG_ASSEMBLED, SAAMG_MATRIX_FREE};
    for (int s = 0; s < LENGTH(storages); s++) {
        saamg_matrix *matrix = shared_matrix(2);
        for (int k = world.rank; k < 2; k += world.size)
            CHECK(saamg_matrix_add_mesh_matrices(matrix, 0, 2, 1, 1, (int[]){1, 2}, 1,
                                                 (double[]){1, BIG, BIG, 1}, NULL));
        check_overflow(matrix, saamg_matrix_use_mesh(matrix, storages[s]));
    }
}

/* Each element's terms nearly cancel in a product, which therefore shows nothing. */
TEST(a_matrix_free_mesh_whose_products_are_finite)
{
    const double t = BIG / 4, k[] = {1, 0, t, -t, 0, 1, -t, t, t, -t, 1, 0, -t, t, 0, 1};
    saamg_matrix *matrix = shared_matrix(1);
    for (int e = world.rank; e < 8; e += world.size)
        CHECK(saamg_matrix_add_mesh_matrices(matrix, 0, 4, 1, 1, (int[]){0, 1, 2, 3}, 1, k, NULL));
    CHECK_REFUSED(SAAMG_ERROR_INPUT, saamg_matrix_use_mesh(matrix, SAAMG_MATRIX_FREE));
    CHECK_MESSAGE("is a sum that overflows");
    saamg_matrix_destroy(matrix);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(duplicates_on_any_thread),
        cmocka_unit_test(duplicates_in_a_triangle),
        cmocka_unit_test(rows_that_ranks_share),
        cmocka_unit_test(added_elements),
        cmocka_unit_test(a_mesh_whether_stored_or_not),
        cmocka_unit_test(a_matrix_free_mesh_whose_products_are_finite),
    };
    return harness_run(argc, argv, tests, LENGTH(tests));
}
