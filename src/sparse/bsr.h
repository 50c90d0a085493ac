/* One rank's block-sparse rows. A pattern is such a matrix without values. */
#ifndef SPARSE_BSR_H
#define SPARSE_BSR_H

#include "base/parallel.h"

/* Zeros after the last block of any matrix that a kernel reads, for its loads to run into. */
enum { VALUE_SLACK = 4 };

typedef struct Bsr {
    int32_t rows, columns; /* counted in blocks */
    int height, width;     /* of a block */
    int64_t *start;        /* [rows + 1] */
    int32_t *column;
    double *value;
} Bsr;

static inline int64_t bsr_blocks(const Bsr *a)
{
    return a->start[a->rows];
}

/* Room for `count` doubles and the zeroed slack. */
int values_create(double **values, Pool *pool, int64_t count);

/* Refuses a number of blocks that 32 bits cannot count. */
int require_block_count(Env *env, int64_t blocks);

/* The place of `column` among the ascending columns from `begin` up to `end`, where it must be. */
static inline int64_t column_search(const int32_t *columns, int64_t begin, int64_t end,
                                    int32_t column)
{
    while (end - begin > 1) {
        int64_t middle = (begin + end) / 2;
        if (columns[middle] <= column)
            begin = middle;
        else
            end = middle;
    }
    return begin;
}

/* The root of k's set, where a root is its own ancestor. Halves the path on the way. */
static inline int32_t find_root(int32_t *ancestor, int32_t k)
{
    while (ancestor[k] != k)
        k = ancestor[k] = ancestor[ancestor[k]];
    return k;
}

void columns_sort(int32_t *columns, int64_t count);

/* Turns counts in start[1..rows] into offsets for filling: row i fills from start[i + 1], and so
 * leaves its own end there. Returns the total. */
int64_t offsets_for_filling(int64_t *start, int32_t rows);

/* The transposed pattern, with ascending rows. *source, unless NULL, gets each block's place in a.
 */
int pattern_transpose(Bsr *transposed, int32_t **source, Pool *pool, const Bsr *a);

/* Joins the patterns that `make` gives for ranges of the rows, each from its range's pool. */
typedef int PieceOfPattern(Bsr *piece, const Range *rows, const void *data);
int pattern_from_pieces(Bsr *pattern, Pool *pool, int32_t rows, PieceOfPattern *make,
                        const void *data);

/* The strict lower triangle of the pattern of a + aᵀ, with ascending rows. The rows of a have no
 * duplicates and may be unsorted. */
int pattern_fold(Bsr *lower, Pool *pool, const Bsr *a);

/* Builds a pattern row by row, dropping repeated columns. */
typedef struct PatternBuilder {
    Pool *pool;
    Bsr *pattern;
    int32_t row;
    int64_t count, capacity;
    int32_t *last_row; /* [columns] the latest row that has the column */
} PatternBuilder;

/* `expected` is a guess at the number of blocks. */
int builder_start(PatternBuilder *builder, Bsr *pattern, Pool *pool, int32_t rows, int32_t columns,
                  int64_t expected);

/* Adds columns to the current row. */
static inline int builder_add(PatternBuilder *builder, const int32_t *columns, int64_t count)
{
    TRY(RESERVE(builder->pool, builder->pattern->column, builder->capacity,
                builder->count + count));
    int32_t *out = builder->pattern->column, *last_row = builder->last_row, row = builder->row;
    int64_t end = builder->count;
    for (int64_t k = 0; k < count; k++) {
        int32_t column = columns[k];
        out[end] = column;
        end += last_row[column] != row;
        last_row[column] = row;
    }
    builder->count = end;
    return SAAMG_OK;
}

static inline void builder_end_row(PatternBuilder *builder)
{
    builder->pattern->start[++builder->row] = builder->count;
}

int builder_finish(PatternBuilder *builder);

/* The same on the Env's threads. `add_row` gives the builder the columns of row i. */
typedef int RowAdder(PatternBuilder *builder, int32_t i, const void *data);
int pattern_build(Bsr *pattern, Pool *pool, int32_t rows, int32_t columns, int64_t expected,
                  RowAdder *add_row, const void *data);

#endif
