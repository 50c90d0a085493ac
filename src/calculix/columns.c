#include "columns.h"

#include "job.h"

#include <stdbool.h>
#include <stdlib.h>

enum { FORMAT = SAAMG_ONE_BASED | SAAMG_OFFSETS_64 };

static double shifted(const Columns *columns, const double *a, const double *b, int64_t k)
{
    return columns->shift != 0 ? a[k] - columns->shift * b[k] : a[k];
}

/* NULL if there is no shift. */
static double *shifted_copy(const Columns *columns, const double *a, const double *b, int64_t count)
{
    if (columns->shift == 0)
        return NULL;
    double *copy = job_allocate((size_t)count, sizeof *copy);
    for (int64_t k = 0; k < count; k++)
        copy[k] = shifted(columns, a, b, k);
    return copy;
}

/* The columns of one triangle are the rows of the other. */
static int give_triangle(const Columns *columns, const double *diagonal, saamg_matrix *matrix)
{
    int64_t *offsets = job_allocate((size_t)columns->count + 1, sizeof *offsets);
    offsets[0] = 1;
    for (int j = 0; j < columns->count; j++)
        offsets[j + 1] = offsets[j] + columns->lengths[j];
    double *copy =
        shifted_copy(columns, columns->values, columns->b_values, offsets[columns->count] - 1);
    int status = saamg_matrix_set_split_csr(matrix, FORMAT | SAAMG_TRIANGLE, diagonal, offsets,
                                            columns->rows, copy ? copy : columns->values);
    free(copy);
    free(offsets);
    return status;
}

/* Whole rows, filled by a counting sort. The next entry of row i, from 1, goes to offsets[i], which
 * therefore ends as the start of the row after it. */
typedef struct Rows {
    int64_t *offsets;
    int *columns;
    double *values;
} Rows;

static Rows start_rows(const Columns *columns)
{
    Rows rows = {job_allocate((size_t)columns->count + 2, sizeof *rows.offsets)};
    const int *row = columns->rows;
    for (int j = 1; j <= columns->count; j++) {
        for (int k = 0; k < columns->lengths[j - 1]; k++)
            rows.offsets[*row++ + 1]++;
        if (columns->layout == LAYOUT_TWO_TRIANGLES)
            rows.offsets[j + 1] += columns->lengths[j - 1];
    }
    rows.offsets[0] = 1;
    for (int i = 0; i <= columns->count; i++)
        rows.offsets[i + 1] += rows.offsets[i];
    size_t entries = (size_t)rows.offsets[columns->count + 1] - 1;
    rows.columns = job_allocate(entries, sizeof *rows.columns);
    rows.values = job_allocate(entries, sizeof *rows.values);
    return rows;
}

static void append(Rows *rows, int row, int column, double value)
{
    int64_t k = rows->offsets[row]++ - 1;
    rows->columns[k] = column;
    rows->values[k] = value;
}

static int give_transposed(const Columns *columns, const double *diagonal, saamg_matrix *matrix)
{
    const double *a = columns->values, *b = columns->b_values;
    Rows rows = start_rows(columns);
    int64_t k = 0;
    for (int j = 1; j <= columns->count; j++)
        for (int64_t end = k + columns->lengths[j - 1]; k < end; k++) {
            append(&rows, columns->rows[k], j, shifted(columns, a, b, k));
            if (columns->layout == LAYOUT_TWO_TRIANGLES)
                append(&rows, j, columns->rows[k], shifted(columns, a, b, columns->upper + k));
        }
    int status = saamg_matrix_set_split_csr(matrix, FORMAT, diagonal, rows.offsets, rows.columns,
                                            rows.values);
    free(rows.offsets);
    free(rows.columns);
    free(rows.values);
    return status;
}

int columns_give(const Columns *columns, saamg_matrix *matrix)
{
    bool is_symmetric = columns->layout == LAYOUT_TRIANGLE;
    if (!is_symmetric && columns->layout != LAYOUT_TWO_TRIANGLES && columns->layout != LAYOUT_WHOLE)
        job_stop("the matrix has the unknown input format %d", columns->layout);
    TRY(saamg_matrix_set_kind(matrix, is_symmetric ? SAAMG_INDEFINITE : SAAMG_GENERAL));
    TRY(saamg_matrix_new_pattern(matrix));
    double *copy = shifted_copy(columns, columns->diagonal, columns->b_diagonal, columns->count);
    const double *diagonal = copy ? copy : columns->diagonal;
    int status = is_symmetric ? give_triangle(columns, diagonal, matrix)
                              : give_transposed(columns, diagonal, matrix);
    free(copy);
    return status;
}
