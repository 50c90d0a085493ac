/* The sparse Cholesky factor, and method=direct. */
// ranks: 1 3
// wraps: sysconf
#include "api/handles.h"
#include "direct/direct.h"
#include "direct/ordering.h"
#include "support/harness.h"
#include "support/prng.h"
#include "support/problem.h"
#include "support/reference.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ORDERINGS = 1 + HAVE_METIS };
static int (*const orderings[])(int32_t *, Env *, const Bsr *) = {order_by_minimum_degree,
                                                                  order_by_dissection};

static long pages_of_memory; /* what the host seems to have, if not 0 */
// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
long __real_sysconf(int name);
long __wrap_sysconf(int name);
long __wrap_sysconf(int name)
{
    return name == _SC_PHYS_PAGES && pages_of_memory ? pages_of_memory : __real_sysconf(name);
}
// NOLINTEND(bugprone-reserved-identifier)

/* Nodes joined by springs. The couplings begin with the diagonal. */
typedef struct Net {
    int nodes, count;
    Coupling *coupling;
} Net;

static Net net_of(int nodes, int most_joins)
{
    Net net = {nodes, nodes, must_alloc(nodes + most_joins, sizeof(Coupling))};
    for (int i = 0; i < nodes; i++)
        net.coupling[i] = (Coupling){i, i};
    return net;
}

static Net grid(int side)
{
    Net net = net_of(side * side, 2 * side * side);
    for (int i = 0; i < net.nodes; i++) {
        if (i % side)
            net.coupling[net.count++] = (Coupling){i, i - 1};
        if (i >= side)
            net.coupling[net.count++] = (Coupling){i, i - side};
    }
    return net;
}

/* Node i is in part i % parts, and joined to that share of its part. */
static Net tangle(int nodes, int parts, double share)
{
    Prng prng = {nodes};
    Net net = net_of(nodes, nodes * nodes / 2);
    for (int i = 0; i < nodes; i++)
        for (int j = i - parts; j >= 0; j -= parts)
            if (j == i - parts || prng_uniform(&prng, 0, 1) < share)
                net.coupling[net.count++] = (Coupling){i, j};
    return net;
}

/* A chain, all of it joined to node 0. */
static Net fan(int nodes)
{
    Net net = net_of(nodes, 2 * nodes);
    for (int i = 1; i < nodes; i++) {
        net.coupling[net.count++] = (Coupling){i, 0};
        if (i > 1)
            net.coupling[net.count++] = (Coupling){i, i - 1};
    }
    return net;
}

static Supernodes analyse(Pool *pool, const Net *net, int block, int ordering)
{
    Bsr graph;
    Elimination elimination;
    Supernodes pattern;
    int32_t *order = pool_alloc(pool, net->nodes, sizeof *order);
    CHECK(graph_of_couplings(&graph, pool, net->nodes, net->count, net->coupling));
    CHECK(orderings[ordering](order, pool->env, &graph));
    CHECK(elimination_create(&elimination, pool, &graph, block, order));
    CHECK(supernodes_create(&pattern, pool, &elimination));
    CHECK(supernodes_list_rows(&pattern, pool, &graph));
    return pattern;
}

/* A dense matrix that resists each difference of two joined unknowns, and each unknown by `ground`.
 * Without that, a connected part has one free motion. */
static double *stiffness_of(const Net *net, int b, double ground)
{
    Prng prng = {b};
    int64_t n = (int64_t)net->nodes * b;
    double *a = must_alloc(n * n, sizeof *a);
    for (const Coupling *c = net->coupling; c < net->coupling + net->count; c++)
        for (int64_t i = (int64_t)c->row * b; i / b == c->row; i++)
            for (int64_t j = (int64_t)c->column * b; j / b == c->column && j < i; j++) {
                double spring = prng_uniform(&prng, 0.1, 1);
                a[i * n + j] = a[j * n + i] = -spring;
                a[i * n + i] += spring;
                a[j * n + j] += spring;
            }
    for (int64_t i = 0; i < n; i++)
        a[i * n + i] += ground;
    return a;
}

