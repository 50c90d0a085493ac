#include "solve/load_case.h"

#include "base/idmap.h"
#include "krylov/relaxation.h"
#include "solve/free_motions.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* The error may be this many times the relative residual that is asked for. */
#define ERROR_PER_RESIDUAL 1e4

/* The corners and the grading of any mesh make a contrast this large, which hides nothing. */
#define ORDINARY_CONTRAST 50
#define SAFETY 10 /* of the estimate, at the least */

/* The diagonal is blind to smooth errors, by up to about this much, and a good guess never lets the
 * iteration meet them. */
#define BLINDNESS 1e8

/* No tolerance asks what rounding does to u to be below this. It is sampled so many times, unless
 * it lies too far below for that to be luck. */
#define ROUNDING_TOLERANCE 1e-4
#define ROUNDING (8 * DBL_EPSILON) /* of a row's force, at the most */
#define FAR_BELOW 1e-3
enum { SAMPLES = 4 };

/* A free motion may be a tie's, if rounding takes this share of the softest stiffness. */
#define LOST_TIE 1e-2

/* A load is stiff, as a penalty's is, if the diagonal alone would take this share of its work. */
#define STIFF_SHARE 1e-2

void load_case_aim(LoadCase *c, Solver *solver, double unit)
{
    const Setup *setup = &solver->setup;
    const Options *options = &setup->options;
    const Pcg *pcg = &solver->pcg;
    Goal goal = {.load = sqrt(backend_dot(pcg->backend, pcg->f, pcg->f)),
                 .enough = options->atol / unit,
                 .max_iterations = options->max_iterations,
                 .is_impatient = setup->method == METHOD_AMG || setup_is_kept(setup)};
    double tolerance = ERROR_PER_RESIDUAL * options->rtol;
    goal.target = fmax(options->rtol * goal.load, goal.enough);
    goal.error_target = tolerance / fmax(SAFETY, solver->contrast.ratio / ORDINARY_CONTRAST);
    goal.has_guess = options->first_guess == GUESS_GIVEN && goal.load > 0;
    double unknowns = (double)setup->system->space->numbering.callers.total;
    bool is_blind = setup->method != METHOD_AMG && setup->method != METHOD_DIRECT && goal.has_guess;
    goal.before.amplification = is_blind ? fmin(unknowns * unknowns, BLINDNESS) : 1;
    *c = (LoadCase){solver, goal, unit, tolerance, .deflation.pool = {setup->pool.env}};
}

static int iterate(LoadCase *c)
{
    const System *system = c->solver->setup.system;
    Pcg *pcg = &c->solver->pcg;
    Progress progress;
    if (c->solver->setup.options.method == METHOD_RELAXATION && !c->goal.is_resumed)
        TRY(relaxation_solve(&progress, pcg, &system->matrix, c->goal));
    else
        progress = pcg_solve(pcg, c->goal);
    TRY(comm_agree(system->comm));
    return verdict_reach(&c->verdict, system, c->solver->contrast, pcg, c->goal, progress);
}

/* Goes on from u, or from zero. The condition number stays that of the first run, if no other. */
static int resume(LoadCase *c, bool from_u)
{
    Pcg *pcg = &c->solver->pcg;
    const Progress *so_far = &c->verdict.progress;
    Lanczos lanczos = pcg->lanczos;
    c->goal.before = (Progress){MET_TARGET, so_far->iterations, so_far->improved_at,
                                .amplification = from_u ? so_far->amplification : 1};
    c->goal.has_guess = from_u;
    c->goal.is_resumed = true;
    TRY(iterate(c));
    if (pcg->lanczos.steps == 0)
        pcg->lanczos = lanczos;
    return SAAMG_OK;
}

/* ---- Failures ---- */

/* Whether u has less potential energy than no motion has. Its residual may be far above the load.
 */
static bool is_worth_keeping(const Pcg *pcg)
{
    return backend_dot(pcg->backend, pcg->f, pcg->u) + backend_dot(pcg->backend, pcg->r, pcg->u) >
           0;
}

/* Starts anew without the free motions behind the verdict, if the load is balanced on them. */
static int deflate(LoadCase *c, bool *has_deflated)
{
    Pcg *pcg = &c->solver->pcg;
    TRY(free_motions_take_out(&c->deflation, c->solver->setup.system, c->solver->contrast, pcg,
                              &c->verdict, has_deflated));
    if (!*has_deflated)
        return SAAMG_OK;
    pcg->deflation = &c->deflation;
    return resume(c, false);
}

