#include "solve/convergence.h"

#include "sparse/cholesky.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* A sum of n blocks is rounded by up to about n ε / 2 of its terms' sizes. No row is held to less
 * than this multiple of ε. */
#define ROUNDING_MULTIPLE 10

static int find_busiest_node(Suspect *suspect, const System *system, double own, int32_t dof)
{
    const Numbering *numbering = &system->space->numbering;
    double most = own;
    TRY(comm_reduce(system->comm, REDUCE_MAX, 1, &most));
    int64_t node = system->matrix.layout.first + dof / numbering->block;
    suspect->node = own == most && own > 0 ? node : -1;
    TRY(comm_reduce_integers(system->comm, REDUCE_MAX, 1, &suspect->node));
    enum { NAME, IS_ROW };
    int64_t found[2] = {-1, false};
    if (own > 0 && suspect->node == node) {
        found[NAME] = space_node_name(system->space, dof);
        found[IS_ROW] = system->space->has_found_nodes ||
                        numbering_is_nodeless(numbering, dof / numbering->block);
    }
    TRY(comm_reduce_integers(system->comm, REDUCE_MAX, LENGTH(found), found));
    suspect->name = found[NAME];
    suspect->noun = found[IS_ROW] ? "row" : "node";
    return SAAMG_OK;
}

int convergence_suspect(Suspect *suspect, const System *system, Backend *backend,
                        const Vector *vector)
{
    SCOPED Pool scratch = {system->comm->env};
    const Matrix *a = &system->matrix;
    int32_t dofs = a->rows.nodes * a->rows.block, busiest = 0;
    double *x, *force, sums[2] = {0}, most = 0;
    TRY(NEW_ZEROED(&scratch, x, system_extent(system)));
    TRY(NEW(&scratch, force, dofs));
    backend->ops->get(backend, vector, x);
    TRY(supports_multiply(&system->supports, a, NULL, x, force));
    for (int32_t dof = 0; dof < dofs; dof++) {
        double size = fabs(matrix_diagonal(a, dof)) * x[dof] * x[dof];
        sums[0] += x[dof] * force[dof];
        sums[1] += size;
        busiest = size > most ? dof : busiest;
        most = fmax(size, most);
    }
    TRY(comm_reduce(system->comm, REDUCE_SUM, LENGTH(sums), sums));
    *suspect = (Suspect){vector, sums[0] / sums[1]};
    return find_busiest_node(suspect, system, most, busiest);
}

int convergence_bound_rounding(double *bound, const System *system, const Pcg *pcg)
{
    SCOPED Pool scratch = {system->comm->env};
    const Symmetric *a = &system->matrix.rows;
    double *u, *terms, square = 0;
    int32_t *above;
    TRY(NEW_ZEROED(&scratch, u, system_extent(system)));
    TRY(NEW(&scratch, terms, (int64_t)a->nodes * a->block));
    TRY(NEW_ZEROED(&scratch, above, a->nodes));
    pcg->backend->ops->get(pcg->backend, pcg->u, u);
    TRY(matrix_multiply(&system->matrix, ABSOLUTE, NULL, u, terms));
    for (int64_t k = a->lower[0]; k < a->lower[a->nodes]; k++)
        above[a->column[k]]++;
    for (int64_t i = 0; i < a->nodes; i++) {
        int64_t blocks = above[i] + a->lower[i + 1] - a->lower[i] + a->remote[i + 1] - a->remote[i];
        double share = DBL_EPSILON * fmax(ROUNDING_MULTIPLE, (double)blocks / 2);
        for (int64_t dof = i * a->block; dof < (i + 1) * a->block; dof++)
            square += share * terms[dof] * share * terms[dof];
    }
    TRY(comm_reduce(system->comm, REDUCE_SUM, 1, &square));
    *bound = sqrt(square);
    return SAAMG_OK;
}

/* A file's rounding can give a loose body's motion a little negative energy. So can a shift just
 * past an eigenvalue, but that motion is no rigid one. */
static int judge_suspect(Convergence *convergence, const System *system, double contrast,
                         double no_energy)
{
    SCOPED Pool scratch = {system->comm->env};
    const Suspect *suspect = &convergence->suspect;
    LooseBody body = {0};
    if (suspect->energy >= -NEGATIVE_ENERGY && contrast <= DIRE_CONTRAST)
        TRY(loose_body_find(&body, &scratch, system, suspect->node));
    convergence->is_loose_body = body.count > 0;
    convergence->reason =
        suspect->energy < -no_energy && body.count == 0 ? REASON_INDEFINITE : REASON_SINGULAR;
    return SAAMG_OK;
}

