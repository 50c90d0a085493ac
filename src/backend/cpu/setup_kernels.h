/* The numeric phases of the set-up's sparse products. */
#ifndef BACKEND_CPU_SETUP_KERNELS_H
#define BACKEND_CPU_SETUP_KERNELS_H

#include "backend/setup.h"
#include "matrix/window.h"

/* P = T − ω D⁻¹ A T, but T alone in the rows of hubs. D has a block for each node or line. */
typedef struct Smoothing {
    const float *strength;    /* A's blocks count only where it is not zero */
    const int32_t *column_of; /* [extended nodes] that of the node's block of T, or -1 */
    const double *own_t, *ghost_t;
    const int32_t *is_hub;
    double omega;
} Smoothing;

typedef struct SmoothingWork {
    Smoothing terms;
    const Symmetric *a;
    const double *inverse;
    const Bsr *lines; /* with their inverses, or NULL */
    Bsr p;
    int32_t *slot; /* [p.columns] */
} SmoothingWork;

/* Pᵀ H P, where H is the lower triangle of A with half of the diagonal and remote blocks. What
 * falls above the diagonal is added, transposed, below it. */
typedef struct GalerkinWork {
    const Symmetric *a;
    const Bsr *p, *hp;    /* hp is the pattern of H P */
    const Bsr *pt;        /* the pattern of Pᵀ, over the owned rows of P */
    const int32_t *pt_at; /* where each of its blocks is in P */
    const Adjacency *coarse_rows;
    double *coarse;
    int64_t room;    /* in `chunk`, as blocks: at least the longest row of hp */
    double *chunk;   /* work, like the following */
    int32_t *slot;   /* [p->columns] */
    int64_t *cursor; /* [p->columns] the first block of each row of pt that is still to do */
} GalerkinWork;

typedef struct SetupKernels {
    /* For each window in turn, and then once. */
    void (*gather_neighbours)(const SmoothingWork *, const Window *);
    void (*finish_smoothing)(const SmoothingWork *);
    /* Adds one window's share; the windows come in turn. */
    void (*galerkin)(const GalerkinWork *, const Window *);
} SetupKernels;

ISA_DECLARE(SetupKernels, setup_kernels);

#endif
