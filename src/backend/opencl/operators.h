/* Matrices on a device. */
#ifndef BACKEND_OPENCL_OPERATORS_H
#define BACKEND_OPENCL_OPERATORS_H

#include "backend/opencl/exchange.h"
#include "backend/opencl/sell.h"
#include "backend/operator.h"

/* What needs no ghosts is kept apart, to be multiplied while they travel. */
typedef struct Split {
    Sell inner, border;
} Split;

typedef struct DeviceOperator {
    Operator op;
    Split rows;       /* the border has the ghosts' columns */
    Split transposed; /* the border has the ghosts' rows */
    Factors factors;  /* unless NULL, the products apply these to its rows and columns */
    Exchange exchange;
    cl_mem partial; /* the groups' shares of p·q, if CG can solve with it */
} DeviceOperator;

extern const OperatorOps device_operator_ops;

typedef struct DeviceDiagonal {
    Diagonal diagonal;
    const Program *program;
    cl_mem memory;
} DeviceDiagonal;

#define WALK_SPLIT(split, ...)                                                                     \
    (WALK(&(split)->inner, __VA_ARGS__), WALK(&(split)->border, __VA_ARGS__))

/* The full rows of a symmetric matrix, which can be packed into its triangle. */
int split_symmetric(Split *, Opencl *, Pool *, Variant, const Symmetric *, const Adjacency *,
                    Blocks, Factors);

/* An operator that still lacks its matrices; and, once it has them, room for multiply_dot. */
int operator_start(DeviceOperator **, Opencl *, Pool *, Operator, const Halo *);
int operator_allow_dot(DeviceOperator *, Opencl *, Pool *);

/* As pattern_transpose gives it. */
typedef struct Transpose {
    Bsr pattern;
    int32_t *source;
} Transpose;

/* The matrix has just the halo's extended columns. */
int general_create(DeviceOperator **, Opencl *, Pool *, Precision, const Bsr *, Transpose,
                   const Halo *, Blocks, Factors, Packing);
/* `packed`, unless NULL, has the lower triangles, an entry of all nodes at a time. */
int diagonal_start(DeviceDiagonal **, Opencl *, Pool *, Diagonal, const void *packed);

/* These are entries of BackendOps. */
int symmetric_upload(Backend *, Pool *, Precision, const Matrix *, Scaling, Operator **);
int general_upload(Backend *, Pool *, Precision, const Bsr *, const Halo *, Scaling, Operator **);
int diagonal_upload(Backend *, Pool *, Precision, int block, int32_t nodes, const double *blocks,
                    Scaling, Diagonal **);

void diagonal_scale(Backend *, const Diagonal *, double a, const Vector *x, Vector *y);

/* And these, which are in elements.c. */
int elements_upload(Backend *, Pool *, const Mesh *, Elements **);
void elements_forces(Backend *, const Elements *, Vector *u, Vector *f);

#endif
