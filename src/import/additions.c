#include "import/additions.h"

#include "base/finite.h"

#include <fenv.h>
#include <string.h>

enum { SHORTEST_LIST = 1 << 18 };

typedef struct Triplet {
    int32_t row, column;
    double value;
} Triplet;

void additions_reset(Additions *additions, Env *env)
{
    pool_release(&additions->pool);
    *additions = (Additions){.pool = {env}, .ids = {&additions->pool}};
}

/* The waiting entries by row, as indices into their list. */
static int group_waiting(const Additions *additions, Pool *pool, int64_t **start, uint32_t **order)
{
    int32_t rows = additions->ids.count;
    TRY(NEW_ZEROED(pool, *start, rows + 1));
    TRY(NEW(pool, *order, additions->count));
    for (int64_t k = 0; k < additions->count; k++)
        (*start)[additions->waiting[k].row + 1]++;
    offsets_for_filling(*start, rows);
    for (int64_t k = 0; k < additions->count; k++)
        (*order)[(*start)[additions->waiting[k].row + 1]++] = (uint32_t)k;
    return SAAMG_OK;
}

static int merge_waiting(Additions *additions)
{
    Pool *pool = &additions->pool;
    SCOPED Pool scratch = {pool->env};
    Bsr old = additions->sum, sum = {.rows = additions->ids.count};
    int64_t *start, *slot, end = 0, most = (old.start ? bsr_blocks(&old) : 0) + additions->count;
    uint32_t *order;
    TRY(group_waiting(additions, &scratch, &start, &order));
    TRY(NEW(&scratch, slot, sum.rows));
    TRY(NEW_ZEROED(pool, sum.start, sum.rows + 1));
    TRY(NEW(pool, sum.column, most));
    TRY(NEW(pool, sum.value, most));
    memset(slot, -1, (size_t)sum.rows * sizeof *slot);
    for (int32_t i = 0; i < sum.rows; i++) {
        bool is_old = old.start && i < old.rows;
        for (int64_t k = is_old ? old.start[i] : 0; is_old && k < old.start[i + 1]; k++) {
            slot[old.column[k]] = end;
            sum.column[end] = old.column[k];
            sum.value[end++] = old.value[k];
        }
        for (int64_t k = start[i]; k < start[i + 1]; k++) {
            Triplet entry = additions->waiting[order[k]];
            if (slot[entry.column] < sum.start[i]) {
                slot[entry.column] = end;
                sum.column[end] = entry.column;
                sum.value[end++] = 0;
            }
            sum.value[slot[entry.column]] += entry.value;
        }
        sum.start[i + 1] = end;
    }
    pool_free(pool, old.start);
    pool_free(pool, old.column);
    pool_free(pool, old.value);
    additions->sum = sum;
    additions->count = 0;
    return SAAMG_OK;
}

/* Additions are too many and too small for each to set the host's floating-point traps aside. So
 * a value is judged by its bits, and only a merge, whose sums may overflow, holds the traps. */
static int merge_without_traps(Additions *additions)
{
    fenv_t hosts;
    fegetenv(&hosts);
    fesetenv(FE_DFL_ENV);
    int status = merge_waiting(additions);
    fesetenv(&hosts);
    return status;
}

static int add(Additions *additions, int32_t row, int32_t column, double value)
{
    if (!are_finite(1, &value))
        return FAIL(additions->pool.env, SAAMG_ERROR_INPUT,
                    "the entry in row %lld, column %lld is not a finite number",
                    as_given(additions->ids.id[row], additions->base),
                    as_given(additions->ids.id[column], additions->base));
    if (additions->count == additions->capacity) {
        int64_t merged = additions->sum.start ? bsr_blocks(&additions->sum) : 0;
        if (additions->count >= MAX(SHORTEST_LIST, MIN(merged / 2, MAX_LOCAL)))
            TRY(merge_without_traps(additions));
        TRY(RESERVE(&additions->pool, additions->waiting, additions->capacity,
                    additions->count + 1024));
    }
    additions->waiting[additions->count++] = (Triplet){row, column, value};
    return SAAMG_OK;
}

/* The number of the k-th of `ids`, or -1 if it is to be skipped. */
static int number_id(Additions *additions, int format, const void *ids, int64_t k, int32_t *number)
{
    int64_t id = read_index(ids, format, k);
    additions->base = format_base(format);
    *number = -1;
    if (id > MAX_ID)
        return FAIL(additions->pool.env, SAAMG_ERROR_LIMIT, "id %lld is past the limit of 2^61",
                    as_given(id, additions->base));
    return id < 0 ? SAAMG_OK : idmap_add(&additions->ids, id, number);
}

int additions_add_element(Additions *additions, int format, int count, const void *ids,
                          const double *values)
{
    TRY(RESERVE(&additions->pool, additions->numbers, additions->number_capacity, count));
    int32_t *number = additions->numbers;
    for (int k = 0; k < count; k++)
        TRY(number_id(additions, format, ids, k, &number[k]));
    int64_t row_step = format & SAAMG_COLUMN_MAJOR ? 1 : count;
    int64_t column_step = format & SAAMG_COLUMN_MAJOR ? count : 1;
    for (int p = 0; p < count; p++)
        for (int q = 0; q < count && number[p] >= 0; q++)
            if (number[q] >= 0)
                TRY(add(additions, number[p], number[q], values[p * row_step + q * column_step]));
    return SAAMG_OK;
}

int additions_add_entries(Additions *additions, int format, int64_t count, const void *rows,
                          const void *columns, const double *values)
{
    for (int64_t k = 0; k < count; k++) {
        int32_t i, j;
        if (read_index(rows, format, k) < 0 || read_index(columns, format, k) < 0)
            continue;
        TRY(number_id(additions, format, rows, k, &i));
        TRY(number_id(additions, format, columns, k, &j));
        TRY(add(additions, i, j, values[k]));
        if (format & SAAMG_TRIANGLE && i != j)
            TRY(add(additions, j, i, values[k]));
    }
    return SAAMG_OK;
}

int additions_as_rows(Additions *additions, CompressedRows *rows)
{
    TRY(merge_waiting(additions));
    pool_free(&additions->pool, additions->waiting);
    additions->waiting = NULL;
    additions->capacity = 0;
    const Bsr *sum = &additions->sum;
    *rows = (CompressedRows){SAAMG_OFFSETS_64, 1,          additions->base, sum->start,
                             sum->column,      sum->value, &additions->ids};
    return SAAMG_OK;
}
