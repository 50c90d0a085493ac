/* A symmetric matrix most of whose blocks are multiples of the identity, as a solid's mass is. It
 * keeps one number for each, and multiplies panels of doubles. */
#ifndef BACKEND_CPU_ISOTROPIC_H
#define BACKEND_CPU_ISOTROPIC_H

#include "backend/cpu/storage.h"

/* The blocks that are not, whose numbers are zero. */
typedef struct Exceptions {
    int64_t count;
    int32_t *row, *column;
    double *value;
} Exceptions;

typedef struct Isotropic {
    CpuOperator stored; /* its values are the numbers */
    Exceptions exceptions;
} Isotropic;

/* y = b + a A x in two parts, of which only the second reads the ghosts. */
typedef struct IsotropicKernels {
    void (*multiply_inner)(const Isotropic *, double a, const double *x, const double *b,
                           double *y);
    void (*multiply_rest)(const Isotropic *, double a, const double *x, double *y);
} IsotropicKernels;

ISA_DECLARE(IsotropicKernels, isotropic_kernels);

/* The entry of BackendOps. */
int cpu_isotropic(Backend *backend, Pool *pool, const Matrix *matrix, const double *mask,
                  Operator **created);

#endif
