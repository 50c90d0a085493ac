/* Rigid-body modes that K shows to be wrong at some nodes: their axes are rotated, or their
 * unknowns are no displacements at all. A true mode takes no force, so its values there follow from
 * those around. */
#ifndef AMG_REPAIR_H
#define AMG_REPAIR_H

#include "backend/setup.h"

/* Collective, for a level on the host. Solves for the modes on the rows that they do not fit, and
 * marks the nodes that this changes as odd. Leaves all as it is if those rows are too many. */
int modes_repair(LevelMatrix *level, bool *has_repaired);

#endif
