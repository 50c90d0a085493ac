#include "backend/opencl/sell.h"

enum {
    LANES = 32,          /* a warp, whose reads coalesce */
    WINDOW = 256,        /* as in cl/layout.cl */
    FEWEST_STEPS = 2,    /* that a lane takes before its row gets a larger team */
    MOST_STEPS = 64,     /* so that no long row holds up its launch */
    LANES_A_UNIT = 4096, /* to keep a compute unit busy */
    PART_BYTES = 1 << 30
};

typedef struct Part {
    int32_t lanes;
    int64_t steps;
    cl_mem slices, rows, columns;
} Part;

typedef struct SellPattern {
    Pool pool;
    int references;
    int32_t low, high;
    bool has_teams;
    int64_t parts, capacity;
    Part *part;
} SellPattern;

static void drop_reference(void *object)
{
    SellPattern *pattern = *(SellPattern **)object;
    if (--pattern->references > 0)
        return;
    Pool pool = pattern->pool;
    pool_release(&pool);
}

static int take_reference(Sell *sell, Pool *pool, SellPattern *pattern)
{
    SellPattern **reference = pool_alloc_resource(pool, sizeof(SellPattern *), drop_reference);
    TRY(pool_status(reference));
    sell->pattern = *reference = pattern;
    pattern->references++;
    return SAAMG_OK;
}

static int start_pattern(Sell *sell, Pool *pool)
{
    SCOPED Pool own = {pool->env};
    SellPattern *pattern;
    TRY(NEW_ZEROED(&own, pattern, 1));
    TRY(take_reference(sell, pool, pattern));
    pattern->pool.env = pool->env;
    pool_absorb(&pattern->pool, &own);
    return SAAMG_OK;
}

/* ---- The layout ---- */

/* The chosen rows, sorted within their windows and cut into slices. */
typedef struct Draft {
    const Pattern *pattern;
    RowChoice choice;
    int32_t windows;
    int64_t most_steps;
    cl_mem length, order;
    cl_mem slice_start, step_start; /* [windows + 1] */
} Draft;

#define CHOSEN(d)                                                                                  \
    INTEGER((d)->choice.first), BUFFER((d)->choice.rows.at), INTEGER((d)->choice.low),             \
        INTEGER((d)->choice.high), ROWS_OF(*(d)->pattern)

static void cut_slices(Opencl *cl, const Draft *d, int32_t first, int32_t end, cl_mem slices)
{
    RUN(cl, PATTERNS, "cut_slices", end - first, INTEGER(first), INTEGER(d->choice.rows.count),
        INTEGER(d->most_steps), BUFFER(d->length), BUFFER(d->order), BUFFER(d->slice_start),
        BUFFER(d->step_start), BUFFER(slices));
}

static int draft_slices(Draft *d, bool *has_teams, Opencl *cl, Pool *pool)
{
    int32_t count = d->choice.rows.count;
    Totals blocks, unused;
    d->windows = (count + WINDOW - 1) / WINDOW;
    TRY(ints_create(&d->length, cl, pool, count));
    TRY(ints_create(&d->order, cl, pool, count + 1));
    TRY(ints_create(&d->slice_start, cl, pool, d->windows + 1));
    TRY(ints_create(&d->step_start, cl, pool, d->windows + 1));
    RUN(cl, PATTERNS, "measure_rows", count, CHOSEN(d), BUFFER(d->length));
    TRY(ints_scan(&blocks, cl, count, d->length, d->order));
    int64_t steps = blocks.sum / (cl->device->facts.compute_units * LANES_A_UNIT);
    d->most_steps = MIN(MAX(steps, FEWEST_STEPS), MOST_STEPS);
    *has_teams = blocks.largest > d->most_steps;
    RUN(cl, PATTERNS, "order_rows", count, BUFFER(d->length), BUFFER(d->order));
    cut_slices(cl, d, 0, d->windows, NULL);
    TRY(ints_scan(&unused, cl, d->windows, d->slice_start, d->slice_start));
    return ints_scan(&unused, cl, d->windows, d->step_start, d->step_start);
}

/* Takes the windows from *first on, until it has more than `full` steps and slices. */
static int create_part(Part *part, int32_t *first, Opencl *cl, Pool *pool, const Draft *d,
                       int64_t full)
{
    struct {
        cl_int end, slices, steps;
    } found = {0};
    RUN(cl, PATTERNS, "end_part", 1, INTEGER(*first), INTEGER(d->windows), INTEGER(full),
        BUFFER(d->slice_start), BUFFER(d->step_start), BUFFER(cl->result));
    queue_read(cl, cl->result, 0, sizeof found, &found);
    *part = (Part){found.slices * LANES, found.steps};
    TRY(buffer_create(&part->slices, cl, pool, found.slices, sizeof(cl_int4), NULL));
    TRY(ints_create(&part->rows, cl, pool, part->lanes));
    TRY(ints_create(&part->columns, cl, pool, part->steps * LANES));
    cut_slices(cl, d, *first, found.end, part->slices);
    RUN(cl, PATTERNS, "deal_lanes", part->lanes, BUFFER(part->slices),
        INTEGER(d->choice.rows.count), CHOSEN(d), BUFFER(d->order), BUFFER(part->rows),
        BUFFER(part->columns));
    *first = found.end;
    return queue_status(cl);
}

