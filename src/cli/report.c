#include "report.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define ERASE_LINE "\r\033[K"

static const char *text_of(const Job *job, const char *name, int index)
{
    const char *text = job_text(job, name, index);
    return text ? text : "";
}

static const char *plural(double count)
{
    return count == 1 ? "" : "s";
}

static void print_level(const Job *job, int level)
{
    const char *repair = text_of(job, "level_repair", level);
    printf("%5d %12.0f %14.0f %6.0f %6.0f  %s", level, job_number(job, "level_unknowns", level),
           job_number(job, "level_nonzeros", level), job_number(job, "level_block", level),
           job_number(job, "level_ranks", level), text_of(job, "level_smoother", level));
    if (strcmp(repair, "none") != 0)
        printf(" (%s)", repair);
    putchar('\n');
}

void report_hierarchy(const Job *job)
{
    const Input *input = &job->input;
    double ranks = job_number(job, "ranks", 0);
    printf("%s: %" PRId64 " unknown%s, %d a node", job->arguments.matrix, input->unknowns,
           plural((double)input->unknowns), input->block);
    if (input->dim)
        printf(" in %dD", input->dim);
    printf(", %.0f held\n", job_number(job, "held_unknowns", 0));
    double slaves = job_number(job, "slaves", 0), projected = job_number(job, "projected_rows", 0);
    if (slaves + projected > 0)
        printf("Constraints: %.0f slave%s eliminated, %.0f row%s projected\n", slaves,
               plural(slaves), projected, plural(projected));
    printf("Method %s, near null space %s, %.0f rank%s, backend %s (%s)\n\n",
           text_of(job, "method", 0), text_of(job, "near_nullspace", 0), ranks, plural(ranks),
           text_of(job, "backend", 0), text_of(job, "device", 0));
    puts("Level     Unknowns       Nonzeros  Block  Ranks  Smoother");
    for (int level = 0; level < job_number(job, "levels", 0); level++)
        print_level(job, level);
    printf("Grid complexity %.2f, operator complexity %.2f\n\n",
           job_number(job, "grid_complexity", 0), job_number(job, "operator_complexity", 0));
    fflush(stdout);
}

/* Clears the line if it is time for a new one. */
static bool is_due(ProgressLine *progress)
{
    const double seconds_between = 0.1;
    if (wall_clock() - progress->shown_at < seconds_between)
        return false;
    progress->shown_at = wall_clock();
    fputs(ERASE_LINE, stdout);
    return true;
}

int report_modes_progress(void *data, int iteration, int converged, double residual)
{
    ProgressLine *progress = data;
    if (is_due(progress))
        printf("%d of %d modes: iteration %d, residual %.2e", converged, progress->cases, iteration,
               residual);
    fflush(stdout);
    return 0;
}

int report_progress(void *data, int iteration, double residual)
{
    ProgressLine *progress = data;
    progress->current += iteration == 0;
    if (!is_due(progress))
        return 0;
    if (progress->cases > 1)
        printf("Case %d of %d: ", progress->current, progress->cases);
    printf("iteration %d, residual %.2e", iteration, residual);
    fflush(stdout);
    return 0;
}

void report_end_progress(void)
{
    fputs(ERASE_LINE, stdout);
}

static void print_remedies(const Job *job)
{
    if (job_number(job, "recoveries", 0) > 0)
        printf("The solver set up again, and %s the remedy %s\n",
               job_number(job, "converged", 0) == 1 ? "finished under" : "tried in vain",
               text_of(job, "recovery", 0));
    if (strcmp(text_of(job, "advice", 0), "none") != 0)
        printf("Advice: %s\n", text_of(job, "advice", 0));
}

static void print_costs(const Job *job)
{
    printf("Reading %.3f s, set-up %.3f s, solve %.3f s, peak memory %.0f MB", job->read_s,
           job->setup_s, job->solve_s, (double)job->peak_bytes / 1e6);
    if (job_number(job, "device_peak_bytes", 0) > 0)
        printf(" and %.0f MB on devices", job_number(job, "device_peak_bytes", 0) / 1e6);
    putchar('\n');
}

void report_summary(const Job *job)
{
    int cases = (int)job_number(job, "cases", 0);
    for (int k = 0; k < cases; k++) {
        double iterations = job_number(job, "case_iterations", k);
        if (cases > 1)
            printf("Case %d: ", k + 1);
        printf("%s %.0f iteration%s, residual %.2e (%s)\n",
               job_number(job, "case_converged", k) == 1 ? "Solved in" : "Not solved after",
               iterations, plural(iterations), job_number(job, "case_residual", k),
               text_of(job, "case_reason", k));
    }
    if (strcmp(text_of(job, "krylov", 0), "cg") == 0)
        printf("Condition number about %.3g, preconditioned\n", job_number(job, "condition", 0));
    else
        printf("Krylov method %s\n", text_of(job, "krylov", 0));
    if (job_number(job, "negative_curvature", 0) == 1)
        puts("The matrix is not positive definite: some motion has negative energy");
    print_remedies(job);
    if (job_number(job, "singular", 0) == 1)
        puts("The matrix is singular: some part can move freely, so no solution is unique");
    print_costs(job);
}

double frequency_of(double eigenvalue)
{
    return copysign(sqrt(fabs(eigenvalue)), eigenvalue) / (2 * M_PI);
}

static void print_shares(const double *masses, const double *totals)
{
    for (int m = 0; m < MOTIONS; m++)
        printf(" %6.1f", totals[m] > 0 ? 100 * masses[m] / totals[m] : 0);
}

void report_modes(const Job *job)
{
    int count = (int)job_number(job, "cases", 0);
    const double *totals = job->effective ? job->effective + MOTIONS * count : NULL;
    double sums[MOTIONS] = {0}, iterations = job_number(job, "iterations", 0);
    if (totals)
        printf("%85s\n", "Effective mass, % of the total");
    printf("Mode %s  Residual%s\n",
           job->arguments.mass ? "    Eigenvalue  Frequency, Hz" : "   Load factor",
           totals ? "      X      Y      Z     RX     RY     RZ" : "");
    for (int k = 0; k < count; k++) {
        printf("%4d %14.7g", k + 1, job->values[k]);
        if (job->arguments.mass)
            printf(" %14.7g", frequency_of(job->values[k]));
        printf(" %9.1e", job_number(job, "case_residual", k));
        if (totals)
            print_shares(job->effective + MOTIONS * k, totals);
        for (int m = 0; totals && m < MOTIONS; m++)
            sums[m] += job->effective[MOTIONS * k + m];
        puts(job_number(job, "case_converged", k) == 1 ? "" : "  not converged");
    }
    if (totals) {
        printf("%-44s", " Sum");
        print_shares(sums, totals);
        printf("\nThe mass that is free to move along x is %.7g\n", totals[0]);
    }
    printf("%s %.0f iteration%s (%s)\n",
           job_number(job, "converged", 0) == 1 ? "Found in" : "Not all found after", iterations,
           plural(iterations), text_of(job, "reason", 0));
    print_remedies(job);
    print_costs(job);
}

void report_error(const char *message)
{
    fflush(stdout);
    fprintf(stderr, "saamg: %s\n", message);
}
