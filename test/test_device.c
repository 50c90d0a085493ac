/* What a device costs, and devices that fail, fall short or are missing. The wrappers let the last
 * rank's OpenCL misbehave. */
// ranks: 1 2
// wraps: clGetPlatformIDs clGetDeviceInfo clCreateContext clCreateCommandQueue clBuildProgram
// wraps: clCreateKernelsInProgram clCreateBuffer clReleaseMemObject clSetKernelArg
// wraps: clEnqueueNDRangeKernel clEnqueueReadBuffer clEnqueueWriteBuffer clEnqueueMapBuffer
// wraps: clEnqueueMigrateMemObjects clWaitForEvents clCreateProgramWithSource
#include "support/harness.h"
#include "support/problem.h"

#include "api/solver.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if HAVE_OPENCL
#include <CL/cl.h>
#include <CL/cl_ext.h>

static struct {
    long countdown; /* the call that fails; 0 if none is to */
    bool no_platform, no_doubles, bad_source, is_gpu;
    cl_ulong memory, largest_buffer; /* if not 0 */
    long buffers, builds;
} faults;

static bool is_faulty(void)
{
    return world.rank == world.size - 1;
}

/* Programs that are built in the background would upset the count. */
static _Thread_local bool is_main_thread;

static bool fails_now(void)
{
    return is_main_thread && faults.countdown > 0 && --faults.countdown == 0;
}

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#define DECLARE(name) __typeof__(name) __real_##name, __wrap_##name
#define WRAP(name, parameters, arguments)                                                          \
    DECLARE(name);                                                                                 \
    cl_int __wrap_##name parameters                                                                \
    {                                                                                              \
        return fails_now() ? CL_OUT_OF_RESOURCES : __real_##name arguments;                        \
    }
#define WRAP_MAKER(Type, name, parameters, arguments)                                              \
    DECLARE(name);                                                                                 \
    Type __wrap_##name parameters                                                                  \
    {                                                                                              \
        *code = CL_OUT_OF_RESOURCES;                                                               \
        return fails_now() ? NULL : __real_##name arguments;                                       \
    }
#define EVENTS cl_uint n, const cl_event *after, cl_event *event

// clang-format off
WRAP(clEnqueueNDRangeKernel, (cl_command_queue q, cl_kernel k, cl_uint d, const size_t *o,
     const size_t *g, const size_t *l, EVENTS), (q, k, d, o, g, l, n, after, event))
WRAP(clEnqueueReadBuffer, (cl_command_queue q, cl_mem m, cl_bool b, size_t o, size_t s, void *p,
     EVENTS), (q, m, b, o, s, p, n, after, event))
WRAP(clEnqueueWriteBuffer, (cl_command_queue q, cl_mem m, cl_bool b, size_t o, size_t s,
     const void *p, EVENTS), (q, m, b, o, s, p, n, after, event))
WRAP(clEnqueueMigrateMemObjects, (cl_command_queue q, cl_uint c, const cl_mem *m,
     cl_mem_migration_flags f, EVENTS), (q, c, m, f, n, after, event))
WRAP(clWaitForEvents, (cl_uint n, const cl_event *events), (n, events))
WRAP(clBuildProgram, (cl_program p, cl_uint n, const cl_device_id *d, const char *o,
     void (*f)(cl_program, void *), void *u), (p, n, d, o, f, u))
WRAP_MAKER(cl_context, clCreateContext, (const cl_context_properties *p, cl_uint n,
           const cl_device_id *d, void (*f)(const char *, const void *, size_t, void *), void *u,
           cl_int *code), (p, n, d, f, u, code))
WRAP_MAKER(cl_command_queue, clCreateCommandQueue, (cl_context c, cl_device_id d,
           cl_command_queue_properties p, cl_int *code), (c, d, p, code))
WRAP(clCreateKernelsInProgram, (cl_program p, cl_uint n, cl_kernel *k, cl_uint *c), (p, n, k, c))
WRAP_MAKER(void *, clEnqueueMapBuffer, (cl_command_queue q, cl_mem m, cl_bool b, cl_map_flags f,
           size_t o, size_t s, EVENTS, cl_int *code), (q, m, b, f, o, s, n, after, event, code))
// clang-format on

DECLARE(clSetKernelArg);
cl_int __wrap_clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    bool fails = index == 1 && fails_now();
    return fails ? CL_OUT_OF_RESOURCES : __real_clSetKernelArg(kernel, index, size, value);
}

