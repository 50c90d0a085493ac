#include "backend/opencl/device.h"

#include "backend/opencl.h"

#include <string.h>

/* What OpenCL 1.2 promises on every device. */
enum { LOCAL_BYTES = 32 << 10 };

extern const char cl_source_common[], cl_source_vector[], cl_source_tile[], cl_source_slices[],
    cl_source_matrix[], cl_source_level[], cl_source_galerkin[], cl_source_formulas[],
    cl_source_element[], cl_source_vector_io[];

static const struct {
    const char *prelude, *text;
} sources[] = {
    [VECTOR_SOURCE] = {cl_source_vector, cl_source_tile},
    [MATRIX_SOURCE] = {cl_source_slices, cl_source_matrix},
    [LEVEL_SOURCE] = {cl_source_slices, cl_source_level},
    [GALERKIN_SOURCE] = {cl_source_slices, cl_source_galerkin},
    [ELEMENT_SOURCE] = {cl_source_formulas, cl_source_element},
    [VECTOR_IO_SOURCE] = {"", cl_source_vector_io},
};

/* Room for any source's kernels. A source that outgrows it fails to build. */
enum { MAX_KERNELS = 24, NAME_BYTES = 32 };

struct Program {
    Program *next;
    Variant variant;
    cl_program program;
    cl_kernel kernel[MAX_KERNELS];
    char name[MAX_KERNELS][NAME_BYTES];
};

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

static void release_program(void *object)
{
    Program *program = object;
    for (int k = 0; k < MAX_KERNELS && program->kernel[k]; k++)
        clReleaseKernel(program->kernel[k]);
    if (program->program)
        clReleaseProgram(program->program);
    *program = (Program){program->next, program->variant};
}

static int refuse_build(const Device *device, cl_program program, cl_int code, Pool *scratch)
{
    size_t size = 0;
    char *log;
    clGetProgramBuildInfo(program, device->facts.id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    TRY(NEW_ZEROED(scratch, log, (int64_t)size + 1));
    clGetProgramBuildInfo(program, device->facts.id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    return FAIL(scratch->env, SAAMG_ERROR_DEVICE,
                "the kernels do not build for the OpenCL device %s (error %d): %s",
                device->facts.name, code, log);
}

static int build(Program *program, const Device *device, int group, Pool *scratch)
{
    Env *env = scratch->env;
    Variant variant = program->variant;
    const char *texts[] = {cl_source_common, sources[variant.source].prelude,
                           sources[variant.source].text};
    char options[128];
    env_format(env, options, sizeof options,
               "-w -D Real=%s -D GROUP=%d -D HEIGHT=%d -D WIDTH=%d -D IS_WIDE=%d",
               variant.precision == DOUBLE ? "double" : "float", group, variant.height,
               variant.width, variant.is_wide);
    cl_int code;
    program->program =
        clCreateProgramWithSource(device->context, LENGTH(texts), texts, NULL, &code);
    TRY(check_cl(env, code, "clCreateProgramWithSource"));
    code = clBuildProgram(program->program, 1, &device->facts.id, options, NULL, NULL);
    if (code != CL_SUCCESS)
        return refuse_build(device, program->program, code, scratch);
    TRY(CALL_CL(env, clCreateKernelsInProgram, program->program, MAX_KERNELS, program->kernel,
                NULL));
    for (int k = 0; k < MAX_KERNELS && program->kernel[k]; k++)
        TRY(CALL_CL(env, clGetKernelInfo, program->kernel[k], CL_KERNEL_FUNCTION_NAME, NAME_BYTES,
                    program->name[k], NULL));
    return SAAMG_OK;
}

static int check_fit(const Program *program, const Device *device, int group, Env *env, bool *fits)
{
    *fits = true;
    for (int k = 0; k < MAX_KERNELS && program->kernel[k]; k++) {
        size_t most;
        TRY(CALL_CL(env, clGetKernelWorkGroupInfo, program->kernel[k], device->facts.id,
                    CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, NULL));
        *fits &= most >= (size_t)group;
    }
    return SAAMG_OK;
}

/* A product keeps a block row and an energy for each work-item in local memory. */
static int local_bytes(Variant variant, int group)
{
    size_t each = (size_t)variant.height * real_size(variant.precision) + sizeof(double);
    return group * (variant.is_wide ? PANEL_WIDTH : 1) * (int)each;
}

/* A kernel that needs many registers allows smaller groups than its device, and tells so only once
 * it is built. */
static int build_to_fit(Program *program, const Device *device, Pool *scratch)
{
    for (int group = BEST_GROUP; group >= LEAST_GROUP; group /= 2) {
        if (group > device->facts.largest_group ||
            local_bytes(program->variant, group) >= LOCAL_BYTES)
            continue;
        bool fits;
        TRY(build(program, device, group, scratch));
        TRY(check_fit(program, device, group, scratch->env, &fits));
        if (fits)
            return SAAMG_OK;
        release_program(program);
    }
    return FAIL(scratch->env, SAAMG_ERROR_DEVICE,
                "the OpenCL device %s cannot run work-groups of %d", device->facts.name,
                LEAST_GROUP);
}

int device_program(Device *device, Variant variant, const Program **found)
{
    Program *program = device->programs;
    while (program && memcmp(&program->variant, &variant, sizeof variant) != 0)
        program = program->next;
    if (!program) {
        SCOPED Pool trial = {device->pool->env};
        TRY(pool_status(program = pool_alloc_resource(&trial, sizeof *program, release_program)));
        *program = (Program){device->programs, variant};
        TRY(build_to_fit(program, device, &trial));
        pool_absorb(device->pool, &trial);
        device->programs = program;
    }
    *found = program;
    return SAAMG_OK;
}

int device_wide_program(Device *device, const Program *plain, const Program **found)
{
    Variant variant = plain->variant;
    variant.is_wide = true;
    return device_program(device, variant, found);
}

/* A few short comparisons, beside the microseconds that a driver takes for a launch. */
cl_kernel kernel_named(const Program *program, const char *name)
{
    for (int k = 0; k < MAX_KERNELS; k++)
        if (program->name[k][0] == name[0] && strcmp(program->name[k], name) == 0)
            return program->kernel[k];
    return NULL;
}
