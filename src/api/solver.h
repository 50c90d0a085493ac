/* The insides of a solver's and a hierarchy's handle, and the tasks that their calls share. */
#ifndef API_SOLVER_H
#define API_SOLVER_H

#include "api/thread_team.h"
#include "solve/solver.h"

/* Each worker has a Solver. The first one's monitor and statistics are the caller's. */
struct saamg_solver {
    ThreadTeam team;
};

/* Each worker has a Setup. */
struct saamg_hierarchy {
    ThreadTeam team;
};

/* The calling thread's. */
static inline Solver *solver_inside(const saamg_solver *solver)
{
    return solver->team.worker->state;
}

/* So that a solve that fails early does not show the figures of the one before. */
static inline void solver_forget_cases(Solver *solver)
{
    Statistics *statistics = &solver->setup.statistics;
    statistics->cases = statistics->solve_s = 0;
    statistics->worst = (CaseStatistics){.reason = "none"};
}

/* They refresh if the matrix has changed, and take no call. */
Task solver_catch_up, hierarchy_catch_up;

typedef struct Vectors {
    int count;
    const double *in;
    double *out;
} Vectors;

/* Their call is the Vectors. */
Task solver_solve_arrays, hierarchy_apply_arrays;

/* Collective. Those on a whole team, between the ways into and out of the constraints' reduction.
 */
int team_solve(ThreadTeam *team, Vectors vectors);
int team_apply(ThreadTeam *team, Vectors vectors);

#endif
