/* Left-looking: a panel takes the updates of the earlier ones that have rows in its columns, and is
 * then factored. Each finished panel waits in the queue of the next one that it will update. */
#include "direct/factor.h"

#include "base/subnormals.h"

#include <string.h>

enum { NONE = -1 };

/* The motions of doubtful pivots may together read the factor this many times, and this many
 * entries more. Pivots below DIRE_PIVOT times their reference may use as much again. */
#define ALLOWED_PASSES 20
#define ALLOWED_ENTRIES 5e7
#define DIRE_PIVOT 1e-8

typedef struct Updates {
    const double *reference;
    int32_t *queue, *next; /* [supernodes] the first that waits for each, and the one behind each */
    int32_t *done;         /* [supernodes] the blocks of rows that have been used as columns */
    int32_t *slot;         /* [steps] where each is among the present panel's blocks of rows */
    int32_t *place;        /* [tallest] for the kernel */
    double entries_read;   /* by mode_size */
} Updates;

static Panel panel_of(const Factor *f, int32_t s)
{
    const Supernodes *pattern = f->pattern;
    const int64_t *start = pattern->rows.start;
    int b = pattern->elimination.block;
    return (Panel){f->value + pattern->offset[s], (start[s + 1] - start[s]) * b,
                   (pattern->begin[s + 1] - pattern->begin[s]) * b,
                   pattern->rows.column + start[s]};
}

int factor_create(Factor *f, Pool *pool, const Supernodes *pattern, Isa isa)
{
    const Elimination *e = &pattern->elimination;
    *f = (Factor){pattern, ISA_PICK(panel_kernels, isa), .pivots.indefinite_at = NONE};
    TRY(NEW_ZEROED(pool, f->value, pattern->offset[pattern->count] + PANEL_SLACK));
    TRY(NEW_ZEROED(pool, f->ordered, (int64_t)e->nodes * e->block));
    return NEW(pool, f->work, pattern->tallest);
}

void factor_set_block(Factor *f, Coupling at, const double *block)
{
    const Elimination *e = &f->pattern->elimination;
    int b = e->block;
    int32_t i = e->step[at.row], j = e->step[at.column];
    Panel panel = panel_of(f, f->pattern->of[MIN(i, j)]);
    int64_t row = column_search(panel.row, 0, (int32_t)panel.height / b, MAX(i, j));
    double *corner = panel.value + ((MIN(i, j) - panel.row[0]) * panel.height + row) * b;
    int64_t row_step = i < j ? panel.height : 1, column_step = i < j ? 1 : panel.height;
    for (int p = 0; p < b; p++)
        for (int q = 0; q < b; q++)
            corner[p * row_step + q * column_step] = block[p * b + q];
}

/* The first step below any of supernode s. */
static int32_t subtree_begin(const Supernodes *pattern, int32_t s)
{
    return pattern->elimination.first[pattern->begin[s + 1] - 1];
}

/* Back-substitutes in f->ordered from the first `columns` of supernode s down through its subtree.
 */
static void substitute_below(const Factor *f, int32_t s, int columns)
{
    const Supernodes *pattern = f->pattern;
    for (int32_t below = s; below >= pattern->of[subtree_begin(pattern, s)]; below--) {
        Panel panel = panel_of(f, below);
        panel.width = below == s ? columns : panel.width;
        f->kernels->backward(&panel, pattern->elimination.block, f->ordered, f->work);
    }
}

/* The unknown of A that is k-th in the order. */
static int32_t unknown_at(const Elimination *e, int32_t k)
{
    return e->order[k / e->block] * e->block + k % e->block;
}

/* Σ reference z², for the motion z whose energy is the pivot of column j of supernode s: that
 * unknown moves by one, the later ones are fixed, and the earlier ones follow freely. Once the
 * allowance is spent, they are taken to move as far as it does. */
