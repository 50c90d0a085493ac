/* Linear constraints, and the solves and applications that pass through them. */
#include "api/solver.h"

#include <string.h>

static int set_constraints(saamg_matrix *matrix, int format, int64_t rows, const void *offsets,
                           const void *columns, const double *values)
{
    Env *env = &matrix->handle.context->env;
    TRY(require_own_space(matrix));
    TRY(require_format(env, format));
    TRY(require_count(env, rows));
    TRY(require_array(env, offsets, rows, "offsets"));
    return constraints_set(&matrix->reduced.constraints, &matrix->space, format, rows, offsets,
                           columns, values);
}

int saamg_matrix_set_constraints(saamg_matrix *matrix, int format, int64_t rows,
                                 const void *offsets, const void *columns, const double *values)
{
    return ON_HANDLE(matrix, set_constraints(matrix, format, rows, offsets, columns, values));
}

int saamg_matrix_set_gaps(saamg_matrix *matrix, const double *gaps)
{
    return ON_HANDLE(matrix,
                     constraints_set_gaps(&matrix->reduced.constraints, matrix->space.comm, gaps));
}

/* Points *owned at a copy of the caller's vector over the owned dofs. */
static int gather(const System *system, Pool *pool, Quantity quantity, const char *name,
                  const double *callers, double **owned)
{
    TRY(require_vector(system, callers, name));
    TRY(NEW(pool, *owned, numbering_dofs(&system->space->numbering)));
    return space_gather(system->space, quantity, name, callers, *owned);
}

static int find_multipliers(saamg_matrix *matrix, const double *f, const double *u,
                            double *multipliers)
{
    const Reduced *r = &matrix->reduced;
    SCOPED Pool scratch = {&matrix->handle.context->env};
    double *force, *motion;
    if (!r->constraints.version)
        return FAIL(scratch.env, SAAMG_ERROR_ARGUMENT, "call saamg_matrix_set_constraints first");
    TRY(require_array(scratch.env, multipliers, r->constraints.rows.count, "multipliers"));
    TRY(matrix_catch_up(matrix));
    TRY(gather(r->given, &scratch, FORCE, "f", f, &force));
    TRY(gather(r->given, &scratch, DISPLACEMENT, "u", u, &motion));
    return r->is_active ? reduction_forces(r, force, motion, multipliers, NULL) : SAAMG_OK;
}

int saamg_matrix_multipliers(saamg_matrix *matrix, const double *f, const double *u,
                             double *multipliers)
{
    return ON_HANDLE(matrix, find_multipliers(matrix, f, u, multipliers));
}

/* ---- Solves ---- */

/* What a load case's solution needs, over the owned dofs. */
typedef struct Kept {
    double *f, *offset;
} Kept;

/* Case k of the caller's vectors, which are NULL on a rank without unknowns. */
#define CASE(r, array, k)                                                                          \
    ((array) ? (array) + (int64_t)(k) * (r)->given->space->unknowns.count : NULL)

/* Writes the reduced load and first guess, in the caller's layout. `u` may be NULL. */
static int reduce_case(const Reduced *r, Pool *pool, Kept *kept, const double *f, const double *u,
                       double *load, double *guess)
{
    SCOPED Pool scratch = {pool->env};
    const Numbering *numbering = &r->given->space->numbering;
    double *x;
    TRY(gather(r->given, pool, FORCE, "f", f, &kept->f));
    TRY(NEW(pool, kept->offset, numbering_dofs(numbering)));
    TRY(NEW(&scratch, x, numbering_dofs(numbering)));
    memcpy(x, kept->f, (size_t)numbering_dofs(numbering) * sizeof *x);
    TRY(reduction_reduce_load(r, x, kept->offset));
    TRY(numbering_scatter(numbering, FORCE, x, load));
    if (!guess)
        return SAAMG_OK;
    TRY(space_gather(r->given->space, DISPLACEMENT, "the first guess", u, x));
    for (int64_t dof = 0; dof < numbering_dofs(numbering); dof++)
        x[dof] -= kept->offset[dof];
    return numbering_scatter(numbering, DISPLACEMENT, x, guess);
}

