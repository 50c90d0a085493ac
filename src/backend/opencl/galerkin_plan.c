/* The patterns of Pᵀ A P. The host plans the assembly from the off-process rows alone, and the
 * device adds what arrives to its own rows. */
#include "backend/opencl/coarsening.h"

/* The blocks in a row of a coarse triangle. */
enum { USUAL_LOWER = 24 };

/* The strict lower triangle of this rank's contribution. */
static int multiply_patterns(Pattern *lower, DeviceCoarsening *work, Transfer *t,
                             const Pattern *ghost_rows)
{
    Coarsening *c = &work->coarsening;
    SCOPED Pool scratch = {c->kept.env};
    const Triangle *a = &work->fine->triangle;
    Opencl *cl = work->cl;
    int32_t columns = t->own_t.rows;
    cl_mem row;
    TRY(triangle_mark_rows(&row, cl, &scratch, a));
    TRY(COLLECT(&t->hp_t, cl, &c->kept, columns, 5 * (int64_t)work->p.count / 2 / MAX(columns, 1),
                "add_columns_of_hp", a->blocks, BUFFER(row), BUFFER(a->column), INTEGER(a->nodes),
                ROWS_OF(work->p), ROWS_OF(*ghost_rows)));
    TRY(pattern_mark_rows(&row, cl, &scratch, &t->hp_t));
    return COLLECT(lower, cl, &c->plan_pool, columns, USUAL_LOWER, "add_coarse_rows", t->hp_t.count,
                   BUFFER(row), BUFFER(t->hp_t.column), ROWS_OF(work->p));
}

/* Collective. `border` gets the coarse matrix's halo and remote blocks, and those of its others
 * that arrive from other ranks. */
static int plan_assembly(Matrix *border, DeviceCoarsening *work, const Pattern *lower)
{
    Coarsening *c = &work->coarsening;
    Pool *scratch = &c->plan_pool;
    int32_t owned = (int32_t)c->nodes.count;
    List rows = {lower->rows - owned};
    Pattern off_process;
    Bsr fetched, given = {lower->rows, lower->rows};
    TRY(ints_create(&rows.at, work->cl, scratch, rows.count));
    ints_count_up(work->cl, rows.at, rows.count, owned, 1);
    TRY(pattern_take_rows(&off_process, work->cl, scratch, lower, rows));
    TRY(pattern_download(&fetched, work->cl, scratch, &off_process));
    TRY(NEW_ZEROED(scratch, given.start, given.rows + 1));
    for (int32_t k = 0; k <= rows.count; k++)
        given.start[owned + k] = fetched.start[k];
    given.column = fetched.column;
    return assembly_plan(&c->level->plan.assembly, border, &c->kept, &given,
                         c->level->p.off_process);
}

static int upload_arrivals(Transfer *t, Opencl *cl, Pool *pool, const Assembly *assembly,
                           const Symmetric *border)
{
    SCOPED Pool scratch = {pool->env};
    cl_int2 *arrival;
    int32_t *row;
    TRY(NEW(&scratch, row, border->blocks));
    for (int32_t i = 0; i < border->nodes; i++) {
        row[i] = i;
        for (int64_t k = border->lower[i]; k < border->lower[i + 1]; k++)
            row[k] = i;
        for (int64_t k = border->remote[i]; k < border->remote[i + 1]; k++)
            row[k] = i;
    }
    TRY(NEW(&scratch, arrival, assembly->route.arrivals));
    for (int64_t k = 0; k < assembly->route.arrivals; k++) {
        int32_t at = assembly->target[k];
        arrival[k] = at < 0 ? (cl_int2){{-1, -1}} : (cl_int2){{row[at], border->column[at]}};
    }
    return buffer_create(&t->arrivals, cl, pool, assembly->route.arrivals, sizeof *arrival,
                         arrival);
}

