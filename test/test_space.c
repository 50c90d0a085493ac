/* Matrices share a space, and a matrix's values are stored once, wherever they are solved. */
// ranks: 2
#include "api/decomposition.h"
#include "import/import.h"
#include "matrix/modes.h"
#include "support/harness.h"
#include "support/problem.h"
#include "support/reference.h"
#include "support/renumber.h"

#include <stdlib.h>
#include <string.h>

static void multiply(const System *system, const double *x, double *y)
{
    const Numbering *numbering = &system->space->numbering;
    double *u = must_alloc((size_t)system_extent(system), sizeof *u);
    double *f = must_alloc((size_t)numbering_dofs(numbering), sizeof *f);
    CHECK(numbering_gather(numbering, DISPLACEMENT, x, u));
    CHECK(supports_multiply(&system->supports, &system->matrix, NULL, u, f));
    CHECK(numbering_scatter(numbering, FORCE, f, y));
    free(f);
    free(u);
}

/* A chain of springs and its lumped mass. The ids run against each rank's unknowns, and the last
 * node of a rank is the first of the next. */
TEST(a_stiffness_and_a_mass_share_one_space)
{
    const int first = 2 * world.rank, ids[] = {first + 2, first + 1, first};
    const int k_offsets[] = {0, 2, 5, 7}, k_columns[] = {0, 1, 0, 1, 2, 1, 2},
              counting[] = {0, 1, 2, 3};
    const double k_values[] = {1, -1, -1, 2, -1, -1, 1}, m_values[] = {3, 6, 3};
    Space space;
    System k, m;
    space_init(&space, &world.context->comm, 3, 1);
    system_init(&k, &space);
    system_init(&m, &space);
    CHECK(space_set_ids(&space, 0, ids));
    CHECK(system_set_entries(
        &k, FROM_ENTRIES,
        &(CompressedRows){SAAMG_LOCAL_COLUMNS, 1, 0, k_offsets, k_columns, k_values}));
    CHECK(system_set_entries(
        &m, FROM_ENTRIES,
        &(CompressedRows){SAAMG_LOCAL_COLUMNS, 1, 0, counting, counting, m_values}));

    double x[3], kx[3], mx[3];
    for (int i = 0; i < 3; i++)
        x[i] = ids[i] * ids[i];
    multiply(&k, x, kx);
    multiply(&m, x, mx);
    for (int i = 0; i < (world.rank ? 2 : 3); i++) { /* the lower rank gets a shared node's force */
        int last = 2 * world.size;
        CHECK_EQUAL(kx[i], ids[i] == 0 ? -1 : ids[i] == last ? 2 * last - 1 : -2);
        CHECK_EQUAL(mx[i], (ids[i] % last ? 6 : 3) * x[i]);
    }
    system_release(&m);
    system_release(&k);
    space_release(&space);
}

/* Each rank has a node of six unknowns, far from the origin. Many unknowns of no node follow, of
 * which all ranks share the last. Springs join them in a row. */
enum { NODELESS = 30, MIXED = 6 + NODELESS };

static saamg_matrix *matrix_with_nodeless_unknowns(void)
{
    int ids[MIXED], nodes[MIXED], components[MIXED];
    for (int k = 0; k < MIXED; k++) {
        ids[k] = k < MIXED - 1 ? 1 + world.rank * MIXED + k : 0;
        nodes[k] = k < 6 ? world.rank : -1;
        components[k] = k < 6 ? k : -1;
    }
    const double xyz[] = {1e6 + world.rank, -1e6, 1e6};
    saamg_matrix *matrix;
    CHECK(saamg_matrix_create(world.context, MIXED, 6, &matrix));
    CHECK(saamg_matrix_set_dofs(matrix, 0, nodes, components));
    CHECK(saamg_matrix_set_ids(matrix, 0, ids));
    CHECK(saamg_matrix_set_node_coordinates(matrix, 0, 3, 1, nodes, xyz));
    for (int k = 0; k + 1 < MIXED; k++)
        CHECK(saamg_matrix_add_element(matrix, 0, 2, ids + k, (const double[]){2, -1, -1, 2}));
    CHECK(saamg_matrix_assemble(matrix));
    return matrix;
}

