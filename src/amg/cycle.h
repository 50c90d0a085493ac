/* The multigrid cycle: all that the solve keeps of a hierarchy, in its backend's storage. */
#ifndef AMG_CYCLE_H
#define AMG_CYCLE_H

#include "amg/smoother.h"
#include "direct/direct.h"
#include "krylov/preconditioner.h"

typedef struct Level {
    Equation equation;
    bool is_factored;  /* and not smoothed */
    bool is_condensed; /* `jacobi` solves for the unknowns that the next level lacks */
    Inverse jacobi;
    Smoother smoother;
    Direct coarsest;
    Operator *p;   /* from the next level, or NULL on the last */
    Vector *first; /* holds the first answer if the level is visited twice; otherwise NULL */
    const Equation *plain; /* in a wide cycle, the one that was copied; otherwise NULL */
} Level;

typedef struct Cycle {
    Preconditioner preconditioner;
    int levels;
    Level level[MAX_LEVELS];
    /* `unit` times `scale` takes the finest level to a unit diagonal, and is 0 at constrained
     * unknowns. */
    Vector *scale;
    double unit;
} Cycle;

/* What every cycle begins with. */
extern const Preconditioner cycle_preconditioner;

#endif
