#include "constraint/echelon.h"

#include "matrix/long_rows.h"

#include <math.h>

/* A row is redundant if no more than the first is left of what went into each entry, as in a file
 * of eight digits, or the second of the largest. An entry alone is dropped only if it is rounding.
 */
#define CANCELLED 1e-6
#define FAINT 1e-12
#define NOISE 1e-15

/* A row of so many entries is eliminated: a node within a quadratic element, in any axes. */
enum { SHORT_ROW = 64 };

/* A slave that makes up for the whole of many masters, as in a mean, ties them together so stiffly
 * that the smoother fails. So each entry as large as the pivot counts as this many. */
enum { FULL_ENTRY = 8 };

/* So is a row whose entries of T outgrow all that went into them by this much, as in a chain of
 * levers. */
#define MOST_GROWTH 1e2

/* L and U may have so many times the entries of C, beyond the budget. */
enum { MOST_FILL = 16 };

/* ---- Rows under construction ---- */

typedef struct Growing {
    Bsr *m;
    int64_t capacity, room;
} Growing;

static int start_rows(Growing *g, Bsr *m, Pool *pool, int32_t most_rows, int32_t columns)
{
    *g = (Growing){m};
    *m = (Bsr){0, columns, 1, 1};
    return NEW_ZEROED(pool, m->start, most_rows + 2);
}

/* To row m->rows, which has not ended yet. */
static int append(Growing *g, Pool *pool, int32_t column, double value)
{
    int64_t at = g->m->start[g->m->rows + 1]++;
    TRY(RESERVE(pool, g->m->column, g->capacity, at + 1));
    TRY(RESERVE(pool, g->m->value, g->room, at + 1));
    g->m->column[at] = column;
    g->m->value[at] = value;
    return SAAMG_OK;
}

static void end_row(Growing *g)
{
    Bsr *m = g->m;
    m->rows++;
    m->start[m->rows + 1] = m->start[m->rows];
}

typedef struct Work {
    Echelon *e;
    Pool *pool;
    Growing l, u, t, long_rows;
    double longest; /* row of T, by its bulk */

    /* A sparse accumulator, over the columns. */
    double *sum, *size; /* the second of its terms; zero if the column is not in the list */
    int32_t *list, count;

    int32_t *heap, waiting; /* the steps still to subtract, with the earliest on top */
    int32_t *uses;          /* [columns] the rows that have it, in C or by fill */
    double *largest;        /* [steps] entry of U that went into its row of T */
    bool *is_loaded;        /* [columns] it has stiffness, or a slave with stiffness follows it */
} Work;

/* Returns whether the column is new. */
static bool accumulate(Work *w, int32_t column, double term)
{
    bool is_new = w->size[column] == 0 && term != 0;
    if (is_new)
        w->list[w->count++] = column;
    w->sum[column] += term;
    w->size[column] += fabs(term);
    return is_new;
}

static void clear(Work *w)
{
    while (w->count > 0) {
        int32_t column = w->list[--w->count];
        w->sum[column] = w->size[column] = 0;
    }
}

/* Zeroes the sums that are rounding, and counts the others. */
static int32_t drop_noise(Work *w)
{
    double largest = 0;
    int32_t left = 0;
    for (int32_t k = 0; k < w->count; k++)
        largest = fmax(largest, fabs(w->sum[w->list[k]]));
    for (int32_t k = 0; k < w->count; k++) {
        double *sum = &w->sum[w->list[k]];
        *sum = fabs(*sum) > NOISE * fmax(largest, w->size[w->list[k]]) ? *sum : 0;
        left += *sum != 0;
    }
    return left;
}

static void push(Work *w, int32_t step)
{
    int32_t at = w->waiting++;
    for (; at > 0 && w->heap[(at - 1) / 2] > step; at = (at - 1) / 2)
        w->heap[at] = w->heap[(at - 1) / 2];
    w->heap[at] = step;
}

static int32_t pop(Work *w)
{
    int32_t top = w->heap[0], last = w->heap[--w->waiting];
    int64_t at = 0;
    for (int64_t child = 1; child < w->waiting; at = child, child = 2 * at + 1) {
        child += child + 1 < w->waiting && w->heap[child + 1] < w->heap[child];
        if (w->heap[child] >= last)
            break;
        w->heap[at] = w->heap[child];
    }
    w->heap[at] = last;
    return top;
}

/* ---- Forwards ---- */

static void add_row(Work *w, const Bsr *m, int32_t i, double factor)
{
    const Echelon *e = w->e;
    for (int64_t k = m->start[i]; k < m->start[i + 1]; k++) {
        int32_t column = m->column[k];
        if (e->role[column] >= HELD || !accumulate(w, column, factor * m->value[k]))
            continue;
        w->uses[column] += m == &e->u;
        if (e->step_of[column] >= 0)
            push(w, e->step_of[column]);
    }
}

