/* Load cases in batches give what single solves give. */
// ranks: 1 3
// wraps: pcg_iterate posix_memalign
#include "support/harness.h"
#include "support/model_mesh.h"
#include "support/prng.h"
#include "support/problem.h"
#include "support/reference.h"

#include "api/solver.h"
#include "backend/wide.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CASES = 11 };

static int batch_steps;
static int until_failure = -1; /* allocations that will still succeed, or negative for all */

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
void __real_pcg_iterate(Pcg *pcg, int step, double residual);
void __wrap_pcg_iterate(Pcg *pcg, int step, double residual);
int __real_posix_memalign(void **memory, size_t alignment, size_t bytes);
int __wrap_posix_memalign(void **memory, size_t alignment, size_t bytes);

void __wrap_pcg_iterate(Pcg *pcg, int step, double residual)
{
    batch_steps += pcg->u->width > 1;
    __real_pcg_iterate(pcg, step, residual);
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t bytes)
{
    bool may = until_failure < 0 || until_failure-- > 0;
    return may ? __real_posix_memalign(memory, alignment, bytes) : ENOMEM;
}
// NOLINTEND(bugprone-reserved-identifier)

typedef struct Rig {
    Model *model;
    Problem problem;
    saamg_solver *solver;
    int count;     /* unknowns in one case */
    double *f, *u; /* room for MOST_CASES */
} Rig;

/* It takes the model over. The loads are random, and settle the supports if the form has that. */
static Rig rig_create(Model model, Form form, const char *settings)
{
    char all[128];
    snprintf(all, sizeof all, DEEP "%s", settings);
    check_label("%s of block %d, %s", model.name, model.block, settings);
    Rig rig = {must_copy(&model, 1, sizeof model)};
    rig.problem = problem_create(&world, rig.model, form);
    rig.solver = team_solver(&world, rig.problem.matrix, all);
    rig.count = rig.problem.count;
    rig.f = must_alloc(rig.count, MOST_CASES * sizeof *rig.f);
    rig.u = must_alloc(rig.count, MOST_CASES * sizeof *rig.u);
    Prng prng = {world.rank};
    for (int k = 0; k < MOST_CASES * rig.count; k++) {
        int place = k % rig.count;
        double weight = prng_uniform(&prng, -1e3, 1e3);
        rig.f[k] = model.fixed[rig.problem.unknown[place]] ? rig.problem.f[place] * weight : weight;
    }
    return rig;
}

static void rig_free(Rig *rig)
{
    free(rig->u);
    free(rig->f);
    saamg_solver_destroy(rig->solver);
    problem_free(&rig->problem);
    model_free(rig->model);
    free(rig->model);
}

/* Solves in place, and returns the status. */
static int solve_together(Rig *rig, int cases)
{
    memcpy(rig->u, rig->f, (size_t)cases * rig->count * sizeof *rig->u);
    batch_steps = 0;
    return saamg_solver_solve_cases(rig->solver, cases, rig->u, rig->u);
}

/* Compares the last call's first `cases` with single solves. */
static void compare(Rig *rig, int cases)
{
    const saamg_statistics *statistics = saamg_solver_statistics(rig->solver);
    double iterations[MOST_CASES], *single = rig->problem.u;
    double condition = figure_of(rig->solver, "condition"), worst = 0;
    const char *reason[MOST_CASES];
    for (int c = 0; c < cases; c++) {
        iterations[c] = figure_at(statistics, "case_iterations", c);
        reason[c] = word_at(statistics, "case_reason", c);
    }
    for (int c = 0; c < cases; c++) {
        CHECK(saamg_solver_solve(rig->solver, rig->f + c * rig->count, single));
        assert_string_equal(reason[c], word_of(rig->solver, "reason"));
        CHECK_NEAR(figure_of(rig->solver, "iterations"), iterations[c], 2 + iterations[c] / 8);
        worst = fmax(worst, figure_of(rig->solver, "condition"));
        CHECK_AT_MOST(reference_distance(rig->count, rig->u + c * rig->count, single),
                      1e-6 * team_max(&world, reference_largest(rig->count, single)));
    }
    CHECK_NEAR(condition, worst, worst / 10);
}

static void check_batch(Rig *rig, int cases)
{
    CHECK(solve_together(rig, cases));
    int batches = (cases + 5) / 8;
    CHECK_AT_LEAST(batch_steps, 0.7 * figure_of(rig->solver, "iterations") * batches);
    compare(rig, cases);
}

static void check_model(Model model, const char *settings, int cases)
{
    Rig rig = rig_create(model, (Form){0}, settings);
    check_batch(&rig, cases);
    rig_free(&rig);
}

