/* The caller's own queue and buffers, and the choice among two devices. */
// ranks: 1 2
#include "support/harness.h"
#include "support/model_mesh.h"
#include "support/own_queue.h"
#include "support/problem.h"
#include "support/reference.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if HAVE_OPENCL
#include "api/solver.h"
#include "backend/opencl/queue.h"

static cl_command_queue queue;

static void need_queue(void)
{
    if (queue)
        return;
    queue = own_queue(&world, 0);
    CHECK(saamg_context_set_queue(world.context, queue));
    clReleaseCommandQueue(queue); /* the library keeps it */
}

/* u goes there and back. */
static int solve_buffers(saamg_solver *solver, int count, const double *f, double *u)
{
    cl_mem in = own_buffer(queue, CL_MEM_READ_ONLY, count, f);
    cl_mem out = own_buffer(queue, CL_MEM_READ_WRITE, count, u);
    int status = saamg_solver_solve_buffers(solver, in, out);
    own_buffer_take(queue, in, count, NULL);
    own_buffer_take(queue, out, count, u);
    return status;
}

static void check_near_vector(int count, const double *x, const double *expected, double tolerance)
{
    CHECK_AT_MOST(reference_distance(count, x, expected),
                  tolerance * team_max(&world, reference_largest(count, expected)));
}

/* Returns how many vectors fewer crossed the bus than with arrays. */
static double check_solve(saamg_solver *solver, int count, const double *f)
{
    double *u = must_alloc(count, sizeof *u), *expected = must_alloc(count, sizeof *u);
    CHECK(solve_buffers(solver, count, f, u));
    double bytes = figure_of(solver, "transferred_bytes");
    CHECK(saamg_solver_solve(solver, f, expected));
    check_near_vector(count, u, expected, 1e-7);
    free(expected);
    free(u);
    return (figure_of(solver, "transferred_bytes") - bytes) / (8 * team_max(&world, count));
}

static void check_apply(const Problem *problem, const char *settings)
{
    int count = problem->count;
    saamg_hierarchy *hierarchy = team_hierarchy(&world, problem->matrix, settings);
    double *z = must_alloc(count, sizeof *z), *expected = must_alloc(count, sizeof *z);
    cl_mem both = own_buffer(queue, CL_MEM_READ_WRITE, count, problem->f);
    CHECK(saamg_hierarchy_apply_buffers(hierarchy, both, both));
    own_buffer_take(queue, both, count, z);
    CHECK(saamg_hierarchy_apply(hierarchy, problem->f, expected));
    check_near_vector(count, z, expected, 1e-12);
    saamg_hierarchy_destroy(hierarchy);
    free(expected);
    free(z);
}

static const Device *device_of(saamg_solver *solver)
{
    return ((const Opencl *)solver_inside(solver)->setup.backend)->device;
}

/* Returns the number of different devices among the ranks. */
static int solve_on(Problem *problem, int device)
{
    char settings[128];
    snprintf(settings, sizeof settings, DEEP "backend=opencl device=%d", device);
    saamg_solver *solver = team_solver(&world, problem->matrix, settings);
    problem_solve_with(problem, solver);
    cl_device_id ids[2];
    CHECK_EQUAL(clGetDeviceIDs(device_of(solver)->facts.platform, CL_DEVICE_TYPE_ALL, 2, ids, NULL),
                CL_SUCCESS);
    int taken = device_of(solver)->facts.id == ids[1];
    CHECK_EQUAL(taken, device < 0 ? world.rank % 2 : device);
    saamg_solver_destroy(solver);
    return (int)(team_max(&world, taken) + team_max(&world, !taken));
}

TEST(ranks_take_devices_in_turn_or_as_they_are_told)
{
    int count;
    const char *text;
    CHECK(saamg_device_count(world.context, &count));
    CHECK(saamg_device_describe(world.context, 0, &text));
    NEEDS(count == 2 && strstr(text, "Portable Computing Language"), "PoCL as the only platform");
    Model model = model_beam2d(2000);
    Problem problem = problem_create(&world, &model, (Form){0});
    CHECK_EQUAL(solve_on(&problem, -1), world.size);
    CHECK_EQUAL(solve_on(&problem, 1), 1);
    CHECK_EQUAL(solve_on(&problem, world.rank == 0), world.size);
    problem_free(&problem);
    model_free(&model);
}