static int reduce(Work *w, int32_t row)
{
    const Echelon *e = w->e;
    add_row(w, &e->c, row, 1);
    while (w->waiting > 0) {
        int32_t k = pop(w), pivot = e->step[k].pivot;
        double factor = w->sum[pivot];
        w->sum[pivot] = 0;
        if (fabs(factor) <= NOISE * w->size[pivot])
            continue;
        TRY(append(&w->l, w->pool, k, factor));
        add_row(w, &e->u, k, -factor);
    }
    return SAAMG_OK;
}

/* What a row has beside a support counts against that too, or a cosine's rounding would be a
 * constraint. */
static bool has_cancelled(const Work *w, int32_t row)
{
    const Bsr *c = &w->e->c;
    double largest = 0, held = 0;
    for (int64_t k = c->start[row]; k < c->start[row + 1]; k++)
        held = w->e->role[c->column[k]] == HELD ? fmax(held, fabs(c->value[k])) : held;
    for (int32_t k = 0; k < w->count; k++)
        largest = fmax(largest, w->size[w->list[k]]);
    for (int32_t k = 0; k < w->count; k++)
        if (fabs(w->sum[w->list[k]]) >
            CANCELLED * (w->size[w->list[k]] + held / 10) + FAINT * largest)
            return false;
    return true;
}

/* A slave is a large entry that few rows use. So a rigid body's node stays the master, however long
 * its arms are, and ties gather on one master as sets do in a union by size. A long row takes a
 * weightless slave if it can, which adds nothing to the matrix. */
static int32_t choose_pivot(const Work *w, bool is_long)
{
    int32_t best = -1;
    double most = -1;
    for (int32_t k = 0; k < w->count; k++) {
        int32_t column = w->list[k];
        double uses = w->uses[column], merit = fabs(w->sum[column]) / (uses * uses);
        merit *= w->e->role[column] == PENALISED ? 1e-6
                 : w->is_loaded[column]          ? 1
                 : is_long                       ? 1e30
                                                 : 2;
        if (w->sum[column] != 0 && merit > most)
            best = column, most = merit;
    }
    return best;
}

static int take_step(Work *w, int32_t k)
{
    Echelon *e = w->e;
    Step *step = &e->step[k];
    TRY(reduce(w, step->row));
    step->pivot = has_cancelled(w, step->row) ? -1 : choose_pivot(w, drop_noise(w) > SHORT_ROW);
    if (step->pivot >= 0) {
        bool is_loaded = w->is_loaded[step->pivot];
        step->divisor = w->sum[step->pivot];
        step->fate = is_loaded ? ELIMINATED : WEIGHTLESS;
        e->step_of[step->pivot] = k;
        for (const int32_t *column = w->list; column < w->list + w->count; column++)
            if (*column != step->pivot && w->sum[*column] != 0) {
                TRY(append(&w->u, w->pool, *column, w->sum[*column] / step->divisor));
                w->is_loaded[*column] |= is_loaded;
            }
    }
    clear(w);
    end_row(&w->l);
    end_row(&w->u);
    return SAAMG_OK;
}

/* ---- Backwards ---- */

static double bulk_of(double value)
{
    return value == 0 ? 0 : fmax(1, FULL_ENTRY * fmin(1, value * value));
}

static int substitute(Work *w, int32_t k)
{
    Echelon *e = w->e;
    Step *step = &e->step[k];
    for (int64_t at = e->u.start[k]; step->fate == ELIMINATED && at < e->u.start[k + 1]; at++) {
        int32_t column = e->u.column[at];
        w->largest[k] = fmax(w->largest[k], fmax(1, fabs(e->u.value[at])));
        if (!echelon_has_slave(e, column)) {
            accumulate(w, column, e->u.value[at]);
            continue;
        }
        int32_t i = echelon_t_row(e, column);
        w->largest[k] = fmax(w->largest[k], w->largest[e->step_of[column]]);
        for (int64_t m = e->t.start[i]; m < e->t.start[i + 1]; m++)
            accumulate(w, e->t.column[m], e->u.value[at] * e->t.value[m]);
    }
    double bulk = 0;
    drop_noise(w);
    for (int32_t m = 0; m < w->count; m++)
        bulk += fabs(w->sum[w->list[m]]) > MOST_GROWTH * w->largest[k]
                    ? INFINITY
                    : bulk_of(w->sum[w->list[m]]);
    bool is_long = bulk > w->longest;
    for (const int32_t *column = w->list; column < w->list + w->count; column++)
        if (w->sum[*column] != 0)
            TRY(is_long ? append(&w->long_rows, w->pool, *column, w->sum[*column])
                        : append(&w->t, w->pool, *column, -w->sum[*column]));
    if (is_long) {
        step->fate = PROJECTED;
        e->long_step[e->long_rows.rows] = k;
        TRY(append(&w->long_rows, w->pool, step->pivot, 1));
        end_row(&w->long_rows);
    }
    clear(w);
    end_row(&w->t);
    return SAAMG_OK;
}

