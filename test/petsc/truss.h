/* A braced lattice of bars on a distorted grid, held at one end, as PETSc objects. */
#ifndef TEST_PETSC_TRUSS_H
#define TEST_PETSC_TRUSS_H

#include <petscksp.h>

typedef struct Shape {
    int dim;
    MatType type;
    PetscBool hides_block;    /* the Mat is not told its block size */
    PetscBool skips_rank;     /* the first of several ranks has no rows */
    double origin, thickness; /* a shift of every coordinate, and a factor on the last, or 0 */
    int side;                 /* nodes along each edge of a cube; 0 for a beam of 40 by 5 by 5 */
    double contrast;          /* a factor on a random fifth of the bars, or 0 */
} Shape;

typedef struct Truss {
    Mat stiffness;
    Vec xyz, load;
} Truss;

PetscErrorCode truss_create(Shape shape, Truss *truss);
PetscErrorCode truss_destroy(Truss *truss);

#endif
