/* A matrix whose nodes are still those of the mesh, with what is known about them. That is a
 * system's, or what condensation leaves of one. */
#ifndef MATRIX_STRUCTURE_H
#define MATRIX_STRUCTURE_H

#include "matrix/system.h"

typedef struct Structure {
    const Matrix *a;
    int dim;
    const double *xyz; /* [owned nodes][dim], or NULL */
    /* [extended nodes] a bit for each unknown that is constrained; and for each free translation,
     * which only structure_find_translations gives. */
    const uint32_t *held, *moves;
    bool *is_odd;      /* [owned nodes] its unknowns are not what its place suggests; or NULL */
    bool is_distorted; /* slightly, as the coordinates were recovered from the matrix */
} Structure;

static inline Structure structure_of(const System *system)
{
    return (Structure){&system->matrix, system->space->dim, system->space->coordinates,
                       system->supports.mask, .is_distorted = system->space->are_recovered};
}

/* Collective. */
int structure_find_translations(Structure *s, Pool *pool, const System *system);

#endif