DECLARE(clCreateProgramWithSource);
cl_program __wrap_clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts,
                                            const size_t *lengths, cl_int *code)
{
    const char *broken = "kernel void k(void) { undeclared_name = 1; }";
    faults.builds++;
    return faults.bad_source
               ? __real_clCreateProgramWithSource(context, 1, &broken, NULL, code)
               : __real_clCreateProgramWithSource(context, count, texts, lengths, code);
}

DECLARE(clCreateBuffer);
cl_mem __wrap_clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                             cl_int *code)
{
    *code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    if (fails_now() || (faults.largest_buffer && size > faults.largest_buffer))
        return NULL;
    faults.buffers++;
    return __real_clCreateBuffer(context, flags, size, host, code);
}

DECLARE(clReleaseMemObject);
cl_int __wrap_clReleaseMemObject(cl_mem buffer)
{
    faults.buffers--;
    return __real_clReleaseMemObject(buffer);
}

DECLARE(clGetPlatformIDs);
cl_int __wrap_clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    assert_false(omp_in_parallel());
    return faults.no_platform ? CL_PLATFORM_NOT_FOUND_KHR
           : fails_now()      ? CL_OUT_OF_HOST_MEMORY
                              : __real_clGetPlatformIDs(room, platforms, count);
}

