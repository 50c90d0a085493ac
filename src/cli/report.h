/* What the command prints. Only rank 0 calls these. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "job.h"

void report_hierarchy(const Job *job);
void report_summary(const Job *job);
void report_error(const char *message);

typedef struct ProgressLine {
    int cases, current;
    double shown_at;
} ProgressLine;

/* A saamg_monitor_fn on a ProgressLine. It keeps one line of a terminal current. */
int report_progress(void *data, int iteration, double residual);
void report_end_progress(void);

/* One object, however far the job came. */
void report_json(const Job *job);

#endif
