#include "io/petsc.h"

#include "io/format.h"

#include <endian.h>
#include <math.h>
#include <string.h>

enum { REAL_BYTES = 8, CHUNK = 1 << 15 /* numbers read at once */ };

static inline int64_t integer_at(const unsigned char *bytes, int size, int64_t k)
{
    uint32_t narrow;
    uint64_t wide;
    if (size == sizeof narrow) {
        memcpy(&narrow, bytes + k * size, sizeof narrow);
        return (int32_t)be32toh(narrow);
    }
    memcpy(&wide, bytes + k * size, sizeof wide);
    return (int64_t)be64toh(wide);
}

static inline double real_at(const unsigned char *bytes, int64_t k)
{
    int64_t bits = integer_at(bytes, REAL_BYTES, k);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The ids of all of PETSc's objects lie near each other. */
static bool is_object_id(int64_t id)
{
    return id >= PETSC_VECTOR_ID - 4 && id <= PETSC_VECTOR_ID + 16;
}

bool petsc_recognise(const unsigned char *start)
{
    return is_object_id(integer_at(start, 4, 0)) || is_object_id(integer_at(start, 8, 0));
}

/* Checks that an object of `length` bytes, from `at`, is whole. A double cannot overflow. */
static int check_length(const Source *source, int64_t at, double length)
{
    if ((double)at + length > (double)source->bytes)
        return REFUSE(source,
                      "the header promises %.0f bytes, but the file has %" PRId64
                      "; it is cut short, or its PETSc did not use double precision",
                      (double)at + length, source->bytes);
    return SAAMG_OK;
}

/* Reads the first two integers of the object at `at`; the id is 0 at the end of the file. */
static int peek_object(const Source *source, int size, int64_t at, int64_t *id, int64_t *length)
{
    unsigned char start[2 * sizeof(int64_t)] = {0};
    TRY(source_read(source, at, MIN(2 * (int64_t)size, source->bytes - at), start));
    *id = integer_at(start, size, 0);
    *length = integer_at(start, size, 1);
    if (at < source->bytes && !is_object_id(*id))
        return REFUSE(source,
                      "unknown data follows from byte %" PRId64
                      "; only real numbers in double precision are read, not complex ones",
                      at);
    return SAAMG_OK;
}

/* Counts the vectors from `at` on, which must have `length` values each. */
static int count_vectors(const Source *source, int size, int64_t at, int64_t length, Header *header)
{
    *header = (Header){PETSC_VECTORS, .rows = length, .body = at + 2 * size, .index_bytes = size,
                       .after_matrix = at > 0};
    for (;; header->columns++) {
        int64_t id;
        TRY(peek_object(source, size, at, &id, &length));
        if (id != PETSC_VECTOR_ID)
            return SAAMG_OK;
        if (length != header->rows)
            return REFUSE(source,
                          "vector %" PRId64 " has %" PRId64 " values, but the %s has %" PRId64 "%s",
                          header->columns + 1, length, header->after_matrix ? "matrix" : "first",
                          header->rows, header->after_matrix ? " rows" : "");
        TRY(check_length(source, at, 2.0 * size + (double)length * REAL_BYTES));
        at += 2 * size + length * REAL_BYTES;
        header->entries += length;
    }
}

/* A count that overflows PETSc's integers is written as the largest of them. The rows' lengths
 * still add up to the true one. */
static int recount_entries(const Source *source, Header *header)
{
    SCOPED Pool scratch = {source->env};
    int size = header->index_bytes;
    unsigned char *chunk;
    TRY(check_length(source, header->body, (double)header->rows * size));
    TRY(NEW(&scratch, chunk, (int64_t)CHUNK * size));
    header->entries = 0;
    for (int64_t done = 0; done < header->rows; done += CHUNK) {
        int64_t count = MIN(CHUNK, header->rows - done);
        TRY(source_read(source, header->body + done * size, count * size, chunk));
        for (int64_t k = 0; k < count; k++) {
            int64_t length = integer_at(chunk, size, k);
            if (length < 0)
                return REFUSE(source, "row %" PRId64 " has the length %" PRId64, done + k + 1,
                              length);
            header->entries += length;
        }
    }
    return SAAMG_OK;
}

int petsc_read_header(const Source *source, const unsigned char *start, Role role, Header *header)
{
    int size = is_object_id(integer_at(start, 4, 0)) ? 4 : 8;
    int64_t id = integer_at(start, size, 0), next_length;
    if (id != PETSC_VECTOR_ID && id != PETSC_MATRIX_ID)
        return REFUSE(source, "this PETSc object, of class %" PRId64 ", is no Mat or Vec", id);
    *header = (Header){.form = PETSC_SPARSE,
                       .index_bytes = size,
                       .rows = integer_at(start, size, 1),
                       .columns = integer_at(start, size, 2),
                       .entries = integer_at(start, size, 3),
                       .body = 4 * size};
    if (header->rows < 0 ||
        (id == PETSC_MATRIX_ID && (header->columns < 0 || header->entries < PETSC_DENSE_MARK)))
        return REFUSE(source, "the header has a negative size");
    if (id == PETSC_VECTOR_ID)
        return count_vectors(source, size, 0, header->rows, header);
    if (size == sizeof(int32_t) && header->entries == INT32_MAX)
        TRY(recount_entries(source, header));

    bool dense = header->entries == PETSC_DENSE_MARK;
    double rows = (double)header->rows, entries = (double)header->entries;
    double length = dense ? rows * (double)header->columns * REAL_BYTES
                          : rows * size + entries * (size + REAL_BYTES);
    TRY(check_length(source, header->body, length));
    if (dense) {
        header->form = PETSC_DENSE;
        header->entries = header->rows * header->columns;
    }
    int64_t end = header->body + (int64_t)length;
    TRY(peek_object(source, size, end, &id, &next_length));
    bool system = !dense && header->rows == header->columns && id == PETSC_VECTOR_ID;
    return system && role == AS_TABLE ? count_vectors(source, size, end, header->rows, header)
                                      : SAAMG_OK;
}

/* One rank's sparse rows on their way in. */
typedef struct SparseReader {
    const Source *source;
    const Header *header;
    const Layout *rows;
    Layout entries;
    unsigned char *chunk;
    CsrArrays *csr;
} SparseReader;

/* The row, from 1, of this rank's entry k. */
static int64_t row_of_entry(const SparseReader *reader, int64_t k)
{
    int64_t row = 0;
    while (reader->csr->offsets[row] - 1 <= k)
        row++;
    return reader->rows->first + row;
}

static int read_row_lengths(const SparseReader *reader, int64_t *sum)
{
    const Header *header = reader->header;
    const Layout *rows = reader->rows;
    int size = header->index_bytes;
    *sum = 0;
    for (int64_t done = 0; done < rows->count; done += CHUNK) {
        int64_t count = MIN(CHUNK, rows->count - done);
        TRY(source_read(reader->source, header->body + (rows->first + done) * size, count * size,
                        reader->chunk));
        for (int64_t k = 0; k < count; k++) {
            int64_t length = integer_at(reader->chunk, size, k);
            if (length < 0 || length > header->entries - *sum)
                return REFUSE(reader->source,
                              "row %" PRId64 " has the length %" PRId64
                              ", which does not fit the header's %" PRId64 " entries",
                              rows->first + done + k + 1, length, header->entries);
            *sum += reader->csr->offsets[done + k + 1] = length;
        }
    }
    return SAAMG_OK;
}

static int read_columns(const SparseReader *reader)
{
    const Header *header = reader->header;
    int size = header->index_bytes;
    int64_t at = header->body + (header->rows + reader->entries.first) * size;
    for (int64_t done = 0; done < reader->entries.count; done += CHUNK) {
        int64_t count = MIN(CHUNK, reader->entries.count - done);
        TRY(source_read(reader->source, at + done * size, count * size, reader->chunk));
        for (int64_t k = 0; k < count; k++) {
            int64_t column = integer_at(reader->chunk, size, k);
            if (column < 0 || column >= header->columns)
                return REFUSE(reader->source,
                              "row %" PRId64 " has an entry in column %.0f, outside 1 to %" PRId64,
                              row_of_entry(reader, done + k), (double)column + 1, header->columns);
            csr_arrays_set_column(reader->csr, done + k, column + 1);
        }
    }
    return SAAMG_OK;
}

static int refuse_value(const Source *source, int64_t row, int64_t column, double value)
{
    return REFUSE(source, "entry (%" PRId64 ", %" PRId64 ") is %g, not a finite number", row,
                  column, value);
}

static int read_values(const SparseReader *reader)
{
    const Header *header = reader->header;
    int64_t at = header->body + (header->rows + header->entries) * header->index_bytes +
                 reader->entries.first * REAL_BYTES;
    for (int64_t done = 0; done < reader->entries.count; done += CHUNK) {
        int64_t count = MIN(CHUNK, reader->entries.count - done);
        TRY(source_read(reader->source, at + done * REAL_BYTES, count * REAL_BYTES, reader->chunk));
        for (int64_t k = 0; k < count; k++) {
            double value = reader->csr->values[done + k] = real_at(reader->chunk, k);
            if (!isfinite(value))
                return refuse_value(reader->source, row_of_entry(reader, done + k),
                                    csr_arrays_column(reader->csr, done + k), value);
        }
    }
    return SAAMG_OK;
}

int petsc_read_sparse(const Source *source, const Header *header, const Layout *rows, Pool *pool,
                      CsrArrays *csr)
{
    SCOPED Pool scratch = {source->env};
    SparseReader reader = {source, header, rows, .csr = csr};
    int64_t entries;
    TRY(NEW(&scratch, reader.chunk, CHUNK * REAL_BYTES));
    TRY(csr_arrays_begin(csr, pool, header, rows->count));
    TRY(read_row_lengths(&reader, &entries));
    TRY(layout_create(&reader.entries, &scratch, source->comm, entries));
    if (reader.entries.total != header->entries)
        return REFUSE(source, "the rows have %" PRId64 " entries, but the header promises %" PRId64,
                      reader.entries.total, header->entries);
    TRY(csr_arrays_allocate(csr, pool));
    TRY(read_columns(&reader));
    return read_values(&reader);
}

/* Unless asked for its native format, PETSc writes a dense matrix as a sparse one. */
static int read_sparse_table(const Source *source, const Header *header, const Layout *rows,
                             double *values)
{
    SCOPED Pool scratch = {source->env};
    CsrArrays csr;
    TRY(petsc_read_sparse(source, header, rows, &scratch, &csr));
    for (int64_t i = 0; i < rows->count; i++)
        for (int64_t k = csr.offsets[i] - 1; k < csr.offsets[i + 1] - 1; k++)
            values[(csr_arrays_column(&csr, k) - 1) * rows->count + i] += csr.values[k];
    return SAAMG_OK;
}

/* Reads this rank's rows of the table at `at`, which has `width` columns and goes row by row. They
 * become the columns of `values` from `first_column` on. */
static int read_rows(const Source *source, int64_t at, const Layout *rows, int first_column,
                     int width, double *values)
{
    SCOPED Pool scratch = {source->env};
    int64_t total = rows->count * width;
    unsigned char *chunk;
    TRY(NEW(&scratch, chunk, MIN(CHUNK, total) * REAL_BYTES));
    at += rows->first * width * REAL_BYTES;
    for (int64_t done = 0; done < total; done += CHUNK) {
        int64_t count = MIN(CHUNK, total - done);
        TRY(source_read(source, at + done * REAL_BYTES, count * REAL_BYTES, chunk));
        for (int64_t k = 0; k < count; k++) {
            int64_t row = (done + k) / width, column = first_column + (done + k) % width;
            double value = values[column * rows->count + row] = real_at(chunk, k);
            if (!isfinite(value))
                return refuse_value(source, rows->first + row + 1, column + 1, value);
        }
    }
    return SAAMG_OK;
}

int petsc_read_dense(const Source *source, const Header *header, const Layout *rows, int columns,
                     double *values)
{
    if (header->form == PETSC_SPARSE)
        return read_sparse_table(source, header, rows, values);
    if (header->form == PETSC_DENSE || header->columns == 1)
        return read_rows(source, header->body, rows, 0, columns, values);
    int64_t vector_bytes = 2 * header->index_bytes + header->rows * REAL_BYTES;
    for (int column = 0; column < columns; column++)
        TRY(read_rows(source, column * vector_bytes + header->body, rows, column, 1, values));
    return SAAMG_OK;
}
