/* Halo traffic for vectors on a device. MPI cannot read OpenCL buffers, so the shared nodes are
 * packed on the device and pass through pinned host memory. The device does whatever is launched
 * between the start and the finish while the host communicates. */
#ifndef BACKEND_OPENCL_EXCHANGE_H
#define BACKEND_OPENCL_EXCHANGE_H

#include "backend/opencl/queue.h"

typedef struct Exchange {
    const Halo *halo; /* NULL if this rank has nothing to send or receive */
    const Program *program;
    int block;
    size_t node_bytes, packed_bytes, owned_bytes, ghost_bytes;
    cl_mem shared, packed;
    void *host_packed, *host_ghosts;
} Exchange;

/* `halo` may be NULL. */
int exchange_create(Exchange *e, Opencl *cl, Pool *pool, const Halo *halo, Precision precision,
                    int block);

/* Gives the ghosts of x their owners' values. */
cl_event exchange_start_fill(const Exchange *e, Opencl *cl, cl_mem x);
void exchange_finish_fill(const Exchange *e, Opencl *cl, cl_event started, cl_mem x);

/* Adds the ghosts of x to their owners. */
cl_event exchange_start_add(const Exchange *e, Opencl *cl, cl_mem x);
void exchange_finish_add(const Exchange *e, Opencl *cl, cl_event started, cl_mem x);

#endif
