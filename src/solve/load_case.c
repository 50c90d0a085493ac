#include "solve/load_case.h"

#include "base/idmap.h"
#include "solve/free_modes.h"
#include "solve/recovery.h"

#include <math.h>

/* Noise has so little of a motion that the preconditioner is blind to. */
#define PROBE_RTOL 1e-7

static double error_target(const Solver *solver)
{
    return ERROR_PER_RESIDUAL * solver->setup.options.rtol /
           fmax(ERROR_MARGIN, solver->contrast / ORDINARY_CONTRAST);
}

static double expected_amplification(const Solver *solver)
{
    const Setup *setup = &solver->setup;
    bool knows_modes = setup->method == METHOD_DIRECT ||
                       (setup->method == METHOD_AMG && !modes_are_constants(setup->finest->system));
    return setup->amplification > 0 ? setup->amplification
           : knows_modes            ? USUAL_AMPLIFICATION
                                    : BLIND_AMPLIFICATION;
}

/* Where u is not unique, the error has a meaning only if something may be hiding in the residual.
 */
static bool goes_by_residual(const Solver *solver)
{
    return solver->setup.statistics.singular && solver->contrast <= DOUBTFUL_CONTRAST;
}

bool load_case_is_outpaced(void *data, const Progress *progress)
{
    Setup *setup = data;
    bool is = false;
    if (setup->method == METHOD_AMG && forecast_is_outpaced(&is, &setup->forecast, progress))
        return true;
    return is;
}

void load_case_aim(LoadCase *c, Solver *solver, double unit)
{
    Setup *setup = &solver->setup;
    const Options *options = &setup->options;
    const Pcg *pcg = &solver->pcg;
    Goal goal = {.load = sqrt(backend_dot(pcg->backend, pcg->f, pcg->f)),
                 .enough = options->atol / unit,
                 .max_iterations = options->max_iterations,
                 .is_impatient = setup->method == METHOD_AMG || setup_is_kept(setup),
                 .watch = {load_case_is_outpaced, setup}};
    double rounding_limit = fmax(ERROR_PER_RESIDUAL * options->rtol, ROUNDING_TOLERANCE);
    goal.target = fmax(options->rtol * goal.load, goal.enough);
    goal.error_target = goes_by_residual(solver) ? INFINITY : error_target(solver);
    goal.has_guess = options->first_guess == GUESS_GIVEN && goal.load > 0;
    goal.before.amplification = goal.has_guess ? expected_amplification(solver) : 1;
    *c = (LoadCase){solver, goal, unit, rounding_limit, .deflation.pool = {setup->pool.env}};
}

void load_case_carry_on(LoadCase *c, bool from_u)
{
    const Progress *so_far = &c->convergence.progress;
    c->goal.before =
        (Progress){MET_TARGET, so_far->iterations, so_far->improved_at,
                   .amplification = from_u ? so_far->amplification : 1, .gain = so_far->gain};
    c->goal.has_guess = from_u;
    c->goal.is_resumed = true;
}

/* ---- Successes that may be false ---- */

/* Satisfies the rows that were guessed to be supports, and solves again for what that does to the
 * load, until it does nothing. A true penalty takes one round, and a wrong guess more. */
static int relax_supports(LoadCase *c)
{
    Solver *solver = c->solver;
    const System *system = solver->setup.system;
    const Supports *supports = &system->supports;
    SCOPED Pool scratch = {system->comm->env};
    Backend *backend = solver->setup.backend;
    Pcg *pcg = &solver->pcg;
    int64_t dofs = numbering_dofs(&system->space->numbering);
    double *uncoupled, *u, last_change = INFINITY;
    TRY(NEW(&scratch, uncoupled, dofs));
    TRY(NEW(&scratch, u, system_extent(system)));
    supports_copy(supports, solver->dirichlet, uncoupled);
    for (int before = -1;
         is_solved(c->convergence.reason) && c->convergence.progress.iterations > before;) {
        before = c->convergence.progress.iterations;
        backend->ops->get(backend, pcg->u, u);
        for (int64_t dof = 0; dof < dofs; dof++)
            u[dof] *= c->unit;
        supports_copy(supports, solver->dirichlet, u);
        TRY(supports_relax(supports, &system->matrix, uncoupled, u, solver->host));
        supports_copy(supports, u, solver->dirichlet);
        backend->ops->put(backend, solver->host, pcg->q);
        projection_apply(solver->setup.projection, pcg->q);
        double change = sqrt(backend_dot(backend, pcg->q, pcg->q)) / c->unit;
        bool is_noise = change >= last_change && change <= c->convergence.progress.residual;
        if (change <= DBL_EPSILON * c->goal.load || is_noise)
            break;
        last_change = change;
        backend->ops->axpby(backend, 1 / c->unit, pcg->q, 1, pcg->f);
        c->goal.load = fmax(c->goal.load, change);
        c->goal.target = fmax(c->goal.target, solver->setup.options.rtol * change);
        TRY(recovery_resume(c));
    }
    return SAAMG_OK;
}

