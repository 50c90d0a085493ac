/* OK always means right: random small models with penalties, units and scalings, by every method,
 * against a dense solve in long double. TRIALS in the environment runs more of them. */
// ranks: 1 2
// wraps: cost_of_factoring
#include "policy/cost.h"
#include "support/dense.h"
#include "support/harness.h"
#include "support/prng.h"
#include "support/reference.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TRIALS = 400, CASES = 4 };

typedef struct Trial {
    Prng prng;
    Model model;
    Dense dense;
    double deflection; /* about that of the load, for settlements and gaps to compete with */
    double tie;        /* the stiffest, over the diagonal */
} Trial;

static double power_of_ten(Trial *t, double low, double high)
{
    return pow(10, prng_uniform(&t->prng, low, high));
}

static Model random_model(Trial *t)
{
    int length = 3 + prng_below(&t->prng, 10);
    double slenderness = power_of_ten(t, -0.3, 0.5);
    switch (prng_below(&t->prng, 4)) {
    case 0:
        return model_box((const int[]){length, 1, 2}, (double[]){length * slenderness, 1, 2}, 0.3);
    case 1:
        return model_frame(40 + 12 * length);
    case 2:
        return model_plane_frame(40 + 10 * length);
    default:
        return model_poisson(15 * length);
    }
}

static void choose_units(Trial *t)
{
    Model *model = &t->model;
    double length = power_of_ten(t, -3, 3), modulus = power_of_ten(t, -12, 3);
    double force = power_of_ten(t, -10, 10);
    for (int k = 0; k < model->nodes * model->dim; k++)
        model->xyz[k] *= length;
    for (int k = 0; k < model->elements; k++)
        model->young[k] *= modulus;
    for (int k = 0; k < model->unknowns; k++)
        model->load[k] *= force;
    model->radius *= length;
}

static double diagonal_of(const Trial *t, int row)
{
    return t->dense.k[row * t->dense.order + row];
}

static void find_deflection(Trial *t)
{
    Dense held = dense_create(&t->model);
    for (int row = 0; row < held.order; row++)
        if (t->model.fixed[row])
            dense_zero_row(&held, row);
    double *u = dense_solve(&held);
    for (int row = 0; row < held.order; row++)
        if (row % t->model.block < t->model.dim)
            t->deflection = fmax(t->deflection, fabs(u[row]));
    free(u);
    dense_free(&held);
}

static double random_gap(Trial *t)
{
    return prng_below(&t->prng, 4) ? t->deflection * power_of_ten(t, -3, 2) : 0;
}

/* Ties join translations of up to three nodes, or of one node as an inclined support does. */
static void add_ties(Trial *t)
{
    const Model *model = &t->model;
    int ties = prng_below(&t->prng, 3) ? 1 + prng_below(&t->prng, 8) : 0, b = model->block;
    int *node = prng_permutation(&t->prng, model->nodes), translations = b == 1 ? 1 : model->dim;
    double stiffness = diagonal_of(t, node[0] * b), gap = random_gap(t);
    t->tie = ties ? power_of_ten(t, 0, prng_below(&t->prng, 4) ? 13 : 30) : 0;
    for (int k = 0; k < ties; k++) {
        int unknown[3], c = prng_below(&t->prng, translations), kind = prng_below(&t->prng, 3);
        double share = kind == 0 ? 1 : prng_uniform(&t->prng, 0.1, 0.9);
        bool is_inclined = kind == 2 && b > 1;
        for (int p = 0; p < 3; p++)
            unknown[p] = is_inclined ? node[k % model->nodes] * b + (c + p) % translations
                                     : node[(2 * k + p) % model->nodes] * b + c;
        dense_add_penalty(&t->dense, t->tie * stiffness, is_inclined ? 2 : 3, unknown,
                          (double[]){1, -share, share - 1}, gap * prng_uniform(&t->prng, 0.5, 1));
    }
    free(node);
}

static void add_supports(Trial *t)
{
    const Model *model = &t->model;
    double penalty = power_of_ten(t, 0, prng_below(&t->prng, 2) ? 10 : 30), gap = random_gap(t);
    bool are_zeroed = prng_below(&t->prng, 4) == 0;
    for (int row = 0; row < model->unknowns; row++)
        if (model->fixed[row] && are_zeroed)
            dense_zero_row(&t->dense, row);
        else if (model->fixed[row])
            dense_add_penalty(&t->dense, penalty * diagonal_of(t, row), 1, &row, (double[]){1},
                              row % model->block == 0 ? gap : 0);
}

/* A unit diagonal leaves no trace of a tie that has swallowed all of the structure's digits. */
static void scale_rows(Trial *t)
{
    int kind = prng_below(&t->prng, 5);
    double *s = must_alloc(t->dense.order, sizeof *s), spread = prng_uniform(&t->prng, 0, 4);
    for (int row = 0; row < t->dense.order; row++)
        s[row] = kind == 0                    ? power_of_ten(t, -spread, spread)
                 : kind == 1 && t->tie < 1e12 ? 1 / sqrt(diagonal_of(t, row))
                                              : 1;
    dense_scale(&t->dense, s);
    free(s);
}

static int apply_dense(void *data, const double *x, double *y)
{
    const Dense *dense = data;
    double *whole = dense_gather(dense, x);
    for (int k = 0; k < dense->count; k++)
        y[k] = reference_dot(dense->order, &dense->k[(dense->first + k) * dense->order], whole);
    free(whole);
    return 0;
}

