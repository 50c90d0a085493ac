/* An open device with the programs that have been built for it. A context keeps its devices, so
 * each program is built once however many solvers come and go. */
#ifndef BACKEND_OPENCL_DEVICE_H
#define BACKEND_OPENCL_DEVICE_H

#include "backend/backend.h"
#include "backend/opencl/platform.h"

/* A group is at least a slice of a matrix, and at best four, which keeps a GPU's schedulers fed. */
enum { LEAST_GROUP = 32, BEST_GROUP = 128 };

typedef enum Source {
    VECTOR_SOURCE,
    MATRIX_SOURCE,
    LEVEL_SOURCE,
    GALERKIN_SOURCE,
    ELEMENT_SOURCE,
    VECTOR_IO_SOURCE
} Source;

typedef struct Variant {
    Source source;
    Precision precision;
    int height, width;
    int is_wide; /* its vectors are panels; an int, as variants are compared by their bytes */
} Variant;

typedef struct Program Program;

typedef struct Device {
    struct Device *next;
    Pool *pool;
    int index; /* as it was asked for */
    bool is_callers;
    DeviceFacts facts;
    cl_context context;
    cl_command_queue queue;
    Program *programs;
} Device;

/* Finds the device in the cache, or opens it there. */
int device_open(Device **device, const Comm *comm, int index, DeviceCache *cache);

/* Puts the caller's queue in the cache, as the device of the index -1. */
int device_adopt(cl_command_queue queue, DeviceCache *cache);

/* The device that has been adopted, or NULL. */
Device *device_of_caller(const DeviceCache *cache);

/* Builds the program at its first use. */
int device_program(Device *device, Variant variant, const Program **found);

/* The same source and shape, for panels. */
int device_wide_program(Device *device, const Program *plain, const Program **found);

/* The kernel that has this name in its source, or NULL, which no launch accepts. */
cl_kernel kernel_named(const Program *program, const char *name);

#endif
