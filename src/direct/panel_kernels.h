/* The dense work of a supernodal Cholesky factor. */
#ifndef DIRECT_PANEL_KERNELS_H
#define DIRECT_PANEL_KERNELS_H

#include "base/env.h"
#include "base/isa.h"

enum {
    TILE_WIDTH = 6,  /* the columns that `subtract` does at once */
    PANEL_SLACK = 16 /* numbers after the last panel, for its loads to run into */
};

/* Columns of L, one after another, from the row of the first one's diagonal entry. That entry holds
 * its reciprocal, and those above the diagonal mean nothing. */
typedef struct Panel {
    double *value;
    int64_t height;
    int width;
    const int32_t *row; /* the step of each block of rows */
} Panel;

typedef struct PanelKernels {
    /* With S the rows of `source` from `top` down, subtracts the first `columns` columns of S Sᵀ
     * from `target`, where row and column i of the product go to place[i], which ascends. */
    void (*subtract)(const Panel *source, int64_t top, int columns, const int32_t *place,
                     const Panel *target);
    /* Finishes column j with the given pivot, and takes it out of the later ones before `end`. */
    void (*eliminate)(const Panel *, int j, int end, double pivot);
    /* The panel's part of x = L⁻¹ x and of x = L⁻ᵀ x. `work` has room for its height. */
    void (*forward)(const Panel *, int block, double *x, double *work);
    void (*backward)(const Panel *, int block, double *x, double *work);
} PanelKernels;

ISA_DECLARE(PanelKernels, panel_kernels);

#endif
