/* The cost model: the seconds that multigrid and a factor take, from counts alone. Only their
 * ratios matter. The benchmark `crossover` sets them beside measured times. */
#ifndef POLICY_COST_H
#define POLICY_COST_H

#include "base/options.h"
#include "base/statistics.h"
#include "matrix/matrix.h"

/* A matrix and what works on it; the same on all ranks. */
typedef struct Workload {
    double nodes, block, blocks; /* the last of the full rows */
    double band;                 /* how many nodes a typical row reaches back */
    double ranks, threads;
    bool is_on_device;
    double cycle; /* its work, over that of a sweep each way on the finest level in floats */
} Workload;

typedef struct FactorSize {
    double flops, entries, bytes;
} FactorSize;

/* Collective. It reads a sample of the rows, and expects a usual cycle. */
int workload_measure(Workload *work, const Matrix *a, const Options *options, bool is_on_device);

/* Takes in the cycle that has been set up. */
void workload_follow_cycle(Workload *work, const Statistics *statistics, const Options *options);

/* Without an ordering. In a banded order the first is right within a few times, and more often low.
 * No factor is smaller than the second. */
FactorSize factor_guess(const Workload *work);
FactorSize factor_floor(const Workload *work);

/* The memory that the rank with the factor needs, with its share of the matrix. */
double factor_memory(const Workload *work, FactorSize size);

double cost_of_set_up(const Workload *work, bool is_refresh);
double cost_of_iteration(const Workload *work);

double cost_of_ordering(const Workload *work);
double cost_of_factoring(const Workload *work, FactorSize size);
double cost_of_solving(const Workload *work, FactorSize size); /* with its refinement */

#endif
