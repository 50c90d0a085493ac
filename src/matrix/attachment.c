#include "matrix/attachment.h"

#include "base/idmap.h"
#include "base/parallel.h"

#include <float.h>
#include <math.h>

typedef struct Attachments {
    AttachmentQuery query;
    const Symmetric *a;
    const double *blocks; /* on the diagonal, as given */
    double *compliance;   /* [extended dofs] 1 / aⱼⱼ */
    double *attached;
    bool *has_multiplier; /* [owned dofs] it is coupled to a zero on the diagonal */
} Attachments;

static double diagonal_of(const Attachments *s, int64_t dof)
{
    return s->blocks[dof * s->a->block + dof % s->a->block];
}

/* The diagonal of a unit row says nothing of its column, and is taken as rigid. */
static int start_sums(const Range *nodes, void *data)
{
    const Attachments *s = data;
    const AttachmentQuery *query = &s->query;
    int b = s->a->block;
    for (int64_t i = nodes->first, dof = i * b; i < nodes->end; i++)
        for (int p = 0; p < b; p++, dof++) {
            bool is_unit = query->supports ? query->supports->constrained[dof] & ONE_SIDED
                                           : query->one_sided && query->one_sided[dof];
            s->compliance[dof] = is_unit ? DBL_MIN : 1 / fabs(s->blocks[dof * b + p]);
            s->attached[dof] = 0;
        }
    return SAAMG_OK;
}

static void add_term(const Attachments *s, int64_t row, int64_t column, double entry,
                     bool same_component)
{
    if (entry != 0 && isinf(s->compliance[column]))
        s->has_multiplier[row] = true;
    else if (entry != 0)
        s->attached[row] +=
            entry * (entry * s->compliance[column]) + (same_component ? fabs(entry) : 0);
}

/* ---- From the rows ---- */

static bool is_settled(const Attachments *s, int64_t i)
{
    int b = s->a->block;
    for (int p = 0; p < b; p++)
        if (!(s->attached[i * b + p] > s->query.enough * fabs(s->blocks[(i * b + p) * b + p])))
            return false;
    return true;
}

/* Adds block k to node i, which is its row or, if `transposed`, its column; j is the other. */
static void add_block(const Attachments *s, int64_t i, int64_t j, int64_t k, bool transposed)
{
    int b = s->a->block;
    const double *block = symmetric_block(s->a, k);
    for (int p = 0; p < b; p++)
        for (int q = 0; q < b; q++)
            if (j != i || p != q)
                add_term(s, i * b + p, j * b + q, block[transposed ? q * b + p : p * b + q],
                         p == q);
}

/* Nearly every node is settled by its first blocks, and the rest need not be read. Those above the
 * diagonal are sought only for the nodes that are left. */
static int add_rows(const Range *rows, void *data)
{
    const Attachments *s = data;
    const Symmetric *a = s->a;
    int32_t first = rows->end, last = -1;
    bool *is_open;
    TRY(NEW(rows->pool, is_open, rows->end - rows->first));
    for (int32_t i = rows->first; i < rows->end; i++) {
        if (!s->query.skips_own_node)
            add_block(s, i, i, i, false);
        for (int64_t k = a->lower[i]; k < a->lower[i + 1] && !is_settled(s, i); k++)
            add_block(s, i, a->column[k], k, false);
        for (int64_t k = a->remote[i]; k < a->remote[i + 1] && !is_settled(s, i); k++)
            add_block(s, i, a->column[k], k, false);
        if ((is_open[i - rows->first] = !is_settled(s, i)))
            first = MIN(first, i), last = i;
    }
    for (int32_t j = first + 1; j < a->nodes && first <= last; j++)
        for (int64_t k = a->lower[j]; k < a->lower[j + 1] && a->column[k] <= last; k++) {
            int32_t i = a->column[k];
            if (i >= first && is_open[i - rows->first]) {
                add_block(s, i, j, k, true);
                is_open[i - rows->first] = !is_settled(s, i);
            }
        }
    /* A multiplier leaves a penalty what it is, but may be all that moves another row. */
    for (int64_t dof = (int64_t)first * a->block; dof < (last + (int64_t)1) * a->block; dof++)
        s->attached[dof] =
            s->has_multiplier[dof] && s->attached[dof] == 0 ? INFINITY : s->attached[dof];
    return SAAMG_OK;
}

