/* The mass, or a geometric stiffness: a second matrix on the space of K, whose supports and
 * constraints it shares. The functions are collective over the ranks. */
#ifndef SOLVE_MASS_H
#define SOLVE_MASS_H

#include "constraint/reduction.h"

/* Gives it the lumped mass of the elements of `k`, plus the caller's `masses` unless NULL. */
int mass_set_lumped(System *m, const System *k, const double *masses);

/* It is good until either matrix changes. */
typedef struct Mass {
    const System *given;
    const Reduced *reduced;
    bool is_applied; /* by mass_apply */
    Matrix matrix;   /* otherwise TᵀM T */
    double *mask;    /* in the caller's layout: 1 where it counts, and 0 at supports and slaves */
    int64_t most_modes;
} Mass;

/* For a matrix whose own supports are restored, and for K as `reduced` solves it. */
int mass_create(Mass *mass, Pool *pool, const System *m, const Reduced *reduced, bool is_geometric);

/* TᵀM T x, as a saamg_operator_fn on the Mass. */
int mass_apply(void *mass, const double *x, double *y);

/* Whether the first or the last of these needs the values of the given K, which is rare. */
int mass_needs_stiffness(bool *needs, const System *m, const Reduced *reduced);

/* As saamg_matrix_effective_masses. */
int mass_find_effective(const System *m, const Reduced *reduced, int count, const double *modes,
                        double *masses, double *totals);

#endif
