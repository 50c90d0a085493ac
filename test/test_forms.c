/* However a code holds its matrix, it gets the clean system's answer in about its iterations. */
// ranks: 1 3
#include "support/harness.h"
#include "support/problem.h"

#include <math.h>
#include <stdlib.h>

enum { WIDE = SAAMG_OFFSETS_64 | SAAMG_INDICES_64, SMALL = 1500 };

typedef struct Named {
    const char *name;
    Form form;
} Named;

static int iterations_in(const Model *model, Form form, const char *settings)
{
    Problem problem = problem_create(&world, model, form);
    int iterations = problem_solve(&problem, settings, 2);
    problem_free(&problem);
    return iterations;
}

/* Frees the model. All of the forms have the same settlement. */
static void check_same(Model model, const Named *forms, int count, const char *settings)
{
    Form plain = {.settlement = forms[0].form.settlement};
    check_label("%s in clean form", model.name);
    int clean = iterations_in(&model, plain, settings);
    for (int k = 0; k < count; k++) {
        check_label("%s as %s (%d) with \"%s\"", model.name, forms[k].name, k, settings);
        CHECK_AT_MOST(iterations_in(&model, forms[k].form, settings), 1.3 * clean + 2);
    }
    model_free(&model);
}

TEST(the_ways_of_real_codes)
{
    const Named codes[] = {
        {"CalculiX",
         {.part = PART_UPPER,
          .diagonal_apart = true,
          .format = SAAMG_ONE_BASED,
          .held = HELD_DELETED}},
        {"FrontISTR",
         {.storage = BY_BSR,
          .format = SAAMG_ONE_BASED | SAAMG_LOCAL_COLUMNS,
          .share = SHARE_HALO,
          .held = HELD_UNIT}},
        {"Elmer",
         {.format = SAAMG_ONE_BASED | SAAMG_LOCAL_COLUMNS,
          .share = SHARE_BORDERS,
          .held = HELD_UNIT_ROWS}},
        {"Kratos, zeroed", {.format = WIDE}},
        {"Kratos, deleted", {.format = WIDE, .held = HELD_DELETED}},
        {"MFEM", {.rows = ROWS_DIAGONAL_FIRST, .order = ORDER_COMPONENT_MAJOR}},
        {"OpenSees, deleted",
         {.storage = BY_ELEMENTS, .format = SAAMG_COLUMN_MAJOR, .held = HELD_DELETED}},
        {"OpenSees, penalties", {.storage = BY_ELEMENTS, .held = HELD_PENALTY, .penalty = 1e12}},
    };
    check_same(model_dam(SMALL), codes, LENGTH(codes), "");
    check_same(model_beam2d(SMALL), codes, LENGTH(codes), "");
    check_same(model_frame(SMALL), codes, LENGTH(codes), "");
}

TEST(every_layout_of_rows)
{
    const int flags[] = {SAAMG_ONE_BASED, SAAMG_OFFSETS_64, SAAMG_INDICES_64};
    Named forms[2 * 3 * 8];
    for (int k = 0; k < LENGTH(forms); k++) {
        Form form = {.storage = k / 24 ? BY_BSR : BY_CSR, .part = k / 8 % 3};
        for (int bit = 0; bit < LENGTH(flags); bit++)
            form.format |= k >> bit & 1 ? flags[bit] : 0;
        forms[k] = (Named){"a layout", form};
    }
    check_same(model_dam(600), forms, LENGTH(forms), "");
}

TEST(blocks_by_columns_and_smaller_than_a_node)
{
    const Named forms[] = {
        {"blocks by columns", {.storage = BY_BSR, .format = SAAMG_COLUMN_MAJOR}},
        {"upper blocks by columns",
         {.storage = BY_BSR, .format = SAAMG_COLUMN_MAJOR, .part = PART_UPPER}},
        {"rotations in blocks of their own", {.storage = BY_BSR, .tile = 3}},
        {"a triangle of blocks of two", {.storage = BY_BSR, .tile = 2, .part = PART_LOWER}},
        {"blocks of one", {.storage = BY_BSR, .tile = 1}},
    };
    check_same(model_frame(SMALL), forms, LENGTH(forms), "");
}

TEST(untidy_rows)
{
    const Named forms[] = {
        {"untidy rows", {.rows = ROWS_UNTIDY}},
        {"an untidy triangle", {.rows = ROWS_UNTIDY, .part = PART_UPPER}},
        {"untidy blocks", {.rows = ROWS_UNTIDY, .storage = BY_BSR}},
        {"untidy triplets", {.rows = ROWS_UNTIDY, .storage = BY_TRIPLETS}},
        {"rows without zeros", {.rows = ROWS_WITHOUT_ZEROS}},
        {"a triangle without zeros", {.rows = ROWS_WITHOUT_ZEROS, .part = PART_LOWER}},
    };
    check_same(model_lbeam(SMALL), forms, LENGTH(forms), "");
    check_same(model_plane_frame(SMALL), forms, LENGTH(forms), "");
}

