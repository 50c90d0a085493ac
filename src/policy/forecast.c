#include "policy/forecast.h"

#include "base/memory_limit.h"
#include "matrix/skew.h"
#include "policy/shape.h"

#include <float.h>
#include <math.h>

/* Iterations that multigrid takes for a digit: on an ordinary mesh; times the root of the shape's
 * softness; and with constants alone, which leave a structure's rotations out. A solid then needs
 * four times the first, and a shell may never converge. */
#define USUAL_PACE 2.2
#define SOFT_PACE 0.55
#define BLIND_PACE 20.0

/* Digits by which the first steps raise the residual. */
#define OVERSHOOT 2

/* Up to this size, a matrix of one unknown a node is taken for a structure whose blocks were not
 * declared. Little is lost if it is a scalar field. */
#define SMALL_UNKNOWNS 20000

/* An ordering that the guess speaks against may cost this share of multigrid's time. */
#define ORDERING_SHARE 0.05

/* A factor that is only faster leaves the rest of the memory to the host program and other ranks.
 */
#define MEMORY_SHARE 0.5

/* CG speeds up after a plateau, so a solve is believed to need at most so many times its iterations
 * so far. That is also what a factor costs, at the most, over the iterations before it. The error
 * may lag behind the residual, so it needs at least the second share. */
#define MOST_AHEAD 4.0
#define LEAST_AHEAD 0.25

/* These spend more on refining a factor in floats than it saves. */
#define MANY_SOLVES 10

/* A factor takes over this many iterations before a limit that is the default or more. */
enum { RESERVE_ITERATIONS = 30 };

void forecast_drop_plan(Forecast *f)
{
    pool_release(&f->plan_pool);
    f->plan = (DirectPlan){0};
}

/* Whoever goes without the matrix does not want its factor. */
bool forecast_may_factor(const Forecast *f)
{
    return f->options->method == METHOD_AUTO && !f->system->matrix.source && !f->is_too_large;
}

/* ---- Multigrid's iterations ---- */

static double digits(const Options *options)
{
    return OVERSHOOT - log10(fmax(options->rtol, DBL_EPSILON));
}

static bool lacks_modes(const Space *space, const Workload *work)
{
    if (space->modes)
        return false;
    return work->block > 1 ? !space->coordinates : work->nodes <= SMALL_UNKNOWNS;
}

int forecast_start(Forecast *f, bool is_on_device)
{
    TRY(workload_measure(&f->work, &f->system->matrix, f->options, is_on_device));
    if (!f->is_counted && !f->is_too_large)
        f->factor = factor_guess(&f->work);
    if (!f->has_iterated)
        f->iterations =
            digits(f->options) *
            (lacks_modes(f->system->space, &f->work) && !f->will_recover ? BLIND_PACE : USUAL_PACE);
    return SAAMG_OK;
}

int forecast_look_at_shape(Forecast *f)
{
    double softness;
    TRY(shape_measure(&softness, f->system));
    f->iterations = fmax(f->iterations, digits(f->options) * SOFT_PACE / sqrt(softness));
    return SAAMG_OK;
}

static double iterations_ahead(const Progress *progress)
{
    return fmax(LEAST_AHEAD * progress->iterations,
                fmin(progress->remaining, MOST_AHEAD * progress->iterations));
}

/* A limit below the default is the caller's bound on the time. */
bool forecast_is_last_chance(const Forecast *f, const Progress *progress)
{
    int limit = f->options->max_iterations;
    return limit >= DEFAULT_MAX_ITERATIONS && progress->iterations >= limit - RESERVE_ITERATIONS;
}

void forecast_note_solve(Forecast *f, int iterations)
{
    f->iterations = iterations;
    f->spent += iterations;
    f->has_iterated = true;
}

void forecast_note_failure(Forecast *f)
{
    f->iterations = INFINITY;
    f->has_iterated = true;
}

void forecast_note_switch(Forecast *f, const Progress *progress)
{
    f->iterations = fmax(f->iterations, progress->iterations + iterations_ahead(progress));
    f->has_iterated = true;
    if (forecast_is_last_chance(f, progress))
        forecast_note_failure(f);
}

/* ---- The factor ---- */

