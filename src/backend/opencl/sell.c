#include "backend/opencl/sell.h"

#include <math.h>
#include <stdlib.h>

enum {
    LANES = 32,           /* a warp, whose reads coalesce */
    WINDOW = 256,         /* rows are sorted within it, and stay near their neighbours in x */
    FEWEST_STEPS = 2,     /* that a lane takes before its row gets a larger team */
    MOST_STEPS = 64,      /* so that no long row holds up its launch */
    LANES_A_UNIT = 4096,  /* to keep a compute unit busy */
    PART_BYTES = 1 << 30, /* bounds what a part needs while it is filled */
    CHUNK_BYTES = 64 << 20
};

enum { WALK_ARGUMENTS = 8, MOST_ARGUMENTS = 12 };

typedef struct Part {
    int32_t lanes;
    int64_t steps;
    bool has_teams;
    cl_mem slices, rows, columns;
    cl_mem lengths; /* of each lane's row, if the matrix has a packing */
} Part;

typedef struct SellPattern {
    Pool pool;
    int references, packing;
    int64_t parts, capacity;
    Part *part;
} SellPattern;

/* As the kernels have them. */
typedef struct Slice {
    cl_int first_step, steps, team, unused;
} Slice;

typedef struct Lane {
    cl_int first_edge, end_edge, row, length;
} Lane;

/* The part that is being laid out. */
typedef struct Draft {
    Pool *pool;
    const EdgeRows *rows;
    int64_t first_edge, end_edge;
    Slice *slice;
    Lane *lane;
    int64_t slices, slice_capacity, lane_capacity, steps;
    bool has_teams;
} Draft;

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

/* The longest rows first. A key holds what a row's length lacks of INT32_MAX, above its place. */
static void sort_window(const EdgeRows *rows, int32_t first, int count, int64_t *key)
{
    bool is_sorted = true;
    for (int k = 0; k < count; k++) {
        key[k] = (INT32_MAX - (rows->end[first + k] - rows->begin[first + k])) * WINDOW + k;
        is_sorted &= k == 0 || key[k] > key[k - 1];
    }
    if (!is_sorted)
        qsort(key, (size_t)count, sizeof *key, compare_int64);
}

static int add_window(Draft *draft, int32_t first, int count, int64_t most_steps)
{
    const EdgeRows *rows = draft->rows;
    int64_t key[WINDOW];
    sort_window(rows, first, count, key);
    for (int k = 0, team; k < count; k += LANES / team) {
        int64_t longest = INT32_MAX - key[k] / WINDOW;
        for (team = 1; team < LANES && longest > most_steps * team;)
            team *= 2;
        TRY(RESERVE(draft->pool, draft->slice, draft->slice_capacity, draft->slices + 1));
        TRY(RESERVE(draft->pool, draft->lane, draft->lane_capacity, (draft->slices + 1) * LANES));
        Lane *lane = draft->lane + draft->slices * LANES;
        for (int l = 0; l < LANES; l++) {
            lane[l] = (Lane){.row = -1};
            if (k + l / team >= count)
                continue;
            int32_t i = first + (int32_t)(key[k + l / team] % WINDOW);
            lane[l] = (Lane){(cl_int)(rows->begin[i] - draft->first_edge + l % team),
                             (cl_int)(rows->end[i] - draft->first_edge),
                             rows->row ? rows->row[i] : rows->first + i,
                             (cl_int)(rows->end[i] - rows->begin[i])};
        }
        Slice slice = {(cl_int)draft->steps, (cl_int)((longest + team - 1) / team), team};
        draft->slice[draft->slices++] = slice;
        draft->steps += slice.steps;
        draft->has_teams |= team > 1;
    }
    draft->end_edge = rows->end[first + count - 1];
    return SAAMG_OK;
}

static int create_part(Part *part, Opencl *cl, Pool *pool, Draft *draft)
{
    *part = (Part){(int32_t)(draft->slices * LANES), draft->steps, draft->has_teams};
    cl_int *rows;
    TRY(NEW(draft->pool, rows, part->lanes));
    for (int32_t l = 0; l < part->lanes; l++)
        rows[l] = draft->lane[l].row;
    TRY(buffer_create(&part->slices, cl, pool, draft->slices, sizeof(Slice), draft->slice));
    TRY(buffer_create(&part->rows, cl, pool, part->lanes, sizeof *rows, rows));
    if (draft->rows->packing.start) {
        for (int32_t l = 0; l < part->lanes; l++)
            rows[l] = draft->lane[l].length;
        TRY(buffer_create(&part->lengths, cl, pool, part->lanes, sizeof *rows, rows));
    }
    return buffer_create(&part->columns, cl, pool, part->steps * LANES, sizeof(cl_int), NULL);
}

