/* The readers of files. */
// ranks: 1 2 3
#include "support/folder.h"
#include "support/harness.h"
#include "support/readback.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#define GENERAL "%%MatrixMarket matrix coordinate real general\n"
#define SYMMETRIC "%%MatrixMarket matrix coordinate real symmetric\n"
#define ARRAY "%%MatrixMarket matrix array real general\n"

static const char *const path = "file.mtx";

/* Collective. Compresses the file in place, and returns its new size. */
static size_t gzip(void)
{
    struct stat facts = {0};
    team_sum(&world, 0);
    if (world.rank == 0) {
        assert_int_equal(stat(path, &facts), 0);
        char *data = folder_get(path);
        gzFile file = gzopen(path, "wb1");
        assert_int_equal(gzwrite(file, data, (unsigned)facts.st_size), facts.st_size);
        assert_int_equal(gzclose(file), Z_OK);
        assert_int_equal(stat(path, &facts), 0);
        free(data);
    }
    return (size_t)team_max(&world, (double)facts.st_size);
}

TEST(market_matrices_in_every_spelling)
{
    static const char *const files[] = {
        GENERAL "4 4 11\n4 4 7e100\n1 1 3\n2 1 -1\n1 2 -1\n2 2 5\n3 2 -2\n2 3 -2\n3 3 6\n"
                "1 4 .5\n4 1 +0.5\n1 1 1\n",
        SYMMETRIC "4 4 7\n1 1 4\n2 1 -1\n4 1 .5\n2 2 5\n3 2 -2\n3 3 6\n4 4 7e100",
        SYMMETRIC "4 4 7\n1 1 4\n1 2 -1\n1 4 .5\n2 2 5\n2 3 -2\n3 3 6\n4 4 7e100\n",
        SYMMETRIC "4 4 8\n1 1 4\n1 2 -3\n4 1 .5\n2 2 5\n3 2 -2\n3 3 6\n4 4 7e100\n1 2 2\n",
        "\xef\xbb\xbf%%matrixmarket MATRIX Coordinate Real SYMMETRIC \r\n% one\r\n\r\n%\r\n"
        " 4\t4  7\r\n1\t1\t4.D0\r\n\r\n2 1 -1.0d+00\r\n% two\r\n  4 1 5.0D-01 % three\r\n"
        "2 2 5\r\n3 2 -2\r\n3 3 6\r\n4 4 0.7+101\r\n\r\n \r\n",
        "%%MatrixMarket matrix array real symmetric\n4 4\n4\n-1\n0\n.5\n5\n-2\n0\n6\n0\n7e100\n",
        ARRAY "4 4\n4\n-1\n0\n.5\n-1\n5\n-2\n0\n0\n-2\n6\n0\n.5\n0\n0\n7e100\n",
    };
    for (int k = 0; k < LENGTH(files); k++) {
        folder_put(path, files[k]);
        expect_size(path, 4, 4);
        expect_stiffness(path, 1);
        expect_stiffness(path, 4);
        expect_table(path, 4, 4, (const double *)stiffness);
        gzip();
        expect_stiffness(path, 1);
    }
}

TEST(petsc_matrices_of_both_index_widths)
{
    static const char *const endings[] = {"", "V 1 1."};
    for (int size = 4; size <= 8; size += 4)
        for (int k = 0; k < LENGTH(endings); k++) {
            char numbers[200];
            snprintf(numbers, sizeof numbers,
                     "M 4 4 10  3 3 2 2  3 0 1 0 1 2 1 2 0 3  "
                     ".5 4. -1. -1. 5. -2. -2. 6. .5 7.e100 %s",
                     endings[k]);
            folder_put_petsc(path, size, numbers);
            expect_stiffness(path, 1);
            expect_stiffness(path, 2);
            gzip();
            expect_stiffness(path, 1);
        }
}