TEST(every_size_of_block)
{
    for (int block = 1; block <= 12; block++)
        check_model(model_fields(100 * block, block), block % 2 ? "" : "smoother=chebyshev", 3);
    check_model(model_beam2d(600), "", 8);
    check_model(model_plane_frame(600), "", 3);
    check_model(model_frame(600), "", 3);
}

TEST(every_smoother)
{
    const char *const settings[] = {"smoother=gauss_seidel sweeps=2",
                                    "smoother=chebyshev",
                                    "smoother=jacobi",
                                    "smoother=spai0",
                                    "smoother=ilu0",
                                    "smoother=ilu0_jacobi",
                                    "precision=double cycle=v",
                                    "method=jacobi"};
    for (int k = 0; k < LENGTH(settings); k++)
        check_model(model_dam(600), settings[k], 3);
}

TEST(a_device_takes_batches_too)
{
    NEEDS(HAVE_OPENCL, "OpenCL");
    check_model(model_beam2d(600), "backend=opencl", MOST_CASES);
    check_model(model_beam2d(600), "backend=opencl smoother=ilu0_jacobi", 3);
    check_model(model_beam2d(600), "backend=opencl method=jacobi", 3);
    check_model(model_fields(1200, 12), "backend=opencl precision=double", 3);
}

TEST(a_batch_takes_fewer_launches)
{
    NEEDS(HAVE_OPENCL, "OpenCL");
    Rig rig = rig_create(model_beam2d(600), (Form){0}, "backend=opencl");
    CHECK(solve_together(&rig, 8));
    double together = figure_of(rig.solver, "launches"), singly = 0;
    double *first = must_copy(rig.u, 8 * rig.count, sizeof *first);
    CHECK(solve_together(&rig, 8));
    assert_memory_equal(first, rig.u, 8 * rig.count * sizeof *first);
    for (int c = 0; c < 8; c++) {
        CHECK(saamg_solver_solve(rig.solver, rig.f + c * rig.count, rig.u));
        singly += figure_of(rig.solver, "launches");
    }
    CHECK_AT_MOST(together, singly / 3);
    free(first);
    rig_free(&rig);
}

/* B A x, for more columns than a batch has. */
static void check_wide_cycle(saamg_solver *handle)
{
    enum { WIDTH = 13 };
    SCOPED Pool pool = {&world.context->env};
    Pcg *plain = &solver_inside(handle)->pcg;
    Backend *backend = plain->backend;
    Pcg wide = {backend};
    CHECK(operator_widen(&wide.a, backend, &pool, plain->a));
    CHECK(plain->preconditioner->widen(plain->preconditioner, &pool, WIDTH, &wide.preconditioner));
    CHECK(pcg_create_work(&wide, &pool, plain->u, WIDTH));
    Prng prng = {1 + (uint64_t)world.rank};
    for (int k = 0; k < WIDTH; k++) {
        double *x = prng_vector(&prng, plain->u->nodes * plain->u->block);
        backend->ops->put(backend, x, plain->u);
        backend_copy_columns(backend, plain->u, 0, 1, wide.u, k);
        free(x);
    }
    operator_multiply(backend, wide.a, 1, wide.u, NULL, wide.r);

    backend_copy_columns(backend, wide.r, 0, 1, plain->r, 0);
    double norm = sqrt(backend_dot(backend, plain->r, plain->r));
    wide.preconditioner->apply(wide.preconditioner, norm, wide.r, wide.p);
    for (int k = 0; k < WIDTH; k++) {
        backend_copy_columns(backend, wide.u, k, 1, plain->u, 0);
        operator_multiply(backend, plain->a, 1, plain->u, NULL, plain->r);
        plain->preconditioner->apply(plain->preconditioner, norm, plain->r, plain->p);
        backend_copy_columns(backend, wide.p, k, 1, plain->q, 0);
        backend->ops->axpby(backend, -1, plain->p, 1, plain->q);
        double size = backend_dot(backend, plain->p, plain->p);
        assert_true(size > 0);
        CHECK_AT_MOST(backend_dot(backend, plain->q, plain->q), 1e-7 * size);
    }
    pool_release(&pool); /* before its backend goes */
    saamg_solver_destroy(handle);
}

TEST(operators_and_cycles_take_any_width)
{
    const char *const settings[] = {DEEP "threads=1", DEEP "backend=opencl"};
    const int uses[] = {SAAMG_ASSEMBLED, SAAMG_MATRIX_FREE};
    Model model = model_beam2d(600);
    for (int k = 0; k < LENGTH(uses) * (HAVE_OPENCL ? 2 : 1); k++) {
        check_label("%s, use %d", settings[k / 2], uses[k % 2]);
        MeshShare share = mesh_share_in_use(&world, &model, uses[k % 2]);
        check_wide_cycle(team_solver(&world, share.matrix, settings[k / 2]));
        mesh_share_free(&share);
    }
    model_free(&model);
}

