/* One solver's use of a device: its buffers, launches and transfers, all counted.
 *
 * Commands run in order. Those that return nothing are skipped once the call under way has failed,
 * so that a rank can go on through the iteration's communication and report at its end. */
#ifndef BACKEND_OPENCL_QUEUE_H
#define BACKEND_OPENCL_QUEUE_H

#include "backend/opencl/program.h"

/* Doubles are rounded on the host in pieces of this many, which stay in its cache. */
enum { STAGING_FLOATS = 1 << 16 };

/* A reduction has enough groups to fill the largest GPU, and few enough for one to add them up. */
enum { MOST_SUMS = 2048 };

typedef struct Opencl {
    Backend backend;
    Device *device;
    int64_t launched;
    /* Since the queue was last known to be idle: the bytes of the buffers that were released, and
     * whether a write was put off. */
    int64_t released_bytes;
    bool reads_host;
    cl_event milestone;  /* the end of the last full round of launches, or NULL */
    cl_mem partial_sums; /* [MOST_SUMS] for the reductions of plain vectors, and for scans */
    cl_mem result;       /* a Tile, or less, on its way to the host */
    float staging[STAGING_FLOATS];
} Opencl;

/* A zeroed one, which belongs to the pool. */
int queue_create(Opencl **cl, Pool *pool);

/* An entry of BackendOps. */
void queue_wait(Backend *);

static inline int queue_status(const Opencl *cl)
{
    return cl->backend.comm->env->status;
}

/* A buffer of `count` things, which belongs to the pool. It starts as `contents`, unless that is
 * NULL. */
int buffer_create(cl_mem *buffer, Opencl *cl, Pool *pool, int64_t count, size_t size,
                  const void *contents);

/* Makes the pool one more owner of a buffer of `bytes` that another user of the device created. */
int buffer_share(cl_mem buffer, Opencl *cl, Pool *pool, int64_t bytes);

/* Host memory that the device can copy to and from while it computes. */
int pinned_create(void **memory, Opencl *cl, Pool *pool, size_t bytes);

/* These fail for want of room on the device: for so many more bytes, or as `what` is too long. */
int queue_refuse_memory(Opencl *cl, size_t bytes);
int queue_refuse_size(Opencl *cl, const char *what);

typedef enum Waiting { LATER, AT_ONCE } Waiting;

void queue_write(Opencl *cl, Waiting, cl_mem buffer, size_t offset, size_t bytes, const void *host);
void queue_clear(Opencl *cl, cl_mem buffer, size_t bytes);
void queue_read(Opencl *cl, cl_mem buffer, size_t offset, size_t bytes, void *host);

/* A read that the host waits for while later commands run. It has then seen all earlier ones end.
 */
cl_event queue_start_read(Opencl *cl, cl_mem buffer, size_t offset, size_t bytes, void *host);
void queue_finish_read(Opencl *cl, cl_event started);

typedef struct Argument {
    size_t size;
    const void *value;
} Argument;

#define BUFFER(buffer) ((Argument){sizeof(cl_mem), &(cl_mem){buffer}})
#define INTEGER(number) ((Argument){sizeof(cl_int), &(cl_int){(cl_int)(number)}})
#define LONG(number) ((Argument){sizeof(cl_long), &(cl_long){number}})
#define FLOAT(number) ((Argument){sizeof(cl_float), &(cl_float){number}})
#define FACTOR(number) ((Argument){sizeof(cl_double), &(cl_double){number}})
#define NO_MORE ((Argument){0})

/* The work-items in each of a kernel's groups, which its source knows as GROUP. */
int64_t kernel_group(Opencl *cl, cl_kernel kernel);

/* Runs a kernel on at least `items` work-items. */
#define LAUNCH(cl, kernel, items, ...)                                                             \
    queue_launch(cl, kernel, items, (Argument[]){__VA_ARGS__, NO_MORE})
void queue_launch(Opencl *cl, cl_kernel kernel, int64_t items, const Argument *arguments);

/* Likewise by name, for a kernel whose first parameter is that count. */
#define RUN(...) RUN_EXPANDED(__VA_ARGS__)
#define RUN_EXPANDED(cl, variant, name, count, ...)                                                \
    queue_run(cl, variant, name, count, (Argument[]){LONG(count), __VA_ARGS__, NO_MORE})
void queue_run(Opencl *cl, Variant variant, const char *name, int64_t count,
               const Argument *arguments);

#endif