int convergence_judge(Convergence *convergence, const System *system, double contrast,
                      const Pcg *pcg, Goal goal, Progress progress)
{
    *convergence = (Convergence){progress.ending == WAS_STOPPED ? REASON_STOPPED : REASON_TOLERANCE,
                                 progress, goal.load > 0 ? progress.residual / goal.load : 0};
    if (progress.ending == MET_TARGET || progress.ending == WAS_STOPPED)
        return SAAMG_OK;

    /* A load on a loose body drives both the direction and the iterate along its free mode. */
    Suspect u, *suspect = &convergence->suspect;
    double rounding = 0;
    suspect->energy = NAN;
    TRY(convergence_suspect(&u, system, pcg->backend, pcg->u));
    if (progress.ending == BREAKDOWN)
        TRY(convergence_suspect(suspect, system, pcg->backend, pcg->p));
    if (!suspect->x || (!(suspect->energy <= u.energy) && !isnan(u.energy)))
        *suspect = u;
    convergence->energy = u.energy;
    if (progress.is_accurate && progress.residual <= ROUNDING_CEILING * goal.load)
        TRY(convergence_bound_rounding(&rounding, system, pcg));

    /* PCG breaks down before a direction is quite free. Under block Jacobi, what it expects is at
     * most the block size times the measure of `energy`. */
    double no_energy = progress.ending == BREAKDOWN ? MAX_BLOCK * FLAT : FREE_ENERGY;
    bool has_time_left = progress.ending != RAN_OUT && progress.ending != STALLED;
    if (suspect->energy < -NEGATIVE_ENERGY)
        convergence->reason = REASON_INDEFINITE;
    else if (!has_time_left && !(u.energy <= FREE_ENERGY))
        convergence->reason = REASON_MAX_ITERATIONS;
    else if (progress.residual <= rounding && u.energy > FREE_ENERGY)
        convergence->reason = REASON_ROUNDING_LIMIT;
    else if (suspect->energy <= no_energy)
        return judge_suspect(convergence, system, contrast, no_energy);
    else
        convergence->reason = REASON_STAGNATION;
    return SAAMG_OK;
}

const char *reason_name(Reason reason)
{
    static const char *const names[] = {"tolerance",      "rounding_limit", "stopped",
                                        "max_iterations", "stagnation",     "singular",
                                        "indefinite"};
    return names[reason];
}

static int explain_singular(const Convergence *convergence, Env *env, const char *subject)
{
    if (convergence->is_loose_body)
        return FAIL(env, SAAMG_ERROR_SINGULAR,
                    "the matrix is singular, and %s has an unbalanced load on a loose body that "
                    "includes %s %lld%s; support it",
                    subject, convergence->suspect.noun, convergence->suspect.name,
                    convergence->is_uncertain ? ", or too few digits in the matrix to tell" : "");
    return FAIL(env, SAAMG_ERROR_SINGULAR,
                "the matrix is singular in double precision: %s drives a motion whose stiffness is "
                "lost in rounding, largest at %s %lld; look there for a mechanism, a very "
                "slender member or too large a penalty",
                subject, convergence->suspect.noun, convergence->suspect.name);
}

static int explain_stagnation(const Convergence *convergence, Env *env, const char *subject,
                              const char *other_method, const char *obstacle)
{
    if (convergence->is_uncertain)
        return FAIL(env, SAAMG_NOT_CONVERGED,
                    "rounding leaves the displacements of %s uncertain, as the stiffnesses lie too "
                    "far apart for double precision; lower the penalties that tie unknowns%s",
                    subject, obstacle);
    return FAIL(env, SAAMG_NOT_CONVERGED,
                "%s stagnated at the residual %.1e after %d iterations; look for parts that are "
                "barely held%s%s",
                subject, convergence->residual, convergence->progress.iterations, other_method,
                obstacle);
}

static int explain_iterations(const Convergence *convergence, Env *env, const char *subject,
                              const char *advice, const char *other_method, const char *obstacle)
{
    bool is_hopeless = convergence->is_out_of_reach || pcg_is_hopeless(&convergence->progress),
         has_advice = strcmp(advice, "none");
    return FAIL(env, SAAMG_NOT_CONVERGED, "%s has the residual %.1e after %d iterations%s; %s%s%s",
                subject, convergence->residual, convergence->progress.iterations,
                is_hopeless ? ", and is not converging" : "",
                has_advice ? advice
                : convergence->is_out_of_reach
                    ? "the matrix is too far from a positive definite one for multigrid"
                : is_hopeless ? "look for large penalties and parts that are barely held"
                              : "raise max_iterations",
                is_hopeless && !has_advice ? other_method : "", obstacle);
}

int convergence_status(const Convergence *convergence, Env *env, const char *subject,
                       const char *advice, int method, const char *obstacle)
{
    const char *other_method = method == METHOD_DIRECT || *obstacle ? "" : ", or try method=direct";
    switch (convergence->reason) {
    case REASON_STOPPED:
        return FAIL(env, SAAMG_STOPPED, "the monitor stopped %s after %d iterations", subject,
                    convergence->progress.iterations);
    case REASON_MAX_ITERATIONS:
        return explain_iterations(convergence, env, subject, advice, other_method, obstacle);
    case REASON_STAGNATION:
        return explain_stagnation(convergence, env, subject, other_method, obstacle);
    case REASON_SINGULAR:
        return explain_singular(convergence, env, subject);
    case REASON_INDEFINITE:
        return FAIL(env, SAAMG_ERROR_INDEFINITE,
                    "the matrix is not positive definite: %s met a motion of negative energy, "
                    "largest at %s %lld; if that is meant, say SAAMG_INDEFINITE",
                    subject, convergence->suspect.noun, convergence->suspect.name);
    default:
        return SAAMG_OK;
    }
}
