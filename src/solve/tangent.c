#include "solve/tangent.h"

#include "krylov/minimiser.h"
#include "krylov/refinement.h"

#include <math.h>

/* A nearly singular matrix is solved if rounding moves u by less than this share. Under a load that
 * drives a free mode, it moves u by about all of it. */
#define NEARLY_SINGULAR 1e-2

/* Beside a penalty, one correction may fall so far short of what rounding has done to u. */
#define ONE_SAMPLE 10

/* A plateau may last so many iterations. After that a solve gives up if, at its rate, it would need
 * so many times the iterations that it has left. */
enum { LONGEST_PLATEAU = 100 };
#define OUT_OF_REACH 2

static bool is_out_of_reach(const LoadCase *c, const Progress *progress)
{
    int left = MAX(c->goal.max_iterations, DEFAULT_MAX_ITERATIONS) - progress->iterations;
    return progress->iterations - c->at_set_up.iterations >= LONGEST_PLATEAU &&
           progress->remaining > OUT_OF_REACH * left;
}

static bool gives_up(void *data, const Progress *progress)
{
    const LoadCase *c = data;
    return is_out_of_reach(c, progress) || load_case_is_outpaced(&c->solver->setup, progress);
}

static bool has_exact_factor(const Setup *setup)
{
    return setup->method == METHOD_DIRECT && !setup_is_kept(setup) &&
           (setup->is_pivoted || setup->kind == SAAMG_DEFINITE);
}

/* What an exact factor's last correction says, if it is large. Beside a penalty the residual is no
 * witness. */
static Reason judge_factor(LoadCase *c, bool is_rounding)
{
    const Progress *progress = &c->convergence.progress;
    bool is_met = progress->residual <= c->goal.target;
    if (c->solver->contrast > DOUBTFUL_CONTRAST && (is_met || is_rounding)) {
        c->convergence.is_uncertain = true;
        return REASON_STAGNATION;
    }
    if (!is_met && !(is_rounding && progress->correction <= NEARLY_SINGULAR))
        return REASON_SINGULAR;
    c->solver->setup.statistics.singular = true;
    return is_met ? REASON_TOLERANCE : REASON_ROUNDING_LIMIT;
}

static int judge_stagnation(LoadCase *c, bool *is_rounding)
{
    const Setup *setup = &c->solver->setup;
    const Pcg *pcg = &c->solver->pcg;
    Convergence *convergence = &c->convergence;
    const Progress *progress = &convergence->progress;
    double rounding;
    TRY(convergence_bound_rounding(&rounding, setup->system, pcg));
    bool is_exact = has_exact_factor(setup), is_met = progress->residual <= c->goal.target;
    *is_rounding = is_met || progress->residual <= rounding;
    bool is_small = *is_rounding && (is_met || convergence->residual <= ROUNDING_CEILING);
    double error = progress->correction * (!is_exact ? progress->amplification
                                           : c->solver->contrast > DOUBTFUL_CONTRAST ? ONE_SAMPLE
                                                                                     : 1);
    if (is_exact && setup_is_backward(setup) ? *is_rounding
                                             : is_small && error <= c->rounding_limit) {
        convergence->reason = is_met ? REASON_TOLERANCE : REASON_ROUNDING_LIMIT;
        return SAAMG_OK;
    }
    convergence->reason = is_exact ? judge_factor(c, is_small) : REASON_STAGNATION;
    return convergence_suspect(&convergence->suspect, setup->system, pcg->backend, pcg->u);
}

