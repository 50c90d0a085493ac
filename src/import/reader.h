/* The caller's compressed rows, in any of their forms, read as scalar rows of local indices. */
#ifndef IMPORT_READER_H
#define IMPORT_READER_H

#include "base/idmap.h"
#include "space/format.h"
#include "space/numbering.h"

typedef struct CompressedRows {
    int format;
    int size; /* of the caller's blocks */
    int base; /* of the ids in messages */
    const void *offsets, *columns;
    const double *values;
    const IdMap *ids;       /* if not NULL, row k and column k are the unknown ids->id[k] */
    const double *diagonal; /* if not NULL, each row has one more entry, its last; `size` is 1 */
} CompressedRows;

#define OUTSIDE_PATTERN                                                                            \
    "is outside the pattern of the first entries; call saamg_matrix_new_pattern first"

typedef struct Reader {
    Env *env;
    CompressedRows input;
    const Numbering *numbering;
    int base;
    int32_t rows;    /* scalar ones */
    int64_t longest; /* scalar row */
    bool *repeats;   /* [rows] has the very columns of the row before */
    const int32_t *row_local;

    /* A column from `first` up to `first + direct` is a row's; any other has a label. */
    int64_t first, direct;
    int64_t first_column, end_column; /* the same range, in the caller's blocks */
    IdMap labels;
    int32_t *label_local;

    /* If not NULL, the local index of each column that occurs, below `tabled`. Among a few ranks
     * this costs little, and spares scattered rows a hash of most columns. */
    int32_t *table;
    int64_t tabled;
    int stride;     /* columns to an entry, and to a label: a node's, if they are in their order */
    bool is_tabled; /* until then, the table only marks those columns */

    /* The rows of node i are row_of[k], for k from node_start[i] up to node_start[i + 1]. */
    int32_t nodes;
    int64_t *node_start;
    int32_t *row_of;
} Reader;

/* Collective. Checks the offsets and columns, and finds the local index of each. Nodes that this
 * rank does not own go into `off_process`, which starts with the numbering's ghosts; if `frozen`,
 * one that is not there yet is an error. */
int reader_open(Reader *reader, Pool *pool, const CompressedRows *input, const Numbering *numbering,
                IdMap *off_process, bool frozen);

/* The local index of a row's unknown. */
static inline int32_t reader_local_row(const Reader *reader, int32_t row)
{
    return reader->row_local ? reader->row_local[row] : row;
}

/* Whether a row has the columns of the k-th row of its node's list, which starts at `first`. */
static inline bool reader_repeats(const Reader *reader, int64_t first, int64_t k)
{
    int32_t row = reader->row_of[k];
    return k > first && reader->row_of[k - 1] == row - 1 && reader->repeats[row];
}

/* Asks for a row that will be read soon. */
void reader_prefetch(const Reader *reader, int32_t row);
void reader_prefetch_columns(const Reader *reader, int32_t row);

/* The local indices of a row's columns; returns their number. */
int64_t reader_localize(const Reader *reader, int32_t row, int32_t *local);

/* The values of a row: the caller's own, or a copy in `buffer`. */
const double *reader_values(const Reader *reader, int32_t row, double *buffer);

/* Gives up the memory of the rows from the first of node i on, if they are in the order of their
 * nodes. `ends` has those of the columns and the values that are left, and starts as NULLs. */
void reader_discard(const Reader *reader, int32_t i, const void *ends[2]);

/* Records a failure about the k-th entry of a row, and returns `status`. */
int reader_refuse(const Reader *reader, int status, int32_t row, int64_t k, const char *problem);

#endif
