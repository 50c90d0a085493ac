/* A system's values on a device. */
#ifndef BACKEND_OPENCL_VALUES_H
#define BACKEND_OPENCL_VALUES_H

#include "backend/opencl/queue.h"
#include "matrix/system.h"

/* Has a system's values go to this device as they come in. */
Sink device_sink(Device *device);

/* Local. The system's packed triangle of doubles, laid out as Symmetric.value and with the supports
 * eliminated, in a buffer that belongs to the pool. The first call for some values takes over their
 * replica, if that is on this device; any other makes the same bits anew. */
int device_values(cl_mem *values, Opencl *cl, Pool *pool, const System *system);

#endif