static Factor factor_of(Pool *pool, const Supernodes *pattern, const Net *net, const double *a,
                        Isa isa)
{
    int64_t b = pattern->elimination.block, n = net->nodes * b;
    double *reference = pool_alloc(pool, n, sizeof *reference), block[MAX_BLOCK * MAX_BLOCK];
    for (int64_t i = 0; i < n; i++)
        reference[i] = a[i * n + i];
    Factor f;
    CHECK(factor_create(&f, pool, pattern, isa_available(isa)));
    for (const Coupling *c = net->coupling; c < net->coupling + net->count; c++) {
        for (int k = 0; k < b * b; k++)
            block[k] = a[(c->row * b + k / b) * n + c->column * b + k % b];
        factor_set_block(&f, *c, block);
    }
    CHECK(factor_compute(&f, pool->env, reference));
    return f;
}

/* Overwrites a. */
static void solve_densely(int64_t n, double *a, double *x)
{
    for (int64_t k = 0; k < n; k++)
        for (int64_t i = k + 1; i < n; i++) {
            double factor = a[i * n + k] / a[k * n + k];
            for (int64_t j = k; factor != 0 && j < n; j++)
                a[i * n + j] -= factor * a[k * n + j];
            x[i] -= factor * x[k];
        }
    for (int64_t k = n - 1; k >= 0; k--)
        x[k] =
            (x[k] - reference_dot((int)(n - k - 1), a + k * n + k + 1, x + k + 1)) / a[k * n + k];
}

/* bᵀWᵀW b, for the inverse W of the factor. */
static double energy_by_inverse(Pool *pool, const Factor *f, const double *load)
{
    Bsr w;
    CHECK(factor_invert(f, &w, pool, pool));
    int64_t b = w.height;
    double energy = 0;
    for (int64_t row = 0; row < w.rows * b; row++) {
        double sum = 0;
        for (int64_t at = w.start[row / b]; at < w.start[row / b + 1]; at++)
            sum +=
                reference_dot(w.width, w.value + (at * b + row % b) * b, load + w.column[at] * b);
        energy += sum * sum;
    }
    return energy;
}

static void check_against_dense(const Net *net, int b)
{
    Env env = {0};
    SCOPED Pool pool = {&env};
    Prng prng = {1};
    int n = net->nodes * b;
    double *a = stiffness_of(net, b, 0.1), *load = prng_vector(&prng, n);
    double *copy = must_copy(a, (size_t)n * n, sizeof *a), *exact = must_copy(load, n, sizeof *a);
    solve_densely(n, copy, exact);
    for (int ordering = 0; ordering < ORDERINGS; ordering++) {
        Supernodes pattern = analyse(&pool, net, b, ordering);
        for (Isa isa = ISA_BASELINE; isa <= ISA_AVX512; isa++) {
            check_label("%d nodes of %d, ordering %d, isa %d", net->nodes, b, ordering, isa);
            Factor f = factor_of(&pool, &pattern, net, a, isa);
            double *x = must_copy(load, n, sizeof *x), energy = reference_dot(n, load, exact);
            factor_solve(&f, x);
            CHECK_AT_MOST(reference_distance(n, x, exact), 1e-11 * reference_largest(n, exact));
            CHECK_NEAR(energy_by_inverse(&pool, &f, load), energy, 1e-11 * energy);
            CHECK_EQUAL(f.pivots.free_modes, 0);
            free(x);
        }
    }
    free(a), free(copy), free(load), free(exact);
}

TEST(the_factor_agrees_with_a_dense_solve)
{
    const int blocks[] = {1, 2, 3, 6, 7};
    Net nets[] = {net_of(1, 0), net_of(9, 0),       grid(8),
                  fan(130),     tangle(70, 3, 0.1), tangle(40, 1, 1)};
    for (int k = 0; k < LENGTH(nets); k++) {
        for (int j = world.rank; j < LENGTH(blocks); j += world.size)
            check_against_dense(&nets[k], blocks[j]);
        free(nets[k].coupling);
    }
}

static double entries_of_factor(Net net, int ordering)
{
    Env env = {0};
    SCOPED Pool pool = {&env};
    Supernodes pattern = analyse(&pool, &net, 1, ordering);
    free(net.coupling);
    return pattern.elimination.entries;
}

/* As a band, the factor of this grid would have 100 entries a node. */
TEST(the_orderings_keep_the_fill_low)
{
    for (int ordering = 0; ordering < ORDERINGS; ordering++)
        CHECK_AT_MOST(entries_of_factor(grid(100), ordering), 22 * 100 * 100);
    CHECK_EQUAL(entries_of_factor(fan(20000), 0), 3 * 20000 - 3);
    CHECK_EQUAL(entries_of_factor(tangle(40, 1, 1), 0), 20 * 41);
}

