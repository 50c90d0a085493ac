/* modes [MODEL [UNKNOWNS [COUNT [SETTINGS]]]]
 *
 * The lowest modes under a consistent mass, beside one static solve. Both times begin with CSR
 * arrays. Without UNKNOWNS it goes through a few sizes and counts. */
#include "bench/bench.h"

/* Of a unit mass for each element, on the pattern of the rows. */
static double *mass_of(const Model *model, const ModelRows *rows)
{
    int b = model->block, corners = model->corners;
    double *values = must_alloc(rows->offsets[rows->count], sizeof *values);
    for (int e = 0; e < model->elements * corners; e++) {
        int node = model->cells[e] - rows->first_node;
        for (int c = 0; node >= 0 && node < rows->nodes && c < MIN(b, model->dim); c++)
            for (int j = e - e % corners; j < e - e % corners + corners; j++) {
                int k = rows->offsets[node * b + c];
                while (rows->columns[k] != model->cells[j] * b + c)
                    k++;
                values[k] += (j == e ? 2.0 : 1.0) / (corners * (corners + 1));
            }
    }
    return values;
}

static double solve_statically(const Model *model, const ModelRows *rows, const char *settings)
{
    double *u = must_alloc(rows->count, sizeof *u), start = clock_seconds();
    saamg_matrix *matrix;
    CHECK(model_matrix(world.context, model, rows, &matrix));
    saamg_solver *solver = team_solver(&world, matrix, settings);
    CHECK(saamg_solver_solve(solver, model->load + rows->first, u));
    double seconds = clock_seconds() - start;
    saamg_solver_destroy(solver);
    saamg_matrix_destroy(matrix);
    free(u);
    return seconds;
}

static void measure(const char *name, int unknowns, int count, const char *settings)
{
    world = team_create(MPI_COMM_WORLD); /* whose peak of memory starts anew */
    Model model = bench_model_named(name, unknowns);
    ModelRows rows = model_share(&model, world.rank, world.size);
    double *entries = mass_of(&model, &rows), *values = must_alloc(count, sizeof *values);
    double *vectors = must_alloc((size_t)count * rows.count, sizeof *vectors);
    double statics = solve_statically(&model, &rows, settings), start = clock_seconds();
    saamg_options *options = team_options(&world, settings);
    saamg_matrix *stiffness, *mass;
    saamg_eigensolver *eigensolver;
    CHECK(model_matrix(world.context, &model, &rows, &stiffness));
    CHECK(saamg_matrix_create_like(stiffness, &mass));
    CHECK(saamg_matrix_set_csr(mass, 0, rows.offsets, rows.columns, entries));
    CHECK(saamg_eigensolver_create(stiffness, options, &eigensolver));
    CHECK(saamg_eigensolver_modes(eigensolver, mass, count, values, vectors));
    double seconds = clock_seconds() - start;
    const saamg_statistics *s = saamg_eigensolver_statistics(eigensolver);
    SAY("%-7s %8d unknowns %4d modes  %-6s %4.0f iterations %7.2f s  %5.1f static solves  "
        "%5.0f MB at the peak, of which the modes are %.0f\n",
        name, model.unknowns, count, word_at(s, "method", 0), figure_at(s, "iterations", 0),
        seconds, seconds / statics, figure_at(s, "host_peak_bytes", 0) / 1e6,
        8e-6 * count * model.unknowns);
    saamg_eigensolver_destroy(eigensolver);
    saamg_matrix_destroy(mass);
    saamg_matrix_destroy(stiffness);
    saamg_options_destroy(options);
    saamg_context_destroy(world.context);
    model_rows_free(&rows);
    model_free(&model);
    free(entries), free(values), free(vectors);
}

int main(int argc, char **argv)
{
    static const int cases[][2] = {
        {100000, 20}, {300000, 20}, {1000000, 20}, {100000, 60}, {100000, 200}};
    const char *name = argc > 1 ? argv[1] : "lbeam";
    MPI_Init(&argc, &argv);
    if (argc > 2)
        measure(name, (int)strtod(argv[2], NULL), argc > 3 ? (int)strtod(argv[3], NULL) : 20,
                argc > 4 ? argv[4] : "");
    for (int k = 0; argc <= 2 && k < LENGTH(cases); k++)
        measure(name, cases[k][0], cases[k][1], "");
    MPI_Finalize();
    return 0;
}
