/* Each exchange waits for its read before MPI touches the pinned memory, so the copies of the
 * exchange before it have ended too. */
#include "backend/opencl/exchange.h"

int exchange_create(Exchange *e, Opencl *cl, Pool *pool, const Halo *halo, Precision precision,
                    int block)
{
    *e = (Exchange){.block = block, .node_bytes = (size_t)block * real_size(precision)};
    if (!halo || halo->ghosts + halo->route.arrivals == 0)
        return SAAMG_OK;
    e->halo = halo;
    e->packed_bytes = (size_t)halo->route.arrivals * e->node_bytes;
    e->owned_bytes = (size_t)halo->owned * e->node_bytes;
    e->ghost_bytes = (size_t)halo->ghosts * e->node_bytes;
    TRY(device_program(cl->device, (Variant){VECTOR_SOURCE, precision}, &e->program));
    TRY(buffer_create(&e->shared, cl, pool, halo->route.arrivals, sizeof(cl_int), halo->shared));
    TRY(buffer_create(&e->packed, cl, pool, halo->route.arrivals, e->node_bytes, NULL));
    TRY(pinned_create(&e->host_packed, cl, pool, e->packed_bytes + e->ghost_bytes));
    e->host_ghosts = (char *)e->host_packed + e->packed_bytes;
    return SAAMG_OK;
}

cl_event exchange_start_fill(const Exchange *e, Opencl *cl, cl_mem x)
{
    if (!e->halo)
        return NULL;
    int64_t length = e->halo->route.arrivals * e->block;
    LAUNCH(cl, kernel_named(e->program, "pack"), length, INTEGER(length), INTEGER(e->block),
           BUFFER(e->shared), BUFFER(x), BUFFER(e->packed));
    return queue_start_read(cl, e->packed, 0, e->packed_bytes, e->host_packed);
}

void exchange_finish_fill(const Exchange *e, Opencl *cl, cl_event started, cl_mem x)
{
    if (!e->halo)
        return;
    queue_finish_read(cl, started);
    route_start_reply(&e->halo->route, e->node_bytes, e->host_packed, e->host_ghosts);
    route_finish(&e->halo->route);
    queue_write(cl, LATER, x, e->owned_bytes, e->ghost_bytes, e->host_ghosts);
}

cl_event exchange_start_add(const Exchange *e, Opencl *cl, cl_mem x)
{
    if (!e->halo)
        return NULL;
    return queue_start_read(cl, x, e->owned_bytes, e->ghost_bytes, e->host_ghosts);
}

void exchange_finish_add(const Exchange *e, Opencl *cl, cl_event started, cl_mem x)
{
    if (!e->halo)
        return;
    const Route *route = &e->halo->route;
    queue_finish_read(cl, started);
    route_start_send(route, e->node_bytes, e->host_ghosts, e->host_packed);
    route_finish(route);
    queue_write(cl, LATER, e->packed, 0, e->packed_bytes, e->host_packed);
    /* Several ranks may add to one node, so each has a launch of its own. */
    for (int k = 0; k < route->in.count; k++) {
        int64_t first = route->in.start[k] * e->block, end = route->in.start[k + 1] * e->block;
        LAUNCH(cl, kernel_named(e->program, "add_packed"), end - first, INTEGER(first),
               INTEGER(end), INTEGER(e->block), BUFFER(e->shared), BUFFER(e->packed), BUFFER(x));
    }
}