static int choose_remedy(Remedy *remedy, Setup *setup, const Verdict *verdict)
{
    Reason reason = verdict->reason;
    Symptoms symptoms = {
        setup->method,
        .is_outdated = setup->method == METHOD_AMG ? setup->rebuilt_version != setup->value_version
                                                   : setup_is_kept(setup),
        .is_slow = reason == REASON_MAX_ITERATIONS && verdict->progress.ending == STALLED,
        .is_stuck = reason == REASON_STAGNATION,
        .broke_down = reason == REASON_STAGNATION && verdict->progress.ending == BREAKDOWN,
        .looks_loose =
            reason == REASON_SINGULAR && !setup->statistics.singular && !verdict->is_loose_body,
        verdict->energy,
        &setup->is_just_slow};
    return remedy_choose(remedy, symptoms, setup->system, setup->statistics.level, &setup->options);
}

/* Goes on for as long as there are free motions or remedies, and after that if it was only slow. A
 * motion of a little energy may be a soft spring's, so it is taken for free only in the last
 * resort.
 */
static int recover(LoadCase *c)
{
    Solver *solver = c->solver;
    const Verdict *verdict = &c->verdict;
    while (verdict->reason > REASON_STOPPED &&
           verdict->progress.iterations < c->goal.max_iterations) {
        Remedy remedy;
        bool has_deflated = false;
        TRY(choose_remedy(&remedy, &solver->setup, verdict));
        if (verdict->is_loose_body || (remedy == NO_REMEDY && verdict->progress.ending != STALLED))
            TRY(deflate(c, &has_deflated));
        if (has_deflated)
            continue;
        if (remedy == NO_REMEDY && verdict->progress.ending != STALLED)
            return SAAMG_OK;
        bool keeps_u = is_worth_keeping(&solver->pcg);
        c->goal.is_impatient = remedy != NO_REMEDY;
        if (remedy != NO_REMEDY)
            TRY(solver_apply_remedy(solver, remedy));
        TRY(resume(c, keeps_u));
    }
    return SAAMG_OK;
}

static int resume_and_recover(LoadCase *c)
{
    TRY(resume(c, true));
    return recover(c);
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
    double *uncoupled, *u;
    TRY(NEW(&scratch, uncoupled, dofs));
    TRY(NEW(&scratch, u, system_extent(system)));
    supports_copy(supports, solver->held, uncoupled);
    for (int before = -1;
         is_solved(c->verdict.reason) && c->verdict.progress.iterations > before;) {
        before = c->verdict.progress.iterations;
        backend->ops->get(backend, pcg->u, u);
        for (int64_t dof = 0; dof < dofs; dof++)
            u[dof] *= c->unit;
        supports_copy(supports, solver->held, u);
        TRY(supports_relax(supports, &system->matrix, uncoupled, u, solver->host));
        supports_copy(supports, u, solver->held);
        backend->ops->put(backend, solver->host, pcg->q);
        double change = sqrt(backend_dot(backend, pcg->q, pcg->q)) / c->unit;
        if (change <= DBL_EPSILON * c->goal.load)
            break;
        backend->ops->axpby(backend, 1 / c->unit, pcg->q, 1, pcg->f);
        c->goal.load = fmax(c->goal.load, change);
        c->goal.target = fmax(c->goal.target, solver->setup.options.rtol * change);
        TRY(resume_and_recover(c));
    }
    return SAAMG_OK;
}

static bool has_stiff_load(const Solver *solver)
{
    const Matrix *a = &solver->setup.system->matrix;
    Backend *backend = solver->setup.backend;
    double work = 0, *f = solver->host;
    backend->ops->get(backend, solver->pcg.f, f);
    for (int64_t dof = 0; dof < (int64_t)a->rows.nodes * a->rows.block; dof++)
        work += f[dof] / matrix_diagonal(a, dof) * f[dof];
    comm_sum_unchecked(a->comm, 1, &work);
    return work > STIFF_SHARE * backend_dot(backend, solver->pcg.f, solver->pcg.u);
}

static double rounding_limit(const LoadCase *c)
{
    return fmax(c->tolerance, ROUNDING_TOLERANCE);
}

static void doubt(Verdict *verdict)
{
    verdict->reason = REASON_STAGNATION;
    verdict->is_uncertain = true;
}