/* Says too whether no other iteration could lower the residual. */
static int judge(LoadCase *c, Progress progress, bool *is_final)
{
    Setup *setup = &c->solver->setup;
    double load = c->goal.load;
    TRY(comm_agree(setup->system->comm));
    setup->statistics.negative_curvature =
        setup->statistics.negative_curvature || progress.is_negative;
    c->convergence = (Convergence){progress.ending == MET_TARGET    ? REASON_TOLERANCE
                                   : progress.ending == WAS_STOPPED ? REASON_STOPPED
                                                                    : REASON_MAX_ITERATIONS,
                                   progress, load > 0 ? progress.residual / load : 0};
    bool is_stuck = progress.ending == STAGNATED || progress.ending == BREAKDOWN;
    bool is_far = setup->method == METHOD_AMG && !(c->convergence.residual <= ROUNDING_CEILING);
    c->convergence.is_out_of_reach = progress.ending == STALLED || (is_stuck && is_far);
    *is_final = !is_stuck;
    return is_stuck && !is_far ? judge_stagnation(c, is_final) : SAAMG_OK;
}

static int iterate(LoadCase *c)
{
    Setup *setup = &c->solver->setup;
    Goal goal = c->goal;
    Progress progress;
    bool is_final;
    goal.watch = (Watch){gives_up, c};
    goal.is_impatient = setup_is_kept(setup);
    TRY((setup_takes_minres(setup) ? minres_solve : fgmres_solve)(&progress, &c->solver->pcg,
                                                                  goal));
    TRY(judge(c, progress, &is_final));
    if (progress.ending != BREAKDOWN || !setup_takes_minres(setup))
        return SAAMG_OK;
    /* Far enough from a definite matrix, the cycle is no longer positive. */
    setup_set_kind(setup, SAAMG_GENERAL);
    load_case_carry_on(c, false);
    return iterate(c);
}

/* Perturbed pivots, or floats, may leave more than refinement can make up for. */
static int refine(LoadCase *c)
{
    Goal goal = c->goal;
    bool is_final;
    goal.is_rough = setup_is_backward(&c->solver->setup);
    TRY(judge(c, refinement_solve(&c->solver->pcg, goal), &is_final));
    if (is_final)
        return SAAMG_OK;
    load_case_carry_on(c, false);
    return iterate(c);
}

/* Also changes the options for it. */
static int choose_remedy(Remedy *remedy, LoadCase *c)
{
    Setup *setup = &c->solver->setup;
    Forecast *forecast = &setup->forecast;
    const Progress *progress = &c->convergence.progress;
    bool is_outpaced = false;
    *remedy = NO_REMEDY;
    if (setup_is_kept(setup) || (setup->method == METHOD_DIRECT && !setup->is_pivoted))
        *remedy = REMEDY_REBUILD;
    if (setup->kind == SAAMG_DEFINITE)
        setup_set_kind(setup, SAAMG_INDEFINITE);
    if (*remedy != NO_REMEDY || setup->method != METHOD_AMG)
        return SAAMG_OK;
    if (progress->ending == STALLED)
        TRY(forecast_is_outpaced(&is_outpaced, forecast, progress));
    if (is_outpaced) {
        *remedy = REMEDY_DIRECT;
        forecast_note_switch(forecast, progress);
        return SAAMG_OK;
    }
    TRY(remedy_of_last_resort(remedy, forecast));
    if (*remedy == NO_REMEDY && setup_is_outdated(setup)) {
        *remedy = REMEDY_REBUILD;
    } else if (*remedy == NO_REMEDY && setup->options.precision == PRECISION_MIXED) {
        *remedy = REMEDY_DOUBLE;
        setup->options.precision = PRECISION_DOUBLE;
    }
    return SAAMG_OK;
}

int tangent_solve(LoadCase *c)
{
    for (;;) {
        Options before = c->solver->setup.options;
        Remedy remedy = NO_REMEDY;
        TRY(has_exact_factor(&c->solver->setup) ? refine(c) : iterate(c));
        if (c->convergence.reason > REASON_STOPPED &&
            c->convergence.progress.iterations < c->goal.max_iterations)
            TRY(choose_remedy(&remedy, c));
        if (remedy == NO_REMEDY)
            return SAAMG_OK;
        c->at_set_up = c->convergence.progress;
        TRY(solver_apply_remedy(c->solver, remedy, &before));
        load_case_carry_on(c, false);
    }
}
