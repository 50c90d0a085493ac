/* The first run of conjugate gradients for several load cases at once. It gives each case a head
 * start and no converged reason: the solve of a single case goes on from there. */
#ifndef KRYLOV_BATCH_H
#define KRYLOV_BATCH_H

#include "krylov/pcg.h"

/* A batch is one panel, as more would share no more passes over a matrix. Its iteration costs as
 * much as two or three single ones. */
enum { BATCH_CASES = PANEL_WIDTH, FEWEST_CASES = 3 };

typedef struct BatchCase {
    Goal goal;
    Progress progress; /* its residual is the recurrence's */
    double aim;
    Memory memory;
    Lanczos lanczos;
} BatchCase;

typedef struct Batch {
    Pcg pcg; /* it has no f */
    int count;
    BatchCase member[BATCH_CASES];
} Batch;

/* Local, and the same on all ranks. Whether a batch would save `plain` any work. */
bool batch_is_possible(const Pcg *plain);

/* Local. An empty batch, which is good as long as the operator and the preconditioner of `plain`
 * are. */
int batch_create(Batch **batch, Pool *pool, const Pcg *plain);

void batch_clear(Batch *batch);

/* Collective. Adds the case whose f, and guess if it has one, are in `plain`. */
void batch_add(Batch *batch, Pcg *plain, Goal goal);

/* Collective. Iterates until fewer than FEWEST_CASES cases have further to go, or the monitor of
 * `plain` stops them. */
void batch_run(Batch *batch, const Pcg *plain);

/* Local. Gives `plain` the iterate of a case, and its history to the goal and to `lanczos`. A case
 * that broke down is left to start anew, since its converged reason rests on the direction that
 * broke. */
void batch_hand_over(const Batch *batch, int index, Pcg *plain, Goal *goal, Lanczos *lanczos);

#endif
