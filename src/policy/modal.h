/* The automatic choices of the eigensolver: its tolerance, the factor, and when to give up. */
#ifndef POLICY_MODAL_H
#define POLICY_MODAL_H

#include "krylov/spectrum.h"
#include "policy/forecast.h"

/* For the relative error in each eigenvalue. */
double modal_tolerance(const Options *options);

/* Collective. Whether so many modes would be found sooner with a factor than with the cycle. */
int modal_factor_pays(bool *pays, Forecast *forecast, int count);

/* What is left to do, in static solves. */
double modal_solves_left(const Spectrum *spectrum);

/* It starts as zeros. */
typedef struct ModalWatch {
    int checked_at;            /* the iteration */
    double gain, checked_gain; /* the most so far, in modes' worth of digits; and by then */
    double checked_trace;      /* the sum of the window's wanted values */
    int idle;                  /* checks in a row that have seen none */
    bool is_stuck;
} ModalWatch;

/* Whether the preconditioner is due for its trial, which may find a remedy. */
bool modal_wants_trial(const Spectrum *spectrum);

/* Collective, after each assessment. Whether a factor should take over from this method. */
int modal_watch(bool *factors, ModalWatch *watch, const Spectrum *spectrum, int method,
                Forecast *forecast);

#endif
