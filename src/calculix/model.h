/* What the unknowns of CalculiX's systems are, and where: its solver interface does not say. */
#ifndef CALCULIX_MODEL_H
#define CALCULIX_MODEL_H

#include <stdbool.h>

/* CalculiX's arrays, with their names there. Direction 0 is the temperature. */
typedef struct Model {
    int nodes;            /* nk, with those that CalculiX has generated */
    int directions;       /* mi[1] + 1 */
    const int *equations; /* nactdof[nodes][directions], from 1; not positive if there is none */
    const double *xyz;    /* co[nodes][3] */
    const double *displacements; /* vold[nodes][directions] under NLGEOM, or else NULL */
    bool is_cyclic;              /* all equations come twice: real parts, then imaginary ones */
} Model;

/* For each unknown of a system, its node and component from 1, and the place of that node. */
typedef struct Unknowns {
    int count;
    int block;
    const int *nodes, *components; /* NULL, like xyz, if they are not known */
    const double *xyz;             /* [count][3] */
} Unknowns;

/* Keeps a copy of what the next systems need. */
void model_note(const Model *model);

/* The unknowns of a system of that size: the whole model, its mechanical part or its temperatures.
 * The arrays last until the next note. A wrong guess would cost only iterations. */
Unknowns model_unknowns(int count);

#endif
