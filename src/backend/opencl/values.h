/* A system's values on a device. */
#ifndef BACKEND_OPENCL_VALUES_H
#define BACKEND_OPENCL_VALUES_H

#include "backend/opencl/queue.h"
#include "matrix/system.h"

/* Local. The system's packed triangle of doubles, laid out as Symmetric.value and with the supports
 * eliminated, in a buffer that belongs to the pool. */
int device_values(cl_mem *values, Opencl *cl, Pool *pool, const System *system);

#endif
