/* Vectors on a device, node after node without padding, and CG's scalars beside them. These are
 * entries of BackendOps. */
#ifndef BACKEND_OPENCL_VECTORS_H
#define BACKEND_OPENCL_VECTORS_H

#include "backend/opencl/queue.h"

typedef struct DeviceVector {
    Vector vector;
    const Program *program;
    cl_mem memory;
} DeviceVector;

static inline cl_mem memory_of(const Vector *x)
{
    return x ? ((const DeviceVector *)x)->memory : NULL;
}

int scalars_create(Opencl *cl, Pool *pool);

/* Zeroes the first `nodes`, which may include ghosts. */
void vector_clear(Opencl *cl, Vector *x, int32_t nodes);

/* Collective. Adds up the groups' shares of a sum over x. */
void finish_sum(Opencl *cl, const Vector *x, cl_mem partial, int64_t count, Scalar result);

int vector_create(Backend *, Pool *, Precision, int block, int32_t nodes, int32_t ghosts,
                  Vector **);
void vector_put(Backend *, const double *host, Vector *x);
void vector_get(Backend *, const Vector *x, double *host);
void vector_axpby(Backend *, double a, const Vector *x, double b, Vector *y);
void vector_convert(Backend *, double a, const Vector *s, const Vector *x, Vector *y);
void vector_dot(Backend *, const Vector *x, const Vector *y, Scalar result);
void vector_largest(Backend *, const Vector *x, double *most);
void vector_advance(Backend *, Scalar rz, const Vector *p, const Vector *q, Vector *u, Vector *r);
void vector_update_direction(Backend *, Scalar rz, Scalar previous, const Vector *z, Vector *p);
void vector_leapfrog(Backend *, const Leapfrog *, Vector *u, Vector *v, Vector *work);
void scalars_read(Backend *, double values[SCALAR_COUNT]);

#endif