TEST(petsc_triangles_and_overflowed_counts)
{
    static const char *const files[] = {
        "M 4 4 7  3 2 1 1  0 1 3 1 2 2 3  4. -1. .5 5. -2. 6. 7.e100",
        "M 4 4 2147483647  3 2 1 1  0 3 1 1 2 2 3  4. .5 -1. 5. -2. 6. 7.e100 V 1 1.",
        "M 4 4 2147483647  3 3 2 2  0 1 3 0 1 2 1 2 0 3  4. -1. .5 -1. 5. -2. -2. 6. .5 7.e100"};
    for (int k = 0; k < LENGTH(files); k++) {
        folder_put_petsc(path, 4, files[k]);
        expect_stiffness(path, 1);
    }
}

/* The lower triangle of a diagonal block holds a mirror image, or zeros. */
TEST(petsc_triangles_of_blocks)
{
    static const double u[] = {1, 2, 3, 4}, f[] = {4, 3, 18, 25.5};
    static const char *const files[] = {
        "M 4 4 12  4 4 2 2  0 1 2 3 0 1 2 3 2 3 2 3  4. -1. 0. .5 -1. 5. -2. 0. 6. 1. 1. 5.5",
        "M 4 4 12  4 4 2 2  0 1 2 3 0 1 2 3 2 3 2 3  4. -1. 0. .5 0. 5. -2. 0. 6. 1. 0. 5.5"};
    for (int k = 0; k < LENGTH(files); k++) {
        saamg_arrays *arrays;
        saamg_matrix *matrix;
        int64_t rows;
        int format;
        const void *offsets, *columns;
        const double *values;
        double product[4];
        folder_put_petsc(path, 8, files[k]);
        CHECK(saamg_read_sparse(world.context, path, 1, &arrays));
        CHECK(saamg_arrays_get_csr(arrays, &rows, &format, &offsets, &columns, &values));
        CHECK(saamg_matrix_create(world.context, rows, 1, &matrix));
        CHECK(saamg_matrix_set_csr(matrix, format, offsets, columns, values));
        int64_t first = sum_before(rows);
        CHECK(saamg_matrix_multiply(matrix, u + first, product));
        for (int64_t i = 0; i < rows; i++)
            CHECK_EQUAL(product[i], f[first + i]);
        saamg_matrix_destroy(matrix);
        saamg_arrays_destroy(arrays);
    }
}

TEST(vectors_after_a_matrix_are_the_table)
{
    static const double loads[] = {1, 2, 3, 4, 5, 6};
    saamg_arrays *arrays;
    int64_t vectors;
    for (int size = 4; size <= 8; size += 4)
        for (int count = 0; count <= 3; count++) {
            char numbers[100];
            snprintf(numbers, sizeof numbers, "M 2 2 2  1 1  0 1  8. 9. %.*s", 10 * count,
                     "V 2 1. 2. V 2 3. 4. V 2 5. 6. ");
            folder_put_petsc(path, size, numbers);
            if (size == 8)
                gzip();
            expect_size(path, 2, 2);
            CHECK(saamg_read_size(world.context, path, NULL, &vectors));
            assert_int_equal(vectors, count);
            expect_table(path, 2, count ? count : 2, count ? loads : (const double[]){8, 0, 0, 9});
        }
    CHECK_REFUSED(SAAMG_ERROR_FILE, saamg_read_dense(world.context, path, share_of(2), 2, &arrays));
    CHECK_MESSAGE("the vectors after the matrix are 2 by 3");
    folder_put_petsc(path, 4, "M 2 2 2  1 1  0 1  8. 9. V 1 1.");
    CHECK_REFUSED(SAAMG_ERROR_FILE, saamg_read_dense(world.context, path, share_of(2), 2, &arrays));
    CHECK_MESSAGE("vector 1 has 1 values, but the matrix has 2 rows");
    folder_put_petsc(path, 4, "M 2 1 2  1 1  0 0  1. 2. V 2 8. 9.");
    expect_table(path, 2, 1, loads);
}

TEST(damaged_gzip_is_refused)
{
    folder_put(path, SYMMETRIC "2 2 3\n1 1 4\n2 1 -1\n2 2 3\n");
    size_t bytes = gzip();
    char *data = folder_get(path);
    for (size_t kept = 2; kept < bytes; kept++) {
        folder_put_bytes(path, data, kept);
        expect_refusal(path, "file.mtx: the gzip data is cut short");
    }
    const size_t method = 2, checksum = bytes - 8, length = bytes - 4,
                 places[] = {method, checksum, length};
    for (int k = 0; k < LENGTH(places); k++) {
        data[places[k]] ^= 1;
        folder_put_bytes(path, data, bytes);
        expect_refusal(path, "file.mtx: the gzip data is corrupt");
        data[places[k]] ^= 1;
    }
    free(data);
    folder_put(path, GENERAL "2 2 900000000000\n1 1 1\n");
    gzip();
    expect_refusal(path, "the header promises 900000000000 entries, but only 6 bytes follow");
}