TEST(a_diagonal_in_its_own_array)
{
    Named forms[] = {
        {"full rows", {0}},
        {"a wide lower triangle", {.part = PART_LOWER, .format = WIDE}},
        {"an untidy upper triangle", {.part = PART_UPPER, .rows = ROWS_UNTIDY}},
        {"unit rows that are empty", {.held = HELD_UNIT_ROWS, .rows = ROWS_WITHOUT_ZEROS}},
        {"shuffled", {.part = PART_UPPER, .order = ORDER_SHUFFLED, .held = HELD_DELETED}},
        {"subdomains", {.format = SAAMG_LOCAL_COLUMNS, .part = PART_LOWER, .share = SHARE_BORDERS}},
        {"none on the first", {.split = SPLIT_FIRST_EMPTY}},
    };
    for (int k = 0; k < LENGTH(forms); k++)
        forms[k].form.diagonal_apart = true;
    check_same(model_dam(SMALL), forms, LENGTH(forms), "");
}

TEST(a_diagonal_alone)
{
    double diagonal[] = {2, NAN}, u[] = {6, 8};
    int offsets[] = {1, 1, 1}, format = SAAMG_ONE_BASED | SAAMG_TRIANGLE;
    saamg_matrix *matrix;
    saamg_solver *solver;
    CHECK(saamg_matrix_create(world.context, 2, 1, &matrix));
    CHECK_REFUSED(SAAMG_ERROR_ARGUMENT,
                  saamg_matrix_set_split_csr(matrix, format, NULL, offsets, NULL, NULL));
    CHECK_REFUSED(SAAMG_ERROR_INPUT,
                  saamg_matrix_set_split_csr(matrix, format, diagonal, offsets, NULL, NULL));
    CHECK_MESSAGE("the diagonal entry of row 2 is not a finite number");
    diagonal[1] = 4;
    CHECK(saamg_matrix_set_split_csr(matrix, format, diagonal, offsets, NULL, NULL));
    CHECK(saamg_solver_create(matrix, NULL, &solver));
    CHECK(saamg_solver_solve(solver, u, u));
    CHECK_AT_MOST(fabs(u[0] - 3) + fabs(u[1] - 2), 1e-14);
    saamg_solver_destroy(solver);
    saamg_matrix_destroy(matrix);
}

TEST(assembly_in_the_callers_ids)
{
    const Named forms[] = {
        {"elements", {.storage = BY_ELEMENTS}},
        {"triplets", {.storage = BY_TRIPLETS}},
        {"a triangle of triplets", {.storage = BY_TRIPLETS, .part = PART_UPPER}},
        {"elements that skip id 0",
         {.storage = BY_ELEMENTS, .format = SAAMG_ONE_BASED, .held = HELD_DELETED}},
        {"elements with large ids", {.storage = BY_ELEMENTS, .format = WIDE, .own_ids = true}},
        {"triplets with large ids",
         {.storage = BY_TRIPLETS, .format = WIDE | SAAMG_ONE_BASED, .own_ids = true}},
        {"rows with large ids", {.format = WIDE, .own_ids = true}},
        {"subdomains of elements",
         {.storage = BY_ELEMENTS, .format = WIDE, .own_ids = true, .share = SHARE_BORDERS}},
        {"subdomains of rows", {.own_ids = true, .share = SHARE_BORDERS}},
        {"subdomains of triangles",
         {.format = SAAMG_LOCAL_COLUMNS, .part = PART_LOWER, .share = SHARE_BORDERS}},
    };
    check_same(model_dam(SMALL), forms, LENGTH(forms), "");
}

TEST(unknowns_deleted_or_reordered)
{
    const Named forms[] = {
        {"deleted", {.held = HELD_DELETED}},
        {"component-major", {.order = ORDER_COMPONENT_MAJOR}},
        {"shuffled", {.order = ORDER_SHUFFLED}},
        {"a shuffled triangle", {.order = ORDER_SHUFFLED, .part = PART_UPPER}},
        {"deleted and shuffled, with large ids",
         {.order = ORDER_SHUFFLED, .held = HELD_DELETED, .format = WIDE, .own_ids = true}},
        {"shared and deleted", {.held = HELD_DELETED, .share = SHARE_BORDERS}},
    };
    Model model = model_dam(SMALL);
    for (int row = 5; row < model.unknowns; row += 47) {
        model.fixed[row] = true;
        model.load[row] = 0;
    }
    check_same(model, forms, LENGTH(forms), "");
}