TEST(eleven_cases_with_their_own_settlements_outlast_new_values)
{
    Form form = {.order = ORDER_SHUFFLED,
                 .held = HELD_UNIT_ROWS,
                 .split = SPLIT_FIRST_EMPTY,
                 .settlement = 1e-6};
    Rig rig = rig_create(model_dam(900), form, "");
    check_batch(&rig, MOST_CASES);
    for (int element = 0; element < rig.model->elements; element += 2)
        rig.model->young[element] *= 3;
    problem_update(&rig.problem);
    check_batch(&rig, 4);
    rig_free(&rig);
}

TEST(each_case_has_its_own_scale)
{
    const double factors[] = {1e-200, 0, 1e200, 1, 1e-30};
    Rig rig = rig_create(model_dam(600), (Form){0}, "");
    for (int k = 0; k < LENGTH(factors) * rig.count; k++)
        rig.f[k] *= factors[k / rig.count];
    check_batch(&rig, LENGTH(factors));
    rig_free(&rig);
}

TEST(guesses_and_the_iteration_limit_hold_for_each_case)
{
    Rig rig = rig_create(model_dam(600), (Form){0}, "");
    const saamg_statistics *statistics = saamg_solver_statistics(rig.solver);
    CHECK(solve_together(&rig, 4));
    CHECK(saamg_solver_set_option(rig.solver, "first_guess", "given"));
    CHECK(saamg_solver_set_option(rig.solver, "max_iterations", "5"));
    const double errors[] = {0, 5e-8, 1, 5e-8};
    for (int k = 0; k < 4 * rig.count; k++)
        rig.u[k] *= 1 + errors[k / rig.count];
    batch_steps = 0;
    CHECK_REFUSED(SAAMG_NOT_CONVERGED, saamg_solver_solve_cases(rig.solver, 4, rig.f, rig.u));
    CHECK_MESSAGE("load case 2");
    CHECK_AT_LEAST(batch_steps, 1);
    CHECK_EQUAL(figure_at(statistics, "case_iterations", 0), 0);
    CHECK_EQUAL(figure_at(statistics, "case_iterations", 2), 5);
    for (int c = 0; c < 4; c++)
        CHECK_EQUAL(figure_at(statistics, "case_converged", c), c != 2);
    rig_free(&rig);
}

static int stop_at_third(void *data, int iteration, double residual)
{
    bool *has_stopped = data;
    if (*has_stopped || iteration < 3 || !(residual > 0))
        return 0;
    return *has_stopped = true;
}

TEST(a_monitor_may_watch_a_batch_and_stop_it)
{
    for (int always = 0; always < 2; always++) {
        Rig rig = rig_create(model_dam(600), (Form){0}, always ? "batches=always" : "");
        const saamg_statistics *statistics = saamg_solver_statistics(rig.solver);
        bool has_stopped = false;
        CHECK(
            saamg_solver_set_monitor(rig.solver, world.rank ? NULL : stop_at_third, &has_stopped));
        CHECK_REFUSED(SAAMG_STOPPED, solve_together(&rig, 4));
        CHECK_EQUAL(batch_steps, always ? 3 : 0);
        for (int c = 0; c < 4; c++)
            CHECK_EQUAL(figure_at(statistics, "case_iterations", c) == 3, always || c == 0);
        if (always)
            check_batch(&rig, 4);
        rig_free(&rig);
    }
}

/* Heat in a body that is held nowhere has a solution only if the sources add up to zero. */
TEST(an_unsolvable_case_leaves_the_others_alone)
{
    enum { CASES = 5, UNBALANCED = 1 };
    Model model = model_poisson(500);
    memset(model.fixed, 0, model.unknowns * sizeof *model.fixed);
    Rig rig = rig_create(model, (Form){0}, "");
    for (int c = 0; c < CASES; c++) {
        double *f = rig.f + c * rig.count, sum = 0;
        for (int k = 0; k < rig.count; k++)
            sum += f[k];
        sum = team_sum(&world, sum);
        for (int k = 0; k < rig.count; k++)
            f[k] += c == UNBALANCED ? 1e3 : -sum / model.unknowns;
    }
    CHECK_REFUSED(SAAMG_ERROR_SINGULAR, solve_together(&rig, CASES));
    CHECK_MESSAGE("load case %d", UNBALANCED);
    CHECK_AT_LEAST(batch_steps, 5);
    for (int c = 0; c < CASES; c++) {
        CHECK_EQUAL(figure_at(saamg_solver_statistics(rig.solver), "case_converged", c),
                    c != UNBALANCED);
        double *load = problem_gather_force(&rig.problem, rig.f + c * rig.count);
        memcpy(model.load, load, model.unknowns * sizeof *load);
        free(load);
        problem_restate(&rig.problem);
        if (c != UNBALANCED)
            CHECK_AT_MOST(problem_residual(&rig.problem, rig.u + c * rig.count), 1.01e-8);
    }
    rig_free(&rig);
}

