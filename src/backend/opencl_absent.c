#include "backend/opencl.h"

int opencl_refuse(Env *env)
{
    return FAIL(env, SAAMG_ERROR_UNAVAILABLE,
                "this libsaamg was built with OPENCL=0; use backend=cpu, or build it again");
}

int opencl_open(Backend **backend, Pool *pool, Comm *comm, int device, DeviceCache *cache)
{
    (void)backend, (void)pool, (void)device, (void)cache;
    return opencl_refuse(comm->env);
}

int device_prepare(Sink *sink, const Space *space, const Options *options, DeviceCache *cache)
{
    (void)sink, (void)options, (void)cache;
    return opencl_refuse(space->comm->env);
}

bool opencl_has_gpu(const Comm *comm, int device, const DeviceCache *cache)
{
    (void)comm, (void)device, (void)cache;
    return false;
}

int opencl_count_devices(Env *env, int *count)
{
    *count = 0;
    return opencl_refuse(env);
}

int opencl_describe_device(Env *env, int index, char *text, size_t size)
{
    (void)index, (void)text, (void)size;
    return opencl_refuse(env);
}
