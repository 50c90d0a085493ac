#include "backend/opencl.h"

#include "backend/opencl/level.h"
#include "backend/opencl/vectors.h"

static const BackendOps opencl_ops = {
    .vector_like = vector_create_like,
    .scalars = scalars_create,
    .symmetric = symmetric_upload,
    .general = general_upload,
    .diagonal = diagonal_upload,
    .level = device_level,
    .elements = elements_upload,
    .wait = queue_wait,
    .put = vector_put,
    .get = vector_get,
    .randomize = vector_randomize,
    .axpby = vector_axpby,
    .convert = vector_convert,
    .dot = vector_dot,
    .largest = vector_largest,
    .read_scalars = scalars_read,
    .scale = diagonal_scale,
    .advance = vector_advance,
    .axpby_ratios = vector_axpby_ratios,
    .gram = vector_gram,
    .block_update = vector_block_update,
    .copy_columns = vector_copy_columns,
    .element_forces = elements_forces,
    .leapfrog = vector_leapfrog,
};

int opencl_open(Backend **backend, Pool *pool, Comm *comm, int device, DeviceCache *cache)
{
    Opencl *cl;
    TRY(queue_create(&cl, pool));
    TRY(device_open(&cl->device, comm, device, cache));
    cl->backend = (Backend){&opencl_ops, comm, .has_own_memory = true, .name = "opencl",
                            .device = cl->device->facts.name};
    *backend = &cl->backend;
    return reductions_create(cl, pool);
}
