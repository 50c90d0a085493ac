/* The ways to give a matrix its entries. */
#include "api/handles.h"

#include "import/import.h"

static int set_rows(System *system, int format, int size, const double *diagonal,
                    const void *offsets, const void *columns, const double *values)
{
    Env *env = system->comm->env;
    TRY(require_format(env, format));
    if (size < 1 || system->space->unknowns.count % size)
        return FAIL(env, SAAMG_ERROR_ARGUMENT, "%d rows are not whole blocks of size %d",
                    system->space->unknowns.count, size);
    TRY(require_vector(system, offsets, "offsets"));
    return system_set_entries(system, FROM_ENTRIES,
                              &(CompressedRows){format, size, format_base(format), offsets, columns,
                                                values, .diagonal = diagonal});
}

int saamg_matrix_set_csr(saamg_matrix *matrix, int format, const void *offsets, const void *columns,
                         const double *values)
{
    return saamg_matrix_set_bsr(matrix, format, 1, offsets, columns, values);
}

int saamg_matrix_set_bsr(saamg_matrix *matrix, int format, int size, const void *offsets,
                         const void *columns, const double *values)
{
    return ON_HANDLE(matrix,
                     set_rows(&matrix->system, format, size, NULL, offsets, columns, values));
}

static int set_split_rows(System *system, int format, const double *diagonal, const void *offsets,
                          const void *columns, const double *values)
{
    TRY(require_vector(system, diagonal, "diagonal"));
    return set_rows(system, format, 1, diagonal, offsets, columns, values);
}

int saamg_matrix_set_split_csr(saamg_matrix *matrix, int format, const double *diagonal,
                               const void *offsets, const void *columns, const double *values)
{
    return ON_HANDLE(matrix,
                     set_split_rows(&matrix->system, format, diagonal, offsets, columns, values));
}

/* Keeps a failure for the assembly, where the other ranks hear of it. The sum so far is of no more
 * use, and may be half changed, so the additions that follow start afresh. */
static int end_addition(saamg_matrix *matrix, int status)
{
    if (status != SAAMG_OK)
        additions_reset(&matrix->additions, &matrix->handle.context->env);
    return defer_failure(&matrix->addition_failure, &matrix->handle.context->env, status);
}

static int add_element(saamg_matrix *matrix, int format, int count, const void *ids,
                       const double *values)
{
    Env *env = &matrix->handle.context->env;
    TRY(require_format(env, format));
    TRY(require_count(env, count));
    TRY(require_array(env, ids, count, "ids"));
    TRY(require_array(env, values, count, "values"));
    return additions_add_element(&matrix->additions, format, count, ids, values);
}

int saamg_matrix_add_element(saamg_matrix *matrix, int format, int count, const void *ids,
                             const double *values)
{
    if (!matrix)
        return SAAMG_ERROR_ARGUMENT;
    call_begin(matrix->handle.context);
    return end_addition(matrix, add_element(matrix, format, count, ids, values));
}

static int add_entries(saamg_matrix *matrix, int format, int64_t count, const void *rows,
                       const void *columns, const double *values)
{
    Env *env = &matrix->handle.context->env;
    TRY(require_format(env, format));
    TRY(require_count(env, count));
    TRY(require_array(env, rows, count, "rows"));
    TRY(require_array(env, columns, count, "columns"));
    TRY(require_array(env, values, count, "values"));
    return additions_add_entries(&matrix->additions, format, count, rows, columns, values);
}

int saamg_matrix_add_entries(saamg_matrix *matrix, int format, int64_t count, const void *rows,
                             const void *columns, const double *values)
{
    if (!matrix)
        return SAAMG_ERROR_ARGUMENT;
    call_begin(matrix->handle.context);
    return end_addition(matrix, add_entries(matrix, format, count, rows, columns, values));
}

static int assemble(saamg_matrix *matrix)
{
    CompressedRows rows;
    TRY(raise_failure(&matrix->addition_failure, &matrix->handle.context->env));
    TRY(additions_as_rows(&matrix->additions, &rows));
    return system_set_entries(&matrix->system, FROM_ENTRIES, &rows);
}

int saamg_matrix_assemble(saamg_matrix *matrix)
{
    if (!matrix)
        return SAAMG_ERROR_ARGUMENT;
    int status = COLLECTIVE(matrix->handle.context, assemble(matrix));
    additions_reset(&matrix->additions, &matrix->handle.context->env);
    return status;
}