/* Frees the net. */
static Pivots pivots_of(Net net, int b, double ground)
{
    Env env = {0};
    SCOPED Pool pool = {&env};
    Supernodes pattern = analyse(&pool, &net, b, 0);
    double *a = stiffness_of(&net, b, ground);
    Pivots pivots = factor_of(&pool, &pattern, &net, a, ISA_AUTO).pivots;
    free(a), free(net.coupling);
    return pivots;
}

TEST(motions_are_judged_by_their_energy)
{
    for (int b = 1; b <= 3; b++) {
        check_label("blocks of %d", b);
        Pivots loose = pivots_of(tangle(200, 5, 0.1), b, 0);
        CHECK_EQUAL(loose.free_modes, 5);
        CHECK_EQUAL(loose.indefinite_at, -1);
        CHECK_EQUAL(pivots_of(grid(15), b, 1e-11).free_modes, 0);
        CHECK_EQUAL(pivots_of(grid(15), b, -1e-8).indefinite_at, -1);
        CHECK_AT_LEAST(pivots_of(grid(15), b, -1e-4).indefinite_at, 0);
    }
    Pivots placeholders = pivots_of(net_of(4, 0), 1, 0);
    CHECK_EQUAL(placeholders.free_modes, 0);
    CHECK_EQUAL(placeholders.indefinite_at, -1);
}

static void check_direct(Problem *problem, saamg_solver *solver)
{
    CHECK_EQUAL(problem_solve_with(problem, solver), 1);
    CHECK_EQUAL(figure_of(solver, "levels"), 1);
    CHECK_EQUAL(figure_of(solver, "singular"), 0);
    assert_string_equal(word_of(solver, "method"), "direct");
}

TEST(models_are_solved_in_one_iteration)
{
    Model models[] = {model_poisson(1000), model_beam2d(1500),   model_dam(1500),
                      model_frame(1000),   model_fields(900, 5), model_ribbed_box(1000),
                      model_lbeam(300)};
    for (int m = 0; m < LENGTH(models); m++) {
        Problem problem = problem_create(&world, &models[m], (Form){.split = m % 4});
        for (int k = 0; k < BACKENDS * ORDERINGS; k++) {
            char settings[128];
            snprintf(settings, sizeof settings, "%s method=direct ordering=%s",
                     backend_settings[k / ORDERINGS], k % ORDERINGS ? "metis" : "minimum_degree");
            check_label("%s with \"%s\"", models[m].name, settings);
            saamg_solver *solver = team_solver(&world, problem.matrix, settings);
            check_direct(&problem, solver);
            saamg_solver_destroy(solver);
        }
        problem_free(&problem);
        model_free(&models[m]);
    }
}

TEST(an_update_factors_the_new_values)
{
    Prng prng = {1};
    Model model = model_lbeam(1500);
    Problem problem = problem_create(&world, &model, (Form){.split = SPLIT_FIRST_EMPTY});
    saamg_solver *solver = team_solver(&world, problem.matrix, "");
    for (int step = 0; step < 3; step++) {
        for (int element = 0; element < model.elements; element++)
            model.young[element] *= prng_uniform(&prng, 0.5, 2);
        problem_update(&problem);
        CHECK(saamg_solver_update(solver, step == 1 ? SAAMG_REBUILD : SAAMG_REFRESH));
        check_direct(&problem, solver);
    }
    saamg_solver_destroy(solver);
    problem_free(&problem);
    model_free(&model);
}

/* The model's matrix, with its diagonal multiplied by `factor`. */
static saamg_matrix *matrix_of(const Model *model, bool has_coordinates, double factor)
{
    ModelRows rows = model_share(model, world.rank, world.size);
    for (int i = 0; i < rows.count; i++)
        for (int k = rows.offsets[i]; k < rows.offsets[i + 1]; k++)
            rows.values[k] *= rows.columns[k] == rows.first + i ? factor : 1;
    saamg_matrix *matrix;
    CHECK(saamg_matrix_create(world.context, rows.count, model->block, &matrix));
    CHECK(saamg_matrix_set_csr(matrix, 0, rows.offsets, rows.columns, rows.values));
    if (has_coordinates)
        CHECK(saamg_matrix_set_coordinates(matrix, model->dim,
                                           model->xyz + (int64_t)rows.first_node * model->dim));
    model_rows_free(&rows);
    return matrix;
}

