/* What to tell the caller of a solve that has ended. */
#ifndef SOLVE_CONVERGENCE_H
#define SOLVE_CONVERGENCE_H

#include "krylov/pcg.h"
#include "matrix/contrast.h"
#include "matrix/loose_body.h"

/* No residual above this share of the load is put down to rounding. */
#define ROUNDING_CEILING 1e-3

/* From the most successful to the least. */
typedef enum Reason {
    REASON_TOLERANCE,
    REASON_ROUNDING_LIMIT,
    REASON_STOPPED,
    REASON_MAX_ITERATIONS,
    REASON_STAGNATION,
    REASON_SINGULAR,
    REASON_INDEFINITE
} Reason;

/* A motion that may be why a solve failed. */
typedef struct Suspect {
    const Vector *x;
    double energy;    /* xᵀK x over Σ Kᵢᵢ xᵢ² */
    int64_t node;     /* that moves most, as a global one */
    long long name;   /* and as the caller has it, */
    const char *noun; /* which is "row" for an unknown of no node, and otherwise "node" */
} Suspect;

typedef struct Convergence {
    Reason reason;
    Progress progress;
    double residual;      /* over the load */
    bool is_uncertain;    /* it converged, but rounding may have moved u or upset a balance */
    bool is_loose_body;   /* under REASON_SINGULAR: the suspect is no mechanism or slender member */
    bool is_out_of_reach; /* under REASON_MAX_ITERATIONS: it gave up early */
    /* Only if the target was missed: */
    double energy; /* that of u */
    Suspect suspect;
} Convergence;

/* Collective. Looks into the solver's vectors if the target was missed. */
int convergence_judge(Convergence *convergence, const System *system, double contrast,
                      const Pcg *pcg, Goal goal, Progress progress);

/* Collective. The motion that `x` is, as a suspect. */
int convergence_suspect(Suspect *suspect, const System *system, Backend *backend, const Vector *x);

/* Collective. The norm of what rounding may leave in f − K u. */
int convergence_bound_rounding(double *bound, const System *system, const Pcg *pcg);

static inline bool is_solved(Reason reason)
{
    return reason <= REASON_ROUNDING_LIMIT;
}

const char *reason_name(Reason reason);

/* The status for the caller, with its message recorded. `subject` is what was solved for, `advice`
 * is the statistic, `method` the one in use, and `obstacle` why no factor took over, or empty. */
int convergence_status(const Convergence *convergence, Env *env, const char *subject,
                       const char *advice, int method, const char *obstacle);

#endif
