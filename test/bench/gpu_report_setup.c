/* The set-up's kernels beside the CPU: those that all patterns are made with, and then those that
 * only thin walls and quadratic meshes need. */
#include "gpu_report.h"

#include "api/solver.h"
#include "backend/opencl/pattern.h"
#include "support/prng.h"
#include "support/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_same(const Bsr *host, Opencl *cl, Pool *pool, const Pattern *pattern)
{
    Bsr got;
    CHECK(pattern_download(&got, cl, pool, pattern));
    return got.rows == host->rows &&
           memcmp(got.start, host->start, sizeof *got.start * (got.rows + 1)) == 0 &&
           memcmp(got.column, host->column, sizeof *got.column * bsr_blocks(host)) == 0;
}

/* Most rows are short or empty, one has every column, and every other has the first. */
static Bsr random_pattern(Pool *pool, int32_t rows)
{
    Prng prng = {1 + (uint64_t)world.rank};
    PatternBuilder builder;
    Bsr a;
    CHECK(builder_start(&builder, &a, pool, rows, rows, 0));
    for (int32_t i = 0; i < rows; builder_end_row(&builder), i++) {
        int count = i == rows / 3 ? rows : prng_below(&prng, 3);
        for (int k = 0; k < count; k++)
            CHECK(
                builder_add(&builder, &(int32_t){count == rows ? k : prng_below(&prng, rows)}, 1));
        CHECK(builder_add(&builder, &(int32_t){0}, i % 2));
    }
    return a;
}

/* A transpose takes the scan and the sort; the same rows again, the hash tables. */
static bool patterns_agree(Opencl *cl, int32_t rows)
{
    SCOPED Pool pool = {cl->backend.comm->env};
    Bsr a = random_pattern(&pool, rows), transposed;
    Pattern given, got;
    cl_mem each;
    CHECK(pattern_upload(&given, cl, &pool, &a));
    CHECK(pattern_transpose(&transposed, NULL, &pool, &a));
    CHECK(pattern_transposed(&got, cl, &pool, &given, rows));
    bool agree = is_same(&transposed, cl, &pool, &got);

    CHECK(ints_create(&each, cl, &pool, rows));
    ints_count_up(cl, each, rows, 0, 1);
    CHECK(COLLECT(&got, cl, &pool, rows, rows / 1000, "add_picked_rows", rows, BUFFER(each),
                  ROWS_OF(given)));
    for (int32_t i = 0; i < rows; i++)
        columns_sort(a.column + a.start[i], a.start[i + 1] - a.start[i]);
    return is_same(&a, cl, &pool, &got) && agree;
}

/* The largest difference between the two's cycles, relative, or infinite if their levels differ. */
static double cycle_error(saamg_solver *const *pair, const double *f, int count)
{
    const Statistics *figures[2];
    double *z[2];
    for (int k = 0; k < 2; k++) {
        z[k] = must_alloc(count, sizeof(double));
        CHECK_STATUS(SAAMG_NOT_CONVERGED, saamg_solver_solve(pair[k], f, z[k]));
        figures[k] = &solver_inside(pair[k])->setup.statistics;
    }
    double error = reference_distance(count, z[1], z[0]);
    for (int k = 0; k < figures[0]->levels; k++)
        if (isnan(error) || figures[1]->level[k].nonzeros != figures[0]->level[k].nonzeros)
            error = INFINITY;
    error = team_max(&world, error) / team_max(&world, reference_largest(count, z[0]));
    free(z[0]);
    free(z[1]);
    return error;
}

bool setup_agrees(int unknowns, const Party *party)
{
    int side = (int)fmax(1, sqrt(unknowns / 22.0) - 2);
    Model model = model_quadratic(
        model_box((int[]){side + 2, side, 1}, (double[]){side + 2, side, 0.1}, 0.3));
    ModelRows rows = model_share(&model, world.rank, world.size);
    saamg_matrix *matrix;
    saamg_solver *pair[2];
    CHECK(model_matrix(world.context, &model, &rows, &matrix));
    create_pair(pair, matrix, party->settings,
                "method=amg coarse_size=12 max_iterations=1 precision=double");
    Backend *backend = solver_inside(pair[1])->setup.backend;
    bool agree = !backend->has_own_memory || patterns_agree((Opencl *)backend, 1100 + unknowns);
    agree = verdict("patterns", team_max(&world, !agree), 0);
    agree &=
        verdict("quadratic-wall", cycle_error(pair, model.load + rows.first, rows.count), 1e-6);
    destroy_pair(pair);
    saamg_matrix_destroy(matrix);
    model_rows_free(&rows);
    model_free(&model);
    return agree;
}
