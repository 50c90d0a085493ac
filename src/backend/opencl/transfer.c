#include "backend/opencl/level.h"

#include <string.h>

typedef struct Transfer {
    const Program *program;
    const Halo *halo;
    const Assembly *assembly;
    DeviceOperator *p;
    double unit, fine_unit, coarse_unit; /* P over the first fits a float */
    int64_t own_blocks, ghost_blocks;    /* of P */
    int32_t *ghost_columns;              /* the ghosts' rows of P stay on the host */
    void *ghost_values;
    cl_mem hp_start, hp_rows, edge_start, edges, targets;
} Transfer;

static int area_of(const Transfer *t)
{
    return t->p->op.height * t->p->op.width;
}

static int smooth(Opencl *cl, const DeviceLevel *fine, const Smoothing *s)
{
    SCOPED Pool scratch = {cl->backend.comm->env};
    const Bsr *p = &fine->level.p.extended;
    int32_t nodes = fine->level.a.rows.nodes, ghosts = fine->level.a.halo.ghosts;
    size_t bytes = (size_t)(p->height * p->width) * sizeof(double);
    const Program *program;
    cl_mem is_hub, column_of, t, start, columns;
    TRY(device_program(cl->device,
                       (Variant){GALERKIN_SOURCE, fine->level.precision, p->height, p->width},
                       &program));
    TRY(buffer_create(&is_hub, cl, &scratch, nodes, sizeof(cl_int), s->is_hub));
    TRY(buffer_create(&column_of, cl, &scratch, nodes + ghosts, sizeof(cl_int), s->column_of));
    TRY(offsets_upload(&start, cl, &scratch, nodes, p->start));
    TRY(buffer_create(&columns, cl, &scratch, p->start[nodes], sizeof(cl_int), p->column));
    TRY(buffer_create(&t, cl, &scratch, nodes + ghosts, bytes, NULL));
    queue_write(cl, AT_ONCE, t, 0, (size_t)nodes * bytes, s->own_t);
    queue_write(cl, AT_ONCE, t, (size_t)nodes * bytes, (size_t)ghosts * bytes, s->ghost_t);
    WALK_SPLIT(&fine->layout, cl, kernel_named(program, "smooth"), BUFFER(fine->columns),
               BUFFER(fine->values), BUFFER(fine->inverse), BUFFER(is_hub), BUFFER(column_of),
               BUFFER(t), FACTOR(s->omega), BUFFER(start), BUFFER(columns), BUFFER(fine->smoothed));
    return queue_status(cl);
}

static int fetch_shared_rows(Opencl *cl, const DeviceLevel *fine, const Bsr *p)
{
    SCOPED Pool scratch = {cl->backend.comm->env};
    const Halo *halo = &fine->level.a.halo;
    int area = p->height * p->width;
    size_t bytes = (size_t)area * sizeof(double);
    int64_t count = 0, capacity = 0;
    cl_int *block = NULL;
    for (int64_t k = 0; k < halo->route.arrivals; k++)
        for (int64_t m = p->start[halo->shared[k]]; m < p->start[halo->shared[k] + 1]; m++) {
            TRY(RESERVE(&scratch, block, capacity, count + 1));
            block[count++] = (cl_int)m;
        }
    const Program *program;
    cl_mem blocks, packed;
    double *fetched;
    TRY(require_block_count(scratch.env, count * area));
    TRY(device_program(cl->device, (Variant){VECTOR_SOURCE, DOUBLE}, &program));
    TRY(buffer_create(&blocks, cl, &scratch, count, sizeof *block, block));
    TRY(buffer_create(&packed, cl, &scratch, count, bytes, NULL));
    TRY(NEW(&scratch, fetched, count * area));
    LAUNCH(cl, kernel_named(program, "pack"), count * area, INTEGER(count * area), INTEGER(area),
           BUFFER(blocks), BUFFER(fine->smoothed), BUFFER(packed));
    queue_read(cl, packed, 0, (size_t)count * bytes, fetched);
    for (int64_t k = 0; k < count; k++)
        memcpy(p->value + (int64_t)block[k] * area, fetched + k * area, bytes);
    return queue_status(cl);
}

