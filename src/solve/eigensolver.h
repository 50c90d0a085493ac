/* The lowest modes of a system: the way of the caller's arrays to LOBPCG and back, and the safety
 * net around it. */
#ifndef SOLVE_EIGENSOLVER_H
#define SOLVE_EIGENSOLVER_H

#include "solve/solver.h"

typedef struct Eigensolver {
    Solver solver; /* for the set-up, and the trial of its preconditioner */
    saamg_modes_monitor_fn monitor;
    void *monitor_data;
} Eigensolver;

/* The arrays are the rank's, in the caller's layout. */
typedef struct ModesCall {
    bool is_buckling;
    int count;
    double *values, *vectors;
} ModesCall;

/* Follows setup_open on its set-up; the rest comes zeroed. solver_release frees it. */
void eigensolver_init(Eigensolver *e);

/* Collective. Takes in the system's present values; `reuse` is a saamg_reuse. */
int eigensolver_update(Eigensolver *e, int reuse);

/* Collective. Makes the mass, or the geometric stiffness, an operator. `other` is on the system's
 * nodes, and all but its values must outlast the operator. */
int eigensolver_take_matrix(Operator **created, Pool *pool, const Eigensolver *e,
                            const Matrix *other, const double *mask);

/* Collective. `other` reads so many ghosts. The statistic `cases` tells how many modes it has
 * written, even if it fails. */
int eigensolver_solve(Eigensolver *e, const Operator *other, int32_t ghosts, const ModesCall *call);

#endif
