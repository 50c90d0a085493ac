/* Left-looking: a slice of a panel takes the matrix's entries and the updates of all earlier panels
 * that have rows in its columns. The first slice then factors the top, and each divides by that. */
#include "direct/factor.h"

#include "base/idmap.h"
#include "base/subnormals.h"
#include "direct/pivot_kernels.h"

#include <math.h>
#include <string.h>

enum { NONE = -1 };

/* A panel's stage is this once its top is factored, and rises with each slice that is finished. */
enum { HAS_TOP = 1 };

/* A factor in floats misses the energy of a mode z by some 1e-8 times Σ reference z². The softest
 * modes come last. Those before the last supernode are held at its nodes, and are mostly stiffer by
 * the second factor, so they give an early warning. */
#define FLOAT_ENERGY 2e-7
#define HELD_STIFFER 100

typedef struct Job {
    Factor *f;
    const Entries *a;
    const PivotKernels *pivoting;
    bool must_persist, admits_negative;
    double least_pivot;
    double *probe; /* [unknowns][SOLVE_WIDTH] in the order of elimination, if A is definite */
    atomic_bool needs_double;
    struct Hand *hand; /* [threads] */
} Job;

/* One thread's part. */
typedef struct Hand {
    _Alignas(CACHE_LINE) Job *job;
    const Panel *panel;
    int32_t top, bottom; /* the slice */
    int32_t *slot;       /* [steps] where each is among the panel's rows */
    int32_t *place;      /* [unknowns down the tallest panel] */
    char *work;

    int32_t free_modes, negative, perturbed;
    int32_t indefinite_at; /* in the order of elimination */
} Hand;

/* ---- Entries and updates ---- */

static void take_entries(const Hand *hand, int side)
{
    const Factor *f = hand->job->f;
    const Entries *a = hand->job->a;
    const Supernodes *s = f->pattern;
    const Panel *panel = hand->panel;
    const int64_t *start = s->couplings.start + (panel - s->panel);
    int b = s->block;
    size_t size = real_size(f->precision);
    Rows slice = factor_rows(f, side, panel, hand->top, hand->bottom);
    memset(slice.value, 0, (size_t)slice.count * (size_t)slice.width * size);
    for (int64_t at = start[0]; at < start[1]; at++) {
        int64_t k = s->couplings.column[at];
        int32_t i = s->step[a->coupling[k].row], j = s->step[a->coupling[k].column];
        int32_t row = hand->slot[MAX(i, j)], column = MIN(i, j) - panel->begin;
        if (row < hand->top || row >= hand->bottom)
            continue;
        bool is_in_top = row < panel->width, is_mirrored = i != j && is_in_top == (i > j);
        char *corner = factor_rows(f, side, panel, is_in_top ? column : row, 0).value;
        f->kernels->set_block(
            b, a->blocks[side != is_mirrored] + k * b * b, is_mirrored ? 1 : b, is_mirrored ? b : 1,
            corner + (size_t)(is_in_top ? row : column) * (size_t)b * size, slice.width);
    }
}

/* The first of a source's rows from `top` on that is not above row `slot` of the present panel. */
static int32_t source_row(const Hand *hand, const Panel *source, int32_t top, int32_t slot)
{
    const Supernodes *s = hand->job->f->pattern;
    const int32_t *row = panel_rows(s, source);
    if (slot == hand->panel->height)
        return source->height;
    int32_t step = panel_rows(s, hand->panel)[slot];
    return row[top] >= step ? top : (int32_t)column_search(row, top, source->height, step - 1) + 1;
}

static Rows placed_rows(const Hand *hand, const Panel *source, int32_t top, int32_t bottom,
                        int32_t *place)
{
    const Supernodes *s = hand->job->f->pattern;
    const int32_t *row = panel_rows(s, source);
    Rows rows = factor_rows(hand->job->f, 0, source, top, bottom);
    rows.place = place;
    for (int32_t k = top, b = s->block; k < bottom; k++)
        for (int c = 0, first = hand->slot[row[k]] * b; c < b; c++)
            *place++ = first + c;
    return rows;
}

