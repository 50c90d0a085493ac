/* The automatic choices of the eigensolver: its tolerance, the factor, and remedies for a stall. */
#ifndef POLICY_MODAL_H
#define POLICY_MODAL_H

#include "krylov/spectrum.h"
#include "policy/remedy.h"

/* For the relative error in each eigenvalue. */
double modal_tolerance(const Options *options);

/* Collective. Whether so many modes would be found sooner with a factor than with the cycle. */
int modal_factor_pays(bool *pays, Forecast *forecast, int count);

/* It starts as zeros. */
typedef struct ModalWatch {
    int checked_at; /* the iteration */
    double gain;    /* the most so far, in modes' worth of digits, and then */
    double checked_gain;
    int idle; /* checks in a row that have seen none */
    bool is_stuck;
} ModalWatch;

/* Collective, after each assessment. As remedy_choose, which gets the method and is_outdated from
 * `symptoms`. */
int modal_watch(Remedy *remedy, ModalWatch *watch, const Spectrum *spectrum, Symptoms symptoms,
                Treatment *treatment, Forecast *forecast, Options *options);

#endif