/* ---- The whole ---- */

/* Projection is quick for a few rows. Where there are many, as a bolted joint's couplings make, the
 * shortest are eliminated for as long as the budget lasts. */
static double choose_longest(const Echelon *e, double budget)
{
    for (int doublings = 0;; doublings++) {
        int32_t beyond = 0;
        double longest = ldexp(SHORT_ROW, doublings), fill = 0;
        for (int32_t k = 0; k < e->c.rows; k++) {
            double length = 0, bulk = 0;
            for (int64_t at = e->u.start[k];
                 e->step[k].fate == ELIMINATED && at < e->u.start[k + 1]; at++)
                length++, bulk += bulk_of(e->u.value[at]);
            beyond += bulk > longest;
            fill += length > SHORT_ROW && bulk <= 2 * longest ? length * length : 0;
        }
        if (beyond <= MOST_CORRECTED_ROWS || fill > budget)
            return longest;
    }
}

/* Rows that fix one unknown go first, and long ones last. */
static void order_rows(Work *w)
{
    Echelon *e = w->e;
    Step *step = e->step;
    for (int pass = 0; pass < 3; pass++)
        for (int32_t i = 0; i < e->c.rows; i++) {
            int64_t length = 0;
            for (int64_t k = e->c.start[i]; k < e->c.start[i + 1]; k++) {
                length += e->role[e->c.column[k]] < HELD;
                w->uses[e->c.column[k]] += pass == 0;
            }
            if (pass == (length > 1) + (length > SHORT_ROW))
                *step++ = (Step){i};
        }
}

static int start_work(Work *w, Pool *scratch)
{
    Echelon *e = w->e;
    int32_t rows = e->c.rows, columns = e->c.columns;
    TRY(NEW(w->pool, e->step, rows));
    TRY(NEW(w->pool, e->step_of, columns));
    TRY(NEW(w->pool, e->long_step, rows));
    TRY(start_rows(&w->l, &e->l, w->pool, rows, rows));
    TRY(start_rows(&w->u, &e->u, w->pool, rows, columns));
    TRY(start_rows(&w->t, &e->t, w->pool, rows, columns));
    TRY(start_rows(&w->long_rows, &e->long_rows, w->pool, rows, columns));
    TRY(NEW_ZEROED(scratch, w->sum, columns));
    TRY(NEW_ZEROED(scratch, w->size, columns));
    TRY(NEW_ZEROED(scratch, w->uses, columns));
    TRY(NEW(scratch, w->list, columns));
    TRY(NEW(scratch, w->heap, rows));
    TRY(NEW_ZEROED(scratch, w->largest, rows));
    TRY(NEW(scratch, w->is_loaded, columns));
    for (int32_t column = 0; column < columns; column++) {
        e->step_of[column] = -1;
        w->is_loaded[column] = e->role[column] != LIMP;
    }
    return SAAMG_OK;
}

int echelon_create(Echelon *e, Pool *pool, double budget)
{
    SCOPED Pool scratch = {pool->env};
    Work w = {e, pool};
    int64_t most = (int64_t)fmin(budget + MOST_FILL * (double)bsr_blocks(&e->c), MAX_LOCAL);
    e->fills_in = true;
    e->dependent_row = -1;
    TRY(start_work(&w, &scratch));
    order_rows(&w);
    for (int32_t k = 0; k < e->c.rows; k++) {
        TRY(take_step(&w, k));
        if (bsr_blocks(&e->l) + bsr_blocks(&e->u) > most)
            return SAAMG_OK;
    }
    w.longest = choose_longest(e, budget);
    for (int32_t k = e->c.rows - 1; k >= 0; k--) {
        TRY(substitute(&w, k));
        if (bsr_blocks(&e->long_rows) > most)
            return SAAMG_OK;
    }
    int32_t dependent;
    TRY(skyline_of_gram(&e->gram, pool, &e->long_rows, MIN(most, MAX_LOCAL / 8), &dependent));
    e->fills_in = !e->gram.value;
    e->dependent_row = dependent < 0 ? -1 : e->step[e->long_step[dependent]].row;
    return SAAMG_OK;
}
