/* Recognising a saddle-point matrix [K Cᵀ; C 0], whatever the order of its unknowns.
 *
 * A multiplier has a zero on the diagonal, but so has an unknown that only constraints move, such
 * as a rigid body's. The two alternate on the way from the unknowns that have stiffness. */
#ifndef CONSTRAINT_MULTIPLIERS_H
#define CONSTRAINT_MULTIPLIERS_H

#include "constraint/constraints.h"
#include "matrix/system.h"

/* Collective, for a system whose supports are restored. Gives the keeper the entries of C, each
 * with its multiplier's dof as its row. There are none unless all zeros on the diagonal fit that
 * form, and the constraints `beside` it name no multiplier. */
int multipliers_find(TermList *c, Pool *pool, const System *system, const TermList *beside);

#endif
