/* Neither triplets nor PETSc's files say whether they hold a whole matrix. Entries on only one side
 * of the diagonal must be a triangle, unless they all lie in the columns of rows that are coupled
 * to no other: those may be unit rows whose columns were left in place. */
#include "comm/route.h"
#include "io/format.h"

typedef struct TriangleRows {
    const Source *source;
    const Layout *layout;
    CsrArrays *csr;
    int64_t block; /* the size of the diagonal blocks that are stored whole */
} TriangleRows;

/* Where this rank's row i starts, and the column of its entry k; both from 0. */
static inline int64_t start_of(const TriangleRows *rows, int64_t i)
{
    return rows->csr->offsets[i] - 1;
}

static inline int64_t column_of(const TriangleRows *rows, int64_t k)
{
    return csr_arrays_column(rows->csr, k) - 1;
}

/* Collective. SBAIJ stores its diagonal blocks whole, so each row starts where its block does.
 * Gives their size, or 1 for any other pattern. */
static int find_block(const TriangleRows *rows, int64_t *block)
{
    Comm *comm = rows->source->comm;
    int64_t first = rows->layout->first, misfit = false;
    *block = 1;
    for (int64_t i = 0; i < rows->csr->rows; i++)
        if (start_of(rows, i) < start_of(rows, i + 1))
            *block = MAX(*block, first + i + 1 - column_of(rows, start_of(rows, i)));
    TRY(comm_reduce_integers(comm, REDUCE_MAX, 1, block));
    for (int64_t i = 0; i < rows->csr->rows && !misfit; i++)
        misfit = start_of(rows, i) < start_of(rows, i + 1) &&
                 column_of(rows, start_of(rows, i)) != (first + i) / *block * *block;
    TRY(comm_reduce_integers(comm, REDUCE_MAX, 1, &misfit));
    if (misfit || *block == rows->layout->total)
        *block = 1;
    return SAAMG_OK;
}

/* The first column of the diagonal block in this rank's row i. */
static inline int64_t block_start(const TriangleRows *rows, int64_t i)
{
    return (rows->layout->first + i) / rows->block * rows->block;
}

/* Collective. Whether there are entries on just one side of the diagonal blocks; if these are
 * larger than one entry, on the upper. */
static int is_one_sided(const TriangleRows *rows, bool *one_sided)
{
    enum { BELOW, ABOVE };
    int64_t sides[2] = {false, false};
    for (int64_t i = 0; i < rows->csr->rows && !(sides[BELOW] && sides[ABOVE]); i++) {
        int64_t low = block_start(rows, i);
        for (int64_t k = start_of(rows, i); k < start_of(rows, i + 1); k++) {
            sides[BELOW] |= column_of(rows, k) < low;
            sides[ABOVE] |= column_of(rows, k) >= low + rows->block;
        }
    }
    TRY(comm_reduce_integers(rows->source->comm, REDUCE_MAX, 2, sides));
    *one_sided = sides[ABOVE] ? !sides[BELOW] : sides[BELOW] && rows->block == 1;
    return SAAMG_OK;
}

/* Whether entry k, of this rank's row i, is a nonzero outside the diagonal block. */
static bool couples(const TriangleRows *rows, int64_t i, int64_t k)
{
    int64_t offset = column_of(rows, k) - block_start(rows, i);
    return (offset < 0 || offset >= rows->block) && rows->csr->values[k] != 0;
}

static bool has_only_diagonal(const TriangleRows *rows, int64_t i)
{
    for (int64_t k = start_of(rows, i); k < start_of(rows, i + 1); k++)
        if (column_of(rows, k) != rows->layout->first + i && rows->csr->values[k] != 0)
            return false;
    return true;
}

/* Collective. Follows the first `most` couplings of each row. They leave the matrix in doubt if
 * there are any, and all lead to rows that have only their diagonal. */
static int follow_couplings(const TriangleRows *rows, int64_t most, bool *doubt)
{
    SCOPED Pool scratch = {rows->source->env};
    Comm *comm = rows->source->comm;
    int64_t *targets = NULL, count = 0, capacity = 0;
    for (int64_t i = 0; i < rows->csr->rows; i++)
        for (int64_t k = start_of(rows, i), taken = 0; k < start_of(rows, i + 1) && taken < most;
             k++)
            if (couples(rows, i, k)) {
                TRY(RESERVE(&scratch, targets, capacity, count + 1));
                targets[count++] = column_of(rows, k);
                taken++;
            }
    int *owner;
    TRY(NEW(&scratch, owner, count));
    for (int64_t k = 0; k < count; k++)
        owner[k] = layout_owner(rows->layout, targets[k]);
    Route route;
    void *delivered;
    TRY(route_deliver(&route, &scratch, comm, count, owner, sizeof *targets, targets, &delivered));
    const int64_t *arrivals = delivered;
    enum { ANY, ONWARD };
    int64_t found[2] = {count > 0, false};
    for (int64_t k = 0; k < route.arrivals && !found[ONWARD]; k++)
        found[ONWARD] = !has_only_diagonal(rows, arrivals[k] - rows->layout->first);
    TRY(comm_reduce_integers(comm, REDUCE_MAX, 2, found));
    *doubt = found[ANY] && !found[ONWARD];
    return SAAMG_OK;
}

/* Collective. One coupling a row settles a mesh, in little memory. */
static int require_no_doubt(const TriangleRows *rows)
{
    bool doubt;
    TRY(follow_couplings(rows, 1, &doubt));
    if (doubt)
        TRY(follow_couplings(rows, INT64_MAX, &doubt));
    if (doubt)
        return REFUSE(rows->source,
                      "this may be one triangle, or a whole matrix with unit rows whose columns "
                      "were left in place; write a Matrix Market file, whose banner says which");
    return SAAMG_OK;
}

/* PETSc too takes only the upper triangle of a diagonal block. */
static void drop_lower_entries(const TriangleRows *rows)
{
    CsrArrays *csr = rows->csr;
    for (int64_t i = 0, k = 0, kept = 0; i < csr->rows; i++) {
        for (; k < start_of(rows, i + 1); k++)
            if (column_of(rows, k) >= rows->layout->first + i) {
                csr_arrays_set_column(csr, kept, csr_arrays_column(csr, k));
                csr->values[kept++] = csr->values[k];
            }
        csr->offsets[i + 1] = kept + 1;
    }
}

int triangle_recognise(const Source *source, const Layout *layout, bool blocked, CsrArrays *csr)
{
    TriangleRows rows = {source, layout, csr, .block = 1};
    bool one_sided;
    if (blocked)
        TRY(find_block(&rows, &rows.block));
    TRY(is_one_sided(&rows, &one_sided));
    if (!one_sided)
        return SAAMG_OK;
    TRY(require_no_doubt(&rows));
    if (rows.block > 1)
        drop_lower_entries(&rows);
    csr->format |= SAAMG_TRIANGLE;
    return SAAMG_OK;
}
