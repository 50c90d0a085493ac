/* The ranks of a test with their context, and checks on the library's answers. A check that fails
 * prints why and ends the run on all ranks. Checks may be made from any thread. */
#ifndef SUPPORT_TEAM_H
#define SUPPORT_TEAM_H

#include "saamg_mpi.h"

#include <stdbool.h>

typedef struct Team {
    MPI_Comm comm; /* MPI_COMM_NULL for a serial context */
    int rank, size;
    saamg_context *context;
} Team;

/* All ranks, once harness_run or the program itself has set it. */
extern Team world;

/* Collective over `comm`. The caller destroys the context. */
Team team_create(MPI_Comm comm);

/* Collective, and in place. They yield while they wait, as ranks may outnumber cores. */
void team_reduce(const Team *team, MPI_Op op, int count, double *values);
double team_sum(const Team *team, double value);
double team_max(const Team *team, double value);

/* Local. Options from a text such as "cycle=v sweeps=2". The caller destroys them. */
saamg_options *team_options(const Team *team, const char *settings);

/* Collective. saamg_matrix_prepare with such options. */
void team_prepare(const Team *team, saamg_matrix *matrix, const char *settings);

/* Collective. A solver or a hierarchy with such options, for the caller to destroy. */
saamg_solver *team_solver(const Team *team, saamg_matrix *matrix, const char *settings);
saamg_hierarchy *team_hierarchy(const Team *team, saamg_matrix *matrix, const char *settings);

/* Local. A statistic that must exist; figure_of and word_of read a solver's at index 0. */
double figure_at(const saamg_statistics *statistics, const char *name, int index);
const char *word_at(const saamg_statistics *statistics, const char *name, int index);
double figure_of(const saamg_solver *solver, const char *name);
const char *word_of(const saamg_solver *solver, const char *name);

/* Says which case of a loop is under way in this thread, for a failing check to print. */
void check_label(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Local. The call succeeds; if not, the context's message is printed. */
#define CHECK(call) CHECK_ON(world.context, call)
#define CHECK_ON(context, call) check_status(context, call, SAAMG_OK, #call, __FILE__, __LINE__)

/* Local. The call returns `status`. */
#define CHECK_STATUS(status, call)                                                                 \
    check_status(world.context, call, status, #call, __FILE__, __LINE__)

/* Collective. The call returns `status`, and leaves the same message, not empty, on all ranks. */
#define CHECK_REFUSED(status, call) check_refused(call, status, #call, __FILE__, __LINE__)

/* Local. The world's message holds the words, formatted as by printf; "row 1" is not in "row 17".
 */
#define CHECK_MESSAGE(...) check_message(__FILE__, __LINE__, __VA_ARGS__)

/* Local. These fail on a NaN. */
#define CHECK_AT_MOST(value, limit) check_order(value, limit, #value, #limit, __FILE__, __LINE__)
#define CHECK_AT_LEAST(value, limit) check_order(limit, value, #limit, #value, __FILE__, __LINE__)
#define CHECK_NEAR(value, target, tolerance)                                                       \
    check_near(value, target, tolerance, #value, __FILE__, __LINE__)
#define CHECK_EQUAL(value, target) CHECK_NEAR(value, target, 0)

/* Whether the world's message holds the words, by the rule of CHECK_MESSAGE. */
bool message_holds(const char *format, ...) __attribute__((format(printf, 1, 2)));

void check_status(const saamg_context *context, int status, int expected, const char *call,
                  const char *file, int line);
void check_refused(int status, int expected, const char *call, const char *file, int line);
void check_message(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void check_order(double low, double high, const char *low_text, const char *high_text,
                 const char *file, int line);
void check_near(double value, double target, double tolerance, const char *text, const char *file,
                int line);

#endif