TEST(a_queue_is_given_once_and_in_order)
{
    Model model = model_beam2d(200);
    Problem problem = problem_create(&world, &model, (Form){0});
    saamg_solver *solver = team_solver(&world, problem.matrix, "");
    CHECK_REFUSED(SAAMG_ERROR_ARGUMENT, saamg_solver_solve_buffers(solver, NULL, NULL));
    CHECK_MESSAGE("saamg_context_set_queue");
    CHECK_STATUS(SAAMG_ERROR_ARGUMENT, saamg_context_set_queue(world.context, NULL));
    cl_command_queue unordered = own_queue(&world, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    CHECK_STATUS(SAAMG_ERROR_ARGUMENT, saamg_context_set_queue(world.context, unordered));
    CHECK_MESSAGE("out of order");
    clReleaseCommandQueue(unordered);
    need_queue();
    CHECK_STATUS(SAAMG_ERROR_ARGUMENT, saamg_context_set_queue(world.context, queue));
    CHECK_MESSAGE("already");
    saamg_solver_destroy(solver);
    problem_free(&problem);
    model_free(&model);
}

TEST(buffers_give_what_arrays_give_in_every_form)
{
    static const struct {
        Form form;
        const char *settings;
        enum { DIRECT, DIRECT_ON_ONE_RANK, THROUGH_HOST } way;
    } cases[] = {{{0}, ""},
                 {{.held = HELD_UNIT_ROWS, .settlement = 1e-3, .order = ORDER_SHUFFLED}, ""},
                 {{.held = HELD_PRESCRIBED, .settlement = 1e-3}, "first_guess=given"},
                 {{.held = HELD_DELETED, .split = SPLIT_FIRST_EMPTY}, ""},
                 {{.order = ORDER_SCATTERED}, "", DIRECT_ON_ONE_RANK},
                 {{0}, "threads=2 method=jacobi max_iterations=5000 backend=cpu", THROUGH_HOST},
                 {{0}, "device=0", THROUGH_HOST}};
    Model model = model_beam2d(2000);
    need_queue();
    for (int k = 0; k < LENGTH(cases); k++) {
        char settings[128];
        snprintf(settings, sizeof settings, DEEP "backend=opencl %s", cases[k].settings);
        check_label("case %d", k);
        Problem problem = problem_create(&world, &model, cases[k].form);
        saamg_solver *solver = team_solver(&world, problem.matrix, settings);
        double saved = check_solve(solver, problem.count, problem.f);
        if (cases[k].way == DIRECT || (cases[k].way == DIRECT_ON_ONE_RANK && world.size == 1))
            CHECK_AT_LEAST(saved, 1.9);
        else
            CHECK_EQUAL(saved, 0);
        check_apply(&problem, settings);
        saamg_solver_destroy(solver);
        problem_free(&problem);
    }
    model_free(&model);
}

TEST(buffers_follow_new_values_and_supports)
{
    Model model = model_beam2d(2000);
    Problem problem =
        problem_create(&world, &model, (Form){.held = HELD_PRESCRIBED, .settlement = 1e-3});
    need_queue();
    saamg_solver *solver =
        team_solver(&world, problem.matrix, DEEP "backend=opencl first_guess=given");
    assert_ptr_equal(device_of(solver)->queue, queue);
    for (int step = 0; step < 3; step++) {
        CHECK(solve_buffers(solver, problem.count, problem.f, problem.u));
        CHECK_AT_MOST(problem_error(&problem, problem.u), 1e-6);
        CHECK_AT_LEAST(figure_of(solver, "iterations"), 3);
        for (int e = 0; e < model.elements / 2; e++)
            model.young[e] *= 2;
        model.fixed[model.unknowns / 2] = step == 1;
        model.load[model.unknowns / 2] = 0;
        problem_update(&problem);
    }
    CHECK(solve_buffers(solver, problem.count, problem.f, problem.u));
    CHECK(solve_buffers(solver, problem.count, problem.f, problem.u));
    CHECK_AT_MOST(figure_of(solver, "iterations"), 1);
    saamg_solver_destroy(solver);
    problem_free(&problem);
    model_free(&model);
}

TEST(elements_take_buffers_too)
{
    Model model = model_beam2d(1000);
    MeshShare s = mesh_share_in_use(&world, &model, SAAMG_MATRIX_FREE);
    need_queue();
    saamg_solver *solver = team_solver(&world, s.matrix, DEEP "backend=opencl");
    check_solve(solver, s.count, s.f);
    saamg_solver_destroy(solver);
    mesh_share_free(&s);
    model_free(&model);
}

/* The last rank gives `bad` for f. */
static void check_bad_buffer(saamg_solver *solver, const Problem *problem, cl_mem bad, int status,
                             const char *words)
{
    cl_mem f = own_buffer(queue, CL_MEM_READ_WRITE, problem->count, problem->f);
    cl_mem u = own_buffer(queue, CL_MEM_READ_WRITE, problem->count, problem->f);
    CHECK_REFUSED(status,
                  saamg_solver_solve_buffers(solver, world.rank == world.size - 1 ? bad : f, u));
    CHECK_MESSAGE("%s", words);
    own_buffer_take(queue, u, problem->count, problem->u);
    assert_memory_equal(problem->u, problem->f, problem->count * sizeof *problem->f);
    own_buffer_take(queue, f, 0, NULL);
    own_buffer_take(queue, bad, 0, NULL);
}

TEST(bad_buffers_are_refused_and_leave_u_alone)
{
    Model model = model_beam2d(400);
    Problem problem = problem_create(&world, &model, (Form){0});
    need_queue();
    saamg_solver *solver = team_solver(&world, problem.matrix, "backend=opencl");
    cl_command_queue other = own_queue(&world, 0);
    int count = problem.count;
    double *f = must_copy(problem.f, count, sizeof *f);
    check_bad_buffer(solver, &problem, NULL, SAAMG_ERROR_ARGUMENT, "\"f\" is a null handle");
    check_bad_buffer(solver, &problem, own_buffer(queue, CL_MEM_READ_WRITE, count - 1, f),
                     SAAMG_ERROR_ARGUMENT, "unknowns take");
    check_bad_buffer(solver, &problem, own_buffer(queue, CL_MEM_WRITE_ONLY, count, f),
                     SAAMG_ERROR_ARGUMENT, "denies an access");
    check_bad_buffer(solver, &problem, own_buffer(other, CL_MEM_READ_WRITE, count, f),
                     SAAMG_ERROR_ARGUMENT, "another OpenCL context");
    char words[64];
    snprintf(words, sizeof words, "row %d of f is not a finite", model.unknowns - 1);
    f[count - 1] = NAN;
    check_bad_buffer(solver, &problem, own_buffer(queue, CL_MEM_READ_WRITE, count, f),
                     SAAMG_ERROR_INPUT, words);
    check_solve(solver, count, problem.f);
    clReleaseCommandQueue(other);
    free(f);
    saamg_solver_destroy(solver);
    problem_free(&problem);
    model_free(&model);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_take_devices_in_turn_or_as_they_are_told),
        cmocka_unit_test(a_queue_is_given_once_and_in_order),
        cmocka_unit_test(buffers_give_what_arrays_give_in_every_form),
        cmocka_unit_test(buffers_follow_new_values_and_supports),
        cmocka_unit_test(elements_take_buffers_too),
        cmocka_unit_test(bad_buffers_are_refused_and_leave_u_alone),
    };
    setenv("POCL_DEVICES", "pthread pthread", 1);
    return harness_run(argc, argv, tests, LENGTH(tests));
}
#else
TEST(a_build_without_opencl_says_so)
{
    Model model = model_beam2d(200);
    Problem problem = problem_create(&world, &model, (Form){0});
    saamg_solver *solver = team_solver(&world, problem.matrix, "");
    saamg_hierarchy *hierarchy = team_hierarchy(&world, problem.matrix, "");
    CHECK_REFUSED(SAAMG_ERROR_UNAVAILABLE, saamg_context_set_queue(world.context, NULL));
    CHECK_REFUSED(SAAMG_ERROR_UNAVAILABLE, saamg_solver_solve_buffers(solver, NULL, NULL));
    CHECK_REFUSED(SAAMG_ERROR_UNAVAILABLE, saamg_hierarchy_apply_buffers(hierarchy, NULL, NULL));
    CHECK_MESSAGE("OPENCL=0");
    saamg_hierarchy_destroy(hierarchy);
    saamg_solver_destroy(solver);
    problem_free(&problem);
    model_free(&model);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_build_without_opencl_says_so)};
    puts("skipped: all but the refusal, since this is built with OPENCL=0");
    return harness_run(argc, argv, tests, LENGTH(tests));
}
#endif