TEST(nodes_of_three_and_six_unknowns)
{
    const Named forms[] = {
        {"rows", {.held = HELD_DELETED}},
        {"elements", {.held = HELD_DELETED, .storage = BY_ELEMENTS}},
        {"rotations last", {.held = HELD_DELETED, .order = ORDER_COMPONENT_MAJOR}},
        {"unit blocks for missing rotations", {.held = HELD_UNIT, .storage = BY_BSR, .tile = 3}},
    };
    Model model = model_ribbed_box(1000);
    int padded = iterations_in(&model, (Form){.held = HELD_UNIT}, "");
    CHECK_AT_MOST(padded, 40);
    for (int k = 0; k < LENGTH(forms); k++) {
        check_label("%s", forms[k].name);
        CHECK_AT_MOST(iterations_in(&model, forms[k].form, ""), 1.3 * padded + 2);
    }
    model_free(&model);
}

TEST(supports_that_move)
{
    Named forms[] = {
        {"unit rows", {.held = HELD_UNIT_ROWS}},
        {"unit rows without zeros", {.held = HELD_UNIT_ROWS, .rows = ROWS_WITHOUT_ZEROS}},
        {"unit rows in blocks", {.held = HELD_UNIT_ROWS, .storage = BY_BSR}},
        {"unit rows in elements by columns",
         {.held = HELD_UNIT_ROWS, .storage = BY_ELEMENTS, .format = SAAMG_COLUMN_MAJOR}},
        {"shared unit rows", {.held = HELD_UNIT_ROWS, .share = SHARE_BORDERS}},
        {"unit rows and columns", {.held = HELD_UNIT}},
        {"prescribed", {.held = HELD_PRESCRIBED}},
        {"prescribed and shared", {.held = HELD_PRESCRIBED, .share = SHARE_BORDERS}},
        {"penalties of 1e9", {.held = HELD_PENALTY, .penalty = 1e9}},
        {"penalties of 1e16", {.held = HELD_PENALTY, .penalty = 1e16, .part = PART_UPPER}},
        {"penalties of 1e30", {.held = HELD_PENALTY, .penalty = 1e30}},
    };
    for (int k = 0; k < LENGTH(forms); k++)
        forms[k].form.settlement = 1e-5;
    check_same(model_dam(SMALL), forms, LENGTH(forms), "");
    check_same(model_beam2d(SMALL), forms, LENGTH(forms), "");
}

TEST(ranks_without_rows)
{
    const Named forms[] = {
        {"none on the first", {.split = SPLIT_FIRST_EMPTY}},
        {"all on the first", {.split = SPLIT_ALL_ON_FIRST}},
        {"blocks, none on the first", {.split = SPLIT_FIRST_EMPTY, .storage = BY_BSR}},
        {"elements from ranks without rows",
         {.split = SPLIT_ALL_ON_FIRST, .storage = BY_ELEMENTS, .held = HELD_PRESCRIBED}},
        {"a map and ids, none on the first",
         {.split = SPLIT_FIRST_EMPTY, .held = HELD_DELETED, .own_ids = true}},
    };
    for (int backend = 0; backend < BACKENDS; backend++)
        check_same(model_lbeam(SMALL), forms, LENGTH(forms), backend_settings[backend]);
}

TEST(more_ranks_than_nodes)
{
    Model model = model_blank(3, 6, 2, 2, 1);
    model.cells[1] = 1;
    model.xyz[3] = model.young[0] = model.radius = model.load[7] = 1;
    for (int i = 0; i < 6; i++)
        model.fixed[i] = true;
    Problem problem = problem_create(&world, &model, (Form){0});
    for (int backend = 0; backend < BACKENDS; backend++)
        CHECK_AT_MOST(problem_solve(&problem, backend_settings[backend], 1), 2);
    problem_free(&problem);
    model_free(&model);
}

/* The halves solve different models at once, and number their ranks backwards. */
TEST(a_split_communicator)
{
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, world.rank % 2, -world.rank, &half);
    Team team = team_create(half);
    Model model = world.rank % 2 ? model_dam(SMALL) : model_lbeam(SMALL);
    Problem problem = problem_create(&team, &model, (Form){0});
    for (int backend = 0; backend < BACKENDS; backend++)
        CHECK_AT_MOST(problem_solve(&problem, backend_settings[backend], 2), 50);
    problem_free(&problem);
    model_free(&model);
    saamg_context_destroy(team.context);
    MPI_Comm_free(&half);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_ways_of_real_codes),
        cmocka_unit_test(every_layout_of_rows),
        cmocka_unit_test(blocks_by_columns_and_smaller_than_a_node),
        cmocka_unit_test(untidy_rows),
        cmocka_unit_test(a_diagonal_in_its_own_array),
        cmocka_unit_test(a_diagonal_alone),
        cmocka_unit_test(assembly_in_the_callers_ids),
        cmocka_unit_test(unknowns_deleted_or_reordered),
        cmocka_unit_test(nodes_of_three_and_six_unknowns),
        cmocka_unit_test(supports_that_move),
        cmocka_unit_test(ranks_without_rows),
        cmocka_unit_test(more_ranks_than_nodes),
        cmocka_unit_test(a_split_communicator),
    };
    return harness_run(argc, argv, tests, LENGTH(tests));
}
