/* The safety net: what to change when the preconditioner is why a solve does not get on. */
#ifndef SOLVE_RECOVERY_H
#define SOLVE_RECOVERY_H

#include "solve/setup.h"
#include "solve/verdict.h"

/* In the order in which they are tried. A solve needs none of them twice. */
typedef enum Remedy {
    NO_REMEDY,
    REMEDY_DOUBLE,         /* the motion's energy is lost in the rounding of a float matrix */
    REMEDY_SAFER_SMOOTHER, /* the cycle is not positive */
    REMEDY_REBUILD,        /* the prolongators were made for other values */
    REMEDY_THRESHOLD,      /* aggregates tie stiff parts together across soft ones */
    REMEDY_DIRECT          /* multigrid is slower than a factor would be */
} Remedy;

/* Collective. */
int remedy_choose(Remedy *remedy, Setup *setup, const Verdict *verdict);

/* Collective. Sets up again. `exact` is as hierarchy_set_up takes it. */
int remedy_apply(Remedy remedy, Setup *setup, const Operator *exact);

/* What the caller could do about such a solution, or to speed up its solve; or "none". */
const char *advice_after(const Setup *setup, double iterations, bool is_mostly_rigid);

#endif
