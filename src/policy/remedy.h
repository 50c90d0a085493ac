/* The safety net: what to change when the preconditioner is why a solve does not get on. */
#ifndef POLICY_REMEDY_H
#define POLICY_REMEDY_H

#include "policy/forecast.h"

typedef enum Remedy {
    NO_REMEDY,
    REMEDY_DOUBLE,         /* some motion's energy is lost in the rounding of a float matrix */
    REMEDY_SAFER_SMOOTHER, /* the cycle is not positive */
    REMEDY_REBUILD,        /* the preconditioner was made for other values */
    REMEDY_THRESHOLD,      /* aggregates tie stiff parts together across soft ones */
    REMEDY_UNDO,           /* the last one did not help, and there is no other */
    REMEDY_DIRECT          /* multigrid is slower than a factor would be, or has failed */
} Remedy;

typedef struct Symptoms {
    int method;
    bool is_outdated; /* the preconditioner, or its prolongators, are for older values */
    bool is_slow;     /* the iteration gains too little */
    bool is_stuck;    /* or nothing any more */
    bool broke_down;  /* and that by a breakdown */
    bool looks_loose; /* it met a free mode, though the set-up did not */
    double energy;    /* uᵀK u over Σ Kᵢᵢ uᵢ² */
    Progress progress;
} Symptoms;

/* What the safety net remembers until the caller's next rebuild. It starts as zeros. */
typedef struct Treatment {
    bool has_tried[REMEDY_DIRECT];
    bool is_just_slow; /* a stall has found no remedy, which spares later ones the search */
    Remedy on_trial;   /* in this solve, one that no symptom called for by name */
    double rate;       /* of the iteration without it */
} Treatment;

/* Collective. Also changes `options`, which are the forecast's, for the rebuild that the remedy is.
 */
int remedy_choose(Remedy *remedy, Symptoms symptoms, Treatment *treatment, Forecast *forecast,
                  Options *options);

/* Collective. The factor, whatever its time, for a solve by multigrid that has failed. */
int remedy_of_last_resort(Remedy *remedy, Forecast *forecast);

const char *remedy_name(Remedy remedy);

/* What refreshes have cost since the last rebuild. It starts as zeros. */
typedef struct Drift {
    double rate;   /* digits an iteration, with prolongators that were made for the values */
    double excess; /* iterations that later solves took beyond that rate */
} Drift;

void drift_add(Drift *drift, double iterations, double digits, bool is_outdated);

/* Whether the excess has cost more than a rebuild does over a refresh. */
bool drift_wants_rebuild(const Drift *drift, const Workload *work);

/* What the caller could do about such a solution, or to speed up its solve; or "none". */
const char *advice_after(const System *system, int method, double iterations, bool is_mostly_rigid);

/* Whether that solve was so slow that the modes are worth a check. */
bool advice_may_blame_modes(const System *system, int method, double iterations);

#endif