/* The energies of a slender beam are below the rounding of floats. */
TEST(the_solver_may_go_over_to_doubles_within_a_batch)
{
    enum { NODES = 300, CASES = 4 };
    const double section[] = {210e9, 0.3, 0, 1e-2, 8e-6, 8e-6, 1.4e-5, 0, 1, 0};
    static double xyz[NODES][3], f[CASES][NODES][6];
    int ends[2 * NODES], nodes = world.rank == 0 ? NODES : 0;
    for (int k = 0; k < 2 * NODES; k++)
        ends[k] = (k + 1) / 2;
    for (int k = 0; k < NODES; k++)
        xyz[k][0] = 10.0 * k / (NODES - 1);
    for (int c = 0; c < CASES; c++)
        f[c][NODES - 1][1 + c % 2] = c + 1;
    saamg_matrix *matrix;
    CHECK(saamg_matrix_create(world.context, 6 * nodes, 6, &matrix));
    CHECK(saamg_matrix_set_coordinates(matrix, 3, *xyz));
    CHECK(saamg_matrix_add_mesh(matrix, 0, SAAMG_BEAM, MAX(nodes - 1, 0), ends, 1, section));
    CHECK(saamg_matrix_use_mesh(matrix, SAAMG_ASSEMBLED));
    CHECK(saamg_matrix_prescribe(matrix, 0, nodes ? 6 : 0, (int[]){0, 1, 2, 3, 4, 5}, NULL));
    saamg_solver *solver = team_solver(&world, matrix, "method=amg");
    batch_steps = 0;
    CHECK(saamg_solver_solve_cases(solver, CASES, (double *)f, (double *)f));
    CHECK_AT_LEAST(batch_steps, 1);
    CHECK_EQUAL(figure_of(solver, "recoveries"), 1);
    for (int c = 0; c < CASES && nodes; c++)
        CHECK_NEAR(f[c][NODES - 1][1 + c % 2] / (c + 1), 1e3 / (3 * 210e9 * 8e-6), 1e-9);
    saamg_solver_destroy(solver);
    saamg_matrix_destroy(matrix);
}

TEST(a_bad_load_ends_the_call_at_its_case)
{
    Rig rig = rig_create(model_dam(600), (Form){0}, "");
    if (world.rank == world.size - 1)
        rig.f[4 * rig.count] = NAN;
    CHECK_REFUSED(SAAMG_ERROR_INPUT, solve_together(&rig, 7));
    CHECK_MESSAGE("not a finite number");
    CHECK_EQUAL(figure_of(rig.solver, "cases"), 4);
    CHECK_AT_LEAST(batch_steps, 5);
    compare(&rig, 4);
    rig_free(&rig);
}

TEST(without_memory_the_cases_go_singly)
{
    Rig rig = rig_create(model_poisson(200), (Form){0}, "");
    int singly = 0;
    for (int index = 0, has_failed = 1; has_failed; index++) {
        CHECK(saamg_solver_update(rig.solver, SAAMG_KEEP));
        bool is_victim = world.rank == index % world.size;
        until_failure = is_victim ? index : -1;
        int status = solve_together(&rig, 3);
        has_failed = team_max(&world, is_victim && until_failure < 0) > 0;
        until_failure = -1;
        CHECK_EQUAL(team_max(&world, status), status);
        assert_true(status == SAAMG_OK || (has_failed && status == SAAMG_ERROR_MEMORY));
        singly += status == SAAMG_OK && batch_steps == 0;
        if (status == SAAMG_OK)
            compare(&rig, 3);
    }
    CHECK_AT_LEAST(singly, 10);
    CHECK_AT_LEAST(batch_steps, 1);
    rig_free(&rig);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_size_of_block),
        cmocka_unit_test(every_smoother),
        cmocka_unit_test(a_device_takes_batches_too),
        cmocka_unit_test(a_batch_takes_fewer_launches),
        cmocka_unit_test(operators_and_cycles_take_any_width),
        cmocka_unit_test(eleven_cases_with_their_own_settlements_outlast_new_values),
        cmocka_unit_test(each_case_has_its_own_scale),
        cmocka_unit_test(guesses_and_the_iteration_limit_hold_for_each_case),
        cmocka_unit_test(a_monitor_may_watch_a_batch_and_stop_it),
        cmocka_unit_test(an_unsolvable_case_leaves_the_others_alone),
        cmocka_unit_test(the_solver_may_go_over_to_doubles_within_a_batch),
        cmocka_unit_test(a_bad_load_ends_the_call_at_its_case),
        cmocka_unit_test(without_memory_the_cases_go_singly),
    };
    return harness_run(argc, argv, tests, LENGTH(tests));
}
