#include "commands.h"
#include "input.h"
#include "report.h"
#include "steps.h"
#include "world.h"

#include <string.h>
#include <unistd.h>

static int set_up(Job *job)
{
    Input *input = &job->input;
    TRY(create_stiffness(job));
    CALL(job, saamg_matrix_create_like(job->matrix, &job->other));
    if (input->is_lumped)
        CALL(job, saamg_matrix_set_lumped_mass(job->other, values_of(input->other)));
    else if (give_entries(job, job->other, &input->other) != SAAMG_OK)
        return job_blame(job, other_path(&job->arguments));
    if (input->start)
        CALL(job, saamg_options_set(job->options, "first_guess", "given"));
    CALL(job, saamg_eigensolver_create(job->matrix, job->options, &job->eigensolver));
    job->statistics = saamg_eigensolver_statistics(job->eigensolver);
    return SAAMG_OK;
}

/* A start may have more modes than are asked for now, or fewer. */
static void take_start(Job *job)
{
    Input *input = &job->input;
    int64_t count = input->starts < input->cases ? input->starts : input->cases;
    if (input->rows > 0)
        memcpy(job->u, values_of(input->start), (size_t)(count * input->rows) * sizeof *job->u);
    saamg_arrays_destroy(input->start);
    input->start = NULL;
}

static int find_modes(Job *job)
{
    return job_check(job,
                     (job->arguments.mass ? saamg_eigensolver_modes : saamg_eigensolver_buckling)(
                         job->eigensolver, job->other, job->input.cases, job->values, job->u));
}

static int find_and_show(Job *job)
{
    bool shown = world_rank() == 0 && !job->arguments.json, live = shown && isatty(STDOUT_FILENO);
    ProgressLine progress = {job->input.cases};
    if (shown)
        report_hierarchy(job);
    if (live)
        saamg_eigensolver_set_monitor(job->eigensolver, report_modes_progress, &progress);
    int status = timed(job, find_modes, &job->solve_s);
    if (live)
        report_end_progress();
    return status;
}

static int find_effective_masses(Job *job)
{
    int count = job->input.cases;
    double *masses;
    TRY(NEW(job, masses, MOTIONS * (count + 1)));
    job->effective = masses;
    return job_check(job, saamg_matrix_effective_masses(job->other, count, job->u, masses,
                                                        masses + MOTIONS * count));
}

static int run(Job *job)
{
    Input *input = &job->input;
    TRY(timed(job, set_up, &job->setup_s));
    TRY(NEW(job, job->u, input->rows * input->cases));
    TRY(NEW(job, job->values, input->cases));
    if (input->start)
        take_start(job);
    int status = find_and_show(job);
    if (!job_has_outcome(job))
        return status;
    input->cases = (int)job_number(job, "cases", 0);
    if (job->arguments.out)
        TRY(write_table(job, job->arguments.out, input->rows, job->u));
    if (job->arguments.mass && job->arguments.coords && input->block > 1)
        TRY(find_effective_masses(job));
    return status;
}

int modes_command(saamg_context *context, int count, char **words)
{
    return run_command((Job){context, .finds_modes = true}, count, words, run);
}
