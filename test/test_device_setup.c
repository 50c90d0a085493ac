/* The set-up's numeric phases on a device, against the host's. */
// ranks: 1 3
#include "support/hard.h"
#include "support/harness.h"
#include "support/problem.h"
#include "support/reference.h"

#include "api/handles.h"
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
    CHECK(setup_open(setup, &problem->matrix->system, &options->options, &world.context->devices,
                     &world.context->pool));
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

/* ---- Phase by phase ---- */

static Diagonals check_diagonals(Backend *device, Pool *pool, Resident *level, const Matrix *a,
                                 const double *reference)
{
    int b = a->rows.block;
    int64_t dofs = (int64_t)a->rows.nodes * b;
    Diagonals expected, got = {.resident = level, .backend = device};
    CHECK(diagonals_create(&expected, pool, a, reference));
    CHECK(device->setup->invert(device, pool, level, &got.pivots));
    CHECK(diagonals_fetch_weights(&got, pool, a));
    CHECK(diagonals_fetch_inverse(&got, pool, a));
    CHECK_AT_MOST(distance(dofs, got.weight, expected.weight), 1e-12);
    CHECK_AT_MOST(distance(dofs * b, got.inverse, expected.inverse), 1e-8);
    CHECK_EQUAL(got.pivots.free_motions, expected.pivots.free_motions);
    CHECK_EQUAL(got.pivots.indefinite_at, expected.pivots.indefinite_at);
    return expected;
}

/* Returns the coarse reference. The host's product gets the floats of P too. */
static double *check_galerkin(Backend *device, Pool *pool, Resident **level, const Matrix *fine,
                              Coarsening *c, const double *fine_reference)
{
    Bsr *p = &c->p.extended;
    Symmetric *rows = &c->coarse.rows;
    Descent descent = {
        p, &c->p.halo, 0.25, 2, &c->plan.hp, &c->plan.rows, &c->plan.assembly, &c->coarse};
    int area = rows->block * rows->block;
    double *reference;
    LevelCopy got = {0};
    CHECK(NEW(pool, got.values, rows->blocks * area));
    CHECK(NEW(pool, got.reference, (int64_t)rows->nodes * rows->block));
    CHECK(NEW(pool, reference, (int64_t)halo_extent(&c->p.halo) * rows->block));
    CHECK(device->setup->hold_coarse(device, pool, level[0], &descent, &level[1]));
    CHECK(device->setup->galerkin(device, pool, level[0], level[1]));
    CHECK(device->setup->fetch(device, level[1], got));

    for (int64_t e = 0; e < bsr_blocks(p) * p->height * p->width; e++)
        p->value[e] = (float)p->value[e];
    CHECK(galerkin_multiply(&c->plan, &c->coarse, pool, fine, &c->p, device->isa));
    CHECK(prolongator_coarsen_diagonal(&c->p, fine->rows.nodes, fine_reference, reference));
    CHECK_AT_MOST(distance(rows->blocks * area, got.values, rows->value), 1e-12);
    CHECK_AT_MOST(distance((int64_t)rows->nodes * rows->block, got.reference, reference), 1e-12);
    return reference;
}

static void check_phases(Model model)
{
    check_label("%s", model.name);
    Problem problem = problem_create(&world, &model, (Form){0});
    Pool pool = {&world.context->env};
    Setup host, other;
    open_with(&host, &problem, "cpu", "");
    open_with(&other, &problem, "opencl", "");
    CHECK(setup_update(&host, SAAMG_REBUILD, NULL));
    Backend *device = other.backend;
    Hierarchy *h = &host.hierarchy;
    const Matrix *a = &h->system->matrix;
    const double *reference = NULL;
    Resident *level[MAX_LEVELS];
    CHECK_AT_LEAST(h->coarsenings, 2);
    CHECK(device->setup->hold_finest(device, &pool, SINGLE, a, NULL, level));
    CHECK(device->setup->load(device, &pool, level[0], NULL));
    for (int k = 0;; a = &h->coarsening[k++].coarse) {
        Diagonals diagonals = check_diagonals(device, &pool, level[k], a, reference);
        if (k == h->coarsenings)
            break;
        reference = check_galerkin(device, &pool, level + k, a, &h->coarsening[k],
                                   reference ? reference : diagonals.weight);
    }
    pool_release(&pool);
    setup_release(&other);
    setup_release(&host);
    problem_free(&problem);
    model_free(&model);
}

TEST(inverses_and_galerkin_products_equal_the_hosts)
{
    check_phases(model_beam2d(500));
    check_phases(model_dam(900));
}

