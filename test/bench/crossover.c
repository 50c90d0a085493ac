/* Set-up and one solve by a factor and by multigrid, in processor milliseconds, on the first rank
 * alone. The arguments, if any, are the numbers of unknowns. */
#include "api/handles.h"
#include "direct/direct.h"
#include "support/model.h"
#include "support/must.h"
#include "support/team.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { REPEATS = 3 };

typedef struct Run {
    double milliseconds, iterations;
    const char *method;
} Run;

static Run run(const Model *model, saamg_matrix *matrix, const char *settings)
{
    double *u = must_alloc((size_t)model->unknowns, sizeof *u);
    Run best = {INFINITY};
    for (int k = 0; k < REPEATS && (k == 0 || best.milliseconds < 300); k++) {
        clock_t start = clock();
        saamg_solver *solver = team_solver(&world, matrix, settings);
        bool is_solved = saamg_solver_solve(solver, model->load, u) == SAAMG_OK;
        best = (Run){fmin(best.milliseconds, 1e3 * (double)(clock() - start) / CLOCKS_PER_SEC),
                     is_solved ? figure_of(solver, "iterations") : INFINITY,
                     word_of(solver, "method")};
        saamg_solver_destroy(solver);
    }
    free(u);
    return best;
}

static double flops_per_nonzero(const Matrix *a)
{
    SCOPED Pool pool = {a->comm->env};
    DirectPlan plan;
    CHECK(direct_plan(&plan, &pool, a, NULL, ORDERING_MINIMUM_DEGREE));
    return plan.flops / (double)(symmetric_full_blocks(&a->rows) * a->rows.block * a->rows.block);
}

static void compare(Model model)
{
    ModelRows rows = model_share(&model, 0, 1);
    saamg_matrix *matrix, *bare;
    CHECK(model_matrix(world.context, &model, &rows, &matrix));
    CHECK(saamg_matrix_create(world.context, rows.count, model.block, &bare));
    CHECK(saamg_matrix_set_csr(bare, 0, rows.offsets, rows.columns, rows.values));
    Run direct = run(&model, matrix, "method=direct");
    Run metis = run(&model, matrix, "method=direct ordering=metis");
    Run amg = run(&model, matrix, "method=amg"), chosen = run(&model, matrix, "method=auto");
    Run constants = run(&model, bare, "method=amg");
    printf("| %s | %d | %.0f | %.1f | %.1f | %.1f (%.0f) | %.1f, %s | %.1f (%.0f) |\n", model.name,
           model.unknowns, flops_per_nonzero(&matrix->system.matrix), direct.milliseconds,
           metis.milliseconds, amg.milliseconds, amg.iterations, chosen.milliseconds, chosen.method,
           constants.milliseconds, constants.iterations);
    saamg_matrix_destroy(bare);
    saamg_matrix_destroy(matrix);
    model_rows_free(&rows);
    model_free(&model);
}

int main(int argc, char **argv)
{
    Model (*const makers[])(int) = {model_beam2d, model_dam, model_lbeam, model_frame};
    const int sizes[] = {3000, 10000, 30000};
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    world = team_create(MPI_COMM_SELF);
    if (rank == 0)
        puts("| Model | Unknowns | Flops a nonzero | direct | with METIS | amg | auto | amg, no "
             "coordinates |\n|---|---|---|---|---|---|---|---|");
    for (int m = 0; rank == 0 && m < LENGTH(makers); m++)
        for (int k = 0; k < (argc > 1 ? argc - 1 : LENGTH(sizes)); k++)
            compare(makers[m](argc > 1 ? (int)strtol(argv[k + 1], NULL, 10) : sizes[k]));
    saamg_context_destroy(world.context);
    return MPI_Finalize();
}