TEST(tables_in_every_form)
{
    static const double table[] = {1, 2, 0, 4, 0, -6};
    static const char *const texts[] = {
        "%%MatrixMarket matrix array integer general\n3 2\n1\n2\n0\n4\n0\n-6",
        GENERAL "3 2 5\n3 2 -6\n1 2 4\n2 1 1.5\n1 1 1\n2 1 .5\n"};
    static const char *const binaries[] = {"V 3 1. 2. 0. V 3 4. 0. -6.",
                                           "M 3 2 -1 1. 4. 2. 0. 0. -6.",
                                           "M 3 2 4  2 1 1  0 1 0 1  1. 4. 2. -6."};
    for (int k = 0; k < LENGTH(texts); k++) {
        folder_put(path, texts[k]);
        expect_size(path, 3, 2);
        expect_table(path, 3, 2, table);
    }
    for (int size = 4; size <= 8; size += 4) {
        for (int k = 0; k < LENGTH(binaries); k++) {
            folder_put_petsc(path, size, binaries[k]);
            expect_size(path, 3, 2);
            expect_table(path, 3, 2, table);
        }
        folder_put_petsc(path, size, "V 6 1. 4. 2. 0. 0. -6.");
        expect_size(path, 6, 1);
        expect_table(path, 3, 2, table);
    }
}

TEST(bad_market_files_are_refused_with_their_line)
{
    static const char *const cases[][2] = {
        {"", "file.mtx: the file is empty"},
        {"\n \n", "the file is blank"},
        {"%%MatrixMarket matrix coordinate complex general\n", "line 1: \"complex\""},
        {"%%MatrixMarket matrix coordinate pattern general\n", "line 1: \"pattern\""},
        {"%%MatrixMarket matrix array real skew-symmetric\n", "line 1: \"skew-symmetric\""},
        {"%%MatrixMarket matrix coordinate real\n", "line 1: the banner is not complete"},
        {"%%MatrixMarket matrix array real general\r1 1\r1\r", "line 1: lines must end with LF"},
        {GENERAL "%\n", "line 2: the file ends before"},
        {GENERAL "2 2\n", "line 2: the number of entries is missing"},
        {GENERAL "-2 2 0\n", "line 2: \"-2\" is not a whole number"},
        {GENERAL "2 3 0\n", "line 2: the matrix has 2 rows and 3 columns"},
        {SYMMETRIC "2 3 0\n", "line 2: a symmetric matrix must be square"},
        {GENERAL "2 2 99999999999999999999\n", "is too large"},
        {GENERAL "%\n2 2 900000000000\n1 1 1\n", "line 3: the header promises 900000000000 entr"},
        {GENERAL "900000000 900000000 1\n1 1 1\n", "line 2: the header promises 900000000 rows"},
        {ARRAY "900000000000 900000000000\n1\n", "line 2: the header promises"},
        {GENERAL "2 2 2\n1 1 1.000000000\n", "line 2: the header promises 2 entries"},
        {GENERAL "2 2 2\n1 1 1\n\n2 2 1\n2 1 1\n", "line 6: the file has 3 entries"},
        {GENERAL "2 2 2\n1 1 1\n%\n0 1 1\n", "line 5: row 0 is outside 1 to 2"},
        {GENERAL "2 2 2\n1 1 1\n1 3 1\n", "line 4: column 3 is outside 1 to 2"},
        {GENERAL "2 2 2\n1 1 1\n2 2 1,5\n", "line 4: \"1,5\" has a comma"},
        {GENERAL "2 2 2\n1 1 1\n2 2 NaN\n", "line 4: \"NaN\" is not a finite number"},
        {GENERAL "2 2 2\n1 1 1\n2 2 1e999\n", "line 4: \"1e999\" is not a finite number"},
        {GENERAL "2 2 2\n1 1 1\n2 2 0x1d\n", "line 4: \"0x1d\" is not a number"},
        {GENERAL "2 2 2\n1 1 1\n2 2 1.5e\n", "line 4: \"1.5e\" is not a number"},
        {GENERAL "2 2 2\n1 1 1\n2 2 1\x1b\n", "line 4: \"1?\" is not a number"},
        {GENERAL "2 2 2\n1 1 1.000\n2 2\n", "line 4: the value is missing"},
        {GENERAL "2 2 2\n1 1 1\n2 2 1 0\n", "line 4: \"0\" follows the value"},
        {SYMMETRIC "3 3 3\n3 1 1\n2 2 1\n1 3 1\n",
         "line 5: the file is symmetric, yet lists both (1, 3) and (3, 1)"},
    };
    for (int k = 0; k < LENGTH(cases); k++) {
        folder_put(path, cases[k][0]);
        expect_refusal(path, cases[k][1]);
    }
}

