/* An open device with the programs that have been built for it. A context keeps its devices, so
 * each program is built once however many solvers come and go. */
#ifndef BACKEND_OPENCL_DEVICE_H
#define BACKEND_OPENCL_DEVICE_H

#include "backend/backend.h"
#include "backend/opencl/platform.h"

typedef enum Source {
    VECTOR_SOURCE,
    MATRIX_SOURCE,
    LEVEL_SOURCE,
    GALERKIN_SOURCE,
    ELEMENT_SOURCE,
    GATE_SOURCE
} Source;

/* The kernels of each source, in the order of their names in device.c. */
enum {
    COMBINE,
    NARROW,
    WIDEN,
    INNER_PRODUCT,
    ADVANCE,
    FINISH_SUM,
    LARGEST,
    REDIRECT,
    PACK,
    ADD_PACKED,
    LEAP
};
enum { FILL, REFILL, PACK_ROWS, ROUND_COPY, PRODUCT, PRODUCT_BY_TEAMS, SCALE };
enum { INVERT, ADD_COUPLINGS, INVERT_COUPLINGS, ROUND_INVERSES, MEASURE, FIND_RANGE, ROUND_SCALE };
enum { SMOOTH, GALERKIN, FOLD, ADD_ARRIVALS };
enum { BUILT_IN_PARTS, GIVEN_PARTS, GATHER_PARTS };
enum { TAKE_LISTED, PUT_LISTED };
enum { MAX_KERNELS = 11 };

typedef struct Variant {
    Source source;
    Precision precision;
    int height, width;
} Variant;

typedef struct DeviceCache {
    struct DeviceCache *next;
    Pool *pool;
    int index; /* as it was asked for */
    bool is_callers;
    DeviceFacts facts;
    cl_context context;
    cl_command_queue queue;
    struct Program *programs;
} Device;

/* Finds the device in the list *cache, or opens it into `cache_pool`. */
int device_open(Device **device, const Comm *comm, int index, DeviceCache **cache,
                Pool *cache_pool);

/* Puts the caller's queue in the list, as the device of the index -1. */
int device_adopt(cl_command_queue queue, DeviceCache **cache, Pool *cache_pool);

/* The device that has been adopted, or NULL. */
Device *device_of_caller(DeviceCache *cache);

int device_kernels(Device *device, Variant variant, const cl_kernel **kernels);

#endif
