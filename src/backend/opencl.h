/* The way into the OpenCL backend. A build without it has opencl_absent.c instead. */
#ifndef BACKEND_OPENCL_H
#define BACKEND_OPENCL_H

#include "backend/backend.h"
#include "matrix/system.h"

/* `device` is an index into the list of devices, or -1 to choose by the rank's place on its host.
 */
int opencl_open(Backend **backend, Pool *pool, Comm *comm, int device, DeviceCache *cache);

/* Local, before a matrix on the space has entries. Opens the device that a handle with these
 * options will use, and sets *sink if the values are to go there as they come. */
int device_prepare(Sink *sink, const Space *space, const Options *options, DeviceCache *cache);

/* Whether opencl_open would get a GPU that has doubles. */
bool opencl_has_gpu(const Comm *comm, int device, const DeviceCache *cache);

int opencl_count_devices(Env *env, int *count);
int opencl_describe_device(Env *env, int index, char *text, size_t size);

/* Only in a build without OpenCL. Fails, and says so. */
int opencl_refuse(Env *env);

#endif
