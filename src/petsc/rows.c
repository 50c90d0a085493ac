/* From a Mat to compressed rows, through MatGetRow, which every assembled type has. */
#include "plugin.h"

typedef struct CopiedRows {
    PetscInt first, count;
    PetscBool is_triangle;
    int64_t *offsets;
    PetscInt *columns;
    PetscScalar *values;
} CopiedRows;

static PetscErrorCode allocate_rows(Mat mat, CopiedRows *rows)
{
    size_t entries = 0;
    PetscFunctionBegin;
    for (PetscInt row = rows->first; row < rows->first + rows->count; row++) {
        PetscInt length;
        PetscCall(MatGetRow(mat, row, &length, NULL, NULL));
        entries += (size_t)length;
        PetscCall(MatRestoreRow(mat, row, &length, NULL, NULL));
    }
    PetscCall(PetscMalloc3(rows->count + 1, &rows->offsets, entries, &rows->columns, entries,
                           &rows->values));
    PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode copy_rows(Mat mat, const CopiedRows *rows)
{
    int64_t at = rows->offsets[0] = 0;
    PetscFunctionBegin;
    for (PetscInt i = 0; i < rows->count; i++) {
        PetscInt row = rows->first + i, length;
        const PetscInt *columns;
        const PetscScalar *values;
        PetscCall(MatGetRow(mat, row, &length, &columns, &values));
        /* SBAIJ's diagonal blocks come whole. */
        PetscInt lowest = rows->is_triangle ? row : 0;
        for (PetscInt k = 0; k < length; k++)
            if (columns[k] >= lowest) {
                rows->columns[at] = columns[k];
                rows->values[at++] = values[k];
            }
        rows->offsets[i + 1] = at;
        PetscCall(MatRestoreRow(mat, row, &length, &columns, &values));
    }
    PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode rows_give(const Plugin *plugin, Mat mat, int *status)
{
    CopiedRows rows = {0};
    PetscBool has_rows;
    MatType type;
    PetscFunctionBegin;
    PetscCall(MatGetType(mat, &type));
    PetscCall(MatHasOperation(mat, MATOP_GET_ROW, &has_rows));
    PetscCheck(has_rows, plugin->comm, PETSC_ERR_SUP,
               "saamg: a Mat of type %s has no rows to read; precondition with an AIJ, BAIJ or "
               "SBAIJ matrix",
               type);
    PetscCall(MatGetOwnershipRange(mat, &rows.first, NULL));
    PetscCall(MatGetLocalSize(mat, &rows.count, NULL));
    PetscCall(PetscObjectBaseTypeCompareAny((PetscObject)mat, &rows.is_triangle, MATSEQSBAIJ,
                                            MATMPISBAIJ, ""));
    PetscCall(MatGetRowUpperTriangular(mat));
    PetscCall(allocate_rows(mat, &rows));
    PetscCall(copy_rows(mat, &rows));
    PetscCall(MatRestoreRowUpperTriangular(mat));
    int format = SAAMG_OFFSETS_64 + (sizeof(PetscInt) == sizeof(int64_t) ? SAAMG_INDICES_64 : 0) +
                 (rows.is_triangle ? SAAMG_TRIANGLE : 0);
    *status = saamg_matrix_set_csr(plugin->matrix, format, rows.offsets, rows.columns, rows.values);
    PetscCall(PetscFree3(rows.offsets, rows.columns, rows.values));
    PetscFunctionReturn(PETSC_SUCCESS);
}
