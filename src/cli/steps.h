/* The steps that `solve` and `modes` share. All are collective. */
#ifndef CLI_STEPS_H
#define CLI_STEPS_H

#include "job.h"

typedef int Step(Job *job);

/* Runs a step between barriers. */
int timed(Job *job, Step *step, double *seconds);

/* Gives a matrix the rows of a sparse file, which is then discarded. */
int give_entries(Job *job, saamg_matrix *matrix, saamg_arrays **file);

/* Creates job->matrix from the files that have been read. */
int create_stiffness(Job *job);

/* Makes a failure to write the job's outcome, whatever that was. */
int check_writing(Job *job, int status);

/* Writes a column for each case. */
int write_table(Job *job, const char *path, int64_t rows, const double *values);

/* Parses the words after the command's name, reads the files, runs `work` and reports. Returns a
 * saamg_status. */
int run_command(Job job, int count, char **words, Step *work);

#endif