static double mode_size(const Factor *f, Updates *updates, int32_t s, int j, double pivot)
{
    const Supernodes *pattern = f->pattern;
    const Elimination *e = &pattern->elimination;
    int32_t first = subtree_begin(pattern, s), last = pattern->begin[s] * e->block + j;
    double reference = updates->reference[unknown_at(e, last)], size = 0;
    double allowance = ALLOWED_ENTRIES + ALLOWED_PASSES * e->entries;
    if (updates->entries_read > (pivot < DIRE_PIVOT * reference ? 2 : 1) * allowance)
        return reference * (last + 1 - first * e->block);
    updates->entries_read += (double)(pattern->offset[s + 1] - pattern->offset[pattern->of[first]]);
    f->ordered[last] = 1;
    substitute_below(f, s, j);
    for (int32_t k = first * e->block; k <= last; k++) {
        size += updates->reference[unknown_at(e, k)] * f->ordered[k] * f->ordered[k];
        f->ordered[k] = 0;
    }
    return size;
}

/* The pivot itself, or the shift that takes its place. */
static double judge_pivot(Factor *f, Updates *updates, int32_t s, int j, double pivot)
{
    const Elimination *e = &f->pattern->elimination;
    int32_t unknown = unknown_at(e, f->pattern->begin[s] * e->block + j);
    double reference = updates->reference[unknown];
    if (pivot > SAFE_PIVOT * reference)
        return pivot;
    /* No motion is smaller than the reference of its own unknown, and that may settle it. */
    bool is_settled = (pivot <= FREE_ENERGY * reference && pivot >= -NEGATIVE_ENERGY * reference) ||
                      f->pivots.indefinite_at != NONE;
    double size = is_settled ? reference : mode_size(f, updates, s, j, pivot);
    if (pivot > FREE_ENERGY * size)
        return pivot;
    f->pivots.free_modes += reference > 0;
    if (pivot < -NEGATIVE_ENERGY * size && f->pivots.indefinite_at == NONE)
        f->pivots.indefinite_at = unknown;
    return reference > 0 ? reference : 1;
}

/* Queues supernode s, whose first `done` blocks of rows are used up, unless those are all. */
static void enqueue(const Supernodes *pattern, Updates *updates, int32_t s, int32_t done)
{
    int64_t at = pattern->rows.start[s] + done;
    if (at == pattern->rows.start[s + 1])
        return;
    int32_t target = pattern->of[pattern->rows.column[at]];
    updates->done[s] = done;
    updates->next[s] = updates->queue[target];
    updates->queue[target] = s;
}

static void take_updates(const Factor *f, Updates *updates, int32_t s)
{
    const Supernodes *pattern = f->pattern;
    int b = pattern->elimination.block;
    Panel target = panel_of(f, s);
    for (int32_t k = 0; k * b < target.height; k++)
        updates->slot[target.row[k]] = k;
    while (updates->queue[s] != NONE) {
        int32_t earlier = updates->queue[s], top = updates->done[earlier], inside = 0;
        int32_t *place = updates->place;
        Panel source = panel_of(f, earlier);
        for (int32_t k = top; k * b < source.height; k++) {
            inside += source.row[k] < pattern->begin[s + 1];
            for (int c = 0; c < b; c++)
                *place++ = updates->slot[source.row[k]] * b + c;
        }
        f->kernels->subtract(&source, (int64_t)top * b, inside * b, updates->place, &target);
        updates->queue[s] = updates->next[earlier];
        enqueue(pattern, updates, earlier, top + inside);
    }
}

/* Left-looking again, by strips of columns, so that the tiled kernel does nearly all the work. */
static void factor_panel(Factor *f, Updates *updates, int32_t s)
{
    Panel panel = panel_of(f, s), finished = panel;
    for (int32_t i = 0; i < panel.height; i++)
        updates->place[i] = i;
    for (int begin = 0; begin < panel.width; begin += TILE_WIDTH) {
        int end = MIN(begin + TILE_WIDTH, panel.width);
        finished.width = begin;
        if (begin > 0)
            f->kernels->subtract(&finished, begin, end - begin, updates->place + begin, &panel);
        for (int j = begin; j < end; j++) {
            double pivot = judge_pivot(f, updates, s, j, panel.value[j * panel.height + j]);
            f->kernels->eliminate(&panel, j, end, pivot);
        }
    }
}

