/* The values of Pᵀ A P. H P has about twice the entries of A's triangle, so it exists only a chunk
 * of its columns at a time. */
#include "backend/opencl/coarsening.h"

enum { CHUNKS = 8, FEWEST_BLOCKS = 1 << 10 };

/* Pᵀ over the owned nodes, packed. */
typedef struct Restriction {
    Pattern rows;
    cl_mem values;
} Restriction;

#define RESTRICTION(r) ROWS_OF((r)->rows), BUFFER((r)->values)

static int pack_restriction(Restriction *r, Opencl *cl, Pool *pool, const Transfer *t)
{
    const Operator *p = &t->p->op;
    r->rows = t->own_t;
    TRY(ints_create(&r->rows.column, cl, pool, r->rows.count));
    TRY(buffer_create(&r->values, cl, pool, (int64_t)r->rows.count * p->height * p->width,
                      real_size(p->precision), NULL));
    sell_pack(&t->p->transposed.inner, cl, r->rows.start, r->rows.column, r->values);
    sell_pack(&t->p->transposed.border, cl, r->rows.start, r->rows.column, r->values);
    return queue_status(cl);
}

/* Adds this rank's contribution to `coarse`. */
static int multiply(Opencl *cl, const DeviceLevel *fine, const Restriction *pt, cl_mem coarse)
{
    SCOPED Pool scratch = {cl->backend.comm->env};
    const Transfer *t = fine->transfer;
    const Triangle *a = &fine->triangle;
    const Pattern *hp = &t->hp_t;
    int64_t height = t->p->op.height, width = t->p->op.width;
    size_t bytes = (size_t)(height * width) * sizeof(double);
    int64_t room = MIN(MAX(hp->count / CHUNKS + 1, FEWEST_BLOCKS),
                       cl->device->facts.largest_buffer / (int64_t)bytes);
    Variant variant = blocks_of(&fine->level, (int)width);
    cl_mem row, from, hp_column, chunk;
    Pattern edges;
    TRY(triangle_mark_rows(&row, cl, &scratch, &t->part));
    TRY(triangle_unfold(&edges, cl, &scratch, &t->part, row));
    TRY(pattern_mark_rows(&from, cl, &scratch, &edges));
    TRY(pattern_mark_rows(&hp_column, cl, &scratch, hp));
    TRY(buffer_create(&chunk, cl, &scratch, MIN(room, hp->count), bytes, NULL));
    for (int64_t first = 0; first < hp->count; first += room) {
        int64_t end = MIN(first + room, hp->count);
        RUN(cl, variant, "multiply_hp", (end - first) * height, INTEGER(first), BUFFER(hp->column),
            BUFFER(hp_column), BUFFER(a->lower), BUFFER(a->remote), BUFFER(a->column),
            BUFFER(fine->values), RESTRICTION(pt), ROWS_OF(t->ghost_t), BUFFER(t->ghost_values),
            FACTOR(t->unit), BUFFER(chunk));
        for (int transposes = 0; transposes < 2; transposes++)
            RUN(cl, variant, "restrict_hp", edges.count * width, INTEGER(transposes), BUFFER(from),
                BUFFER(edges.column), BUFFER(edges.source), INTEGER(first), INTEGER(end),
                ROWS_OF(*hp), BUFFER(chunk), RESTRICTION(pt), BUFFER(coarse));
    }
    return queue_status(cl);
}

/* Collective. The off-process rows pass through the hosts to their owners. */
static int assemble(Opencl *cl, const DeviceLevel *fine, const DeviceLevel *coarse)
{
    SCOPED Pool scratch = {cl->backend.comm->env};
    const Transfer *t = fine->transfer;
    const Assembly *assembly = &fine->level.plan.assembly;
    const Peers *senders = &assembly->route.in;
    const Triangle *a = &coarse->triangle;
    int width = t->p->op.width, area = width * width;
    size_t bytes = (size_t)area * sizeof(double), owned = (size_t)a->nodes;
    int64_t first_sent = a->first_lower + a->lowers;
    int64_t sent = t->part.first_lower + t->part.lowers - first_sent;
    double *diagonal, *lower, *arrived;
    cl_mem blocks;
    TRY(NEW(&scratch, diagonal, (int64_t)t->part.nodes * area));
    TRY(NEW(&scratch, lower, sent * area));
    queue_read(cl, coarse->values, owned * bytes, ((size_t)t->part.nodes - owned) * bytes,
               diagonal + owned * (size_t)area);
    queue_read(cl, coarse->values, (size_t)first_sent * bytes, (size_t)sent * bytes, lower);
    TRY(queue_status(cl));
    TRY(assembly_exchange(assembly, diagonal, lower, &scratch, &arrived));
    TRY(buffer_create(&blocks, cl, &scratch, assembly->route.arrivals, bytes, arrived));
    for (int k = 0; k < senders->count; k++)
        RUN(cl, blocks_of(&fine->level, width), "add_arrivals",
            (senders->start[k + 1] - senders->start[k]) * area, INTEGER(senders->start[k]),
            BUFFER(t->arrivals), INTEGER(a->nodes), BUFFER(a->lower), BUFFER(a->remote),
            BUFFER(a->column), BUFFER(blocks), BUFFER(coarse->values));
    return queue_status(cl);
}

static int restrict_reference(Opencl *cl, const DeviceLevel *fine, const Restriction *pt,
                              DeviceLevel *coarse)
{
    SCOPED Pool scratch = {cl->backend.comm->env};
    const Halo *halo = &fine->level.p.halo;
    int width = coarse->level.a.rows.block;
    int64_t dofs = (int64_t)halo_extent(halo) * width;
    Exchange e;
    TRY(buffer_create(&coarse->reference, cl, &coarse->level.value_pool, dofs, sizeof(double),
                      NULL));
    RUN(cl, blocks_of(&fine->level, width), "restrict_reference", dofs, RESTRICTION(pt),
        FACTOR(fine->transfer->unit), BUFFER(fine->reference ? fine->reference : fine->weight),
        BUFFER(coarse->reference));
    TRY(exchange_create(&e, cl, &scratch, halo, DOUBLE, width));
    TRY(comm_agree(fine->level.a.comm));
    exchange_finish_add(&e, cl, exchange_start_add(&e, cl, coarse->reference), coarse->reference);
    return queue_status(cl);
}

int device_galerkin(LevelMatrix *level, LevelMatrix *next)
{
    SCOPED Pool scratch = {level->pool.env};
    Opencl *cl = opencl_of(level);
    DeviceLevel *fine = (DeviceLevel *)level, *coarse = (DeviceLevel *)next;
    int64_t words = 2 * symmetric_entries(&next->a.rows);
    Restriction pt;
    if (!fine->transfer) {
        TRY(level->ops->view(level, VIEW_VALUES | VIEW_SCALE));
        return cpu_setup.galerkin(level, next);
    }
    level_drop_graph(level);
    TRY(pool_nest(&coarse->spent, &next->value_pool));
    TRY(ints_create(&coarse->values, cl, coarse->spent, words));
    ints_count_up(cl, coarse->values, words, 0, 0);
    TRY(pack_restriction(&pt, cl, &scratch, fine->transfer));
    TRY(multiply(cl, fine, &pt, coarse->values));
    pool_release(fine->spent);
    TRY(restrict_reference(cl, fine, &pt, coarse));
    pool_release(&scratch);
    TRY(assemble(cl, fine, coarse));
    return device_level_open(coarse);
}
