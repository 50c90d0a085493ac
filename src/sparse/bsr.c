#include "sparse/bsr.h"

#include <stdlib.h>
#include <string.h>

int values_create(double **values, Pool *pool, int64_t count)
{
    TRY(NEW(pool, *values, count + VALUE_SLACK));
    memset(*values + count, 0, VALUE_SLACK * sizeof **values);
    return SAAMG_OK;
}

int require_block_count(Env *env, int64_t blocks)
{
    if (blocks > MAX_LOCAL)
        return FAIL(env, SAAMG_ERROR_LIMIT,
                    "one rank may hold at most %d blocks of a matrix; use more ranks", MAX_LOCAL);
    return SAAMG_OK;
}

static int compare_columns(const void *left, const void *right)
{
    int32_t a = *(const int32_t *)left, b = *(const int32_t *)right;
    return (a > b) - (a < b);
}

void columns_sort(int32_t *columns, int64_t count)
{
    if (count > 256) {
        qsort(columns, (size_t)count, sizeof *columns, compare_columns);
        return;
    }
    for (int64_t k = 1; k < count; k++) {
        int32_t column = columns[k];
        int64_t at = k;
        for (; at > 0 && columns[at - 1] > column; at--)
            columns[at] = columns[at - 1];
        columns[at] = column;
    }
}

int64_t offsets_for_filling(int64_t *start, int32_t rows)
{
    int64_t total = 0;
    for (int32_t i = 0; i < rows; i++) {
        int64_t count = start[i + 1];
        start[i + 1] = total;
        total += count;
    }
    return total;
}

/* Each range of a's rows counts its blocks in each column, and then fills its places there. */
typedef struct Transposing {
    const Bsr *a;
    int32_t *place; /* [ranges][columns] */
    int32_t *column, *source;
} Transposing;

static int count_columns(const Range *s, void *data)
{
    const Bsr *a = ((Transposing *)data)->a;
    int32_t *count = ((Transposing *)data)->place + (int64_t)s->index * a->columns;
    memset(count, 0, (size_t)a->columns * sizeof *count);
    for (int64_t k = a->start[s->first]; k < a->start[s->end]; k++)
        count[a->column[k]]++;
    return SAAMG_OK;
}

static int fill_columns(const Range *s, void *data)
{
    const Transposing *t = data;
    const Bsr *a = t->a;
    int32_t *place = t->place + (int64_t)s->index * a->columns;
    for (int32_t i = s->first; i < s->end; i++)
        for (int64_t k = a->start[i]; k < a->start[i + 1]; k++) {
            int32_t at = place[a->column[k]]++;
            t->column[at] = i;
            if (t->source)
                t->source[at] = (int32_t)k;
        }
    return SAAMG_OK;
}

int pattern_transpose(Bsr *transposed, int32_t **source, Pool *pool, const Bsr *a)
{
    SCOPED Pool scratch = {pool->env};
    Bsr t = {.rows = a->columns, .columns = a->rows, .height = a->width, .width = a->height};
    Transposing work = {a};
    int64_t ranges = pool->env->threads;
    int32_t blocks = 0;
    TRY(require_block_count(pool->env, bsr_blocks(a)));
    TRY(NEW(pool, t.start, t.rows + 1));
    TRY(NEW(&scratch, work.place, ranges * t.rows));
    TRY(parallel_for(&scratch, a->rows, count_columns, &work));
    t.start[0] = 0;
    for (int32_t j = 0; j < t.rows; t.start[++j] = blocks)
        for (int64_t k = 0; k < ranges; k++) {
            int32_t count = work.place[k * t.rows + j];
            work.place[k * t.rows + j] = blocks;
            blocks += count;
        }
    TRY(NEW(pool, t.column, blocks));
    if (source)
        TRY(NEW(pool, *source, blocks));
    work.column = t.column;
    work.source = source ? *source : NULL;
    TRY(parallel_for(&scratch, a->rows, fill_columns, &work));
    *transposed = t;
    return SAAMG_OK;
}

typedef struct Pieces {
    PieceOfPattern *make;
    const void *data;
    Bsr *whole, piece[MAX_THREADS];
} Pieces;

static int make_piece(const Range *rows, void *data)
{
    Pieces *pieces = data;
    return pieces->make(&pieces->piece[rows->index], rows, pieces->data);
}

static int join_piece(const Range *rows, void *data)
{
    const Pieces *pieces = data;
    const Bsr *piece = &pieces->piece[rows->index];
    int64_t before = 0;
    for (int k = 0; k < rows->index; k++)
        before += bsr_blocks(&pieces->piece[k]);
    for (int32_t i = 1; i <= piece->rows; i++)
        pieces->whole->start[rows->first + i] = before + piece->start[i];
    memcpy(pieces->whole->column + before, piece->column,
           (size_t)bsr_blocks(piece) * sizeof *piece->column);
    return SAAMG_OK;
}

int pattern_from_pieces(Bsr *pattern, Pool *pool, int32_t rows, PieceOfPattern *make,
                        const void *data)
{
    if (pool->env->threads == 1)
        return make(pattern, &(Range){0, 0, rows, pool}, data);
    SCOPED Pool scratch = {pool->env};
    Pieces pieces = {make, data, pattern};
    int64_t blocks = 0;
    TRY(parallel_for(&scratch, rows, make_piece, &pieces));
    for (int k = 0; k < pool->env->threads; k++)
        blocks += bsr_blocks(&pieces.piece[k]);
    TRY(require_block_count(pool->env, blocks));
    *pattern = (Bsr){.rows = rows, .columns = pieces.piece->columns};
    TRY(NEW(pool, pattern->start, rows + 1));
    TRY(NEW(pool, pattern->column, blocks));
    pattern->start[0] = 0;
    return parallel_for(&scratch, rows, join_piece, &pieces);
}

