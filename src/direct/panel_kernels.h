/* The dense work of a supernodal factor L D U, where L and U have unit diagonals.
 *
 * A panel is stored by rows. Its top is a square that has U above the diagonal, and zeros
 * elsewhere. The rows below have L. The values are floats or doubles, as the table is; D and the
 * vectors are always doubles. A vector has 1 or SOLVE_WIDTH columns, whose entries lie side by
 * side. */
#ifndef DIRECT_PANEL_KERNELS_H
#define DIRECT_PANEL_KERNELS_H

#include "base/isa.h"
#include "direct/supernodes.h"

enum {
    SOLVE_WIDTH = 8,
    /* The memory that the kernels of a factorisation work in, aligned to a cache line. */
    KERNEL_WORK_BYTES = sizeof(double[WIDEST_PANEL + 8][WIDEST_PANEL + 8])
};

/* A panel's part of D or of its inverse, which have blocks of one or two. beside[k] joins k and
 * k + 1; it is NULL if all blocks are single. */
typedef struct Tridiagonal {
    double *diagonal, *beside;
} Tridiagonal;

/* Consecutive rows of a panel, and where each of them goes. */
typedef struct Rows {
    void *value;
    int count, width;
    const int32_t *place;
} Rows;

/* Returns the pivot to take in row k of a top. */
typedef double PivotJudge(void *data, int k, double pivot);

typedef struct PanelKernels {
    /* Sets a square block, whose entry (p, q) is at p row_step + q column_step. */
    void (*set_block)(int size, const double *block, int row_step, int column_step, void *corner,
                      int width);
    /* Subtracts A D Bᵀ from a panel. The rows of A are placed among its rows and those of B among
     * its columns, both ascending. Below its top's diagonal the result means nothing. */
    void (*subtract)(const Rows *a, Tridiagonal d, const Rows *b, void *panel, int width,
                     void *work);
    /* Turns the upper triangle of a symmetric top into U, without pivoting. Takes `probe`, a wide
     * vector, through U⁻ᵀ on the way: its row k is final once the judge has seen that row. */
    void (*factor_top)(void *top, int width, PivotJudge *judge, void *data, double *probe,
                       void *work);
    /* Replaces rows C with C Q U⁻¹ D⁻¹, where Q takes the columns in `order`, which may be NULL. */
    void (*divide)(const Rows *c, const int32_t *order, const void *top, Tridiagonal inverse,
                   void *work);

    /* x −= L y and y −= Lᵀ x, for rows of L that are placed in x. The second goes through them from
     * the last to the first, so that its bits are the same however they are divided among calls. */
    void (*forward)(const Rows *l, int columns, const double *y, double *x);
    void (*backward)(const Rows *l, int columns, const double *x, double *y);
    /* y = U⁻ᵀ y and y = U⁻¹ y. */
    void (*forward_top)(const void *top, int width, int columns, double *y);
    void (*backward_top)(const void *top, int width, int columns, double *y);
} PanelKernels;

ISA_DECLARE(PanelKernels, single_factor_kernels);
ISA_DECLARE(PanelKernels, double_factor_kernels);

#endif
