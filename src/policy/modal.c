#include "policy/modal.h"

#include <math.h>

/* The error in an eigenvalue may be so many times rtol, within these bounds. */
#define OF_RTOL 100
#define TIGHTEST 1e-14
#define LOOSEST 1e-3

/* A panel's step under the cycle costs so many iterations of CG, and it takes the second share of
 * CG's iterations. With a factor it costs as much as the third number of solves in all. */
#define STEP_COST 4.0
#define STEP_SHARE 0.6
#define FACTOR_SOLVES 16.0

/* The steps to come are believed to be at most so many times those so far. */
#define MOST_AHEAD 4.0

/* The iteration is slow if so many steps do not bring a panel half of its digits, and stuck if so
 * many such stretches bring next to none. */
enum { STALL_STEPS = 40, IDLE_STRETCHES = 5 };
#define SLOW_GAIN 0.5
#define NO_GAIN 1e-3

double modal_tolerance(const Options *options)
{
    return fmin(fmax(OF_RTOL * options->rtol, TIGHTEST), LOOSEST);
}

static int beats_steps(bool *pays, Forecast *f, double steps, double panels)
{
    return forecast_factor_pays(pays, f, steps * STEP_COST * cost_of_iteration(&f->work),
                                FACTOR_SOLVES * panels);
}

int modal_factor_pays(bool *pays, Forecast *f, int count)
{
    double panels = spectrum_panels(count);
    return beats_steps(pays, f, panels * STEP_SHARE * f->iterations, panels);
}

static int is_outpaced(bool *is, Forecast *f, const Spectrum *s)
{
    double ahead = s->steps * fmin((1 - s->progress) / s->progress, MOST_AHEAD);
    return beats_steps(is, f, ahead, spectrum_panels(s->count) - s->lobpcg.locked);
}

int modal_watch(Remedy *remedy, ModalWatch *w, const Spectrum *s, Symptoms symptoms,
                Treatment *treatment, Forecast *forecast, Options *options)
{
    const Eigenpair *lowest = lobpcg_window(&s->lobpcg);
    bool is_multigrid = symptoms.method == METHOD_AMG, factors = false;
    if (is_multigrid)
        TRY(is_outpaced(&factors, forecast, s));
    *remedy = factors ? REMEDY_DIRECT : NO_REMEDY;
    w->gain = fmax(w->gain, s->progress * s->count);
    if (factors || s->iterations < w->checked_at + STALL_STEPS)
        return SAAMG_OK;

    double gain = (w->gain - w->checked_gain) / MIN(s->count, PANEL_WIDTH);
    /* Load factors that are still negative show no progress. */
    bool is_searching = s->lobpcg.problem.is_buckling && s->progress * s->count <= s->converged;
    w->idle = gain < NO_GAIN && !is_searching ? w->idle + 1 : 0;
    w->checked_at = s->iterations;
    w->checked_gain = w->gain;
    symptoms.is_slow = gain < SLOW_GAIN;
    symptoms.is_stuck = w->idle > 1;
    symptoms.energy = fabs(lowest->value) / lowest->stiffness;
    symptoms.progress = (Progress){.rate = gain, .remaining = NAN};
    if (symptoms.is_slow)
        TRY(remedy_choose(remedy, symptoms, treatment, forecast, options));
    if (*remedy == NO_REMEDY && is_multigrid && symptoms.is_stuck)
        TRY(remedy_of_last_resort(remedy, forecast));
    w->idle = *remedy == NO_REMEDY ? w->idle : 0;
    w->is_stuck = w->idle >= IDLE_STRETCHES;
    return SAAMG_OK;
}
