#include "backend/opencl/values.h"

#include "backend/opencl/assembly.h"
#include "backend/opencl/integers.h"
#include "backend/opencl/ring.h"

#include <string.h>

typedef struct DeviceReplica {
    Replica replica;
    Opencl *cl; /* like the buffer, only while replica.pool has anything */
    cl_mem values;
    Ring *ring;
    Pool *ring_pool; /* within that one */
    _Atomic bool has_failed;
} DeviceReplica;

static size_t bytes_of(const Symmetric *a, int64_t blocks)
{
    return (size_t)(blocks * a->block * a->block) * sizeof *a->value;
}

/* ---- Making a replica ---- */

static void send_blocks(Replica *replica, int lane, int64_t first, int64_t end,
                        const Symmetric *part)
{
    DeviceReplica *d = (DeviceReplica *)replica;
    Env own = {.c_locale = replica->pool.env->c_locale};
    if (!d->has_failed && ring_write(d->ring, lane, &own, d->values, bytes_of(part, first),
                                     bytes_of(part, end - first), symmetric_block(part, first)))
        d->has_failed = true;
}

static void close_ring(Replica *replica)
{
    DeviceReplica *d = (DeviceReplica *)replica;
    pool_release(d->ring_pool);
    if (d->has_failed)
        pool_release(&replica->pool);
}

static int start_replica(Replica **created, const Sink *sink, Pool *pool, const Assembly *assembly)
{
    TRY(replica_create(created, pool, sizeof(DeviceReplica), assembly));
    DeviceReplica *d = (DeviceReplica *)*created;
    TRY(queue_create(&d->cl, &d->replica.pool));
    d->cl->device = sink->device;
    d->cl->backend.comm = assembly->route.comm;
    return buffer_create(&d->values, d->cl, &d->replica.pool, assembly->part.blocks,
                         bytes_of(&assembly->part, 1), NULL);
}

/* The set-up will meet a device's failure again, and knows whether it may leave that device. */
static int keep_unless_failed(int status, Replica **replica, Pool *pool, Pool *trial)
{
    if (status == SAAMG_OK)
        pool_absorb(pool, trial);
    if (status != SAAMG_ERROR_DEVICE)
        return status;
    env_log(pool->env, "the values stay on the host: %s", pool->env->message);
    env_clear(pool->env);
    *replica = NULL;
    return SAAMG_OK;
}

static int open_ring(Replica **created, const Sink *sink, Pool *pool, const Assembly *assembly)
{
    TRY(start_replica(created, sink, pool, assembly));
    DeviceReplica *d = (DeviceReplica *)*created;
    d->replica.send = send_blocks;
    d->replica.close = close_ring;
    TRY(pool_nest(&d->ring_pool, &d->replica.pool));
    return ring_create(&d->ring, d->cl, d->ring_pool,
                       bytes_of(&assembly->part, assembly->part.blocks));
}

static int open_replica(const Sink *sink, Pool *pool, const Assembly *assembly, Replica **replica)
{
    SCOPED Pool trial = {pool->env};
    return keep_unless_failed(open_ring(replica, sink, &trial, assembly), replica, pool, &trial);
}

static int sum_elements(Replica **created, const Sink *sink, Pool *pool, const Mesh *mesh,
                        const Incidence *incidence, double *diagonal)
{
    const Symmetric *part = &mesh->assembly->part;
    TRY(start_replica(created, sink, pool, mesh->assembly));
    const DeviceReplica *d = (DeviceReplica *)*created;
    TRY(device_assemble(d->cl, d->values, mesh, incidence));
    queue_read(d->cl, d->values, 0, bytes_of(part, part->nodes), diagonal);
    return queue_status(d->cl);
}

static int assemble_replica(const Sink *sink, Pool *pool, const Mesh *mesh,
                            const Incidence *incidence, double *diagonal, Replica **replica)
{
    SCOPED Pool trial = {pool->env};
    return keep_unless_failed(sum_elements(replica, sink, &trial, mesh, incidence, diagonal),
                              replica, pool, &trial);
}