static void check_choice(Model model, bool has_coordinates, const char *method)
{
    check_label("%s of %d unknowns", model.name, model.unknowns);
    saamg_matrix *matrix = matrix_of(&model, has_coordinates, 1);
    saamg_solver *solver = team_solver(&world, matrix, "");
    assert_string_equal(word_of(solver, "method"), method);
    CHECK(saamg_solver_update(solver, SAAMG_REFRESH));
    assert_string_equal(word_of(solver, "method"), method);
    saamg_solver_destroy(solver);
    saamg_matrix_destroy(matrix);
    model_free(&model);
}

TEST(auto_takes_the_cheaper_method)
{
    check_choice(model_lbeam(1500), true, "direct");
    check_choice(model_beam2d(10000), true, "direct");
    check_choice(model_lbeam(10000), true, "amg");
    check_choice(model_lbeam(10000), false, "direct");
    check_choice(model_poisson(30000), false, "amg");
}

/* Some elements of the last model are so stiff that its doubtful pivots use up their allowance. */
TEST(a_floating_body_has_its_rigid_motions_free)
{
    Model models[] = {model_beam2d(20000), model_dam(5000), model_lbeam(5000), model_frame(5000),
                      model_lbeam(10000)};
    for (int element = 0; element < models[4].elements; element += 13)
        models[4].young[element] *= 1e6;
    for (int m = 0; m < LENGTH(models); m++) {
        check_label("%s", models[m].name);
        memset(models[m].fixed, 0, models[m].unknowns * sizeof(bool));
        saamg_matrix *matrix = matrix_of(&models[m], true, 1);
        SCOPED Pool pool = {matrix->system.comm->env};
        const System *system = &matrix->system;
        LevelMatrix like = {.precision = DOUBLE, system, system->matrix}, *level;
        DirectPlan plan = {0};
        Direct c;
        CHECK(backend_open_cpu(&like.backend, &pool, system->comm, &(Options){0}));
        CHECK(like.backend->ops->level(&pool, like, &level));
        CHECK(level->ops->invert(level));
        CHECK(direct_create(&c, &pool, &plan, &pool, level, &(Options){0}, &(Statistics){0}));
        CHECK_EQUAL(team_sum(&world, c.pivots.free_modes), 3 * (models[m].dim - 1));
        CHECK_EQUAL(c.pivots.indefinite_at, -1);
        pool_release(&pool);
        saamg_matrix_destroy(matrix);
        model_free(&models[m]);
    }
}

static void check_refusal(int status, double diagonal_factor, const char *settings)
{
    Model model = model_lbeam(1500);
    saamg_matrix *matrix = matrix_of(&model, true, diagonal_factor);
    saamg_options *options = team_options(&world, settings);
    saamg_solver *solver;
    CHECK_REFUSED(status, saamg_solver_create(matrix, options, &solver));
    saamg_options_destroy(options);
    saamg_matrix_destroy(matrix);
    model_free(&model);
}

TEST(what_cannot_be_factored_is_refused)
{
    check_refusal(SAAMG_ERROR_INDEFINITE, 0.99, "method=direct");
    if (!HAVE_METIS)
        check_refusal(SAAMG_ERROR_UNAVAILABLE, 1, "ordering=metis");
    pages_of_memory = 1;
    check_refusal(SAAMG_ERROR_MEMORY, 1, "method=direct");
    pages_of_memory = 0;
    CHECK_MESSAGE("factor would take");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_factor_agrees_with_a_dense_solve),
        cmocka_unit_test(the_orderings_keep_the_fill_low),
        cmocka_unit_test(motions_are_judged_by_their_energy),
        cmocka_unit_test(models_are_solved_in_one_iteration),
        cmocka_unit_test(an_update_factors_the_new_values),
        cmocka_unit_test(auto_takes_the_cheaper_method),
        cmocka_unit_test(a_floating_body_has_its_rigid_motions_free),
        cmocka_unit_test(what_cannot_be_factored_is_refused),
    };
    return harness_run(argc, argv, tests, LENGTH(tests));
}