TEST(unknowns_of_no_node_leave_the_block_the_centroid_and_the_modes_alone)
{
    saamg_matrix *matrix = matrix_with_nodeless_unknowns();
    const Numbering *numbering = &matrix->space.numbering;
    assert_int_equal(numbering->block, 6);
    assert_int_equal(numbering->nodes.total, world.size * NODELESS + 1);

    SCOPED Pool pool = {&world.context->env};
    const double centroid[] = {1e6 + (world.size - 1) / 2.0, -1e6, 1e6};
    Modes modes;
    CHECK(modes_create(&modes, &pool, &matrix->system));
    CHECK_NEAR(modes.value[1 * 6 + 5], 1e6 + world.rank - centroid[0], 1e-6); /* y, turning on z */
    for (int64_t i = 1; i < numbering->nodes.count; i++) {
        CHECK_EQUAL(reference_largest(36, modes.value + 36 * i), 0);
        for (int d = 0; d < 3; d++)
            CHECK_NEAR(matrix->space.coordinates[3 * i + d], centroid[d], 1e-6);
    }

    double f[MIXED], u[MIXED];
    for (int k = 0; k < MIXED; k++)
        u[k] = k;
    CHECK(saamg_matrix_multiply(matrix, u, f));
    memset(u, 0, sizeof u);
    saamg_solver *solver = team_solver(&world, matrix, "threads=2");
    CHECK(saamg_solver_solve(solver, f, u));
    for (int k = 0; k < MIXED; k++)
        CHECK_NEAR(u[k], k, 1e-6);
    saamg_solver_destroy(solver);
    saamg_matrix_destroy(matrix);
}

/* A few of a distant beam's own unknowns are said to have no node. */
TEST(multigrid_solves_with_unknowns_of_no_node)
{
    Model model = model_beam2d(3000);
    ModelRows rows = model_share(&model, world.rank, world.size);
    int *nodes = must_alloc((size_t)rows.count, sizeof *nodes);
    int *components = must_alloc((size_t)rows.count, sizeof *components);
    double *expected = reference_displacements(&model),
           *u = must_alloc((size_t)rows.count, sizeof *u);
    double *xyz = must_alloc((size_t)rows.count, 2 * sizeof *xyz);
    for (int k = 0, row = rows.first; k < rows.count; k++, row++) {
        nodes[k] = row % 301 ? row / 2 : -1;
        components[k] = row % 301 ? row % 2 : -1;
        for (int d = 0; d < 2; d++)
            xyz[2 * k + d] = 1e6 + model.xyz[row - row % 2 + d];
    }
    saamg_matrix *matrix;
    CHECK(saamg_matrix_create(world.context, rows.count, 2, &matrix));
    CHECK(saamg_matrix_set_dofs(matrix, 0, nodes, components));
    CHECK(saamg_matrix_set_csr(matrix, 0, rows.offsets, rows.columns, rows.values));
    CHECK(saamg_matrix_set_node_coordinates(matrix, 0, 2, rows.count, nodes, xyz));
    static const char *const settings[] = {DEEP "backend=cpu threads=2", DEEP "backend=opencl"};
    for (int k = 0; k < BACKENDS; k++) {
        check_label("%s", settings[k]);
        saamg_solver *solver = team_solver(&world, matrix, settings[k]);
        CHECK(saamg_solver_solve(solver, model.load + rows.first, u));
        CHECK_AT_LEAST(figure_of(solver, "levels"), 2);
        CHECK_AT_MOST(figure_of(solver, "iterations"), 45);
        CHECK_AT_MOST(reference_distance(rows.count, u, expected + rows.first),
                      1e-6 * reference_largest(model.unknowns, expected));
        saamg_solver_destroy(solver);
    }
    saamg_matrix_destroy(matrix);
    free(xyz);
    free(u);
    free(expected);
    free(components);
    free(nodes);
    model_rows_free(&rows);
    model_free(&model);
}

