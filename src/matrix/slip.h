/* A contact that slips adds k (n + μ t) nᵀ to K: pressure drags along t, but sliding gives no
 * pressure. The symmetric part of that has the stiffness −μ² k / 4 along t, which swamps the
 * structure's once k is a penalty. Without the drag it is k n nᵀ, and preconditions K well, as the
 * two differ by little more than a row operation. */
#ifndef MATRIX_SLIP_H
#define MATRIX_SLIP_H

#include "matrix/system.h"

/* Collective. Takes the drag out of `rows`, which are a copy of the system's symmetric part. */
int slip_remove_drag(const Symmetric *rows, const System *system);

#endif
