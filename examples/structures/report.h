#ifndef REPORT_H
#define REPORT_H

#include "arguments.h"

typedef struct Results {
    int status; /* of the solve */
    char message[512];
    double elements, mesh_s, partition_s, setup_s, peak_bytes;
    double compliance;           /* f · u */
    double load[3], reaction[3]; /* resultants */
    double max_displacement, max_von_mises;
    double *frequencies, modes_s; /* in Hz, one for each mode */
} Results;

/* For rank 0: a few lines of text, or one JSON object. */
void report(const Arguments *arguments, const Share *share, const Results *results,
            const saamg_statistics *statistics);

#endif