TEST(bad_petsc_files_are_refused)
{
    static const char *const cases[][2] = {
        {"M 2", "the header promises"},
        {"1211218 1 0", "no Mat or Vec"},
        {"V 1 1.", "this is a PETSc vector"},
        {"V 1 1. V 2 1. 1.", "vector 2 has 2 values"},
        {"V 2000000000 1.", "bytes, but the file has"},
        {"M -2 2 0", "negative size"},
        {"M 2000000000 2000000000 0", "the header promises"},
        {"M 2000000000 2000000000 -1", "the header promises"},
        {"M 2 2 2  1 1  0 1  1.", "cut short"},
        {"M 2 2 2  1 1  0 1  1. 0. 1. 0.", "not complex"},
        {"M 2 2 2  1 -1  0 1  1. 1.", "row 2 has the length -1"},
        {"M 2 2 2  1 0  0 1  1. 1.", "the rows have 1 entries"},
        {"M 2 2 2  1 1  0 2  1. 1.", "row 2 has an entry in column 3"},
        {"M 2 2 2  0 2  1 0  1. nan", "entry (2, 1) is nan"},
        {"M 2 2 2147483647  1 2000000000  0 1  1. 1.", "the header promises"},
        {"M 2000000000 2000000000 2147483647", "the header promises"},
        {"M 2 2 3  2 1  0 1 1  2. -1. 1.", "may be one triangle, or a whole matrix with unit rows"},
    };
    for (int size = 4; size <= 8; size += 4)
        for (int k = 0; k < LENGTH(cases); k++) {
            folder_put_petsc(path, size, cases[k][0]);
            expect_refusal(path, cases[k][1]);
        }
}

TEST(wrong_requests_are_refused)
{
    saamg_arrays *arrays;
    const double *values;
    folder_put(path, SYMMETRIC "3 3 2\n3 1 1\n1 3 1\n");
    CHECK_REFUSED(SAAMG_ERROR_FILE, saamg_read_dense(world.context, path, share_of(3), 3, &arrays));
    CHECK_MESSAGE("lists both");
    folder_put(path, GENERAL "3 900000 1\n3 1 1\n");
    CHECK_REFUSED(SAAMG_ERROR_FILE,
                  saamg_read_dense(world.context, path, share_of(3), 900000, &arrays));
    CHECK_MESSAGE("promises 900000 columns");
    folder_put(path, GENERAL "3 3 1\n3 1 1\n");
    CHECK_REFUSED(SAAMG_ERROR_FILE, saamg_read_dense(world.context, path, share_of(4), 3, &arrays));
    CHECK_MESSAGE("line 2: the table is 3 by 3, where 4 by 3 is needed");
    CHECK_REFUSED(SAAMG_ERROR_FILE, saamg_read_sparse(world.context, path, 2, &arrays));
    CHECK_MESSAGE("nodes of 2");
    CHECK_REFUSED(SAAMG_ERROR_ARGUMENT, saamg_read_sparse(world.context, path, 0, &arrays));
    CHECK_MESSAGE("block");
    CHECK_REFUSED(SAAMG_ERROR_FILE, saamg_read_sparse(world.context, ".", 1, &arrays));
    CHECK_MESSAGE("folder");
    bool last = world.rank == world.size - 1;
    CHECK_REFUSED(SAAMG_ERROR_FILE,
                  saamg_read_sparse(world.context, last ? "absent" : path, 1, &arrays));
    CHECK_MESSAGE("cannot open it: No such file");
    CHECK_REFUSED(SAAMG_ERROR_ARGUMENT,
                  saamg_read_sparse(world.context, last ? NULL : path, 1, &arrays));
    CHECK_MESSAGE("\"path\" is NULL");
    if (world.size > 1) {
        CHECK_REFUSED(SAAMG_ERROR_MISMATCH,
                      saamg_read_sparse(world.context, path, last ? 3 : 1, &arrays));
        CHECK_MESSAGE("the block size differs");
    }
    CHECK(saamg_read_sparse(world.context, path, 3, &arrays));
    CHECK_REFUSED(SAAMG_ERROR_ARGUMENT, saamg_arrays_get_dense(arrays, &values));
    CHECK_MESSAGE("sparse");
    saamg_arrays_destroy(arrays);
}

