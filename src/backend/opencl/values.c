#include "backend/opencl/values.h"

#include "backend/opencl/ring.h"

int device_values(cl_mem *values, Opencl *cl, Pool *pool, const System *system)
{
    const Symmetric *a = &system->matrix.rows;
    TRY(buffer_create(values, cl, pool, symmetric_entries(a), sizeof *a->value, NULL));
    return queue_write_large(cl, *values, (size_t)symmetric_entries(a) * sizeof *a->value,
                             a->value);
}
