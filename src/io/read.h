/* Reading text and PETSc binary files, each rank its own share. The content of a file tells its
 * format. The functions are collective, and their contracts are those of saamg.h. */
#ifndef IO_READ_H
#define IO_READ_H

#include "comm/comm.h"

/* One rank's rows, as saamg_matrix_set_csr takes them: 1-based, with 64-bit offsets. */
typedef struct CsrArrays {
    int64_t rows;
    int format;
    int64_t *offsets;
    void *columns;
    double *values;
} CsrArrays;

int read_size(Comm *comm, const char *path, int64_t *rows, int64_t *columns);
int read_sparse(Comm *comm, const char *path, int block, Pool *pool, CsrArrays *csr);
int read_constraints(Comm *comm, const char *path, int64_t columns, Pool *pool, CsrArrays *csr);
int read_dense(Comm *comm, const char *path, int64_t rows, int columns, Pool *pool,
               double **values);

#endif
