/* A small eigenproblem under constraints, both as the library gets it and as dense matrices. */
#ifndef SUPPORT_MODAL_H
#define SUPPORT_MODAL_H

#include "support/saddle.h"

typedef struct Modal {
    Saddle *saddle;
    int order, length; /* of the model, and of this rank's vectors */
    bool is_buckling;
    double *k, *m; /* by rows; the second may be a geometric stiffness */
    saamg_matrix *mass;
    double *exact; /* the finite, positive or zero, eigenvalues; NULL until modal_check */
    int existing;
    double *values, *vectors; /* with room for all */
} Modal;

/* It takes the assembly over. The mass is consistent, also at the supports, but rotations have
 * none. The matrices may change until modal_give. */
Modal *modal_create(Tied tied);
void modal_free(Modal *p);

/* Collective. Gives the library both matrices anew; or only the second. */
void modal_give(Modal *p, Way way);
void modal_give_mass(Modal *p);

/* Collective. The caller destroys it. */
saamg_eigensolver *modal_eigensolver(const Modal *p, const char *settings);

/* Collective. Returns the library's status. */
int modal_try(Modal *p, saamg_eigensolver *eigensolver, int count);

/* Collective. Checks the values against a dense solve, and that the vectors keep to the supports
 * and the constraints and diagonalise both matrices. */
void modal_check(Modal *p, int count, double tolerance);

/* Collective. Both, with an eigensolver of its own. Returns the iterations. */
int modal_solve(Modal *p, const char *settings, int count);

#endif
