/* Solving a system for the caller's loads: supports, scaling, the iteration and the converged
 * reason. */
#ifndef SOLVE_SOLVER_H
#define SOLVE_SOLVER_H

#include "krylov/batch.h"
#include "matrix/contrast.h"
#include "matrix/wrong_rows.h"
#include "solve/setup.h"

typedef struct Solver Solver;

/* The way in and out for one load case whose vectors are not on the host. The backend's f and u get
 * the free unknowns alone, and put_load leaves the constrained ones' displacements in `dirichlet`.
 */
typedef struct CaseIo {
    int (*put_load)(Solver *, double *largest); /* of this rank; infinite if it overflows */
    int (*put_guess)(Solver *);
    int (*give_solution)(Solver *);
} CaseIo;

struct Solver {
    Setup setup;
    Pcg pcg;
    int64_t value_version; /* the system's that has been examined, or 0 if none */
    double contrast;       /* of those values */
    bool is_mostly_rigid;  /* some solution of the last solve is */
    double *host;          /* [owned dofs] a load or a solution on its way */
    double *dirichlet;     /* [extended dofs] the constrained unknowns' displacements */
    Batch *batch;          /* NULL until it is needed, and again after each set-up */
    const CaseIo *case_io; /* unless NULL, it stands for the arrays of solver_solve */
    Pool case_pool, batch_pool;

    WrongRows wrong_rows;
    int64_t checked_version; /* of the values in which those were looked for, or 0 */
    char advice[MESSAGE_SIZE / 3];
};

/* Follows setup_open on solver->setup; the rest comes zeroed. */
void solver_init(Solver *solver);
void solver_release(void *solver);

static inline bool solver_is_current(const Solver *solver)
{
    return setup_is_current(&solver->setup) &&
           solver->value_version == solver->setup.value_version && solver->pcg.f;
}

/* Collective. As setup_move. */
int solver_move(Solver *solver, const System *system, DeviceCache *devices);

/* Collective. Sets up again in the middle of a solve, by setup_apply_remedy. */
int solver_apply_remedy(Solver *solver, Remedy remedy, const Options *before);

/* Collective. Takes in the system's present values; `reuse` is a saamg_reuse. */
int solver_update(Solver *solver, int reuse);

/* Collective. The vectors are in the caller's layout, one case after another. */
int solver_solve(Solver *solver, int cases, const double *f, double *u);

#endif
