#include "backend/opencl/program.h"

#include <pthread.h>
#include <string.h>

/* What OpenCL 1.2 promises on every device. */
enum { LOCAL_BYTES = 32 << 10 };

/* Room for any source's files and kernels. A source that outgrows it fails to build. */
enum { MAX_FILES = 12, MAX_KERNELS = 64, NAME_BYTES = 32 };

extern const char cl_source_aggregate[], cl_source_common[], cl_source_element[], cl_source_fill[],
    cl_source_formulas[], cl_source_galerkin[], cl_source_integers[], cl_source_layout[],
    cl_source_level[], cl_source_lines[], cl_source_matrix[], cl_source_midside[],
    cl_source_p_coarsening[], cl_source_pattern[], cl_source_prolongator[], cl_source_slices[],
    cl_source_symbolic[], cl_source_tile[], cl_source_vector[], cl_source_vector_io[];

static const char *const sources[][MAX_FILES] = {
    [VECTOR_SOURCE] = {cl_source_common, cl_source_vector, cl_source_tile},
    [PATTERN_SOURCE] = {cl_source_common, cl_source_integers, cl_source_pattern, cl_source_slices,
                        cl_source_layout, cl_source_lines, cl_source_aggregate, cl_source_symbolic,
                        cl_source_midside, cl_source_p_coarsening},
    [BLOCK_SOURCE] = {cl_source_common, cl_source_slices, cl_source_matrix, cl_source_fill,
                      cl_source_level, cl_source_prolongator, cl_source_galerkin},
    [ELEMENT_SOURCE] = {cl_source_common, cl_source_formulas, cl_source_element},
    [VECTOR_IO_SOURCE] = {cl_source_common, cl_source_vector_io},
};

struct Program {
    Program *next;
    const Device *device;
    Variant variant;
    bool is_ready;

    /* While `has_builder`, that thread alone touches `program` and `code`. */
    bool has_builder;
    pthread_t builder;
    int group;
    char options[128];
    cl_program program;
    cl_int code;

    cl_kernel kernel[MAX_KERNELS];
    char name[MAX_KERNELS][NAME_BYTES];
};

static void release_program(void *object)
{
    Program *program = object;
    if (program->has_builder)
        pthread_join(program->builder, NULL);
    for (int k = 0; k < MAX_KERNELS && program->kernel[k]; k++)
        clReleaseKernel(program->kernel[k]);
    if (program->program)
        clReleaseProgram(program->program);
    *program = (Program){program->next, program->device, program->variant};
}

/* The largest up to `most` that the device allows, or less than LEAST_GROUP. A product keeps a
 * block row and an energy for each work-item in local memory. */
static int choose_group(const Program *program, int most)
{
    Variant v = program->variant;
    size_t each = (size_t)MAX(v.height, v.width) * real_size(v.precision) + sizeof(double);
    while (most >= LEAST_GROUP && (most > program->device->facts.largest_group ||
                                   most * (v.is_wide ? PANEL_WIDTH : 1) * (int)each >= LOCAL_BYTES))
        most /= 2;
    return most;
}

static int create_program(Program *program, int most_group, Env *env)
{
    Variant variant = program->variant;
    const char *const *files = sources[variant.source];
    cl_uint count = 0;
    cl_int code;
    program->group = choose_group(program, most_group);
    if (program->group < LEAST_GROUP)
        return FAIL(env, SAAMG_ERROR_DEVICE, "the OpenCL device %s cannot run work-groups of %d",
                    program->device->facts.name, LEAST_GROUP);
    env_format(env, program->options, sizeof program->options,
               "-w -D Real=%s -D GROUP=%d -D HEIGHT=%d -D WIDTH=%d -D IS_WIDE=%d",
               variant.precision == DOUBLE ? "double" : "float", program->group, variant.height,
               variant.width, variant.is_wide);
    while (count < MAX_FILES && files[count])
        count++;
    program->program = clCreateProgramWithSource(program->device->context, count,
                                                 (const char **)files, NULL, &code);
    return check_cl(env, code, "clCreateProgramWithSource");
}

static void *compile(void *object)
{
    Program *program = object;
    program->code = clBuildProgram(program->program, 1, &program->device->facts.id,
                                   program->options, NULL, NULL);
    return NULL;
}

