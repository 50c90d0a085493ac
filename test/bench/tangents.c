/* tangents [UNKNOWNS [SETTINGS]]
 *
 * A steel cantilever of 4 by 1 by 1 m: as it is; as K − ω² M at 285 Hz, past its fifth frequency;
 * and with its underside slipping on a stiff foundation. The settings are method=amg, unless there
 * are others. */
#include "bench/bench.h"
#include "support/tied.h"

typedef enum Tangent { ELASTIC, SHIFTED, FRICTION, TANGENTS } Tangent;

static double *entry(const ModelRows *rows, int i, int j)
{
    int k = rows->offsets[i - rows->first];
    while (rows->columns[k] != j)
        k++;
    return &rows->values[k];
}

static void shift(const ModelRows *rows, const Model *model)
{
    double omega = 2 * M_PI * 285, corner = 7850.0 * 4 / model->elements / 8;
    for (int k = 0; k < 3 * 8 * model->elements; k++) {
        int i = 3 * model->cells[k / 3] + k % 3;
        if (i >= rows->first && i < rows->first + rows->count && !model->fixed[i])
            *entry(rows, i, i) -= omega * omega * corner;
    }
}

static void add_friction(const ModelRows *rows, const Model *model)
{
    for (int i = rows->first; i < rows->first + rows->count; i += 3)
        if (model->xyz[i + 2] == 0 && !model->fixed[i]) {
            double stiffness = 10 * *entry(rows, i + 2, i + 2);
            *entry(rows, i + 2, i + 2) += stiffness;
            *entry(rows, i, i + 2) += 0.3 * stiffness;
        }
}

static void solve(const Model *model, Tangent tangent, const char *settings)
{
    static const char *const names[] = {"elastic", "shifted", "friction"};
    ModelRows rows = model_share(model, world.rank, world.size);
    double *u = must_alloc(rows.count, sizeof *u);
    saamg_matrix *matrix;
    if (tangent != ELASTIC)
        (tangent == SHIFTED ? shift : add_friction)(&rows, model);
    CHECK(saamg_matrix_create(world.context, rows.count, 3, &matrix));
    CHECK(saamg_matrix_set_kind(matrix, SAAMG_GENERAL));
    CHECK(saamg_matrix_set_csr(matrix, 0, rows.offsets, rows.columns, rows.values));
    CHECK(saamg_matrix_set_coordinates(matrix, 3, model->xyz + rows.first));
    saamg_solver *solver = team_solver(&world, matrix, settings);
    CHECK(saamg_solver_solve(solver, model->load + rows.first, u));
    SAY("%-9s %8d unknowns %-7s %4.0f iterations %6.2f + %6.2f s\n", names[tangent],
        model->unknowns, word_of(solver, "krylov"), figure_of(solver, "iterations"),
        figure_of(solver, "setup_s"), figure_of(solver, "solve_s"));
    saamg_solver_destroy(solver);
    saamg_matrix_destroy(matrix);
    model_rows_free(&rows);
    free(u);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    world = team_create(MPI_COMM_WORLD);
    Model model = tied_cantilever(argc > 1 ? (int)strtod(argv[1], NULL) : 1000000, 0);
    for (int k = model.unknowns - 3; k < model.unknowns; k++)
        model.load[k] = 1e4;
    for (Tangent tangent = ELASTIC; tangent < TANGENTS; tangent++)
        solve(&model, tangent, argc > 2 ? argv[2] : "method=amg");
    model_free(&model);
    saamg_context_destroy(world.context);
    MPI_Finalize();
    return 0;
}
