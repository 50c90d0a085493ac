#include "sparse/skyline.h"

#include "sparse/block.h"

#include <math.h>

/* The least pivot, over its diagonal entry. */
#define INDEPENDENT 1e-13

static int32_t first_of(const Skyline *l, int32_t i)
{
    return i + 1 - (int32_t)(l->start[i + 1] - l->start[i]);
}

/* Row i, indexed by column. */
static double *row_of(const Skyline *l, int32_t i)
{
    return l->value + l->start[i + 1] - 1 - i;
}

static int32_t factor(const Skyline *l)
{
    for (int32_t i = 0; i < l->order; i++) {
        double *row = row_of(l, i), diagonal = row[i];
        for (int32_t j = first_of(l, i); j <= i; j++) {
            int32_t first = MAX(first_of(l, i), first_of(l, j));
            row[j] -= dense_dot(j - first, row + first, row_of(l, j) + first);
            row[j] /= j < i ? row_of(l, j)[j] : 1;
        }
        if (!(row[i] > INDEPENDENT * diagonal))
            return i;
        row[i] = sqrt(row[i]);
    }
    return -1;
}

int skyline_of_gram(Skyline *l, Pool *pool, const Bsr *c, int64_t most, int32_t *dependent)
{
    SCOPED Pool scratch = {pool->env};
    Bsr ct;
    int32_t *source;
    *l = (Skyline){c->rows};
    *dependent = -1;
    TRY(pattern_transpose(&ct, &source, &scratch, c));
    TRY(NEW_ZEROED(pool, l->start, c->rows + 1));
    for (int32_t i = 0; i < c->rows; i++) {
        int32_t first = i;
        for (int64_t k = c->start[i]; k < c->start[i + 1]; k++)
            first = MIN(first, ct.column[ct.start[c->column[k]]]);
        l->start[i + 1] = l->start[i] + i - first + 1;
    }
    if (l->start[c->rows] > most)
        return SAAMG_OK;
    TRY(NEW_ZEROED(pool, l->value, l->start[c->rows]));
    for (int32_t j = 0; j < ct.rows; j++)
        for (int64_t k = ct.start[j]; k < ct.start[j + 1]; k++)
            for (int64_t m = ct.start[j]; m <= k; m++)
                row_of(l, ct.column[k])[ct.column[m]] += c->value[source[k]] * c->value[source[m]];
    *dependent = factor(l);
    return SAAMG_OK;
}

void skyline_solve(const Skyline *l, double *x)
{
    for (int32_t i = 0; i < l->order; i++) {
        int32_t first = first_of(l, i);
        x[i] = (x[i] - dense_dot(i - first, row_of(l, i) + first, x + first)) / row_of(l, i)[i];
    }
    for (int32_t i = l->order - 1; i >= 0; i--) {
        x[i] /= row_of(l, i)[i];
        for (int32_t j = first_of(l, i); j < i; j++)
            x[j] -= row_of(l, i)[j] * x[i];
    }
}