int sell_lay_out(Sell *layout, Opencl *cl, Pool *pool, const Pattern *pattern, RowChoice choice,
                 int area)
{
    SCOPED Pool scratch = {pool->env};
    Draft draft = {pattern, choice};
    *layout = (Sell){0};
    TRY(start_pattern(layout, pool));
    SellPattern *own = layout->pattern;
    own->low = choice.low;
    own->high = choice.high;
    if (choice.rows.count > 0)
        TRY(draft_slices(&draft, &own->has_teams, cl, &scratch));
    /* Half of the limit leaves room for the window that crosses it. */
    int64_t full = MIN(PART_BYTES, cl->device->facts.largest_buffer / 2) /
                   (LANES * area * (int64_t)sizeof(double));
    for (int32_t window = 0; window < draft.windows; own->parts++) {
        TRY(RESERVE(&own->pool, own->part, own->capacity, own->parts + 1));
        TRY(create_part(&own->part[own->parts], &window, cl, &own->pool, &draft, full));
    }
    return SAAMG_OK;
}

/* ---- Values ---- */

int sell_create(Sell *sell, Opencl *cl, Pool *pool, const Sell *layout, Variant variant,
                bool is_transposed)
{
    SellPattern *pattern = layout->pattern;
    *sell = (Sell){.is_transposed = is_transposed && variant.height != variant.width};
    TRY(device_program(cl->device, variant, &sell->program));
    TRY(take_reference(sell, pool, pattern));
    TRY(NEW(pool, sell->values, pattern->parts));
    for (int64_t k = 0; k < pattern->parts; k++)
        TRY(buffer_create(&sell->values[k], cl, pool,
                          pattern->part[k].steps * LANES * variant.height * variant.width,
                          real_size(variant.precision), NULL));
    return SAAMG_OK;
}

void sell_fill(const Sell *sell, Opencl *cl, const Pattern *pattern, Mirror mirror, Blocks blocks)
{
    for (int64_t k = 0; k < sell->pattern->parts; k++) {
        const Part *part = &sell->pattern->part[k];
        LAUNCH(cl, kernel_named(sell->program, "fill"), part->lanes, LONG(part->lanes),
               BUFFER(part->slices), BUFFER(part->rows), INTEGER(sell->pattern->low),
               INTEGER(sell->pattern->high), EDGES_OF(*pattern), INTEGER(mirror),
               INTEGER(blocks.first), INTEGER(blocks.count), BUFFER(blocks.values),
               FACTOR(blocks.factor), BUFFER(blocks.factors.row), BUFFER(blocks.factors.column),
               BUFFER(sell->values[k]));
    }
}

void sell_pack(const Sell *sell, Opencl *cl, cl_mem start, cl_mem columns, cl_mem values)
{
    for (int64_t k = 0; k < sell->pattern->parts; k++) {
        const Part *part = &sell->pattern->part[k];
        LAUNCH(cl, kernel_named(sell->program, "pack_rows"), part->lanes, LONG(part->lanes),
               BUFFER(part->slices), BUFFER(part->rows), BUFFER(part->columns),
               BUFFER(sell->values[k]), BUFFER(start), BUFFER(columns), BUFFER(values));
    }
}

/* ---- Products ---- */

static int64_t groups_of(const Sell *sell, Opencl *cl, const Part *part)
{
    int64_t group = kernel_group(cl, kernel_named(sell->program, "product_by_teams"));
    return (part->lanes + group - 1) / group;
}

int64_t sell_groups(const Sell *sell, Opencl *cl)
{
    int64_t groups = 0;
    for (int64_t k = 0; k < sell->pattern->parts; k++)
        groups += groups_of(sell, cl, &sell->pattern->part[k]);
    return groups;
}

void sell_multiply(const Sell *sell, Opencl *cl, const Product *p)
{
    int64_t first_partial = p->first_partial;
    bool by_teams = !sell->is_transposed && (sell->pattern->has_teams || p->partial);
    const char *name = sell->is_transposed ? "transposed_product"
                       : by_teams          ? "product_by_teams"
                                           : "product";
    for (int64_t k = 0; k < sell->pattern->parts; k++) {
        const Part *part = &sell->pattern->part[k];
        LAUNCH(cl, kernel_named(sell->program, name), part->lanes, INTEGER(part->lanes),
               BUFFER(part->slices), BUFFER(part->rows), BUFFER(part->columns),
               BUFFER(sell->values[k]), BUFFER(p->factors.column), BUFFER(p->factors.row),
               BUFFER(p->x), FACTOR(p->a), BUFFER(p->b), BUFFER(p->m), INTEGER(p->nodes),
               FACTOR(p->step), BUFFER(p->base), BUFFER(p->y),
               by_teams ? BUFFER(p->partial) : NO_MORE, INTEGER(first_partial));
        if (p->partial)
            first_partial += groups_of(sell, cl, part);
    }
}
