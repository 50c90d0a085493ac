#include "solve.h"

#include "arguments.h"
#include "input.h"
#include "report.h"
#include "world.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAP_FORMAT = SAAMG_ONE_BASED | SAAMG_INDICES_64 };

/* Runs a step between barriers. */
static int timed(Job *job, int (*step)(Job *job), double *seconds)
{
    world_barrier();
    double start = wall_clock();
    int status = step(job);
    world_barrier();
    *seconds = wall_clock() - start;
    return status;
}

static void discard(saamg_arrays **arrays)
{
    saamg_arrays_destroy(*arrays);
    *arrays = NULL;
}

static int give_entries(Job *job)
{
    SparseRows k = rows_of(job->input.csr);
    CALL(job, saamg_matrix_set_csr(job->matrix, k.format, k.offsets, k.columns, k.values));
    discard(&job->input.csr);
    return SAAMG_OK;
}

static int give_constraints(Job *job)
{
    Input *input = &job->input;
    SparseRows c = rows_of(input->constraints);
    CALL(job, saamg_matrix_set_constraints(job->matrix, c.format, c.count, c.offsets, c.columns,
                                           c.values));
    if (input->gaps)
        CALL(job, saamg_matrix_set_gaps(job->matrix, values_of(input->gaps)));
    discard(&input->constraints);
    discard(&input->gaps);
    return SAAMG_OK;
}

static int give_coordinates(Job *job)
{
    Input *input = &job->input;
    const double *columns = values_of(input->coords);
    double *xyz;
    TRY(NEW(job, xyz, input->nodes * input->dim));
    for (int64_t node = 0; node < input->nodes; node++)
        for (int axis = 0; axis < input->dim; axis++)
            xyz[node * input->dim + axis] = columns[axis * input->nodes + node];
    discard(&input->coords);
    int status = input->map ? saamg_matrix_set_node_coordinates(job->matrix, MAP_FORMAT, input->dim,
                                                                input->nodes, input->node_ids, xyz)
                            : saamg_matrix_set_coordinates(job->matrix, input->dim, xyz);
    free(xyz);
    return job_check(job, status);
}

static int set_up(Job *job)
{
    Input *input = &job->input;
    CALL(job, saamg_matrix_create(job->context, input->rows, input->block, &job->matrix));
    CALL(job, saamg_matrix_set_kind(job->matrix, job->arguments.kind));
    CALL(job, saamg_matrix_prepare(job->matrix, job->options));
    if (input->map)
        CALL(job,
             saamg_matrix_set_dofs(job->matrix, MAP_FORMAT, input->map, input->map + input->rows));
    if (input->constraints)
        TRY(give_constraints(job));
    TRY(give_entries(job));
    if (input->coords && input->block > 1)
        TRY(give_coordinates(job));
    if (input->nullspace)
        CALL(job, saamg_matrix_set_near_nullspace(job->matrix, input->modes,
                                                  values_of(input->nullspace)));
    discard(&input->nullspace);
    return job_check(job, saamg_solver_create(job->matrix, job->options, &job->solver));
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

/* The summary still tells of an unsolved case; nothing else would tell of a missing file. */
static int check_writing(Job *job, int status)
{
    if (status != SAAMG_OK)
        job->status = SAAMG_OK;
    return job_check(job, status);
}

static int write_table(Job *job, const char *path, int64_t rows, const double *values)
{
    return check_writing(job,
                         saamg_write_dense(job->context, path, rows, job->input.cases, values));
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

static int run(Job *job, int count, char **words)
{
    TRY(arguments_parse(job, count, words));
    TRY(timed(job, input_read, &job->read_s));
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

/* getrusage would tell the parent's peak if that is higher, as its figure survives exec. */
static int64_t peak_resident_bytes(void)
{
    static const char key[] = "VmHWM:";
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        return 0;
    int64_t kibibytes = 0;
    for (char line[256]; fgets(line, sizeof line, status);)
        if (strncmp(line, key, strlen(key)) == 0)
            kibibytes = strtoll(line + strlen(key), NULL, 10);
    fclose(status);
    return 1024 * kibibytes;
}

int solve_command(saamg_context *context, int count, char **words)
{
    Job job = {context};
    int status = run(&job, count, words);
    job.peak_bytes = world_sum(peak_resident_bytes());
    if (world_rank() == 0) {
        if (job.arguments.json)
            report_json(&job);
        else if (job_has_outcome(&job))
            report_summary(&job);
        if (status != SAAMG_OK)
            report_error(job.message);
    }
    job_release(&job);
    return status;
}
