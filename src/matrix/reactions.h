/* The forces of the supports.
 *
 * At a prescribed unknown that is K u − f. A unit or penalty row has lost the structure's own
 * entries among a node's supports, so its force is K (u − t) for a rigid translation t that leaves
 * those supports at rest. Where no such t exists or K resists it, the force is lost. */
#ifndef MATRIX_REACTIONS_H
#define MATRIX_REACTIONS_H

#include "matrix/system.h"

/* Collective. Turns the load f into the reactions to u, both over the owned dofs. `ties` is the Cᵀλ
 * of any constraints, or NULL. */
int reactions_find(const System *system, const double *u, const double *ties, double *f);

#endif
