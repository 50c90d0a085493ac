/* What the readers of the formats have in common. */
#ifndef IO_FORMAT_H
#define IO_FORMAT_H

#include "io/read.h"
#include "io/source.h"
#include "space/format.h"

typedef enum Form {
    MARKET_COORDINATE,
    MARKET_ARRAY,
    COLUMNS_TRIPLETS, /* text with no banner */
    COLUMNS_TABLE,
    PETSC_SPARSE,
    PETSC_DENSE,
    PETSC_VECTORS /* one for each column */
} Form;

/* What a file is wanted as. Three columns of text may be triplets or a table, and a PETSc file may
 * hold both a matrix and its vectors. */
typedef enum Role { AS_EITHER, AS_MATRIX, AS_CONSTRAINTS, AS_TABLE } Role;

/* Another way to read a table with no banner, in which it has one column. */
typedef enum Doubt { DOUBT_NONE, DOUBT_DECIMAL_COMMAS, DOUBT_TRIPLETS } Doubt;

/* What a file says of itself. Unless it lists coordinates, so that zeros take no room, its size has
 * been found to fit its bytes. Its entries always have. */
typedef struct Header {
    Form form;
    bool symmetric;
    int64_t rows, columns, entries;
    int64_t body; /* where the data starts */

    int index_bytes;   /* PETSc's */
    bool after_matrix; /* PETSc's vectors follow one */

    int64_t lines_before; /* the body of a text */
    int64_t size_line;    /* Matrix Market's, or 0 */
    char separator;       /* of columns; a space stands for any run of spaces and tabs */
    int base;             /* of triplets */
    Doubt doubt;
} Header;

/* For the one rank that reads the header. `start` holds the first bytes, padded with zeros.
 * Under AS_CONSTRAINTS, `unknowns` is the number of columns, which triplets do not tell. */
enum { START_BYTES = 32 };
bool petsc_recognise(const unsigned char *start);
int petsc_read_header(const Source *source, const unsigned char *start, Role role, Header *header);
int text_read_header(const Source *source, const unsigned char *start, Role role, int64_t unknowns,
                     Header *header);

/* Collective. Read this rank's rows of the layout. */
int petsc_read_sparse(const Source *source, const Header *header, const Layout *rows, Pool *pool,
                      CsrArrays *csr);
int text_read_sparse(const Source *source, const Header *header, const Layout *rows, Pool *pool,
                     CsrArrays *csr);

/* Collective. The same for whole rows, whatever the symmetry, and without their zeros. */
int text_read_nonzeros(const Source *source, const Header *header, const Layout *rows, Pool *pool,
                       CsrArrays *csr);

/* Collective. Read this rank's rows into `values`, which is zero, column after column. */
int petsc_read_dense(const Source *source, const Header *header, const Layout *rows, int columns,
                     double *values);
int text_read_dense(const Source *source, const Header *header, const Layout *rows, double *values);

/* Collective. For a file that cannot say whether it holds one triangle: if it does, leaves just
 * that triangle in `csr`, and says so in its format. If `blocked`, it may be a triangle of blocks.
 */
int triangle_recognise(const Source *source, const Layout *rows, bool blocked, CsrArrays *csr);

/* Chooses the format, and allocates offsets of zero. */
int csr_arrays_begin(CsrArrays *csr, Pool *pool, const Header *header, int64_t rows);

/* Turns the length of each row i, in offsets[i + 1], into offsets, and allocates the entries. */
int csr_arrays_allocate(CsrArrays *csr, Pool *pool);

/* Entry k counts from 0 here, and its column from 1. */
static inline int64_t csr_arrays_column(const CsrArrays *csr, int64_t k)
{
    return read_integer(csr->columns, csr->format & SAAMG_INDICES_64, 0, k);
}

static inline void csr_arrays_set_column(CsrArrays *csr, int64_t k, int64_t column)
{
    write_integer(csr->columns, csr->format & SAAMG_INDICES_64, k, column);
}

#endif