TEST(messages_name_the_row_of_an_unknown_of_no_node)
{
    const int first = 3 * world.rank + 1, offsets[] = {1, 2, 4, 6};
    const int columns[] = {first, first + 1, first + 2, first + 1, first + 2};
    int nodes[] = {world.rank + 1, 0, 0}, components[] = {1, 0, world.rank == 1};
    const double values[] = {1, 1, -1, -1, 1}, f[] = {0, world.rank == 1, 0};
    double u[3];
    saamg_matrix *matrix;
    CHECK(saamg_matrix_create(world.context, 3, 1, &matrix));
    CHECK_REFUSED(SAAMG_ERROR_INPUT,
                  saamg_matrix_set_dofs(matrix, SAAMG_ONE_BASED, nodes, components));
    CHECK_MESSAGE("row 3 of rank 1 has the node 0 and the component 1");
    components[2] = 0;
    components[0] = world.rank != 0;
    CHECK_REFUSED(SAAMG_ERROR_INPUT,
                  saamg_matrix_set_dofs(matrix, SAAMG_ONE_BASED, nodes, components));
    CHECK_MESSAGE("row 1 of rank 0 has the node 1 and the component 0");
    components[0] = 1;
    CHECK(saamg_matrix_set_dofs(matrix, SAAMG_ONE_BASED, nodes, components));
    CHECK(saamg_matrix_set_csr(matrix, SAAMG_ONE_BASED, offsets, columns, values));
    saamg_solver *solver = team_solver(&world, matrix, "");
    CHECK_REFUSED(SAAMG_ERROR_SINGULAR, saamg_solver_solve(solver, f, u));
    assert_true(message_holds("row 5") || message_holds("row 6"));
    saamg_solver_destroy(solver);
    saamg_matrix_destroy(matrix);
}

static const char *const arrangements[] = {
    DEEP "threads=1", DEEP "threads=2", DEEP "threads=3 reorder=never",
    HAVE_METIS ? DEEP "threads=2 partition=metis" : DEEP "threads=3", DEEP "reorder=never"};
enum { CALLERS_OWN = LENGTH(arrangements) - 1 };

static Model random_beam(void)
{
    Model model = model_beam2d(6000);
    free(model_shuffle(&model, 2));
    return model;
}

static void check_same_bits(const double *x, const double *y, int64_t count)
{
    assert_true(memcmp(x, y, (size_t)count * sizeof *x) == 0);
}

TEST(values_leave_the_callers_arrangement_and_come_back_the_same)
{
    Model model = random_beam();
    Form form = {.share = SHARE_BORDERS, .held = HELD_PRESCRIBED, .settlement = 1e-4};
    Problem p = problem_create(&world, &model, form), still = problem_create(&world, &model, form);
    const Symmetric *a = &p.matrix->system.matrix.rows, *b = &still.matrix->system.matrix.rows;
    double *y = must_alloc(p.count, sizeof *y), *expected = must_alloc(p.count, sizeof *y);
    for (int k = 0; k < CALLERS_OWN; k++) {
        check_label("%s", arrangements[k]);
        saamg_solver *solver = team_solver(&world, p.matrix, arrangements[k]);
        CHECK(saamg_solver_solve(solver, p.f, p.u));
        saamg_solver_destroy(solver);
        CHECK(saamg_matrix_reactions(p.matrix, p.f, p.u, y));
        CHECK(saamg_matrix_reactions(still.matrix, p.f, p.u, expected));
        CHECK_AT_MOST(reference_distance(p.count, y, expected),
                      1e-9 * team_max(&world, reference_largest(p.count, expected)));
        assert_null(a->value);

        CHECK(matrix_recall_values(p.matrix, &p.matrix->system));
        assert_null(p.matrix->decompositions);
        int64_t area = a->block * a->block, lower = a->lower[0], remote = a->remote[0];
        check_same_bits(a->value, b->value, a->nodes * area);
        check_same_bits(symmetric_block(a, lower), symmetric_block(b, lower),
                        (a->lower[a->nodes] - lower) * area);
        check_same_bits(symmetric_block(a, remote), symmetric_block(b, remote),
                        (a->blocks - remote) * area);
    }
    free(expected);
    free(y);
    problem_free(&still);
    problem_free(&p);
    model_free(&model);
}

