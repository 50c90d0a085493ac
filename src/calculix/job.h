/* The CalculiX job that the adapter runs in: its settings, its output and its end. */
#ifndef CALCULIX_JOB_H
#define CALCULIX_JOB_H

#include <saamg.h>

#include <stddef.h>

#define TRY(call)                                                                                  \
    do {                                                                                           \
        int tried = (call);                                                                        \
        if (tried != SAAMG_OK)                                                                     \
            return tried;                                                                          \
    } while (0)

/* Prints an error in CalculiX's form, and ends the job as CalculiX does. */
_Noreturn void job_stop(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Memory for `free`, zeroed or filled; the job ends if there is none. */
void *job_allocate(size_t count, size_t size) __attribute__((returns_nonnull));
void *job_copy(const void *source, size_t bytes) __attribute__((returns_nonnull));

/* The job's one context, with the threads that CalculiX would give its solver. */
saamg_context *job_context(void);

/* Ends the job with the context's message, unless the status is SAAMG_OK. */
void job_require(int status);

/* Applies SAAMG_OPTIONS; a bad setting ends the job. */
void job_set_options(saamg_options *options);

/* Writes a system into the next subfolder of SAAMG_REPLAY, if that is set. */
void job_write_system(saamg_matrix *matrix, const double *f);

#endif