/* The kernel knows no lines, and with nothing to smooth P is only a copy of T. */
int device_smooth(LevelMatrix *level, const Smoothing *s)
{
    DeviceLevel *d = (DeviceLevel *)level;
    Opencl *cl = opencl_of(level);
    const DeviceFacts *facts = &cl->device->facts;
    const Bsr *p = &level->p.extended;
    int64_t blocks = p->start[level->a.rows.nodes];
    int64_t block_bytes = p->height * p->width * (int64_t)sizeof(double);
    int64_t most = MAX(blocks, halo_extent(&level->a.halo)) * block_bytes; /* of P and T */
    int64_t takes =
        s->omega != 0 && !level->lines.start &&
        most <= MIN(facts->largest_buffer, (facts->memory - cl->backend.device_bytes) / 3);
    TRY(comm_reduce_integers(level->a.comm, REDUCE_MIN, 1, &takes));
    if (!takes) {
        TRY(level->ops->view(level, s->omega != 0 ? VIEW_VALUES | VIEW_INVERSE : 0));
        return cpu_setup.smooth(level, s);
    }
    TRY(buffer_create(&d->smoothed, cl, &level->graph_pool, blocks, (size_t)block_bytes, NULL));
    TRY(smooth(cl, d, s));
    return fetch_shared_rows(cl, d, p);
}

static bool plan_fits(const LevelMatrix *level)
{
    const Adjacency *rows = &level->plan.rows;
    const Bsr *p = &level->p.extended, *hp = &level->plan.hp;
    int64_t p_bytes = bsr_blocks(p) * p->height * p->width * (int64_t)sizeof(double);
    int64_t edge_bytes = rows->start[rows->nodes] * (int64_t)sizeof(Edge);
    int64_t hp_bytes = bsr_blocks(hp) * (int64_t)sizeof(cl_int);
    for (int32_t i = 0; i < rows->nodes; i++)
        if (rows->start[i + 1] - rows->start[i] > LONGEST_ROW)
            return false;
    return MAX(p_bytes, MAX(edge_bytes, hp_bytes)) <=
               opencl_of(level)->device->facts.largest_buffer &&
           bsr_blocks(hp) <= MAX_LOCAL && rows->start[rows->nodes] <= MAX_LOCAL;
}

static int keep_ghost_rows(Transfer *t, Pool *pool, const Bsr *p)
{
    Precision precision = t->p->op.precision;
    int64_t entries = t->ghost_blocks * area_of(t);
    const double *value = p->value + t->own_blocks * area_of(t);
    TRY(NEW(pool, t->ghost_columns, t->ghost_blocks));
    memcpy(t->ghost_columns, p->column + t->own_blocks,
           (size_t)t->ghost_blocks * sizeof *p->column);
    TRY(pool_status(t->ghost_values = pool_alloc(pool, entries, real_size(precision))));
    for (int64_t e = 0; e < entries; e++)
        if (precision == DOUBLE)
            ((double *)t->ghost_values)[e] = value[e] / t->unit;
        else
            ((float *)t->ghost_values)[e] = (float)(value[e] / t->unit);
    return SAAMG_OK;
}

static int upload_prolongator(Transfer *t, Opencl *cl, Pool *pool, const DeviceLevel *fine,
                              const Bsr *p)
{
    SCOPED Pool scratch = {pool->env};
    Precision precision = fine->level.precision;
    const GalerkinPlan *plan = &fine->level.plan;
    Bsr own = *p;
    Blocks blocks = {.device = fine->smoothed, .factor = 1 / t->unit};
    own.rows = fine->level.a.rows.nodes;
    own.columns = halo_extent(t->halo);
    t->own_blocks = bsr_blocks(&own);
    t->ghost_blocks = bsr_blocks(p) - t->own_blocks;
    if (!blocks.device)
        TRY(buffer_create(&blocks.device, cl, &scratch, t->own_blocks * p->height * p->width,
                          sizeof *p->value, p->value));
    TRY(general_create(&t->p, cl, pool, precision, &own, (Transpose){plan->pt, plan->pt_at},
                       t->halo, blocks, (Factors){0}, (Packing){PACKED_FRONT, p->rows, p->start}));
    TRY(buffer_create(&t->p->factors.row, cl, pool, (int64_t)own.rows * own.height,
                      real_size(precision), NULL));
    TRY(buffer_create(&t->p->factors.column, cl, pool, (int64_t)own.columns * own.width,
                      real_size(precision), NULL));
    return keep_ghost_rows(t, pool, p);
}

