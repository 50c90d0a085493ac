#include "backend/opencl/coarsening.h"

int device_coarsening(LevelMatrix *level, Pool *pool, Coarsening **created)
{
    static const CoarseningOps ops = {device_p_coarsen, device_strength, device_aggregate,
                                      device_tentative, device_smooth,   device_plan};
    DeviceLevel *d = (DeviceLevel *)level;
    d->transfer = NULL;
    TRY(coarsening_create(created, pool, sizeof(DeviceCoarsening), &ops, level));
    DeviceCoarsening *work = (DeviceCoarsening *)*created;
    work->cl = opencl_of(level);
    work->fine = d;
    return pool_nest(&work->p_pool, &(*created)->plan_pool);
}

int device_number_nodes(DeviceCoarsening *work, cl_mem flags, List *flagged)
{
    Coarsening *c = &work->coarsening;
    const Matrix *a = &c->level->a;
    Opencl *cl = work->cl;
    TRY(list_create(flagged, cl, &c->scratch, a->rows.nodes, flags));
    TRY(layout_create(&c->nodes, &c->kept, a->comm, flagged->count));
    TRY(buffer_create(&work->number, cl, &c->scratch, halo_extent(&a->halo), sizeof(cl_long),
                      NULL));
    RUN(cl, PATTERNS, "number_flagged", a->rows.nodes, BUFFER(flags), LONG(c->nodes.first),
        BUFFER(work->number));
    return queue_status(cl);
}

int device_find_columns(DeviceCoarsening *work, List *foreign, int64_t **numbers)
{
    Coarsening *c = &work->coarsening;
    LevelMatrix *level = c->level;
    Opencl *cl = work->cl;
    int32_t extent = halo_extent(&level->a.halo), *column;
    cl_mem flags;
    TRY(ints_create(&work->column_of, cl, &c->scratch, extent));
    TRY(ints_create(&flags, cl, &c->scratch, extent + 1));
    RUN(cl, PATTERNS, "find_columns", extent, BUFFER(work->number), LONG(c->nodes.first),
        LONG(c->nodes.count), BUFFER(work->column_of), BUFFER(flags));
    TRY(list_create(foreign, cl, &c->scratch, extent, flags));
    TRY(NEW(&c->scratch, *numbers, foreign->count));
    TRY(NEW(&c->scratch, column, foreign->count));
    TRY(list_read(cl, *foreign, sizeof **numbers, work->number, *numbers));
    level->p = (Prolongator){0};
    TRY(halo_of_numbers(&level->p.halo, &c->kept, level->a.comm, &c->nodes, foreign->count,
                        *numbers, column));
    return list_write(cl, *foreign, sizeof *column, work->column_of, column);
}