static int recover_case(Reduced *r, Kept kept, const double *v, double *u, bool is_solution)
{
    SCOPED Pool scratch = {r->given->comm->env};
    double *x;
    const Numbering *numbering = &r->given->space->numbering;
    TRY(NEW(&scratch, x, numbering_dofs(numbering)));
    TRY(numbering_gather(numbering, DISPLACEMENT, v, x));
    TRY(reduction_recover(r, kept.f, kept.offset, x, is_solution));
    return numbering_scatter(numbering, DISPLACEMENT, x, u);
}

/* A solve that fails may still have iterates and solved cases to give, so its failure waits. */
static int solve_reduced(ThreadTeam *team, Vectors given)
{
    Reduced *r = &team->matrix->reduced;
    Comm *comm = r->given->comm;
    SCOPED Pool scratch = {comm->env};
    Setup *setup = team_setup(team);
    int64_t length = (int64_t)given.count * r->given->space->unknowns.count;
    bool has_guess = setup->options.first_guess == GUESS_GIVEN;
    double start = clock_seconds(), *f, *v;
    Kept *kept;
    TRY(require_vector(r->given, given.out, "u"));
    TRY(comm_require_same(comm, "the number of load cases", given.count));
    TRY(options_require_same(&setup->options, comm, SOLVE_OPTIONS));
    TRY(NEW(&scratch, kept, given.count));
    TRY(NEW(&scratch, f, length));
    TRY(NEW(&scratch, v, length));
    for (int k = 0; k < given.count; k++)
        TRY(reduce_case(r, &scratch, &kept[k], CASE(r, given.in, k), CASE(r, given.out, k),
                        CASE(r, f, k), has_guess ? CASE(r, v, k) : NULL));
    TRY(comm_agree(comm));
    double seconds = clock_seconds() - start;

    Pending pending;
    TRY(pending_hold(&pending, comm,
                     thread_team_run(team, solver_solve_arrays, &(Vectors){given.count, f, v})));
    start = clock_seconds();
    int64_t cases = (int64_t)setup->statistics.cases;
    TRY(comm_reduce_integers(comm, REDUCE_MIN, 1, &cases));
    for (int k = 0; k < cases; k++)
        TRY(recover_case(r, kept[k], CASE(r, v, k), CASE(r, given.out, k),
                         pending.status == SAAMG_OK));
    setup->statistics.solve_s += seconds + clock_seconds() - start;
    return pending_raise(&pending, comm);
}

int team_solve(ThreadTeam *team, Vectors vectors)
{
    statistics_forget_cases(&team_setup(team)->statistics);
    TRY(thread_team_catch_up(team));
    if (vectors.count < 1)
        return FAIL(&team->handle.context->env, SAAMG_ERROR_ARGUMENT,
                    "there must be a load case, not %d", vectors.count);
    return team->matrix->reduced.is_active ? solve_reduced(team, vectors)
                                           : thread_team_run(team, solver_solve_arrays, &vectors);
}

/* z = T B Tᵀ r. */
static int apply_reduced(ThreadTeam *team, Vectors given)
{
    const Reduced *r = &team->matrix->reduced;
    const Numbering *numbering = &r->given->space->numbering;
    SCOPED Pool scratch = {r->given->comm->env};
    double *x, *z;
    if (r->slaves.has_multipliers)
        return FAIL(scratch.env, SAAMG_ERROR_UNAVAILABLE,
                    "a hierarchy does not precondition Lagrange multipliers; use a solver, or give "
                    "the constraints by saamg_matrix_set_constraints");
    TRY(require_vector(r->given, given.out, "z"));
    TRY(gather(r->given, &scratch, FORCE, "r", given.in, &x));
    TRY(NEW(&scratch, z, r->given->space->unknowns.count));
    TRY(reduction_restrict(r, x));
    TRY(numbering_scatter(numbering, FORCE, x, z));
    TRY(comm_agree(r->given->comm));
    TRY(thread_team_run(team, hierarchy_apply_arrays, &(Vectors){1, z, z}));
    TRY(numbering_gather(numbering, DISPLACEMENT, z, x));
    TRY(reduction_extend(r, x));
    return numbering_scatter(numbering, DISPLACEMENT, x, given.out);
}

int team_apply(ThreadTeam *team, Vectors vectors)
{
    TRY(thread_team_catch_up(team));
    return team->matrix->reduced.is_active
               ? apply_reduced(team, vectors)
               : thread_team_run(team, hierarchy_apply_arrays, &vectors);
}
