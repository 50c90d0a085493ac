/* The figures of a set-up and its solves: one table gives their names, types and help. */
#ifndef BASE_STATISTICS_H
#define BASE_STATISTICS_H

#include "base/env.h"

/* Numbers, counts and flags are all doubles, as the caller reads them. */
typedef struct LevelStatistics {
    double unknowns, nonzeros, block, ranks;
    const char *smoother, *repair;
} LevelStatistics;

typedef struct CaseStatistics {
    double converged, iterations, residual, condition;
    const char *reason;
} CaseStatistics;

typedef struct saamg_statistics {
    Env *env;
    CaseStatistics worst; /* of the last solve's cases */
    double cases, singular, unknowns, held_unknowns, ranks, threads;
    double negative_curvature, slaves, projected_rows;
    double reordered, edge_cut, imbalance, halo_nodes;
    double levels, grid_complexity, operator_complexity, repairs, recoveries;
    double setup_s, convert_s, aggregate_s, prolongator_s, galerkin_s, smoother_s, upload_s;
    double solve_s, host_bytes, host_peak_bytes, device_bytes, device_peak_bytes;
    double launches, read_backs, transferred_bytes, setup_transferred_bytes;
    const char *backend, *device, *method, *krylov, *near_nullspace, *recovery, *advice;
    LevelStatistics level[MAX_LEVELS];
    CaseStatistics *of_case;
} Statistics;

/* So that a solve that fails early does not show the figures of the one before. */
static inline void statistics_forget_cases(Statistics *statistics)
{
    statistics->cases = statistics->solve_s = 0;
    statistics->worst = (CaseStatistics){.reason = "none"};
}

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that the table reads well
typedef struct StatisticRow {
    const char *name;
    saamg_statistic_scope scope;
    size_t offset; /* in the struct of its scope */
    saamg_statistic_type type;
    const char *help;
} StatisticRow;

/* Row `index` of the table, or NULL past its end. */
const StatisticRow *statistics_row(int index);

/* Points `field` at a double, or at a `const char *` if `text` is asked for. */
int statistics_find(const Statistics *statistics, const char *name, int index, bool text,
                    const void **field);

#endif
