#include "commands.h"
#include "input.h"
#include "report.h"
#include "steps.h"
#include "world.h"

#include <unistd.h>

static int set_up(Job *job)
{
    TRY(create_stiffness(job));
    CALL(job, saamg_solver_create(job->matrix, job->options, &job->solver));
    job->statistics = saamg_solver_statistics(job->solver);
    return SAAMG_OK;
}

static int make_default_load(Job *job)
{
    int64_t rows = job->input.rows;
    TRY(NEW(job, job->default_load, rows));
    for (int64_t k = 0; k < rows; k++)
        job->u[k] = 1;
    CALL(job, saamg_matrix_multiply(job->matrix, job->u, job->default_load));
    for (int64_t k = 0; k < rows; k++)
        job->u[k] = 0;
    return SAAMG_OK;
}

static const double *loads_of(const Job *job)
{
    return job->input.rhs ? values_of(job->input.rhs) : job->default_load;
}

static int solve_cases(Job *job)
{
    return job_check(
        job, saamg_solver_solve_cases(job->solver, job->input.cases, loads_of(job), job->u));
}

static int solve_and_show(Job *job)
{
    bool shown = world_rank() == 0 && !job->arguments.json, live = shown && isatty(STDOUT_FILENO);
    ProgressLine progress = {job->input.cases};
    if (shown)
        report_hierarchy(job);
    if (live)
        saamg_solver_set_monitor(job->solver, report_progress, &progress);
    int status = timed(job, solve_cases, &job->solve_s);
    if (live)
        report_end_progress();
    return status;
}

/* A last iterate is worth keeping, and so are the cases that were solved beside one that was not.
 */
static bool has_result(const Job *job)
{
    bool worth = job->status == SAAMG_OK || job->status == SAAMG_NOT_CONVERGED;
    for (int k = 0; k < job->input.cases && !worth; k++)
        worth = job_number(job, "case_converged", k) == 1;
    return worth;
}

static int write_multipliers(Job *job)
{
    int64_t unknowns = job->input.rows, rows = job->input.constraint_rows;
    const double *f = loads_of(job);
    for (int k = 0; k < job->input.cases; k++)
        TRY(check_writing(job, saamg_matrix_multipliers(job->matrix, f + k * unknowns,
                                                        job->u + k * unknowns,
                                                        job->multipliers + k * rows)));
    return write_table(job, job->arguments.multipliers, rows, job->multipliers);
}

static int run(Job *job)
{
    TRY(timed(job, set_up, &job->setup_s));
    TRY(NEW(job, job->u, job->input.rows * job->input.cases));
    if (job->arguments.multipliers)
        TRY(NEW(job, job->multipliers, job->input.constraint_rows * job->input.cases));
    if (!job->input.rhs)
        TRY(make_default_load(job));
    int status = solve_and_show(job);
    if (job->arguments.out && has_result(job))
        TRY(write_table(job, job->arguments.out, job->input.rows, job->u));
    if (job->arguments.multipliers && has_result(job))
        TRY(write_multipliers(job));
    return status;
}

int solve_command(saamg_context *context, int count, char **words)
{
    return run_command((Job){context}, count, words, run);
}
