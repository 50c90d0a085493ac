/* Matrices that saamg_matrix_prepare sends to a device, or has it assemble. */
// ranks: 1 3
#include "support/harness.h"
#include "support/model_mesh.h"
#include "support/problem.h"

#include "api/handles.h"

#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if HAVE_OPENCL
#include "backend/opencl/device.h"
#include "support/on_device.h"

#define DEVICE "backend=opencl "

static int host_assemblies, refusals;

static void count_in_log(void *data, const char *line)
{
    (void)data;
    host_assemblies += strstr(line, "assembles the mesh too") != NULL;
    refusals += strstr(line, "stay on the host") != NULL;
}

static void watch_log(void)
{
    host_assemblies = refusals = 0;
    CHECK(saamg_context_set_log(world.context, count_in_log, NULL));
}

static bool is_on_device(const saamg_matrix *matrix)
{
    const Replica *replica = matrix->system.matrix.replica;
    return replica && replica->pool.newest;
}

/* ---- Entries ---- */

static void check_replica(const Problem *problem)
{
    assert_true(is_on_device(problem->matrix));
    CHECK_EQUAL(device_values_distance(problem->matrix, problem->matrix), 0);
    assert_false(is_on_device(problem->matrix));
}

/* Each form has the host change other blocks after they have been sent. */
TEST(entries_reach_the_device_bit_for_bit)
{
    const Form forms[] = {{.held = HELD_UNIT_ROWS},
                          {.part = PART_UPPER, .held = HELD_PENALTY, .penalty = 1e12},
                          {BY_BSR, .held = HELD_PRESCRIBED, .split = SPLIT_FIRST_EMPTY},
                          {.rows = ROWS_UNTIDY, ORDER_SHUFFLED, HELD_DELETED},
                          {.held = HELD_PRESCRIBED, .share = SHARE_BORDERS, .own_ids = true}};
    Model model = model_lbeam(9000);
    for (int k = 0; k < LENGTH(forms); k++) {
        Form form = forms[k];
        form.prepared = DEVICE;
        check_label("form %d", k);
        Problem problem = problem_create(&world, &model, form);
        check_replica(&problem);
        CHECK(saamg_context_set_threads(world.context, 3));
        CHECK(problem_give_entries(&problem));
        CHECK(saamg_context_set_threads(world.context, 1));
        if (form.held == HELD_PRESCRIBED)
            CHECK(
                saamg_matrix_prescribe(problem.matrix, 0, problem.count > 100, (int[]){100}, NULL));
        check_replica(&problem);
        problem_free(&problem);
    }
    model_free(&model);
}

static int64_t sent_blocks, longest_piece;

static void note_blocks(Replica *replica, int lane, int64_t first, int64_t end,
                        const Symmetric *part)
{
    (void)replica, (void)lane, (void)part;
    sent_blocks += end - first;
    longest_piece = MAX(longest_piece, end - first);
}

static void note_nothing(Replica *replica)
{
    (void)replica;
}

static int open_spy(const Sink *sink, Pool *pool, const Assembly *assembly, Replica **replica)
{
    (void)sink;
    TRY(replica_create(replica, pool, sizeof **replica, assembly));
    (*replica)->send = note_blocks;
    (*replica)->close = note_nothing;
    return SAAMG_OK;
}

TEST(rows_leave_as_soon_as_they_are_complete)
{
    Model model = model_box((int[]){120 * world.size, 4, 4}, (double[]){30, 1, 1}, 0.3);
    Problem problem = problem_create(&world, &model, (Form){.prepared = DEVICE});
    const Symmetric *a = &problem.matrix->system.matrix.rows;
    problem.matrix->system.sink.open = open_spy;
    CHECK(problem_give_entries(&problem));
    CHECK_EQUAL(sent_blocks, a->nodes + a->lower[a->nodes] - a->lower[0]);
    CHECK_AT_MOST(longest_piece, 0.3 * (double)sent_blocks);
    problem_free(&problem);
    model_free(&model);
}

/* ---- Meshes ---- */

static MeshShare prepared_mesh(const Model *model, const char *settings)
{
    MeshShare s = mesh_share(model, world.rank, world.size);
    mesh_share_describe(&s, &world);
    team_prepare(&world, s.matrix, settings);
    CHECK(mesh_share_add(&s));
    CHECK(saamg_matrix_use_mesh(s.matrix, SAAMG_ASSEMBLED));
    return s;
}

