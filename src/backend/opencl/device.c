#include "backend/opencl/device.h"

#include "backend/opencl.h"

static void close_device(void *object)
{
    Device *device = object;
    if (device->queue)
        clReleaseCommandQueue(device->queue);
    if (device->context)
        clReleaseContext(device->context);
}

static int connect(Device *device, Env *env)
{
    const DeviceFacts *facts = &device->facts;
    cl_int code;
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                          (cl_context_properties)facts->platform, 0};
    device->context = clCreateContext(properties, 1, &facts->id, NULL, NULL, &code);
    TRY(check_cl(env, code, "clCreateContext"));
    device->queue = clCreateCommandQueue(device->context, facts->id, 0, &code);
    return check_cl(env, code, "clCreateCommandQueue");
}

int device_open(Device **device, const Comm *comm, int index, DeviceCache *cache)
{
    for (*device = cache->first; *device; *device = (*device)->next)
        if ((*device)->index == index)
            return SAAMG_OK;
    SCOPED Pool trial = {comm->env};
    Device *opened = pool_alloc_resource(&trial, sizeof *opened, close_device);
    TRY(pool_status(opened));
    *opened = (Device){cache->first, cache->pool, index};
    TRY(platform_choose(&opened->facts, comm, index));
    TRY(connect(opened, comm->env));
    pool_absorb(cache->pool, &trial);
    *device = cache->first = opened;
    return SAAMG_OK;
}

#define ASK_QUEUE(what, Type, answer)                                                              \
    CALL_CL(env, clGetCommandQueueInfo, queue, what, sizeof(Type), answer, NULL)

int device_adopt(cl_command_queue queue, DeviceCache *cache)
{
    Env *env = cache->pool->env;
    SCOPED Pool trial = {env};
    cl_command_queue_properties properties;
    cl_context context;
    cl_device_id id;
    if (device_of_caller(cache))
        return FAIL(env, SAAMG_ERROR_ARGUMENT, "this context has been given a queue already");
    TRY(ASK_QUEUE(CL_QUEUE_PROPERTIES, cl_command_queue_properties, &properties));
    TRY(ASK_QUEUE(CL_QUEUE_CONTEXT, cl_context, &context));
    TRY(ASK_QUEUE(CL_QUEUE_DEVICE, cl_device_id, &id));
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return FAIL(env, SAAMG_ERROR_ARGUMENT,
                    "the queue may run its commands out of order; give an in-order one");
    Device *device = pool_alloc_resource(&trial, sizeof *device, close_device);
    TRY(pool_status(device));
    *device = (Device){cache->first, cache->pool, -1, .is_callers = true};
    TRY(platform_learn(&device->facts, env, id));
    TRY(require_doubles(&device->facts, env));
    TRY(CALL_CL(env, clRetainContext, context));
    device->context = context;
    TRY(CALL_CL(env, clRetainCommandQueue, queue));
    device->queue = queue;
    pool_absorb(cache->pool, &trial);
    cache->first = device;
    return SAAMG_OK;
}

Device *device_of_caller(const DeviceCache *cache)
{
    Device *device = cache->first;
    while (device && !device->is_callers)
        device = device->next;
    return device;
}

bool opencl_has_gpu(const Comm *comm, int device, const DeviceCache *cache)
{
    for (const Device *open = cache->first; open; open = open->next)
        if (open->index == device)
            return open->facts.is_gpu;
    /* Having no device is no failure here, so the search gets an Env to fail in. */
    Env quiet = *comm->env;
    DeviceFacts facts;
    return platform_choose(&facts, &(Comm){&quiet, .turn = comm->turn}, device) == SAAMG_OK &&
           facts.is_gpu;
}