static int refuse_build(const Program *program, Env *env)
{
    SCOPED Pool scratch = {env};
    const DeviceFacts *facts = &program->device->facts;
    size_t size = 0;
    char *log;
    clGetProgramBuildInfo(program->program, facts->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    TRY(NEW_ZEROED(&scratch, log, (int64_t)size + 1));
    clGetProgramBuildInfo(program->program, facts->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    return FAIL(env, SAAMG_ERROR_DEVICE,
                "the kernels do not build for the OpenCL device %s (error %d): %s", facts->name,
                program->code, log);
}

/* The program is ready if they all allow its group. */
static int create_kernels(Program *program, Env *env)
{
    bool fits = true;
    if (program->code != CL_SUCCESS)
        return refuse_build(program, env);
    TRY(CALL_CL(env, clCreateKernelsInProgram, program->program, MAX_KERNELS, program->kernel,
                NULL));
    for (int k = 0; k < MAX_KERNELS && program->kernel[k]; k++) {
        size_t most;
        TRY(CALL_CL(env, clGetKernelInfo, program->kernel[k], CL_KERNEL_FUNCTION_NAME, NAME_BYTES,
                    program->name[k], NULL));
        TRY(CALL_CL(env, clGetKernelWorkGroupInfo, program->kernel[k], program->device->facts.id,
                    CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, NULL));
        fits &= most >= (size_t)program->group;
    }
    program->is_ready = fits;
    return SAAMG_OK;
}

/* A kernel that needs many registers allows smaller groups than its device, and tells so only once
 * it is built. */
static int build_to_fit(Program *program, Env *env)
{
    if (program->has_builder) {
        pthread_join(program->builder, NULL);
        program->has_builder = false;
        TRY(create_kernels(program, env));
    }
    while (!program->is_ready) {
        int most_group = program->kernel[0] ? program->group / 2 : BEST_GROUP;
        release_program(program);
        TRY(create_program(program, most_group, env));
        compile(program);
        TRY(create_kernels(program, env));
    }
    return SAAMG_OK;
}

static int find_program(Device *device, Variant variant, Program **found)
{
    Program *program = device->programs;
    while (program && memcmp(&program->variant, &variant, sizeof variant) != 0)
        program = program->next;
    if (!program) {
        program = pool_alloc_resource(device->pool, sizeof *program, release_program);
        TRY(pool_status(program));
        *program = (Program){device->programs, device, variant};
        device->programs = program;
    }
    *found = program;
    return SAAMG_OK;
}

int device_program(Device *device, Variant variant, const Program **found)
{
    Program *program;
    TRY(find_program(device, variant, &program));
    int status = build_to_fit(program, device->pool->env);
    if (status != SAAMG_OK)
        release_program(program);
    *found = program;
    return status;
}

int device_wide_program(Device *device, const Program *plain, const Program **found)
{
    Variant variant = plain->variant;
    variant.is_wide = true;
    return device_program(device, variant, found);
}

int device_start_programs(Device *device, Precision precision, int block, int modes)
{
    const Variant variants[] = {PATTERNS,
                                {VECTOR_SOURCE, DOUBLE},
                                {BLOCK_SOURCE, DOUBLE, block, block},
                                {BLOCK_SOURCE, precision, block, block},
                                {VECTOR_SOURCE, precision},
                                {BLOCK_SOURCE, precision, block, modes},
                                {BLOCK_SOURCE, precision, modes, modes}};
    for (int k = 0; k < LENGTH(variants); k++) {
        Program *program;
        TRY(find_program(device, variants[k], &program));
        if (program->has_builder || program->program)
            continue;
        TRY(create_program(program, BEST_GROUP, device->pool->env));
        program->has_builder = pthread_create(&program->builder, NULL, compile, program) == 0;
    }
    return SAAMG_OK;
}

/* A few short comparisons, beside the microseconds that a driver takes for a launch. */
cl_kernel kernel_named(const Program *program, const char *name)
{
    for (int k = 0; k < MAX_KERNELS; k++)
        if (program->name[k][0] == name[0] && strcmp(program->name[k], name) == 0)
            return program->kernel[k];
    return NULL;
}
