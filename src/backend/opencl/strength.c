#include "backend/opencl/coarsening.h"

static int find_hubs(DeviceCoarsening *work)
{
    Coarsening *c = &work->coarsening;
    const DeviceLevel *d = work->fine;
    Opencl *cl = work->cl;
    cl_mem tally = tally_start(cl);
    int64_t most;
    RUN(cl, PATTERNS, "count_uncoupled", d->graph.rows, BUFFER(d->graph.start), BUFFER(tally));
    TRY(coarsening_hub_degree(c, ints_read(cl, tally, 0), &most));
    TRY(ints_create(&work->is_hub, cl, &c->scratch, halo_extent(&d->level.a.halo)));
    RUN(cl, PATTERNS, "find_hubs", d->graph.rows, BUFFER(d->graph.start), ROWS_OF(d->lines),
        INTEGER(MIN(most, INT32_MAX)), BUFFER(work->is_hub));
    return device_fill_ghosts(d, sizeof(cl_int), work->is_hub);
}

int device_strength(Coarsening *c, double threshold)
{
    DeviceCoarsening *work = (DeviceCoarsening *)c;
    const DeviceLevel *d = work->fine;
    Opencl *cl = work->cl;
    work->threshold = (float)(threshold * threshold);
    TRY(find_hubs(work));
    TRY(buffer_create(&work->strength, cl, &c->scratch, d->triangle.blocks, sizeof(cl_float),
                      NULL));
    RUN(cl, squares_of(c->level), "measure", d->triangle.blocks, BUFFER(d->row),
        BUFFER(d->triangle.column), BUFFER(d->values), BUFFER(d->scale), BUFFER(work->is_hub),
        FLOAT(TO_A_HUB), FLOAT(NO_STRENGTH), BUFFER(work->strength));
    return queue_status(cl);
}
