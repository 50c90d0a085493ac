/* The files of a job. */
#ifndef CLI_INPUT_H
#define CLI_INPUT_H

#include "job.h"

/* Collective. Reads every file that the arguments name into job->input. */
int input_read(Job *job);

/* The values of a dense file. */
const double *values_of(const saamg_arrays *arrays);

typedef struct SparseRows {
    int64_t count;
    int format;
    const void *offsets, *columns;
    const double *values;
} SparseRows;

/* This rank's rows of a sparse file, which `arrays` owns. */
SparseRows rows_of(const saamg_arrays *arrays);

#endif
