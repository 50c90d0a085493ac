/* Whole set-ups on a device, against the host's. */
// ranks: 1 3
#include "support/hard.h"
#include "support/harness.h"
#include "support/problem.h"
#include "support/reference.h"

#include "api/handles.h"
#include "api/solver.h"
#include "backend/coarsening.h"
#include "backend/cpu/setup.h"
#include "backend/opencl/device.h"
#include "solve/setup.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void open_with(Setup *setup, Problem *problem, const char *backend, const char *more)
{
    char settings[200];
    snprintf(settings, sizeof settings, DEEP "smoother=chebyshev backend=%s %s", backend, more);
    saamg_options *options = team_options(&world, settings);
    *setup = (Setup){0};
    CHECK(setup_open(setup, &problem->matrix->system, &options->options, &world.context->devices));
    CHECK(setup_vector(setup, &setup->backend_pool, &setup->r));
    saamg_options_destroy(options);
}

/* The largest difference over the largest entry, on all ranks. */
static double distance(int64_t count, const double *x, const double *y)
{
    double difference = 0, size = 0;
    for (int64_t k = 0; k < count; k++) {
        difference = isnan(x[k] - y[k]) ? INFINITY : fmax(difference, fabs(x[k] - y[k]));
        size = fmax(size, fabs(y[k]));
    }
    return team_max(&world, difference) / fmax(team_max(&world, size), 1e-300);
}

static void vary_moduli(Problem *problem, Model *model, double factor)
{
    for (int e = 0; e < model->elements; e++)
        model->young[e] *= factor * (1 + e % 7);
    problem_update(problem);
}

/* ---- Whole cycles ---- */

/* The step of a coarsening in which the last rank's device finds no room, and on which level. */
typedef enum Stage { NO_STEP, P_COARSEN, STRENGTH, AGGREGATE, TENTATIVE, SMOOTH, PLAN } Stage;
typedef struct Refusal {
    Stage step;
    int level;
} Refusal;

static struct {
    Refusal refusal;
    const SetupOps *own;
    const CoarseningOps *own_steps;
    SetupOps ops;
    int64_t memory;
} hooks;

