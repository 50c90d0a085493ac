/* What nodes of six unknowns add to matrix/dilation.h. A rotation turns each node by eₖ as it moves
 * it by eₖ × x. The energy is then xᵀ L x − 2 fᵀ x and a constant, for the L of the translations
 * alone, so the coordinates solve L x = f, and come in their true units. */
#ifndef MATRIX_ARMS_H
#define MATRIX_ARMS_H

#include "matrix/system.h"

/* Local. K between the translations, on the same pattern, and the supports' mask for it. */
int arms_take_translations(Matrix *translations, uint32_t **mask, Pool *pool, const System *system);

/* Local. f, with three entries for each owned node. It sums to zero over each body. */
void arms_find_load(const System *system, double *f);

/* Collective. The share of the rotating nodes at which a rotation about x leaves most of its
 * moments in balance. Those rows have no part in L x = f. x is extended, and its ghosts are filled
 * here. */
int arms_check(double *share, const System *system, double *x);

#endif
