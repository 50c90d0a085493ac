/* An open device with the programs that have been built for it. A context keeps its devices, so
 * each program is built once however many solvers come and go. */
#ifndef BACKEND_OPENCL_DEVICE_H
#define BACKEND_OPENCL_DEVICE_H

#include "backend/backend.h"
#include "backend/opencl/platform.h"

typedef struct Device {
    struct Device *next;
    Pool *pool;
    int index; /* as it was asked for */
    bool is_callers;
    DeviceFacts facts;
    cl_context context;
    cl_command_queue queue;
    struct Program *programs;
} Device;

/* Finds the device in the cache, or opens it there. */
int device_open(Device **device, const Comm *comm, int index, DeviceCache *cache);

/* Puts the caller's queue in the cache, as the device of the index -1. */
int device_adopt(cl_command_queue queue, DeviceCache *cache);

/* The device that has been adopted, or NULL. */
Device *device_of_caller(const DeviceCache *cache);

#endif