static void set_room(const Coarsening *c, Stage step)
{
    bool refuses = step == hooks.refusal.step && hooks.refusal.level == !c->level->system &&
                   world.rank == world.size - 1;
    world.context->devices.first->facts.memory = refuses ? 0 : hooks.memory;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define HOOK(name, step, parameters, arguments)                                                    \
    static int hooked_##name parameters                                                            \
    {                                                                                              \
        set_room(c, step);                                                                         \
        int status = hooks.own_steps->name arguments;                                              \
        world.context->devices.first->facts.memory = hooks.memory;                                 \
        return status;                                                                             \
    }
// NOLINTEND(bugprone-macro-parentheses)
// clang-format off
HOOK(p_coarsen, P_COARSEN, (Coarsening *c), (c))
HOOK(strength, STRENGTH, (Coarsening *c, double threshold), (c, threshold))
HOOK(aggregate, AGGREGATE, (Coarsening *c, int distance), (c, distance))
HOOK(tentative, TENTATIVE, (Coarsening *c), (c))
HOOK(smooth, SMOOTH, (Coarsening *c, double omega), (c, omega))
HOOK(plan, PLAN, (Coarsening *c, LevelMatrix **coarse), (c, coarse))
// clang-format on

static int hooked_coarsening(LevelMatrix *level, Pool *pool, Coarsening **c)
{
    static const CoarseningOps steps = {hooked_p_coarsen, hooked_strength, hooked_aggregate,
                                        hooked_tentative, hooked_smooth,   hooked_plan};
    TRY(hooks.own->coarsening(level, pool, c));
    hooks.own_steps = (*c)->ops;
    (*c)->ops = &steps;
    return SAAMG_OK;
}

static int hooked_galerkin(LevelMatrix *level, LevelMatrix *coarse)
{
    if (level->system && coarse->ops == hooks.own)
        coarse->ops = &hooks.ops;
    return hooks.own->galerkin(level, coarse);
}

static void hook(LevelMatrix *finest, Refusal refusal)
{
    hooks.refusal = refusal;
    hooks.memory = world.context->devices.first->facts.memory;
    hooks.ops = *(hooks.own = finest->ops);
    hooks.ops.coarsening = hooked_coarsening;
    hooks.ops.galerkin = hooked_galerkin;
    finest->ops = &hooks.ops;
}

#define NOTHING ((Refusal){NO_STEP})

static void check_cycles(Model model, const char *settings, double tolerance, Refusal refusal)
{
    check_label("%s with %s, refusal %d", model.name, settings, refusal.step);
    Problem problem = problem_create(&world, &model, (Form){0});
    Setup setup[2];
    double *z[2];
    open_with(&setup[0], &problem, "cpu", settings);
    open_with(&setup[1], &problem, "opencl", settings);
    CHECK(setup_update(&setup[1], SAAMG_REBUILD));
    hook(setup[1].finest, refusal);
    for (int round = 0; round < 2; round++) {
        for (int k = 0; k < 2; k++) {
            z[k] = must_alloc(problem.count, sizeof(double));
            CHECK(setup_update(&setup[k], round ? SAAMG_REFRESH : SAAMG_REBUILD));
            CHECK(setup_apply(&setup[k], problem.f, z[k]));
        }
        CHECK_AT_MOST(distance(problem.count, z[1], z[0]), tolerance);
        free(z[0]);
        free(z[1]);
        vary_moduli(&problem, &model, 1e-9);
    }
    const Hierarchy *h = &setup[1].hierarchy;
    CHECK_AT_LEAST(h->levels, 3);
    CHECK_EQUAL(h->levels, setup[0].hierarchy.levels);
    CHECK_EQUAL(h->level[0]->has_lines,
                strncmp(model.name, "plate", 5) == 0 || strcmp(model.name, "needles") == 0);
    assert_ptr_not_equal(hooks.own, &cpu_setup);
    for (int k = 0; k < h->levels; k++) {
        CHECK_EQUAL(h->level[k]->ops == &cpu_setup, refusal.step != NO_STEP && k > refusal.level);
        CHECK_EQUAL(h->statistics->level[k].nonzeros, setup[0].statistics.level[k].nonzeros);
    }
    setup_release(&setup[0]);
    setup_release(&setup[1]);
    problem_free(&problem);
    model_free(&model);
}

TEST(cycles_equal_the_hosts_before_and_after_a_refresh)
{
    check_cycles(model_dam(900), "", 1e-3, NOTHING);
    check_cycles(model_beam2d(500), "precision=double", 1e-9, NOTHING);
    check_cycles(model_beam2d(500), "precision=double smoother=spai0", 1e-9, NOTHING);
    check_cycles(model_beam2d(500), "precision=double smoother=ilu0_jacobi ilu_sweeps=16", 1e-9,
                 NOTHING);
    check_cycles(model_beam2d(500), "precision=double prolongation=tentative", 1e-9, NOTHING);
    check_cycles(model_beam2d(2000), "precision=double aggressive_levels=1", 1e-9, NOTHING);
    check_cycles(model_beam2d(1000), "precision=double strength_threshold=0.3", 1e-9, NOTHING);
}

TEST(the_host_does_what_the_device_has_no_room_for)
{
    for (Stage step = P_COARSEN; step <= PLAN; step++)
        check_cycles(model_beam2d(500), "precision=double", 1e-9, (Refusal){step});
    check_cycles(model_beam2d(500), "precision=double", 1e-9, (Refusal){PLAN, 1});
    check_cycles(model_hard("plate20", 2500), "", 2e-2, (Refusal){PLAN});
    check_cycles(model_hard("plate20", 2500), "", 2e-2, (Refusal){SMOOTH, 1});
}

/* The inverses of long lines take more than the matrix does. The last rank's device has room for
 * all but the peak, from the start or only for a refresh. */
TEST(the_host_sets_up_where_only_the_cycle_fits)
{
    Model model = model_hard("needles", 6000);
    Problem problem = problem_create(&world, &model, (Form){0});
    saamg_solver *solver = team_solver(&world, problem.matrix, DEEP "backend=opencl");
    DeviceFacts *facts = &world.context->devices.first->facts;
    int64_t memory = facts->memory, peak = solver_inside(solver)->setup.backend->device_peak;
    int iterations = problem_solve_with(&problem, solver);
    if (world.rank == world.size - 1)
        facts->memory = peak - peak / 8;
    CHECK(saamg_solver_update(solver, SAAMG_REFRESH));
    for (int round = 0; round < 2; round++) {
        assert_ptr_equal(solver_inside(solver)->setup.finest->ops, &cpu_setup);
        assert_string_equal(word_of(solver, "backend"), "opencl");
        CHECK_AT_MOST(problem_solve_with(&problem, solver), 1.15 * iterations);
        saamg_solver_destroy(solver);
        solver = round ? NULL : team_solver(&world, problem.matrix, DEEP "backend=opencl");
    }
    facts->memory = memory;
    problem_free(&problem);
    model_free(&model);
}

/* One more node, joined by soft triangles to every other node. */
static Model with_a_hub(Model plane)
{
    int ties = plane.nodes / 4;
    Model model = model_blank(2, 2, 3, plane.nodes + 1, plane.elements + ties);
    memcpy(model.xyz, plane.xyz, plane.unknowns * sizeof *model.xyz);
    memcpy(model.load, plane.load, plane.unknowns * sizeof *model.load);
    memcpy(model.fixed, plane.fixed, plane.unknowns * sizeof *model.fixed);
    memcpy(model.cells, plane.cells, sizeof *model.cells * 3 * plane.elements);
    for (int e = 0; e < model.elements; e++)
        model.young[e] = plane.young[0] * (e < plane.elements ? 1 : 1e-3);
    for (int tie = 0; tie < ties; tie++)
        for (int a = 0; a < 3; a++)
            model.cells[3 * (plane.elements + tie) + a] = a < 2 ? 4 * tie + 2 * a : plane.nodes;
    model.xyz[plane.unknowns] = -0.7;
    model.xyz[plane.unknowns + 1] = -3.1;
    model.name = "hub";
    model.poisson = plane.poisson;
    model.stiffness = plane.stiffness;
    model_free(&plane);
    return model;
}

TEST(hubs_thin_walls_and_quadratic_meshes_are_treated_as_on_the_host)
{
    check_cycles(with_a_hub(model_beam2d(9000)), "precision=double", 1e-9, NOTHING);
    check_cycles(model_hard("needles", 4000), "precision=double", 1e-5, NOTHING);
    check_cycles(model_hard("plate", 2500), "", 2e-2, NOTHING);
    check_cycles(model_hard("tet10", 1500), "", 2e-3, NOTHING);
    check_cycles(model_hard("plate20", 2500), "", 2e-2, NOTHING);
}

/* The wave of roots would need thousands of rounds, so random priorities finish its work. */
TEST(a_slender_mesh_is_aggregated_in_few_rounds)
{
    enum { CELLS = 4000 };
    Model model = model_box((int[]){CELLS, 1, 1}, (double[]){CELLS, 1, 1}, 0.3);
    for (int k = 0; k < model.unknowns; k++) {
        const double *x = model.xyz + k - k % 3;
        model.fixed[k] |= lround(x[0]) % 10 == 0 && x[2] == 0;
        model.load[k] = !model.fixed[k];
    }
    Problem problem = problem_create(&world, &model, (Form){0});
    saamg_solver *solver = team_solver(&world, problem.matrix, "method=amg backend=opencl");
    const Setup *setup = &solver_inside(solver)->setup;
    CHECK_AT_MOST(setup->backend->traffic.launches, 1.25 * CELLS);
    CHECK_AT_MOST(setup->statistics.level[1].unknowns, 6.0 * CELLS / 3);
    CHECK_AT_LEAST(setup->statistics.level[1].unknowns, 6.0 * CELLS / 5);
    CHECK_AT_MOST(problem_solve_with(&problem, solver), 50);
    saamg_solver_destroy(solver);
    problem_free(&problem);
    model_free(&model);
}

TEST(refreshes_leave_no_trace)
{
    Model model = model_beam2d(500);
    Problem problem = problem_create(&world, &model, (Form){0});
    saamg_solver *solver = team_solver(&world, problem.matrix, DEEP "backend=opencl");
    size_t bytes = (size_t)model.elements * sizeof(double);
    double *young = memcpy(must_alloc(model.elements, sizeof(double)), model.young, bytes);
    double *first = must_alloc(problem.count, sizeof(double));
    CHECK(saamg_solver_solve(solver, problem.f, first));
    vary_moduli(&problem, &model, 3.7);
    CHECK(saamg_solver_solve(solver, problem.f, problem.u));
    CHECK_AT_MOST(problem_residual(&problem, problem.u), 2e-8);
    memcpy(model.young, young, bytes);
    problem_update(&problem);
    CHECK(saamg_solver_solve(solver, problem.f, problem.u));
    CHECK_EQUAL(distance(problem.count, problem.u, first), 0);
    free(first);
    free(young);
    saamg_solver_destroy(solver);
    problem_free(&problem);
    model_free(&model);
}

TEST(the_hosts_threads_change_no_bit)
{
    Model model = model_dam(2000);
    Problem problem = problem_create(&world, &model, (Form){0});
    double *u[] = {problem.u, must_alloc(problem.count, sizeof(double))};
    for (int k = 0; k < 2; k++) {
        saamg_solver *solver = team_solver(
            &world, problem.matrix, k ? DEEP "backend=opencl threads=3" : DEEP "backend=opencl");
        CHECK(saamg_solver_solve(solver, problem.f, u[k]));
        CHECK_EQUAL(figure_of(solver, "threads"), k ? 3 : 1);
        saamg_solver_destroy(solver);
    }
    CHECK_EQUAL(distance(problem.count, u[1], u[0]), 0);
    free(u[1]);
    problem_free(&problem);
    model_free(&model);
}

/* ---- Traffic ---- */

static void check_read_back(Model model)
{
    check_label("%s", model.name);
    Problem problem = problem_create(&world, &model, (Form){0});
    saamg_solver *solver = team_solver(&world, problem.matrix, DEEP "backend=opencl");
    Traffic traffic = solver_inside(solver)->setup.backend->traffic;
    CHECK_AT_LEAST(traffic.bytes_read, 1);
    CHECK_AT_MOST(traffic.bytes_read, 0.01 * (double)(traffic.bytes - traffic.bytes_read));
    saamg_solver_destroy(solver);
    problem_free(&problem);
    model_free(&model);
}

TEST(one_rank_reads_back_only_counts_and_the_coarsest_level)
{
    if (world.size > 1)
        return;
    check_read_back(model_beam2d(20000));
    check_read_back(model_hard("plate20", 5000));
}

/* Beside the triangle, only the supports, the coarsest level and the halos cross the bus. */
TEST(a_refresh_uploads_the_values_once)
{
    Model model = model_beam2d(20000);
    Problem problem = problem_create(&world, &model, (Form){0});
    saamg_solver *solver = team_solver(&world, problem.matrix, DEEP "backend=opencl");
    const Symmetric *a = &problem.matrix->system.matrix.rows;
    double values = team_max(&world, 8.0 * (double)a->blocks * a->block * a->block);
    vary_moduli(&problem, &model, 2);
    CHECK(saamg_solver_update(solver, SAAMG_REFRESH));
    CHECK_AT_LEAST(figure_of(solver, "setup_transferred_bytes"), values);
    CHECK_AT_MOST(figure_of(solver, "setup_transferred_bytes"),
                  values * (world.size == 1 ? 1.15 : 1.5));
    saamg_solver_destroy(solver);
    problem_free(&problem);
    model_free(&model);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cycles_equal_the_hosts_before_and_after_a_refresh),
        cmocka_unit_test(the_host_does_what_the_device_has_no_room_for),
        cmocka_unit_test(the_host_sets_up_where_only_the_cycle_fits),
        cmocka_unit_test(hubs_thin_walls_and_quadratic_meshes_are_treated_as_on_the_host),
        cmocka_unit_test(a_slender_mesh_is_aggregated_in_few_rounds),
        cmocka_unit_test(one_rank_reads_back_only_counts_and_the_coarsest_level),
        cmocka_unit_test(refreshes_leave_no_trace),
        cmocka_unit_test(the_hosts_threads_change_no_bit),
        cmocka_unit_test(a_refresh_uploads_the_values_once)};
    if (!HAVE_OPENCL)
        return puts("skipped: built with OPENCL=0") < 0;
    return harness_run(argc, argv, tests, LENGTH(tests));
}
