/* Tables and triplets with no banner. */
// ranks: 1 2 3
#include "base/env.h"
#include "support/folder.h"
#include "support/harness.h"
#include "support/readback.h"

#include <fenv.h>
#include <stdio.h>

static const char *const path = "file.txt";

static void expect_size_refusal(const char *words)
{
    int64_t rows, columns;
    CHECK_REFUSED(SAAMG_ERROR_FILE, saamg_read_size(world.context, path, &rows, &columns));
    CHECK_MESSAGE("%s", words);
}

TEST(tables_in_every_spelling)
{
    static const double table[] = {1, 2.5, 0, 4, 0, -6};
    static const char *const files[] = {
        "1 4\n2.5 0\n0 -6",
        "# x y\n1.000000000000000000e+00 4.0e+00\n2.5e+00 0.0e+00\n0.0e+00 -6.0e+00\n",
        "   1.0000000e+00\t   4.0D0\t\n\n   2.5\t0\t\n% more\n0\t-6\t\n",
        "\357\273\2771,4\r\n2.5,0\r\n0,-6\r\n,\r\n",
        "Loads, in kN\n\n\"case 1\";\"case 2\";\n1;4;\n;;\n\"2.5\"; 0;\n0 ;-6;\n",
        "case 1, case 2\n1, 4\n2.5, 0\n0, -6\n",
    };
    for (int k = 0; k < LENGTH(files); k++) {
        check_label("file %d", k);
        folder_put(path, files[k]);
        expect_size(path, 3, 2);
        expect_table(path, 3, 2, table);
    }
    folder_put(path, "1\n2.5\n0\n");
    expect_table(path, 3, 1, table);
}

TEST(matrices_in_every_spelling)
{
    static const char *const files[] = {
        "4 4 7e100\n1 1 3\n2 1 -1\n1 2 -1\n2 2 5\n3 2 -2\n2 3 -2\n3 3 6\n1 4 .5\n4 1 .5\n1 1 1\n",
        "row,column,value\n0,0,4\n1,0,-1\n3,0,.5\n1,1,5\n2,1,-2\n2,2,6\n3,3,7e100\n",
        "1.0e+00 1.0e+00 4\n1.0e+00 2.0e+00 -1\n1.0e+00 4.0e+00 .5\n2. 2. 5\n2 3 -2\n3 3 6\n"
        "4 4 7e100\n4 4 0\n",
        "4;-1;0;.5\n-1;5;-2;0\n0;-2;6;0\n.5;0;0;7e100\n",
    };
    for (int k = 0; k < LENGTH(files); k++) {
        check_label("file %d", k);
        folder_put(path, files[k]);
        expect_stiffness(path, 1);
        expect_stiffness(path, 2);
    }
}