static saamg_matrix *callback_matrix(Trial *t)
{
    Dense *dense = &t->dense;
    double *diagonal = must_alloc(dense->count, sizeof *diagonal);
    saamg_matrix *matrix;
    for (int k = 0; k < dense->count; k++)
        diagonal[k] = diagonal_of(t, dense->first + k);
    CHECK(saamg_matrix_create(world.context, dense->count, t->model.block, &matrix));
    CHECK(saamg_matrix_set_operator(matrix, apply_dense, dense, diagonal));
    free(diagonal);
    return matrix;
}

#define SMALL_LEVELS "method=amg coarse_size=12 "

static const struct {
    const char *settings;
    int cases;
    bool is_callback, is_sturdy; /* the second must solve all that doubles easily allow */
} ways[] = {
    {"", 1, .is_sturdy = true},
    {"coarse_size=12 threads=2", 1, .is_sturdy = true},
    {SMALL_LEVELS, 1},
    {SMALL_LEVELS "precision=double smoother=chebyshev", 1},
    {SMALL_LEVELS, CASES},
    {SMALL_LEVELS "first_guess=given", 1},
    {"method=jacobi", 1},
    {"method=jacobi first_guess=given", CASES},
    {"method=relaxation", 1},
    {"", 1, .is_callback = true},
    {SMALL_LEVELS "backend=opencl", 1}, /* seldom, for its time */
};

static bool is_reluctant; /* to factor, as for a large solid */

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
__typeof__(cost_of_factoring) __real_cost_of_factoring, __wrap_cost_of_factoring;
double __wrap_cost_of_factoring(const Workload *work, FactorSize size)
{
    return is_reluctant ? 1e9 : __real_cost_of_factoring(work, size);
}
// NOLINTEND(bugprone-reserved-identifier)

/* The load cases are multiples of one. A guess is the answer with a smooth error of a percent. */
static int count_solved(Trial *t, saamg_solver *solver, int cases, const double *exact)
{
    const Dense *dense = &t->dense;
    double *f = must_alloc(cases * dense->count, sizeof *f);
    double *u = must_alloc(cases * dense->count, sizeof *u);
    int solved = 0;
    for (int c = 0; c < cases; c++)
        for (int k = 0; k < dense->count; k++) {
            double guess = exact[dense->first + k] * (1 + 0.01 * (dense->first + k) / dense->order);
            f[c * dense->count + k] = ldexp(dense->f[dense->first + k], c);
            u[c * dense->count + k] = isfinite(guess) ? ldexp(guess, c) : 0;
        }
    saamg_solver_solve_cases(solver, cases, f, u);
    for (int c = 0; c < figure_of(solver, "cases"); c++) {
        if (figure_at(saamg_solver_statistics(solver), "case_converged", c) == 0)
            continue;
        for (int k = 0; k < dense->count; k++)
            u[c * dense->count + k] = ldexp(u[c * dense->count + k], -c);
        CHECK_AT_MOST(dense_error(dense, &u[c * dense->count], exact), 1e-4);
        solved++;
    }
    free(u);
    free(f);
    return solved;
}

static bool solves(Trial *t, saamg_matrix *matrix, const char *settings, int cases,
                   const double *exact)
{
    saamg_options *options = team_options(&world, settings);
    saamg_solver *solver;
    bool is_solved = saamg_solver_create(matrix, options, &solver) == SAAMG_OK &&
                     count_solved(t, solver, cases, exact) == cases;
    saamg_solver_destroy(solver);
    saamg_options_destroy(options);
    return is_solved;
}

/* Whatever a factor solves, auto does too, though it starts with multigrid. */
static void check_last_resort(Trial *t, saamg_matrix *matrix, const double *exact)
{
    if (!solves(t, matrix, "method=direct", 1, exact))
        return;
    is_reluctant = true;
    CHECK(solves(t, matrix, "coarse_size=12", 1, exact) ? SAAMG_OK : SAAMG_NOT_CONVERGED);
    is_reluctant = false;
}

static bool run_trial(int seed)
{
    Trial t = {{seed}};
    int way = BACKENDS > 1 && seed % 40 == 0 ? LENGTH(ways) - 1 : seed % (LENGTH(ways) - 1);
    t.model = random_model(&t);
    choose_units(&t);
    t.dense = dense_create(&t.model);
    find_deflection(&t);
    add_ties(&t);
    add_supports(&t);
    scale_rows(&t);
    check_label("seed %d: %s with ties of %.0e and \"%s\"", seed, t.model.name, t.tie,
                ways[way].settings);

    double *exact = dense_solve(&t.dense);
    saamg_matrix *matrix = ways[way].is_callback ? callback_matrix(&t) : NULL;
    if (!matrix)
        dense_give(&t.dense, true, &matrix);
    bool is_solved = solves(&t, matrix, ways[way].settings, ways[way].cases, exact);
    if (ways[way].is_sturdy && t.tie <= 1e6)
        CHECK(is_solved ? SAAMG_OK : SAAMG_NOT_CONVERGED);
    if (!ways[way].is_callback && t.tie > 1e6)
        check_last_resort(&t, matrix, exact);
    saamg_matrix_destroy(matrix);
    free(exact);
    dense_free(&t.dense);
    model_free(&t.model);
    return is_solved;
}

TEST(success_means_a_right_answer)
{
    const char *asked = getenv("TRIALS");
    int trials = asked ? (int)strtol(asked, NULL, 10) : TRIALS, solved = 0;
    for (int seed = 0; seed < trials; seed++)
        solved += run_trial(seed);
    print_message("%d of %d solved\n", solved, trials);
    CHECK_AT_LEAST(solved, 0.6 * trials);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(success_means_a_right_answer)};
    return harness_run(argc, argv, tests, LENGTH(tests));
}