/* What the kernel `fill` takes, but for the blocks. */
typedef struct Filling {
    cl_kernel kernel;
    const EdgeRows *rows;
    const Part *part;
    cl_mem lanes, edges, values;
    Factors factors;
} Filling;

static void fill(const Filling *f, Opencl *cl, int32_t first, int32_t count, cl_mem blocks)
{
    const Part *part = f->part;
    LAUNCH(cl, f->kernel, part->lanes, INTEGER(part->lanes), BUFFER(part->slices), BUFFER(f->lanes),
           BUFFER(f->edges), INTEGER(f->rows->mirror), INTEGER(first), INTEGER(count),
           BUFFER(blocks), FACTOR(f->rows->blocks.factor), BUFFER(f->factors.row),
           BUFFER(f->factors.column), BUFFER(part->columns), BUFFER(f->values));
}

/* The host's blocks go up as they are, a chunk at a time, and the device puts them in their places.
 * Only chunks that the part refers to are sent. */
static int fill_by_chunks(const Filling *f, Opencl *cl, Draft *draft, int area)
{
    const Edge *edge = f->rows->edge + draft->first_edge;
    int64_t edges = draft->end_edge - draft->first_edge;
    size_t block_bytes = (size_t)area * sizeof(double);
    int32_t last = (int32_t)f->rows->blocks.count - 1;
    /* Small matrices go in small chunks too, which keeps the peak of device memory low. */
    int64_t most = MIN(CHUNK_BYTES, cl->device->facts.largest_buffer) / (int64_t)block_bytes;
    int shift = ilogb((double)MIN(most, MAX(last / 4, 4096)));
    int32_t room = 1 << shift;
    bool *is_needed;
    TRY(NEW_ZEROED(draft->pool, is_needed, last / room + 1));
    for (int64_t e = 0; e < edges; e++)
        is_needed[edge[e].block >> shift] = true;

    cl_mem raw;
    TRY(buffer_create(&raw, cl, draft->pool, MIN(room, last + 1), block_bytes, NULL));
    for (int32_t chunk = 0; chunk <= last / room; chunk++) {
        int32_t first = chunk * room, count = is_needed[chunk] ? MIN(room, last + 1 - first) : 0;
        queue_write(cl, AT_ONCE, raw, 0, (size_t)count * block_bytes,
                    f->rows->blocks.host + (int64_t)first * area);
        if (chunk == 0 || count > 0)
            fill(f, cl, first, count, raw);
    }
    return queue_status(cl);
}

static int fill_part(const Sell *sell, Opencl *cl, Draft *draft, const Part *part, cl_mem values,
                     int area, Factors factors)
{
    const EdgeRows *rows = draft->rows;
    Filling f = {kernel_named(sell->program, "fill"), rows, part, .values = values,
                 .factors = factors};
    TRY(buffer_create(&f.lanes, cl, draft->pool, part->lanes, sizeof(Lane), draft->lane));
    TRY(buffer_create(&f.edges, cl, draft->pool, draft->end_edge - draft->first_edge, sizeof(Edge),
                      rows->edge + draft->first_edge));
    if (rows->blocks.host)
        return fill_by_chunks(&f, cl, draft, area);
    fill(&f, cl, 0, INT32_MAX, rows->blocks.device);
    return queue_status(cl);
}

int offsets_upload(cl_mem *buffer, Opencl *cl, Pool *pool, int32_t rows, const int64_t *start)
{
    SCOPED Pool scratch = {pool->env};
    cl_int *narrow;
    TRY(require_block_count(pool->env, start[rows]));
    TRY(NEW(&scratch, narrow, rows + 1));
    for (int32_t i = 0; i <= rows; i++)
        narrow[i] = (cl_int)start[i];
    return buffer_create(buffer, cl, pool, rows + 1, sizeof *narrow, narrow);
}

static int create_values(cl_mem *values, Opencl *cl, Pool *pool, Variant variant, const Part *part)
{
    return buffer_create(values, cl, pool, part->steps * LANES * variant.height * variant.width,
                         real_size(variant.precision), NULL);
}

