/* The near null space of a system: the motions that cost it little energy. */
#ifndef MATRIX_MODES_H
#define MATRIX_MODES_H

#include "matrix/system.h"

typedef struct Modes {
    int count;
    double *value; /* [owned dofs][count] */
} Modes;

/* Collective. The caller's vectors, or else the rigid-body modes, or else a constant for each
 * component; zero at constrained unknowns and, unless they are the caller's, at those of no node.
 */
int modes_create(Modes *modes, Pool *pool, const System *system);

/* The same node by node, in zeroed arrays. The first is collective: rotations turn about the
 * centroid, so that a distant origin costs no digits. */
int modes_centre(const System *system, double *centroid);
int modes_count(const System *system);
void modes_of_node(const System *system, int64_t node, const double *centre, double *rows);

/* Component c of each rigid-body mode at the point x; the row comes zeroed. */
void rigid_body_row(int dim, const double *x, int c, double *row);

/* Whether those are only constants, which lack a structure's rotations. */
static inline bool modes_are_constants(const System *system)
{
    return !system->space->modes &&
           !(system->space->coordinates && system->space->numbering.block > 1);
}

/* The statistic near_nullspace. */
static inline const char *modes_kind(const System *system)
{
    return system->space->modes           ? "given"
           : modes_are_constants(system)  ? "constants"
           : system->space->are_recovered ? "recovered"
                                          : "rigid_body";
}

#endif
