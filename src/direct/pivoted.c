#include "direct/pivoted.h"

#include "direct/substitution.h"

#include <math.h>
#include <string.h>

enum { ROWS, COLUMNS };
enum { MOST_SCALINGS = 30 };

/* The zero pivot of a free mode has only zeros below it, and may stay as small as rounding leaves
 * it, so that the factor is that of the matrix as given. Any other makes the later pivots grow. The
 * second then balances the change to the matrix against that growth. */
#define ROUNDED_PIVOT 1e-15
#define PERTURBED_PIVOT 1e-8
#define MOST_GROWTH 1e6

/* ---- The order ---- */

/* Each moves to just after the last of its neighbours that has none, if that is later. */
int pivoted_defer(Elimination *e, Pool *pool, const Bsr *graph, int block, const int32_t *has_zero)
{
    SCOPED Pool scratch = {pool->env};
    int32_t *turn, *order;
    int64_t *start;
    TRY(NEW(&scratch, turn, e->nodes));
    TRY(NEW(pool, order, e->nodes));
    TRY(NEW_ZEROED(&scratch, start, e->nodes + 1));
    for (int32_t i = 0; i < e->nodes; i++) {
        turn[i] = e->step[i];
        for (int64_t at = graph->start[i]; has_zero[i] && at < graph->start[i + 1]; at++)
            if (!has_zero[graph->column[at]])
                turn[i] = MAX(turn[i], e->step[graph->column[at]]);
        start[turn[i] + 1]++;
    }
    offsets_for_filling(start, e->nodes);
    for (int32_t k = e->nodes - 1; k >= 0; k--)
        order[start[turn[e->order[k]] + 1]++] = e->order[k];
    return elimination_create(e, pool, graph, block, order);
}

/* ---- Scaling ---- */

typedef struct Scaler {
    const Entries *a;
    int64_t couplings, block, unknowns;
    double *scale[2];
    double *largest[2], *diagonal;
} Scaler;

/* A power of two near 1 / √size, or 1 for a size of zero. */
static double inverse_root(double size)
{
    return isnormal(size) ? ldexp(1, -(ilogb(size) / 2)) : 1;
}

static void take_largest(const Scaler *s, int64_t row, int64_t column, double entry)
{
    double size = fabs(entry) * s->scale[ROWS][row] * s->scale[COLUMNS][column];
    s->largest[ROWS][row] = MAX(s->largest[ROWS][row], size);
    s->largest[COLUMNS][column] = MAX(s->largest[COLUMNS][column], size);
}

static void find_largest(const Scaler *s)
{
    for (int side = ROWS; side <= COLUMNS; side++)
        memset(s->largest[side], 0, (size_t)s->unknowns * sizeof(double));
    for (int64_t k = 0, b = s->block, at = 0; k < s->couplings; k++) {
        Coupling c = s->a->coupling[k];
        for (int64_t i = c.row * b; i < (c.row + 1) * b; i++)
            for (int64_t j = c.column * b; j < (c.column + 1) * b; j++, at++) {
                take_largest(s, i, j, s->a->blocks[0][at]);
                take_largest(s, j, i, s->a->blocks[1][at]);
            }
    }
}

/* Ruiz's iteration has many fixed points. From a unit diagonal it finds one at which the rows of a
 * stiffness matrix still rest on their diagonal, whatever the units of the constraints beside them.
 */
static void equilibrate(const Scaler *s)
{
    for (int64_t k = 0, b = s->block; k < s->couplings; k++)
        for (int64_t p = 0; p < b && s->a->coupling[k].row == s->a->coupling[k].column; p++)
            s->diagonal[s->a->coupling[k].row * b + p] = s->a->blocks[0][(k * b + p) * b + p];
    for (int64_t i = 0; i < s->unknowns; i++)
        s->scale[ROWS][i] = s->scale[COLUMNS][i] = inverse_root(s->diagonal[i]);
    bool has_changed = true;
    for (int pass = 0; pass < MOST_SCALINGS && has_changed; pass++) {
        find_largest(s);
        has_changed = pass == 0;
        for (int side = ROWS; side <= COLUMNS; side++)
            for (int64_t i = 0; i < s->unknowns; i++) {
                /* At first only those without a diagonal move, and all the way. */
                double factor = inverse_root(s->largest[side][i]);
                s->scale[side][i] *= pass > 0 ? factor : s->diagonal[i] == 0 ? factor * factor : 1;
                has_changed |= factor != 1;
            }
    }
}