static void list_eliminated(const Attachments *s, const Supports *supports)
{
    int b = s->a->block;
    for (int64_t k = 0; k < supports->count; k++) {
        Eliminated entry = supports->eliminated[k];
        if (s->query.skips_own_node ? entry.row / b != entry.column / b : entry.row != entry.column)
            add_term(s, entry.row, entry.column, entry.value, entry.row % b == entry.column % b);
    }
}

/* ---- From products ---- */

enum { ALL_COMPONENTS = -1 };

/* Adds the first sum, as the square of a product with random signs and sizes; or the second, for
 * one component. */
static int add_product(const Attachments *s, int component, uint64_t seed, double *x, double *y)
{
    const Matrix *a = s->query.a;
    int b = s->a->block;
    int64_t dofs = (int64_t)s->a->nodes * b;
    for (int64_t dof = 0; dof < dofs; dof++) {
        double noise = random_unit(2 * (uint64_t)(a->layout.first * b + dof) + seed);
        if (component == ALL_COMPONENTS)
            x[dof] = isfinite(s->compliance[dof]) ? noise * sqrt(s->compliance[dof]) : 0;
        else
            x[dof] = dof % b == component ? 1 + noise / 2 : 0;
    }
    TRY(a->matrix_free->apply(a->matrix_free, x, y));
    for (int64_t dof = 0; dof < dofs; dof++) {
        for (int q = 0; q < b; q++)
            if (s->query.skips_own_node || q == dof % b)
                y[dof] -= s->blocks[dof * b + q] * x[dof - dof % b + q];
        s->attached[dof] += component == ALL_COMPONENTS ? y[dof] * y[dof]
                            : dof % b == component      ? fabs(y[dof])
                                                        : 0;
    }
    return SAAMG_OK;
}

/* Two products settle every row of most matrices, and spare them one for each component. */
static int add_products(const Attachments *s, Pool *scratch)
{
    int b = s->a->block;
    int64_t dofs = (int64_t)s->a->nodes * b, is_open[MAX_BLOCK] = {0};
    double *x, *y;
    TRY(NEW(scratch, x, dofs));
    TRY(NEW(scratch, y, dofs));
    TRY(add_product(s, ALL_COMPONENTS, 0, x, y));
    TRY(add_product(s, ALL_COMPONENTS, 1, x, y));
    for (int64_t dof = 0; dof < dofs; dof++)
        is_open[dof % b] |=
            diagonal_of(s, dof) > 0 && s->attached[dof] <= s->query.enough * diagonal_of(s, dof);
    TRY(comm_reduce_integers(s->query.a->comm, REDUCE_MAX, b, is_open));
    for (int c = 0; c < b; c++)
        if (is_open[c])
            TRY(add_product(s, c, 0, x, y));
    return SAAMG_OK;
}

int attachment_measure(double **attached, Pool *pool, AttachmentQuery query)
{
    SCOPED Pool scratch = {pool->env};
    const Symmetric *a = &query.a->rows;
    Attachments s = {query, a, a->value};
    if (query.supports)
        TRY(supports_given_diagonal(&s.blocks, &scratch, query.supports, query.a));
    TRY(NEW(pool, *attached, (int64_t)a->nodes * a->block));
    s.attached = *attached;
    TRY(NEW(&scratch, s.compliance, (int64_t)halo_extent(&query.a->halo) * a->block));
    TRY(parallel_for(&scratch, a->nodes, start_sums, &s));
    TRY(halo_fill(&query.a->halo, (size_t)a->block * sizeof *s.compliance, s.compliance));
    if (query.by_products)
        return add_products(&s, &scratch);
    TRY(NEW_ZEROED(&scratch, s.has_multiplier, matrix_dofs(query.a)));
    matrix_fetch(query.a);
    if (query.supports)
        list_eliminated(&s, query.supports);
    return parallel_for(&scratch, a->nodes, add_rows, &s);
}