TEST(bad_or_ambiguous_matrices_are_refused)
{
    static const char *const cases[][2] = {
        {"stiffness\n", "neither a Matrix Market banner nor a line of numbers"},
        {"1 1 1\r2 2 1\r", "line 1: lines must end with LF"},
        {"1 1\n2 2\n3 3\n", "3 rows and 2 columns, but must be square"},
        {"i j k\n1 1 1\n2 2\n", "line 3: the number of columns changes from 3 to 2"},
        {"1,1,1\n2,2,1,5\n", "line 2: the number of columns changes from 3 to 4"},
        {"n/a,1,4\n2,2,4\n", "line 1: \"n/a\" is not a number"},
        {"1;1;1,5\n2;2;1\n", "line 1: \"1,5\" has a comma"},
        {"1\t1\t1,5\n2\t2\t1\n", "line 1: \"1,5\" has a comma"},
        {"1,1,4\n2,2,\"1,5\"\n", "line 2: \"1,5\" has a comma"},
        {"1,1,1\n2,,1\n", "line 2: an index is missing"},
        {"nan 1 1\n1 1 1\n", "line 1: \"nan\" is not a finite number"},
        {"1 1 1\n\n2 2 inf\n", "line 3: \"inf\" is not a finite number"},
        {"1 1 1\n1.5 2 1\n", "line 2: \"1.5\" is no index"},
        {"1 1 1\n-1 2 1\n", "line 2: \"-1\" is no index"},
        {"1 1 1\n1.2346e+05 2 1\n", "line 2: \"1.2346e+05\" may be a rounded index"},
        {"1 1 1\n900000000 1 1\n", "the indices call for 900000000 rows"},
        {"1 1 4\n2 0 1\n", "line 2: an index is 0, but there is no entry (0, 0)"},
        {"% size\n2 2 2\n1 1 4\n2 2 4\n", "line 2: this may be an entry, or the size"},
        {"0,1,2\n0,0,4\n1,1,4\n2,2,4\n", "line 1: this may be an entry, or the numbers of the col"},
        {"3 1 1\n1 3 1\n1 1 3\n", "may be triplets or a dense matrix"},
        {"1 1 2\n1 3 -1\n2 2 1\n3 3 1\n", "may be one triangle, or a whole matrix with unit rows"},
        {"1A TRUSS      KEY\n   3   1   1   1   0\nRSA   2   2   3   0\n", "a Harwell-Boeing file"},
        {"A truss\n 3 1 1 1\nrua 2 2 4 0\n", "a Harwell-Boeing file"},
    };
    for (int k = 0; k < LENGTH(cases); k++) {
        folder_put(path, cases[k][0]);
        expect_refusal(path, cases[k][1]);
    }
    folder_put_bytes(path,
                     "\xff\xfe"
                     "1\0\n",
                     6);
    expect_refusal(path, "neither PETSc binary nor text in ASCII or UTF-8");
}

/* A caller that asks for the number of columns is refused; one that knows it is served. */
TEST(ambiguous_tables_are_not_guessed)
{
    saamg_arrays *arrays;
    folder_put(path, "1,5\n-2,25\n");
    expect_size_refusal("line 1: each line may be two numbers, or one with a decimal comma");
    CHECK_REFUSED(SAAMG_ERROR_FILE, saamg_read_dense(world.context, path, share_of(2), 1, &arrays));
    CHECK_MESSAGE("decimal comma");
    expect_table(path, 2, 2, (const double[]){1, -2, 5, 25});
    folder_put(path, "x,y\n1,5\n-2,25\n");
    expect_size(path, 2, 2);

    folder_put(path, "1 1 7\n2 1 8\n");
    expect_size_refusal("may be a table of three columns, or the triplets of one");
    expect_table(path, 2, 3, (const double[]){1, 2, 1, 1, 7, 8});
    folder_put(path, "0 0 0\n1 0 0\n");
    expect_size(path, 2, 3);
}

/* Rows that straddle the batches, on lines that straddle the buffers. */
TEST(long_and_wide_tables_keep_their_values)
{
    enum { ROWS = 400, COLUMNS = 301 };
    static double expected[ROWS * COLUMNS];
    static char text[8 * ROWS * COLUMNS];
    char *end = text;
    for (int k = 0; k < ROWS * COLUMNS; k++) {
        end += sprintf(end, "%d%c", k, k % COLUMNS == COLUMNS - 1 ? '\n' : ',');
        expected[k % COLUMNS * ROWS + k / COLUMNS] = k;
    }
    folder_put(path, text);
    expect_table(path, ROWS, COLUMNS, expected);
}

TEST(an_overflow_does_not_spring_the_hosts_trap)
{
    saamg_arrays *arrays = NULL;
    folder_put(path, "1\n1e999\n");
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_OVERFLOW);
    int status = saamg_read_dense(world.context, path, world.rank == 0 ? 2 : 0, 1, &arrays);
    assert_int_equal(fedisableexcept(FE_OVERFLOW), FE_OVERFLOW);
    assert_int_equal(status, SAAMG_ERROR_FILE);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        IN_A_FOLDER(tables_in_every_spelling),
        IN_A_FOLDER(matrices_in_every_spelling),
        IN_A_FOLDER(bad_or_ambiguous_matrices_are_refused),
        IN_A_FOLDER(ambiguous_tables_are_not_guessed),
        IN_A_FOLDER(long_and_wide_tables_keep_their_values),
        IN_A_FOLDER(an_overflow_does_not_spring_the_hosts_trap),
    };
    return harness_run(argc, argv, tests, LENGTH(tests));
}
