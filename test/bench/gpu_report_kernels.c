/* A solver's operations one by one: their results beside the CPU's, and their speed. */
#include "gpu_report.h"

#include "api/solver.h"
#include "backend/wide.h"
#include "support/model_mesh.h"
#include "support/prng.h"
#include "support/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// clang-format off
typedef enum Operation {
    COPY, DOT, PRODUCT_DOT, ADVANCE, DIRECTION, KICK, NARROW, WIDEN, /* on CG's vectors */
    SCALE, RESIDUAL, RELAX, RESTRICT, PROLONG,                      /* on each level */
    OPERATIONS
} Operation;

static const char *const names[] = {
    "copy", "dot", "product", "advance", "direction", "leapfrog", "narrow", "widen",
    "scale", "residual", "relax", "restrict", "prolong"};
// clang-format on

/* Returns the vector that it writes, if any. */
static Vector *perform(Solver *solver, int index, Operation operation)
{
    Backend *backend = solver->setup.backend;
    const BackendOps *ops = backend->ops;
    Pcg *cg = &solver->pcg;
    Level *level = &solver->setup.hierarchy.cycle.level[index];
    Equation *e = &level->equation;
    switch (operation) {
    case COPY:
        return ops->axpby(backend, 1, cg->p, 0, cg->q), cg->q;
    case DOT:
        return ops->dot(backend, cg->p, cg->r, cg->scalars, RZ_EVEN), NULL;
    case PRODUCT_DOT:
        return operator_multiply_dot(backend, cg->a, cg->p, cg->q, cg->scalars, PQ), cg->q;
    case ADVANCE:
        return ops->advance(backend, cg->scalars, (Ratio){1, PQ, PQ}, cg->p, cg->q, cg->u, cg->r,
                            RR),
               cg->r;
    case DIRECTION:
        return ops->axpby_ratios(backend, cg->scalars, (Ratio){1, NO_SLOT, NO_SLOT}, cg->q,
                                 (Ratio){1, RZ_EVEN, RR}, cg->p),
               cg->p;
    case KICK:
        ops->leapfrog(backend, &(Leapfrog){0.1, 0.2, 0.3, 0.4, cg->f, cg->f, cg->q}, cg->u, cg->r,
                      cg->p);
        return cg->p;
    case NARROW:
        return ops->convert(backend, 2, solver->setup.hierarchy.cycle.scale, cg->r, e->b), e->b;
    case WIDEN:
        return ops->convert(backend, 2, solver->setup.hierarchy.cycle.scale, e->x, cg->q), cg->q;
    case SCALE:
        return ops->scale(backend, level->jacobi.blocks, 0.5, e->b, e->r), e->r;
    case RESIDUAL:
        return operator_multiply(backend, e->a, -1, e->x, e->b, e->r), e->r;
    case RELAX:
        return operator_relax(backend, e->a, level->jacobi.blocks, 0.5, e->b, e->x, e->r), e->r;
    case RESTRICT:
        operator_multiply_transposed(backend, level->p, e->r, level[1].equation.b);
        return level[1].equation.b;
    default:
        return operator_multiply(backend, level->p, 1, level[1].equation.x, e->r, e->r), e->r;
    }
}

/* The levels that an operation is tried on: from the finest, up to this one. */
static int levels_of(const Solver *solver, Operation operation)
{
    return operation < SCALE ? 1 : solver->setup.hierarchy.cycle.levels - 1;
}

/* A level of thin walls relaxes with products instead. */
static bool is_used(const Solver *solver, int index, Operation operation)
{
    return (operation != SCALE && operation != RELAX) ||
           solver->setup.hierarchy.cycle.level[index].jacobi.blocks;
}

/* ---- Results ---- */

static void fill(Backend *backend, Prng *prng, Vector *x)
{
    double *values = prng_vector(prng, x->nodes * x->block);
    for (int k = 0; k < x->nodes * x->block; k++)
        values[k] += 0.5; /* so that no sum cancels */
    backend->ops->put(backend, values, x);
    free(values);
}