static int merge_arrivals(Pattern *lower, Opencl *cl, Pool *pool, const Transfer *t,
                          int64_t arrivals)
{
    Pattern own = *lower;
    cl_mem row;
    TRY(pattern_mark_rows(&row, cl, pool, &own));
    return COLLECT(lower, cl, pool, own.rows, USUAL_LOWER, "add_arrived_pairs",
                   own.count + arrivals, INTEGER(own.count), BUFFER(row), BUFFER(own.column),
                   BUFFER(t->arrivals));
}

/* The blocks are those of the diagonal and of `lower`, both with the off-process rows, and then the
 * remote ones. */
static int join_triangle(Triangle *whole, Transfer *t, Opencl *cl, Pool *pool, const Pattern *lower,
                         const Symmetric *border)
{
    SCOPED Pool scratch = {pool->env};
    int32_t n = border->nodes, extent = lower->rows;
    int64_t first_remote = (int64_t)extent + lower->count, *remote;
    int64_t remotes = border->remote[n] - border->remote[0];
    TRY(require_block_count(pool->env, first_remote + remotes));
    Triangle *part = &t->part;
    *part = (Triangle){extent, (int32_t)(first_remote + remotes), extent, lower->count};
    TRY(ints_create(&part->lower, cl, pool, extent + 1));
    TRY(ints_create(&part->column, cl, pool, part->blocks));
    ints_copy(cl, extent + 1, lower->start, 0, extent, part->lower, 0);
    ints_count_up(cl, part->column, extent, 0, 1);
    ints_copy(cl, lower->count, lower->column, 0, 0, part->column, extent);
    queue_write(cl, AT_ONCE, part->column, (size_t)first_remote * sizeof(cl_int),
                (size_t)remotes * sizeof(cl_int), border->column + border->remote[0]);
    int32_t lowers = ints_read(cl, part->lower, n) - extent;

    *whole = (Triangle){n,           part->blocks,          extent, lowers, (int32_t)remotes,
                        part->lower, .column = part->column};
    TRY(NEW(&scratch, remote, n + 1));
    for (int32_t i = 0; i <= n; i++)
        remote[i] = first_remote + border->remote[i] - border->remote[0];
    return offsets_upload(&whole->remote, cl, pool, n + 1, remote);
}

static int plan_product(Triangle *triangle, Matrix *a, DeviceCoarsening *work, Transfer *t)
{
    Coarsening *c = &work->coarsening;
    const Assembly *assembly = &c->level->plan.assembly;
    Opencl *cl = work->cl;
    Pattern ghost_rows, lower;
    TRY(device_slice_prolongator(work, t, &ghost_rows));
    TRY(multiply_patterns(&lower, work, t, &ghost_rows));
    TRY(plan_assembly(a, work, &lower));
    TRY(upload_arrivals(t, cl, &c->kept, assembly, &a->rows));
    if (a->rows.lower[a->rows.nodes] > a->rows.lower[0])
        TRY(merge_arrivals(&lower, cl, &c->plan_pool, t, assembly->route.arrivals));
    TRY(join_triangle(triangle, t, cl, &c->kept, &lower, &a->rows));
    a->rows = (Symmetric){triangle->nodes, a->rows.block, triangle->blocks};
    return SAAMG_OK;
}

int device_plan(Coarsening *c, LevelMatrix **coarse)
{
    DeviceCoarsening *work = (DeviceCoarsening *)c;
    LevelMatrix *level = c->level, like = coarsening_outline(c, work->width);
    Triangle triangle;
    Transfer *t;
    DeviceLevel *next;
    TRY(NEW(&c->kept, t, 1));
    *t = (Transfer){.unit = level->unit / c->unit, level->unit, c->unit};
    TRY(plan_product(&triangle, &like.a, work, t));
    pool_release(&c->plan_pool);
    level->p.off_process = NULL;
    TRY(device_level_require_room(work->cl, triangle.blocks, work->width));

    like.has_lines = work->lines.start != NULL;
    TRY(device_level_create(&next, &c->kept, like, &triangle));
    TRY(comm_agree(level->a.comm));
    next->modes = work->modes;
    next->lines = work->lines;
    pool_absorb(&next->level.value_pool, &c->mode_pool);
    work->fine->transfer = t;
    *coarse = &next->level;
    return SAAMG_OK;
}
