/* The operators that have no entries: a mesh's, whose forces the backend computes, and a callback.
 */
#ifndef BACKEND_MATRIX_FREE_H
#define BACKEND_MATRIX_FREE_H

#include "backend/operator.h"

/* Local. S K S, where `scale` is S, or NULL for the identity, and counts as zero at constrained
 * unknowns. `exact`, unless NULL, is such an operator of the same system, which lends its work
 * space. */
int matrix_free_operator(Operator **created, Backend *backend, Pool *pool, Precision precision,
                         const System *system, const double *scale, const Operator *exact);

#endif
