/* The multigrid cycle: all that the solve keeps of a hierarchy, in its backend's storage. */
#ifndef AMG_CYCLE_H
#define AMG_CYCLE_H

#include "amg/coarsest.h"
#include "amg/smoother.h"

typedef enum Treatment { BY_SMOOTHING, BY_FACTOR, BY_DIAGONAL } Treatment;

typedef struct Level {
    Equation equation;
    Treatment treatment;
    Inverse jacobi;
    Smoother smoother;
    Coarsest coarsest;
    Operator *p;   /* from the next level, or NULL on the last */
    Vector *first; /* holds the first answer if the level is visited twice; otherwise NULL */
    const Equation *plain; /* in a cycle for batches, the one that was copied; otherwise NULL */
} Level;

typedef struct Cycle {
    int levels;
    Level level[MAX_LEVELS];
    /* `unit` times `scale` takes the finest level to a unit diagonal, and is 0 at held unknowns. */
    Vector *scale;
    double unit;
} Cycle;

/* Collective. z = B r, for vectors of doubles. `norm` is roughly that of r, and keeps floats in
 * their range; z may be r. */
void cycle_apply(Cycle *cycle, double norm, const Vector *r, Vector *z);

/* Collective. Σ fᵢ² / Kᵢᵢ, the work that f would do if only the diagonal carried it. */
double cycle_diagonal_work(Cycle *cycle, const Vector *f);

/* Local. The same cycle for batches: it shares all but the work vectors with `cycle`. */
int cycle_for_batches(Cycle *copy, Pool *pool, const Cycle *cycle);

#endif