/* What an operation makes of random vectors: its own vector, then CG's scalars. */
static double *outcome(Solver *solver, int index, Operation operation, int *length)
{
    SCOPED Pool pool = {solver->setup.pool.env};
    Backend *backend = solver->setup.backend;
    Pcg *cg = &solver->pcg;
    Equation *e = &solver->setup.hierarchy.cycle.level[index].equation;
    Vector *inputs[] = {
        cg->f,
        cg->u,
        cg->r,
        cg->p,
        cg->q,
        e->b,
        e->x,
        e->r,
        operation == PROLONG ? solver->setup.hierarchy.cycle.level[index + 1].equation.x : e->x};
    Prng prng = {1 + (uint64_t)world.rank};
    for (int k = 0; k < LENGTH(inputs); k++)
        if (inputs[k]) /* Jacobi has no level */
            fill(backend, &prng, inputs[k]);
    for (int k = 0; k < PCG_SLOTS; k++)
        backend->ops->dot(backend, inputs[k], inputs[k], cg->scalars, k);
    Vector *x = perform(solver, index, operation), *ones, *wide;
    *length = x ? x->nodes * x->block : 0;
    double *values = must_alloc(*length + PCG_SLOTS, sizeof *values);
    backend->ops->read_scalars(backend, cg->scalars);
    memcpy(values + *length, cg->scalars->value, PCG_SLOTS * sizeof *values);
    if (!x)
        return values;
    CHECK(backend_vector(backend, &pool, x->precision, x->block, x->nodes, 0, &ones));
    CHECK(backend_vector(backend, &pool, DOUBLE, x->block, x->nodes, 0, &wide));
    for (int k = 0; k < *length; k++)
        values[k] = 1;
    backend->ops->put(backend, values, ones);
    backend->ops->convert(backend, 1, ones, x, wide);
    backend->ops->get(backend, wide, values);
    return values;
}

static double error_of(int length, const double *x, const double *expected)
{
    double distance = reference_distance(length, x, expected);
    distance = team_max(&world, isnan(distance) ? INFINITY : distance);
    return distance > 0 ? distance / team_max(&world, reference_largest(length, expected)) : 0;
}

bool verdict(const char *name, double error, double tolerance)
{
    SAY(" %s %.0e%s", name, error, error <= tolerance ? "" : " (WRONG)");
    return error <= tolerance;
}

/* The coarse levels also show the set-up's kernels, and the rounding of its eigenvalues. */
static bool operation_agrees(saamg_solver *const *pair, Operation operation, const char *name)
{
    double worst = 0;
    for (int index = 0; index < levels_of(solver_inside(pair[0]), operation); index++) {
        if (!is_used(solver_inside(pair[0]), index, operation))
            continue;
        int length;
        double *expected = outcome(solver_inside(pair[0]), index, operation, &length);
        double *got = outcome(solver_inside(pair[1]), index, operation, &length);
        worst = fmax(worst, error_of(length, got, expected));
        for (int k = length; k < length + PCG_SLOTS; k++)
            worst = fmax(worst, error_of(1, got + k, expected + k));
        free(expected);
        free(got);
    }
    CHECK(comm_agree(&world.context->comm));
    return verdict(name, worst, operation < NARROW ? 1e-12 : operation < SCALE ? 1e-6 : 1e-4);
}

enum { WIDTH = 3 };

/* A Gram product of what two steps of CG and a block update make of random columns. */
static void wide_outcome(Solver *solver, double *gram)
{
    SCOPED Pool pool = {solver->setup.pool.env};
    Pcg *cg = &solver->pcg;
    Backend *backend = cg->backend;
    Pcg wide = {backend};
    Prng prng = {1 + (uint64_t)world.rank};
    CHECK(operator_widen(&wide.a, backend, &pool, cg->a));
    CHECK(cg->preconditioner->widen(cg->preconditioner, &pool, WIDTH, &wide.preconditioner));
    CHECK(pcg_create_work(&wide, &pool, cg->u, WIDTH));
    for (int k = 0; k < WIDTH; k++) {
        fill(backend, &prng, cg->r);
        backend_copy_columns(backend, cg->r, 0, 1, wide.r, k);
    }
    for (int step = 0; step < 2; step++)
        pcg_iterate(&wide, step, 1);
    backend_block_update(backend, wide.p, (double[WIDTH * WIDTH]){1, 2, 3, 4, 5, 6, 7, 8, 9}, 1,
                         wide.u);
    backend_gram(backend, wide.u, wide.p, gram);
    CHECK(comm_agree(backend->comm));
}

static bool wide_vectors_agree(saamg_solver *const *pair)
{
    double expected[WIDTH * WIDTH], got[WIDTH * WIDTH];
    wide_outcome(solver_inside(pair[0]), expected);
    wide_outcome(solver_inside(pair[1]), got);
    return verdict("wide", error_of(WIDTH * WIDTH, got, expected), 1e-2);
}

void create_pair(saamg_solver **pair, saamg_matrix *matrix, const char *settings,
                 const char *method)
{
    for (int k = 0; k < 2; k++) {
        char all[400];
        snprintf(all, sizeof all, "%s threads=1 smoother=chebyshev %s %s", settings, method,
                 k ? "" : "backend=cpu");
        pair[k] = team_solver(&world, matrix, all);
    }
}

