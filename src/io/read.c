#include "io/format.h"

/* Empty rows and columns take no room in a coordinate file, so its bytes do not bound its size.
 * These bound how far the size may exceed what the entries could fill. */
enum { SPARE_ROWS = 1 << 16, SPARE_COLUMNS = 64 };

static bool is_petsc(const Header *header)
{
    return header->index_bytes != 0;
}

static int read_header(const Source *source, Role role, int64_t unknowns, Header *header)
{
    unsigned char start[START_BYTES] = {0};
    if (source->bytes == 0)
        return REFUSE(source, "the file is empty");
    TRY(source_read(source, 0, MIN(source->bytes, START_BYTES), start));
    return petsc_recognise(start) ? petsc_read_header(source, start, role, header)
                                  : text_read_header(source, start, role, unknowns, header);
}

static int open_file(Source **source, Header *header, Pool *pool, Comm *comm, const char *path,
                     Role role, int64_t unknowns)
{
    *header = (Header){0};
    TRY(source_open(source, pool, comm, path));
    if (comm->rank == 0)
        TRY(read_header(*source, role, unknowns, header));
    return comm_broadcast(comm, 0, sizeof *header, header);
}

static int refuse_doubt(const Source *source, const Header *header)
{
    return REFUSE_LINE(
        source, header->lines_before + 1, "%s",
        header->doubt == DOUBT_DECIMAL_COMMAS
            ? "each line may be two numbers, or one with a decimal comma; write decimal points, or "
              "name the two columns in a header row such as \"x,y\""
            : "the lines may be a table of three columns, or the triplets of one; keep only the "
              "values, or write a Matrix Market file");
}

static int require_sparse(const Source *source, const Header *header)
{
    if (header->form == PETSC_VECTORS || header->form == PETSC_DENSE)
        return REFUSE(source, "this is a PETSc %s, where a sparse matrix is needed",
                      header->form == PETSC_DENSE ? "dense matrix" : "vector");
    return SAAMG_OK;
}

static int require_filled(const Source *source, const Header *header)
{
    if (header->rows > 2 * header->entries + SPARE_ROWS)
        return REFUSE_LINE(source, header->size_line,
                           "the %s %" PRId64 " rows, far more than %" PRId64 " entries can fill",
                           header->form == COLUMNS_TRIPLETS ? "indices call for"
                                                            : "header promises",
                           header->rows, header->entries);
    return SAAMG_OK;
}

static int check_matrix(const Source *source, const Header *header, int block)
{
    TRY(require_sparse(source, header));
    if (header->rows != header->columns)
        return REFUSE_LINE(source, header->size_line,
                           "the matrix has %" PRId64 " rows and %" PRId64
                           " columns, but must be square",
                           header->rows, header->columns);
    TRY(require_filled(source, header));
    if (header->rows % block != 0)
        return REFUSE_LINE(source, header->size_line,
                           "%" PRId64 " rows are not a whole number of nodes of %d unknowns; check "
                           "the block size, or give a map of the unknowns",
                           header->rows, block);
    return SAAMG_OK;
}

int read_size(Comm *comm, const char *path, int64_t *rows, int64_t *columns)
{
    SCOPED Pool scratch = {comm->env};
    Source *source;
    Header header;
    Role role = !columns ? AS_MATRIX : !rows ? AS_TABLE : AS_EITHER;
    TRY(comm_require_same(comm, "the choice of rows and columns", role));
    TRY(open_file(&source, &header, &scratch, comm, path, role, 0));
    if (role == AS_MATRIX)
        TRY(check_matrix(source, &header, 1));
    if (role == AS_EITHER && header.doubt != DOUBT_NONE)
        return refuse_doubt(source, &header);
    if (rows)
        *rows = header.rows;
    if (columns)
        *columns = rows || header.after_matrix ? header.columns : 0;
    return SAAMG_OK;
}

