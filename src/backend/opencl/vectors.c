#include "backend/opencl/vectors.h"

#include <math.h>
#include <string.h>

enum { MOST_SUMS = 2048 };

static int64_t length(const Vector *x)
{
    return (int64_t)x->nodes * x->block;
}

static cl_kernel kernel(const Vector *x, const char *name)
{
    return kernel_named(((const DeviceVector *)x)->program, name);
}

int scalars_create(Opencl *cl, Pool *pool)
{
    TRY(buffer_create(&cl->scalars, cl, pool, SCALAR_COUNT, sizeof(double), cl->host_scalars));
    TRY(buffer_create(&cl->largest, cl, pool, 1, sizeof(double), NULL));
    return buffer_create(&cl->partial_sums, cl, pool, MOST_SUMS, sizeof(double), NULL);
}

void vector_clear(Opencl *cl, Vector *x, int32_t nodes)
{
    LAUNCH(cl, kernel(x, "axpby"), nodes * x->block, INTEGER(nodes * x->block), FACTOR(0),
           BUFFER(NULL), FACTOR(0), BUFFER(memory_of(x)));
}

int vector_create(Backend *backend, Pool *pool, Precision precision, int block, int32_t nodes,
                  int32_t ghosts, Vector **created)
{
    Opencl *cl = (Opencl *)backend;
    int64_t extent = ((int64_t)nodes + ghosts) * block;
    DeviceVector *x;
    if (extent > MAX_LOCAL)
        return FAIL(pool->env, SAAMG_ERROR_LIMIT,
                    "a device's vectors have at most %d entries, with ghosts; use more ranks",
                    MAX_LOCAL);
    TRY(NEW(pool, x, 1));
    x->vector = (Vector){precision, block, nodes};
    *created = &x->vector;
    TRY(device_program(cl->device, (Variant){VECTOR_SOURCE, precision}, &x->program));
    TRY(buffer_create(&x->memory, cl, pool, extent, real_size(precision), NULL));
    vector_clear(cl, &x->vector, nodes + ghosts);
    return queue_status(cl);
}

void vector_put(Backend *backend, const double *host, Vector *x)
{
    Opencl *cl = (Opencl *)backend;
    if (x->precision == DOUBLE) {
        queue_write(cl, AT_ONCE, memory_of(x), 0, (size_t)length(x) * sizeof *host, host);
        return;
    }
    for (int64_t first = 0; first < length(x); first += STAGING_FLOATS) {
        int64_t count = MIN(STAGING_FLOATS, length(x) - first);
        for (int64_t k = 0; k < count; k++)
            cl->staging[k] = (float)host[first + k];
        queue_write(cl, AT_ONCE, memory_of(x), (size_t)first * sizeof(float),
                    (size_t)count * sizeof(float), cl->staging);
    }
}

void vector_get(Backend *backend, const Vector *x, double *host)
{
    queue_read((Opencl *)backend, memory_of(x), 0, (size_t)length(x) * sizeof *host, host);
}

void vector_axpby(Backend *backend, double a, const Vector *x, double b, Vector *y)
{
    LAUNCH((Opencl *)backend, kernel(y, "axpby"), length(y), INTEGER(length(y)), FACTOR(a),
           BUFFER(memory_of(x)), FACTOR(b), BUFFER(memory_of(y)));
}

void vector_convert(Backend *backend, double a, const Vector *s, const Vector *x, Vector *y)
{
    LAUNCH((Opencl *)backend, kernel(s, x->precision == DOUBLE ? "narrow" : "widen"), length(y),
           INTEGER(length(y)), FACTOR(a), BUFFER(memory_of(s)), BUFFER(memory_of(x)),
           BUFFER(memory_of(y)));
}

void vector_update_direction(Backend *backend, Scalar rz, Scalar previous, const Vector *z,
                             Vector *p)
{
    Opencl *cl = (Opencl *)backend;
    LAUNCH(cl, kernel(p, "update_direction"), length(p), INTEGER(length(p)), BUFFER(cl->scalars),
           INTEGER(rz), INTEGER(previous), BUFFER(memory_of(z)), BUFFER(memory_of(p)));
}

