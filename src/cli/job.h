/* One run of `saamg solve` or `saamg modes`. A step returns a saamg_status, the same on every rank,
 * and the first failure leaves its message in the job. */
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include <saamg.h>

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>

enum { MAX_BLOCK = 12, MOTIONS = 6 };

/* A path that was not given is NULL, and a number 0. */
typedef struct Arguments {
    const char *matrix, *rhs, *coords, *dofs, *nullspace, *constraints, *gaps;
    const char *mass, *geometric, *start;
    const char *out, *multipliers;
    int kind, block, dim, count;
    bool json;
} Arguments;

/* The second matrix of `modes`. */
static inline const char *other_path(const Arguments *arguments)
{
    return arguments->mass ? arguments->mass : arguments->geometric;
}

/* This rank's share of the files. */
typedef struct Input {
    int64_t unknowns, rows; /* on all ranks, and on this one */
    int block, dim, modes, starts;
    int cases; /* loads, or modes */
    saamg_arrays *csr, *rhs, *coords, *nullspace, *constraints, *gaps, *other, *start;
    bool is_lumped;          /* `other` is a column */
    int64_t constraint_rows; /* on this rank */
    int64_t *map;            /* with --dofs: the node of each row, then the component of each */
    int64_t nodes;           /* in this rank's part of the coordinates */
    int64_t *node_ids;       /* with --dofs: their numbers */
} Input;

typedef struct Job {
    saamg_context *context;
    bool finds_modes;
    Arguments arguments;
    Input input;
    saamg_options *options;
    saamg_matrix *matrix, *other;
    saamg_solver *solver;
    saamg_eigensolver *eigensolver;
    const saamg_statistics *statistics;
    double *u, *default_load, *multipliers, *values;
    double *effective; /* [cases + 1][MOTIONS] the last are the totals */
    double read_s, setup_s, solve_s;
    int64_t peak_bytes;
    int status;
    char message[1024];
} Job;

#define TRY(call)                                                                                  \
    do {                                                                                           \
        int tried = (call);                                                                        \
        if (tried != SAAMG_OK)                                                                     \
            return tried;                                                                          \
    } while (0)

/* Records a failure that every rank has found, and evaluates to `status`. */
#define FAIL(job, status, ...) (job_record(job, status, __VA_ARGS__), (status))
void job_record(Job *job, int status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Leaves the function if a call to the library fails, and keeps the library's message, with its
 * remedies put in the command's terms. */
#define CALL(job, call) TRY(job_check(job, call))
void job_record_library(Job *job, int status);
static inline int job_check(Job *job, int status)
{
    if (status != SAAMG_OK)
        job_record_library(job, status);
    return status;
}

/* Puts a file's name before the message of the job's failure, and returns its status. */
int job_blame(Job *job, const char *path);

/* Collective. Zeroed memory on every rank, or NULL on every rank with the failure recorded. */
void *job_allocate(Job *job, int64_t count, size_t size);
#define NEW(job, array, count)                                                                     \
    (((array) = job_allocate(job, count, sizeof *(array))) ? SAAMG_OK : SAAMG_ERROR_MEMORY)

/* A statistic of the job's solver: NaN or NULL if there is none. */
double job_number(const Job *job, const char *name, int index);
const char *job_text(const Job *job, const char *name, int index);

/* Whether the solver has an outcome to tell. */
static inline bool job_has_outcome(const Job *job)
{
    return job_number(job, "cases", 0) > 0;
}

void job_release(Job *job);

/* Seconds, from an arbitrary start. */
double wall_clock(void);

#endif
