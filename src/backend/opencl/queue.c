#include "backend/opencl/queue.h"

/* Each waiting command takes the host's memory, and dynamics never reads back. So the host runs at
 * most two rounds of launches ahead, and waits only while the device has a whole one to do. */
enum { ROUND = 256 };

typedef struct Buffer {
    Opencl *cl;
    cl_mem memory;
    int64_t bytes;
    void *mapped;
} Buffer;

static Env *env_of(const Opencl *cl)
{
    return cl->backend.comm->env;
}

static void note_idle(Opencl *cl)
{
    cl->released_bytes = 0;
    cl->reads_host = false;
}

/* Clean-up has no failure to report. */
static void drain(Opencl *cl)
{
    clFinish(cl->device->queue);
    note_idle(cl);
}

void queue_wait(Backend *backend)
{
    Opencl *cl = (Opencl *)backend;
    CALL_CL(env_of(cl), clFinish, cl->device->queue);
    note_idle(cl);
}

static void release_queue(void *object)
{
    Opencl *cl = object;
    if (cl->device)
        drain(cl);
    if (cl->milestone)
        clReleaseEvent(cl->milestone);
}

int queue_create(Opencl **cl, Pool *pool)
{
    return pool_status(*cl = pool_alloc_resource(pool, sizeof **cl, release_queue));
}

/* The runtime frees a buffer once its commands are done, so the host goes on. But it must not free
 * an array of its own that a command has yet to read, and that may come next. */
static void release_buffer(void *object)
{
    Buffer *buffer = object;
    Opencl *cl = buffer->cl;
    if (buffer->mapped)
        clEnqueueUnmapMemObject(cl->device->queue, buffer->memory, buffer->mapped, 0, NULL, NULL);
    if (buffer->mapped || cl->reads_host)
        drain(cl);
    if (buffer->memory)
        clReleaseMemObject(buffer->memory);
    cl->backend.device_bytes -= buffer->bytes;
    cl->released_bytes += buffer->bytes;
}

int queue_refuse_size(Opencl *cl, const char *what)
{
    cl->backend.is_full = true;
    return FAIL(env_of(cl), SAAMG_ERROR_DEVICE,
                "on one device, %s may have at most %d entries; use more devices, or backend=cpu",
                what, MAX_LOCAL);
}

int queue_refuse_memory(Opencl *cl, size_t bytes)
{
    const DeviceFacts *facts = &cl->device->facts;
    cl->backend.is_full = true;
    return FAIL(env_of(cl), SAAMG_ERROR_DEVICE,
                "out of device memory: at least %lld bytes are needed on %s, which has %lld in all "
                "and allows %lld in one buffer; use more devices, or backend=cpu",
                (long long)cl->backend.device_bytes + (long long)bytes, facts->name,
                (long long)facts->memory, (long long)facts->largest_buffer);
}

/* Some drivers find out only at a buffer's first use that it does not fit. */
static void check_use(Opencl *cl, cl_int code, const char *call)
{
    if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE)
        queue_refuse_memory(cl, 0);
    else
        check_cl(env_of(cl), code, call);
}

#define ENQUEUE(cl, function, ...)                                                                 \
    check_use(cl, function((cl)->device->queue, __VA_ARGS__), #function)

static void count_bytes(Buffer *buffer, int64_t bytes)
{
    Backend *backend = &buffer->cl->backend;
    backend->device_bytes += buffer->bytes = bytes;
    backend->device_peak = MAX(backend->device_peak, backend->device_bytes);
}

int buffer_create(cl_mem *created, Opencl *cl, Pool *pool, int64_t count, size_t size,
                  const void *contents)
{
    const Device *device = cl->device;
    Backend *backend = &cl->backend;
    size_t bytes = (size_t)MAX(count, 1) * size;
    TRY(queue_status(cl));
    if ((int64_t)bytes >
        MIN(device->facts.largest_buffer, device->facts.memory - backend->device_bytes))
        return queue_refuse_memory(cl, bytes);
    /* Released buffers never add to the peak. */
    if (cl->released_bytes > 0 &&
        backend->device_bytes + cl->released_bytes + (int64_t)bytes > backend->device_peak)
        queue_wait(backend);
    Buffer *buffer = pool_alloc_resource(pool, sizeof *buffer, release_buffer);
    TRY(pool_status(buffer));
    cl_int code;
    *buffer = (Buffer){cl, clCreateBuffer(device->context, CL_MEM_READ_WRITE, bytes, NULL, &code)};
    /* Drivers allocate on first use, and would fail only then. */
    if (code == CL_SUCCESS)
        code = clEnqueueMigrateMemObjects(device->queue, 1, &buffer->memory,
                                          CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, NULL, NULL);
    if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_RESOURCES)
        return queue_refuse_memory(cl, bytes);
    TRY(check_cl(env_of(cl), code, "clCreateBuffer"));
    count_bytes(buffer, (int64_t)bytes);
    *created = buffer->memory;
    if (contents)
        queue_write(cl, AT_ONCE, buffer->memory, 0, (size_t)count * size, contents);
    return queue_status(cl);
}