/* Shared and own properties, collapsed hexahedra, and beams on nodes that the solids fill half of.
 */
static void use_mixed_mesh(MeshShare *s, const char *settings)
{
    int half = s->elements / 2, *pairs = must_alloc(half, 2 * sizeof *pairs);
    int *ids = must_alloc(s->nodes, 6 * sizeof *ids), wedge[8];
    double(*sets)[3] = must_alloc(s->elements, sizeof *sets);
    const double beam[] = {2e11, 0.3, 0, 1e-2, 1e-5, 2e-5, 3e-5, 0.3, 0.5, 0.7};
    for (int k = 0; k < 6 * s->nodes; k++)
        ids[k] = 2 * s->ids[k / 6 * 3] + k % 6;
    for (int e = 0; e < s->elements; e++)
        memcpy(sets[e], (double[]){1e11 * (1 + e % 5), 0.1 * (e % 4), 0}, sizeof *sets);
    for (int k = 0; k < 2 * half; k++)
        pairs[k] = s->cells[k / 2 * 8 + k % 2];
    for (int a = 0; a < 8; a++)
        wedge[a] = s->cells[a % 4 == 3 ? a - 1 : a];
    CHECK(saamg_matrix_create(world.context, 6 * s->nodes, 6, &s->matrix));
    team_prepare(&world, s->matrix, settings);
    CHECK(saamg_matrix_set_ids(s->matrix, 0, ids));
    CHECK(saamg_matrix_set_coordinates(s->matrix, 3, s->xyz));
    CHECK(saamg_matrix_add_mesh(s->matrix, 0, SAAMG_HEXAHEDRON, half, s->cells, 1, sets[1]));
    CHECK(saamg_matrix_add_mesh(s->matrix, 0, SAAMG_BEAM, half, pairs, 1, beam));
    CHECK(saamg_matrix_add_mesh(s->matrix, 0, SAAMG_HEXAHEDRON, s->elements - half,
                                s->cells + 8 * half, s->elements - half, *sets));
    CHECK(saamg_matrix_add_mesh(s->matrix, 0, SAAMG_HEXAHEDRON, 1, wedge, 1, sets[2]));
    CHECK(saamg_matrix_use_mesh(s->matrix, SAAMG_ASSEMBLED));
    free(sets);
    free(ids);
    free(pairs);
}

static void check_assembly(MeshShare *host, MeshShare *device)
{
    const System *system = &device->matrix->system;
    size_t bytes = (size_t)symmetric_entries(&system->matrix.rows) * sizeof(double);
    assert_true(is_on_device(device->matrix));
    double *first = device_values_of(device->matrix);
    CHECK_AT_MOST(device_values_distance(device->matrix, host->matrix), 1e-13);
    assert_memory_equal(system->supports.constrained, host->matrix->system.supports.constrained,
                        (size_t)matrix_dofs(&system->matrix));
    CHECK_EQUAL(host_assemblies, 0);

    /* The bits do not depend on what the host has come to compute. */
    matrix_fetch(&system->matrix);
    double *again = device_values_of(device->matrix);
    assert_memory_equal(first, again, bytes);
    free(first);
    free(again);
    mesh_share_free(host);
    mesh_share_free(device);
}

TEST(the_device_assembles_what_the_host_does)
{
    Model models[] = {model_beam2d(900), model_dam(900), model_frame(900), model_lbeam(900)};
    for (Model *model = models; model < models + LENGTH(models); model++) {
        check_label("%s", model->name);
        watch_log();
        MeshShare host = prepared_mesh(model, ""), device = prepared_mesh(model, DEVICE);
        check_assembly(&host, &device);
        model_free(model);
    }
    check_label("mixed");
    watch_log();
    Model box = model_box((int[]){6, 3, 2}, (double[]){3, 2, 1}, 0.3);
    MeshShare host = mesh_share(&box, world.rank, world.size);
    MeshShare device = mesh_share(&box, world.rank, world.size);
    use_mixed_mesh(&host, "");
    use_mixed_mesh(&device, DEVICE);
    check_assembly(&host, &device);
    model_free(&box);
}

static double distance(int count, const double *x, const double *y)
{
    double difference = 0, size = 0;
    for (int k = 0; k < count; k++) {
        difference = isnan(x[k] - y[k]) ? INFINITY : fmax(difference, fabs(x[k] - y[k]));
        size = fmax(size, fabs(y[k]));
    }
    return team_max(&world, difference) / team_max(&world, size);
}

