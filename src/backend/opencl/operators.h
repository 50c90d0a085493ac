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

/* Slices for rows whose columns from `owned` on are ghosts, with blocks of `area`. */
int split_lay_out(Split *, Opencl *, Pool *, const Pattern *, int32_t owned, int32_t ghosts,
                  int area);

/* A symmetric matrix in the slices of its graph; and its values, from the stored triangle. */
int symmetric_create(DeviceOperator **, Opencl *, Pool *, Precision, const Matrix *,
                     const Split *layout);
void symmetric_fill(const DeviceOperator *, Opencl *, const Pattern *graph, Blocks);

/* A general matrix has the halo's extended columns, or no ghosts if that is NULL. `transposed` has
 * a row for each at least, or is NULL if no product will need it. */
typedef struct General {
    const Pattern *rows, *transposed;
    int32_t columns;
    const Halo *halo;
} General;

int general_create(DeviceOperator **, Opencl *, Pool *, Variant, General);
void general_fill(const DeviceOperator *, Opencl *, General, Blocks);

/* `packed`, unless NULL, has the lower triangles, an entry of all nodes at a time. */
int diagonal_start(DeviceDiagonal **, Opencl *, Pool *, Diagonal, const void *packed);

/* These are entries of BackendOps, of which the first three are in upload.c. */
int symmetric_upload(Backend *, Pool *, Precision, const Matrix *, Scaling, Operator **);
int general_upload(Backend *, Pool *, Precision, const Bsr *, const Halo *, Scaling, Operator **);
int diagonal_upload(Backend *, Pool *, Precision, int block, int32_t nodes, const double *blocks,
                    Scaling, Diagonal **);

void diagonal_scale(Backend *, const Diagonal *, double a, const Vector *x, Vector *y);

/* And these, which are in elements.c. */
int elements_upload(Backend *, Pool *, const Mesh *, Elements **);
void elements_forces(Backend *, const Elements *, Vector *u, Vector *f);

#endif
