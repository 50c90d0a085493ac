/* A small system that every rank holds whole, and its answer in long double. */
#ifndef SUPPORT_DENSE_H
#define SUPPORT_DENSE_H

#include "support/model.h"
#include "support/team.h"

typedef struct Dense {
    const Model *model;
    int order;
    int first, count; /* this rank's rows, in whole nodes */
    double *k, *f;    /* k by rows */
} Dense;

/* The model's matrix without its supports, and its load. */
Dense dense_create(const Model *model);
void dense_free(Dense *dense);

/* Adds a penalty that holds Σ weight u at `gap`, over `count` distinct unknowns. */
void dense_add_penalty(Dense *dense, double stiffness, int count, const int *unknown,
                       const double *weight, double gap);

/* Leaves an unknown only its diagonal entry, and no load. */
void dense_zero_row(Dense *dense, int row);

/* K becomes S K S and f becomes S f, so u becomes S⁻¹ u. */
void dense_scale(Dense *dense, const double *s);

/* Rounds K and f as a file of so many digits does. */
void dense_round(Dense *dense, int digits);

/* Collective. Gives the library's matrix, which is created if it is NULL, this rank's rows. */
void dense_give(const Dense *dense, bool with_coordinates, saamg_matrix **matrix);

/* By elimination in long double. The caller frees it. */
double *dense_solve(const Dense *dense);

/* Collective. The whole vector from each rank's part. The caller frees it. */
double *dense_gather(const Dense *dense, const double *own);

/* Collective. For this rank's part of u: the largest error over the largest displacement of
 * `exact`, and |f - K u| over |f|. */
double dense_error(const Dense *dense, const double *own, const double *exact);
double dense_residual(const Dense *dense, const double *own);

#endif