/* Holds a node in the middle as well, and moves it. */
static void settle(const MeshShare *s)
{
    int *held = must_alloc(s->count, sizeof *held), count = 0;
    double *values = must_alloc(s->count, sizeof *values);
    for (int k = 0; k < s->count; k++)
        if (s->model->fixed[s->ids[k]] || s->ids[k] / 3 == s->model->nodes / 2) {
            values[count] = s->model->fixed[s->ids[k]] ? 0 : 1e-5;
            held[count++] = k;
        }
    CHECK(saamg_matrix_prescribe(s->matrix, 0, count, held, values));
    free(values);
    free(held);
}

/* The second and third are assembled on the device, and the third's host has all rows from the
 * start. So their bits differ only if something reads a row without fetching it. */
enum { TWINS = 3 };

static void fetch_third(const MeshShare s[TWINS])
{
    int before = host_assemblies;
    matrix_fetch(&s[2].matrix->system.matrix);
    host_assemblies = before;
}

static void check_same_solves(MeshShare s[TWINS], saamg_solver *solver[TWINS])
{
    for (int k = 0; k < TWINS; k++)
        CHECK(saamg_solver_solve(solver[k], s[k].f, s[k].u));
    CHECK_AT_MOST(distance(s->count, s[1].u, s[0].u), 1e-6);
    CHECK_EQUAL(distance(s->count, s[1].u, s[2].u), 0);
}

static Model block_of_depth(double depth)
{
    return model_box((int[]){12, world.size * 12, 3}, (double[]){4, world.size * 4, depth}, 0.3);
}

/* Returns how often a rank's host assembled the mesh that was given to the device. */
static int compare_solves(Model model, const char *settings)
{
    check_label("%s with %s", model.name, settings);
    watch_log();
    MeshShare s[] = {prepared_mesh(&model, ""), prepared_mesh(&model, DEVICE),
                     prepared_mesh(&model, DEVICE)};
    fetch_third(s);
    saamg_solver *solver[TWINS];
    for (int k = 0; k < TWINS; k++)
        solver[k] = team_solver(&world, s[k].matrix, settings);
    check_same_solves(s, solver);
    for (int k = 0; k < TWINS; k++) {
        CHECK(mesh_share_add(&s[k]));
        CHECK(saamg_matrix_use_mesh(s[k].matrix, SAAMG_ASSEMBLED));
    }
    fetch_third(s);
    check_same_solves(s, solver);
    for (int k = 0; k < TWINS; k++)
        settle(&s[k]);
    check_same_solves(s, solver);
    assert_false(is_on_device(s[1].matrix));
    for (int k = 0; k < TWINS; k++) {
        saamg_solver_destroy(solver[k]);
        mesh_share_free(&s[k]);
    }
    model_free(&model);
    return (int)team_max(&world, host_assemblies);
}

TEST(a_solve_on_the_device_leaves_the_host_without_the_matrix)
{
    /* Its stretched elements have short edges, but are too thick for lines. */
    CHECK_EQUAL(compare_solves(block_of_depth(0.27), DEVICE DEEP), 0);
}

TEST(the_host_assembles_what_it_comes_to_need)
{
    const char *const settings[] = {DEEP, DEEP "threads=2", DEVICE "method=direct",
                                    DEVICE "method=jacobi max_iterations=50000",
                                    DEVICE DEEP "smoother=ilu0_jacobi"};
    for (int k = 0; k < LENGTH(settings) && world.size == 1; k++)
        CHECK_AT_MOST(compare_solves(block_of_depth(1), settings[k]), 2);
    if (world.size == 1)
        CHECK_AT_MOST(compare_solves(block_of_depth(0.05), DEVICE DEEP), 2);

    Model model = model_lbeam(900);
    for (int are_reactions = 0; are_reactions < 2; are_reactions++) {
        MeshShare s[] = {prepared_mesh(&model, ""), prepared_mesh(&model, DEVICE)};
        double *x = must_alloc(s->count, sizeof *x);
        for (int k = 0; k < s->count; k++)
            x[k] = sin(s->ids[k]);
        for (int k = 0; k < 2; k++)
            CHECK(are_reactions ? saamg_matrix_reactions(s[k].matrix, s[k].f, x, s[k].u)
                                : saamg_matrix_multiply(s[k].matrix, x, s[k].u));
        CHECK_AT_MOST(distance(s->count, s[1].u, s[0].u), 1e-13);
        free(x);
        mesh_share_free(&s[0]);
        mesh_share_free(&s[1]);
    }
    model_free(&model);
}

