/* constraints [UNKNOWNS [SETTINGS [MODEL]...]]
 *
 * Assemblies under linear constraints, beside a box of the same size that has none. Each has the
 * best of three times, with the import. The settings are method=amg, unless there are others. */
#include "bench/bench.h"
#include "support/tied.h"

enum { REPEATS = 3 };

static double solve(Tied tied, const char *name, const char *settings, double yardstick)
{
    ModelRows rows = model_share(&tied.model, world.rank, world.size);
    double *u = must_alloc(rows.count, sizeof *u);
    Times best = {INFINITY, INFINITY};
    for (int repeat = 1; repeat <= REPEATS; repeat++) {
        saamg_matrix *matrix;
        team_sum(&world, 0);
        Times start = times_now();
        CHECK(model_matrix(world.context, &tied.model, &rows, &matrix));
        CHECK(tied_give_constraints(&tied, matrix));
        saamg_solver *solver = team_solver(&world, matrix, settings);
        CHECK(saamg_solver_solve(solver, tied.model.load + rows.first, u));
        keep_best(&best, start);
        if (repeat == REPEATS)
            SAY("%-9s %8d unknowns %6d rows %7d entries %3.0f iterations %6.2f s %5.2f of the box "
                "%5.0f MB\n",
                name, tied.model.unknowns, tied.rows, tied.offsets[tied.rows],
                figure_of(solver, "iterations"), best.wall,
                yardstick ? best.wall / tied.model.unknowns / yardstick : 1,
                figure_of(solver, "host_bytes") / 1e6);
        saamg_solver_destroy(solver);
        saamg_matrix_destroy(matrix);
    }
    double for_each = best.wall / tied.model.unknowns;
    free(u);
    model_rows_free(&rows);
    tied_free(&tied);
    return for_each;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    world = team_create(MPI_COMM_WORLD);
    int unknowns = argc > 1 ? (int)strtod(argv[1], NULL) : 1000000;
    const char *settings = argc > 2 ? argv[2] : "method=amg";
    Tied box = tied_named("rollers", unknowns);
    box.rows = 0;
    double yardstick = solve(box, "box", settings, 0);
    for (int k = 0; k < (argc > 3 ? argc - 3 : TIED_MODELS); k++) {
        const char *name = argc > 3 ? argv[k + 3] : tied_models[k].name;
        solve(tied_named(name, unknowns), name, settings, yardstick);
    }
    saamg_context_destroy(world.context);
    MPI_Finalize();
    return 0;
}
