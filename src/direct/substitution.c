/* Both ways, a panel gathers what it needs from others and writes only its own unknowns. So threads
 * share a solve as they shared the factorisation: up the tasks, and down again. */
#include "direct/substitution.h"

#include "base/subnormals.h"

#include <math.h>
#include <string.h>

enum { NONE = -1 };

/* A panel's stages. */
enum { WENT_FORWARD = 1, WENT_BACKWARD };

typedef struct Solve {
    const Factor *f;
    int columns;
    double *x;
    double *ordered; /* by the order of elimination */
} Solve;

static double *part_of(const Solve *solve, const Panel *panel)
{
    return solve->ordered + (int64_t)panel->begin * solve->f->pattern->block * solve->columns;
}

/* Rows that are all columns of one panel, placed in the ordered vector. */
static Rows placed_rows(const Factor *f, int side, const Panel *panel, int32_t top, int32_t bottom,
                        int32_t place[WIDEST_PANEL])
{
    const int32_t *row = panel_rows(f->pattern, panel);
    Rows rows = factor_rows(f, side, panel, top, bottom);
    rows.place = place;
    for (int32_t k = top, b = f->pattern->block; k < bottom; k++)
        for (int c = 0; c < b; c++)
            *place++ = row[k] * b + c;
    return rows;
}

/* Takes a panel's part of the vector into the order of a side's pivots, or back. */
static void permute(const Solve *solve, const Panel *panel, int side, bool is_back)
{
    const Factor *f = solve->f;
    if (!f->order[side])
        return;
    const int32_t *order = f->order[side] + panel->begin * f->pattern->block;
    int n = solve->columns, width = panel->width * f->pattern->block;
    double *y = part_of(solve, panel), before[WIDEST_PANEL * SOLVE_WIDTH];
    memcpy(before, y, (size_t)(width * n) * sizeof *y);
    for (int k = 0; k < width; k++)
        for (int c = 0; c < n; c++)
            y[(is_back ? order[k] : k) * n + c] = before[(is_back ? k : order[k]) * n + c];
}

static void divide_by_d(const Solve *solve, const Panel *panel)
{
    Tridiagonal inverse = factor_part(solve->f, solve->f->inverse, panel);
    int n = solve->columns, width = panel->width * solve->f->pattern->block;
    double *y = part_of(solve, panel);
    for (int k = 0; k < width; k++) {
        bool is_pair = inverse.beside && inverse.beside[k] != 0;
        for (double *first = y + k * n; first < y + (k + 1) * n; first++) {
            double own = *first;
            *first *= inverse.diagonal[k];
            if (is_pair) {
                *first += inverse.beside[k] * first[n];
                first[n] = inverse.beside[k] * own + inverse.diagonal[k + 1] * first[n];
            }
        }
        k += is_pair;
    }
}

/* Copies a panel's unknowns from x, or back. */
static void exchange(const Solve *solve, const Panel *panel, bool is_back)
{
    const Supernodes *s = solve->f->pattern;
    int64_t length = (int64_t)s->block * solve->columns;
    for (int32_t k = panel->begin; k < panel->begin + panel->width; k++) {
        double *own = solve->ordered + k * length, *callers = solve->x + s->order[k] * length;
        memcpy(is_back ? callers : own, is_back ? own : callers, (size_t)length * sizeof *own);
    }
}

static void go_forward(const Solve *solve, int32_t p)
{
    const Factor *f = solve->f;
    const Supernodes *s = f->pattern;
    const Panel *panel = &s->panel[p];
    int32_t place[WIDEST_PANEL];
    exchange(solve, panel, false);
    for (const PanelUpdate *u = s->update + s->updates[p]; u < s->update + s->updates[p + 1]; u++) {
        const Panel *source = &s->panel[u->source];
        Rows l = placed_rows(f, 0, source, u->top, u->bottom, place);
        schedule_await(&f->schedule, u->source, WENT_FORWARD);
        f->kernels->forward(&l, solve->columns, part_of(solve, source), solve->ordered);
    }
    permute(solve, panel, 1, false);
    f->kernels->forward_top(top_of(f, 1, panel), panel->width * s->block, solve->columns,
                            part_of(solve, panel));
    schedule_advance(&f->schedule, p);
}

/* The panel's part of y = U⁻¹ y. If the solve is `shared`, it waits for each later panel in turn.
 */
static void substitute_back(const Solve *solve, const Panel *panel, bool is_shared)
{
    const Factor *f = solve->f;
    const Supernodes *s = f->pattern;
    const int32_t *row = panel_rows(s, panel);
    int32_t place[WIDEST_PANEL];
    for (int32_t bottom = panel->height, top = bottom; bottom > panel->width; bottom = top) {
        int32_t later = s->panel_of[row[bottom - 1]];
        while (row[top - 1] >= s->panel[later].begin)
            top--;
        Rows u = placed_rows(f, 1, panel, top, bottom, place);
        if (is_shared)
            schedule_await(&f->schedule, later, WENT_BACKWARD);
        f->kernels->backward(&u, solve->columns, solve->ordered, part_of(solve, panel));
    }
    f->kernels->backward_top(top_of(f, 0, panel), panel->width * s->block, solve->columns,
                             part_of(solve, panel));
}