static void take_update(const Hand *hand, const PanelUpdate *update)
{
    const Job *job = hand->job;
    const Factor *f = job->f;
    const Panel *source = &f->pattern->panel[update->source], *panel = hand->panel;
    int b = f->pattern->block;
    int32_t top = source_row(hand, source, update->top, hand->top);
    int32_t bottom = source_row(hand, source, update->top, hand->bottom), in_top[WIDEST_PANEL];
    if (top == bottom)
        return;
    Rows rows = placed_rows(hand, source, top, bottom, hand->place);
    Rows columns = placed_rows(hand, source, update->top, update->bottom, in_top);
    schedule_await(&f->schedule, update->source, HAS_TOP + panel_slices(source, b));
    if (job->needs_double)
        return;
    for (int side = 0; side < factor_sides(f->kind); side++) {
        rows.value = factor_rows(f, side, source, top, bottom).value;
        columns.value = factor_rows(f, !side, source, update->top, update->bottom).value;
        f->kernels->subtract(&rows, factor_part(f, f->d, source), &columns, top_of(f, side, panel),
                             panel->width * b, hand->work);
    }
    if (job->probe && hand->top == 0)
        f->kernels->forward(&columns, SOLVE_WIDTH,
                            job->probe + (int64_t)source->begin * b * SOLVE_WIDTH,
                            job->probe + (int64_t)panel->begin * b * SOLVE_WIDTH);
}

/* ---- Pivots ---- */

/* Σ reference z², for the motion z whose energy is pivot k: that unknown moves by one, the later
 * ones are fixed, and the earlier ones follow freely. As z is row k of L⁻¹, the sum is the variance
 * of entry k of L⁻¹ g, for random loads g whose variances are the references. The probes are such
 * loads, on their way through the factor. */
static double mode_size(double *probe, int32_t unknown, double reference)
{
    double sum = 0, amplitude = sqrt(3 * reference);
    for (int c = 0; c < SOLVE_WIDTH; c++) {
        sum += probe[c] * probe[c];
        probe[c] += amplitude * random_unit((uint64_t)unknown * SOLVE_WIDTH + (uint64_t)c + 1);
    }
    return reference + sum / SOLVE_WIDTH;
}

static double float_energy(const Hand *hand)
{
    bool is_last = hand->panel->begin + hand->panel->height == hand->job->f->pattern->nodes;
    return is_last || hand->job->must_persist ? FLOAT_ENERGY : HELD_STIFFER * FLOAT_ENERGY;
}

/* The pivot itself, or the shift that takes its place. */
static double regularise(Hand *hand, int32_t k, double pivot)
{
    Job *job = hand->job;
    int32_t unknown = unknown_at(job->f->pattern, k);
    double reference = job->a->reference[unknown];
    double size = mode_size(job->probe + (int64_t)k * SOLVE_WIDTH, unknown, reference);
    if (job->f->precision == SINGLE && !(pivot >= float_energy(hand) * size))
        job->needs_double = true;
    if (pivot > SAFE_PIVOT * reference || pivot > FREE_ENERGY * size)
        return pivot;
    if (job->admits_negative && pivot < -FREE_ENERGY * size) {
        hand->indefinite_at = MIN(hand->indefinite_at, k);
        return pivot;
    }
    hand->free_modes += reference > 0;
    if (pivot < -NEGATIVE_ENERGY * size)
        hand->indefinite_at = MIN(hand->indefinite_at, k);
    return reference > 0 ? reference : 1;
}

static double judge_pivot(void *data, int column, double pivot)
{
    Hand *hand = data;
    const Factor *f = hand->job->f;
    int32_t k = hand->panel->begin * f->pattern->block + column;
    f->d.diagonal[k] = regularise(hand, k, pivot);
    f->inverse.diagonal[k] = 1 / f->d.diagonal[k];
    return f->d.diagonal[k];
}

