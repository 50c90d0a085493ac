/* The bodies of a model: the parts into which its pattern falls without the nodes that are wholly
 * held. */
#ifndef MATRIX_BODIES_H
#define MATRIX_BODIES_H

#include "matrix/matrix.h"

/* Collective. Marks one owned node of each body: its first that is wholly free, or else its first.
 * A held node is a body by itself. `mask` is that of the supports. */
int bodies_mark_first(bool *is_first, const Matrix *a, const uint32_t *mask);

#endif
