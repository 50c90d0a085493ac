/* The CPU backend's objects, and the entries of BackendOps that create them. */
#ifndef BACKEND_CPU_STORAGE_H
#define BACKEND_CPU_STORAGE_H

#include "backend/cpu/kernels.h"
#include "backend/operator.h"

typedef struct CpuVector {
    Vector vector;
    void *data; /* panel after panel, each with its ghosts */
} CpuVector;

typedef struct CpuDiagonal {
    Diagonal diagonal;
    void *data;
} CpuDiagonal;

/* A halo, which may be NULL, with a node of room for each ghost that other ranks have. */
typedef struct CpuExchange {
    const Halo *halo;
    void *packed;
} CpuExchange;

typedef struct CpuElements {
    Elements elements;
    CpuExchange exchange;
} CpuElements;

typedef struct CpuOperator {
    Operator op;
    bool is_symmetric;
    Rows rows;            /* of a symmetric matrix, the lower triangle */
    Rows border;          /* its rows that have ghosts */
    CpuExchange exchange; /* with room for a panel */
} CpuOperator;

extern const OperatorOps cpu_operator_ops;

static inline const Kernels *kernels(Backend *backend, Precision precision)
{
    return precision == DOUBLE ? ISA_PICK(double_kernels, backend->isa)
                               : ISA_PICK(single_kernels, backend->isa);
}

/* Those for vectors of the kind of x. */
static inline const Kernels *kernels_for(Backend *backend, const Vector *x)
{
    return x->width == 1            ? kernels(backend, x->precision)
           : x->precision == DOUBLE ? ISA_PICK(double_panel_kernels, backend->isa)
                                    : ISA_PICK(single_panel_kernels, backend->isa);
}

static inline const void *blocks(const Diagonal *m)
{
    return ((const CpuDiagonal *)m)->data;
}

static inline int lanes(const Vector *x)
{
    return lanes_of(x->width);
}

/* From one node to the next. */
static inline int stride(const Vector *x)
{
    return x->width > 1 ? x->block * PANEL_WIDTH : STRIDE(x->block);
}

/* Of one panel. */
static inline int64_t length(const Vector *x)
{
    return (int64_t)x->nodes * stride(x);
}

static inline size_t node_bytes(const Vector *x)
{
    return (size_t)stride(x) * real_size(x->precision);
}

/* Panel k, or NULL if there is no x. */
static inline void *panel(const Vector *x, int k)
{
    return x ? (char *)((const CpuVector *)x)->data +
                   k * ((size_t)x->nodes + (size_t)x->ghosts) * node_bytes(x)
             : NULL;
}

/* Of a plain vector. */
static inline void *data(const Vector *x)
{
    return panel(x, 0);
}

/* These fill the ghosts of panel k. */
static inline void start_halo(Backend *backend, const CpuExchange *e, Vector *x, int k)
{
    if (!e->halo)
        return;
    const Route *route = &e->halo->route;
    size_t bytes = node_bytes(x);
    kernels(backend, x->precision)
        ->pack(stride(x), route->arrivals, e->halo->shared, panel(x, k), e->packed);
    route_start_reply(route, bytes, e->packed, (char *)panel(x, k) + (size_t)x->nodes * bytes);
}

static inline void finish_halo(const CpuExchange *e)
{
    if (e->halo)
        route_finish(&e->halo->route);
}

int cpu_vector_like(Backend *backend, Pool *pool, const Vector *like, int width, Vector **created);
int cpu_scalars(Backend *backend, Pool *pool, int slots, int width, Scalars **created);
int cpu_symmetric(Backend *backend, Pool *pool, Precision precision, const Matrix *matrix,
                  Scaling scaling, Operator **created);
int cpu_general(Backend *backend, Pool *pool, Precision precision, const Bsr *bsr, const Halo *halo,
                Scaling scaling, Operator **created);
int cpu_diagonal(Backend *backend, Pool *pool, Precision precision, int block, int32_t nodes,
                 const double *values, Scaling scaling, Diagonal **created);
int cpu_elements(Backend *backend, Pool *pool, const Mesh *mesh, Elements **created);

#endif
