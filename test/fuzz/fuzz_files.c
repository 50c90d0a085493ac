/* Any bytes, read in every role, give sound arrays or a message, and leak nothing. */
#include "api/context.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LARGEST_TABLE = 1 << 20 };

static void require(bool condition)
{
    if (!condition)
        abort();
}

static bool succeeded(const saamg_context *context, int status)
{
    require(status == SAAMG_OK || status == SAAMG_ERROR_FILE);
    require((status == SAAMG_OK) == (*saamg_context_message(context) == '\0'));
    return status == SAAMG_OK;
}

/* Checks arrays of `size` columns, destroys them, and returns their rows. */
static int64_t check_rows(saamg_arrays *arrays, int64_t size)
{
    int64_t rows;
    int format;
    const void *offsets, *columns;
    const double *values;
    require(saamg_arrays_get_csr(arrays, &rows, &format, &offsets, &columns, &values) == SAAMG_OK);
    const int64_t *offset = offsets;
    const int32_t *column = columns;
    require(offset[0] == 1 && !(format & SAAMG_INDICES_64));
    for (int64_t i = 0; i < rows; i++)
        require(offset[i] <= offset[i + 1]);
    for (int64_t k = 0; k < offset[rows] - 1; k++)
        require(column[k] >= 1 && column[k] <= size && isfinite(values[k]));
    saamg_arrays_destroy(arrays);
    return rows;
}

static void read_matrix(saamg_context *context, const char *path, int64_t size)
{
    saamg_arrays *arrays;
    if (succeeded(context, saamg_read_sparse(context, path, 1, &arrays)))
        require(check_rows(arrays, size) == size);
}

static void read_constraints(saamg_context *context, const char *path, int64_t columns)
{
    saamg_arrays *arrays;
    if (succeeded(context, saamg_read_constraints(context, path, columns, &arrays)))
        check_rows(arrays, columns);
}

static void read_table(saamg_context *context, const char *path, int64_t rows, int columns)
{
    saamg_arrays *arrays;
    if (succeeded(context, saamg_read_dense(context, path, rows, columns, &arrays)))
        saamg_arrays_destroy(arrays);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int descriptor = memfd_create("input", 0);
    require(descriptor >= 0 && write(descriptor, data, size) == (ssize_t)size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    saamg_context *context;
    require(saamg_context_create(&context) == SAAMG_OK);
    int64_t rows, columns, vectors, held = context->env.host_bytes;
    if (succeeded(context, saamg_read_size(context, path, &rows, NULL)))
        read_matrix(context, path, rows);
    read_constraints(context, path, 4);
    if (succeeded(context, saamg_read_size(context, path, &rows, &columns))) {
        read_constraints(context, path, MIN(columns, INT32_MAX));
        if (succeeded(context, saamg_read_size(context, path, NULL, &vectors)) && vectors > 0)
            columns = vectors;
        if (columns > 0 && (double)(rows + 1) * (double)columns <= LARGEST_TABLE) {
            read_table(context, path, rows, (int)columns);
            read_table(context, path, rows / 3, 3);
        }
    }
    require(context->env.host_bytes == held);
    saamg_context_destroy(context);
    close(descriptor);
    return 0;
}
