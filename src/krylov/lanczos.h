/* The tridiagonal matrix that the coefficients of a run of conjugate gradients define. Its extreme
 * eigenvalues approach those of the preconditioned operator from inside. */
#ifndef KRYLOV_LANCZOS_H
#define KRYLOV_LANCZOS_H

enum { LANCZOS_ROOM = 512 };

/* `steps = 0` makes it empty. */
typedef struct Lanczos {
    int steps;
    double last_alpha;
    double diagonal[LANCZOS_ROOM], beside_squared[LANCZOS_ROOM];
} Lanczos;

/* Notes a step of length α along z + β p. Steps for which there is no room are ignored. */
void lanczos_add(Lanczos *t, double alpha, double beta);

/* Both are 1 while there are no steps. */
double lanczos_smallest(const Lanczos *t);
double lanczos_largest(const Lanczos *t);

#endif
