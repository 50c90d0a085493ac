/* Vectors on a device, node after node without padding, and their scalars. Each panel has a buffer
 * of its own, so no width is too large for one. */
#ifndef BACKEND_OPENCL_VECTORS_H
#define BACKEND_OPENCL_VECTORS_H

#include "backend/opencl/queue.h"

typedef struct DeviceVector {
    Vector vector;
    const Program *program;
    const Program *block_program; /* of a wide one: for block diagonals to scale it */
    cl_mem *panel, partial_sums;
} DeviceVector;

/* Panel k, or NULL if there is no x. */
static inline cl_mem panel_of(const Vector *x, int k)
{
    return x ? ((const DeviceVector *)x)->panel[k] : NULL;
}

/* Of a plain vector. */
static inline cl_mem memory_of(const Vector *x)
{
    return panel_of(x, 0);
}

/* What all reductions on the device share. */
int reductions_create(Opencl *cl, Pool *pool);

/* Zeroes the first `nodes`, which may include ghosts. */
void vector_clear(Opencl *cl, Vector *x, int32_t nodes);

/* Adds up the groups' shares of a sum over panel k of x. */
void finish_sum(Opencl *cl, const Vector *x, int k, cl_mem partial, int64_t count, Scalars *,
                int slot);

/* Collective, once each panel's sum is finished. */
void sum_over_ranks(Opencl *cl, Scalars *, int slot);

/* These are entries of BackendOps. */
int vector_create_like(Backend *, Pool *, const Vector *like, int width, Vector **);
int scalars_create(Backend *, Pool *, int slots, int width, Scalars **);
void scalars_read(Backend *, Scalars *);
void vector_put(Backend *, const double *host, Vector *x);
void vector_get(Backend *, const Vector *x, double *host);
void vector_randomize(Backend *, int64_t first, Vector *x);
void vector_axpby(Backend *, double a, const Vector *x, double b, Vector *y);
void vector_convert(Backend *, double a, const Vector *s, const Vector *x, Vector *y);
void vector_dot(Backend *, const Vector *x, const Vector *y, Scalars *, int slot);
void vector_largest(Backend *, const Vector *x, double *most);
void vector_axpby_ratios(Backend *, const Scalars *, Ratio a, const Vector *x, Ratio b, Vector *y);
void vector_advance(Backend *, Scalars *, Ratio alpha, const Vector *p, const Vector *q, Vector *u,
                    Vector *r, int slot);
void vector_gram(Backend *, const Vector *x, int i, const Vector *y, int j, Tile *g);
void vector_block_update(Backend *, const Vector *x, int i, const Tile *c, double b, Vector *y,
                         int j);
void vector_copy_columns(Backend *, const Vector *x, int from, int count, Vector *y, int to);
void vector_leapfrog(Backend *, const Leapfrog *, Vector *u, Vector *v, Vector *work);

#endif
