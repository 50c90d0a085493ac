/* Sending large arrays from the host's pageable memory, on several threads and beside other work.
 *
 * Each thread has a lane of pinned slots. It fills one while the device reads the one before. */
#ifndef BACKEND_OPENCL_RING_H
#define BACKEND_OPENCL_RING_H

#include "backend/opencl/queue.h"

typedef struct Ring Ring;

/* A lane for each of the Env's threads, for about `bytes` in all. The pool's release waits for the
 * device. */
int ring_create(Ring **ring, Opencl *cl, Pool *pool, size_t bytes);

/* Threads may call this at once, each with its own lane and Env. The host's memory is free again
 * when it returns. */
int ring_write(Ring *ring, int lane, Env *env, cl_mem buffer, size_t offset, size_t bytes,
               const void *host);

/* Like queue_write, by whichever way is quicker on this device. */
int queue_write_large(Opencl *cl, cl_mem buffer, size_t bytes, const void *host);

#endif