void vector_leapfrog(Backend *backend, const Leapfrog *leapfrog, Vector *u, Vector *v, Vector *work)
{
    LAUNCH((Opencl *)backend, kernel(u, "leapfrog"), length(u), INTEGER(length(u)),
           FACTOR(leapfrog->before), FACTOR(leapfrog->after), FACTOR(leapfrog->damping),
           FACTOR(leapfrog->weight), BUFFER(memory_of(leapfrog->inverse_mass)),
           BUFFER(memory_of(leapfrog->f)), BUFFER(memory_of(leapfrog->inner)), BUFFER(memory_of(u)),
           BUFFER(memory_of(v)), BUFFER(memory_of(work)));
}

/* How a reduction deals a vector out to the work-groups. */
typedef struct Stretches {
    int64_t length, count, items;
} Stretches;

static Stretches stretch(Opencl *cl, const Vector *x)
{
    int64_t group = kernel_group(cl, kernel(x, "inner_product"));
    int64_t each = group * MAX(4, length(x) / (group * MOST_SUMS) + 1);
    int64_t count = (length(x) + each - 1) / each;
    return (Stretches){each, count, count * group};
}

/* One rank leaves the sum on the device. Several must bring it through the host. */
void finish_sum(Opencl *cl, const Vector *x, cl_mem partial, int64_t count, Scalar result)
{
    LAUNCH(cl, kernel(x, "finish_sum"), 1, INTEGER(count), BUFFER(partial), BUFFER(cl->scalars),
           INTEGER(result));
    if (cl->backend.comm->size == 1)
        return;
    double *sum = &cl->host_scalars[result];
    queue_read(cl, cl->scalars, result * sizeof *sum, sizeof *sum, sum);
    *sum = queue_status(cl) == SAAMG_OK ? *sum : NAN;
    comm_sum_unchecked(cl->backend.comm, 1, sum);
    queue_write(cl, LATER, cl->scalars, result * sizeof *sum, sizeof *sum, sum);
}

void vector_dot(Backend *backend, const Vector *x, const Vector *y, Scalar result)
{
    Opencl *cl = (Opencl *)backend;
    Stretches s = stretch(cl, x);
    LAUNCH(cl, kernel(x, "inner_product"), s.items, INTEGER(length(x)), INTEGER(s.length),
           BUFFER(memory_of(x)), BUFFER(memory_of(y)), BUFFER(cl->partial_sums));
    finish_sum(cl, x, cl->partial_sums, s.count, result);
}

void vector_largest(Backend *backend, const Vector *x, double *most)
{
    Opencl *cl = (Opencl *)backend;
    cl_kernel largest = kernel(x, "largest");
    int64_t group = kernel_group(cl, largest), groups = MIN(MOST_SUMS, length(x) / group + 1);
    LAUNCH(cl, largest, groups * group, INTEGER(length(x)), BUFFER(memory_of(x)),
           BUFFER(cl->partial_sums));
    LAUNCH(cl, largest, 1, INTEGER(groups), BUFFER(cl->partial_sums), BUFFER(cl->largest));
    queue_read(cl, cl->largest, 0, sizeof *most, most);
    *most = queue_status(cl) == SAAMG_OK ? *most : INFINITY;
}

void vector_advance(Backend *backend, Scalar rz, const Vector *p, const Vector *q, Vector *u,
                    Vector *r)
{
    Opencl *cl = (Opencl *)backend;
    Stretches s = stretch(cl, u);
    LAUNCH(cl, kernel(u, "advance"), s.items, INTEGER(length(u)), INTEGER(s.length),
           BUFFER(cl->scalars), INTEGER(rz), INTEGER(PQ), BUFFER(memory_of(p)),
           BUFFER(memory_of(q)), BUFFER(memory_of(u)), BUFFER(memory_of(r)),
           BUFFER(cl->partial_sums));
    finish_sum(cl, u, cl->partial_sums, s.count, RR);
}

void scalars_read(Backend *backend, double values[SCALAR_COUNT])
{
    Opencl *cl = (Opencl *)backend;
    if (backend->comm->size > 1) {
        memcpy(values, cl->host_scalars, sizeof cl->host_scalars);
        return;
    }
    queue_read(cl, cl->scalars, 0, sizeof cl->host_scalars, values);
    for (int k = 0; k < SCALAR_COUNT && queue_status(cl) != SAAMG_OK; k++)
        values[k] = NAN;
}