DECLARE(clGetDeviceInfo);
cl_int __wrap_clGetDeviceInfo(cl_device_id id, cl_device_info what, size_t size, void *answer,
                              size_t *length)
{
    cl_int code = __real_clGetDeviceInfo(id, what, size, answer, length);
    if (what == CL_DEVICE_DOUBLE_FP_CONFIG && faults.no_doubles)
        memset(answer, 0, size);
    if (what == CL_DEVICE_TYPE && faults.is_gpu)
        memcpy(answer, &(cl_device_type){CL_DEVICE_TYPE_GPU}, size);
    if (what == CL_DEVICE_GLOBAL_MEM_SIZE && faults.memory)
        memcpy(answer, &faults.memory, size);
    if (what == CL_DEVICE_MAX_MEM_ALLOC_SIZE && faults.largest_buffer)
        memcpy(answer, &faults.largest_buffer, size);
    return code;
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

/* A context remembers its device, so each test gets a new one. */
static int renew_context(void **state)
{
    (void)state;
    saamg_context_destroy(world.context);
    memset(&faults, 0, sizeof faults);
    is_main_thread = true;
    world = team_create(MPI_COMM_WORLD);
    return 0;
}

static int create_and_solve(Problem *problem, const char *settings)
{
    saamg_options *options = team_options(&world, settings);
    saamg_solver *solver;
    int status = saamg_solver_create(problem->matrix, options, &solver);
    if (status == SAAMG_OK)
        status = saamg_solver_solve(solver, problem->f, problem->u);
    saamg_solver_destroy(solver);
    saamg_options_destroy(options);
    return status;
}

static void check_refusal(const char *settings, const char *words)
{
    Model model = model_beam2d(2000);
    Problem problem = problem_create(&world, &model, (Form){0});
    CHECK_REFUSED(SAAMG_ERROR_DEVICE, create_and_solve(&problem, settings));
    CHECK_MESSAGE("%s", words);
    if (world.size > 1 && !strstr(settings, "device="))
        CHECK_MESSAGE("rank %d", world.size - 1);
    CHECK_EQUAL(faults.buffers, 0);
    problem_solve(&problem, "backend=auto", 2);
    problem_free(&problem);
    model_free(&model);
}

TEST(a_missing_platform_is_named)
{
    int count;
    faults.no_platform = is_faulty();
    CHECK(saamg_device_count(world.context, &count));
    CHECK_EQUAL(count == 0, is_faulty());
    check_refusal("backend=opencl", "no OpenCL platform");
}

TEST(a_missing_device_is_named)
{
    check_refusal("backend=opencl device=1000", "no OpenCL device 1000");
}

TEST(a_device_without_doubles_is_refused)
{
    faults.no_doubles = is_faulty();
    check_refusal("backend=opencl", "no double precision");
}

TEST(a_failed_build_shows_its_log)
{
    faults.bad_source = is_faulty();
    check_refusal("backend=opencl", "undeclared_name");
}

TEST(too_little_memory_is_named)
{
    faults.memory = is_faulty() ? 100000 : 0;
    check_refusal("backend=opencl", "out of device memory: at least");
}

static void count_moves(void *moves, const char *line)
{
    *(int *)moves += strstr(line, "goes over to the CPU") && strstr(line, "out of device memory");
}

/* The same stiff chain on each rank, which is cheap at the size that backend=auto asks for. */
typedef struct Chain {
    int count;
    double *f, *u; /* f is the load under which every unknown moves by 1 */
    saamg_matrix *matrix;
} Chain;

static Chain chain_create(int count)
{
    Chain c = {count, must_alloc(count, sizeof *c.f), must_alloc(count, sizeof *c.u)};
    int *offsets = must_alloc(count + 1, sizeof *offsets), entries = 0;
    int *columns = must_alloc(3 * count, sizeof *columns);
    double *values = must_alloc(3 * count, sizeof *values);
    for (int i = 0; i < count; offsets[++i] = entries)
        for (int j = MAX(i - 1, 0); j <= MIN(i + 1, count - 1); j++) {
            columns[entries] = world.rank * count + j;
            c.f[i] += values[entries++] = i == j ? 20 : -1;
        }
    CHECK(saamg_matrix_create(world.context, count, 1, &c.matrix));
    CHECK(saamg_matrix_set_csr(c.matrix, 0, offsets, columns, values));
    free(values);
    free(columns);
    free(offsets);
    return c;
}

static void chain_free(Chain *c)
{
    saamg_matrix_destroy(c->matrix);
    free(c->u);
    free(c->f);
}

static void check_auto(const Chain *c, const char *backend)
{
    saamg_solver *solver = team_solver(&world, c->matrix, "backend=auto method=jacobi threads=2");
    assert_string_equal(word_of(solver, "backend"), backend);
    CHECK_EQUAL(solver->team.count, strcmp(backend, "cpu") == 0 ? 2 : 1);
    CHECK(saamg_solver_solve(solver, c->f, c->u));
    CHECK_NEAR(c->u[0], 1, 1e-5);
    saamg_solver_destroy(solver);
}

TEST(auto_takes_a_gpu_for_a_large_system)
{
    Chain small = chain_create(1000), large = chain_create(100000), larger = chain_create(200000);
    faults.is_gpu = world.size > 1 && !is_faulty();
    check_auto(&larger, "cpu");
    faults.is_gpu = true;
    check_auto(&small, "cpu");
    check_auto(&large, "opencl");
    chain_free(&larger);
    chain_free(&large);
    chain_free(&small);
}

TEST(auto_leaves_a_gpu_that_fails_in_an_update)
{
    Chain c = chain_create(100000);
    faults.is_gpu = true;
    saamg_solver *solver = team_solver(&world, c.matrix, "backend=auto method=jacobi threads=2");
    assert_string_equal(word_of(solver, "backend"), "opencl");
    faults.countdown = is_faulty();
    CHECK(saamg_solver_update(solver, SAAMG_REBUILD));
    assert_string_equal(word_of(solver, "backend"), "cpu");
    CHECK(saamg_solver_solve(solver, c.f, c.u));
    CHECK_NEAR(c.u[0], 1, 1e-5);
    saamg_solver_destroy(solver);
    chain_free(&c);
}

static void step_once(const Chain *c)
{
    saamg_options *options = team_options(&world, "backend=auto threads=2");
    saamg_dynamics *dynamics;
    CHECK(saamg_dynamics_create(c->matrix, options, c->f, &dynamics));
    CHECK(saamg_dynamics_start(dynamics, 0.1, 0, NULL, NULL, 1, c->f));
    CHECK(saamg_dynamics_advance(dynamics, 1, NULL));
    saamg_dynamics_destroy(dynamics);
    saamg_options_destroy(options);
}

/* The device holds a few vectors, so each handle gets some way into its set-up. */
TEST(auto_leaves_a_gpu_that_is_too_small)
{
    Chain c = chain_create(100000);
    int moves = 0;
    faults.is_gpu = true;
    faults.memory = is_faulty() ? 30 * c.count : 0;
    CHECK(saamg_context_set_log(world.context, count_moves, &moves));
    check_auto(&c, "cpu");
    step_once(&c);
    saamg_hierarchy *hierarchy = team_hierarchy(&world, c.matrix, "backend=auto method=amg");
    CHECK(saamg_hierarchy_apply(hierarchy, c.f, c.u));
    CHECK_NEAR(c.u[0], 1, 0.01);
    assert_string_equal(word_at(saamg_hierarchy_statistics(hierarchy), "level_smoother", 0),
                        "gauss_seidel");
    CHECK_EQUAL(team_max(&world, moves), 3);
    CHECK_EQUAL(faults.buffers, 0);
    CHECK(saamg_context_set_log(world.context, NULL, NULL));
    saamg_hierarchy_destroy(hierarchy);
    chain_free(&c);
}

TEST(a_matrix_may_exceed_the_largest_buffer_and_programs_are_built_once)
{
    Model model = model_beam2d(16000);
    Problem problem = problem_create(&world, &model, (Form){0});
    faults.largest_buffer = 600000;
    CHECK_AT_LEAST(8.0 * problem.whole.offsets[model.unknowns] / world.size, faults.largest_buffer);
    CHECK_AT_MOST(problem_solve(&problem, "backend=opencl", 3), 40);
    long builds = faults.builds;
    problem_solve(&problem, "backend=opencl", 3);
    CHECK_EQUAL(faults.builds, builds);
    problem_free(&problem);
    model_free(&model);
}

TEST(a_prepared_matrix_starts_all_seven_builds)
{
    Model model = model_lbeam(1000);
    Problem problem = problem_create(&world, &model, (Form){.prepared = "backend=opencl"});
    CHECK_EQUAL(faults.builds, 7);
    problem_solve(&problem, "backend=opencl", 3);
    CHECK_EQUAL(faults.builds, 7);
    problem_free(&problem);
    model_free(&model);
}

TEST(only_scalars_and_halos_cross_the_bus_during_a_solve)
{
    Model model = model_beam2d(16000);
    Problem problem = problem_create(&world, &model, (Form){0});
    saamg_solver *solver = team_solver(&world, problem.matrix, "backend=opencl method=amg cycle=v");
    double iterations = problem_solve_with(&problem, solver), levels = figure_of(solver, "levels");
    double vector = 8 * team_max(&world, problem.count);
    double each = (figure_of(solver, "transferred_bytes") - 2 * vector) / iterations;
    CHECK_AT_LEAST(each, 32);
    CHECK_AT_MOST(each, world.size == 1 ? 40 : vector / 4);
    CHECK_AT_MOST(figure_of(solver, "read_backs"),
                  world.size == 1 ? iterations + 7 : 7 * levels * iterations);
    CHECK_AT_MOST(figure_of(solver, "launches") / iterations,
                  world.size == 1 ? 7 * levels + 6 : 20 * levels);
    saamg_solver_destroy(solver);
    problem_free(&problem);
    model_free(&model);
}

static void check_iterations(Model model)
{
    Problem problem = problem_create(&world, &model, (Form){0});
    saamg_solver *cpu = team_solver(&world, problem.matrix, DEEP);
    saamg_solver *device = team_solver(&world, problem.matrix, DEEP "backend=opencl");
    check_label("%s", model.name);
    CHECK(saamg_solver_solve(cpu, problem.f, problem.u));
    CHECK(saamg_solver_solve(device, problem.f, problem.u));
    CHECK_AT_MOST(figure_of(device, "iterations"), 1.6 * figure_of(cpu, "iterations"));
    saamg_solver_destroy(device);
    saamg_solver_destroy(cpu);
    problem_free(&problem);
    model_free(&model);
}

static void check_memory(Model model, double most_bytes)
{
    Problem problem = problem_create(&world, &model, (Form){0});
    saamg_solver *device = team_solver(&world, problem.matrix, "method=amg backend=opencl");
    check_label("%s", model.name);
    CHECK_AT_MOST(figure_of(device, "device_bytes") / model.unknowns, most_bytes);
    CHECK_AT_MOST(figure_of(device, "device_peak_bytes") / model.unknowns, 1.5 * most_bytes);
    saamg_solver_destroy(device);
    problem_free(&problem);
    model_free(&model);
}

/* A smaller matrix spreads each row over several work-items, and pays for that in padding. */
TEST(memory_and_iterations_stay_in_bounds)
{
    check_memory(model_beam2d(100000), 450);
    check_memory(model_dam(60000), 1000);
    check_memory(model_lbeam(20000), 1500);
    check_iterations(model_beam2d(20000));
    check_iterations(model_dam(10000));
    check_iterations(model_lbeam(10000));
}

static void count_takeovers(void *takeovers, const char *line)
{
    *(int *)takeovers += strstr(line, "the CPU takes over") != NULL;
}

/* The first attempts also open the device and build the programs, and each gets further than the
 * last. A coarsening goes through the same few calls again and again, so some of them will do. */
TEST(any_call_may_fail)
{
    Model model = model_beam2d(160);
    Problem problem = problem_create(&world, &model, (Form){0});
    const char *settings =
        "backend=opencl method=amg coarse_size=100 rtol=0.9 sweeps=1 smoother=spai0";
    long call = 0;
    int takeovers = 0, survived = 0;
    CHECK(saamg_context_set_log(world.context, count_takeovers, &takeovers));
    for (bool is_first = true;; is_first = false) {
        check_label("call %ld", call += call < 100 ? 1 : 7);
        takeovers = 0;
        faults.countdown = is_faulty() ? call : 0;
        int status = create_and_solve(&problem, settings);
        if (team_max(&world, (double)faults.countdown) > 0) {
            assert_false(is_first);
            CHECK(status);
            break;
        }
        CHECK_EQUAL(faults.buffers, 0);
        if (team_max(&world, takeovers) > 0) {
            CHECK(status);
            survived++;
            continue;
        }
        CHECK_REFUSED(SAAMG_ERROR_DEVICE, status);
        if (world.size > 1)
            CHECK_MESSAGE("rank %d", world.size - 1);
    }
    CHECK(saamg_context_set_log(world.context, NULL, NULL));
    CHECK_AT_LEAST(survived, 1);
    faults.countdown = 0;
    CHECK_AT_LEAST(call, 300);
    int64_t bytes = world.context->env.host_bytes;
    problem_solve(&problem, "backend=opencl", 2);
    CHECK_EQUAL(world.context->env.host_bytes, bytes);
    problem_free(&problem);
    model_free(&model);
}

static int solve_three_cases(const Problem *problem, saamg_solver *solver)
{
    double *u = must_alloc(problem->count, 3 * sizeof *u);
    for (int k = 0; k < 3 * problem->count; k++)
        u[k] = problem->f[k % problem->count];
    int status = saamg_solver_solve_cases(solver, 3, u, u);
    if (status == SAAMG_OK)
        CHECK_AT_MOST(problem_residual(problem, u + 2 * problem->count), 1.01e-4);
    free(u);
    return status;
}

TEST(a_batch_that_does_not_fit_goes_singly_and_one_that_fails_says_so)
{
    Model model = model_beam2d(160);
    Problem problem = problem_create(&world, &model, (Form){0});
    saamg_solver *solver =
        team_solver(&world, problem.matrix, "backend=opencl method=amg coarse_size=100 rtol=1e-4");
    long buffers = faults.buffers;
    faults.largest_buffer = is_faulty();
    CHECK(solve_three_cases(&problem, solver));
    CHECK_EQUAL(faults.buffers, buffers);
    double singly = figure_of(solver, "launches");
    faults.largest_buffer = 0;
    CHECK(solve_three_cases(&problem, solver));
    CHECK_AT_MOST(figure_of(solver, "launches"), 0.8 * singly);
    for (long call = 1; call < 200; call += 3) {
        check_label("call %ld", call);
        faults.countdown = is_faulty() ? call : 0;
        CHECK_REFUSED(SAAMG_ERROR_DEVICE, solve_three_cases(&problem, solver));
    }
    CHECK(solve_three_cases(&problem, solver));
    saamg_solver_destroy(solver);
    problem_free(&problem);
    model_free(&model);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_missing_platform_is_named, renew_context),
        cmocka_unit_test_setup(a_missing_device_is_named, renew_context),
        cmocka_unit_test_setup(a_device_without_doubles_is_refused, renew_context),
        cmocka_unit_test_setup(a_failed_build_shows_its_log, renew_context),
        cmocka_unit_test_setup(too_little_memory_is_named, renew_context),
        cmocka_unit_test_setup(auto_takes_a_gpu_for_a_large_system, renew_context),
        cmocka_unit_test_setup(auto_leaves_a_gpu_that_fails_in_an_update, renew_context),
        cmocka_unit_test_setup(auto_leaves_a_gpu_that_is_too_small, renew_context),
        cmocka_unit_test_setup(a_matrix_may_exceed_the_largest_buffer_and_programs_are_built_once,
                               renew_context),
        cmocka_unit_test_setup(a_prepared_matrix_starts_all_seven_builds, renew_context),
        cmocka_unit_test_setup(only_scalars_and_halos_cross_the_bus_during_a_solve, renew_context),
        cmocka_unit_test_setup(memory_and_iterations_stay_in_bounds, renew_context),
        cmocka_unit_test_setup(any_call_may_fail, renew_context),
        cmocka_unit_test_setup(a_batch_that_does_not_fit_goes_singly_and_one_that_fails_says_so,
                               renew_context),
    };
    return harness_run(argc, argv, tests, LENGTH(tests));
}
#else
TEST(a_build_without_opencl_says_so)
{
    int count;
    CHECK_STATUS(SAAMG_ERROR_UNAVAILABLE, saamg_device_count(world.context, &count));
    CHECK_MESSAGE("OPENCL=0");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_build_without_opencl_says_so)};
    puts("skipped: all but the refusal, since this is built with OPENCL=0");
    return harness_run(argc, argv, tests, LENGTH(tests));
}
#endif
