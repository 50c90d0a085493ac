/* A run of a rank's nodes as one thread's rows of the same matrix. The nodes keep their global
 * numbers, and blocks to the rest of the rank become remote ones. */
#ifndef MATRIX_SLICE_H
#define MATRIX_SLICE_H

#include "matrix/matrix.h"

typedef struct RowSlice {
    int32_t first, end; /* among the whole's nodes */
    int32_t
        *source; /* [remote blocks] the whole's block, or its complement (~) for the transpose */
} RowSlice;

/* Collective over the threads. Finds the pattern and halo of `part`, whose comm, layout and block
 * size are set, as is the slice's run. */
int slice_plan(RowSlice *slice, Matrix *part, Pool *pool, const Matrix *whole);

/* Local. Fills the values of `part`, for which there is room: all that `whole` stores. */
void slice_copy_values(const RowSlice *slice, const Matrix *part, const Matrix *whole);

#endif
