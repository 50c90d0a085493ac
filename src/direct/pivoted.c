#include "direct/pivoted.h"

#include "direct/substitution.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { ROWS, COLUMNS };
enum { MOST_SCALINGS = 30, MOST_REFINEMENTS = 30 };

/* ---- The order ---- */

static int find_multipliers(bool **is_multiplier, Pool *pool, Outline outline, const Entries *a)
{
    int b = outline.block;
    TRY(NEW_ZEROED(pool, *is_multiplier, outline.nodes));
    for (int64_t k = 0; k < outline.couplings; k++)
        for (int c = 0; c < b && a->coupling[k].row == a->coupling[k].column; c++)
            (*is_multiplier)[a->coupling[k].row] |= a->blocks[0][(k * b + c) * b + c] == 0;
    return SAAMG_OK;
}

/* Moves each multiplier to just after the last of its neighbours that is none, if that is later. */
static int defer_multipliers(int32_t *order, Env *env, const Elimination *e, const Bsr *graph,
                             const bool *is_multiplier)
{
    SCOPED Pool scratch = {env};
    int32_t *turn;
    int64_t *start;
    TRY(NEW(&scratch, turn, e->nodes));
    TRY(NEW_ZEROED(&scratch, start, e->nodes + 1));
    for (int32_t i = 0; i < e->nodes; i++) {
        turn[i] = e->step[i];
        for (int64_t at = graph->start[i]; is_multiplier[i] && at < graph->start[i + 1]; at++)
            if (!is_multiplier[graph->column[at]])
                turn[i] = MAX(turn[i], e->step[graph->column[at]]);
        start[turn[i] + 1]++;
    }
    offsets_for_filling(start, e->nodes);
    for (int32_t k = e->nodes - 1; k >= 0; k--)
        order[start[turn[e->order[k]] + 1]++] = e->order[k];
    return SAAMG_OK;
}

int pivoted_analyse(Supernodes *pattern, Pool *pool, Comm *comm, Outline outline, const Entries *a,
                    int ordering)
{
    SCOPED Pool scratch = {pool->env};
    Bsr graph;
    Elimination e;
    bool *is_multiplier;
    int32_t *order;
    TRY(graph_of_couplings(&graph, &scratch, outline.nodes, outline.couplings, a->coupling));
    TRY(ordering_choose(&e, &scratch, comm, &graph, outline.block, outline.points, ordering));
    TRY(find_multipliers(&is_multiplier, &scratch, outline, a));
    TRY(NEW(&scratch, order, outline.nodes));
    TRY(defer_multipliers(order, pool->env, &e, &graph, is_multiplier));
    TRY(elimination_create(&e, &scratch, &graph, outline.block, order));
    TRY(supernodes_create(pattern, pool, &e, outline.couplings));
    return supernodes_complete(pattern, pool, outline.couplings, a->coupling);
}

/* ---- The entries, one by one ---- */

typedef void EntryVisitor(const Pivoted *p, int64_t row, int64_t column, double entry, double *out);

KERNEL void visit_entries(const Pivoted *p, const Entries *a, EntryVisitor *visit, double *out)
{
    const Supernodes *s = p->factor.pattern;
    for (int64_t k = 0, b = s->block, at = 0; k < bsr_blocks(&s->couplings); k++) {
        Coupling c = a->coupling[k];
        for (int64_t i = c.row * b; i < (c.row + 1) * b; i++)
            for (int64_t j = c.column * b; j < (c.column + 1) * b; j++, at++) {
                visit(p, i, j, a->blocks[0][at], out);
                if (c.row != c.column)
                    visit(p, j, i, a->blocks[1][at], out);
            }
    }
}

static int64_t unknowns_of(const Pivoted *p)
{
    return (int64_t)p->factor.pattern->nodes * p->factor.pattern->block;
}

static double largest_size(int64_t count, const double *x)
{
    double most = 0;
    for (int64_t k = 0; k < count; k++)
        most = isnan(x[k]) ? INFINITY : MAX(most, fabs(x[k]));
    return most;
}

/* ---- Scaling ---- */

/* A power of two near 1 / √size, or 1 for a size of zero. */
static double inverse_root(double size)
{
    return isnormal(size) ? ldexp(1, -(ilogb(size) / 2)) : 1;
}

static void take_diagonal(const Pivoted *p, int64_t row, int64_t column, double entry, double *out)
{
    (void)p;
    if (row == column)
        out[row] = entry;
}

/* `out` has the rows' largest, and then the columns'. */
static void take_largest(const Pivoted *p, int64_t row, int64_t column, double entry, double *out)
{
    double size = fabs(entry) * p->scale[ROWS][row] * p->scale[COLUMNS][column];
    out[row] = MAX(out[row], size);
    out[unknowns_of(p) + column] = MAX(out[unknowns_of(p) + column], size);
}

/* Ruiz's iteration has many fixed points. From a unit diagonal it finds one at which the rows of a
 * stiffness matrix still rest on their diagonal, whatever the units of the constraints beside them.
 */
