/* Bringing a matrix's values back from another arrangement. That is rare, so it keeps no plan. */
#ifndef MATRIX_RECALL_H
#define MATRIX_RECALL_H

#include "matrix/system.h"

/* Collective over the Comm of `part`, whose space is a subspace of that of `whole`. Writes each of
 * the part's blocks into the values of `whole`, on every rank that stores it. */
int recall_values(const Matrix *whole, const System *part);

#endif
