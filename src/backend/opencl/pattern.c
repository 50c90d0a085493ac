#include "backend/opencl/pattern.h"

/* Runs of this length are sorted by counting, which costs its square. */
enum { SHORT_RUN = 32 };

int offsets_upload(cl_mem *buffer, Opencl *cl, Pool *pool, int64_t count, const int64_t *start)
{
    SCOPED Pool scratch = {pool->env};
    cl_int *narrow;
    TRY(require_block_count(pool->env, start[count - 1]));
    TRY(NEW(&scratch, narrow, count));
    for (int64_t i = 0; i < count; i++)
        narrow[i] = (cl_int)start[i];
    return buffer_create(buffer, cl, pool, count, sizeof *narrow, narrow);
}

int offsets_download(int64_t **start, Opencl *cl, Pool *pool, int64_t count, cl_mem buffer)
{
    SCOPED Pool scratch = {pool->env};
    cl_int *narrow;
    TRY(NEW_ZEROED(&scratch, narrow, count));
    TRY(NEW(pool, *start, count));
    queue_read(cl, buffer, 0, (size_t)count * sizeof *narrow, narrow);
    for (int64_t i = 0; i < count; i++)
        (*start)[i] = narrow[i];
    return queue_status(cl);
}

int pattern_upload(Pattern *pattern, Opencl *cl, Pool *pool, const Bsr *host)
{
    *pattern = (Pattern){host->rows, (int32_t)bsr_blocks(host)};
    TRY(offsets_upload(&pattern->start, cl, pool, host->rows + 1, host->start));
    return buffer_create(&pattern->column, cl, pool, pattern->count, sizeof(cl_int), host->column);
}

int pattern_download(Bsr *host, Opencl *cl, Pool *pool, const Pattern *pattern)
{
    host->rows = pattern->rows;
    TRY(offsets_download(&host->start, cl, pool, pattern->rows + 1, pattern->start));
    TRY(NEW(pool, host->column, pattern->count));
    queue_read(cl, pattern->column, 0, (size_t)pattern->count * sizeof(cl_int), host->column);
    return queue_status(cl);
}

int pattern_mark_rows(cl_mem *row, Opencl *cl, Pool *pool, const Pattern *pattern)
{
    TRY(ints_create(row, cl, pool, pattern->count));
    RUN(cl, PATTERNS, "mark_rows", pattern->rows, BUFFER(pattern->start), BUFFER(*row));
    return queue_status(cl);
}

/* Gives a pattern whose `start` holds its rows' lengths their offsets, and room for its columns. */
static int make_room(Pattern *pattern, int32_t *longest, Opencl *cl, Pool *pool)
{
    Totals totals;
    TRY(ints_scan(&totals, cl, pattern->rows, pattern->start, pattern->start));
    pattern->count = totals.sum;
    *longest = totals.largest;
    return ints_create(&pattern->column, cl, pool, pattern->count);
}

static int sort_rows(const Pattern *pattern, Opencl *cl, int32_t longest)
{
    SCOPED Pool scratch = {cl->backend.comm->env};
    cl_mem row, column[2] = {pattern->column};
    TRY(pattern_mark_rows(&row, cl, &scratch, pattern));
    TRY(ints_create(&column[1], cl, &scratch, pattern->count));
    /* An even number of passes ends where it began. */
    for (int64_t pass = 0, width = SHORT_RUN; pass == 0 || pass % 2 || width < longest; pass++) {
        RUN(cl, PATTERNS, "sort_runs", pattern->count, INTEGER(pass == 0), LONG(width),
            BUFFER(pattern->start), BUFFER(row), BUFFER(column[pass % 2]),
            BUFFER(column[1 - pass % 2]));
        width *= pass > 0 ? 2 : 1;
    }
    return queue_status(cl);
}

