/* Loaded before Oclgrind 21.10, whose record of a buffer's initialised bytes has three faults. It
 * passes to the next buffer at the same address, a write from the host cuts it to that write's
 * length, and it misses a fill. All invent errors, and the first hides some too. */
#include <CL/cl.h>

#include <dlfcn.h>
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
