/* The host's OpenCL devices: listing them, and choosing one for a rank. */
#ifndef BACKEND_OPENCL_PLATFORM_H
#define BACKEND_OPENCL_PLATFORM_H

#include "comm/comm.h"

#include <CL/cl.h>

enum { NAME_SIZE = 128 };

typedef struct DeviceFacts {
    cl_device_id id;
    cl_platform_id platform;
    char name[NAME_SIZE], platform_name[NAME_SIZE];
    bool is_gpu, is_integrated, has_doubles;
    int64_t memory, largest_buffer, largest_group, compute_units;
} DeviceFacts;

/* Records what failed, unless `code` is CL_SUCCESS, and returns a status. */
int check_cl(Env *env, cl_int code, const char *call);

/* Calls an OpenCL function that returns its code. */
#define CALL_CL(env, function, ...) check_cl(env, function(__VA_ARGS__), #function)

int platform_learn(DeviceFacts *facts, Env *env, cl_device_id id);
int require_doubles(const DeviceFacts *facts, Env *env);

/* `index` is as the option "device" has it. */
int platform_choose(DeviceFacts *facts, const Comm *comm, int index);

#endif
