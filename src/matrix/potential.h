/* The potential flow through a network that is small beside the matrix, such as one of the nodes on
 * a surface. */
#ifndef MATRIX_POTENTIAL_H
#define MATRIX_POTENTIAL_H

#include "comm/halo.h"

/* From an owned node. Each of two ranks lists a branch between them. */
typedef struct Branch {
    int32_t from, to;
    double conductance;
} Branch;

typedef struct Network {
    const Halo *halo;
    int64_t count;
    Branch *branch;
} Network;

/* Collective. The extended potential under which `source` flows out of each owned node, to some
 * five digits. The sources of each connected part should sum to zero; they are overwritten. */
int potential_solve(const Network *network, double *source, double *potential);

#endif
