/* A system with its constraints eliminated: u = T v + u₀, where TᵀK T v = Tᵀ(f − K u₀). That is a
 * second system on the same space, and the solvers work on it in the place of the caller's.
 *
 * The functions are collective. */
#ifndef CONSTRAINT_REDUCTION_H
#define CONSTRAINT_REDUCTION_H

#include "constraint/congruence.h"

typedef struct Reduced {
    System *given;
    Constraints constraints;
    Slaves slaves;

    bool is_active; /* there are constraints, the caller's or within the matrix */
    System system;
    Congruence congruence;
    bool *is_tied; /* [owned dofs] a long row has it */
    bool *near;    /* [extended nodes of the given matrix] any row has it */

    double largest_motion; /* of this rank's unknowns that rows name, in any solution so far */

    /* What it was last brought up to date with. */
    int64_t value_version, pattern_version, constraint_version;
    bool has_plan;
} Reduced;

/* Local. */
void reduction_init(Reduced *r, System *given);
void reduction_release(Reduced *r);

/* Local, and the same on all ranks. Whether reduction_follow has anything to do. */
bool reduction_is_stale(const Reduced *r);

/* Before these values take the place of the space's prescribed ones. A row that was empty is no
 * longer limp, though the given system's free unknowns stay the same. */
int reduction_foresee_supports(Reduced *r, const double *prescribed);

/* Catches up with the constraints and the given system, which must have its values. */
int reduction_follow(Reduced *r);

/* ---- Vectors over the owned dofs, in transfer.c ---- */

/* Turns f into the reduced load, and sets `offset` to u₀. Fails if the constraints contradict each
 * other. */
int reduction_reduce_load(const Reduced *r, double *f, double *offset);

/* Turns v into u, for the same f as it was given. Multipliers in the matrix get their values.
 * `is_solution` is false for an iterate that failed. */
int reduction_recover(Reduced *r, const double *f, const double *offset, double *v,
                      bool is_solution);

/* f = Tᵀ f, and v = T v. */
int reduction_restrict(const Reduced *r, double *f);
int reduction_extend(const Reduced *r, double *v);

/* For a solution: λ for this rank's rows of C, or else, unless `forces` is NULL, Cᵀλ. */
int reduction_forces(const Reduced *r, const double *f, const double *u, double *multipliers,
                     double *forces);

#endif
