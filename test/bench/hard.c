/* hard [UNKNOWNS [SETTINGS [MODEL]...]]
 *
 * The models that are hard for multigrid, to a residual of 1e-8 or the limit of rounding. The
 * settings are method=amg, unless there are others. */
#include "support/hard.h"

#include "support/team.h"

#include <stdio.h>
#include <stdlib.h>

static void solve(const char *name, int unknowns, const char *settings)
{
    Model model = model_hard(name, unknowns);
    ModelRows rows = model_share(&model, world.rank, world.size);
    saamg_matrix *matrix;
    CHECK(model_matrix(world.context, &model, &rows, &matrix));
    saamg_solver *solver = team_solver(&world, matrix, settings);
    double setup = figure_of(solver, "setup_s"), *u = model.load + rows.first;
    saamg_solver_solve(solver, u, u);
    if (world.rank == 0)
        printf("%-9s %8d unknowns %4.0f iterations %6.2f + %6.2f s  complexity %.2f  "
               "recoveries %.0f  %s %.0e\n",
               name, model.unknowns, figure_of(solver, "iterations"), setup,
               figure_of(solver, "solve_s"), figure_of(solver, "operator_complexity"),
               figure_of(solver, "recoveries"), word_of(solver, "reason"),
               figure_of(solver, "residual"));
    saamg_solver_destroy(solver);
    saamg_matrix_destroy(matrix);
    model_rows_free(&rows);
    model_free(&model);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    world = team_create(MPI_COMM_WORLD);
    for (int k = 0; k < (argc > 3 ? argc - 3 : HARD_MODELS); k++)
        solve(argc > 3 ? argv[k + 3] : hard_models[k].name,
              argc > 1 ? (int)strtod(argv[1], NULL) : 300000, argc > 2 ? argv[2] : "method=amg");
    saamg_context_destroy(world.context);
    MPI_Finalize();
    return 0;
}