static void factor_top(Hand *hand)
{
    const Job *job = hand->job;
    const Factor *f = job->f;
    const Panel *panel = hand->panel;
    int32_t width = panel->width * f->pattern->block, first = panel->begin * f->pattern->block;
    if (f->kind == SAAMG_DEFINITE) {
        f->kernels->factor_top(top_of(f, 0, panel), width, judge_pivot, hand,
                               job->probe + (int64_t)first * SOLVE_WIDTH, hand->work);
        return;
    }
    PivotedTop top = {width,
                      {top_of(f, 0, panel), top_of(f, 1, panel)},
                      {f->order[0] + first, f->order[1] + first},
                      factor_part(f, f->d, panel),
                      factor_part(f, f->inverse, panel),
                      job->least_pivot};
    (f->kind == SAAMG_GENERAL ? job->pivoting->general : job->pivoting->symmetric)(&top,
                                                                                   hand->work);
    hand->negative += top.negative;
    hand->perturbed += top.perturbed;
}

/* ---- Tasks ---- */

static void divide(const Hand *hand, int side)
{
    const Factor *f = hand->job->f;
    const Panel *panel = hand->panel;
    Rows below = factor_rows(f, side, panel, MAX(hand->top, panel->width), hand->bottom);
    const int32_t *order =
        f->order[side] ? f->order[side] + panel->begin * f->pattern->block : NULL;
    if (below.count > 0)
        f->kernels->divide(&below, order, top_of(f, side, panel), factor_part(f, f->inverse, panel),
                           hand->work);
}

/* Once floats have failed, a slice only reports its stages, for whoever waits. */
static void factor_slice(Hand *hand, int32_t p, int32_t slice)
{
    const Job *job = hand->job;
    const Factor *f = job->f;
    const Supernodes *s = f->pattern;
    hand->top = slice_top(hand->panel, s->block, slice);
    hand->bottom = slice_top(hand->panel, s->block, slice + 1);
    for (int side = 0; side < factor_sides(f->kind) && !job->needs_double; side++)
        take_entries(hand, side);
    if (job->probe && slice == 0)
        memset(job->probe + (int64_t)hand->panel->begin * s->block * SOLVE_WIDTH, 0,
               (size_t)(hand->panel->width * s->block) * SOLVE_WIDTH * sizeof *job->probe);
    for (int64_t at = s->updates[p]; at < s->updates[p + 1] && !job->needs_double; at++)
        take_update(hand, &s->update[at]);
    if (slice == 0 && !job->needs_double)
        factor_top(hand);
    if (slice == 0)
        schedule_advance(&f->schedule, p);
    schedule_await(&f->schedule, p, HAS_TOP);
    for (int side = 0; side < factor_sides(f->kind) && !job->needs_double; side++)
        divide(hand, side);
    schedule_advance(&f->schedule, p);
}

static void factor_panel(Hand *hand, int32_t p, int32_t only_slice)
{
    const Supernodes *s = hand->job->f->pattern;
    const Panel *panel = hand->panel = &s->panel[p];
    for (int32_t k = 0; k < panel->height; k++)
        hand->slot[panel_rows(s, panel)[k]] = k;
    for (int32_t slice = 0; slice < panel_slices(panel, s->block); slice++)
        if (only_slice == slice || only_slice == ALL_SLICES)
            factor_slice(hand, p, slice);
}

static void take_tasks(int thread, void *data)
{
    Job *job = data;
    const Schedule *schedule = &job->f->schedule;
    unsigned mode = subnormals_flush();
    for (int32_t t; (t = schedule_take(schedule)) < schedule->tasks;)
        for (int32_t p = schedule->task[t].first; p < schedule->task[t].end; p++)
            factor_panel(&job->hand[thread], p, schedule->task[t].slice);
    subnormals_restore(mode);
}

/* ---- Memory ---- */

static int create_tridiagonal(Tridiagonal *t, Pool *pool, saamg_kind kind, int64_t unknowns)
{
    TRY(NEW(pool, t->diagonal, unknowns));
    return kind == SAAMG_INDEFINITE ? NEW(pool, t->beside, unknowns) : SAAMG_OK;
}

