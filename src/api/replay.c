#include "io/replay.h"

#include "api/decomposition.h"

static int write_files(saamg_matrix *matrix, const char *folder, int count, const double *f)
{
    const System *system = &matrix->system;
    Env *env = system->comm->env;
    TRY(system_require_entries(system));
    if (system->matrix.matrix_free && !system->matrix.source)
        return FAIL(env, SAAMG_ERROR_UNAVAILABLE,
                    "an operator that is a callback cannot be written");
    if (!folder || !*folder)
        return FAIL(env, SAAMG_ERROR_ARGUMENT, "the argument \"folder\" is NULL or empty");
    if (count < 1)
        return FAIL(env, SAAMG_ERROR_ARGUMENT, "there must be a load case, not %d", count);
    TRY(require_vector(system, f, "f"));
    TRY(matrix_catch_up(matrix));
    TRY(matrix_recall_values(matrix, &matrix->system));
    return write_system(&matrix->reduced, folder, count, f);
}

int saamg_write_system(saamg_matrix *matrix, const char *folder, int count, const double *f)
{
    return ON_HANDLE(matrix, write_files(matrix, folder, count, f));
}
