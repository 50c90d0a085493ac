#include "policy/cost.h"

#include <math.h>
#include <string.h>

/* Nanoseconds on one core. */
#define SET_UP_PER_NONZERO 10.0
#define SET_UP_PER_NODE 1200.0
#define PRODUCT_PER_NONZERO 0.2
#define CYCLE_PER_NONZERO 0.3
#define ITERATION_PER_BLOCK 1.5
#define ITERATION_PER_UNKNOWN 14.0
#define ORDERING_PER_NODE 900.0
#define ORDERING_PER_BLOCK 90.0
#define FACTORING_PER_FLOP 0.013
#define FACTORING_PER_ENTRY 4.5 /* with the first touch of its memory */
#define FACTORING_PER_UNKNOWN 300.0
#define SOLVING_PER_ENTRY 1.6 /* one iteration, and one more substitution to judge the error */
#define SOLVING_PER_UNKNOWN 200.0
#define NANOSECOND 1e-9

/* Of a set-up. */
#define REFRESH_SHARE 0.6

/* Seconds of any hierarchy, for its small levels and their messages. */
#define LEAST_SET_UP 5e-4

/* What each core after the first adds to the speed. */
#define EFFICIENCY 0.7

/* A device counts as so many cores, about as their memories' bandwidths compare, and launches keep
 * its iteration above so many seconds. */
#define DEVICE_CORES 30.0
#define DEVICE_SET_UP_CORES 8.0
#define DEVICE_LATENCY 5e-4

#define USUAL_CYCLE 1.3
#define CYCLE_IN_DOUBLE 1.7

int workload_measure(Workload *work, const Matrix *a, const Options *options, bool is_on_device)
{
    enum { SAMPLE_ROWS = 256 };
    const Symmetric *rows = &a->rows;
    double sums[3] = {(double)symmetric_full_blocks(rows)}; /* and of logarithms, and their count */
    for (int64_t i = 0; i < rows->nodes; i += rows->nodes / SAMPLE_ROWS + 1)
        if (rows->lower[i] < rows->lower[i + 1]) {
            sums[1] += log((double)(i - rows->column[rows->lower[i]]));
            sums[2]++;
        }
    TRY(comm_reduce(a->comm, REDUCE_SUM, LENGTH(sums), sums));
    *work = (Workload){.nodes = (double)a->layout.total,
                       .block = rows->block,
                       .blocks = sums[0],
                       .band = exp(sums[1] / fmax(sums[2], 1)),
                       .ranks = MAX(1, layout_ranks_in_use(&a->layout, a->comm)),
                       .threads = options->threads,
                       .is_on_device = is_on_device,
                       .cycle = USUAL_CYCLE};
    return SAAMG_OK;
}

void workload_follow_cycle(Workload *work, const Statistics *statistics, const Options *options)
{
    work->cycle = 0;
    for (int k = 0; k < statistics->levels; k++) {
        const LevelStatistics *level = &statistics->level[k];
        double passes = strcmp(level->smoother, "gauss_seidel") == 0 ? 1 : 2;
        work->cycle += passes * level->nonzeros / statistics->level->nonzeros;
    }
    work->cycle *= options->precision == PRECISION_DOUBLE ? CYCLE_IN_DOUBLE : 1;
}

static double unknowns(const Workload *work)
{
    return work->nodes * work->block;
}

static double nonzeros(const Workload *work)
{
    return work->blocks * work->block * work->block;
}

/* ---- The factor's size ---- */

static FactorSize size_of(const Workload *work, double flops, double entries)
{
    return (FactorSize){flops, entries, (entries + nonzeros(work) / 2) * sizeof(double)};
}

FactorSize factor_floor(const Workload *work)
{
    double entries = nonzeros(work) / 2;
    return size_of(work, entries * entries / fmax(unknowns(work), 1), entries);
}

/* Nested dissection of a flat grid of n nodes, k wide, takes about 20 n k flops and leaves
 * 4 n log₂ k entries. More neighbours than a grid's nine make it as many layers thick. A band
 * beyond √n shows a solid of some depth, and one beyond a cube's only a bad order. A narrow band is
 * a better order than dissection. */
FactorSize factor_guess(const Workload *work)
{
    double n = fmax(work->nodes, 1), b = work->block, layers = work->blocks / (9 * n);
    double k = fmin(work->band, cbrt(n * n)), depth = fmax(1, fmin(k * k / n, sqrt(k) / 5));
    double flops = fmin(20 * layers * depth * k, k * k);
    double entries = fmin(4 * layers * sqrt(depth) * log2(k), k);
    FactorSize least = factor_floor(work);
    return size_of(work, fmax(least.flops, flops * n * b * b * b),
                   fmax(least.entries, entries * n * b * b));
}

/* The caller's rows take 12 bytes a nonzero, and the library's triangle 4. */
double factor_memory(const Workload *work, FactorSize size)
{
    return size.bytes + 16 * nonzeros(work) / work->ranks;
}

static double seconds_on(double cores, double nanoseconds)
{
    return NANOSECOND * nanoseconds / (1 + EFFICIENCY * (cores - 1));
}

/* ---- Multigrid, on all ranks and threads ---- */

double cost_of_set_up(const Workload *work, bool is_refresh)
{
    double cores = work->ranks * (work->is_on_device ? DEVICE_SET_UP_CORES : work->threads);
    double alone = SET_UP_PER_NONZERO * nonzeros(work) + SET_UP_PER_NODE * work->nodes;
    return LEAST_SET_UP + seconds_on(cores, alone) * (is_refresh ? REFRESH_SHARE : 1);
}

double cost_of_iteration(const Workload *work)
{
    double alone = (PRODUCT_PER_NONZERO + CYCLE_PER_NONZERO * work->cycle) * nonzeros(work) +
                   ITERATION_PER_BLOCK * work->blocks + ITERATION_PER_UNKNOWN * unknowns(work);
    if (work->is_on_device)
        return DEVICE_LATENCY + NANOSECOND * alone / (work->ranks * DEVICE_CORES);
    return seconds_on(work->ranks * work->threads, alone);
}

/* ---- The factor, on one rank's threads ---- */

double cost_of_ordering(const Workload *work)
{
    return NANOSECOND * (ORDERING_PER_NODE * work->nodes + ORDERING_PER_BLOCK * work->blocks);
}

double cost_of_factoring(const Workload *work, FactorSize size)
{
    return seconds_on(work->threads, FACTORING_PER_FLOP * size.flops +
                                         FACTORING_PER_ENTRY * size.entries +
                                         FACTORING_PER_UNKNOWN * unknowns(work));
}

double cost_of_solving(const Workload *work, FactorSize size)
{
    return seconds_on(work->threads,
                      SOLVING_PER_ENTRY * size.entries + SOLVING_PER_UNKNOWN * unknowns(work)) +
           cost_of_iteration(work);
}
