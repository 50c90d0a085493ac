/* One of CalculiX's systems in the library, from matrix to matrix while its unknowns stay. */
#ifndef CALCULIX_SYSTEM_H
#define CALCULIX_SYSTEM_H

#include "columns.h"
#include "model.h"

/* All zeros before the first matrix. */
typedef struct System {
    saamg_options *options;
    saamg_matrix *matrix;
    saamg_solver *solver;
    int count, block;
    int *nodes, *components; /* those that the matrix was given, or NULL */
    bool is_shifted;         /* the matrix is that of an eigenvalue iteration */
    bool has_new_entries;    /* since the last solve */
} System;

/* This and the next return a status, which the job's context explains. */
int system_set_matrix(System *system, const Columns *columns, const Unknowns *unknowns);

/* Replaces the load b by the solution, and prints a line. */
int system_solve(System *system, double *b);

void system_release(System *system);

#endif
