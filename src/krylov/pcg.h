/* Preconditioned conjugate gradients (Hestenes and Stiefel 1952), wholly on the backend.
 *
 * A solve is done when both the residual and the error are small. The error is K⁻¹ r = (B K)⁻¹ z
 * for z = B r, so it is estimated as ‖z‖∞ times the trace of the inverse of CG's Lanczos matrix,
 * which is a little above one over the least eigenvalue of B K that the iteration has met. */
#ifndef KRYLOV_PCG_H
#define KRYLOV_PCG_H

#include "backend/operator.h"
#include "krylov/deflation.h"
#include "krylov/lanczos.h"
#include "krylov/preconditioner.h"

/* A direction is flat if its energy is below this share of what the preconditioner expects. */
#define FLAT 1e-14

typedef struct Monitor {
    saamg_monitor_fn function;
    void *data;
    bool is_on_some_rank;
} Monitor;

/* The slots of its scalars. r·z alternates between two, as a step needs that of the one before. */
enum { RZ_EVEN, RZ_ODD, PQ, RR, PCG_SLOTS };

/* Its steps take vectors of any width, and pcg_solve plain ones. */
typedef struct Pcg {
    Backend *backend;
    Preconditioner *preconditioner;
    Operator *a;
    Vector *f, *u, *r, *p, *q; /* q holds B r before it holds A p */
    Scalars *scalars;
    Monitor monitor;
    const Deflation *deflation; /* or NULL */
    Lanczos lanczos;            /* of the first run */
} Pcg;

typedef enum Ending {
    MET_TARGET,
    STAGNATED,  /* a fresh start no longer halves the true residual */
    BREAKDOWN,  /* p has no energy to speak of, or a number was not finite */
    STALLED,    /* it gains too little in an iteration for an impatient goal, or for the watch */
    RAN_OUT,    /* of iterations */
    WAS_STOPPED /* by the monitor */
} Ending;

typedef struct Progress {
    Ending ending;
    int iterations;
    int improved_at;      /* the last iteration to halve the least r·B r of its run */
    double residual;      /* ‖f − A u‖, recomputed */
    double amplification; /* the estimate of the error, over ‖B r‖∞ */
    bool is_accurate;     /* that estimate has met its target */
    double gain;          /* the digits by which √(r·B r) has fallen, in all runs */
    double rate;          /* those of an iteration, in the later part of the last run */
    double remaining;     /* iterations to the target at that rate; NaN in a run's first few */

    /* CG does not set these. */
    double correction; /* ‖B r‖∞ / ‖u‖∞, for the recomputed residual */
    bool is_negative;  /* it has met negative curvature */
} Progress;

/* Collective, after each iteration. Whether to give up, which a failure that all ranks have agreed
 * on also does. */
typedef struct Watch {
    bool (*gives_up)(void *data, const Progress *progress);
    void *data;
} Watch;

typedef struct Goal {
    double load;         /* ‖f‖ */
    double target;       /* for ‖f − A u‖ */
    double error_target; /* for the estimate of the error, over ‖u‖∞ */
    double enough;       /* a residual that ends the solve whatever the error */
    int max_iterations;
    Progress before;   /* of an earlier attempt, whose residual is not read */
    bool has_guess;    /* otherwise u starts as zero */
    bool is_resumed;   /* the monitor has seen the start */
    bool is_impatient; /* a stall ends the solve */
    bool is_rough;     /* a few digits of the correction are accurate enough */
    Watch watch;       /* or zeros */
} Goal;

/* Local. Gives `pcg` its u, r, p and q, like `like` but for the width, and its scalars. */
int pcg_create_work(Pcg *pcg, Pool *pool, const Vector *like, int width);

/* Collective. Allocates nothing but in the watch, and leaves a device's failure for the next
 * comm_agree. */
Progress pcg_solve(Pcg *pcg, Goal goal);

/* Collective. The steps that relaxation shares: the first u and r, and the monitors' vote. */
Progress pcg_start(Pcg *pcg, const Goal *goal);
bool pcg_is_told_to_stop(const Pcg *pcg, const Goal *goal, const Progress *progress);

/* The steps that a batch shares. Where the recurrence's residual is to go from `residual`. */
double pcg_first_aim(const Goal *goal, double residual);

/* Collective. Step `step` of a run, from a residual of roughly this norm. */
void pcg_iterate(Pcg *pcg, int step, double residual);

/* Collective. ‖z‖∞ / ‖u‖∞ in each column. `sizes` has room for twice as many. */
void pcg_relative_sizes(const Pcg *pcg, const Vector *z, double *sizes);

/* Sets progress->is_accurate from that size, for z = B r or for a direction that has it. */
void pcg_judge_error(Progress *progress, const Goal *goal, double size);

/* Collective. Puts B r into q, and sets the correction and is_accurate by it. */
void pcg_find_correction(Pcg *pcg, const Goal *goal, Progress *progress);

/* What a run remembers of its steps. It starts as zeros. */
typedef struct Memory {
    double expected;      /* p·B⁻¹p */
    double inverse_trace; /* of the Lanczos matrix: Σ p·B⁻¹p / p·A p */
    double first;         /* r·B r, at the start */
    double checkpoint;    /* when it was last checked for a stall */
    double least;         /* and when it was last halved */
    double last;          /* and in the step before */
    double milestone[2];  /* and in the last two steps that are powers of two, the later first */
} Memory;

/* Collective. Takes in a column's scalars of that step, and returns MET_TARGET if the run can go
 * on. `lanczos` may be NULL. */
Ending pcg_accept_step(Progress *progress, Memory *memory, Lanczos *lanczos, const Goal *goal,
                       int step, const Scalars *scalars, int column);

/* Collective. The part of that which the other methods share: takes in the square of the norm that
 * falls steadily, after progress has the step's residual, and asks whether the run has stalled. */
Ending pcg_watch_step(Progress *progress, Memory *memory, const Goal *goal, int step,
                      double square);

/* Collective. r = f − A u, and its norm. */
double pcg_recompute_residual(Pcg *pcg);

/* Whether the residual and the error are both small. */
bool pcg_is_done(const Goal *goal, const Progress *progress);

/* Whether more iterations of the same kind are unlikely to help. */
bool pcg_is_hopeless(const Progress *progress);

#endif
