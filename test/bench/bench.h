/* What the benchmarks share. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "base/env.h"
#include "support/model.h"
#include "support/must.h"
#include "support/team.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SAY(...) (world.rank == 0 ? (void)(printf(__VA_ARGS__), fflush(stdout)) : (void)0)

/* `own` is the processor time of the calling thread. */
typedef struct Times {
    double wall, own;
} Times;

static inline Times times_now(void)
{
    struct timespec own;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &own);
    return (Times){clock_seconds(), (double)own.tv_sec + 1e-9 * (double)own.tv_nsec};
}

static inline void keep_best(Times *best, Times start)
{
    Times end = times_now();
    *best = (Times){fmin(best->wall, end.wall - start.wall), fmin(best->own, end.own - start.own)};
}

static inline Model bench_model_named(const char *name, int unknowns)
{
    static const struct {
        const char *name;
        Model (*create)(int unknowns);
    } models[] = {{"lbeam", model_lbeam},
                  {"dam", model_dam},
                  {"beam2d", model_beam2d},
                  {"frame", model_frame},
                  {"poisson", model_poisson}};
    for (int k = 0; k < LENGTH(models); k++)
        if (strcmp(name, models[k].name) == 0)
            return models[k].create(unknowns);
    give_up("the models are lbeam, dam, beam2d, frame and poisson, not %s", name);
}

/* The model that the first two arguments, MODEL and UNKNOWNS, ask for. */
static inline Model bench_model(int argc, char **argv)
{
    return bench_model_named(argc > 1 ? argv[1] : "lbeam",
                             argc > 2 ? (int)strtod(argv[2], NULL) : 1000000);
}

#endif