static int upload_plan(Transfer *t, Opencl *cl, Pool *pool, const GalerkinPlan *plan)
{
    SCOPED Pool scratch = {pool->env};
    const Adjacency *rows = &plan->rows;
    Bsr hp;
    TRY(pattern_transpose(&hp, NULL, &scratch, &plan->hp));
    TRY(offsets_upload(&t->hp_start, cl, pool, hp.rows, hp.start));
    TRY(buffer_create(&t->hp_rows, cl, pool, bsr_blocks(&hp), sizeof *hp.column, hp.column));
    TRY(offsets_upload(&t->edge_start, cl, pool, rows->nodes, rows->start));
    TRY(buffer_create(&t->edges, cl, pool, rows->start[rows->nodes], sizeof(Edge), rows->edge));
    return buffer_create(&t->targets, cl, pool, t->assembly->route.arrivals, sizeof(cl_int),
                         t->assembly->target);
}

static int take_transfer(DeviceLevel *d, Pool *pool, double coarse_unit)
{
    const LevelMatrix *level = &d->level;
    const Bsr *p = &level->p.extended;
    Opencl *cl = opencl_of(level);
    Transfer *t;
    TRY(NEW(pool, t, 1));
    *t = (Transfer){.halo = &level->p.halo,
                    .assembly = &level->plan.assembly,
                    .unit = level->unit / coarse_unit,
                    level->unit,
                    coarse_unit};
    d->transfer = t;
    TRY(device_program(cl->device,
                       (Variant){GALERKIN_SOURCE, level->precision, p->height, p->width},
                       &t->program));
    TRY(upload_prolongator(t, cl, pool, d, p));
    pool_free(pool, p->value);
    return upload_plan(t, cl, pool, &level->plan);
}

int device_coarsen(LevelMatrix *level, Pool *patterns, Pool *pool, LevelMatrix like,
                   LevelMatrix **coarse)
{
    DeviceLevel *d = (DeviceLevel *)level;
    Opencl *cl = opencl_of(level);
    const Bsr *p = &level->p.extended;
    int64_t fits = plan_fits(level), entries = p->start[level->a.rows.nodes] * p->height * p->width;
    TRY(comm_reduce_integers(level->a.comm, REDUCE_MIN, 1, &fits));
    TRY(fits ? device_level(pool, like, coarse) : cpu_level(pool, like, coarse));
    d->transfer = NULL;
    if ((*coarse)->ops != &cpu_setup)
        TRY(take_transfer(d, pool, like.unit));
    else if (d->smoothed)
        queue_read(cl, d->smoothed, 0, (size_t)entries * sizeof *p->value, p->value);
    pool_absorb(d->transfer ? &(*coarse)->graph_pool : pool, patterns);
    pool_release(&level->graph_pool);
    return queue_status(cl);
}

static int pack_prolongator(cl_mem *columns, cl_mem *values, Opencl *cl, Pool *pool,
                            const Transfer *t)
{
    const Split *rows = &t->p->rows;
    size_t bytes = (size_t)area_of(t) * real_size(t->p->op.precision);
    size_t own = (size_t)t->own_blocks, ghosts = (size_t)t->ghost_blocks;
    TRY(buffer_create(columns, cl, pool, t->own_blocks + t->ghost_blocks, sizeof(cl_int), NULL));
    TRY(buffer_create(values, cl, pool, t->own_blocks + t->ghost_blocks, bytes, NULL));
    WALK_SPLIT(rows, cl, kernel_named(rows->inner.program, "pack_rows"), BUFFER(*columns),
               BUFFER(*values));
    queue_write(cl, AT_ONCE, *columns, own * sizeof(cl_int), ghosts * sizeof(cl_int),
                t->ghost_columns);
    queue_write(cl, AT_ONCE, *values, own * bytes, ghosts * bytes, t->ghost_values);
    return queue_status(cl);
}

/* This rank's contribution, over its own coarse nodes and its visitors. */
static int multiply(Opencl *cl, const DeviceLevel *fine, const DeviceLevel *coarse)
{
    SCOPED Pool scratch = {cl->backend.comm->env};
    const Transfer *t = fine->transfer;
    const Symmetric *part = &t->assembly->part;
    int area = part->block * part->block;
    cl_mem columns, p, above;
    TRY(pack_prolongator(&columns, &p, cl, &scratch, t));
    TRY(buffer_create(&above, cl, &scratch, part->blocks * area, sizeof(double), NULL));
    LAUNCH(cl, kernel_named(t->program, "galerkin"),
           part->nodes * kernel_group(cl, kernel_named(t->program, "galerkin")),
           BUFFER(fine->layout.inner.start), BUFFER(fine->layout.border.start),
           BUFFER(fine->columns), BUFFER(fine->values),
           BUFFER(fine->reference ? fine->reference : fine->weight), BUFFER(t->p->rows.inner.start),
           BUFFER(columns), BUFFER(p), FACTOR(t->unit), BUFFER(t->hp_start), BUFFER(t->hp_rows),
           BUFFER(t->edge_start), BUFFER(t->edges), BUFFER(coarse->values), BUFFER(above),
           BUFFER(coarse->reference));
    LAUNCH(cl, kernel_named(t->program, "fold"), (part->blocks - part->nodes) * area,
           INTEGER(part->nodes), INTEGER(part->lower[part->nodes]), INTEGER(part->blocks),
           BUFFER(above), BUFFER(coarse->values));
    return queue_status(cl);
}