static bool has_stiff_load(const Solver *solver)
{
    const Matrix *a = &solver->setup.system->matrix;
    Backend *backend = solver->setup.backend;
    double work = 0, *f = solver->host;
    backend->ops->get(backend, solver->pcg.f, f);
    for (int64_t dof = 0; dof < matrix_dofs(a); dof++)
        work += f[dof] == 0 ? 0 : f[dof] / fabs(matrix_diagonal(a, dof)) * f[dof];
    comm_reduce_unchecked(a->comm, REDUCE_SUM, 1, &work);
    return work > STIFF_SHARE * fabs(backend_dot(backend, solver->pcg.f, solver->pcg.u));
}

static void doubt(Convergence *convergence)
{
    convergence->reason = REASON_STAGNATION;
    convergence->is_uncertain = true;
}

/* Forces like those that rounding leaves in K u, and their norm. */
static double put_noise(const Solver *solver, int sample, Vector *noise)
{
    const Matrix *a = &solver->setup.system->matrix;
    Backend *backend = solver->setup.backend;
    int64_t first = a->layout.first * a->rows.block;
    backend->ops->get(backend, solver->pcg.u, solver->host);
    for (int64_t dof = 0; dof < matrix_dofs(a); dof++)
        solver->host[dof] *= random_unit((uint64_t)((first + dof) * ROUNDING_SAMPLES + sample)) *
                             matrix_diagonal(a, dof);
    backend->ops->put(backend, solver->host, noise);
    backend->ops->axpby(backend, 0, NULL, ROUNDING, noise);
    projection_apply(solver->setup.projection, noise);
    return sqrt(backend_dot(backend, noise, noise));
}

/* Refines u, as the iteration leaves more rounding in the residual than one product does. Then
 * solves for that much, as LAPACK's forward error bound does, and fails if it moves u too far. */
static int measure_rounding(LoadCase *c)
{
    Solver *solver = c->solver;
    SCOPED Pool scratch = {solver->setup.pool.env};
    Backend *backend = solver->setup.backend;
    c->goal.is_rough = true;
    if (c->convergence.progress.iterations > 0)
        TRY(recovery_resume(c));
    Pcg probe = solver->pcg;
    probe.monitor = (Monitor){0};
    TRY(setup_vector(&solver->setup, &scratch, &probe.f));
    TRY(setup_vector(&solver->setup, &scratch, &probe.u));
    TRY(comm_agree(backend->comm));
    Goal goal = {put_noise(solver, 0, probe.f), INFINITY, .max_iterations = c->goal.max_iterations,
                 .before.amplification = 1, .is_rough = true};
    double limit = c->rounding_limit, most = 0, sizes[2];
    for (int sample = 0; sample < ROUNDING_SAMPLES && is_solved(c->convergence.reason); sample++) {
        goal.load = sample ? put_noise(solver, sample, probe.f) : goal.load;
        Ending ending = pcg_solve(&probe, goal).ending;
        pcg_relative_sizes(&solver->pcg, probe.u, sizes);
        if (ending == BREAKDOWN && solver->contrast <= DIRE_CONTRAST)
            break; /* on a free mode that the set-up did not meet */
        if (ending == BREAKDOWN || !(sizes[0] <= limit))
            doubt(&c->convergence);
        if ((most = fmax(most, sizes[0])) < FAR_BELOW * limit)
            break;
    }
    return comm_agree(backend->comm);
}

