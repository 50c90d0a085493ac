#include "matrix/matrix.h"

#include "matrix/replica.h"

#include <math.h>
#include <string.h>

void matrix_use_on_host(const Matrix *a)
{
    if (a->replica)
        pool_release(&a->replica->pool);
    matrix_fetch(a);
}

static void add_block(const Symmetric *a, int32_t i, int64_t k, bool absolute, const double *x,
                      double *y)
{
    int b = a->block;
    int32_t j = a->column[k];
    const double *block = symmetric_block(a, k);
    for (int64_t p = (int64_t)i * b; p < (int64_t)(i + 1) * b; p++)
        for (int64_t q = (int64_t)j * b; q < (int64_t)(j + 1) * b; q++, block++) {
            y[p] += absolute ? fabs(*block * x[q]) : *block * x[q];
            if (j < i)
                y[q] += absolute ? fabs(*block * x[p]) : *block * x[p];
        }
}

int matrix_multiply(const Matrix *a, Terms terms, const bool *near, double *x, double *y)
{
    bool absolute = terms == ABSOLUTE;
    const Symmetric *rows = &a->rows;
    size_t node_bytes = (size_t)rows->block * sizeof *x;
    matrix_fetch(a);
    TRY(halo_fill(&a->halo, node_bytes, x));
    memset(y, 0, (size_t)rows->nodes * node_bytes);
    for (int32_t i = 0; i < rows->nodes; i++) {
        bool is_near = !near || near[i];
        if (terms != BETWEEN_NODES && is_near)
            add_block(rows, i, i, absolute, x, y);
        if (a->source)
            continue;
        for (int64_t k = rows->lower[i]; k < rows->lower[i + 1]; k++)
            if (is_near || near[rows->column[k]])
                add_block(rows, i, k, absolute, x, y);
        for (int64_t k = rows->remote[i]; k < rows->remote[i + 1]; k++)
            if (is_near || near[rows->column[k]])
                add_block(rows, i, k, absolute, x, y);
    }
    return SAAMG_OK;
}