int factor_compute(Factor *f, Env *env, const double *reference)
{
    SCOPED Pool scratch = {env};
    const Supernodes *pattern = f->pattern;
    Updates updates = {reference};
    TRY(NEW(&scratch, updates.queue, pattern->count));
    TRY(NEW(&scratch, updates.next, pattern->count));
    TRY(NEW(&scratch, updates.done, pattern->count));
    TRY(NEW(&scratch, updates.slot, pattern->elimination.nodes));
    TRY(NEW(&scratch, updates.place, pattern->tallest));
    memset(updates.queue, NONE, (size_t)pattern->count * sizeof *updates.queue);
    unsigned mode = subnormals_flush();
    for (int32_t s = 0; s < pattern->count; s++) {
        take_updates(f, &updates, s);
        factor_panel(f, &updates, s);
        enqueue(pattern, &updates, s, pattern->begin[s + 1] - pattern->begin[s]);
    }
    subnormals_restore(mode);
    return SAAMG_OK;
}

void factor_solve(const Factor *f, double *x)
{
    const Elimination *e = &f->pattern->elimination;
    int b = e->block;
    for (int64_t k = 0; k < e->nodes; k++)
        for (int c = 0; c < b; c++)
            f->ordered[k * b + c] = x[e->order[k] * b + c];
    for (int32_t s = 0; s < f->pattern->count; s++) {
        Panel panel = panel_of(f, s);
        f->kernels->forward(&panel, b, f->ordered, f->work);
    }
    for (int32_t s = f->pattern->count - 1; s >= 0; s--) {
        Panel panel = panel_of(f, s);
        f->kernels->backward(&panel, b, f->ordered, f->work);
    }
    for (int64_t k = 0; k < e->nodes; k++)
        for (int c = 0; c < b; c++)
            x[e->order[k] * b + c] = f->ordered[k * b + c];
}

/* A row of L⁻¹ has the nodes of its step's subtree. */
static int inverse_pattern(Bsr *w, Pool *pool, const Elimination *e)
{
    *w = (Bsr){e->nodes, e->nodes, e->block, e->block};
    TRY(NEW_ZEROED(pool, w->start, e->nodes + 1));
    for (int32_t k = 0; k < e->nodes; k++)
        w->start[k + 1] = k + 1 - e->first[k];
    TRY(NEW(pool, w->column, offsets_for_filling(w->start, e->nodes)));
    for (int32_t node = 0; node < e->nodes; node++)
        for (int32_t k = e->step[node]; k != NONE; k = e->parent[k])
            w->column[w->start[k + 1]++] = node;
    return SAAMG_OK;
}

int factor_invert(const Factor *f, Bsr *w, Pool *pool, Pool *value_pool)
{
    const Elimination *e = &f->pattern->elimination;
    int b = e->block;
    size_t bytes = (size_t)b * sizeof(double);
    TRY(inverse_pattern(w, pool, e));
    TRY(values_create(&w->value, value_pool, bsr_blocks(w) * b * b));
    for (int32_t row = 0; row < e->nodes * b; row++) {
        int32_t k = row / b, s = f->pattern->of[k];
        memset(f->ordered, 0, (size_t)e->nodes * bytes);
        f->ordered[row] = 1;
        substitute_below(f, s, row + 1 - f->pattern->begin[s] * b);
        for (int64_t at = w->start[k]; at < w->start[k + 1]; at++)
            memcpy(w->value + (at * b + row % b) * b,
                   f->ordered + (int64_t)e->step[w->column[at]] * b, bytes);
    }
    return SAAMG_OK;
}
