#include "api/context.h"

#include "io/read.h"
#include "io/write.h"

#include <inttypes.h>

struct saamg_arrays {
    Handle handle;
    CsrArrays csr; /* of a sparse file */
    double *table; /* of a dense one */
};

static int size_of_file(saamg_context *context, const char *path, int64_t *rows, int64_t *columns)
{
    TRY(require_array(&context->env, path, 1, "path"));
    if (!columns)
        TRY(require_array(&context->env, rows, 1, "rows"));
    return read_size(&context->comm, path, rows, columns);
}

int saamg_read_size(saamg_context *context, const char *path, int64_t *rows, int64_t *columns)
{
    return context ? COLLECTIVE(context, size_of_file(context, path, rows, columns))
                   : SAAMG_ERROR_ARGUMENT;
}

static int begin_reading(saamg_context *context, const char *path, saamg_arrays **arrays)
{
    TRY(require_array(&context->env, arrays, 1, "arrays"));
    TRY(pool_status(*arrays = handle_create(context, sizeof **arrays)));
    return require_array(&context->env, path, 1, "path");
}

static int end_reading(int status, saamg_arrays **arrays)
{
    if (status != SAAMG_OK && arrays) {
        saamg_arrays_destroy(*arrays);
        *arrays = NULL;
    }
    return status;
}

static int sparse_file(saamg_context *context, const char *path, int block, saamg_arrays **arrays)
{
    TRY(begin_reading(context, path, arrays));
    if (block < 1 || block > MAX_BLOCK)
        return FAIL(&context->env, SAAMG_ERROR_ARGUMENT, "the block size is %d, outside 1 to %d",
                    block, MAX_BLOCK);
    return read_sparse(&context->comm, path, block, &(*arrays)->handle.pool, &(*arrays)->csr);
}

int saamg_read_sparse(saamg_context *context, const char *path, int block, saamg_arrays **arrays)
{
    if (!context)
        return SAAMG_ERROR_ARGUMENT;
    return end_reading(COLLECTIVE(context, sparse_file(context, path, block, arrays)), arrays);
}

static int constraints_file(saamg_context *context, const char *path, int64_t columns,
                            saamg_arrays **arrays)
{
    TRY(begin_reading(context, path, arrays));
    if (columns < 0)
        return FAIL(&context->env, SAAMG_ERROR_ARGUMENT,
                    "constraints cannot have %" PRId64 " columns", columns);
    return read_constraints(&context->comm, path, columns, &(*arrays)->handle.pool,
                            &(*arrays)->csr);
}

int saamg_read_constraints(saamg_context *context, const char *path, int64_t columns,
                           saamg_arrays **arrays)
{
    if (!context)
        return SAAMG_ERROR_ARGUMENT;
    return end_reading(COLLECTIVE(context, constraints_file(context, path, columns, arrays)),
                       arrays);
}

static int check_shape(Env *env, int64_t rows, int columns)
{
    if (rows < 0 || columns < 1)
        return FAIL(env, SAAMG_ERROR_ARGUMENT,
                    "a table cannot have %" PRId64 " rows and %d columns", rows, columns);
    if (rows > MAX_LOCAL)
        return FAIL(env, SAAMG_ERROR_LIMIT,
                    "%" PRId64 " rows on one rank are past the limit of %d; use more ranks", rows,
                    MAX_LOCAL);
    return SAAMG_OK;
}

static int dense_file(saamg_context *context, const char *path, int64_t rows, int columns,
                      saamg_arrays **arrays)
{
    TRY(begin_reading(context, path, arrays));
    TRY(check_shape(&context->env, rows, columns));
    return read_dense(&context->comm, path, rows, columns, &(*arrays)->handle.pool,
                      &(*arrays)->table);
}

int saamg_read_dense(saamg_context *context, const char *path, int64_t rows, int columns,
                     saamg_arrays **arrays)
{
    if (!context)
        return SAAMG_ERROR_ARGUMENT;
    return end_reading(COLLECTIVE(context, dense_file(context, path, rows, columns, arrays)),
                       arrays);
}

int saamg_arrays_get_csr(const saamg_arrays *arrays, int64_t *rows, int *format,
                         const void **offsets, const void **columns, const double **values)
{
    if (!arrays)
        return SAAMG_ERROR_ARGUMENT;
    Env *env = &arrays->handle.context->env;
    call_begin(arrays->handle.context);
    TRY(require_array(env, rows, 1, "rows"));
    TRY(require_array(env, format, 1, "format"));
    TRY(require_array(env, offsets, 1, "offsets"));
    TRY(require_array(env, columns, 1, "columns"));
    TRY(require_array(env, values, 1, "values"));
    if (arrays->table)
        return FAIL(env, SAAMG_ERROR_ARGUMENT,
                    "these arrays are dense; use saamg_arrays_get_dense");
    *rows = arrays->csr.rows;
    *format = arrays->csr.format;
    *offsets = arrays->csr.offsets;
    *columns = arrays->csr.columns;
    *values = arrays->csr.values;
    return SAAMG_OK;
}

int saamg_arrays_get_dense(const saamg_arrays *arrays, const double **values)
{
    if (!arrays)
        return SAAMG_ERROR_ARGUMENT;
    Env *env = &arrays->handle.context->env;
    call_begin(arrays->handle.context);
    TRY(require_array(env, values, 1, "values"));
    if (!arrays->table)
        return FAIL(env, SAAMG_ERROR_ARGUMENT, "these arrays are sparse; use saamg_arrays_get_csr");
    *values = arrays->table;
    return SAAMG_OK;
}

void saamg_arrays_destroy(saamg_arrays *arrays)
{
    if (arrays)
        handle_destroy(&arrays->handle);
}

static int write_file(saamg_context *context, const char *path, int64_t rows, int columns,
                      const double *values)
{
    TRY(require_array(&context->env, path, 1, "path"));
    TRY(check_shape(&context->env, rows, columns));
    TRY(require_array(&context->env, values, rows, "values"));
    return write_dense(&context->comm, path, rows, columns, values);
}

int saamg_write_dense(saamg_context *context, const char *path, int64_t rows, int columns,
                      const double *values)
{
    return context ? COLLECTIVE(context, write_file(context, path, rows, columns, values))
                   : SAAMG_ERROR_ARGUMENT;
}