/* ---- What stays on the host ---- */

TEST(a_mesh_with_a_callers_matrix_on_one_rank_stays_on_the_host)
{
    Model model = model_lbeam(900);
    MeshShare s = mesh_share(&model, world.rank, world.size);
    mesh_share_describe(&s, &world);
    team_prepare(&world, s.matrix, DEVICE);
    CHECK(mesh_share_add(&s));
    CHECK(saamg_matrix_add_mesh_matrices(s.matrix, 0, 1, 1, world.rank == 0, (int[]){s.nodes / 2},
                                         1, (double[]){1e30}, NULL));
    CHECK(saamg_matrix_use_mesh(s.matrix, SAAMG_ASSEMBLED));
    assert_false(is_on_device(s.matrix));
    if (world.rank == 0)
        assert_true(s.matrix->system.supports.constrained[s.nodes / 2 * 3] & DIRICHLET_ROW);
    mesh_share_free(&s);
    model_free(&model);
}

TEST(a_device_without_room_costs_only_time)
{
    Model model = model_lbeam(900);
    MeshShare host = prepared_mesh(&model, "");
    Problem problem = problem_create(&world, &model, (Form){.prepared = DEVICE});
    int64_t *memory = &world.context->devices.first->facts.memory, all = *memory;
    watch_log();
    *memory = world.rank == 0 ? 1000 : all;
    CHECK(problem_give_entries(&problem));
    MeshShare s = prepared_mesh(&model, DEVICE);
    *memory = all;
    CHECK_EQUAL(refusals, world.rank == 0 ? 2 : 0);
    CHECK_EQUAL(device_values_distance(s.matrix, host.matrix), 0);
    problem_solve(&problem, DEVICE, 2);
    problem_free(&problem);
    mesh_share_free(&s);
    mesh_share_free(&host);
    model_free(&model);
}

TEST(faults_are_refused_as_on_the_host)
{
    Model model = model_lbeam(900);
    MeshShare s = prepared_mesh(&model, DEVICE), host = prepared_mesh(&model, "");
    saamg_options *options = team_options(&world, DEVICE "device=1000");
    CHECK_REFUSED(SAAMG_ERROR_DEVICE, saamg_matrix_prepare(s.matrix, options));
    CHECK(saamg_options_set(options, "backend", world.rank ? "opencl" : "cpu"));
    if (world.size > 1)
        CHECK_REFUSED(SAAMG_ERROR_MISMATCH, saamg_matrix_prepare(s.matrix, options));
    CHECK_STATUS(SAAMG_ERROR_ARGUMENT, saamg_matrix_prepare(NULL, options));

    model.young[0] = 1e308;
    model.poisson = 0.4999;
    CHECK(mesh_share_add(&s));
    CHECK_REFUSED(SAAMG_ERROR_INPUT, saamg_matrix_use_mesh(s.matrix, SAAMG_ASSEMBLED));
    CHECK_MESSAGE("overflows");
    CHECK_AT_MOST(device_values_distance(s.matrix, host.matrix), 1e-13);
    saamg_options_destroy(options);
    mesh_share_free(&host);
    mesh_share_free(&s);
    model_free(&model);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entries_reach_the_device_bit_for_bit),
        cmocka_unit_test(rows_leave_as_soon_as_they_are_complete),
        cmocka_unit_test(the_device_assembles_what_the_host_does),
        cmocka_unit_test(a_solve_on_the_device_leaves_the_host_without_the_matrix),
        cmocka_unit_test(the_host_assembles_what_it_comes_to_need),
        cmocka_unit_test(a_mesh_with_a_callers_matrix_on_one_rank_stays_on_the_host),
        cmocka_unit_test(a_device_without_room_costs_only_time),
        cmocka_unit_test(faults_are_refused_as_on_the_host)};
    mallopt(M_PERTURB, 0x80); /* so that no row is right by chance */
    return harness_run(argc, argv, tests, LENGTH(tests));
}
#else
int main(void)
{
    return puts("skipped: built with OPENCL=0") < 0;
}
#endif