/* Forces like those that rounding leaves in K u, and their norm. */
static double put_noise(const Solver *solver, int sample, Vector *noise)
{
    const Matrix *a = &solver->setup.system->matrix;
    Backend *backend = solver->setup.backend;
    int64_t first = a->layout.first * a->rows.block;
    backend->ops->get(backend, solver->pcg.u, solver->host);
    for (int64_t dof = 0; dof < (int64_t)a->rows.nodes * a->rows.block; dof++)
        solver->host[dof] *=
            random_unit((uint64_t)((first + dof) * SAMPLES + sample)) * matrix_diagonal(a, dof);
    backend->ops->put(backend, solver->host, noise);
    backend->ops->axpby(backend, 0, NULL, ROUNDING, noise);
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
    TRY(resume_and_recover(c));
    Pcg probe = solver->pcg;
    probe.monitor = (Monitor){0};
    TRY(setup_vector(&solver->setup, &scratch, &probe.f));
    TRY(setup_vector(&solver->setup, &scratch, &probe.u));
    TRY(comm_agree(backend->comm));
    Goal goal = {put_noise(solver, 0, probe.f), INFINITY, .max_iterations = c->goal.max_iterations,
                 .before.amplification = 1, .is_rough = true};
    double limit = rounding_limit(c), most = 0, sizes[2];
    for (int sample = 0; sample < SAMPLES && is_solved(c->verdict.reason); sample++) {
        goal.load = sample ? put_noise(solver, sample, probe.f) : goal.load;
        Ending ending = pcg_solve(&probe, goal).ending;
        pcg_relative_sizes(&solver->pcg, probe.u, sizes);
        if (ending == BREAKDOWN && solver->contrast.ratio <= DIRE_CONTRAST)
            break; /* on a free motion that the set-up did not meet */
        if (ending == BREAKDOWN || !(sizes[0] <= limit))
            doubt(&c->verdict);
        if ((most = fmax(most, sizes[0])) < FAR_BELOW * limit)
            break;
    }
    return comm_agree(backend->comm);
}

/* A unit diagonal may hide any contrast, so the solve goes on as if it did. A loose body does not
 * bear that, and keeps what it had. */
static int assume_any_contrast(LoadCase *c)
{
    SCOPED Pool scratch = {c->solver->setup.pool.env};
    Backend *backend = c->solver->setup.backend;
    Verdict verdict = c->verdict;
    Vector *u = c->solver->pcg.u, *kept;
    TRY(setup_vector(&c->solver->setup, &scratch, &kept));
    TRY(comm_agree(backend->comm));
    backend->ops->axpby(backend, 1, u, 0, kept);
    double error_target = c->goal.error_target;
    c->goal.error_target = 0;
    TRY(resume_and_recover(c));
    c->goal.error_target = error_target;
    if (c->verdict.reason != REASON_SINGULAR)
        return is_solved(c->verdict.reason) ? measure_rounding(c) : SAAMG_OK;
    backend->ops->axpby(backend, 1, kept, 0, u);
    verdict.progress.iterations = c->verdict.progress.iterations;
    c->verdict = verdict;
    c->solver->setup.statistics.singular = true;
    return SAAMG_OK;
}

/* Whether the residual could be blind to what rounding has done to u. */
static bool is_doubtful(const LoadCase *c)
{
    return c->verdict.reason == REASON_ROUNDING_LIMIT || has_stiff_load(c->solver);
}

static int check_rounding(LoadCase *c)
{
    Contrast contrast = c->solver->contrast;
    bool is_singular = c->solver->setup.statistics.singular || c->solver->pcg.deflation;
    if (is_singular && ROUNDING * contrast.ratio > LOST_TIE)
        doubt(&c->verdict);
    else if (contrast.ratio > DIRE_CONTRAST ||
             (!is_singular && contrast.ratio > DOUBTFUL_CONTRAST && is_doubtful(c)))
        TRY(measure_rounding(c));
    else if (!is_singular && contrast.is_equilibrated && is_doubtful(c))
        TRY(assume_any_contrast(c));
    if (is_solved(c->verdict.reason) &&
        ROUNDING * c->verdict.progress.amplification > rounding_limit(c))
        doubt(&c->verdict);
    return SAAMG_OK;
}

static int confirm(LoadCase *c)
{
    const System *system = c->solver->setup.system;
    bool has_guesses;
    TRY(supports_have_guesses(&system->supports, &system->matrix, &has_guesses));
    if (has_guesses)
        TRY(relax_supports(c));
    bool is_enough = c->goal.enough > 0 && c->verdict.progress.residual <= c->goal.enough;
    return c->goal.load > 0 && !is_enough && is_solved(c->verdict.reason) ? check_rounding(c)
                                                                          : SAAMG_OK;
}

static int solve(LoadCase *c)
{
    Solver *solver = c->solver;
    TRY(iterate(c));
    Verdict first = c->verdict;
    TRY(recover(c));
    if (is_solved(c->verdict.reason))
        TRY(confirm(c));
    if (!solver->pcg.deflation)
        return SAAMG_OK;
    TRY(free_motions_judge(&c->verdict, &first, solver->setup.system, &solver->pcg, &c->goal));
    solver->setup.statistics.singular =
        solver->setup.statistics.singular || is_solved(c->verdict.reason);
    return SAAMG_OK;
}

int load_case_solve(LoadCase *c)
{
    int status = solve(c);
    c->solver->pcg.deflation = NULL;
    pool_release(&c->deflation.pool);
    return status;
}