typedef struct Fold {
    const Bsr *a;
    int32_t *reach; /* [rows] the last column, by which a later range passes over most rows */
} Fold;

static int find_reach(const Range *rows, void *data)
{
    const Fold *fold = data;
    for (int32_t i = rows->first; i < rows->end; i++) {
        int32_t reach = 0;
#pragma omp simd reduction(max : reach)
        for (int64_t k = fold->a->start[i]; k < fold->a->start[i + 1]; k++)
            reach = MAX(reach, fold->a->column[k]);
        fold->reach[i] = reach;
    }
    return SAAMG_OK;
}

/* Some rows of the transpose of the strict upper triangle. */
static int mirror_upper(Bsr *mirror, Pool *pool, const Fold *fold, int32_t first, int32_t end)
{
    const Bsr *a = fold->a;
    *mirror = (Bsr){.rows = end - first, .columns = a->rows};
    TRY(NEW_ZEROED(pool, mirror->start, mirror->rows + 1));
    for (int is_filling = 0; is_filling < 2; is_filling++) {
        if (is_filling)
            TRY(NEW(pool, mirror->column, offsets_for_filling(mirror->start, mirror->rows)));
        for (int32_t i = 0; i < end; i++) {
            if (i < first && fold->reach[i] < first)
                continue;
            for (int64_t k = a->start[i], low = MAX(first, i + 1); k < a->start[i + 1]; k++) {
                int32_t j = a->column[k];
                if (j < low || j >= end)
                    continue;
                int64_t at = mirror->start[j - first + 1]++;
                if (is_filling)
                    mirror->column[at] = i;
            }
        }
    }
    return SAAMG_OK;
}

static int fold_rows(Bsr *lower, const Range *rows, const void *data)
{
    SCOPED Pool scratch = {rows->pool->env};
    const Bsr *a = ((const Fold *)data)->a;
    Bsr mirror;
    int32_t *mirrored_in;
    TRY(mirror_upper(&mirror, &scratch, data, rows->first, rows->end));
    TRY(NEW_ZEROED(&scratch, mirrored_in, a->rows));
    *lower = (Bsr){.rows = mirror.rows, .columns = a->rows};
    TRY(NEW_ZEROED(rows->pool, lower->start, lower->rows + 1));
    int64_t own = a->start[rows->end] - a->start[rows->first], end = 0;
    TRY(NEW(rows->pool, lower->column, MIN(own + bsr_blocks(&mirror), bsr_blocks(a)) + 1));
    for (int32_t i = rows->first, r = 0; i < rows->end; i++, r++) {
        for (int64_t k = mirror.start[r]; k < mirror.start[r + 1]; k++) {
            lower->column[end++] = mirror.column[k];
            mirrored_in[mirror.column[k]] = i;
        }
        int64_t sorted_end = end;
        for (int64_t k = a->start[i]; k < a->start[i + 1]; k++) {
            int32_t j = a->column[k];
            lower->column[end] = j;
            end += (j < i) & (mirrored_in[j] != i);
        }
        if (end > sorted_end)
            columns_sort(lower->column + lower->start[r], end - lower->start[r]);
        lower->start[r + 1] = end;
    }
    return SAAMG_OK;
}

int pattern_fold(Bsr *lower, Pool *pool, const Bsr *a)
{
    SCOPED Pool scratch = {pool->env};
    Fold fold = {a};
    if (pool->env->threads > 1) {
        TRY(NEW(&scratch, fold.reach, a->rows));
        TRY(parallel_for(&scratch, a->rows, find_reach, &fold));
    }
    return pattern_from_pieces(lower, pool, a->rows, fold_rows, &fold);
}

int builder_start(PatternBuilder *builder, Bsr *pattern, Pool *pool, int32_t rows, int32_t columns,
                  int64_t expected)
{
    *builder = (PatternBuilder){.pool = pool, .pattern = pattern, .capacity = expected};
    *pattern = (Bsr){.rows = rows, .columns = columns};
    TRY(NEW_ZEROED(pool, pattern->start, rows + 1));
    TRY(NEW(pool, pattern->column, expected));
    TRY(NEW(pool, builder->last_row, columns));
    memset(builder->last_row, -1, (size_t)columns * sizeof *builder->last_row);
    return SAAMG_OK;
}

int builder_finish(PatternBuilder *builder)
{
    pool_free(builder->pool, builder->last_row);
    return require_block_count(builder->pool->env, builder->count);
}

typedef struct Building {
    int32_t columns;
    int64_t expected; /* in each piece */
    RowAdder *add_row;
    const void *data;
} Building;

static int build_piece(Bsr *piece, const Range *rows, const void *data)
{
    const Building *b = data;
    PatternBuilder builder;
    TRY(builder_start(&builder, piece, rows->pool, rows->end - rows->first, b->columns,
                      b->expected));
    for (int32_t i = rows->first; i < rows->end; i++) {
        TRY(b->add_row(&builder, i, b->data));
        builder_end_row(&builder);
    }
    return builder_finish(&builder);
}

int pattern_build(Bsr *pattern, Pool *pool, int32_t rows, int32_t columns, int64_t expected,
                  RowAdder *add_row, const void *data)
{
    Building b = {columns, expected / pool->env->threads, add_row, data};
    return pattern_from_pieces(pattern, pool, rows, build_piece, &b);
}