/* Whether the residual could be blind to what rounding has done to u. */
static bool is_doubtful(const LoadCase *c)
{
    return c->convergence.reason == REASON_ROUNDING_LIMIT || has_stiff_load(c->solver);
}

static int check_rounding(LoadCase *c)
{
    double contrast = c->solver->contrast;
    bool is_singular = c->solver->setup.statistics.singular || c->solver->pcg.deflation;
    if (is_singular && ROUNDING * contrast > LOST_TIE)
        doubt(&c->convergence);
    else if (contrast > DIRE_CONTRAST ||
             (!is_singular && contrast > DOUBTFUL_CONTRAST && is_doubtful(c)))
        TRY(measure_rounding(c));
    if (load_case_is_blind(c))
        doubt(&c->convergence);
    return SAAMG_OK;
}

static int confirm(LoadCase *c)
{
    const System *system = c->solver->setup.system;
    bool has_guesses;
    if (isinf(c->goal.error_target) && has_stiff_load(c->solver)) {
        c->goal.error_target = error_target(c->solver);
        TRY(recovery_resume(c));
    }
    TRY(supports_have_guesses(&system->supports, &system->matrix, &has_guesses));
    if (has_guesses)
        TRY(relax_supports(c));
    return setup_takes_cg(&c->solver->setup) && c->goal.load > 0 && !load_case_has_enough(c) &&
                   is_solved(c->convergence.reason)
               ? check_rounding(c)
               : SAAMG_OK;
}

/* What multigrid took, under the last set-up, foretells later solves. */
static void learn(Setup *setup, const Progress *start, const Progress *end)
{
    int iterations = end->iterations - start->iterations;
    if (setup->method != METHOD_AMG || iterations == 0)
        return;
    forecast_note_solve(&setup->forecast, iterations);
    if (!setup_is_kept(setup))
        drift_add(&setup->drift, iterations, end->gain - start->gain, setup_is_outdated(setup));
}

static int solve(LoadCase *c)
{
    Solver *solver = c->solver;
    Setup *setup = &solver->setup;
    bool is_cold = setup->options.first_guess == GUESS_ZERO;
    TRY(recovery_start(c));
    if (is_solved(c->convergence.reason))
        TRY(confirm(c));
    if (solver->pcg.deflation) {
        TRY(free_modes_judge(&c->convergence, &c->undeflated, setup->system, &solver->pcg, &c->goal,
                             has_stiff_load(solver)));
        setup->statistics.singular = setup->statistics.singular || is_solved(c->convergence.reason);
    }
    if (is_solved(c->convergence.reason))
        learn(setup, &c->at_set_up, &c->convergence.progress);
    if (is_solved(c->convergence.reason) && c->convergence.progress.iterations > 0 &&
        (is_cold || setup->amplification > 0))
        setup->amplification = fmax(setup->amplification, c->convergence.progress.amplification);
    return SAAMG_OK;
}

static int end_case(LoadCase *c, int status)
{
    c->solver->pcg.deflation = NULL;
    c->solver->setup.treatment.on_trial = NO_REMEDY;
    pool_release(&c->deflation.pool);
    return status;
}

int load_case_solve(LoadCase *c)
{
    return end_case(c, solve(c));
}

/* A restart may meet what the first run's Lanczos matrix lacks, and the amplification sums over all
 * steps. A solve that fails has shown no bound. */
int load_case_probe(Solver *solver, double *blindness)
{
    LoadCase c;
    const Progress *progress = &c.convergence.progress;
    load_case_aim(&c, solver, 1);
    c.goal = (Goal){c.goal.load,
                    PROBE_RTOL * c.goal.load,
                    ERROR_PER_RESIDUAL * PROBE_RTOL,
                    .max_iterations = MAX(c.goal.max_iterations, DEFAULT_MAX_ITERATIONS),
                    .before.amplification = 1,
                    .is_impatient = c.goal.is_impatient,
                    .watch = c.goal.watch};
    TRY(end_case(&c, recovery_start(&c)));
    *blindness = fmax(1 / lanczos_smallest(&solver->pcg.lanczos),
                      progress->amplification / MAX(progress->iterations, 1));
    if (!is_solved(c.convergence.reason))
        *blindness = fmax(*blindness, progress->amplification / ROUNDING_CEILING);
    else
        learn(&solver->setup, &c.at_set_up, progress);
    return SAAMG_OK;
}
