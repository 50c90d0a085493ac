/* The top of a panel of doubles whose matrix is not definite, factored with rook pivoting
 * (Ashcraft, Grimes and Lewis). Its entries are those of a matrix that was scaled to rows of
 * size 1.
 *
 * Where the top has no pivot left but zeros, one is perturbed, as Schenk and Gärtner do. Refinement
 * then makes up for that. */
#ifndef DIRECT_PIVOT_KERNELS_H
#define DIRECT_PIVOT_KERNELS_H

#include "direct/panel_kernels.h"

/* Each pair is for A and for Aᵀ, and is the same twice if A is symmetric. */
typedef struct PivotedTop {
    int width;
    double *value[2];  /* their upper triangles, which become U and Lᵀ */
    int32_t *order[2]; /* gets the order in which their columns were taken */
    Tridiagonal d, inverse;
    double least; /* what a zero pivot is raised to */
    int negative, perturbed;
} PivotedTop;

typedef struct PivotKernels {
    void (*symmetric)(PivotedTop *, void *work);
    void (*general)(PivotedTop *, void *work);
} PivotKernels;

ISA_DECLARE(PivotKernels, pivot_kernels);

#endif
