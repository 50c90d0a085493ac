#include "matrix/skew.h"

#include <math.h>

/* Of Σ kᵢⱼ², what rounding leaves in a Σ kᵢⱼ kⱼᵢ whose terms are all zero. */
#define UNPAIRED 1e-10

const double *skew_block(const Matrix *a, int32_t i, int32_t j)
{
    const Bsr *n = &a->skew;
    for (int64_t k = n->start ? n->start[i] : 0; n->start && k < n->start[i + 1]; k++)
        if (n->column[k] == j)
            return n->value + k * n->height * n->width;
    return NULL;
}

void skew_add_product(const Matrix *a, double factor, const double *x, const uint8_t *skipped,
                      double *y)
{
    const Bsr *n = &a->skew;
    int64_t b = n->height;
    for (int64_t i = 0; n->start && i < n->rows; i++)
        for (int64_t k = n->start[i]; k < n->start[i + 1]; k++)
            for (int64_t e = 0; e < b * b; e++)
                if (!skipped || !skipped[i * b + e / b])
                    y[i * b + e / b] +=
                        factor * n->value[k * b * b + e] * x[n->column[k] * b + e % b];
}

void skew_add_sizes(const Matrix *a, double *sums)
{
    const Bsr *n = &a->skew;
    int64_t b = n->height;
    for (int64_t i = 0; n->start && i < n->rows; i++)
        for (int64_t e = n->start[i] * b * b; e < n->start[i + 1] * b * b; e++)
            sums[i * b + e / b % b] += fabs(n->value[e]);
}

int skew_eliminated(Bsr *free_part, Pool *pool, const Matrix *a, const Supports *supports)
{
    const Bsr *n = &a->skew;
    int64_t b = n->height;
    *free_part = *n;
    TRY(values_create(&free_part->value, pool, bsr_blocks(n) * b * b));
    for (int64_t i = 0; i < n->rows; i++)
        for (int64_t k = n->start[i]; k < n->start[i + 1]; k++)
            for (int64_t e = 0; e < b * b; e++) {
                bool is_held =
                    (supports->mask[i] >> e / b | supports->mask[n->column[k]] >> e % b) & 1;
                free_part->value[k * b * b + e] = is_held ? 0 : n->value[k * b * b + e];
            }
    return SAAMG_OK;
}

void skew_add_to(const Symmetric *rows, double factor, const Bsr *skew)
{
    int64_t area = rows->block * rows->block;
    for (int32_t i = 0; i < skew->rows; i++)
        for (int64_t k = skew->start[i]; k < skew->start[i + 1]; k++) {
            int32_t j = skew->column[k];
            if (j > i && j < rows->nodes)
                continue;
            const int64_t *run = j < i ? rows->lower : rows->remote;
            int64_t at = j == i ? i : column_search(rows->column, run[i], run[i + 1], j);
            for (int64_t e = 0; e < area; e++)
                symmetric_block(rows, at)[e] += factor * skew->value[k * area + e];
        }
}

/* Over the blocks of row i from `first` up to `end` but the diagonal one, with weights. */
static double sum_squares(int64_t b, const int32_t *column, const double *value, int32_t i,
                          int64_t first, int64_t end, const double *weight)
{
    double sum = 0;
    for (int64_t k = first; k < end; k++)
        for (int64_t e = 0; column[k] != i && e < b * b; e++) {
            double entry =
                weight[i * b + e / b] * value[k * b * b + e] * weight[column[k] * b + e % b];
            sum += entry * entry;
        }
    return sum;
}

/* With S the symmetric part, kᵢⱼ kⱼᵢ = sᵢⱼ² − nᵢⱼ². */
int skew_refuse_triangle(const Matrix *a, const bool *one_sided)
{
    SCOPED Pool scratch = {a->comm->env};
    const Symmetric *s = &a->rows;
    const Bsr *n = &a->skew;
    double *weight, of_s = 0, of_n = 0;
    if (!matrix_has_skew(a))
        return SAAMG_OK;
    TRY(NEW(&scratch, weight, (int64_t)halo_extent(&a->halo) * s->block));
    for (int64_t dof = 0; dof < matrix_dofs(a); dof++) {
        double diagonal = fabs(matrix_diagonal(a, dof));
        weight[dof] = one_sided[dof] || diagonal == 0 ? 0 : 1 / sqrt(diagonal);
    }
    TRY(halo_fill(&a->halo, (size_t)s->block * sizeof *weight, weight));
    for (int32_t i = 0; i < s->nodes; i++)
        of_n += sum_squares(s->block, n->column, n->value, i, n->start[i], n->start[i + 1], weight);
    TRY(comm_reduce(a->comm, REDUCE_SUM, 1, &of_n));
    for (int32_t i = 0; i < s->nodes && of_s <= 2 * of_n; i++)
        of_s +=
            2 * sum_squares(s->block, s->column, s->value, i, s->lower[i], s->lower[i + 1],
                            weight) +
            sum_squares(s->block, s->column, s->value, i, s->remote[i], s->remote[i + 1], weight);
    TRY(comm_reduce(a->comm, REDUCE_SUM, 1, &of_s));
    if (fabs(of_s - of_n) < UNPAIRED * of_n)
        return FAIL(scratch.env, SAAMG_ERROR_NOT_SYMMETRIC,
                    "no entry between two nodes has a mirror image, so these rows are not those of "
                    "a whole stiffness matrix; if you gave one triangle, say SAAMG_TRIANGLE");
    return SAAMG_OK;
}
