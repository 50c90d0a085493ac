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

/* The states of solvers, hierarchies and eigensolvers all begin with their Setup. */
static inline Setup *team_setup(const ThreadTeam *team)
{
    return team->worker->state;
}

/* From here on the team stays as it is, and an update has to leave a failing device by itself. */
static inline void end_opening(Setup *setup, const Opening *opening)
{
    if (opening->may_give_way)
        setup->options.backend = BACKEND_AUTO;
}

/* Local. As saamg_solver_set_option. */
int team_set_option(ThreadTeam *team, const char *name, const char *value);

/* A HandleKind's `move`, for a state that begins with a Solver. */
Task move_solver;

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
