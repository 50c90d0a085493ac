#include "backend/opencl/ring.h"

#include "base/parallel.h"

#include <string.h>

/* A slot takes the bus longer than its command takes the driver, and pinning is slow. */
enum { SLOTS = 2, SLOT_BYTES = 1 << 20, PAGE_BYTES = 4096 };

typedef struct Lane {
    _Alignas(CACHE_LINE) int64_t writes, bytes;
    cl_event sent[SLOTS]; /* or NULL */
} Lane;

struct Ring {
    Opencl *cl;
    char *memory;
    size_t slot_bytes;
    int lanes;
    Lane lane[];
};

static void release_ring(void *object)
{
    Ring *ring = object;
    for (const Lane *lane = ring->lane; lane < ring->lane + ring->lanes; lane++) {
        ring->cl->backend.traffic.bytes += lane->bytes;
        for (int slot = 0; slot < SLOTS; slot++)
            if (lane->sent[slot])
                clReleaseEvent(lane->sent[slot]);
    }
}

int ring_create(Ring **created, Opencl *cl, Pool *pool, size_t bytes)
{
    int lanes = pool->env->threads;
    size_t slots = (size_t)lanes * SLOTS;
    Ring *ring = *created =
        pool_alloc_resource(pool, sizeof *ring + (size_t)lanes * sizeof(Lane), release_ring);
    TRY(pool_status(ring));
    *ring = (Ring){cl, NULL, MIN(SLOT_BYTES, (bytes / slots / PAGE_BYTES + 1) * PAGE_BYTES), lanes};
    return pinned_create((void **)&ring->memory, cl, pool, slots * ring->slot_bytes);
}

static int write_slot(Ring *ring, int index, Env *env, cl_mem buffer, size_t offset, size_t bytes,
                      const void *host)
{
    cl_command_queue queue = ring->cl->device->queue;
    Lane *lane = &ring->lane[index];
    int slot = (int)(lane->writes++ % SLOTS);
    char *pinned = ring->memory + (size_t)(index * SLOTS + slot) * ring->slot_bytes;
    cl_event *sent = &lane->sent[slot];
    if (*sent) {
        TRY(CALL_CL(env, clWaitForEvents, 1, sent));
        clReleaseEvent(*sent);
        *sent = NULL;
    }
    memcpy(pinned, host, bytes);
    TRY(CALL_CL(env, clEnqueueWriteBuffer, queue, buffer, CL_FALSE, offset, bytes, pinned, 0, NULL,
                sent));
    lane->bytes += (int64_t)bytes;
    return CALL_CL(env, clFlush, queue);
}

int ring_write(Ring *ring, int lane, Env *env, cl_mem buffer, size_t offset, size_t bytes,
               const void *host)
{
    for (size_t done = 0; done < bytes; done += ring->slot_bytes)
        TRY(write_slot(ring, lane, env, buffer, offset + done, MIN(ring->slot_bytes, bytes - done),
                       (const char *)host + done));
    return SAAMG_OK;
}

typedef struct Upload {
    Ring *ring;
    cl_mem buffer;
    size_t bytes;
    const char *host;
} Upload;

static int write_pages(const Range *pages, void *data)
{
    const Upload *u = data;
    size_t first = MIN(u->bytes, (size_t)pages->first * PAGE_BYTES);
    size_t end = MIN(u->bytes, (size_t)pages->end * PAGE_BYTES);
    return ring_write(u->ring, pages->index, pages->pool->env, u->buffer, first, end - first,
                      u->host + first);
}

/* A discrete GPU's driver stages pageable memory too, but on one thread. Other devices copy it
 * once. */
int queue_write_large(Opencl *cl, cl_mem buffer, size_t bytes, const void *host)
{
    SCOPED Pool scratch = {cl->backend.comm->env};
    const DeviceFacts *facts = &cl->device->facts;
    size_t threads = (size_t)scratch.env->threads;
    if (!facts->is_gpu || facts->is_integrated || threads == 1 ||
        bytes < 4 * threads * SLOTS * SLOT_BYTES) {
        queue_write(cl, AT_ONCE, buffer, 0, bytes, host);
        return queue_status(cl);
    }
    Upload upload = {NULL, buffer, bytes, host};
    TRY(queue_status(cl));
    TRY(ring_create(&upload.ring, cl, &scratch, bytes));
    return parallel_for(&scratch, (int32_t)(bytes / PAGE_BYTES + 1), write_pages, &upload);
}
