#include "backend/cpu/coarsening.h"

#include "backend/border.h"
#include "base/parallel.h"
#include "sparse/block.h"

#include <math.h>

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
            if (left > CANCELLED * CANCELLED * whole)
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

/* *lenders gets the nodes that lend. */
static int lend_blocks(Loan *loan, int32_t **lenders, Pool *scratch, const CpuCoarsening *work,
                       int area, const double *blocks)
{
    const Matrix *a = &work->coarsening.level->a;
    const Layout *owners = &work->coarsening.nodes;
    size_t bytes = (size_t)area * sizeof *blocks;
    int32_t count = 0, *node;
    int64_t *wanted;
    TRY(NEW(scratch, node, a->rows.nodes));
    for (int32_t i = 0; i < a->rows.nodes; i++)
        if (work->aggregate_of[i] >= 0 && !layout_owns(owners, work->aggregate_of[i]))
            node[count++] = i;
    TRY(NEW(scratch, wanted, count));
    for (int32_t k = 0; k < count; k++)
        wanted[k] = work->aggregate_of[node[k]];
    TRY(border_plan_loan(loan, scratch, a->comm, owners, count, wanted, area));
    for (int32_t k = 0; k < count; k++)
        memcpy(loan->lent + (int64_t)k * area, blocks + (int64_t)node[k] * area, bytes);
    *lenders = node;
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
        start[loan->aggregate[k] + 1]++;
    TRY(NEW(scratch, members->block, offsets_for_filling(start, (int32_t)owners->count)));
    for (int32_t i = 0; i < nodes; i++)
        if (layout_owns(owners, aggregate_of[i]))
            members->block[start[aggregate_of[i] - owners->first + 1]++] =
                blocks + (int64_t)i * area;
    for (int64_t k = 0; k < loan->route.arrivals; k++)
        members->block[start[loan->aggregate[k] + 1]++] = loan->borrowed + k * area;
    members->start = start;
    return SAAMG_OK;
}

static void scale_rows(int64_t rows, int k, const double *factor, double *values)
{
    for (int64_t i = 0; i < rows; i++)
        for (int j = 0; j < k; j++)
            values[i * k + j] *= factor[i];
}

int cpu_tentative(Coarsening *c)
{
    SCOPED Pool scratch = {c->kept.env};
    CpuCoarsening *work = (CpuCoarsening *)c;
    const LevelMatrix *level = c->level;
    const Matrix *a = &level->a;
    const Modes *modes = &level->modes;
    const Layout *owners = &c->nodes;
    int b = a->rows.block, k = modes->count, area = b * k;
    int64_t dofs = (int64_t)a->rows.nodes * b;
    size_t bytes = (size_t)area * sizeof(double);
    Loan loan;
    int32_t *lenders;
    TRY(NEW_ZEROED(&c->mode_pool, work->modes, owners->count * k * k));
    scale_rows(dofs, k, level->root, modes->value);
    Members members = {.height = b, k, work->modes};
    TRY(lend_blocks(&loan, &lenders, &scratch, work, area, modes->value));
    TRY(list_members(&members, &scratch, a->rows.nodes, work->aggregate_of, owners, &loan, area,
                     modes->value));
    TRY(parallel_for(&scratch, (int32_t)owners->count, factor_aggregates, &members));
    TRY(route_reply(&loan.route, bytes, loan.borrowed, loan.lent));
    for (int64_t m = 0; m < loan.route.items; m++)
        memcpy(modes->value + (int64_t)lenders[m] * area, loan.lent + m * area, bytes);
    scale_rows(dofs, k, level->scale, modes->value);
    return SAAMG_OK;
}