static int64_t choose_most_steps(const Opencl *cl, const EdgeRows *rows)
{
    int64_t blocks = 0;
    for (int32_t k = 0; k < rows->count; k++)
        blocks += rows->end[k] - rows->begin[k];
    int64_t steps = blocks / (cl->device->facts.compute_units * LANES_A_UNIT);
    return MIN(MAX(steps, FEWEST_STEPS), MOST_STEPS);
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

int sell_create(Sell *sell, Opencl *cl, Pool *pool, Variant variant, const EdgeRows *rows,
                Factors factors)
{
    *sell = (Sell){0};
    TRY(device_program(cl->device, variant, &sell->program));
    TRY(start_pattern(sell, pool));
    SellPattern *pattern = sell->pattern;
    int area = variant.height * variant.width;
    int64_t most_steps = choose_most_steps(cl, rows), capacity = 0;
    /* Half of the limit leaves room for the window that crosses it. */
    int64_t full = MIN(PART_BYTES, cl->device->facts.largest_buffer / 2) /
                   (LANES * (area + 2) * (int64_t)sizeof(double));
    for (int32_t k = 0; k < rows->count; pattern->parts++) {
        SCOPED Pool scratch = {pool->env};
        Draft draft = {&scratch, rows, rows->begin[k]};
        do {
            TRY(add_window(&draft, k, MIN(WINDOW, rows->count - k), most_steps));
            k += MIN(WINDOW, rows->count - k);
        } while (k < rows->count && draft.steps + draft.slices <= full);
        TRY(RESERVE(&pattern->pool, pattern->part, pattern->capacity, pattern->parts + 1));
        Part *part = &pattern->part[pattern->parts];
        cl_mem values = NULL;
        TRY(create_part(part, cl, &pattern->pool, &draft));
        if (rows->blocks.host || rows->blocks.device) {
            TRY(RESERVE(pool, sell->values, capacity, pattern->parts + 1));
            TRY(create_values(&values, cl, pool, variant, part));
            sell->values[pattern->parts] = values;
        }
        TRY(fill_part(sell, cl, &draft, part, values, area, factors));
    }
    pattern->packing = rows->packing.kind;
    if (rows->count == 0 || !rows->packing.start)
        return SAAMG_OK;
    return offsets_upload(&sell->start, cl, &pattern->pool, rows->packing.rows,
                          rows->packing.start);
}

int sell_share(Sell *sell, Opencl *cl, Pool *pool, Variant variant, const Sell *other)
{
    *sell = (Sell){.start = other->start};
    TRY(device_program(cl->device, variant, &sell->program));
    TRY(take_reference(sell, pool, other->pattern));
    TRY(NEW(pool, sell->values, sell->pattern->parts));
    for (int64_t k = 0; k < sell->pattern->parts; k++)
        TRY(create_values(&sell->values[k], cl, pool, variant, &sell->pattern->part[k]));
    return SAAMG_OK;
}

void sell_walk(const Sell *sell, Opencl *cl, cl_kernel kernel, const Argument *arguments)
{
    for (int64_t k = 0; k < sell->pattern->parts; k++) {
        const Part *part = &sell->pattern->part[k];
        Argument all[WALK_ARGUMENTS + MOST_ARGUMENTS + 1] = {
            INTEGER(part->lanes),
            BUFFER(part->slices),
            BUFFER(part->rows),
            BUFFER(part->lengths),
            BUFFER(part->columns),
            BUFFER(sell->values ? sell->values[k] : NULL),
            INTEGER(sell->pattern->packing),
            BUFFER(sell->start)};
        for (int m = 0; m < MOST_ARGUMENTS && arguments[m].size; m++)
            all[WALK_ARGUMENTS + m] = arguments[m];
        queue_launch(cl, kernel, part->lanes, all);
    }
}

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
    for (int64_t k = 0; k < sell->pattern->parts; k++) {
        const Part *part = &sell->pattern->part[k];
        bool by_teams = part->has_teams || p->partial;
        LAUNCH(cl, kernel_named(sell->program, by_teams ? "product_by_teams" : "product"),
               part->lanes, INTEGER(part->lanes), BUFFER(part->slices), BUFFER(part->rows),
               BUFFER(part->columns), BUFFER(sell->values[k]), BUFFER(p->factors.column),
               BUFFER(p->factors.row), BUFFER(p->x), FACTOR(p->a), BUFFER(p->b), BUFFER(p->m),
               INTEGER(p->nodes), FACTOR(p->step), BUFFER(p->base), BUFFER(p->y),
               by_teams ? BUFFER(p->partial) : NO_MORE, INTEGER(first_partial));
        if (p->partial)
            first_partial += groups_of(sell, cl, part);
    }
}
