#include "backend/opencl/platform.h"

#include "backend/opencl.h"

#include <CL/cl_ext.h>

int check_cl(Env *env, cl_int code, const char *call)
{
    if (code == CL_SUCCESS)
        return SAAMG_OK;
    const char *cause = code == CL_MEM_OBJECT_ALLOCATION_FAILURE ? " (out of device memory)"
                        : code == CL_OUT_OF_RESOURCES            ? " (out of resources)"
                        : code == CL_OUT_OF_HOST_MEMORY          ? " (out of host memory)"
                                                                 : "";
    return FAIL(env, SAAMG_ERROR_DEVICE, "%s failed with OpenCL error %d%s", call, code, cause);
}

#define ASK(env, id, what, answer)                                                                 \
    CALL_CL(env, clGetDeviceInfo, id, what, sizeof(answer), &(answer), NULL)

int platform_learn(DeviceFacts *facts, Env *env, cl_device_id id)
{
    cl_platform_id platform;
    cl_device_type type;
    cl_device_fp_config doubles;
    cl_bool shares_memory;
    cl_ulong memory, buffer;
    cl_uint units;
    size_t group;
    char name[1024], platform_name[1024];
    TRY(CALL_CL(env, clGetDeviceInfo, id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform,
                NULL));
    TRY(ASK(env, id, CL_DEVICE_TYPE, type));
    TRY(ASK(env, id, CL_DEVICE_DOUBLE_FP_CONFIG, doubles));
    TRY(ASK(env, id, CL_DEVICE_HOST_UNIFIED_MEMORY, shares_memory));
    TRY(ASK(env, id, CL_DEVICE_GLOBAL_MEM_SIZE, memory));
    TRY(ASK(env, id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, buffer));
    TRY(ASK(env, id, CL_DEVICE_MAX_COMPUTE_UNITS, units));
    TRY(ASK(env, id, CL_DEVICE_MAX_WORK_GROUP_SIZE, group));
    TRY(ASK(env, id, CL_DEVICE_NAME, name));
    TRY(CALL_CL(env, clGetPlatformInfo, platform, CL_PLATFORM_NAME, sizeof platform_name,
                platform_name, NULL));
    *facts = (DeviceFacts){.id = id,
                           .platform = platform,
                           .is_gpu = type & CL_DEVICE_TYPE_GPU,
                           .is_integrated = shares_memory,
                           .has_doubles = doubles != 0,
                           .memory = (int64_t)memory,
                           .largest_buffer = (int64_t)buffer,
                           .largest_group = (int64_t)group,
                           .compute_units = units};
    env_format(env, facts->name, NAME_SIZE, "%s", name);
    env_format(env, facts->platform_name, NAME_SIZE, "%s", platform_name);
    return SAAMG_OK;
}

typedef struct DeviceList {
    Pool *pool;
    DeviceFacts *facts;
    int64_t count, capacity;
    Env driver; /* takes the failures of single platforms and devices, and keeps the first */
} DeviceList;

/* Leaves out what does not answer: a stale driver must not hide the others. */
static int list_platform(DeviceList *list, cl_platform_id platform)
{
    cl_uint count = 0;
    cl_device_id *ids;
    cl_int code = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count);
    if (code == CL_DEVICE_NOT_FOUND || check_cl(&list->driver, code, "clGetDeviceIDs") != SAAMG_OK)
        return SAAMG_OK;
    TRY(NEW(list->pool, ids, count));
    if (CALL_CL(&list->driver, clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, count, ids, NULL) !=
        SAAMG_OK)
        return SAAMG_OK;
    TRY(RESERVE(list->pool, list->facts, list->capacity, list->count + count));
    for (cl_uint k = 0; k < count; k++)
        list->count += platform_learn(&list->facts[list->count], &list->driver, ids[k]) == SAAMG_OK;
    return SAAMG_OK;
}

