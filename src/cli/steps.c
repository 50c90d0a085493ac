#include "steps.h"

#include "arguments.h"
#include "input.h"
#include "report.h"
#include "world.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAP_FORMAT = SAAMG_ONE_BASED | SAAMG_INDICES_64 };

int timed(Job *job, Step *step, double *seconds)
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

int give_entries(Job *job, saamg_matrix *matrix, saamg_arrays **file)
{
    SparseRows k = rows_of(*file);
    CALL(job,
         saamg_matrix_set_csr(matrix, k.format | SAAMG_EXPENDABLE, k.offsets, k.columns, k.values));
    discard(file);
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

int create_stiffness(Job *job)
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
    TRY(give_entries(job, job->matrix, &input->csr));
    if (input->coords && input->block > 1)
        TRY(give_coordinates(job));
    if (input->nullspace)
        CALL(job, saamg_matrix_set_near_nullspace(job->matrix, input->modes,
                                                  values_of(input->nullspace)));
    discard(&input->nullspace);
    return SAAMG_OK;
}

/* The summary still tells of an unsolved case; nothing else would tell of a missing file. */
int check_writing(Job *job, int status)
{
    if (status != SAAMG_OK)
        job->status = SAAMG_OK;
    return job_check(job, status);
}

int write_table(Job *job, const char *path, int64_t rows, const double *values)
{
    return check_writing(job,
                         saamg_write_dense(job->context, path, rows, job->input.cases, values));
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

static int read_and_work(Job *job, int count, char **words, Step *work)
{
    TRY(arguments_parse(job, count, words));
    TRY(timed(job, input_read, &job->read_s));
    return work(job);
}

int run_command(Job job, int count, char **words, Step *work)
{
    int status = read_and_work(&job, count, words, work);
    job.peak_bytes = world_sum(peak_resident_bytes());
    if (world_rank() == 0) {
        if (job.arguments.json)
            report_json(&job);
        else if (job_has_outcome(&job))
            (job.finds_modes ? report_modes : report_summary)(&job);
        if (status != SAAMG_OK)
            report_error(job.message);
    }
    job_release(&job);
    return status;
}
