/* Writing files, each rank its own share. A file is replaced only by a whole one. */
#ifndef IO_WRITE_H
#define IO_WRITE_H

#include "comm/comm.h"

/* Collective. Writes each rank's `rows` rows, given one column after another, as one table: a
 * Matrix Market array if the path ends in ".mtx", or a PETSc vector for each column if ".petsc". */
int write_dense(Comm *comm, const char *path, int64_t rows, int columns, const double *values);

/* Collective. Likewise, as a Matrix Market array of integers whatever the ending. */
int write_dense_integers(Comm *comm, const char *path, int64_t rows, int columns,
                         const int64_t *values);

typedef struct EntrySink EntrySink;

/* Local. Takes one entry, at a global row and column that count from 0. */
int write_entry(EntrySink *sink, int64_t row, int64_t column, double value);

/* Local. Passes this rank's entries, of any rows, to write_entry and returns its first failure. It
 * is called twice, and must give the same entries each time. */
typedef int (*EntryLister)(void *data, EntrySink *sink);

typedef struct Outline {
    int64_t rows, columns;
    bool is_symmetric;
} Outline;

/* Collective. Writes a Matrix Market coordinate file. Of a symmetric matrix the ranks list only one
 * of (i, j) and (j, i), in either triangle, and the file holds the lower one. */
int write_sparse(Comm *comm, const char *path, Outline outline, EntryLister list, void *data);

#endif
