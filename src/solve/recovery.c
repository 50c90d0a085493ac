#include "solve/recovery.h"

#include "krylov/relaxation.h"
#include "solve/free_modes.h"
#include "solve/tangent.h"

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
    return convergence_judge(&c->convergence, system, c->solver->contrast, pcg, c->goal, progress);
}

/* Goes on from u, or from zero. The condition number stays that of the first run, if no other. */
static int resume(LoadCase *c, bool from_u)
{
    Pcg *pcg = &c->solver->pcg;
    Lanczos lanczos = pcg->lanczos;
    load_case_carry_on(c, from_u);
    TRY(iterate(c));
    if (pcg->lanczos.steps == 0)
        pcg->lanczos = lanczos;
    return SAAMG_OK;
}

/* Whether u has less potential energy than no motion has. Its residual may be far above the load.
 */
static bool is_worth_keeping(const Pcg *pcg)
{
    return backend_dot(pcg->backend, pcg->f, pcg->u) + backend_dot(pcg->backend, pcg->r, pcg->u) >
           0;
}

/* Starts anew without the free modes behind the converged reason, if the load is balanced on them.
 * A body that looks loose in K may be held by long rows. */
static int deflate(LoadCase *c, bool *has_deflated)
{
    Pcg *pcg = &c->solver->pcg;
    if (c->solver->setup.projection)
        return SAAMG_OK;
    TRY(free_modes_take_out(&c->deflation, c->solver->setup.system, c->solver->contrast, pcg,
                            &c->convergence, has_deflated));
    if (!*has_deflated)
        return SAAMG_OK;
    c->undeflated = pcg->deflation ? c->undeflated : c->convergence;
    pcg->deflation = &c->deflation;
    return resume(c, false);
}

static Symptoms symptoms_of(const Setup *setup, const Convergence *convergence)
{
    Reason reason = convergence->reason;
    Ending ending = convergence->progress.ending;
    return (Symptoms){setup->method,
                      .is_outdated = setup_is_outdated(setup),
                      .is_slow = reason == REASON_MAX_ITERATIONS && ending == STALLED,
                      .is_stuck = reason == REASON_STAGNATION,
                      .broke_down = reason == REASON_STAGNATION && ending == BREAKDOWN,
                      .looks_loose = reason == REASON_SINGULAR && !setup->statistics.singular &&
                                     !convergence->is_loose_body,
                      convergence->energy,
                      convergence->progress};
}

/* Whether the failure may be multigrid's own. A factor resolves any motion that has energy. */
static bool may_be_solvable(const Setup *setup, const Convergence *convergence)
{
    bool has_energy = !convergence->is_loose_body && convergence->suspect.energy > FREE_ENERGY;
    return setup->method == METHOD_AMG && (convergence->reason == REASON_STAGNATION ||
                                           (convergence->reason == REASON_SINGULAR && has_energy));
}

/* A factor needs no head start, and is spared the rounding that multigrid has left in u. A rough
 * goal only refines. */
static int go_on(LoadCase *c, Remedy remedy, const Options *before)
{
    Solver *solver = c->solver;
    bool keeps_u = (remedy != REMEDY_DIRECT || c->goal.is_rough) && is_worth_keeping(&solver->pcg);
    c->goal.is_impatient = remedy != NO_REMEDY && remedy != REMEDY_UNDO;
    if (remedy != NO_REMEDY) {
        c->at_set_up = c->convergence.progress;
        TRY(solver_apply_remedy(solver, remedy, before));
    }
    return setup_takes_cg(&solver->setup) ? resume(c, keeps_u) : SAAMG_OK;
}

/* Whether CG has found that it is the wrong method for a matrix whose kind allows another. */
static bool needs_other_method(const LoadCase *c)
{
    return !setup_takes_cg(&c->solver->setup) ||
           (c->solver->setup.options.admits_negative && c->convergence.reason >= REASON_SINGULAR);
}

/* Goes on for as long as there are free modes or remedies, and after that if it was only slow. A
 * motion of a little energy may be a soft spring's, so it is taken for free only once no remedy is
 * left but a factor that does not pay. */
static int treat(LoadCase *c)
{
    Setup *setup = &c->solver->setup;
    const Convergence *convergence = &c->convergence;
    while (convergence->reason > REASON_STOPPED && !needs_other_method(c) &&
           convergence->progress.iterations < c->goal.max_iterations) {
        Options before = setup->options;
        Remedy remedy;
        bool has_deflated = false, has_stalled = convergence->progress.ending == STALLED;
        if (convergence->is_loose_body)
            TRY(deflate(c, &has_deflated));
        if (has_deflated)
            continue;
        TRY(remedy_choose(&remedy, symptoms_of(setup, convergence), &setup->treatment,
                          &setup->forecast, &setup->options));
        if (remedy == NO_REMEDY && !has_stalled) {
            if (!convergence->is_loose_body)
                TRY(deflate(c, &has_deflated));
            if (has_deflated)
                continue;
            if (may_be_solvable(setup, convergence))
                TRY(remedy_of_last_resort(&remedy, &setup->forecast));
            if (remedy == NO_REMEDY)
                return SAAMG_OK;
        }
        TRY(go_on(c, remedy, &before));
    }
    return SAAMG_OK;
}

/* A factor also takes over where multigrid cannot vouch for its answer. */
static int recover(LoadCase *c)
{
    Setup *setup = &c->solver->setup;
    Remedy remedy = NO_REMEDY;
    TRY(treat(c));
    if (setup->method == METHOD_AMG && load_case_is_blind(c) && !c->goal.is_rough &&
        c->convergence.progress.iterations < c->goal.max_iterations)
        TRY(remedy_of_last_resort(&remedy, &setup->forecast));
    if (remedy == NO_REMEDY)
        return SAAMG_OK;
    TRY(go_on(c, remedy, &setup->options));
    return treat(c);
}

static int finish(LoadCase *c)
{
    TRY(recover(c));
    if (!needs_other_method(c))
        return SAAMG_OK;
    Setup *setup = &c->solver->setup;
    setup->statistics.negative_curvature =
        setup->statistics.negative_curvature || c->convergence.reason == REASON_INDEFINITE;
    if (setup_takes_cg(setup))
        setup_set_kind(setup, SAAMG_INDEFINITE);
    load_case_carry_on(c, false);
    return tangent_solve(c);
}

int recovery_start(LoadCase *c)
{
    if (!setup_takes_cg(&c->solver->setup))
        return tangent_solve(c);
    TRY(iterate(c));
    return finish(c);
}

int recovery_resume(LoadCase *c)
{
    if (!setup_takes_cg(&c->solver->setup)) {
        load_case_carry_on(c, true);
        return tangent_solve(c);
    }
    TRY(resume(c, true));
    return finish(c);
}