TEST(blocks_that_do_not_invert_end_as_on_the_host)
{
    static const double blocks[][4] = {
        {4, 2, 2, 1}, {0, 0, 0, 3}, {1, 1, 1, 1 + 1e-6}, {1, 2, 2, 1}, {-1, 0, 0, 1}};
    Model model = model_beam2d(200);
    Problem problem = problem_create(&world, &model, (Form){0});
    Pool pool = {&world.context->env};
    Setup setup;
    Resident *level;
    open_with(&setup, &problem, "opencl", "");
    const Matrix *a = &setup.system->matrix;
    memcpy(symmetric_block(&a->rows, 2), blocks, sizeof blocks);
    CHECK(setup.backend->setup->hold_finest(setup.backend, &pool, SINGLE, a, NULL, &level));
    CHECK(setup.backend->setup->load(setup.backend, &pool, level, NULL));
    Pivots pivots = check_diagonals(setup.backend, &pool, level, a, NULL).pivots;
    CHECK_EQUAL(pivots.free_motions, 2);
    CHECK_EQUAL(pivots.indefinite_at, 11);
    pool_release(&pool);
    setup_release(&setup);
    problem_free(&problem);
    model_free(&model);
}

/* ---- Whole cycles ---- */

static int refuse_coarse(Backend *backend, Pool *pool, Resident *fine, const Descent *descent,
                         Resident **coarse)
{
    (void)backend, (void)pool, (void)fine, (void)descent;
    *coarse = NULL;
    return SAAMG_OK;
}

static int refuse_smoothing(Backend *backend, Pool *pool, Resident *fine, const Prolongation *terms,
                            bool *is_done)
{
    (void)backend, (void)pool, (void)fine, (void)terms;
    *is_done = false;
    return SAAMG_OK;
}

/* What the device says that it has no room for. */
typedef enum Refusal { NOTHING, COARSE_LEVELS, SMOOTHING } Refusal;

static void check_cycles(Model model, const char *settings, double tolerance, Refusal refusal)
{
    check_label("%s with %s, refusal %d", model.name, settings, refusal);
    Problem problem = problem_create(&world, &model, (Form){0});
    Setup setup[2];
    double *z[2];
    open_with(&setup[0], &problem, "cpu", settings);
    open_with(&setup[1], &problem, "opencl", settings);
    SetupOps ops = *setup[1].backend->setup;
    ops.hold_coarse = refusal == COARSE_LEVELS ? refuse_coarse : ops.hold_coarse;
    ops.smooth = refusal == SMOOTHING ? refuse_smoothing : ops.smooth;
    setup[1].backend->setup = &ops;
    for (int round = 0; round < 2; round++) {
        for (int k = 0; k < 2; k++) {
            z[k] = must_alloc(problem.count, sizeof(double));
            CHECK(setup_update(&setup[k], round ? SAAMG_REFRESH : SAAMG_REBUILD, NULL));
            CHECK(setup_apply(&setup[k], problem.f, z[k]));
        }
        CHECK_AT_MOST(distance(problem.count, z[1], z[0]), tolerance);
        free(z[0]);
        free(z[1]);
        vary_moduli(&problem, &model, 1e-9);
    }
    const Hierarchy *h = &setup[1].hierarchy;
    CHECK_AT_LEAST(h->coarsenings, 2);
    assert_non_null(h->resident[0]);
    CHECK_EQUAL(h->lines->start != NULL, strncmp(model.name, "plate", 5) == 0);
    CHECK_EQUAL(h->resident[h->coarsenings] == NULL, refusal == COARSE_LEVELS);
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
}

TEST(the_host_does_what_the_device_has_no_room_for)
{
    check_cycles(model_beam2d(500), "precision=double", 1e-9, COARSE_LEVELS);
    check_cycles(model_beam2d(500), "precision=double", 1e-9, SMOOTHING);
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
    check_cycles(with_a_hub(model_beam2d(1000)), "precision=double", 1e-9, NOTHING);
    check_cycles(model_hard("plate", 2500), "", 2e-2, NOTHING);
    check_cycles(model_hard("tet10", 1500), "", 2e-3, NOTHING);
    check_cycles(model_hard("plate20", 2500), "", 2e-2, NOTHING);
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

/* Beside the triangle, only the coarsest level, the Lanczos starts and the halos cross the bus. */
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
        cmocka_unit_test(inverses_and_galerkin_products_equal_the_hosts),
        cmocka_unit_test(blocks_that_do_not_invert_end_as_on_the_host),
        cmocka_unit_test(cycles_equal_the_hosts_before_and_after_a_refresh),
        cmocka_unit_test(the_host_does_what_the_device_has_no_room_for),
        cmocka_unit_test(hubs_thin_walls_and_quadratic_meshes_are_treated_as_on_the_host),
        cmocka_unit_test(refreshes_leave_no_trace),
        cmocka_unit_test(the_hosts_threads_change_no_bit),
        cmocka_unit_test(a_refresh_uploads_the_values_once)};
    if (!HAVE_OPENCL)
        return puts("skipped: built with OPENCL=0") < 0;
    return harness_run(argc, argv, tests, LENGTH(tests));
}