static int list_devices(DeviceList *list)
{
    Env *env = list->pool->env;
    cl_uint count = 0;
    cl_platform_id *platforms;
    cl_int code = clGetPlatformIDs(0, NULL, &count);
    if (code == CL_PLATFORM_NOT_FOUND_KHR)
        return SAAMG_OK;
    TRY(check_cl(env, code, "clGetPlatformIDs"));
    TRY(NEW(list->pool, platforms, count));
    TRY(CALL_CL(env, clGetPlatformIDs, count, platforms, NULL));
    list->driver = (Env){.c_locale = env->c_locale};
    for (cl_uint k = 0; k < count; k++)
        TRY(list_platform(list, platforms[k]));
    if (list->driver.status == SAAMG_OK)
        return SAAMG_OK;
    if (list->count == 0)
        return FAIL(env, SAAMG_ERROR_DEVICE, "no OpenCL device answers: %s", list->driver.message);
    env_log(env, "an OpenCL platform or device is left out: %s", list->driver.message);
    return SAAMG_OK;
}

static int require_index(const DeviceList *list, int index)
{
    if (list->count == 0)
        return FAIL(list->pool->env, SAAMG_ERROR_DEVICE,
                    "there is no OpenCL platform with a device; install your GPU's driver, or use "
                    "backend=cpu");
    if (index < 0 || index >= list->count)
        return FAIL(list->pool->env, SAAMG_ERROR_DEVICE,
                    "there is no OpenCL device %d; this host has devices 0 to %d", index,
                    (int)list->count - 1);
    return SAAMG_OK;
}

static int merit(const DeviceFacts *facts)
{
    return !facts->has_doubles ? 0 : !facts->is_gpu ? 1 : facts->is_integrated ? 2 : 3;
}

static bool is_better(const DeviceFacts *a, const DeviceFacts *b)
{
    return merit(a) != merit(b) ? merit(a) > merit(b) : a->memory > b->memory;
}

/* The ranks get equal shares, which a much smaller card, such as a display's, would hold up. */
static bool is_peer(const DeviceFacts *facts, const DeviceFacts *best)
{
    return merit(facts) == merit(best) && 3 * facts->memory >= best->memory;
}

/* Deals the best device and its peers out to the ranks of a host, in turn. */
static int deal(const DeviceList *list, int turn)
{
    const DeviceFacts *best = list->facts;
    int peers = 0;
    for (int k = 1; k < list->count; k++)
        best = is_better(&list->facts[k], best) ? &list->facts[k] : best;
    for (int k = 0; k < list->count; k++)
        peers += is_peer(&list->facts[k], best);
    for (int k = 0, seen = 0; k < list->count; k++)
        if (is_peer(&list->facts[k], best) && seen++ == turn % peers)
            return k;
    return -1;
}

int platform_choose(DeviceFacts *facts, const Comm *comm, int index)
{
    SCOPED Pool scratch = {comm->env};
    DeviceList list = {&scratch};
    TRY(list_devices(&list));
    index = index < 0 ? deal(&list, comm->turn) : index;
    TRY(require_index(&list, index));
    *facts = list.facts[index];
    return require_doubles(facts, comm->env);
}

int require_doubles(const DeviceFacts *facts, Env *env)
{
    if (!facts->has_doubles)
        return FAIL(env, SAAMG_ERROR_DEVICE,
                    "the OpenCL device %s has no double precision; choose another, or backend=cpu",
                    facts->name);
    return SAAMG_OK;
}

int opencl_count_devices(Env *env, int *count)
{
    SCOPED Pool scratch = {env};
    DeviceList list = {&scratch};
    TRY(list_devices(&list));
    *count = (int)list.count;
    return SAAMG_OK;
}

int opencl_describe_device(Env *env, int index, char *text, size_t size)
{
    SCOPED Pool scratch = {env};
    DeviceList list = {&scratch};
    TRY(list_devices(&list));
    TRY(require_index(&list, index));
    const DeviceFacts *facts = &list.facts[index];
    env_format(env, text, size, "%s (%s): %s, %d compute units, %.1f GiB%s", facts->name,
               facts->platform_name, facts->is_gpu ? "GPU" : "not a GPU", (int)facts->compute_units,
               (double)facts->memory / (1 << 30), facts->has_doubles ? "" : ", no doubles");
    return SAAMG_OK;
}