TEST(live_handles_of_every_arrangement_give_the_bits_that_each_would_alone)
{
    Model model = random_beam();
    Problem p = problem_create(&world, &model, (Form){.held = HELD_PRESCRIBED});
    saamg_solver *solver[LENGTH(arrangements)];
    for (int k = 0; k < LENGTH(solver); k++)
        solver[k] = team_solver(&world, p.matrix, arrangements[k]);
    for (int k = LENGTH(solver) - 1; k >= 0; k--) {
        check_label("%s", arrangements[k]);
        model.young[k] *= 2;
        problem_update(&p);
        for (int other = 0; other <= k; other++)
            CHECK(saamg_solver_update(solver[other], SAAMG_REBUILD));
        assert_true((p.matrix->system.matrix.rows.value != NULL) == (k == CALLERS_OWN));
        model.fixed[model.unknowns / 2 + k] = true;
        problem_restate(&p);
        CHECK(saamg_solver_solve(solver[k], p.f, p.u));
        saamg_solver_destroy(solver[k]);

        Problem fresh = problem_create(&world, &model, p.form);
        saamg_solver *alone = team_solver(&world, fresh.matrix, arrangements[k]);
        CHECK(saamg_solver_solve(alone, fresh.f, fresh.u));
        check_same_bits(p.u, fresh.u, p.count);
        saamg_solver_destroy(alone);
        problem_free(&fresh);
    }
    problem_free(&p);
    model_free(&model);
}

TEST(handles_that_ask_alike_share_their_subdomains)
{
    Model model = model_dam(900);
    Problem p = problem_create(&world, &model, (Form){0});
    saamg_solver *solver = team_solver(&world, p.matrix, "threads=2");
    saamg_hierarchy *hierarchy = team_hierarchy(&world, p.matrix, "threads=2 cycle=v");
    CHECK_EQUAL(p.matrix->decompositions->users, 2);
    saamg_solver_destroy(solver);
    CHECK(saamg_hierarchy_apply(hierarchy, p.f, p.u));

    /* Ranks whose handles end at different times must still agree on what to share. */
    solver = team_solver(&world, p.matrix, "threads=1");
    if (world.rank == 0)
        saamg_hierarchy_destroy(hierarchy);
    problem_solve(&p, "threads=2", 1);
    if (world.rank > 0)
        saamg_hierarchy_destroy(hierarchy);
    problem_solve_with(&p, solver);
    saamg_solver_destroy(solver);
    problem_free(&p);
    model_free(&model);
}

static double bytes_held(MPI_Comm comm, const Model *model, const char *settings)
{
    Team team = team_create(comm);
    ModelRows rows = model_share(model, team.rank, team.size);
    saamg_matrix *matrix;
    CHECK_ON(team.context, model_matrix(team.context, model, &rows, &matrix));
    saamg_solver *solver = team_solver(&team, matrix, settings);
    double bytes = figure_of(solver, "host_bytes");
    saamg_solver_destroy(solver);
    saamg_matrix_destroy(matrix);
    saamg_context_destroy(team.context);
    model_rows_free(&rows);
    return bytes;
}

TEST(two_threads_hold_no_more_than_two_ranks)
{
    Model models[] = {model_beam2d(30000), model_dam(15000), model_lbeam(15000)};
    for (int m = 0; m < LENGTH(models); m++) {
        check_label("%s", models[m].name);
        double ranks = bytes_held(world.comm, &models[m], "method=amg backend=cpu");
        if (world.rank == 0)
            CHECK_AT_MOST(bytes_held(MPI_COMM_NULL, &models[m], "method=amg backend=cpu threads=2"),
                          1.05 * ranks);
        model_free(&models[m]);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stiffness_and_a_mass_share_one_space),
        cmocka_unit_test(unknowns_of_no_node_leave_the_block_the_centroid_and_the_modes_alone),
        cmocka_unit_test(multigrid_solves_with_unknowns_of_no_node),
        cmocka_unit_test(messages_name_the_row_of_an_unknown_of_no_node),
        cmocka_unit_test(values_leave_the_callers_arrangement_and_come_back_the_same),
        cmocka_unit_test(live_handles_of_every_arrangement_give_the_bits_that_each_would_alone),
        cmocka_unit_test(handles_that_ask_alike_share_their_subdomains),
        cmocka_unit_test(two_threads_hold_no_more_than_two_ranks),
    };
    return harness_run(argc, argv, tests, LENGTH(tests));
}
