/* What the command prints. Only rank 0 calls these. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "job.h"

void report_hierarchy(const Job *job);
void report_summary(const Job *job);
void report_modes(const Job *job);
void report_error(const char *message);

typedef struct ProgressLine {
    int cases, current;
    double shown_at;
} ProgressLine;

/* Monitors on a ProgressLine. They keep one line of a terminal current. */
int report_progress(void *data, int iteration, double residual);
int report_modes_progress(void *data, int iteration, int converged, double residual);
void report_end_progress(void);

/* In Hz if the units are consistent with seconds. A negative eigenvalue gives a negative one. */
double frequency_of(double eigenvalue);

/* One object, however far the job came. */
void report_json(const Job *job);

#endif