/* Nothing is touched here, so each page lands near the thread that fills it. */
static int create_arrays(Factor *f, Pool *pool)
{
    const Supernodes *s = f->pattern;
    int64_t unknowns = (int64_t)s->nodes * s->block;
    int sides = factor_sides(f->kind);
    for (int side = 0; side < sides; side++) {
        TRY(NEW(pool, f->value[side], s->values * (int64_t)real_size(f->precision)));
        if (f->kind != SAAMG_DEFINITE)
            TRY(NEW(pool, f->order[side], unknowns));
    }
    f->value[1] = f->value[sides - 1];
    f->order[1] = f->order[sides - 1];
    TRY(create_tridiagonal(&f->d, pool, f->kind, unknowns));
    return create_tridiagonal(&f->inverse, pool, f->kind, unknowns);
}

static int create_hands(Job *job, Pool *pool)
{
    const Supernodes *s = job->f->pattern;
    int threads = job->f->schedule.threads;
    if (job->f->kind == SAAMG_DEFINITE)
        TRY(NEW(pool, job->probe, (int64_t)s->nodes * s->block * SOLVE_WIDTH));
    TRY(NEW(pool, job->hand, threads));
    for (Hand *hand = job->hand; hand < job->hand + threads; hand++) {
        *hand = (Hand){job, .indefinite_at = INT32_MAX};
        TRY(NEW(pool, hand->slot, s->nodes));
        TRY(NEW(pool, hand->place, (int64_t)s->tallest * s->block));
        TRY(NEW(pool, hand->work, s->nodes ? KERNEL_WORK_BYTES : 0));
    }
    return SAAMG_OK;
}

double factor_bytes(const Supernodes *s, saamg_kind kind, Precision precision, int threads)
{
    size_t an_unknown = kind == SAAMG_DEFINITE     ? (2 + SOLVE_WIDTH) * sizeof(double)
                        : kind == SAAMG_INDEFINITE ? 4 * sizeof(double) + sizeof(int32_t)
                                                   : 2 * sizeof(double) + 2 * sizeof(int32_t);
    double a_thread = (double)(sizeof(Hand) + KERNEL_WORK_BYTES) +
                      (s->nodes + (double)s->tallest * s->block) * sizeof(int32_t);
    return (double)s->values * factor_sides(kind) * (double)real_size(precision) +
           (double)s->nodes * s->block * (double)an_unknown + (double)schedule_bytes(s) +
           a_thread * threads;
}

static void sum_up(Factor *f, const Job *job)
{
    int32_t first = INT32_MAX;
    for (const Hand *hand = job->hand; hand < job->hand + f->schedule.threads; hand++) {
        f->pivots.free_modes += hand->free_modes;
        f->negative += hand->negative;
        f->perturbed += hand->perturbed;
        first = MIN(first, hand->indefinite_at);
    }
    f->pivots.indefinite_at = first == INT32_MAX ? NONE : unknown_at(f->pattern, first);
    f->needs_double = job->needs_double;
}

static void make_positive(const Factor *f)
{
    for (int64_t k = 0; k < (int64_t)f->pattern->nodes * f->pattern->block; k++) {
        f->d.diagonal[k] = fabs(f->d.diagonal[k]);
        f->inverse.diagonal[k] = fabs(f->inverse.diagonal[k]);
    }
}

int factor_create(Factor *f, Pool *pool, const Supernodes *pattern, const Entries *a,
                  FactorSettings settings)
{
    SCOPED Pool scratch = {pool->env};
    *f = (Factor){pattern, a->kind, settings.precision,
                  settings.precision == DOUBLE ? ISA_PICK(double_factor_kernels, settings.isa)
                                               : ISA_PICK(single_factor_kernels, settings.isa)};
    Job job = {f,
               a,
               ISA_PICK(pivot_kernels, settings.isa),
               settings.must_persist,
               settings.admits_negative,
               settings.least_pivot};
    TRY(schedule_create(&f->schedule, pool, pattern, settings.comm));
    TRY(create_arrays(f, pool));
    TRY(create_hands(&job, &scratch));
    if (settings.comm)
        TRY(comm_agree(settings.comm));
    schedule_run(&f->schedule, take_tasks, &job);
    sum_up(f, &job);
    if (f->pivots.indefinite_at >= 0 && !f->needs_double && !settings.keeps_signs)
        make_positive(f);
    return SAAMG_OK;
}
