#include "job.h"

#include "world.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void job_record(Job *job, int status, const char *format, ...)
{
    if (job->status != SAAMG_OK)
        return;
    job->status = status;
    va_list values;
    va_start(values, format);
    vsnprintf(job->message, sizeof job->message, format, values);
    va_end(values);
}

/* The library's remedies are for a program. These are what the command's user can do instead. */
static const struct {
    const char *library, *command;
} remedies[] = {
    {"say SAAMG_TRIANGLE", "write \"symmetric\" in a Matrix Market banner"},
    {"SAAMG_INDEFINITE", "--kind indefinite"},
    {"SAAMG_GENERAL", "--kind general"},
    {"check the flag SAAMG_OFFSETS_64", "add up its duplicates"},
    {"check the block size, or give a map of the unknowns", "check --block, or give --dofs"},
};
enum { REMEDIES = sizeof remedies / sizeof *remedies };

/* The remedy that the text starts with, or REMEDIES. */
static int remedy_at(const char *text)
{
    int k = 0;
    while (k < REMEDIES && strncmp(text, remedies[k].library, strlen(remedies[k].library)) != 0)
        k++;
    return k;
}

void job_record_library(Job *job, int status)
{
    char text[sizeof job->message] = "";
    size_t length = 0;
    for (const char *c = saamg_context_message(job->context); *c && length + 1 < sizeof text;) {
        int k = remedy_at(c);
        if (k == REMEDIES) {
            text[length++] = *c++;
        } else {
            length +=
                (size_t)snprintf(text + length, sizeof text - length, "%s", remedies[k].command);
            c += strlen(remedies[k].library);
        }
    }
    job_record(job, status, "%s", text);
}

int job_blame(Job *job, const char *path)
{
    char message[sizeof job->message];
    int status = job->status;
    memcpy(message, job->message, sizeof message);
    job->status = SAAMG_OK;
    return FAIL(job, status, "%s: %s", path, message);
}

void *job_allocate(Job *job, int64_t count, size_t size)
{
    void *array = calloc((size_t)count + 1, size);
    int64_t culprit = world_max(array ? -1 : world_rank());
    if (culprit < 0)
        return array;
    free(array);
    job_record(job, SAAMG_ERROR_MEMORY, "rank %" PRId64 ": out of memory", culprit);
    return NULL;
}

double job_number(const Job *job, const char *name, int index)
{
    double value;
    if (saamg_statistics_get(job->statistics, name, index, &value) == SAAMG_OK)
        return value;
    return NAN;
}

const char *job_text(const Job *job, const char *name, int index)
{
    const char *text;
    if (saamg_statistics_get_text(job->statistics, name, index, &text) == SAAMG_OK)
        return text;
    return NULL;
}

void job_release(Job *job)
{
    saamg_solver_destroy(job->solver);
    saamg_eigensolver_destroy(job->eigensolver);
    saamg_matrix_destroy(job->other);
    saamg_matrix_destroy(job->matrix);
    saamg_options_destroy(job->options);
    saamg_arrays_destroy(job->input.csr);
    saamg_arrays_destroy(job->input.rhs);
    saamg_arrays_destroy(job->input.coords);
    saamg_arrays_destroy(job->input.nullspace);
    saamg_arrays_destroy(job->input.constraints);
    saamg_arrays_destroy(job->input.gaps);
    saamg_arrays_destroy(job->input.other);
    saamg_arrays_destroy(job->input.start);
    free(job->input.map);
    free(job->input.node_ids);
    free(job->u);
    free(job->default_load);
    free(job->multipliers);
    free(job->values);
    free(job->effective);
}

double wall_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
