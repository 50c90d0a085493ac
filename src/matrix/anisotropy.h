/* Thin walls and stretched elements. A node of one hangs on its nearest neighbours alone, so it
 * cannot move without them, and a smoother that moves one node at a time achieves nothing. */
#ifndef MATRIX_ANISOTROPY_H
#define MATRIX_ANISOTROPY_H

#include "matrix/system.h"

/* Collective. Flags the anisotropic couplings among the stored blocks: the edge is far shorter than
 * the longest at both ends, and at one end such edges hold nearly all of the stiffness. Both ranks
 * of a remote edge agree. *is_anisotropic is NULL, on all ranks, if there are no coordinates or
 * hardly any such edges. */
int anisotropy_find(bool **is_anisotropic, Pool *pool, const System *system);

#endif