/* Collective. The visitors' rows pass through the hosts to their owners. */
static int assemble(Opencl *cl, const Transfer *t, cl_mem values)
{
    SCOPED Pool scratch = {cl->backend.comm->env};
    const Assembly *assembly = t->assembly;
    const Symmetric *part = &assembly->part;
    const Peers *senders = &assembly->route.in;
    int area = part->block * part->block;
    size_t bytes = (size_t)area * sizeof(double), owned = (size_t)assembly->owned;
    int64_t first = part->lower[owned], count = part->lower[part->nodes] - first;
    double *diagonal, *lower, *arrived;
    cl_mem arrivals;
    TRY(NEW(&scratch, diagonal, (int64_t)part->nodes * area));
    TRY(NEW(&scratch, lower, count * area));
    queue_read(cl, values, owned * bytes, ((size_t)part->nodes - owned) * bytes,
               diagonal + owned * (size_t)area);
    queue_read(cl, values, (size_t)first * bytes, (size_t)count * bytes, lower);
    TRY(queue_status(cl));
    TRY(assembly_exchange(assembly, diagonal, lower, &scratch, &arrived));
    for (int k = 0; k < senders->count; k++) {
        SCOPED Pool own = {scratch.env};
        int64_t from = senders->start[k], blocks = senders->start[k + 1] - from;
        TRY(buffer_create(&arrivals, cl, &own, blocks, bytes, arrived + from * area));
        LAUNCH(cl, kernel_named(t->program, "add_arrivals"), blocks * area, INTEGER(from),
               INTEGER(blocks), BUFFER(t->targets), BUFFER(arrivals), BUFFER(values));
    }
    return queue_status(cl);
}

int device_galerkin(LevelMatrix *level, LevelMatrix *next)
{
    SCOPED Pool scratch = {level->value_pool.env};
    Opencl *cl = opencl_of(level);
    DeviceLevel *fine = (DeviceLevel *)level, *coarse = (DeviceLevel *)next;
    const Transfer *t = fine->transfer;
    if (!t) {
        TRY(level->ops->view(level, VIEW_VALUES | VIEW_SCALE));
        return cpu_setup.galerkin(level, next);
    }
    const Symmetric *part = &t->assembly->part;
    Exchange e;
    TRY(device_level_open(coarse));
    TRY(buffer_create(&coarse->values, cl, &next->value_pool, symmetric_entries(&next->a.rows),
                      sizeof(double), NULL));
    TRY(buffer_create(&coarse->reference, cl, &next->value_pool, (int64_t)part->nodes * part->block,
                      sizeof(double), NULL));
    TRY(multiply(cl, fine, coarse));
    TRY(assemble(cl, t, coarse->values));
    TRY(exchange_create(&e, cl, &scratch, t->halo, DOUBLE, part->block));
    TRY(comm_agree(level->a.comm));
    exchange_finish_add(&e, cl, exchange_start_add(&e, cl, coarse->reference), coarse->reference);
    return queue_status(cl);
}

/* The operator is the transfer's, and gets only new scales. */
int device_prolongator(LevelMatrix *level, LevelMatrix *coarse, Pool *pool, Operator **kept)
{
    Opencl *cl = opencl_of(level);
    const Transfer *t = ((DeviceLevel *)level)->transfer;
    if (!t)
        return cpu_setup.prolongator(level, coarse, pool, kept);
    DeviceOperator *p = t->p;
    cl_mem column = p->factors.column;
    *kept = &p->op;
    TRY(device_round_scale((DeviceLevel *)level, NULL, t->fine_unit, true, p->factors.row));
    TRY(device_round_scale((DeviceLevel *)coarse, NULL, 1 / t->coarse_unit, false, column));
    TRY(comm_agree(level->a.comm));
    exchange_finish_fill(&p->exchange, cl, exchange_start_fill(&p->exchange, cl, column), column);
    return queue_status(cl);
}
