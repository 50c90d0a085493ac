/* The check of all modes against K, for the advice after a slow solve. */
#ifndef MATRIX_WRONG_ROWS_H
#define MATRIX_WRONG_ROWS_H

#include "matrix/system.h"

/* The same on all ranks. Rows have the caller's numbers. */
typedef struct WrongRows {
    int64_t count;
    long long first, last;
} WrongRows;

/* Collective, for a stored matrix. Finds the rows in which a mode takes a force that no support
 * explains. If the set-up has repaired those in which a translation does, they do not count. */
int wrong_rows_find(WrongRows *wrong, const System *system, bool is_repaired);

#endif
