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

/* It is stuck if so many stretches of steps in a row bring a panel next to none of its digits, and
 * leave its values as they are. */
enum { STRETCH = 40, IDLE_STRETCHES = 5 };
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

double modal_solves_left(const Spectrum *s)
{
    return 1 + (1 - s->progress) * spectrum_panels(s->count) * STEP_SHARE * STEP_COST;
}

bool modal_wants_trial(const Spectrum *s)
{
    return s->needs_trial || (s->blindness == 0 && s->iterations >= STRETCH);
}

int modal_watch(bool *factors, ModalWatch *w, const Spectrum *s, int method, Forecast *forecast)
{
    *factors = false;
    if (method == METHOD_AMG)
        TRY(is_outpaced(factors, forecast, s));
    w->gain = fmax(w->gain, s->progress * s->count);
    if (*factors || s->iterations < w->checked_at + STRETCH)
        return SAAMG_OK;

    double trace = 0;
    for (int j = 0; j < MIN(s->wanted, s->rank); j++)
        trace += lobpcg_window(&s->lobpcg)[j].value;
    bool has_gained = w->gain - w->checked_gain >= NO_GAIN * MIN(s->count, PANEL_WIDTH);
    bool has_fallen = fabs(trace - w->checked_trace) > s->tolerance * fabs(trace);
    w->idle = has_gained || has_fallen ? 0 : w->idle + 1;
    w->checked_trace = trace;
    w->checked_at = s->iterations;
    w->checked_gain = w->gain;
    if (method == METHOD_AMG && w->idle > 0)
        TRY(forecast_factor_pays(factors, forecast, INFINITY, 1));
    w->is_stuck = !*factors && w->idle >= IDLE_STRETCHES;
    return SAAMG_OK;
}
