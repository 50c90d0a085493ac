/* Whether a factor would be done sooner than multigrid: the cost model, with what a solver has
 * learnt about its matrix and its caller. All of it is the same on all ranks. */
#ifndef POLICY_FORECAST_H
#define POLICY_FORECAST_H

#include "direct/direct.h"
#include "krylov/pcg.h"
#include "policy/cost.h"

typedef struct Forecast {
    const System *system;
    const Options *options;
    Workload work;

    double iterations; /* of a solve by multigrid; infinite once that has failed */
    bool has_iterated; /* so that they are no longer a guess */
    double spent;      /* iterations of multigrid in all solves that have ended */
    double solves;     /* that the latest values have had */
    double pending;    /* solves that the call under way still asks for, with the present one */

    bool needs_factor; /* multigrid is no match for these values */
    bool will_recover; /* multigrid would first recover the coordinates */

    FactorSize factor; /* a guess, until an ordering has counted it */
    double memory;     /* the least of any rank, or 0 until that matters */
    bool is_counted, is_too_large;
    bool wants_double; /* as the last resort, or for so many solves that floats would not pay */

    DirectPlan plan;
    Pool plan_pool;
} Forecast;

/* The plan depends on the pattern alone, so its counts stay. */
void forecast_drop_plan(Forecast *f);

/* Whether the options and the matrix leave the choice open at all. */
bool forecast_may_factor(const Forecast *f);

/* Collective. Before a rebuild: takes the counts, and the iterations that any mesh needs. */
int forecast_start(Forecast *f, bool is_on_device);

/* Collective. Raises those iterations to what the elements' shape foretells. */
int forecast_look_at_shape(Forecast *f);

/* Collective. Whether a factor fits in memory, and would be computed and serve `solves` in less
 * than the seconds of `multigrid`, which are infinite if that cannot do it. This may make the plan.
 */
int forecast_factor_pays(bool *pays, Forecast *f, double multigrid, double solves);

/* Collective. The same for all the solves to come, where multigrid needs `set_up` seconds and
 * `iterations` more for the present one. */
int forecast_switch_pays(bool *pays, Forecast *f, double set_up, double iterations);

/* Collective. Whether a solve by multigrid that has come this far should go over to the factor. */
int forecast_is_outpaced(bool *is, Forecast *f, const Progress *progress);

/* Whether it is about to run out of iterations, where only a factor could still finish it. */
bool forecast_is_last_chance(const Forecast *f, const Progress *progress);

/* These take in that multigrid has solved a case; that it goes over to the factor from there; and
 * that it cannot solve one at all. */
void forecast_note_solve(Forecast *f, int iterations);
void forecast_note_switch(Forecast *f, const Progress *progress);
void forecast_note_failure(Forecast *f);

/* Collective, after a step that only the factor needed, and that returned `status`. If that was for
 * want of memory, it forgets the failure and rules the factor out. */
int forecast_bear_refusal(Forecast *f, int status);

/* Why no factor took over, as the end of a message; or nothing. */
void forecast_explain(const Forecast *f, char *text, size_t size);

#endif