Sink device_sink(Device *device)
{
    return (Sink){open_replica, assemble_replica, device};
}

/* ---- Taking it over ---- */

/* Counts the blocks of the rows that the host has changed, and lists them unless `list` is NULL. */
static int64_t list_changes(const System *system, int32_t *list)
{
    const Symmetric *a = &system->matrix.rows;
    int64_t count = 0;
    for (int32_t i = 0; i < a->nodes; i++) {
        if (!system->matrix.replica->is_stale[i] && !system->supports.is_touched[i])
            continue;
        for (int64_t k = a->lower[i]; k <= a->lower[i + 1]; k++, count++)
            if (list)
                list[count] = k < a->lower[i + 1] ? (int32_t)k : i;
    }
    return count;
}

static int send_changed_rows(Opencl *cl, cl_mem values, const System *system)
{
    enum { MOST_BLOCKS = 1 << 16 }; /* at once */
    SCOPED Pool scratch = {cl->backend.comm->env};
    const Symmetric *a = &system->matrix.rows;
    int64_t count = list_changes(system, NULL), room = MIN(count, MOST_BLOCKS);
    int area = a->block * a->block;
    int32_t *list;
    double *blocks;
    cl_mem places;
    TRY(NEW(&scratch, list, count));
    TRY(NEW(&scratch, blocks, room * area));
    TRY(buffer_create(&places, cl, &scratch, room, sizeof *list, NULL));
    list_changes(system, list);
    for (int64_t length; (length = MIN(count, room)) > 0; count -= length, list += length) {
        for (int64_t k = 0; k < length; k++)
            memcpy(blocks + k * area, symmetric_block(a, list[k]), bytes_of(a, 1));
        queue_write(cl, AT_ONCE, places, 0, (size_t)length * sizeof *list, list);
        TRY(list_write(cl, (List){(int32_t)length, places}, bytes_of(a, 1), values, blocks));
    }
    return queue_status(cl);
}

static void send_run(Opencl *cl, cl_mem values, const Symmetric *a, int64_t first, int64_t end)
{
    queue_write(cl, AT_ONCE, values, bytes_of(a, first), bytes_of(a, end - first),
                symmetric_block(a, first));
}

static int send_changes(Opencl *cl, cl_mem values, const System *system)
{
    const Symmetric *a = &system->matrix.rows;
    send_run(cl, values, a, a->nodes, a->lower[0]);
    send_run(cl, values, a, a->lower[a->nodes], a->blocks);
    return send_changed_rows(cl, values, system);
}

/* Leaves *values NULL unless the replica is on this device. It is used up either way. */
static int take_replica(cl_mem *values, Opencl *cl, Pool *pool, Replica *replica)
{
    const DeviceReplica *d = (DeviceReplica *)replica;
    *values = NULL;
    if (!replica)
        return SAAMG_OK;
    if (replica->pool.newest && d->cl->device == cl->device) {
        TRY(buffer_share(d->values, cl, pool, d->cl->backend.device_bytes));
        cl->backend.traffic.bytes += d->cl->backend.traffic.bytes;
        cl->backend.traffic.bytes_read += d->cl->backend.traffic.bytes_read;
        *values = d->values;
    }
    pool_release(&replica->pool);
    return SAAMG_OK;
}

int device_values(cl_mem *values, Opencl *cl, Pool *pool, const System *system)
{
    SCOPED Pool scratch = {pool->env};
    const Symmetric *a = &system->matrix.rows;
    Incidence incidence;
    TRY(take_replica(values, cl, pool, system->matrix.replica));
    if (*values)
        return send_changes(cl, *values, system);
    TRY(buffer_create(values, cl, pool, a->blocks, bytes_of(a, 1), NULL));
    if (!system->matrix.deferred)
        return queue_write_large(cl, *values, bytes_of(a, a->blocks), a->value);
    TRY(mesh_incidence(&incidence, &scratch, system->mesh));
    TRY(device_assemble(cl, *values, system->mesh, &incidence));
    return send_changes(cl, *values, system);
}