/* Several buffers and batches a rank, with a comment longer than a buffer among them. */
TEST(long_files_keep_their_values_and_line_numbers)
{
    enum { ROWS = 120000, COMMENT = 200000 };
    static double expected[ROWS];
    static char text[20 * ROWS + COMMENT];
    char *end = text + sprintf(text, "%s%d 1 %d\n", GENERAL, ROWS, ROWS);
    for (int k = 0; k < ROWS; k++) {
        if (k == ROWS / 2)
            end += sprintf(end, "%%%*s\n", COMMENT, "1 1 1");
        int row = (int)((int64_t)k * 7919 % ROWS);
        end += sprintf(end, "%d 1 %d\n", row + 1, k);
        expected[row] = k;
    }
    folder_put(path, text);
    expect_table(path, ROWS, 1, expected);
    gzip();
    expect_table(path, ROWS, 1, expected);
    end[-2] = '?';
    folder_put(path, text);
    saamg_arrays *arrays;
    CHECK_REFUSED(SAAMG_ERROR_FILE,
                  saamg_read_dense(world.context, path, share_of(ROWS), 1, &arrays));
    CHECK_MESSAGE("line 120003: \"11999?\"");
    sprintf(text, "%s1 1 1\n1 1 %02000d\n", GENERAL, 1);
    folder_put(path, text);
    expect_refusal(path, "is too long for a number");
    sprintf(text, "%s1 1 1\n1 1 %*d\n", GENERAL, COMMENT, 1);
    folder_put(path, text);
    expect_refusal(path, "line 3: the line is longer");
}

/* The file holds `expected`, which has four columns. Reading stores no zero. */
static void expect_constraints(int64_t total, const double (*expected)[4])
{
    saamg_arrays *arrays;
    int64_t rows;
    int format;
    const void *offsets, *columns;
    const double *values;
    CHECK(saamg_read_constraints(world.context, path, 4, &arrays));
    CHECK(saamg_arrays_get_csr(arrays, &rows, &format, &offsets, &columns, &values));
    assert_int_equal(format, SAAMG_ONE_BASED | SAAMG_OFFSETS_64);
    assert_int_equal(rows, total / world.size + (world.rank < total % world.size));
    const int64_t *offset = offsets, first = sum_before(rows);
    for (int64_t i = 0; i < rows; i++) {
        double row[4] = {0};
        for (int64_t k = offset[i] - 1; k < offset[i + 1] - 1; k++) {
            assert_true(values[k] != 0);
            row[((const int32_t *)columns)[k] - 1] += values[k];
        }
        for (int j = 0; j < 4; j++)
            CHECK_EQUAL(row[j], expected[first + i][j]);
    }
    saamg_arrays_destroy(arrays);
}

