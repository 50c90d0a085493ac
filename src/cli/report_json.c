#include "report.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* The bytes of the UTF-8 character at `c`, or 0 if it is not valid. A path may hold any bytes. */
static int character_bytes(const unsigned char *c)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (*c < 0x80)
        return 1;
    int bytes = *c >= 0xf8 ? 0 : *c >= 0xf0 ? 4 : *c >= 0xe0 ? 3 : *c >= 0xc0 ? 2 : 0;
    uint32_t code = *c & 0x7f >> bytes;
    for (int k = 1; k < bytes; k++) {
        if ((c[k] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (c[k] & 0x3f);
    }
    return code < least[bytes] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000) ? 0 : bytes;
}

static void print_text(const char *text)
{
    if (!text) {
        fputs("null", stdout);
        return;
    }
    putchar('"');
    for (const unsigned char *c = (const unsigned char *)text; *c;) {
        int bytes = character_bytes(c);
        if (*c == '"' || *c == '\\')
            printf("\\%c", *c);
        else if (*c < ' ' || bytes == 0)
            printf("\\u%04x", bytes ? *c : 0xfffd);
        else
            fwrite(c, 1, (size_t)bytes, stdout);
        c += bytes ? bytes : 1;
    }
    putchar('"');
}

static void print_number(double value, int type)
{
    if (!isfinite(value))
        fputs("null", stdout);
    else if (type == SAAMG_FLAG)
        fputs(value != 0 ? "true" : "false", stdout);
    else
        printf(type == SAAMG_COUNT ? "%.0f" : "%.17g", value);
}

static void print_name(const char *name)
{
    printf(",\n  \"%s\": ", name);
}

static void print_statistic(const Job *job, const char *name, int type, int index)
{
    if (type == SAAMG_TEXT)
        print_text(job_text(job, name, index));
    else
        print_number(job_number(job, name, index), type);
}

static void print_array(const Job *job, const char *name, int type, int scope)
{
    double count = job_number(job, scope == SAAMG_PER_LEVEL ? "levels" : "cases", 0);
    putchar('[');
    for (int k = 0; k < count; k++) {
        fputs(k ? ", " : "", stdout);
        print_statistic(job, name, type, k);
    }
    putchar(']');
}

static const char *reason_of_failure(int status)
{
    switch (status) {
    case SAAMG_ERROR_INDEFINITE:
        return "indefinite";
    case SAAMG_ERROR_SINGULAR:
        return "singular";
    case SAAMG_ERROR_MEMORY:
        return "out_of_memory";
    case SAAMG_ERROR_DEVICE:
        return "device_failure";
    case SAAMG_ERROR_MPI:
        return "mpi_failure";
    default:
        return "bad_input";
    }
}

/* The command's clock stands in for the library's, and its failure for a solve that never ran. */
static void print_value(const Job *job, const char *name, int type)
{
    bool outcome = job_has_outcome(job);
    if (strcmp(name, "setup_s") == 0)
        print_number(job->setup_s, type);
    else if (strcmp(name, "solve_s") == 0)
        print_number(job->solve_s, type);
    else if (!outcome && (strcmp(name, "converged") == 0 || strcmp(name, "iterations") == 0))
        print_number(0, type);
    else if (!outcome && strcmp(name, "residual") == 0)
        print_number(NAN, type);
    else if (!outcome && strcmp(name, "reason") == 0)
        print_text(reason_of_failure(job->status));
    else
        print_statistic(job, name, type, 0);
}

static void print_numbers(const double *values, int count, double (*convert)(double))
{
    putchar('[');
    for (int k = 0; k < count; k++) {
        fputs(k ? ", " : "", stdout);
        print_number(convert ? convert(values[k]) : values[k], SAAMG_NUMBER);
    }
    putchar(']');
}

static void print_modes(const Job *job)
{
    int count = job_has_outcome(job) ? (int)job_number(job, "cases", 0) : 0;
    print_name("eigenvalues");
    print_numbers(job->values, count, NULL);
    if (job->arguments.mass) {
        print_name("frequencies");
        print_numbers(job->values, count, frequency_of);
    }
    if (!job->effective)
        return;
    print_name("effective_masses");
    for (int k = 0; k < count; k++) {
        fputs(k ? ", " : "[", stdout);
        print_numbers(job->effective + MOTIONS * k, MOTIONS, NULL);
    }
    putchar(']');
    print_name("total_masses");
    print_numbers(job->effective + MOTIONS * count, MOTIONS, NULL);
}

void report_json(const Job *job)
{
    const char *name;
    int type, scope;
    printf("{\n  \"status\": %d", job->status);
    print_name("message");
    print_text(job->message);
    for (int k = 0; saamg_statistic_describe(k, &name, &type, &scope, NULL) == SAAMG_OK; k++) {
        print_name(name);
        if (scope == SAAMG_ONCE)
            print_value(job, name, type);
        else
            print_array(job, name, type, scope);
    }
    if (job->finds_modes)
        print_modes(job);
    print_name("block");
    print_number(job->input.block ? (double)job->input.block : NAN, SAAMG_COUNT);
    print_name("dim");
    print_number(job->input.dim ? (double)job->input.dim : NAN, SAAMG_COUNT);
    print_name("read_s");
    print_number(job->read_s, SAAMG_NUMBER);
    print_name("peak_bytes");
    print_number((double)job->peak_bytes, SAAMG_COUNT);
    puts("\n}");
}