/* All that read its part on the way forward have done so once its last row's panel has come back.
 */
static void go_backward(const Solve *solve, int32_t p)
{
    const Factor *f = solve->f;
    const Panel *panel = &f->pattern->panel[p];
    int32_t last = f->pattern->panel_of[panel_rows(f->pattern, panel)[panel->height - 1]];
    schedule_await(&f->schedule, last, last == p ? WENT_FORWARD : WENT_BACKWARD);
    divide_by_d(solve, panel);
    substitute_back(solve, panel, true);
    permute(solve, panel, 0, true);
    schedule_advance(&f->schedule, p);
    exchange(solve, panel, true);
}

static void take_tasks(int thread, void *data)
{
    const Solve *solve = data;
    const Schedule *schedule = &solve->f->schedule;
    unsigned mode = subnormals_flush();
    (void)thread;
    for (int32_t t; (t = schedule_take(schedule)) < 2 * schedule->tasks;) {
        bool is_back = t >= schedule->tasks;
        PanelTask task = schedule->task[is_back ? 2 * schedule->tasks - 1 - t : t];
        for (int32_t k = 0; task.slice <= 0 && k < task.end - task.first; k++)
            is_back ? go_backward(solve, task.end - 1 - k) : go_forward(solve, task.first + k);
    }
    subnormals_restore(mode);
}

void factor_solve(const Factor *f, int columns, double *x, double *work)
{
    schedule_run(&f->schedule, take_tasks, &(Solve){f, columns, x, work});
}

/* ---- The inverse ---- */

/* A row of L⁻¹ has the steps up to its own in its panel's subtree. */
static int inverse_pattern(Bsr *w, Pool *pool, const Supernodes *s)
{
    *w = (Bsr){s->nodes, s->nodes, s->block, s->block};
    TRY(NEW_ZEROED(pool, w->start, s->nodes + 1));
    for (int pass = 0; pass < 2; pass++) {
        if (pass > 0)
            TRY(NEW(pool, w->column, offsets_for_filling(w->start, s->nodes)));
        for (int32_t node = 0; node < s->nodes; node++)
            for (int32_t own = s->step[node], p = s->panel_of[own]; p != NONE;
                 p = s->panel[p].parent)
                for (int32_t k = MAX(own, s->panel[p].begin);
                     k < s->panel[p].begin + s->panel[p].width; k++, w->start[k]++)
                    if (pass > 0)
                        w->column[w->start[k + 1]] = node;
    }
    return SAAMG_OK;
}

/* Fills the rows of W from `first` up to `end`, which are at most SOLVE_WIDTH. */
static void invert_rows(const Solve *solve, Bsr *w, int32_t first, int32_t end)
{
    const Factor *f = solve->f;
    const Supernodes *s = f->pattern;
    int b = s->block;
    memset(solve->ordered, 0, (size_t)s->nodes * (size_t)b * SOLVE_WIDTH * sizeof(double));
    for (int32_t row = first; row < end; row++)
        solve->ordered[(int64_t)row * SOLVE_WIDTH + row - first] =
            sqrt(fabs(f->inverse.diagonal[row]));
    for (int32_t p = s->panel_of[(end - 1) / b]; p >= 0; p--)
        substitute_back(solve, &s->panel[p], false);
    for (int32_t row = first; row < end; row++)
        for (int64_t at = w->start[row / b]; at < w->start[row / b + 1]; at++)
            for (int64_t c = 0, column = (int64_t)s->step[w->column[at]] * b; c < b; c++)
                w->value[(at * b + row % b) * b + c] =
                    solve->ordered[(column + c) * SOLVE_WIDTH + row - first];
}

int factor_invert(const Factor *f, Bsr *w, Pool *pool, Pool *value_pool)
{
    SCOPED Pool scratch = {pool->env};
    const Supernodes *s = f->pattern;
    int32_t unknowns = s->nodes * s->block;
    Solve solve = {f, SOLVE_WIDTH};
    TRY(inverse_pattern(w, pool, s));
    TRY(values_create(&w->value, value_pool, bsr_blocks(w) * s->block * s->block));
    TRY(NEW(&scratch, solve.ordered, (int64_t)unknowns * SOLVE_WIDTH));
    for (int32_t first = 0; first < unknowns; first += SOLVE_WIDTH)
        invert_rows(&solve, w, first, MIN(first + SOLVE_WIDTH, unknowns));
    return SAAMG_OK;
}