static void equilibrate(const Pivoted *p, const Entries *a, double *size)
{
    int64_t n = unknowns_of(p);
    visit_entries(p, a, take_diagonal, size);
    for (int64_t i = 0; i < n; i++)
        p->scale[ROWS][i] = p->scale[COLUMNS][i] = size[i] == 0 ? 1 : inverse_root(size[i]);
    memcpy(p->work, size, (size_t)n * sizeof *size);
    bool has_changed = true;
    for (int pass = 0; pass < MOST_SCALINGS && has_changed; pass++) {
        memset(size, 0, 2 * (size_t)n * sizeof *size);
        visit_entries(p, a, take_largest, size);
        has_changed = pass == 0;
        for (int side = ROWS; side <= COLUMNS; side++)
            for (int64_t i = 0; i < n; i++) {
                /* At first only those without a diagonal move, and all the way. */
                double factor = inverse_root(size[side * n + i]);
                p->scale[side][i] *= pass > 0 ? factor : p->work[i] == 0 ? factor * factor : 1;
                has_changed |= factor != 1;
            }
    }
}

static int scale_entries(Pivoted *p, Pool *pool, const Entries *a)
{
    const Supernodes *s = p->factor.pattern;
    int64_t b = s->block, couplings = bsr_blocks(&s->couplings);
    p->scaled = (Entries){a->kind, a->coupling};
    for (int side = 0; side < factor_sides(a->kind); side++) {
        double *blocks;
        TRY(NEW(pool, blocks, couplings * b * b));
        for (int64_t k = 0, at = 0; k < couplings; k++) {
            const double *of_row = p->scale[side] + a->coupling[k].row * b;
            const double *of_column = p->scale[!side] + a->coupling[k].column * b;
            for (int i = 0; i < b; i++)
                for (int j = 0; j < b; j++, at++)
                    blocks[at] = a->blocks[side][at] * (of_row[i] * of_column[j]);
        }
        p->scaled.blocks[side] = p->scaled.blocks[1] = blocks;
    }
    return SAAMG_OK;
}

static void add_size(const Pivoted *p, int64_t row, int64_t column, double entry, double *out)
{
    (void)p, (void)column;
    out[row] += fabs(entry);
}

int pivoted_create(Pivoted *p, Pool *pool, Comm *comm, const Supernodes *pattern, const Entries *a,
                   Isa isa)
{
    SCOPED Pool scratch = {pool->env};
    double *size;
    *p = (Pivoted){.factor.pattern = pattern};
    double **vectors[] = {&p->scale[ROWS], &p->scale[COLUMNS], &p->b, &p->r, &p->trial, &p->work};
    for (int k = 0; k < LENGTH(vectors); k++)
        TRY(NEW_ZEROED(pool, *vectors[k], unknowns_of(p)));
    TRY(NEW_ZEROED(&scratch, size, 2 * unknowns_of(p)));
    equilibrate(p, a, size);
    TRY(scale_entries(p, pool, a));
    visit_entries(p, &p->scaled, add_size, p->r);
    p->norm = largest_size(unknowns_of(p), p->r);
    return factor_create(&p->factor, pool, pattern, &p->scaled,
                         (FactorSettings){comm, isa, DOUBLE});
}

/* ---- Refinement ---- */

static void subtract_product(const Pivoted *p, int64_t row, int64_t column, double entry,
                             double *out)
{
    out[row] -= entry * p->trial[column];
}

/* Leaves the trial's residual in r. */
static double backward_error(const Pivoted *p)
{
    int64_t n = unknowns_of(p);
    memcpy(p->r, p->b, (size_t)n * sizeof *p->r);
    visit_entries(p, &p->scaled, subtract_product, p->r);
    double error = largest_size(n, p->r);
    if (error > 0 && isfinite(error))
        error /= p->norm * largest_size(n, p->trial) + largest_size(n, p->b);
    comm_reduce_unchecked(p->factor.schedule.comm, REDUCE_MAX, 1, &error);
    return error;
}

double pivoted_solve(const Pivoted *p, const double *b, double *x)
{
    int64_t n = unknowns_of(p);
    double least = INFINITY;
    for (int64_t i = 0; i < n; i++) {
        p->r[i] = p->b[i] = b[i] * p->scale[ROWS][i];
        x[i] = p->trial[i] = 0;
    }
    for (int step = 0; step < MOST_REFINEMENTS; step++) {
        factor_solve(&p->factor, 1, p->r, p->work);
        for (int64_t i = 0; i < n; i++)
            p->trial[i] += p->r[i];
        double error = backward_error(p), before = least;
        for (int64_t i = 0; error < before && i < n; i++)
            x[i] = p->trial[i] * p->scale[COLUMNS][i];
        least = fmin(least, error);
        if (error <= DBL_EPSILON || !(error < before / 2))
            break;
    }
    return least;
}
