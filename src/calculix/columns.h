/* A matrix as CalculiX passes it to a solver, by columns with the diagonal apart. */
#ifndef CALCULIX_COLUMNS_H
#define CALCULIX_COLUMNS_H

#include <saamg.h>

/* The values of CalculiX's `inputformat`. */
typedef enum Layout {
    LAYOUT_TRIANGLE = 0,      /* the lower triangle of a symmetric matrix */
    LAYOUT_TWO_TRIANGLES = 1, /* that, and from `upper` on the upper one's rows on its pattern */
    LAYOUT_WHOLE = 3          /* whole columns */
} Layout;

/* A - shift B, where both have one pattern. B is read only if the shift is not zero. */
typedef struct Columns {
    int layout;
    int count;
    const int *lengths; /* [count] without the diagonal */
    const int *rows;    /* from 1 */
    const double *diagonal, *values;
    const double *b_diagonal, *b_values;
    double shift;
    int upper;
} Columns;

/* Gives the matrix its kind and its entries, on whatever pattern they have. */
int columns_give(const Columns *columns, saamg_matrix *matrix);

#endif