static int scale_entries(Entries *scaled, Pool *pool, const Scaler *s)
{
    const Entries *a = s->a;
    int64_t b = s->block;
    *scaled = (Entries){a->kind, a->coupling};
    for (int side = 0; side < factor_sides(a->kind); side++) {
        double *blocks;
        TRY(NEW(pool, blocks, s->couplings * b * b));
        for (int64_t k = 0, at = 0; k < s->couplings; k++) {
            const double *of_row = s->scale[side] + a->coupling[k].row * b;
            const double *of_column = s->scale[!side] + a->coupling[k].column * b;
            for (int i = 0; i < b; i++)
                for (int j = 0; j < b; j++, at++)
                    blocks[at] = a->blocks[side][at] * (of_row[i] * of_column[j]);
        }
        scaled->blocks[side] = scaled->blocks[1] = blocks;
    }
    return SAAMG_OK;
}

/* ---- The factor ---- */

static int find_growth(int64_t *has_grown, const Factor *f, Comm *comm)
{
    *has_grown = false;
    for (int64_t k = 0; f->perturbed && k < (int64_t)f->pattern->nodes * f->pattern->block; k++)
        *has_grown |=
            !(fabs(f->d.diagonal[k]) + (f->d.beside ? fabs(f->d.beside[k]) : 0) <= MOST_GROWTH);
    return comm ? comm_reduce_integers(comm, REDUCE_MAX, 1, has_grown) : SAAMG_OK;
}

static int factor_scaled(Factor *f, Pool *pool, const Supernodes *pattern, const Entries *a,
                         FactorSettings settings)
{
    SCOPED Pool trial = {pool->env};
    int64_t has_grown;
    settings.least_pivot = ROUNDED_PIVOT;
    TRY(factor_create(f, &trial, pattern, a, settings));
    TRY(find_growth(&has_grown, f, settings.comm));
    if (has_grown) {
        pool_release(&trial);
        settings.least_pivot = PERTURBED_PIVOT;
        TRY(factor_create(f, &trial, pattern, a, settings));
    }
    f->pivots = (Pivots){has_grown ? 0 : f->perturbed, f->negative > 0 ? 0 : -1};
    pool_absorb(pool, &trial);
    return SAAMG_OK;
}

int pivoted_create(Factor *f, Equilibration *scale, Pool *pool, const Supernodes *pattern,
                   const Entries *a, FactorSettings settings)
{
    SCOPED Pool scratch = {pool->env};
    Scaler s = {a, bsr_blocks(&pattern->couplings), pattern->block,
                (int64_t)pattern->nodes * pattern->block};
    Entries scaled;
    for (int side = ROWS; side <= COLUMNS; side++) {
        TRY(NEW(pool, s.scale[side], s.unknowns));
        TRY(NEW(&scratch, s.largest[side], s.unknowns));
    }
    TRY(NEW_ZEROED(&scratch, s.diagonal, s.unknowns));
    equilibrate(&s);
    *scale = (Equilibration){s.scale[ROWS], s.scale[COLUMNS]};
    TRY(scale_entries(&scaled, &scratch, &s));
    return factor_scaled(f, pool, pattern, &scaled, settings);
}

void pivoted_solve(const Factor *f, Equilibration scale, double *x, double *work)
{
    int64_t unknowns = (int64_t)f->pattern->nodes * f->pattern->block;
    for (int64_t i = 0; i < unknowns; i++)
        x[i] *= scale.row[i];
    factor_solve(f, 1, x, work);
    for (int64_t i = 0; i < unknowns; i++)
        x[i] *= scale.column[i];
}
