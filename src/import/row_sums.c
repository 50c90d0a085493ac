#include "import/row_sums.h"

#include <math.h>
#include <string.h>

/* Each entry of a triangle stands for its mirror image too, but in the caller's diagonal blocks,
 * which are whole. */
static void sign_mirrored(double *signature, const Reader *reader, int32_t row, double mark,
                          const int32_t *column, int64_t length)
{
    int size = reader->input.size;
    int32_t corner = reader_local_row(reader, row - row % size);
    for (int64_t k = 0; k < length; k += size)
        for (int q = 0; q < size && column[k] != corner; q++)
            signature[column[k + q]] += mark;
}

/* A signature is the sum of its columns' marks, which are small enough for that to be exact. */
int rows_sign(double *signature, const Reader *reader, const Halo *halo)
{
    SCOPED Pool scratch = {reader->env};
    double *sum;
    uint32_t *mark;
    int32_t *column;
    TRY(NEW_ZEROED(&scratch, sum, halo_extent(halo)));
    TRY(NEW(&scratch, mark, halo_extent(halo)));
    TRY(NEW(&scratch, column, reader->longest));
    for (int32_t k = 0; k < halo_extent(halo); k++)
        mark[k] = (uint32_t)scramble((uint64_t)halo_global(halo, k));
    int64_t length = 0, marks = 0;
    for (int32_t row = 0; row < reader->rows; row++) {
        int32_t i = reader_local_row(reader, row);
        if (!reader->repeats[row]) {
            length = reader_localize(reader, row, column);
            marks = 0;
            for (int64_t k = 0; k < length; k++)
                marks += mark[column[k]];
        }
        if (length == 0)
            continue;
        sum[i] += (double)marks;
        if (reader->input.format & SAAMG_TRIANGLE)
            sign_mirrored(sum, reader, row, mark[i], column, length);
    }
    TRY(halo_add(halo, 1, sum));
    memcpy(signature, sum, (size_t)halo->owned * sizeof *sum);
    return SAAMG_OK;
}

/* Two rows are alike if they share this much of their columns, and nearly as much as either does
 * with its other neighbour. In a regular grid without its zeros, the rows of one node share 0.45,
 * and those of two nodes 0.2; with its zeros, 1 and 0.5. */
#define LEAST_OVERLAP 0.3
#define NEARLY 0.7
enum { SAMPLED_ROWS = 600 };

/* Of each of `count` rows with the one before it, and zero for the first. */
static int measure_overlaps(double *overlap, const Reader *reader, int32_t first, int32_t count)
{
    SCOPED Pool scratch = {reader->env};
    int32_t *column, *last_of; /* the latest row that had the column, from 1 */
    TRY(NEW(&scratch, column, reader->longest));
    TRY(NEW_ZEROED(&scratch, last_of, reader->nodes));
    for (int64_t k = 0, before = 0; k < count; k++) {
        int64_t length = reader_localize(reader, first + (int32_t)k, column), common = 0;
        for (int64_t m = 0; m < length; m++) {
            common += k > 0 && last_of[column[m]] == k;
            last_of[column[m]] = (int32_t)k + 1;
        }
        overlap[k] = common ? (double)common / (double)(before + length - common) : 0;
        before = length;
    }
    return SAAMG_OK;
}

/* Gives each of those rows the signature of the one before it if they are alike, and counts them.
 */
static int join_rows(int32_t *joined, double *signature, const Reader *reader, int32_t first,
                     int32_t count)
{
    SCOPED Pool scratch = {reader->env};
    double *overlap;
    TRY(NEW_ZEROED(&scratch, overlap, count + 1));
    TRY(measure_overlaps(overlap, reader, first, count));
    *joined = 0;
    for (int32_t k = 1; k < count; k++)
        if (overlap[k] > fmax(LEAST_OVERLAP, NEARLY * fmax(overlap[k - 1], overlap[k + 1]))) {
            signature[first + k] = signature[first + k - 1];
            ++*joined;
        }
    return SAAMG_OK;
}

int rows_sign_loosely(double *signature, const Reader *reader)
{
    const Layout *rows = &reader->numbering->nodes;
    int32_t sampled = MIN(SAMPLED_ROWS, reader->rows), first = (reader->rows - sampled) / 2;
    int32_t joined = 0;
    for (int64_t k = 0; k < rows->count; k++)
        signature[k] = (double)(rows->first + k);
    if (!reader->row_local)
        TRY(join_rows(&joined, signature, reader, first, sampled));
    bool shows_nodes = 3 * joined > sampled && 8 * joined < 7 * sampled;
    return shows_nodes ? join_rows(&joined, signature, reader, 0, reader->rows) : SAAMG_OK;
}

static void add_coupling(RowSums *sums, Label row, Label column, double value)
{
    bool is_kin = column.group == row.group;
    sums->couplings += fabs(value);
    if (column.component < 0) {
        sums->untold_kin += is_kin ? value : 0;
        return;
    }
    sums->sum[column.component] += value;
    sums->size[column.component] += fabs(value);
    sums->kin[column.component] += is_kin ? fabs(value) : 0;
}

int rows_sum(RowSums **sums, Pool *pool, const Reader *reader, const Halo *halo, const Subset *rows,
             const Label *label)
{
    SCOPED Pool scratch = {reader->env};
    bool is_triangle = reader->input.format & SAAMG_TRIANGLE;
    const int32_t *at = rows->index;
    int32_t *column;
    Label *of_column;
    double *buffer;
    TRY(NEW_ZEROED(pool, *sums, halo_extent(&rows->halo)));
    TRY(NEW(&scratch, column, reader->longest));
    TRY(NEW(&scratch, buffer, reader->longest));
    TRY(HALO_EXTEND(halo, &scratch, of_column, label, 1));
    for (int32_t row = 0; row < reader->rows; row++) {
        int32_t i = reader_local_row(reader, row);
        if (i < 0 || (at[i] < 0 && !is_triangle))
            continue;
        int64_t length = reader_localize(reader, row, column);
        const double *value = reader_values(reader, row, buffer);
        for (int64_t k = 0; at[i] >= 0 && k < length; k++)
            if (column[k] == i)
                (*sums)[at[i]].diagonal += value[k];
            else
                add_coupling(&(*sums)[at[i]], of_column[i], of_column[column[k]], value[k]);
        for (int64_t k = 0; is_triangle && k < length; k++)
            if (at[column[k]] >= 0 && column[k] != i)
                add_coupling(&(*sums)[at[column[k]]], of_column[column[k]], of_column[i], value[k]);
    }
    return halo_add(&rows->halo, sizeof **sums / sizeof(double), (double *)*sums);
}