/* Collective. Even shares of `runs` runs of `block` rows. */
static int deal_rows(Layout *layout, Pool *pool, const Source *source, int64_t runs, int block)
{
    Comm *comm = source->comm;
    int64_t rows = block * (runs / comm->size + (comm->rank < runs % comm->size));
    if (rows > MAX_LOCAL)
        return FAIL(comm->env, SAAMG_ERROR_LIMIT,
                    "%s: %" PRId64 " rows on one rank are past the limit of %d; use more ranks",
                    source->name, rows, MAX_LOCAL);
    return layout_create(layout, pool, comm, rows);
}

int read_sparse(Comm *comm, const char *path, int block, Pool *pool, CsrArrays *csr)
{
    SCOPED Pool scratch = {comm->env};
    Source *source;
    Header header;
    Layout layout;
    TRY(comm_require_same(comm, "the block size", block));
    TRY(open_file(&source, &header, &scratch, comm, path, AS_MATRIX, 0));
    TRY(check_matrix(source, &header, block));
    TRY(deal_rows(&layout, &scratch, source, header.rows / block, block));
    TRY(is_petsc(&header) ? petsc_read_sparse(source, &header, &layout, pool, csr)
                          : text_read_sparse(source, &header, &layout, pool, csr));
    bool undeclared = header.form == PETSC_SPARSE || header.form == COLUMNS_TRIPLETS;
    return undeclared ? triangle_recognise(source, &layout, is_petsc(&header), csr) : SAAMG_OK;
}

int read_constraints(Comm *comm, const char *path, int64_t columns, Pool *pool, CsrArrays *csr)
{
    SCOPED Pool scratch = {comm->env};
    Source *source;
    Header header;
    Layout layout;
    TRY(comm_require_same(comm, "the number of columns", (double)columns));
    TRY(open_file(&source, &header, &scratch, comm, path, AS_CONSTRAINTS, columns));
    TRY(require_sparse(source, &header));
    if (header.columns != columns)
        return REFUSE_LINE(source, header.size_line,
                           "the constraints are %" PRId64 " by %" PRId64
                           ", but need a row each, and a column for each of the %" PRId64
                           " unknowns",
                           header.rows, header.columns, columns);
    TRY(require_filled(source, &header));
    TRY(deal_rows(&layout, &scratch, source, header.rows, 1));
    return is_petsc(&header) ? petsc_read_sparse(source, &header, &layout, pool, csr)
                             : text_read_nonzeros(source, &header, &layout, pool, csr);
}

static int check_table(const Source *source, const Header *header, int64_t rows, int columns)
{
    if (header->doubt != DOUBT_NONE && header->columns != columns)
        return refuse_doubt(source, header);
    bool flat = header->form == PETSC_VECTORS && header->columns == 1;
    if (flat ? header->rows % columns != 0 || header->rows / columns != rows
             : header->rows != rows || header->columns != columns)
        return REFUSE_LINE(source, header->size_line,
                           "the %s %" PRId64 " by %" PRId64 ", where %" PRId64 " by %d is needed",
                           header->after_matrix ? "vectors after the matrix are" : "table is",
                           header->rows, header->columns, rows, columns);
    if (rows > 0 && header->columns > 2 * header->entries + SPARE_COLUMNS)
        return REFUSE_LINE(source, header->size_line,
                           "the header promises %" PRId64 " columns, far more than %" PRId64
                           " entries can fill",
                           header->columns, header->entries);
    return SAAMG_OK;
}

int read_dense(Comm *comm, const char *path, int64_t rows, int columns, Pool *pool, double **values)
{
    SCOPED Pool scratch = {comm->env};
    Source *source;
    Header header;
    Layout layout;
    TRY(comm_require_same(comm, "the number of columns", columns));
    TRY(open_file(&source, &header, &scratch, comm, path, AS_TABLE, 0));
    TRY(layout_create(&layout, &scratch, comm, rows));
    TRY(check_table(source, &header, layout.total, columns));
    TRY(NEW_ZEROED(pool, *values, rows * columns));
    return is_petsc(&header) ? petsc_read_dense(source, &header, &layout, columns, *values)
                             : text_read_dense(source, &header, &layout, *values);
}
