/* Sparse Gaussian elimination on the rows of C, on one rank.
 *
 * Each step takes a row, subtracts the earlier ones that its columns call for (C = L U), and
 * chooses a pivot in what is left. A row of U reads  x(pivot) + Σ uⱼ xⱼ = y, so it gives its pivot,
 * the slave, in terms of masters and later slaves. Substituting backwards leaves masters alone: x =
 * T v + x₀. A row that would make T long stays a constraint on v, for the iteration to project. */
#ifndef CONSTRAINT_ECHELON_H
#define CONSTRAINT_ECHELON_H

#include "sparse/skyline.h"

/* What the matrix makes of a column's unknown. */
typedef enum Role {
    ORDINARY,
    PENALISED, /* a slave would pass its penalty on to its masters, as a tie */
    LIMP,      /* it has no stiffness */
    HELD,      /* a support. From here on its value is known, and moves into the gap */
    MULTIPLIER /* its load is its own row's gap, and so it has an entry of −1 there */
} Role;

typedef enum Fate {
    REDUNDANT,
    WEIGHTLESS, /* no stiffness acts through its slave, which needs no row of T */
    ELIMINATED,
    PROJECTED
} Fate;

typedef struct Step {
    int32_t row, pivot; /* the second is -1 if it is redundant */
    double divisor;     /* that made the pivot 1 */
    Fate fate;
} Step;

typedef struct Echelon {
    Bsr c;      /* scalar rows, whose duplicates add */
    Role *role; /* [columns] */

    Step *step;       /* [rows] */
    int32_t *step_of; /* [columns] that has it as its pivot, or -1 */
    Bsr l, u;         /* by steps, without the pivots; the columns of l are steps too */
    Bsr t;            /* by steps from the last to the first */

    Bsr long_rows;      /* the projected rows, in terms of masters */
    int32_t *long_step; /* of each */
    Skyline gram;

    /* Either makes the rest useless. */
    bool fills_in;
    int32_t dependent_row; /* a long one that is nearly redundant, or -1 */
} Echelon;

/* From c and role. `budget` is how many blocks the slaves may add to the matrix. */
int echelon_create(Echelon *e, Pool *pool, double budget);

static inline bool echelon_has_slave(const Echelon *e, int32_t column)
{
    return e->step_of[column] >= 0 && e->step[e->step_of[column]].fate != PROJECTED;
}

/* A slave's row of t. */
static inline int32_t echelon_t_row(const Echelon *e, int32_t column)
{
    return e->c.rows - 1 - e->step_of[column];
}

/* ---- On vectors over the columns, in echelon_solve.c ---- */

typedef struct Gaps {
    int64_t count; /* of the first rows; the others have none */
    const double *value;
    double noise; /* a displacement too small to matter, by which they may contradict each other */
} Gaps;

/* x comes with the known values, and becomes an x₀ that is zero at those. If there is no solution,
 * *clash points at a number for each row, which is not zero for those that contradict each other;
 * else it is NULL. */
int echelon_particular(const Echelon *e, Pool *pool, Gaps gaps, double *x, double **clash);

/* r = Tᵀ r, and x = T x. */
void echelon_restrict(const Echelon *e, double *r);
void echelon_extend(const Echelon *e, double *x);

/* f = Tᵀ f, with zeros where the loads balance, as they must on a master without stiffness. */
int echelon_restrict_load(const Echelon *e, Env *env, double *f);

/* The λ of each row for which Cᵀλ = r at the columns that are not known. r becomes all of Cᵀλ. */
int echelon_multipliers(const Echelon *e, Env *env, double *r, double *lambda);

#endif