int buffer_share(cl_mem memory, Opencl *cl, Pool *pool, int64_t bytes)
{
    Buffer *buffer = pool_alloc_resource(pool, sizeof *buffer, release_buffer);
    TRY(pool_status(buffer));
    buffer->cl = cl;
    TRY(CALL_CL(env_of(cl), clRetainMemObject, memory));
    buffer->memory = memory;
    count_bytes(buffer, bytes);
    return SAAMG_OK;
}

int pinned_create(void **memory, Opencl *cl, Pool *pool, size_t bytes)
{
    Buffer *buffer = pool_alloc_resource(pool, sizeof *buffer, release_buffer);
    TRY(pool_status(buffer));
    cl_int code;
    *buffer = (Buffer){
        cl, clCreateBuffer(cl->device->context, CL_MEM_ALLOC_HOST_PTR, MAX(bytes, 1), NULL, &code)};
    TRY(check_cl(env_of(cl), code, "clCreateBuffer"));
    *memory = buffer->mapped =
        clEnqueueMapBuffer(cl->device->queue, buffer->memory, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                           0, MAX(bytes, 1), 0, NULL, NULL, &code);
    return check_cl(env_of(cl), code, "clEnqueueMapBuffer");
}

void queue_write(Opencl *cl, Waiting waiting, cl_mem buffer, size_t offset, size_t bytes,
                 const void *host)
{
    if (bytes == 0 || queue_status(cl) != SAAMG_OK)
        return;
    ENQUEUE(cl, clEnqueueWriteBuffer, buffer, waiting == AT_ONCE, offset, bytes, host, 0, NULL,
            NULL);
    cl->reads_host |= waiting == LATER;
    cl->backend.traffic.bytes += (int64_t)bytes;
}

void queue_clear(Opencl *cl, cl_mem buffer, size_t bytes)
{
    if (bytes > 0 && queue_status(cl) == SAAMG_OK)
        ENQUEUE(cl, clEnqueueFillBuffer, buffer, &(cl_int){0}, sizeof(cl_int), 0, bytes, 0, NULL,
                NULL);
}

static void enqueue_read(Opencl *cl, cl_mem buffer, size_t offset, size_t bytes, void *host,
                         cl_event *event)
{
    if (bytes == 0 || queue_status(cl) != SAAMG_OK)
        return;
    ENQUEUE(cl, clEnqueueReadBuffer, buffer, !event, offset, bytes, host, 0, NULL, event);
    cl->backend.traffic.bytes += (int64_t)bytes;
    cl->backend.traffic.bytes_read += (int64_t)bytes;
    cl->backend.traffic.read_backs++;
    if (!event && queue_status(cl) == SAAMG_OK)
        note_idle(cl);
}

void queue_read(Opencl *cl, cl_mem buffer, size_t offset, size_t bytes, void *host)
{
    enqueue_read(cl, buffer, offset, bytes, host, NULL);
}

cl_event queue_start_read(Opencl *cl, cl_mem buffer, size_t offset, size_t bytes, void *host)
{
    cl_event started = NULL;
    enqueue_read(cl, buffer, offset, bytes, host, &started);
    return started;
}

/* Releases the event. The device gets the later commands first. */
static void wait_for(Opencl *cl, cl_event event)
{
    CALL_CL(env_of(cl), clFlush, cl->device->queue);
    CALL_CL(env_of(cl), clWaitForEvents, 1, &event);
    clReleaseEvent(event);
}

void queue_finish_read(Opencl *cl, cl_event started)
{
    if (started)
        wait_for(cl, started);
    else
        queue_wait(&cl->backend);
}

int64_t kernel_group(Opencl *cl, cl_kernel kernel)
{
    size_t group[3] = {1};
    CALL_CL(env_of(cl), clGetKernelWorkGroupInfo, kernel, cl->device->facts.id,
            CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof group, group, NULL);
    return (int64_t)group[0];
}

void queue_launch(Opencl *cl, cl_kernel kernel, int64_t items, const Argument *arguments)
{
    size_t group = (size_t)kernel_group(cl, kernel),
           total = ((size_t)items + group - 1) / group * group;
    for (cl_uint k = 0; arguments[k].size && queue_status(cl) == SAAMG_OK; k++)
        CALL_CL(env_of(cl), clSetKernelArg, kernel, k, arguments[k].size, arguments[k].value);
    if (items == 0 || queue_status(cl) != SAAMG_OK)
        return;
    cl_event milestone = NULL;
    ENQUEUE(cl, clEnqueueNDRangeKernel, kernel, 1, NULL, &total, &group, 0, NULL,
            ++cl->launched % ROUND == 0 ? &milestone : NULL);
    cl->backend.traffic.launches++;
    if (!milestone)
        return;
    if (cl->milestone)
        wait_for(cl, cl->milestone);
    cl->milestone = milestone;
}

void queue_run(Opencl *cl, Variant variant, const char *name, int64_t count,
               const Argument *arguments)
{
    const Program *program;
    if (count > 0 && queue_status(cl) == SAAMG_OK &&
        device_program(cl->device, variant, &program) == SAAMG_OK)
        queue_launch(cl, kernel_named(program, name), count, arguments);
}
