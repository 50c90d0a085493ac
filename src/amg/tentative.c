#include "amg/tentative.h"

#include "base/parallel.h"
#include "sparse/block.h"

#include <math.h>

/* A column depends on the earlier ones if no more than this share of its length is left. */
#define DEPENDENT 1e-9

/* Gram-Schmidt on k columns of length n, repeated where cancellation calls for it. r comes zeroed.
 */
static void factor_qr(int64_t n, int k, double *q, double *r)
{
    for (int j = 0; j < k; j++) {
        double *column = q + j * n, whole = dense_dot(n, column, column), left = whole;
        for (int pass = 0; pass < 2 && j > 0; pass++) {
            for (int m = 0; m < j; m++) {
                const double *earlier = q + m * n;
                double overlap = dense_dot(n, earlier, column);
                r[m * k + j] += overlap;
#pragma omp simd
                for (int64_t i = 0; i < n; i++)
                    column[i] -= overlap * earlier[i];
            }
            left = dense_dot(n, column, column);
            if (left > 1e-8 * whole)
                break;
        }
        r[j * k + j] = left > DEPENDENT * DEPENDENT * whole ? sqrt(left) : 0;
        double factor = r[j * k + j] > 0 ? 1 / r[j * k + j] : 0;
#pragma omp simd
        for (int64_t i = 0; i < n; i++)
            column[i] *= factor;
    }
}

/* The blocks of the owned aggregates' members, wherever they lie. */
typedef struct Members {
    int64_t *start;
    double **block;
    int height, width;
    double *coarse; /* for their modes */
} Members;

static int factor_aggregates(const Range *s, void *data)
{
    const Members *members = data;
    int b = members->height, k = members->width;
    int64_t largest = 0;
    for (int64_t g = s->first; g < s->end; g++)
        largest = MAX(largest, members->start[g + 1] - members->start[g]);
    double *q;
    TRY(NEW(s->pool, q, largest * b * k));
    for (int64_t g = s->first; g < s->end; g++) {
        double *const *block = members->block + members->start[g];
        int64_t count = members->start[g + 1] - members->start[g], n = count * b;
        for (int64_t m = 0; m < count; m++)
            for (int p = 0; p < b; p++)
                for (int j = 0; j < k; j++)
                    q[j * n + m * b + p] = block[m][p * k + j];
        factor_qr(n, k, q, members->coarse + g * k * k);
        for (int64_t m = 0; m < count; m++)
            for (int p = 0; p < b; p++)
                for (int j = 0; j < k; j++)
                    block[m][p * k + j] = q[j * n + m * b + p];
    }
    return SAAMG_OK;
}

/* The nodes whose aggregates live elsewhere lend their blocks to those ranks. */
typedef struct Loan {
    Route route;
    int32_t *node;      /* [route.items] */
    double *lent;       /* their blocks */
    int64_t *aggregate; /* [route.arrivals] */
    double *borrowed;
} Loan;

static int lend_blocks(Loan *loan, Pool *scratch, const Matrix *a, const int64_t *aggregate_of,
                       const Layout *owners, int area, const double *blocks)
{
    int32_t count = 0;
    TRY(NEW(scratch, loan->node, a->rows.nodes));
    for (int32_t i = 0; i < a->rows.nodes; i++)
        if (aggregate_of[i] >= 0 && !layout_owns(owners, aggregate_of[i]))
            loan->node[count++] = i;
    int *owner;
    int64_t *wanted;
    void *arrived;
    size_t bytes = (size_t)area * sizeof *blocks;
    TRY(NEW(scratch, owner, count));
    TRY(NEW(scratch, wanted, count));
    TRY(NEW(scratch, loan->lent, (int64_t)count * area));
    for (int32_t k = 0; k < count; k++) {
        wanted[k] = aggregate_of[loan->node[k]];
        owner[k] = layout_owner(owners, wanted[k]);
        memcpy(loan->lent + (int64_t)k * area, blocks + (int64_t)loan->node[k] * area, bytes);
    }
    TRY(route_deliver(&loan->route, scratch, a->comm, count, owner, sizeof *wanted, wanted,
                      &arrived));
    loan->aggregate = arrived;
    TRY(NEW(scratch, loan->borrowed, loan->route.arrivals * area));
    return route_send(&loan->route, bytes, loan->lent, loan->borrowed);
}

static int list_members(Members *members, Pool *scratch, int32_t nodes, const int64_t *aggregate_of,
                        const Layout *owners, const Loan *loan, int area, double *blocks)
{
    int64_t *start;
    TRY(NEW_ZEROED(scratch, start, owners->count + 1));
    for (int32_t i = 0; i < nodes; i++)
        if (layout_owns(owners, aggregate_of[i]))
            start[aggregate_of[i] - owners->first + 1]++;
    for (int64_t k = 0; k < loan->route.arrivals; k++)
        start[loan->aggregate[k] - owners->first + 1]++;
    TRY(NEW(scratch, members->block, offsets_for_filling(start, (int32_t)owners->count)));
    for (int32_t i = 0; i < nodes; i++)
        if (layout_owns(owners, aggregate_of[i]))
            members->block[start[aggregate_of[i] - owners->first + 1]++] =
                blocks + (int64_t)i * area;
    for (int64_t k = 0; k < loan->route.arrivals; k++)
        members->block[start[loan->aggregate[k] - owners->first + 1]++] = loan->borrowed + k * area;
    members->start = start;
    return SAAMG_OK;
}

static void scale_rows(int64_t rows, int k, const double *factor, double *values)
{
    for (int64_t i = 0; i < rows; i++)
        for (int j = 0; j < k; j++)
            values[i * k + j] *= factor[i];
}

int tentative_prolongator(LevelMatrix *level, const Aggregates *aggregates, Modes *coarse,
                          Pool *coarse_pool)
{
    SCOPED Pool scratch = {coarse_pool->env};
    const Matrix *a = &level->a;
    const Modes *modes = &level->modes;
    const Layout *owners = &aggregates->layout;
    const int64_t *aggregate_of = aggregates->of;
    int b = a->rows.block, k = modes->count, area = b * k;
    int64_t dofs = (int64_t)a->rows.nodes * b;
    size_t bytes = (size_t)area * sizeof(double);
    Loan loan;
    coarse->count = k;
    TRY(level->ops->view(level, VIEW_SCALE));
    TRY(NEW_ZEROED(coarse_pool, coarse->value, owners->count * k * k));
    scale_rows(dofs, k, level->root, modes->value);
    Members members = {.height = b, k, coarse->value};
    TRY(lend_blocks(&loan, &scratch, a, aggregate_of, owners, area, modes->value));
    TRY(list_members(&members, &scratch, a->rows.nodes, aggregate_of, owners, &loan, area,
                     modes->value));
    TRY(parallel_for(&scratch, (int32_t)owners->count, factor_aggregates, &members));
    TRY(route_reply(&loan.route, bytes, loan.borrowed, loan.lent));
    for (int64_t m = 0; m < loan.route.items; m++)
        memcpy(modes->value + (int64_t)loan.node[m] * area, loan.lent + m * area, bytes);
    scale_rows(dofs, k, level->scale, modes->value);
    return SAAMG_OK;
}
