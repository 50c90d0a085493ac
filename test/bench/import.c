/* The import of one model as CSR arrays and as a mesh, on one and two threads of rank 0.
 *
 *     import [MODEL [UNKNOWNS [SETTINGS]]]
 *
 * SETTINGS, such as backend=opencl, go to saamg_matrix_prepare. Beside the wall time stands the
 * processor time of the calling thread, which leaves out a device that shares the host's cores. */
#include "bench.h"

#include "support/model_mesh.h"

#include <math.h>

enum { REPEATS = 5 };

/* The first values, and then new ones. */
static void time_rows(Times best[2], const Model *model, const ModelRows *rows,
                      const saamg_options *options)
{
    saamg_matrix *matrix;
    CHECK(saamg_matrix_create(world.context, rows->count, model->block, &matrix));
    CHECK(saamg_matrix_prepare(matrix, options));
    for (int k = 0; k < 2; k++) {
        Times start = times_now();
        CHECK(saamg_matrix_set_csr(matrix, 0, rows->offsets, rows->columns, rows->values));
        keep_best(&best[k], start);
    }
    saamg_matrix_destroy(matrix);
}

static void time_mesh(Times best[2], MeshShare *share, const saamg_options *options)
{
    mesh_share_describe(share, &world);
    CHECK(saamg_matrix_prepare(share->matrix, options));
    for (int k = 0; k < 2; k++) {
        Times start = times_now();
        CHECK(mesh_share_add(share));
        CHECK(saamg_matrix_use_mesh(share->matrix, SAAMG_ASSEMBLED));
        keep_best(&best[k], start);
    }
}

static void run(Model model, const char *settings)
{
    ModelRows rows = model_share(&model, 0, 1);
    MeshShare share = mesh_share(&model, 0, 1);
    saamg_options *options = team_options(&world, settings);
    SAY("%s, %d unknowns, %s; seconds (of the calling thread), the best of %d\n", model.name,
        model.unknowns, settings, REPEATS);
    SAY("threads%16s%16s%16s%16s\n", "CSR", "new values", "mesh", "new properties");
    for (int threads = 1; threads <= 2; threads++) {
        Times never = {INFINITY, INFINITY}, best[] = {never, never, never, never};
        CHECK(saamg_context_set_threads(world.context, threads));
        for (int k = 0; k < REPEATS; k++) {
            time_rows(best, &model, &rows, options);
            if (model.block > 1)
                time_mesh(best + 2, &share, options);
        }
        SAY("%7d", threads);
        for (int k = 0; k < (model.block > 1 ? 4 : 2); k++)
            SAY("   %.3f (%.3f)", best[k].wall, best[k].own);
        SAY("\n");
    }
    saamg_options_destroy(options);
    mesh_share_free(&share);
    model_rows_free(&rows);
    model_free(&model);
}

int main(int argc, char **argv)
{
    int threading, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        world = team_create(MPI_COMM_SELF);
        run(bench_model(argc, argv), argc > 3 ? argv[3] : "backend=cpu");
        saamg_context_destroy(world.context);
    }
    MPI_Finalize();
    return 0;
}
