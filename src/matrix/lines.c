#include "matrix/lines.h"

#include "matrix/tight.h"
#include "matrix/window.h"
#include "sparse/block.h"
#include "sparse/cholesky.h"

static int32_t find_leader(int32_t *leader, int32_t i)
{
    while (leader[i] != i)
        i = leader[i] = leader[leader[i]];
    return i;
}

/* Union-find. size[i] counts a leader's nodes. */
static void join_tight_nodes(const Symmetric *a, const bool *is_tight, int32_t *leader,
                             int32_t *size)
{
    for (int32_t i = 0; i < a->nodes; i++) {
        leader[i] = i;
        size[i] = 1;
        for (int64_t k = a->lower[i]; k < a->lower[i + 1]; k++) {
            if (!is_tight[k])
                continue;
            int32_t own = find_leader(leader, i), other = find_leader(leader, a->column[k]);
            if (own != other && size[own] + size[other] <= MAX_LINE) {
                leader[MAX(own, other)] = MIN(own, other);
                size[MIN(own, other)] = size[own] + size[other];
            }
        }
    }
}

int lines_find(Bsr *lines, Pool *pool, const System *system)
{
    SCOPED Pool scratch = {pool->env};
    const Symmetric *a = &system->matrix.rows;
    bool *is_tight;
    int32_t *leader, *size;
    *lines = (Bsr){a->nodes, a->nodes, a->block, a->block};
    TRY(tight_edges(&is_tight, &scratch, system));
    if (!is_tight)
        return SAAMG_OK;
    TRY(NEW(&scratch, leader, a->nodes));
    TRY(NEW(&scratch, size, a->nodes));
    join_tight_nodes(a, is_tight, leader, size);

    TRY(NEW_ZEROED(pool, lines->start, a->nodes + 1));
    int64_t *start = lines->start;
    for (int32_t i = 0; i < a->nodes; i++)
        start[i + 1] = start[i] + size[leader[i] = leader[leader[i]]];
    TRY(require_block_count(pool->env, start[a->nodes]));
    TRY(NEW(pool, lines->column, start[a->nodes]));
    int32_t *column = lines->column;
    for (int32_t i = a->nodes - 1; i >= 0; i--)
        column[start[leader[i]] + --size[leader[i]]] = i;
    for (int32_t i = 0; i < a->nodes; i++)
        for (int m = 0; m < line_size(lines, i); m++)
            column[start[i] + m] = column[start[leader[i]] + m];
    return SAAMG_OK;
}

/* Copies the matrix's blocks into the lower triangle of the lines' pattern, which comes zeroed. */
static int copy_lower_blocks(const Bsr *lines, Pool *scratch, const Matrix *a)
{
    const Symmetric *rows = &a->rows;
    int area = rows->block * rows->block;
    Window w;
    TRY(window_open(&w, scratch, a));
    while (window_next(&w))
        for (int32_t i = w.first; i < w.end; i++) {
            int64_t at = lines->start[i], k = rows->lower[i];
            for (; lines->column[at] < i; at++) {
                while (k < rows->lower[i + 1] && rows->column[k] < lines->column[at])
                    k++;
                if (k < rows->lower[i + 1] && rows->column[k] == lines->column[at])
                    memcpy(lines->value + at * area, run_block(&w.lower, area, k),
                           (size_t)area * sizeof(double));
            }
            memcpy(lines->value + at * area, symmetric_block(rows, i),
                   (size_t)area * sizeof(double));
        }
    return SAAMG_OK;
}

/* Between a line's blocks and a dense matrix. */
static void copy_dense(const Bsr *lines, int32_t leader, double *dense, bool to_dense)
{
    int b = lines->height, size = line_size(lines, leader);
    for (int m = 0; m < size; m++)
        for (int p = 0; p < b; p++) {
            double *row = lines->value + (lines->start[line_members(lines, leader)[m]] * b + p) * b;
            for (int c = 0; c < size; c++, row += b * b, dense += b)
                memcpy(to_dense ? dense : row, to_dense ? row : dense, (size_t)b * sizeof *row);
        }
}

/* product = Wᵀ W, for a lower triangular W. */
static void square_triangle(int n, const double *restrict w, double *restrict product)
{
    memset(product, 0, (size_t)(n * n) * sizeof *product);
    for (int k = 0; k < n; k++, w += n)
        for (int i = 0; i <= k; i++)
#pragma omp simd
            for (int j = 0; j <= k; j++)
                product[i * n + j] += w[i] * w[j];
}

int lines_invert(Bsr *lines, Pool *pool, const Matrix *a, const double *diagonal)
{
    SCOPED Pool scratch = {pool->env};
    int b = lines->height;
    int64_t most = MAX_LINE * b;
    double *w, *inverse, *reference;
    TRY(NEW_ZEROED(pool, lines->value, bsr_blocks(lines) * b * b + VALUE_SLACK));
    TRY(NEW(&scratch, w, most * most));
    TRY(NEW(&scratch, inverse, most * most));
    TRY(NEW(&scratch, reference, 3 * most));
    TRY(copy_lower_blocks(lines, &scratch, a));
    for (int32_t i = 0; i < lines->rows; i++) {
        if (line_leader(lines, i) != i)
            continue;
        int n = line_size(lines, i) * b;
        for (int k = 0; k < n; k++)
            reference[k] = diagonal[(int64_t)line_members(lines, i)[k / b] * b + k % b];
        copy_dense(lines, i, w, true);
        cholesky_invert(n, w, reference, reference + most, reference + 2 * most);
        square_triangle(n, w, inverse);
        copy_dense(lines, i, inverse, false);
    }
    return SAAMG_OK;
}