/* The entries lie on one side of the diagonal, and none is in the first or the last column. */
TEST(constraints_in_every_form)
{
    static const double two[][4] = {{0, 1, -1, 0}, {0, 0, 2.5, 0}};
    static const char *const files[] = {
        GENERAL "2 4 5\n2 3 2\n1 2 1\n1 3 -1\n2 3 .5\n1 4 0\n",
        ARRAY "2 4\n0\n0\n1\n0\n-1\n2.5\n0\n0\n",
        "1 2 1\n1 3 -1\n2 3 2.5\n",
        "row,column,value\n1,2,2.5\n0,1,1\n0,2,-1\n",
        "0;1;-1;0\n0;0;2.5;0\n",
    };
    for (int k = 0; k < LENGTH(files); k++) {
        check_label("file %d", k);
        folder_put(path, files[k]);
        expect_constraints(2, two);
        gzip();
        expect_constraints(2, two);
    }
    for (int size = 4; size <= 8; size += 4) {
        folder_put_petsc(path, size, "M 2 4 3  2 1  1 2 2  1. -1. 2.5");
        expect_constraints(2, two);
    }
    folder_put(path, SYMMETRIC "4 4 7\n1 1 4\n1 2 -1\n4 1 .5\n2 2 5\n3 2 -2\n3 3 6\n4 4 7e100\n");
    expect_constraints(4, stiffness);
    folder_put(path, GENERAL "0 4 0\n");
    expect_constraints(0, two);
}

TEST(bad_or_ambiguous_constraints_are_refused)
{
    static const char *const cases[][2] = {
        {GENERAL "4 2 1\n1 1 1\n", "line 2: the constraints are 4 by 2, but need a row each, and a "
                                   "column for each of the 4 unknowns"},
        {GENERAL "900000000 4 1\n1 1 1\n", "the header promises 900000000 rows"},
        {SYMMETRIC "4 4 2\n1 2 1\n2 1 1\n", "lists both (1, 2) and (2, 1)"},
        {"1 0 0 0 -1\n", "the constraints are 1 by 5"},
        {"1 1 1\n1 5 -1\n2 2 1\n", "line 2: column 5 is outside 1 to 4"},
        {"0 0 1\n0 4 -1\n", "line 2: column 4 is outside 0 to 3"},
        {"1 1 1\n1 0 -1\n", "line 2: an index is 0, but there is no row 0"},
        {"1 4 2\n1 1 1\n1 2 -1\n", "line 1: this may be an entry, or the size"},
    };
    saamg_arrays *arrays;
    for (int k = 0; k < LENGTH(cases); k++) {
        folder_put(path, cases[k][0]);
        CHECK_REFUSED(SAAMG_ERROR_FILE, saamg_read_constraints(world.context, path, 4, &arrays));
        CHECK_MESSAGE("%s", cases[k][1]);
        assert_null(arrays);
    }
    CHECK_REFUSED(SAAMG_ERROR_FILE, saamg_read_constraints(world.context, path, 3, &arrays));
    CHECK_MESSAGE("may be triplets or constraints on three unknowns");
    CHECK_REFUSED(SAAMG_ERROR_ARGUMENT, saamg_read_constraints(world.context, path, -1, &arrays));
    folder_put_petsc(path, 4, "V 4 1. 0. 0. -1.");
    CHECK_REFUSED(SAAMG_ERROR_FILE, saamg_read_constraints(world.context, path, 4, &arrays));
    CHECK_MESSAGE("this is a PETSc vector");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        IN_A_FOLDER(market_matrices_in_every_spelling),
        IN_A_FOLDER(petsc_matrices_of_both_index_widths),
        IN_A_FOLDER(petsc_triangles_and_overflowed_counts),
        IN_A_FOLDER(petsc_triangles_of_blocks),
        IN_A_FOLDER(vectors_after_a_matrix_are_the_table),
        IN_A_FOLDER(damaged_gzip_is_refused),
        IN_A_FOLDER(tables_in_every_form),
        IN_A_FOLDER(bad_market_files_are_refused_with_their_line),
        IN_A_FOLDER(bad_petsc_files_are_refused),
        IN_A_FOLDER(wrong_requests_are_refused),
        IN_A_FOLDER(long_files_keep_their_values_and_line_numbers),
        IN_A_FOLDER(constraints_in_every_form),
        IN_A_FOLDER(bad_or_ambiguous_constraints_are_refused),
    };
    return harness_run(argc, argv, tests, LENGTH(tests));
}
