/* Set-up and one solve by a factor and by multigrid, in processor milliseconds, on the first rank
 * alone, beside what the cost model says. The arguments, if any, are the numbers of unknowns. */
#include "api/solver.h"
#include "support/hard.h"
#include "support/must.h"
#include "support/team.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { REPEATS = 3 };

typedef struct Run {
    double milliseconds, iterations, predicted;
    const char *method;
} Run;

/* For the method that it has, with the iterations that it took. */
static double predict(saamg_solver *solver)
{
    const Setup *setup = &solver_inside(solver)->setup;
    const Workload *work = &setup->forecast.work;
    const DirectPlan *plan = &setup->forecast.plan;
    FactorSize size = {plan->flops, plan->entries, plan->bytes};
    if (setup->method == METHOD_DIRECT)
        return cost_of_ordering(work) + cost_of_factoring(work, size) + cost_of_solving(work, size);
    return cost_of_set_up(work, false) + figure_of(solver, "iterations") * cost_of_iteration(work);
}

static Run run(const Model *model, saamg_matrix *matrix, const char *settings)
{
    double *u = must_alloc((size_t)model->unknowns, sizeof *u);
    Run best = {INFINITY};
    for (int k = 0; k < REPEATS && (k == 0 || best.milliseconds < 300); k++) {
        clock_t start = clock();
        saamg_solver *solver = team_solver(&world, matrix, settings);
        bool is_solved = saamg_solver_solve(solver, model->load, u) == SAAMG_OK;
        best = (Run){fmin(best.milliseconds, 1e3 * (double)(clock() - start) / CLOCKS_PER_SEC),
                     is_solved ? figure_of(solver, "iterations") : INFINITY, 1e3 * predict(solver),
                     word_of(solver, "method")};
        saamg_solver_destroy(solver);
    }
    free(u);
    return best;
}

static Model vault(int unknowns)
{
    return model_hard("vault", unknowns);
}

static Model thin_vault(int unknowns)
{
    Model model = vault(unknowns);
    model.name = "thin vault";
    model.radius /= 20;
    return model;
}

static Model gel(int unknowns)
{
    return model_hard("gel", unknowns);
}

static void compare(Model model)
{
    ModelRows rows = model_share(&model, 0, 1);
    saamg_matrix *matrix;
    CHECK(model_matrix(world.context, &model, &rows, &matrix));
    Run direct = run(&model, matrix, "method=direct"), amg = run(&model, matrix, "method=amg");
    Run chosen = run(&model, matrix, "method=auto");
    printf("| %s | %d | %.0f (%.0f) | %.0f (%.0f) | %.0f | %.0f, %s |\n", model.name,
           model.unknowns, direct.milliseconds, direct.predicted, amg.milliseconds, amg.predicted,
           amg.iterations, chosen.milliseconds, chosen.method);
    saamg_matrix_destroy(matrix);
    model_rows_free(&rows);
    model_free(&model);
}

int main(int argc, char **argv)
{
    Model (*const makers[])(int) = {model_beam2d, model_dam, model_lbeam, model_frame,
                                    gel,          vault,     thin_vault};
    const int sizes[] = {10000, 100000};
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    world = team_create(MPI_COMM_SELF);
    if (rank == 0)
        puts("| Model | Unknowns | direct | amg | Its iterations | auto "
             "|\n|---|---|---|---|---|---|");
    for (int m = 0; rank == 0 && m < LENGTH(makers); m++)
        for (int k = 0; k < (argc > 1 ? argc - 1 : LENGTH(sizes)); k++)
            compare(makers[m](argc > 1 ? (int)strtol(argv[k + 1], NULL, 10) : sizes[k]));
    saamg_context_destroy(world.context);
    return MPI_Finalize();
}
