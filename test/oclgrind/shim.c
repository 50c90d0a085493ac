/* Loaded before Oclgrind 21.10, whose record of a buffer's initialised bytes has three faults. It
 * passes to the next buffer at the same address, a write from the host cuts it to that write's
 * length, and it misses a fill. All invent errors, and the first hides some too. Nor can it build a
 * program while another thread uses it, so here each is built when its kernels are asked for. */
#include <CL/cl.h>

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

cl_int clReleaseMemObject(cl_mem buffer)
{
    return buffer ? CL_SUCCESS : CL_INVALID_MEM_OBJECT;
}

/* Writes the whole buffer, all of which then counts as initialised. */
cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                            size_t bytes, const void *host, cl_uint waits, const cl_event *after,
                            cl_event *event)
{
    __typeof__(clEnqueueWriteBuffer) *write = dlsym(RTLD_NEXT, "clEnqueueWriteBuffer");
    size_t size = 0;
    clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL);
    if (offset + bytes > size || bytes == size)
        return write(queue, buffer, blocking, offset, bytes, host, waits, after, event);
    char *whole = malloc(size);
    cl_int code = clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, whole, waits, after, NULL);
    if (code == CL_SUCCESS) {
        memcpy(whole + offset, host, bytes);
        code = write(queue, buffer, CL_TRUE, 0, size, whole, 0, NULL, event);
    }
    free(whole);
    return code;
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t size,
                           size_t offset, size_t bytes, cl_uint waits, const cl_event *after,
                           cl_event *event)
{
    char *filling = malloc(bytes);
    for (size_t at = 0; at < bytes; at += size)
        memcpy(filling + at, pattern, size);
    cl_int code =
        clEnqueueWriteBuffer(queue, buffer, CL_TRUE, offset, bytes, filling, waits, after, event);
    free(filling);
    return code;
}

static struct {
    _Atomic(cl_program) program;
    const char *options;
} builds[64];
static atomic_int build_count;

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void (*notify)(cl_program, void *), void *data)
{
    int k = build_count++ % (int)(sizeof builds / sizeof *builds);
    (void)count, (void)devices, (void)notify, (void)data;
    builds[k].options = options;
    builds[k].program = program;
    return CL_SUCCESS;
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel *kernels,
                                cl_uint *count)
{
    __typeof__(clBuildProgram) *build = dlsym(RTLD_NEXT, "clBuildProgram");
    __typeof__(clCreateKernelsInProgram) *create = dlsym(RTLD_NEXT, "clCreateKernelsInProgram");
    for (size_t k = 0; k < sizeof builds / sizeof *builds; k++)
        if (builds[k].program == program) {
            builds[k].program = NULL;
            build(program, 0, NULL, builds[k].options, NULL, NULL);
        }
    return create(program, room, kernels, count);
}