void destroy_pair(saamg_solver **pair)
{
    saamg_solver_destroy(pair[0]);
    saamg_solver_destroy(pair[1]);
}

/* After one iteration, which takes in the coarsest level. */
static bool iterates_agree(saamg_solver *const *pair, const MeshShare *s, const char *name)
{
    double *expected = must_alloc(s->count, sizeof *expected);
    CHECK_STATUS(SAAMG_NOT_CONVERGED, saamg_solver_solve(pair[0], s->f, expected));
    CHECK_STATUS(SAAMG_NOT_CONVERGED, saamg_solver_solve(pair[1], s->f, s->u));
    double error = error_of(s->count, s->u, expected);
    free(expected);
    return verdict(name, error, 1e-2);
}

/* The same corners, tied to each other by springs. */
static void use_springs(MeshShare *s)
{
    int corners = s->model->corners, block = s->model->block, order = corners * block;
    double *k = must_alloc(order, order * sizeof *k);
    double *factors = must_alloc(s->elements, sizeof *factors);
    for (int at = 0; at < order * order; at++)
        k[at] = at / order % block == at % block ? corners * (at / order == at % order) - 1 : 0;
    for (int e = 0; e < s->elements; e++)
        factors[e] = 1 + e % 3;
    mesh_share_describe(s, &world);
    CHECK(saamg_matrix_add_mesh_matrices(s->matrix, 0, corners, block, s->elements, s->cells, 1, k,
                                         factors));
    CHECK(saamg_matrix_use_mesh(s->matrix, SAAMG_MATRIX_FREE));
    free(factors);
    free(k);
}

/* With vectors that are on the device already. */
static bool buffers_agree(const Model *model, const Party *party)
{
    ModelRows rows = model_share(model, world.rank, world.size);
    const double *f = model->load + rows.first;
    double *u = must_alloc(rows.count, sizeof *u), *expected = must_alloc(rows.count, sizeof *u);
    saamg_matrix *matrix;
    saamg_solver *pair[2];
    CHECK(model_matrix(world.context, model, &rows, &matrix));
    create_pair(pair, matrix, party->settings, "method=jacobi max_iterations=1");
    cl_mem in = own_buffer(party->queue, CL_MEM_READ_ONLY, rows.count, f);
    cl_mem out = own_buffer(party->queue, CL_MEM_WRITE_ONLY, rows.count, u);
    CHECK_STATUS(SAAMG_NOT_CONVERGED, saamg_solver_solve(pair[0], f, expected));
    CHECK_STATUS(SAAMG_NOT_CONVERGED, saamg_solver_solve_buffers(pair[1], in, out));
    own_buffer_take(party->queue, in, rows.count, NULL);
    own_buffer_take(party->queue, out, rows.count, u);
    double error = error_of(rows.count, u, expected);
    destroy_pair(pair);
    saamg_matrix_destroy(matrix);
    free(expected);
    free(u);
    model_rows_free(&rows);
    return verdict("buffers", error, 1e-6);
}

bool kernels_agree(const Model *model, const Party *party)
{
    const char *settings = party->settings;
    saamg_solver *pair[2];
    bool agree = true;
    MeshShare s = mesh_share_in_use(&world, model, SAAMG_ASSEMBLED);
    create_pair(pair, s.matrix, settings, "method=amg coarse_size=40 max_iterations=1");
    for (int k = 0; k < OPERATIONS; k++)
        agree &= operation_agrees(pair, (Operation)k, names[k]);
    agree &= wide_vectors_agree(pair);
    CHECK(saamg_solver_update(pair[1], SAAMG_REFRESH));
    agree &= iterates_agree(pair, &s, "iteration");
    destroy_pair(pair);
    create_pair(pair, s.matrix, settings,
                "method=amg coarse_size=40 max_iterations=1 smoother=spai0");
    agree &= iterates_agree(pair, &s, "spai0");
    destroy_pair(pair);
    mesh_share_free(&s);

    s = mesh_share_in_use(&world, model, SAAMG_MATRIX_FREE);
    for (int k = 0; k < 2; k++) {
        if (k)
            use_springs(&s);
        create_pair(pair, s.matrix, settings, "method=jacobi");
        agree &= operation_agrees(pair, PRODUCT_DOT, k ? "element-matrices" : "elements");
        destroy_pair(pair);
    }
    mesh_share_free(&s);
    agree &= buffers_agree(model, party);
    agree &= assembly_agrees(model, party);
    agree &= setup_agrees(model->unknowns, party);
    SAY("\n");
    return agree;
}

