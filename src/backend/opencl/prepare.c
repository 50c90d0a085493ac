/* What a device can do before a matrix has its entries. */
#include "backend/opencl.h"

#include "backend/opencl/values.h"

/* The space may not be numbered yet, nor have its coordinates. Only multigrid's set-up reads a
 * replica. */
int device_prepare(Sink *sink, const Space *space, const Options *options, DeviceCache *cache)
{
    Device *device;
    TRY(device_open(&device, space->comm, options->device, cache));
    if (options->method == METHOD_AUTO || options->method == METHOD_AMG)
        *sink = device_sink(device);
    return SAAMG_OK;
}
