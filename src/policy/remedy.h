/* The safety net: what to change when the preconditioner is why a solve does not get on. */
#ifndef POLICY_REMEDY_H
#define POLICY_REMEDY_H

#include "policy/method.h"

/* In the order in which they are tried. A solve needs none of them twice. */
typedef enum Remedy {
    NO_REMEDY,
    REMEDY_DOUBLE,         /* the solution's energy is lost in the rounding of a float matrix */
    REMEDY_SAFER_SMOOTHER, /* the cycle is not positive */
    REMEDY_REBUILD,        /* the preconditioner was made for other values */
    REMEDY_THRESHOLD,      /* aggregates tie stiff parts together across soft ones */
    REMEDY_DIRECT          /* multigrid is slower than a factor would be */
} Remedy;

typedef struct Symptoms {
    int method;
    bool is_outdated; /* the preconditioner, or its prolongators, are for older values */
    bool is_slow;     /* the iteration gains too little */
    bool is_stuck;    /* or nothing any more */
    bool broke_down;  /* and that by a breakdown */
    bool looks_loose; /* it met a free mode, though the set-up did not */
    double energy;    /* uᵀK u over Σ Kᵢᵢ uᵢ² */
    bool *
        is_just_slow; /* set once a stall has found no remedy, which spares later ones the search */
} Symptoms;

/* Collective. `size` has the counts of the system's matrix. */
int remedy_choose(Remedy *remedy, Symptoms symptoms, const System *system,
                  const LevelStatistics *size, const Options *options);

/* Changes the options for the rebuild that a remedy is, and returns its name. */
const char *remedy_prescribe(Remedy remedy, Options *options);

/* What the caller could do about such a solution, or to speed up its solve; or "none". */
const char *advice_after(const System *system, int method, double iterations, bool is_mostly_rigid);

#endif
