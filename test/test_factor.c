/* Orderings, and the three sparse factors against dense answers. */
// ranks: 1
#include "base/options.h"
#include "direct/ordering.h"
#include "direct/pivoted.h"
#include "direct/substitution.h"
#include "support/harness.h"
#include "support/prng.h"
#include "support/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Nets ---- */

/* Nodes joined by springs. The couplings begin with the diagonal. */
typedef struct Net {
    int nodes, count;
    Coupling *coupling;
    double (*xyz)[3]; /* all zero unless it is a grid */
} Net;

static Net net_of(int nodes, int most_joins)
{
    Net net = {nodes, nodes, must_alloc(nodes + most_joins, sizeof(Coupling)),
               must_alloc(nodes, sizeof *net.xyz)};
    for (int i = 0; i < nodes; i++)
        net.coupling[i] = (Coupling){i, i};
    return net;
}

static void net_free(Net net)
{
    free(net.coupling), free(net.xyz);
}

/* It has room for as many more nodes as it has, each joined to three. */
static Net grid(int side, int layers)
{
    int nodes = side * side * layers, steps[] = {1, side, side * side},
        ends[] = {side, side, layers};
    Net net = net_of(2 * nodes, 6 * nodes);
    net.nodes = net.count = nodes;
    for (int i = 0; i < nodes; i++)
        for (int c = 0; c < 3; c++) {
            int place = i / steps[c] % ends[c];
            net.xyz[i][c] = place;
            if (place > 0)
                net.coupling[net.count++] = (Coupling){i, i - steps[c]};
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

/* ---- A net's matrix, for the library ---- */

typedef struct Bench {
    Env env;
    Comm comm;
    Pool pool;
} Bench;

#define BENCH(name, thread_count)                                                                  \
    __attribute__((cleanup(bench_release))) Bench name = {                                         \
        {.threads = (thread_count)}, {&(name).env, .size = 1, .threads = 1}, {&(name).env}}

static void bench_release(Bench *bench)
{
    pool_release(&bench->pool);
    CHECK_EQUAL(bench->env.host_bytes, 0);
}

static Elimination eliminate(Bench *bench, const Net *net, int block, int ordering)
{
    Bsr graph;
    Elimination e;
    CHECK(graph_of_couplings(&graph, &bench->pool, net->nodes, net->count, net->coupling));
    CHECK(ordering_choose(&e, &bench->pool, &bench->comm, &graph, block, (Points){3, *net->xyz},
                          ordering));
    return e;
}

static Supernodes analyse(Bench *bench, const Net *net, int block, int ordering)
{
    Elimination e = eliminate(bench, net, block, ordering);
    Supernodes pattern;
    CHECK(supernodes_create(&pattern, &bench->pool, &e, net->count));
    CHECK(supernodes_complete(&pattern, &bench->pool, net->count, net->coupling));
    return pattern;
}

static Entries entries_of(Bench *bench, const Net *net, int64_t b, const double *a, saamg_kind kind)
{
    int64_t n = net->nodes * b;
    double *reference = pool_alloc(&bench->pool, n, sizeof *a);
    double *own = pool_alloc(&bench->pool, net->count * b * b, sizeof *a);
    double *mirror = pool_alloc(&bench->pool, net->count * b * b, sizeof *a);
    for (int64_t i = 0; i < n; i++)
        reference[i] = a[i * n + i];
    for (int64_t at = 0; at < net->count * b * b; at++) {
        Coupling c = net->coupling[at / (b * b)];
        int64_t i = c.row * b + at / b % b, j = c.column * b + at % b;
        own[at] = a[i * n + j], mirror[at] = a[j * n + i];
    }
    return (Entries){kind, net->coupling, {own, kind == SAAMG_GENERAL ? mirror : own}, reference};
}

static Factor factor_of(Bench *bench, const Supernodes *pattern, const Entries *a, Isa isa,
                        Precision precision)
{
    Factor f;
    int64_t before = bench->env.host_peak = bench->env.host_bytes;
    double foreseen = factor_bytes(pattern, a->kind, precision, bench->env.threads);
    CHECK(factor_create(&f, &bench->pool, pattern, a,
                        (FactorSettings){&bench->comm, isa_available(isa), precision}));
    CHECK_AT_MOST(bench->env.host_peak - before, foreseen);
    CHECK_AT_LEAST(bench->env.host_peak - before, 0.97 * foreseen);
    return f;
}

/* Column c of a wide solve has the load times c + 1. Returns the largest error in any, over the
 * largest entry of `exact`. */
static double solve_error(Bench *bench, const Factor *f, int columns, const double *load,
                          const double *exact)
{
    int n = f->pattern->nodes * f->pattern->block;
    double *x = pool_alloc(&bench->pool, 2 * n * columns, sizeof *x), error = 0;
    for (int k = 0; k < n * columns; k++)
        x[k] = load[k / columns] * (k % columns + 1);
    factor_solve(f, columns, x, x + n * columns);
    for (int k = 0; k < n * columns; k++) {
        double distance = fabs(x[k] / (k % columns + 1) - exact[k / columns]);
        error = isnan(distance) ? INFINITY : fmax(error, distance);
    }
    return error / reference_largest(n, exact);
}

/* ---- Orderings ---- */

enum { LAST_ORDERING = HAVE_METIS ? ORDERING_METIS : ORDERING_COORDINATES };

static Elimination counts_of(const Net *net, int block, int ordering, int threads)
{
    BENCH(bench, threads);
    Elimination e = eliminate(&bench, net, block, ordering);
    return (Elimination){.entries = e.entries, .flops = e.flops};
}

/* As a band, the factor of this grid would have 100 entries a node. */
TEST(the_orderings_keep_the_fill_low)
{
    Net nets[] = {grid(100, 1), fan(20000), tangle(40, 1, 1)};
    for (int ordering = ORDERING_AUTO; ordering <= LAST_ORDERING; ordering++)
        CHECK_AT_MOST(counts_of(&nets[0], 1, ordering, 1).entries, 22 * 100 * 100);
    CHECK_EQUAL(counts_of(&nets[1], 1, ORDERING_AUTO, 1).entries, 3 * 20000 - 3);
    CHECK_AT_MOST(counts_of(&nets[1], 1, ORDERING_COORDINATES, 1).entries, 4 * 20000);
    CHECK_EQUAL(counts_of(&nets[2], 1, ORDERING_AUTO, 1).entries, 20 * 41);
    for (int k = 0; k < LENGTH(nets); k++)
        net_free(nets[k]);
}

TEST(a_solid_is_dissected_in_any_pose_and_units)
{
    Net net = grid(24, 24);
    double unhelped = counts_of(&net, 3, ORDERING_MINIMUM_DEGREE, 1).flops;
    double upright = counts_of(&net, 3, ORDERING_AUTO, 1).flops;
    CHECK_AT_MOST(upright, 0.5 * unhelped);
    CHECK_EQUAL(counts_of(&net, 3, ORDERING_COORDINATES, 3).flops, upright);
    for (int i = 0; i < net.nodes; i++)
        for (int c = 0; c < 2; c++) {
            double *p = &net.xyz[i][c], x = p[0], y = p[1];
            p[0] = 1e100 * (0.8 * x - 0.6 * y), p[1] = (c ? 1e100 : 1) * (0.6 * x + 0.8 * y);
        }
    CHECK_AT_MOST(counts_of(&net, 3, ORDERING_AUTO, 2).flops, 0.6 * unhelped);

    Prng prng = {1};
    for (int i = 0; i < 3 * net.nodes; i++)
        net.xyz[i / 3][i % 3] = prng_uniform(&prng, 0, 1);
    CHECK_AT_MOST(counts_of(&net, 3, ORDERING_AUTO, 2).flops, unhelped);
    net_free(net);
}

/* ---- Definite matrices ---- */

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

static void check_definite(const Net *net, int b)
{
    Prng prng = {1};
    int n = net->nodes * b;
    double *a = stiffness_of(net, b, 0.1), *load = prng_vector(&prng, n);
    double *exact = reference_solve_dense(n, a, load), energy = reference_dot(n, load, exact);
    for (int ordering = ORDERING_MINIMUM_DEGREE; ordering <= LAST_ORDERING; ordering++) {
        BENCH(bench, 1);
        Supernodes pattern = analyse(&bench, net, b, ordering);
        Entries entries = entries_of(&bench, net, b, a, SAAMG_DEFINITE);
        for (int k = 0; k < 2 * ISA_AVX512; k++) {
            Isa isa = ISA_BASELINE + k / 2;
            double tolerance = k % 2 ? 1e-11 : 1e-2;
            check_label("%d nodes of %d, ordering %d, kernels %d", net->nodes, b, ordering, k);
            Factor f = factor_of(&bench, &pattern, &entries, isa, k % 2 ? DOUBLE : SINGLE);
            CHECK_EQUAL(f.needs_double, false);
            CHECK_EQUAL(f.pivots.free_modes, 0);
            CHECK_AT_MOST(solve_error(&bench, &f, 1, load, exact), tolerance);
            CHECK_AT_MOST(solve_error(&bench, &f, SOLVE_WIDTH, load, exact), tolerance);
            if (k == ordering)
                CHECK_NEAR(energy_by_inverse(&bench.pool, &f, load), energy, tolerance * energy);
        }
    }
    free(a), free(load), free(exact);
}

TEST(the_cholesky_factor_agrees_with_a_dense_solve)
{
    const int blocks[] = {1, 2, 3, 6, 7};
    Net nets[] = {net_of(1, 0), net_of(9, 0),       grid(8, 1),      grid(5, 4),
                  fan(130),     tangle(70, 3, 0.1), tangle(40, 1, 1)};
    for (int k = 0; k < LENGTH(nets); k++) {
        for (int j = 0; j < LENGTH(blocks); j++)
            check_definite(&nets[k], blocks[j]);
        net_free(nets[k]);
    }
}

/* Frees the net. Only the verdicts last. */
static Factor verdicts_on(Net net, int b, double ground, Precision precision)
{
    BENCH(bench, 2);
    Supernodes pattern = analyse(&bench, &net, b, ORDERING_AUTO);
    double *a = stiffness_of(&net, b, ground);
    Entries entries = entries_of(&bench, &net, b, a, SAAMG_DEFINITE);
    Factor f = factor_of(&bench, &pattern, &entries, ISA_AUTO, precision);
    free(a), net_free(net);
    return (Factor){.pivots = f.pivots, .needs_double = f.needs_double};
}

static Pivots pivots_of(Net net, int b, double ground)
{
    return verdicts_on(net, b, ground, DOUBLE).pivots;
}

TEST(motions_are_judged_by_their_energy)
{
    for (int b = 1; b <= 3; b++) {
        check_label("blocks of %d", b);
        Pivots loose = pivots_of(tangle(200, 5, 0.1), b, 0);
        CHECK_EQUAL(loose.free_modes, 5);
        CHECK_EQUAL(loose.indefinite_at, -1);
        CHECK_EQUAL(pivots_of(grid(15, 1), b, 1e-11).free_modes, 0);
        CHECK_EQUAL(pivots_of(grid(15, 1), b, -1e-8).indefinite_at, -1);
        CHECK_AT_LEAST(pivots_of(grid(15, 1), b, -1e-4).indefinite_at, 0);
    }
    Pivots placeholders = pivots_of(net_of(4, 0), 1, 0);
    CHECK_EQUAL(placeholders.free_modes, 0);
    CHECK_EQUAL(placeholders.indefinite_at, -1);
}

TEST(floats_give_up_on_a_soft_motion)
{
    CHECK_EQUAL(verdicts_on(grid(15, 1), 3, 1e-3, SINGLE).needs_double, false);
    CHECK_EQUAL(verdicts_on(grid(15, 1), 3, 1e-7, SINGLE).needs_double, true);
    CHECK_EQUAL(verdicts_on(grid(15, 1), 3, -0.5, SINGLE).needs_double, true);
    CHECK_EQUAL(verdicts_on(tangle(200, 5, 0.1), 2, 0, SINGLE).needs_double, true);
}

/* ---- Indefinite and general matrices ---- */

typedef struct Verdict {
    int negative, perturbed, free_modes;
    double backward_error;
} Verdict;

static Supernodes analyse_deferred(Bench *bench, const Net *net, int b, const double *a,
                                   int ordering)
{
    int64_t n = (int64_t)net->nodes * b;
    int32_t *has_zero;
    Bsr graph;
    Supernodes pattern;
    Elimination e = eliminate(bench, net, b, ordering);
    CHECK(NEW_ZEROED(&bench->pool, has_zero, net->nodes));
    for (int64_t i = 0; i < n; i++)
        has_zero[i / b] |= a[i * n + i] == 0;
    CHECK(graph_of_couplings(&graph, &bench->pool, net->nodes, net->count, net->coupling));
    CHECK(pivoted_defer(&e, &bench->pool, &graph, b, has_zero));
    CHECK(supernodes_create(&pattern, &bench->pool, &e, net->count));
    CHECK(supernodes_complete(&pattern, &bench->pool, net->count, net->coupling));
    return pattern;
}

/* Iterative refinement from x = 0. Returns the largest share of a row's terms that is left. */
static double refine(const Factor *factor, Equilibration scale, int n, const double *a,
                     const double *f, double *x)
{
    enum { STEPS = 6 };
    double *r = must_alloc(2 * n, sizeof *r), error = 0;
    memcpy(r, f, (size_t)n * sizeof *r);
    for (int step = 0; step < STEPS; step++) {
        pivoted_solve(factor, scale, r, r + n);
        for (int i = 0; i < n; i++)
            x[i] += r[i];
        error = 0;
        for (int i = 0; i < n; i++) {
            double size = fabs(f[i]);
            for (int j = 0; j < n; j++)
                size += fabs(a[i * n + j] * x[j]);
            r[i] = f[i] - reference_dot(n, a + i * n, x);
            error = fmax(error, fabs(r[i]) / size);
        }
    }
    free(r);
    return error;
}

/* The library gets the system in other units: the rows and columns that have a diagonal entry are
 * multiplied by `unit`. Its answer is checked against a dense one, unless `tolerance` is infinite.
 */
static Verdict solve_pivoted(const Net *net, int b, const double *a, saamg_kind kind, int ordering,
                             double unit, double tolerance)
{
    BENCH(bench, 2);
    Prng prng = {2};
    int n = net->nodes * b;
    double *load = prng_vector(&prng, n), *x = must_alloc(n, sizeof *x);
    double *units = pool_alloc(&bench.pool, n, sizeof *x),
           *f = pool_alloc(&bench.pool, n, sizeof *x);
    double *scaled = pool_alloc(&bench.pool, n * n, sizeof *a);
    for (int i = 0; i < n; i++) {
        units[i] = a[i * n + i] == 0 ? 1 : unit;
        f[i] = units[i] * load[i];
    }
    for (int at = 0; at < n * n; at++)
        scaled[at] = a[at] * (units[at / n] * units[at % n]);
    Entries entries = entries_of(&bench, net, b, scaled, kind);
    Supernodes pattern = analyse_deferred(&bench, net, b, scaled, ordering);
    Factor factor;
    Equilibration scale;
    Isa isa = isa_available(ISA_BASELINE + ordering % ISA_AVX512);
    CHECK(pivoted_create(&factor, &scale, &bench.pool, &pattern, &entries,
                         (FactorSettings){&bench.comm, isa, DOUBLE}));
    Verdict verdict = {factor.negative, factor.perturbed, factor.pivots.free_modes,
                       refine(&factor, scale, n, scaled, f, x)};
    for (int i = 0; i < n; i++)
        x[i] *= units[i];
    if (isfinite(tolerance)) {
        double *exact = reference_solve_dense(n, a, load);
        CHECK_AT_MOST(verdict.backward_error, 2e-15);
        CHECK_AT_MOST(reference_distance(n, x, exact), tolerance * reference_largest(n, exact));
        free(exact);
    }
    free(load), free(x);
    return verdict;
}

/* A grid's Laplacian between fixed ends has the eigenvalues Σ 2 − 2 cos(π k / (side + 1)). At a
 * shift of 6 it would have no diagonal left. */
TEST(a_shifted_laplacian_has_its_known_inertia)
{
    enum { SIDE = 8, N = SIDE * SIDE * SIDE };
    const double shifts[] = {0.1, 1, 4.3, 5.999, 9.2, 13};
    Net net = grid(SIDE, SIDE);
    double *a = must_alloc(N * N, sizeof *a);
    for (int k = 0; k < LENGTH(shifts); k++) {
        int below = 0;
        for (int i = 0; i < N; i++) {
            double eigenvalue = 0;
            for (int c = 0; c < 3; c++)
                eigenvalue += 2 - 2 * cos(M_PI * (net.xyz[i][c] + 1) / (SIDE + 1));
            below += eigenvalue < shifts[k];
        }
        for (const Coupling *c = net.coupling; c < net.coupling + net.count; c++)
            a[c->row * N + c->column] = a[c->column * N + c->row] =
                c->row == c->column ? 6 - shifts[k] : -1;
        for (int ordering = ORDERING_MINIMUM_DEGREE; ordering <= LAST_ORDERING; ordering++) {
            check_label("shift %g, ordering %d", shifts[k], ordering);
            CHECK_EQUAL(solve_pivoted(&net, 1, a, SAAMG_INDEFINITE, ordering, 1, 1e-10).negative,
                        below);
        }
    }
    free(a), net_free(net);
}

/* [K Cᵀ; C 0], where each new node ties three of the grid's. Without ground, only C holds the body.
 */
static double *saddle_point(Net *net, int64_t b, int ties, double ground)
{
    Prng prng = {3};
    int64_t free_count = net->nodes * b, n = free_count + ties * b;
    double *k = stiffness_of(net, (int)b, ground), *a = must_alloc(n * n, sizeof *a);
    for (int64_t at = 0; at < free_count * free_count; at++)
        a[at / free_count * n + at % free_count] = k[at];
    for (int tie = 0, nodes = net->nodes; tie < ties; tie++) {
        int own = net->nodes++, tied[] = {tie, ties + tie, nodes - 1 - tie % 7};
        net->coupling[net->count++] = (Coupling){own, own};
        for (int t = 0; t < LENGTH(tied); t++) {
            net->coupling[net->count++] = (Coupling){own, tied[t]};
            for (int64_t at = 0; at < b * b; at++) {
                int64_t i = own * b + at / b, j = tied[t] * b + at % b;
                a[i * n + j] = a[j * n + i] = prng_uniform(&prng, -1, 1);
            }
        }
    }
    free(k);
    return a;
}

/* A copy with its upper triangle halved. */
static double *skew(int64_t n, const double *symmetric)
{
    double *a = must_copy(symmetric, (size_t)(n * n), sizeof *a);
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = i + 1; j < n; j++)
            a[i * n + j] /= 2;
    return a;
}

TEST(a_saddle_point_has_a_negative_eigenvalue_for_each_constraint)
{
    const double units[] = {1, 1e9, 1e-9};
    for (int k = 0; k < 18; k++) {
        int b = k % 2 ? 3 : 1, ties = k / 2 % 3 ? 40 : 1;
        Net net = grid(b == 1 ? 8 : 5, 5);
        double *a = saddle_point(&net, b, ties, k % 6 >= 4 ? 0.1 : 0);
        double *skewed = skew(net.nodes * b, a);
        double unit = units[k / 6];
        for (int ordering = ORDERING_MINIMUM_DEGREE; ordering <= LAST_ORDERING; ordering++) {
            check_label("case %d, ordering %d", k, ordering);
            Verdict verdict = solve_pivoted(&net, b, a, SAAMG_INDEFINITE, ordering, unit, 1e-9);
            CHECK_EQUAL(verdict.negative, ties * b);
            solve_pivoted(&net, b, skewed, SAAMG_GENERAL, ordering, unit, 1e-9);
        }
        free(a), free(skewed), net_free(net);
    }
}

/* Random entries on the net, with no diagonal if `is_hollow`. */
static double *random_matrix(const Net *net, int64_t b, saamg_kind kind, bool is_hollow)
{
    Prng prng = {4};
    int64_t n = net->nodes * b;
    double *a = must_alloc(n * n, sizeof *a);
    for (int64_t at = 0; at < net->count * b * b; at++) {
        Coupling c = net->coupling[at / (b * b)];
        int64_t i = c.row * b + at / b % b, j = c.column * b + at % b;
        a[i * n + j] = is_hollow && i == j ? 0 : prng_uniform(&prng, -1, 1);
        a[j * n + i] = kind == SAAMG_GENERAL && i != j ? prng_uniform(&prng, -1, 1) : a[i * n + j];
    }
    return a;
}

TEST(pivoting_solves_random_matrices)
{
    const int blocks[] = {1, 3, 6};
    Net nets[] = {tangle(2, 1, 1), grid(8, 1), grid(4, 4), tangle(72, 3, 0.3), tangle(40, 1, 1)};
    for (int k = 0; k < LENGTH(nets); k++) {
        for (int j = 0; j < 4 * LENGTH(blocks); j++) {
            saamg_kind kind = j % 2 ? SAAMG_GENERAL : SAAMG_INDEFINITE;
            double *a = random_matrix(&nets[k], blocks[j / 4], kind, j / 2 % 2);
            check_label("net %d, case %d", k, j);
            solve_pivoted(&nets[k], blocks[j / 4], a, kind, (j + k) % (LAST_ORDERING + 1), 1, 1e-9);
            free(a);
        }
        net_free(nets[k]);
    }
}

/* [0 G; Gᵀ 0] on a grid coloured as a chessboard. No order gives its first panels a pivot. */
TEST(refinement_makes_up_for_perturbed_pivots)
{
    enum { SIDE = 6, BLOCK = 6, N = SIDE * SIDE * BLOCK };
    Net net = grid(SIDE, 1);
    double *a = random_matrix(&net, BLOCK, SAAMG_INDEFINITE, true);
    for (int i = 0; i < N; i++)
        memset(a + i * N + i / BLOCK * BLOCK, 0, BLOCK * sizeof *a);
    for (saamg_kind kind = SAAMG_INDEFINITE; kind <= SAAMG_GENERAL; kind++) {
        Verdict verdict = solve_pivoted(&net, BLOCK, a, kind, ORDERING_AUTO, 1, 1e-9);
        CHECK_AT_LEAST(verdict.perturbed, 1);
        CHECK_EQUAL(verdict.free_modes, 0);
        if (kind == SAAMG_INDEFINITE)
            CHECK_EQUAL(2 * verdict.negative, N);
    }
    free(a), net_free(net);
}

TEST(a_singular_matrix_shows_its_free_mode)
{
    Net net = grid(10, 1);
    double *a = stiffness_of(&net, 2, 0);
    for (saamg_kind kind = SAAMG_INDEFINITE; kind <= SAAMG_GENERAL; kind++) {
        Verdict verdict = solve_pivoted(&net, 2, a, kind, ORDERING_AUTO, 1, INFINITY);
        CHECK_EQUAL(verdict.free_modes, 1);
    }
    free(a), net_free(net);
}

/* ---- Threads ---- */

/* The first of its panels are tall enough to have two slices. */
static double *solve_on_threads(const Net *net, const double *a, saamg_kind kind, int threads)
{
    enum { BLOCK = 12 };
    BENCH(bench, threads);
    Prng prng = {5};
    int n = net->nodes * BLOCK;
    double *load = prng_vector(&prng, n), *x = must_copy(load, n, sizeof *x);
    Supernodes pattern = analyse(&bench, net, BLOCK, ORDERING_AUTO);
    Entries entries = entries_of(&bench, net, BLOCK, a, kind);
    Factor f = factor_of(&bench, &pattern, &entries, ISA_AUTO, DOUBLE);
    CHECK_AT_LEAST(pattern.tallest * BLOCK, 8 * WIDEST_PANEL);
    factor_solve(&f, 1, x, pool_alloc(&bench.pool, n, sizeof *x));
    for (int64_t i = 0; i < n; i++)
        CHECK_NEAR(reference_dot(n, a + i * n, x), load[i], 1e-10);
    CHECK_AT_MOST(solve_error(&bench, &f, SOLVE_WIDTH, load, x), 1e-10);
    free(load);
    return x;
}

TEST(any_number_of_threads_gives_the_same_bits)
{
    Net net = tangle(140, 1, 0.6);
    double *symmetric = stiffness_of(&net, 12, 0.1), *skewed = skew(net.nodes * 12, symmetric);
    for (saamg_kind kind = SAAMG_DEFINITE; kind <= SAAMG_GENERAL; kind++) {
        const double *a = kind == SAAMG_GENERAL ? skewed : symmetric;
        double *alone = solve_on_threads(&net, a, kind, 1);
        double *shared = solve_on_threads(&net, a, kind, 3);
        assert_memory_equal(alone, shared, (size_t)net.nodes * 12 * sizeof *a);
        free(alone), free(shared);
    }
    free(symmetric), free(skewed), net_free(net);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cholesky_factor_agrees_with_a_dense_solve),
        cmocka_unit_test(motions_are_judged_by_their_energy),
        cmocka_unit_test(any_number_of_threads_gives_the_same_bits),
        cmocka_unit_test(floats_give_up_on_a_soft_motion),
        cmocka_unit_test(the_orderings_keep_the_fill_low),
        cmocka_unit_test(a_solid_is_dissected_in_any_pose_and_units),
        cmocka_unit_test(a_shifted_laplacian_has_its_known_inertia),
        cmocka_unit_test(a_saddle_point_has_a_negative_eigenvalue_for_each_constraint),
        cmocka_unit_test(pivoting_solves_random_matrices),
        cmocka_unit_test(refinement_makes_up_for_perturbed_pivots),
        cmocka_unit_test(a_singular_matrix_shows_its_free_mode),
    };
    return harness_run(argc, argv, tests, LENGTH(tests));
}
