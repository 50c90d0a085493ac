/* The set-up: from a system to its cycle. */
#ifndef AMG_HIERARCHY_H
#define AMG_HIERARCHY_H

#include "amg/cycle.h"
#include "amg/galerkin.h"
#include "base/statistics.h"
#include "matrix/system.h"

/* The way from one level to the next. A refresh keeps all of it but the coarse matrix's values. */
typedef struct Coarsening {
    Prolongator p;
    GalerkinPlan plan;
    Matrix coarse;    /* it has values only during the set-up */
    bool keeps_units; /* or else the coarse matrix comes out near a unit diagonal */
} Coarsening;

typedef struct Hierarchy {
    const System *system;
    const Options *options;
    Backend *backend;
    Statistics *statistics;
    int method;                 /* the option, or what auto has chosen */
    CoarsestPlan coarsest_plan; /* a refresh keeps this too */
    Bsr lines[2];               /* and their patterns, of the nodes and of their vertices */
    int coarsenings;
    Coarsening coarsening[MAX_LEVELS - 1];
    Resident *resident[MAX_LEVELS + 1]; /* the levels that the backend holds, and then NULL */
    int precision;                      /* the option, at the last rebuild */
    Cycle cycle;
    Pool coarsening_pool, cycle_pool;
} Hierarchy;

static inline bool hierarchy_has_lines(const Hierarchy *h, int level)
{
    return level < LENGTH(h->lines) && h->lines[level].start;
}

/* All four must outlive the hierarchy. */
void hierarchy_init(Hierarchy *h, const System *system, const Options *options, Backend *backend,
                    Statistics *statistics);
void hierarchy_release(Hierarchy *h);

/* Collective. Sets up for the system's present values. A `refresh` keeps the prolongators of the
 * last set-up, which must have succeeded and have had the same supports; to save memory, a matrix
 * that is not stored keeps too little for it. `exact` is the system's matrix in doubles, if the
 * backend has it already. */
int hierarchy_set_up(Hierarchy *h, bool refresh, const Operator *exact);

#endif
