#include "matrix/lines.h"

#include "matrix/window.h"
#include "sparse/block.h"
#include "sparse/cholesky.h"

/* One rank's lines, as a forest. */
typedef struct Forest {
    bool *is_anisotropic; /* [blocks] NULL if the model is bulky, and then so is the rest */
    int32_t *leader;      /* [nodes] */
    int32_t *size;        /* [nodes] of a leader's line */
} Forest;

/* Union-find along the anisotropic couplings within the rank. */
static int grow_lines(Forest *forest, Pool *pool, const Structure *mesh)
{
    const Symmetric *a = &mesh->a->rows;
    TRY(anisotropy_find(&forest->is_anisotropic, pool, mesh));
    if (!forest->is_anisotropic)
        return SAAMG_OK;
    TRY(NEW(pool, forest->leader, a->nodes));
    TRY(NEW(pool, forest->size, a->nodes));
    int32_t *leader = forest->leader, *size = forest->size;
    for (int32_t i = 0; i < a->nodes; i++) {
        leader[i] = i;
        size[i] = 1;
        for (int64_t k = a->lower[i]; k < a->lower[i + 1]; k++) {
            if (!forest->is_anisotropic[k])
                continue;
            int32_t own = find_root(leader, i), other = find_root(leader, a->column[k]);
            if (own != other && size[own] + size[other] <= MAX_LINE) {
                leader[MAX(own, other)] = MIN(own, other);
                size[MIN(own, other)] = size[own] + size[other];
            }
        }
    }
    for (int32_t i = 0; i < a->nodes; i++)
        leader[i] = leader[leader[i]];
    return SAAMG_OK;
}

int lines_find(Bsr *lines, Pool *pool, const Structure *mesh)
{
    SCOPED Pool scratch = {pool->env};
    const Symmetric *a = &mesh->a->rows;
    Forest forest;
    *lines = (Bsr){a->nodes, a->nodes, a->block, a->block};
    TRY(grow_lines(&forest, &scratch, mesh));
    if (!forest.is_anisotropic)
        return SAAMG_OK;
    int32_t *leader = forest.leader, *size = forest.size;
    TRY(NEW_ZEROED(pool, lines->start, a->nodes + 1));
    int64_t *start = lines->start;
    for (int32_t i = 0; i < a->nodes; i++)
        start[i + 1] = start[i] + size[leader[i]];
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

/* ---- Across the ranks ---- */

/* Spreads the least global number through each line, across one border a round. */
static int find_anchors(LineSpans *spans, Pool *pool, const Matrix *a, const Forest *forest)
{
    SCOPED Pool scratch = {pool->env};
    const Symmetric *rows = &a->rows;
    const int32_t *leader = forest->leader;
    int64_t *label;
    TRY(NEW(&scratch, label, halo_extent(&a->halo)));
    for (int32_t i = 0; i < rows->nodes; i++)
        label[i] = a->layout.first + leader[i];
    for (int64_t round = 0, changes = 1; changes && round < MAX_LINE; round++) {
        TRY(halo_fill(&a->halo, sizeof *label, label));
        changes = 0;
        for (int32_t i = 0; i < rows->nodes; i++)
            for (int64_t k = rows->remote[i]; k < rows->remote[i + 1]; k++)
                if (forest->is_anisotropic[k] && label[rows->column[k]] < label[leader[i]]) {
                    label[leader[i]] = label[rows->column[k]];
                    changes = 1;
                }
        for (int32_t i = 0; i < rows->nodes; i++)
            label[i] = label[leader[i]];
        TRY(comm_reduce_integers(a->comm, REDUCE_MAX, 1, &changes));
    }
    TRY(NEW(pool, spans->anchor, rows->nodes));
    return halo_of_numbers(&spans->halo, pool, a->comm, &a->layout, rows->nodes, label,
                           spans->anchor);
}

/* Of a line: its nodes, and their coordinates over MAX_LINE. */
typedef double LineSums[4];

/* Couplings that join more than MAX_LINE nodes run along a part, not through it. All pieces of such
 * a chain count as too long, and their nodes need not stay together. */
static int sum_lines(LineSums *sum, const LineSpans *spans, const System *system,
                     const Forest *forest)
{
    const Symmetric *a = &system->matrix.rows;
    const Space *space = system->space;
    for (int64_t i = 0; i < a->nodes; i++) {
        double *own = sum[spans->anchor[i]];
        own[0]++;
        for (int d = 0; d < space->dim; d++)
            own[1 + d] += space->coordinates[i * space->dim + d] / MAX_LINE;
        for (int64_t k = a->lower[i]; k < a->lower[i + 1]; k++)
            if (forest->is_anisotropic[k] && spans->anchor[a->column[k]] != spans->anchor[i])
                own[0] = sum[spans->anchor[a->column[k]]][0] = MAX_LINE + 1;
    }
    TRY(halo_add(&spans->halo, LENGTH(*sum), *sum));
    return halo_fill(&spans->halo, sizeof *sum, sum);
}

int lines_find_spans(LineSpans *spans, Pool *pool, const System *system)
{
    SCOPED Pool scratch = {pool->env};
    int32_t n = system->matrix.rows.nodes;
    int dim = system->space->dim;
    Forest forest;
    LineSums *sum;
    Structure mesh = structure_of(system);
    *spans = (LineSpans){0};
    TRY(grow_lines(&forest, &scratch, &mesh));
    if (!forest.is_anisotropic)
        return SAAMG_OK;
    TRY(find_anchors(spans, pool, &system->matrix, &forest));
    TRY(NEW_ZEROED(&scratch, sum, halo_extent(&spans->halo)));
    TRY(NEW(pool, spans->centre, (int64_t)n * dim));
    TRY(sum_lines(sum, spans, system, &forest));

    double leaving = 0, anchored = 0;
    for (int64_t i = 0; i < n; i++) {
        const double *own = sum[spans->anchor[i]];
        bool is_line = own[0] <= MAX_LINE;
        for (int d = 0; d < dim; d++)
            spans->centre[i * dim + d] =
                is_line ? own[1 + d] / own[0] * MAX_LINE : system->space->coordinates[i * dim + d];
        spans->anchor[i] = is_line ? spans->anchor[i] : (int32_t)i;
        leaving += spans->anchor[i] >= n;
        anchored += !is_line + (sum[i][0] <= MAX_LINE ? sum[i][0] : 0);
    }
    double most[] = {leaving, anchored - n};
    TRY(comm_reduce(system->comm, REDUCE_MAX, LENGTH(most), most));
    spans->are_cut = most[0] > 0;
    spans->surplus = most[1] * system->comm->size / (double)system->matrix.layout.total;
    return SAAMG_OK;
}

/* ---- Their inverses ---- */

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