/* ---- Speed, on one rank ---- */

/* The least of three means, each over at least 5 ms. */
static double time_operation(Solver *solver, int index, Operation operation)
{
    double least = INFINITY, clock = 0;
    for (int trials = 0, repeats = 2; trials < 3;) {
        backend_lap(solver->setup.backend, &clock);
        for (int k = 0; k < repeats; k++)
            perform(solver, index, operation);
        double all = backend_lap(solver->setup.backend, &clock);
        least = fmin(least, all / repeats);
        trials += all >= 0.005;
        repeats *= all < 0.005 ? 4 : 1;
    }
    return least;
}

/* What an operation cannot avoid moving: each block, index and vector entry once. */
static double bytes_of(const Solver *solver, int index, Operation operation)
{
    const LevelStatistics *figures = &solver->setup.statistics.level[index];
    const Level *level = &solver->setup.hierarchy.cycle.level[index];
    double n = figures->unknowns, b = figures->block, entries = figures->nonzeros;
    double real = solver->setup.options.precision == PRECISION_DOUBLE ? 8 : 4,
           indices = 4 * entries / (b * b);
    if (operation == RESTRICT || operation == PROLONG) {
        double blocks = (double)solver->setup.hierarchy.level[index]->p.blocks;
        return blocks * (real * level->p->height * level->p->width + 4) +
               real * (figures[1].unknowns + (operation == PROLONG ? 2 : 1) * n);
    }
    const double bytes[] = {[COPY] = 16 * n,
                            [DOT] = 16 * n,
                            [PRODUCT_DOT] = 8 * (entries + 2 * n) + indices,
                            [ADVANCE] = 48 * n,
                            [DIRECTION] = 24 * n,
                            [KICK] = 64 * n,
                            [NARROW] = (8 + 2 * real) * n,
                            [WIDEN] = (8 + 2 * real) * n,
                            [SCALE] = real * (2 + (b + 1) / 2) * n,
                            [RESIDUAL] = real * (entries + 3 * n) + indices,
                            [RELAX] = real * (entries + (3 + (b + 1) / 2) * n) + indices};
    return bytes[operation];
}

/* Between two buffers of 256 MiB, which no cache holds; the bytes read and written both count. */
static double copy_bandwidth(const Solver *solver)
{
    enum { ENTRIES = 1 << 25 };
    SCOPED Pool pool = {solver->setup.pool.env};
    Backend *backend = solver->setup.backend;
    Solver large = *solver;
    if (backend_vector(backend, &pool, DOUBLE, 1, ENTRIES, 0, &large.pcg.p) != SAAMG_OK ||
        backend_vector(backend, &pool, DOUBLE, 1, ENTRIES, 0, &large.pcg.q) != SAAMG_OK)
        give_up("%s", saamg_context_message(world.context));
    return 16.0 * ENTRIES / time_operation(&large, 0, COPY);
}

static void show_shares(Solver *solver, int index, int first, int end, double bandwidth)
{
    for (int k = first; k < end; k++) {
        if (!is_used(solver, index, (Operation)k))
            continue;
        double seconds = time_operation(solver, index, (Operation)k);
        SAY(" %s %.0f us %.0f%%%s", names[k], 1e6 * seconds,
            100 * bytes_of(solver, index, (Operation)k) / seconds / bandwidth,
            k + 1 < end ? "," : "\n");
    }
}

double kernels_time(saamg_solver *handle)
{
    static double bandwidth;
    double start = clock_seconds();
    Solver *solver = solver_inside(handle);
    if (solver->setup.system->comm->threads > 1)
        return 0;
    if (!solver->pcg.a->ops->has_entries) {
        double seconds = time_operation(solver, 0, PRODUCT_DOT);
        SAY("    product by elements: %.0f us, %.0f M unknowns/s\n", 1e6 * seconds,
            1e-6 * solver->setup.statistics.unknowns / seconds);
        return clock_seconds() - start;
    }
    if (bandwidth == 0)
        bandwidth = copy_bandwidth(solver);
    SAY("    times, and shares of the copy bandwidth of %.0f GB/s\n    CG:", 1e-9 * bandwidth);
    show_shares(solver, 0, DOT, solver->setup.hierarchy.cycle.levels ? SCALE : NARROW, bandwidth);
    for (int index = 0; index < levels_of(solver, SCALE); index++) {
        SAY("    level %d, %.0f unknowns:", index, solver->setup.statistics.level[index].unknowns);
        show_shares(solver, index, SCALE, OPERATIONS, bandwidth);
    }
    return clock_seconds() - start;
}
