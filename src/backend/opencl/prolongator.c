#include "backend/border.h"
#include "backend/opencl/coarsening.h"

/* The aggregates that a node's row of P reaches. */
enum { USUAL_REACH = 6 };

int device_smooth(Coarsening *c, double omega)
{
    DeviceCoarsening *work = (DeviceCoarsening *)c;
    const DeviceLevel *d = work->fine;
    Opencl *cl = work->cl;
    int32_t nodes = d->graph.rows;
    int area = c->level->a.rows.block * work->width;
    cl_mem row;
    TRY(COLLECT(&work->p, cl, &c->plan_pool, nodes, omega != 0 ? USUAL_REACH : 1, "add_rows_of_p",
                nodes, EDGES_OF(d->graph), BUFFER(omega != 0 ? work->strength : NULL),
                BUFFER(work->is_hub), ROWS_OF(d->lines), BUFFER(work->column_of)));
    TRY(pattern_mark_rows(&row, cl, &c->scratch, &work->p));
    TRY(buffer_create(&work->p_values, cl, work->p_pool, (int64_t)work->p.count * area,
                      sizeof(double), NULL));
    RUN(cl, blocks_of(c->level, work->width), "smooth", (int64_t)work->p.count * work->width,
        INTEGER(nodes), BUFFER(row), BUFFER(work->p.column), EDGES_OF(d->graph), BUFFER(d->values),
        ROWS_OF(d->lines), BUFFER(c->level->has_lines ? d->line_inverse : d->inverse),
        BUFFER(work->is_hub), BUFFER(work->column_of), BUFFER(work->t), FACTOR(omega),
        BUFFER(work->p_values));
    pool_release(&c->scratch);
    level_drop_graph(c->level);
    return queue_status(cl);
}

/* ---- Into slices ---- */

/* Collective. To the host, the shared nodes are all that the rank owns. */
static int fetch_ghost_rows(Bsr *ghost_rows, DeviceCoarsening *work, Pool *pool)
{
    Coarsening *c = &work->coarsening;
    LevelMatrix *level = c->level;
    Opencl *cl = work->cl;
    Prolongator p = {{.height = level->a.rows.block, work->width}, .halo = level->p.halo};
    Bsr *e = &p.extended, own;
    Halo halo = level->a.halo;
    Pattern shared;
    Route route;
    halo.owned = work->fine->shared.count;
    TRY(NEW(pool, halo.shared, halo.owned));
    for (int32_t k = 0; k < halo.owned; k++)
        halo.shared[k] = k;
    TRY(pattern_take_rows(&shared, cl, pool, &work->p, work->fine->shared));
    TRY(pattern_download(&own, cl, pool, &shared));
    TRY(border_extend_pattern(e, &route, &halo, pool, pool, &own));
    TRY(list_read(cl, (List){shared.count, shared.source},
                  (size_t)(e->height * e->width) * sizeof *e->value, work->p_values, e->value));
    TRY(border_fetch_prolongator(&p, pool, &halo, &route, &c->nodes));
    level->p.off_process = p.off_process;

    *ghost_rows = (Bsr){halo.ghosts,
                        e->columns,
                        e->height,
                        e->width,
                        e->start + halo.owned,
                        e->column + shared.count,
                        e->value + (int64_t)shared.count * e->height * e->width};
    for (int32_t k = 0; k <= halo.ghosts; k++)
        ghost_rows->start[k] -= shared.count;
    return SAAMG_OK;
}

/* Their transpose over the extended nodes, rounded as their owners round them. */
static int keep_ghost_rows(Transfer *t, Opencl *cl, Pool *pool, const LevelMatrix *level,
                           const Bsr *p)
{
    SCOPED Pool scratch = {pool->env};
    int area = p->height * p->width;
    int64_t entries = bsr_blocks(p) * area;
    int32_t *source;
    Bsr transposed;
    void *rounded = pool_alloc(&scratch, entries, real_size(level->precision));
    TRY(pool_status(rounded));
    TRY(pattern_transpose(&transposed, &source, &scratch, p));
    for (int64_t k = 0; k < bsr_blocks(p); k++)
        transposed.column[k] += level->a.rows.nodes;
    for (int64_t e = 0; e < entries; e++) {
        int64_t r = e % area / p->height, c = e % p->height;
        double value = p->value[(int64_t)source[e / area] * area + c * p->width + r] / t->unit;
        if (level->precision == DOUBLE)
            ((double *)rounded)[e] = value;
        else
            ((float *)rounded)[e] = (float)value;
    }
    TRY(pattern_upload(&t->ghost_t, cl, pool, &transposed));
    return buffer_create(&t->ghost_values, cl, pool, entries, real_size(level->precision), rounded);
}

int device_slice_prolongator(DeviceCoarsening *work, Transfer *t, Pattern *ghost_rows)
{
    Coarsening *c = &work->coarsening;
    SCOPED Pool scratch = {c->kept.env};
    LevelMatrix *level = c->level;
    Opencl *cl = work->cl;
    size_t real = real_size(level->precision);
    Pattern transposed;
    General p = {&work->p, &transposed, halo_extent(&level->p.halo), &level->p.halo};
    Bsr ghosts;
    level->p.blocks = work->p.count;
    TRY(fetch_ghost_rows(&ghosts, work, &c->plan_pool));
    TRY(pattern_upload(ghost_rows, cl, &c->plan_pool, &ghosts));
    TRY(keep_ghost_rows(t, cl, &c->kept, level, &ghosts));

    TRY(pattern_transposed(&transposed, cl, &scratch, &work->p, ghosts.columns));
    TRY(general_create(&t->p, cl, &c->kept, blocks_of(level, work->width), p));
    general_fill(t->p, cl, p, (Blocks){work->p_values, 0, INT32_MAX, 1 / t->unit});
    pool_release(work->p_pool);
    t->own_t = (Pattern){transposed.rows, transposed.count};
    TRY(ints_create(&t->own_t.start, cl, &c->kept, transposed.rows + 1));
    ints_copy(cl, transposed.rows + 1, transposed.start, 0, 0, t->own_t.start, 0);
    TRY(buffer_create(&t->p->factors.row, cl, &c->kept, matrix_dofs(&level->a), real, NULL));
    return buffer_create(&t->p->factors.column, cl, &c->kept, (int64_t)p.columns * work->width,
                         real, NULL);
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
    device_round_scale((DeviceLevel *)level, NULL, t->fine_unit, true, p->factors.row);
    device_round_scale((DeviceLevel *)coarse, NULL, 1 / t->coarse_unit, false, column);
    TRY(comm_agree(level->a.comm));
    exchange_finish_fill(&p->exchange, cl, exchange_start_fill(&p->exchange, cl, column), column);
    return queue_status(cl);
}
