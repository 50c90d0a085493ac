/* What a set-up on a device costs the host, beside the CPU's set-up on one core, on rank 0.
 *
 *     device_setup [MODEL [UNKNOWNS]]
 *
 * The processor time of the calling thread leaves out a device that shares the host's cores. The
 * first set-up builds the programs, and so is never the best. */
#include "bench.h"

#include "api/solver.h"

enum { REPEATS = 3 };

/* Returns the last solver. */
static saamg_solver *time_set_up(Times *best, saamg_matrix *matrix, const char *settings)
{
    saamg_solver *solver = NULL;
    *best = (Times){INFINITY, INFINITY};
    for (int k = 0; k < REPEATS; k++) {
        saamg_solver_destroy(solver);
        Times start = times_now();
        solver = team_solver(&world, matrix, settings);
        keep_best(best, start);
    }
    return solver;
}

static void run(Model model)
{
    ModelRows rows = model_share(&model, 0, 1);
    saamg_matrix *matrix;
    Times cpu, device;
    CHECK(model_matrix(world.context, &model, &rows, &matrix));
    saamg_solver_destroy(time_set_up(&cpu, matrix, "threads=1"));
    saamg_solver *solver = time_set_up(&device, matrix, "threads=1 backend=opencl");
    Traffic traffic = solver_inside(solver)->setup.backend->traffic;
    SAY("%s, %d unknowns, on %s\n", model.name, model.unknowns, word_of(solver, "device"));
    SAY("  set-up on one core %.3f s; on the device %.3f s, of which the host works %.3f s: %.3f\n",
        cpu.own, device.wall, device.own, device.own / cpu.own);
    SAY("  %lld launches; %lld read-backs, with %.2f%% of the uploaded bytes\n",
        (long long)traffic.launches, (long long)traffic.read_backs,
        100.0 * (double)traffic.bytes_read / (double)(traffic.bytes - traffic.bytes_read));
    SAY("  device bytes an unknown: %.0f, and %.0f at the peak\n",
        figure_of(solver, "device_bytes") / model.unknowns,
        figure_of(solver, "device_peak_bytes") / model.unknowns);
    saamg_solver_destroy(solver);
    saamg_matrix_destroy(matrix);
    model_rows_free(&rows);
    model_free(&model);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0 && HAVE_OPENCL) {
        world = team_create(MPI_COMM_SELF);
        run(bench_model(argc, argv));
        saamg_context_destroy(world.context);
    }
    MPI_Finalize();
    return 0;
}
