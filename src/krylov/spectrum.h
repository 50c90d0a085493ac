/* Moves LOBPCG's window along until it has the lowest eigenpairs, and tells when none is missed. */
#ifndef KRYLOV_SPECTRUM_H
#define KRYLOV_SPECTRUM_H

#include "krylov/lobpcg.h"

typedef struct Spectrum {
    Lobpcg lobpcg;
    int count;        /* that are asked for */
    double tolerance; /* for the relative error in each value */
    double blindness; /* of the preconditioner, or zero until that has been tried */
    int iterations;
    int locked_at; /* the iteration of the last lock */
    double steps;  /* of one panel each */

    /* As of the last assessment. */
    bool is_done;
    bool needs_trial; /* of the preconditioner, before any value but zero is accepted */
    int converged;    /* of the lowest `count` */
    int wanted;       /* of the window's pairs are among those */
    int existing;     /* so many, unless it has found that there are fewer */
    double residual;  /* the largest of the wanted pairs' */
    double progress;  /* the share of all digits that has been gained */

    int rank, barren; /* the window's Ritz vectors; steps in which new vectors have added none */
    double *given;    /* the Rayleigh quotients of the given vectors */
    int givens;
    double probed;   /* the highest wanted value when the guards were last drawn anew */
    bool is_probing; /* they are about to be */
} Spectrum;

/* How many panels the iteration is going to pass through. */
int spectrum_panels(int count);

/* Local. It needs lobpcg_follow next. */
int spectrum_create(Spectrum *s, Pool *pool, Eigenproblem problem, int count, double tolerance);

/* Collective. They take turns, and the pairs can be read after the first. */
int spectrum_assess(Spectrum *s);
int spectrum_advance(Spectrum *s);

/* Local. Judges the last assessment again, by what the trial has found. */
void spectrum_take_trial(Spectrum *s, double blindness);

/* Whether a pair has converged, and its residual. */
bool spectrum_accepts(const Spectrum *s, const Eigenpair *pair);
double spectrum_residual(const Spectrum *s, const Eigenpair *pair);

/* Local. The failure for the buckling of a singular K. */
int spectrum_refuse_free_body(Env *env);

#endif
