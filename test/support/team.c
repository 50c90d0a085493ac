#include "support/team.h"

#include "support/must.h"

#include <ctype.h>
#include <math.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINE = 512 };

Team world;

static _Thread_local char label[LINE];

#define FAIL_AT(file, line, format, ...)                                                           \
    give_up("%s:%d: rank %d: %s%s" format, file, line, world.rank, label, *label ? ": " : "",      \
            __VA_ARGS__)

/* Fills the array `text` from the arguments that follow `format`. */
#define FORMAT_INTO(text, format)                                                                  \
    do {                                                                                           \
        va_list values;                                                                            \
        va_start(values, format);                                                                  \
        vsnprintf(text, sizeof(text), format, values);                                             \
        va_end(values);                                                                            \
    } while (0)

Team team_create(MPI_Comm comm)
{
    Team team = {comm, 0, 1};
    if (comm == MPI_COMM_NULL) {
        CHECK_ON(NULL, saamg_context_create(&team.context));
        return team;
    }
    MPI_Comm_rank(comm, &team.rank);
    MPI_Comm_size(comm, &team.size);
    CHECK_ON(NULL, saamg_context_create_mpi(comm, &team.context));
    return team;
}

void team_reduce(const Team *team, MPI_Op op, int count, double *values)
{
    if (team->size == 1)
        return;
    double *own = must_copy(values, count, sizeof *own);
    MPI_Request request;
    MPI_Iallreduce(own, values, count, MPI_DOUBLE, op, team->comm, &request);
    for (int done = 0; !done; sched_yield())
        MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    free(own);
}

double team_sum(const Team *team, double value)
{
    team_reduce(team, MPI_SUM, 1, &value);
    return value;
}

double team_max(const Team *team, double value)
{
    team_reduce(team, MPI_MAX, 1, &value);
    return value;
}

saamg_options *team_options(const Team *team, const char *settings)
{
    saamg_options *options;
    CHECK_ON(team->context, saamg_options_create(team->context, &options));
    char name[64], value[64];
    for (int used; sscanf(settings, " %63[^= ]=%63s%n", name, value, &used) == 2; settings += used)
        CHECK_ON(team->context, saamg_options_set(options, name, value));
    if (settings[strspn(settings, " ")])
        give_up("\"%s\" is not of the form name=value", settings);
    return options;
}

void team_prepare(const Team *team, saamg_matrix *matrix, const char *settings)
{
    saamg_options *options = team_options(team, settings);
    CHECK_ON(team->context, saamg_matrix_prepare(matrix, options));
    saamg_options_destroy(options);
}

saamg_solver *team_solver(const Team *team, saamg_matrix *matrix, const char *settings)
{
    saamg_options *options = team_options(team, settings);
    saamg_solver *solver;
    CHECK_ON(team->context, saamg_solver_create(matrix, options, &solver));
    saamg_options_destroy(options);
    return solver;
}

saamg_hierarchy *team_hierarchy(const Team *team, saamg_matrix *matrix, const char *settings)
{
    saamg_options *options = team_options(team, settings);
    saamg_hierarchy *hierarchy;
    CHECK_ON(team->context, saamg_hierarchy_create(matrix, options, &hierarchy));
    saamg_options_destroy(options);
    return hierarchy;
}

double figure_at(const saamg_statistics *statistics, const char *name, int index)
{
    double value;
    if (saamg_statistics_get(statistics, name, index, &value) != SAAMG_OK)
        FAIL_AT(__FILE__, __LINE__, "no number %s at index %d", name, index);
    return value;
}

const char *word_at(const saamg_statistics *statistics, const char *name, int index)
{
    const char *text;
    if (saamg_statistics_get_text(statistics, name, index, &text) != SAAMG_OK || !text)
        FAIL_AT(__FILE__, __LINE__, "no text %s at index %d", name, index);
    return text;
}

double figure_of(const saamg_solver *solver, const char *name)
{
    return figure_at(saamg_solver_statistics(solver), name, 0);
}

const char *word_of(const saamg_solver *solver, const char *name)
{
    return word_at(saamg_solver_statistics(solver), name, 0);
}

void check_label(const char *format, ...)
{
    FORMAT_INTO(label, format);
}

void check_status(const saamg_context *context, int status, int expected, const char *call,
                  const char *file, int line)
{
    if (status != expected)
        FAIL_AT(file, line, "%s gave \"%s\" instead of \"%s\": %s", call, saamg_status_text(status),
                saamg_status_text(expected), saamg_context_message(context));
}

void check_refused(int status, int expected, const char *call, const char *file, int line)
{
    check_status(world.context, status, expected, call, file, line);
    const char *message = saamg_context_message(world.context);
    uint32_t hash = 0;
    for (const char *letter = message; *letter; letter++)
        hash = 31 * hash + (unsigned char)*letter;
    if (!*message || team_max(&world, hash) != hash)
        FAIL_AT(file, line, "%s left the message \"%s\" here, but not on all ranks, or none", call,
                message);
}

static bool holds_words(const char *words)
{
    const char *message = saamg_context_message(world.context);
    size_t length = strlen(words);
    for (const char *at = strstr(message, words); at; at = strstr(at + 1, words)) {
        bool joins_left = at > message && isdigit(at[-1]) && isdigit(at[0]);
        bool joins_right = isdigit(at[length - 1]) && isdigit(at[length]);
        if (!joins_left && !joins_right)
            return true;
    }
    return false;
}

bool message_holds(const char *format, ...)
{
    char words[LINE];
    FORMAT_INTO(words, format);
    return holds_words(words);
}

void check_message(const char *file, int line, const char *format, ...)
{
    char words[LINE];
    FORMAT_INTO(words, format);
    if (!holds_words(words))
        FAIL_AT(file, line, "\"%s\" is not in the message \"%s\"", words,
                saamg_context_message(world.context));
}

void check_order(double low, double high, const char *low_text, const char *high_text,
                 const char *file, int line)
{
    if (!(low <= high))
        FAIL_AT(file, line, "%s <= %s is false: %.10g > %.10g", low_text, high_text, low, high);
}

void check_near(double value, double target, double tolerance, const char *text, const char *file,
                int line)
{
    if (!(fabs(value - target) <= tolerance))
        FAIL_AT(file, line, "%s is %.17g, not %.17g within %g", text, value, target, tolerance);
}
