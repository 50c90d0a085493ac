/* The inverse of a matrix's block diagonal, as a preconditioner. */
#ifndef KRYLOV_JACOBI_H
#define KRYLOV_JACOBI_H

#include "backend/setup.h"
#include "krylov/preconditioner.h"

/* Collective. In doubles, from a level that has been inverted. */
int jacobi_preconditioner(Preconditioner **created, Pool *pool, LevelMatrix *level);

#endif
