/* Dense copies of the set-up's matrices, whole on every rank. The caller frees `at`. */
#ifndef SUPPORT_TABLE_H
#define SUPPORT_TABLE_H

#include "backend/setup.h"

typedef struct Table {
    int rows, columns;
    double *at;
} Table;

Table table_zeros(int64_t rows, int64_t columns);

/* Collective, of values that the host has. */
Table table_matrix(const Matrix *a);
Table table_prolongator(const LevelMatrix *level, const LevelMatrix *coarse);

/* aᵀ b. */
Table table_product(Table a, Table b);

#endif
