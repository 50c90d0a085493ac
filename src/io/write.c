#include "io/write.h"

#include "io/output.h"
#include "io/petsc.h"
#include "io/source.h"

#include <endian.h>
#include <string.h>

/* An array's numbers all have one width, so that a rank knows its place without printing twice.
 * REAL_WIDTH holds a sign, 17 digits and an exponent of three. */
enum { LINE_BYTES = 160, REAL_WIDTH = 24 };

static bool ends_with(const char *path, const char *ending)
{
    size_t length = strlen(path);
    return length >= strlen(ending) && strcmp(path + length - strlen(ending), ending) == 0;
}

typedef struct Table {
    int64_t rows, total_rows;
    int columns;
    bool integer;
    const void *values; /* int64_t or double */
} Table;

static int format_value(const Env *env, const Table *table, int64_t k, int width, char *line)
{
    if (table->integer)
        return env_format(env, line, LINE_BYTES, "%*" PRId64 "\n", width,
                          ((const int64_t *)table->values)[k]);
    return env_format(env, line, LINE_BYTES, "%*.16e\n", width, ((const double *)table->values)[k]);
}

static int write_array(Comm *comm, Output *output, const Table *table)
{
    char line[LINE_BYTES];
    int length = env_format(comm->env, line, sizeof line,
                            "%%%%MatrixMarket matrix array %s general\n%" PRId64 " %d\n",
                            table->integer ? "integer" : "real", table->total_rows, table->columns);
    TRY(output_heading(output, line, length));
    int64_t width = table->integer ? 1 : REAL_WIDTH;
    for (int64_t k = 0; table->integer && k < table->rows * table->columns; k++)
        width = format_value(comm->env, table, k, (int)width, line) - 1;
    TRY(comm_reduce_integers(comm, REDUCE_MAX, 1, &width));
    for (int column = 0; column < table->columns; column++) {
        TRY(output_extend(output, table->rows * (width + 1)));
        for (int64_t k = column * table->rows; k < (column + 1) * table->rows; k++)
            TRY(output_append(output, line, format_value(comm->env, table, k, (int)width, line)));
    }
    return SAAMG_OK;
}

static int write_vectors(Output *output, const Table *table)
{
    const uint32_t narrow[] = {htobe32(PETSC_VECTOR_ID), htobe32((uint32_t)table->total_rows)};
    const uint64_t wide[] = {htobe64(PETSC_VECTOR_ID), htobe64((uint64_t)table->total_rows)};
    for (int column = 0; column < table->columns; column++) {
        TRY(table->total_rows <= INT32_MAX ? output_heading(output, narrow, sizeof narrow)
                                           : output_heading(output, wide, sizeof wide));
        TRY(output_extend(output, table->rows * (int64_t)sizeof(double)));
        for (int64_t k = column * table->rows; k < (column + 1) * table->rows; k++) {
            uint64_t bits;
            memcpy(&bits, (const double *)table->values + k, sizeof bits);
            bits = htobe64(bits);
            TRY(output_append(output, &bits, sizeof bits));
        }
    }
    return SAAMG_OK;
}

static int write_table(Comm *comm, const char *path, bool petsc, Table table)
{
    SCOPED Pool scratch = {comm->env};
    Output *output;
    table.total_rows = table.rows;
    TRY(comm_require_same(comm, "the number of columns", table.columns));
    TRY(comm_reduce_integers(comm, REDUCE_SUM, 1, &table.total_rows));
    TRY(output_create(&output, &scratch, comm, path));
    TRY(petsc ? write_vectors(output, &table) : write_array(comm, output, &table));
    return output_commit(output);
}

int write_dense(Comm *comm, const char *path, int64_t rows, int columns, const double *values)
{
    bool petsc = ends_with(path, ".petsc");
    if (!petsc && !ends_with(path, ".mtx"))
        return FAIL(comm->env, SAAMG_ERROR_ARGUMENT,
                    "%s: the name must end in .mtx or .petsc, which chooses the format",
                    path_for_message(path));
    TRY(comm_require_same(comm, "the ending of the path", petsc));
    return write_table(comm, path, petsc, (Table){rows, .columns = columns, .values = values});
}

int write_dense_integers(Comm *comm, const char *path, int64_t rows, int columns,
                         const int64_t *values)
{
    return write_table(comm, path, false,
                       (Table){rows, .columns = columns, .integer = true, .values = values});
}

struct EntrySink {
    Env *env;
    bool is_symmetric;
    Output *output; /* NULL while the entries are only measured */
    int64_t entries, bytes;
};

int write_entry(EntrySink *sink, int64_t row, int64_t column, double value)
{
    char line[LINE_BYTES];
    bool is_mirrored = sink->is_symmetric && row < column;
    int length =
        env_format(sink->env, line, sizeof line, "%" PRId64 " %" PRId64 " %.17g\n",
                   (is_mirrored ? column : row) + 1, (is_mirrored ? row : column) + 1, value);
    sink->entries++;
    sink->bytes += length;
    return sink->output ? output_append(sink->output, line, length) : SAAMG_OK;
}

int write_sparse(Comm *comm, const char *path, Outline outline, EntryLister list, void *data)
{
    SCOPED Pool scratch = {comm->env};
    Output *output;
    TRY(output_create(&output, &scratch, comm, path));
    EntrySink measure = {comm->env, outline.is_symmetric};
    TRY(list(data, &measure));
    TRY(comm_reduce_integers(comm, REDUCE_SUM, 1, &measure.entries));
    char line[LINE_BYTES];
    int length = env_format(comm->env, line, sizeof line,
                            "%%%%MatrixMarket matrix coordinate real %s\n%" PRId64 " %" PRId64
                            " %" PRId64 "\n",
                            outline.is_symmetric ? "symmetric" : "general", outline.rows,
                            outline.columns, measure.entries);
    TRY(output_heading(output, line, length));
    TRY(output_extend(output, measure.bytes));
    TRY(list(data, &(EntrySink){comm->env, outline.is_symmetric, output}));
    return output_commit(output);
}