int forecast_bear_refusal(Forecast *f, int status)
{
    Comm *comm = f->system->comm;
    status = status == SAAMG_ERROR_MPI ? status : comm_agree(comm);
    if (status != SAAMG_ERROR_MEMORY && status != SAAMG_ERROR_LIMIT)
        return status;
    env_clear(comm->env);
    f->is_too_large = true;
    return SAAMG_OK;
}

/* LU has two triangles. */
static FactorSize size_of_factor(const Forecast *f)
{
    double sides = matrix_has_skew(&f->system->matrix) ? 2 : 1;
    return (FactorSize){sides * f->factor.flops, sides * f->factor.entries,
                        sides * f->factor.bytes};
}

static int count_factor(Forecast *f)
{
    const System *system = f->system;
    f->memory = memory_limit();
    TRY(comm_reduce(system->comm, REDUCE_MIN, 1, &f->memory));
    f->factor = factor_floor(&f->work);
    f->is_too_large = factor_memory(&f->work, size_of_factor(f)) > f->memory;
    if (!f->is_too_large)
        TRY(forecast_bear_refusal(f, direct_plan(&f->plan, &f->plan_pool, &system->matrix, system,
                                                 f->options->ordering)));
    if (f->is_too_large) {
        forecast_drop_plan(f);
        return SAAMG_OK;
    }
    f->factor = (FactorSize){f->plan.flops, f->plan.entries, f->plan.bytes};
    f->is_counted = true;
    f->is_too_large = factor_memory(&f->work, size_of_factor(f)) > f->memory;
    env_log(system->comm->env, "a factor would take %.3g flops and %.3g bytes", f->factor.flops,
            f->factor.bytes);
    return SAAMG_OK;
}

static double cost_of_factor(const Forecast *f, double solves)
{
    return (f->plan.is_made ? 0 : cost_of_ordering(&f->work)) +
           cost_of_factoring(&f->work, size_of_factor(f)) +
           solves * cost_of_solving(&f->work, size_of_factor(f));
}

static bool is_worth_ordering(const Forecast *f, double multigrid, double solves)
{
    double in_all = multigrid + f->spent * cost_of_iteration(&f->work);
    return cost_of_factor(f, solves) < multigrid ||
           cost_of_ordering(&f->work) < ORDERING_SHARE * in_all;
}

int forecast_factor_pays(bool *pays, Forecast *f, double multigrid, double solves)
{
    *pays = false;
    if (!forecast_may_factor(f) || (!f->is_counted && !is_worth_ordering(f, multigrid, solves)))
        return SAAMG_OK;
    if (!f->is_counted)
        TRY(count_factor(f));
    double room = isinf(multigrid) ? f->memory : MEMORY_SHARE * f->memory;
    *pays = !f->is_too_large && factor_memory(&f->work, size_of_factor(f)) <= room &&
            cost_of_factor(f, solves) < multigrid;
    f->wants_double = isinf(multigrid) || solves >= MANY_SOLVES;
    return SAAMG_OK;
}

/* As in ski rental, values that have had some solves are expected to have as many again. */
static double later_solves(const Forecast *f)
{
    return fmax(f->pending - 1, f->solves);
}

int forecast_switch_pays(bool *pays, Forecast *f, double set_up, double iterations)
{
    double later = later_solves(f), in_all = (1 + later) * iterations;
    return forecast_factor_pays(pays, f, set_up + in_all * cost_of_iteration(&f->work), 1 + later);
}

int forecast_is_outpaced(bool *is, Forecast *f, const Progress *progress)
{
    double left = f->options->max_iterations - progress->iterations, later = later_solves(f);
    double ahead = iterations_ahead(progress);
    double in_all = ahead + later * (progress->iterations + ahead);
    *is = false;
    if (left > 0 && forecast_is_last_chance(f, progress))
        return forecast_factor_pays(is, f, INFINITY, 1);
    if (left > 0 && !isnan(progress->remaining))
        return forecast_factor_pays(is, f, in_all * cost_of_iteration(&f->work), 1 + later);
    return SAAMG_OK;
}

void forecast_explain(const Forecast *f, char *text, size_t size)
{
    *text = '\0';
    if (f->is_too_large)
        env_format(f->system->comm->env, text, size,
                   "; a %sfactor needs at least %.0f bytes free on one rank, whose host or "
                   "container has %.0f in all",
                   f->system->kind == SAAMG_DEFINITE ? "Cholesky " : "",
                   factor_memory(&f->work, size_of_factor(f)), f->memory);
}
