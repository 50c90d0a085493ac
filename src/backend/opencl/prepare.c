/* What a device can do before a matrix has its entries. */
#include "backend/opencl.h"

#include "backend/opencl/values.h"

/* The space may not be numbered yet, nor have its coordinates. A structure is likely to get them.
 */
static int expected_modes(const Space *space)
{
    int block = space->unknowns.block;
    int dim = space->coordinates ? space->dim : block == 6 ? 3 : block <= 3 ? block : 0;
    return space->modes ? space->mode_count : block > 1 && dim > 1 ? 3 * (dim - 1) : block;
}

/* Only multigrid's set-up reads a replica, and has many programs. */
int device_prepare(Sink *sink, const Space *space, const Options *options, DeviceCache *cache)
{
    Device *device;
    TRY(device_open(&device, space->comm, options->device, cache));
    if (options->method != METHOD_AUTO && options->method != METHOD_AMG)
        return SAAMG_OK;
    *sink = device_sink(device);
    return device_start_programs(device, options->precision == PRECISION_MIXED ? SINGLE : DOUBLE,
                                 space->unknowns.block, expected_modes(space));
}