int pattern_group(Pattern *pattern, Opencl *cl, Pool *pool, int32_t groups, cl_mem key,
                  int32_t first, int32_t count)
{
    SCOPED Pool scratch = {pool->env};
    int32_t longest;
    cl_mem place;
    *pattern = (Pattern){groups};
    TRY(ints_create(&pattern->start, cl, pool, groups + 1));
    TRY(ints_create(&place, cl, &scratch, count));
    ints_count_up(cl, pattern->start, groups, 0, 0);
    RUN(cl, PATTERNS, "count_keys", count, INTEGER(first), INTEGER(groups), BUFFER(key),
        BUFFER(pattern->start), BUFFER(place));
    TRY(make_room(pattern, &longest, cl, pool));
    RUN(cl, PATTERNS, "place_keys", count, INTEGER(first), BUFFER(key), BUFFER(pattern->start),
        BUFFER(place), BUFFER(pattern->column));
    pool_release(&scratch);
    return sort_rows(pattern, cl, longest);
}

int pattern_transposed(Pattern *transposed, Opencl *cl, Pool *pool, const Pattern *a,
                       int32_t columns)
{
    SCOPED Pool scratch = {pool->env};
    cl_mem row;
    TRY(pattern_group(transposed, cl, pool, columns, a->column, 0, a->count));
    List entries = {transposed->count, transposed->column};
    transposed->source = entries.at;
    if (a->source)
        TRY(list_take(&transposed->source, cl, pool, entries, sizeof(cl_int), a->source));
    TRY(pattern_mark_rows(&row, cl, &scratch, a));
    return list_take(&transposed->column, cl, pool, entries, sizeof(cl_int), row);
}

int pattern_take_rows(Pattern *taken, Opencl *cl, Pool *pool, const Pattern *a, List rows)
{
    int32_t longest;
    *taken = (Pattern){rows.count};
    TRY(ints_create(&taken->start, cl, pool, rows.count + 1));
    RUN(cl, PATTERNS, "measure_rows", rows.count, INTEGER(0), BUFFER(rows.at), INTEGER(0),
        INTEGER(INT32_MAX), ROWS_OF(*a), BUFFER(taken->start));
    TRY(make_room(taken, &longest, cl, pool));
    taken->source = taken->column;
    RUN(cl, PATTERNS, "list_entries", rows.count, BUFFER(rows.at), BUFFER(a->start),
        BUFFER(taken->start), BUFFER(taken->source));
    return list_take(&taken->column, cl, pool, (List){taken->count, taken->source}, sizeof(cl_int),
                     a->column);
}

int pattern_collect(Pattern *pattern, Opencl *cl, Pool *pool, int32_t rows, int64_t expected,
                    const char *name, int64_t items, Argument *arguments)
{
    SCOPED Pool scratch = {pool->env}, tables = {pool->env};
    cl_mem room, start, slot = NULL;
    Totals slots, before = {-1};
    int32_t longest;
    *pattern = (Pattern){rows};
    TRY(ints_create(&pattern->start, cl, pool, rows + 1));
    TRY(ints_create(&room, cl, &scratch, rows));
    TRY(ints_create(&start, cl, &scratch, rows + 1));
    ints_count_up(cl, room, rows, (int)MIN(2 * expected + 4, MAX_LOCAL), 0);
    const cl_mem *set[] = {&start, &slot, &pattern->start};
    for (int k = 0; k < LENGTH(set); k++)
        arguments[1 + k] = (Argument){sizeof(cl_mem), set[k]};
    for (;; before = slots) {
        TRY(ints_scan(&slots, cl, rows, room, start));
        if (slots.sum == before.sum)
            break;
        pool_release(&tables);
        TRY(ints_create(&slot, cl, &tables, slots.sum));
        ints_count_up(cl, slot, slots.sum, -1, 0);
        ints_count_up(cl, pattern->start, rows, 0, 0);
        queue_run(cl, PATTERNS, name, items, arguments);
        RUN(cl, PATTERNS, "enlarge_tables", rows, BUFFER(pattern->start), BUFFER(room));
    }
    TRY(make_room(pattern, &longest, cl, pool));
    RUN(cl, PATTERNS, "empty_tables", rows, BUFFER(start), BUFFER(slot), ROWS_OF(*pattern));
    pool_release(&tables);
    return sort_rows(pattern, cl, longest);
}
