#include "base/statistics.h"

#include "base/names.h"

#define ONCE(name) #name, SAAMG_ONCE, offsetof(Statistics, name)
#define WORST(name) #name, SAAMG_ONCE, offsetof(Statistics, worst) + offsetof(CaseStatistics, name)
#define LEVEL(name) "level_" #name, SAAMG_PER_LEVEL, offsetof(LevelStatistics, name)
#define CASE(name) "case_" #name, SAAMG_PER_CASE, offsetof(CaseStatistics, name)

static const StatisticRow table[] = {
    {WORST(converged), SAAMG_FLAG, "Every load case of the last solve was solved"},
    {WORST(reason), SAAMG_TEXT, "Why the solve ended; of several cases, the least successful one"},
    {WORST(iterations), SAAMG_COUNT, "Iterations, the most of any case"},
    {WORST(residual), SAAMG_NUMBER, "Recomputed residual over the load, the largest of any case"},
    {WORST(condition), SAAMG_NUMBER, "CG's estimate of the preconditioned condition number, or 1"},
    {ONCE(cases), SAAMG_COUNT, "Load cases in the last solve"},
    {ONCE(singular), SAAMG_FLAG, "The set-up or a solve met a mode that nothing resists"},
    {ONCE(negative_curvature), SAAMG_FLAG, "The set-up or a solve met a motion of negative energy"},
    {ONCE(unknowns), SAAMG_COUNT, "Distinct unknowns on all ranks"},
    {ONCE(held_unknowns), SAAMG_COUNT, "Unknowns that are prescribed or have unit or penalty rows"},
    {ONCE(slaves), SAAMG_COUNT, "Unknowns that constraints eliminate, with any multipliers"},
    {ONCE(projected_rows), SAAMG_COUNT,
     "Constraints that are too long for that, and are projected"},
    {ONCE(ranks), SAAMG_COUNT, "Ranks of the context"},
    {ONCE(threads), SAAMG_COUNT, "Threads of each rank"},
    {ONCE(reordered), SAAMG_FLAG, "The nodes are solved on other ranks or in another order"},
    {ONCE(edge_cut), SAAMG_COUNT, "Pairs of coupled nodes that are on different ranks"},
    {ONCE(imbalance), SAAMG_NUMBER, "The most nodes of any rank over the mean"},
    {ONCE(halo_nodes), SAAMG_COUNT, "Other ranks' nodes that a rank reads, summed over ranks"},
    {ONCE(backend), SAAMG_TEXT, "cpu or opencl"},
    {ONCE(device), SAAMG_TEXT, "This rank's instruction set or OpenCL device"},
    {ONCE(method), SAAMG_TEXT, "The method in use"},
    {ONCE(krylov), SAAMG_TEXT, "The iteration that the matrix calls for: cg, minres or fgmres"},
    {ONCE(near_nullspace), SAAMG_TEXT, "rigid_body, given, recovered or constants"},
    {ONCE(levels), SAAMG_COUNT, "Levels of the hierarchy"},
    {ONCE(grid_complexity), SAAMG_NUMBER, "Unknowns of all levels over those of the finest"},
    {ONCE(operator_complexity), SAAMG_NUMBER, "Nonzeros of all levels over those of the finest"},
    {ONCE(repairs), SAAMG_COUNT, "Levels whose smoother was shifted, damped or replaced"},
    {ONCE(recoveries), SAAMG_COUNT, "Times that the solver has chosen to set up anew"},
    {ONCE(recovery), SAAMG_TEXT,
     "The last remedy: none, double, safer_smoother, rebuild, threshold, undo or direct"},
    {ONCE(advice), SAAMG_TEXT,
     "What is missing or wrong, if the last solve was slow or gave nearly all rigid motion; or "
     "none"},
    {ONCE(setup_s), SAAMG_NUMBER, "Seconds of the last set-up or update, with convert_s"},
    {ONCE(convert_s), SAAMG_NUMBER, "Seconds spent taking in the caller's entries"},
    {ONCE(aggregate_s), SAAMG_NUMBER, "Seconds of strength of connection and aggregation"},
    {ONCE(prolongator_s), SAAMG_NUMBER, "Seconds of the tentative and smoothed prolongators"},
    {ONCE(galerkin_s), SAAMG_NUMBER, "Seconds of the Galerkin products"},
    {ONCE(smoother_s), SAAMG_NUMBER, "Seconds of smoothers, eigenvalues and the coarsest factor"},
    {ONCE(upload_s), SAAMG_NUMBER, "Seconds spent moving matrices into the backend's storage"},
    {ONCE(solve_s), SAAMG_NUMBER, "Seconds of the last solve, all cases together"},
    {ONCE(host_bytes), SAAMG_COUNT, "Host memory of the context after set-up, summed over ranks"},
    {ONCE(host_peak_bytes), SAAMG_COUNT, "The most host memory that the context had held by then"},
    {ONCE(device_bytes), SAAMG_COUNT, "Device memory after set-up, summed over ranks"},
    {ONCE(device_peak_bytes), SAAMG_COUNT, "The most device memory during set-up"},
    {ONCE(launches), SAAMG_COUNT, "Kernels launched in the last solve, the most of any rank"},
    {ONCE(read_backs), SAAMG_COUNT, "Copies from the device to the host in it, likewise"},
    {ONCE(transferred_bytes), SAAMG_COUNT, "Bytes copied either way in it, likewise"},
    {ONCE(setup_transferred_bytes), SAAMG_COUNT, "Bytes copied in the last set-up, likewise"},
    {LEVEL(unknowns), SAAMG_COUNT, "Unknowns of the level, padding included"},
    {LEVEL(nonzeros), SAAMG_COUNT, "Entries in the blocks of both triangles"},
    {LEVEL(block), SAAMG_COUNT, "Unknowns a node"},
    {LEVEL(ranks), SAAMG_COUNT, "Ranks that hold rows of the level"},
    {LEVEL(smoother), SAAMG_TEXT, "The smoother in use, or direct, or condensed"},
    {LEVEL(repair), SAAMG_TEXT, "none, shifted, damped or replaced"},
    {CASE(converged), SAAMG_FLAG, "The load case was solved"},
    {CASE(reason), SAAMG_TEXT,
     "tolerance, rounding_limit, max_iterations, stagnation, stopped, singular or indefinite"},
    {CASE(iterations), SAAMG_COUNT, "Iterations of the load case"},
    {CASE(residual), SAAMG_NUMBER, "Its recomputed residual over its load"},
};

const StatisticRow *statistics_row(int index)
{
    return index >= 0 && index < LENGTH(table) ? &table[index] : NULL;
}

int statistics_find(const Statistics *statistics, const char *name, int index, bool text,
                    const void **field)
{
    Env *env = statistics->env;
    int found;
    TRY(name_find(env, "statistic", name, table, LENGTH(table), sizeof *table, &found));
    const StatisticRow *row = &table[found];
    if (text != (row->type == SAAMG_TEXT))
        return FAIL(env, SAAMG_ERROR_ARGUMENT, "statistic %s is %s", name,
                    text ? "a number, not a text" : "a text, not a number");
    const double counts[] = {1, statistics->levels, statistics->cases};
    if (index < 0 || index >= counts[row->scope])
        return FAIL(env, SAAMG_ERROR_ARGUMENT, "statistic %s has %.0f values, none at index %d",
                    name, counts[row->scope], index);
    const void *owner = statistics;
    if (row->scope == SAAMG_PER_LEVEL)
        owner = &statistics->level[index];
    else if (row->scope == SAAMG_PER_CASE)
        owner = &statistics->of_case[index];
    *field = (const char *)owner + row->offset;
    return SAAMG_OK;
}
