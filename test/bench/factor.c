/* The factor's time and memory at one and at ten times a size, on the first rank's threads. The
 * arguments are that size, and the number of threads. */
#include "api/handles.h"
#include "bench.h"
#include "direct/direct.h"
#include "support/hard.h"

#include <math.h>
#include <unistd.h>

enum { REPEATS = 2, CASES = 8 };

typedef struct Run {
    double set_up, refresh, solve, cases; /* seconds, each the least */
    double iterations, peak_bytes;
} Run;

static Run run(const Model *model, saamg_matrix *matrix, const char *settings)
{
    size_t n = (size_t)model->unknowns;
    double *f = must_alloc(CASES * n, sizeof *f), *u = must_alloc(CASES * n, sizeof *u);
    Run best = {INFINITY, INFINITY, INFINITY, INFINITY};
    for (size_t k = 0; k < CASES; k++)
        memcpy(f + k * n, model->load, n * sizeof *f);
    for (int k = 0; k < REPEATS; k++) {
        double clock = clock_seconds();
        saamg_solver *solver = team_solver(&world, matrix, settings);
        best.set_up = fmin(best.set_up, clock_lap(&clock));
        best.peak_bytes = k ? best.peak_bytes : figure_of(solver, "host_peak_bytes");
        CHECK(saamg_solver_update(solver, SAAMG_REFRESH));
        best.refresh = fmin(best.refresh, clock_lap(&clock));
        CHECK(saamg_solver_solve(solver, f, u));
        best.solve = fmin(best.solve, clock_lap(&clock));
        best.iterations = figure_of(solver, "iterations");
        CHECK(saamg_solver_solve_cases(solver, CASES, f, u));
        best.cases = fmin(best.cases, clock_lap(&clock));
        saamg_solver_destroy(solver);
    }
    free(f), free(u);
    return best;
}

/* Returns whether the factor was in floats. Each row has a context, and so a peak, of its own. */
static bool print_row(const Model *model, int threads, const char *precision)
{
    char settings[64];
    ModelRows rows = model_share(model, 0, 1);
    saamg_matrix *matrix;
    DirectPlan plan;
    world = team_create(MPI_COMM_SELF);
    CHECK(model_matrix(world.context, model, &rows, &matrix));
    model_rows_free(&rows);
    Pool pool = {matrix->system.comm->env};
    CHECK(direct_plan(&plan, &pool, &matrix->system.matrix, &matrix->system, ORDERING_AUTO));
    pool_release(&pool);
    snprintf(settings, sizeof settings, "method=direct threads=%d precision=%s", threads,
             precision);
    Run r = run(model, matrix, settings);
    bool is_in_floats = r.peak_bytes < plan.bytes;
    SAY("| %s | %d | %.0f | %.1f | %s | %.3f | %.3f | %.3f (%.0f) | %.3f | %.0f |\n", model->name,
        model->unknowns, plan.entries / 1e6, plan.flops / 1e9, is_in_floats ? "float" : "double",
        r.set_up, r.refresh, r.solve, r.iterations, r.cases, r.peak_bytes / 1e6);
    saamg_matrix_destroy(matrix);
    saamg_context_destroy(world.context);
    return is_in_floats;
}

static Model vault(int unknowns)
{
    return model_hard("vault", unknowns);
}

int main(int argc, char **argv)
{
    Model (*const makers[])(int) = {model_beam2d, vault, model_dam};
    int size = argc > 1 ? (int)strtod(argv[1], NULL) : 25000;
    int threads = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 2, rank, provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        puts("| Model | Unknowns | Entries, millions | Gflop | Factor | Set-up | Refresh | Solve | "
             "8 cases | Peak, MB |\n|---|---|---|---|---|---|---|---|---|---|");
    for (int k = 0; rank == 0 && k < 2 * LENGTH(makers); k++) {
        Model model = makers[k / 2](k % 2 ? 10 * size : size);
        if (print_row(&model, threads, "mixed"))
            print_row(&model, threads, "double");
        model_free(&model);
    }
    /* The other ranks sleep, and leave their cores to the threads. */
    MPI_Request end;
    MPI_Ibarrier(MPI_COMM_WORLD, &end);
    for (int has_ended = 0; !has_ended; usleep(10000))
        MPI_Test(&end, &has_ended, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
