/* Constraints C u = 0 that would fill the matrix if they were eliminated. The iteration keeps to
 * them by projection instead. */
#ifndef MATRIX_LONG_ROWS_H
#define MATRIX_LONG_ROWS_H

#include "sparse/skyline.h"

/* The preconditioner is made exact for so many, at a cycle and a vector each. */
enum { MOST_CORRECTED_ROWS = 48 };

typedef struct LongRows {
    Skyline gram;   /* the factor of C Cᵀ, the same on all ranks; its order is the rows' number */
    Bsr transposed; /* Cᵀ, with a row for each owned node and a column for each constraint */
} LongRows;

#endif
