/* What the parts of gpu_report share. Unless it says otherwise, a function is collective over
 * `world`, which is the team at work. */
#ifndef GPU_REPORT_H
#define GPU_REPORT_H

#include "bench.h"
#include "support/own_queue.h"

/* The first `ranks` ranks, on one backend. On the others, team.context is NULL. */
typedef struct Party {
    char name[32], settings[256];
    int ranks;
    bool on_device;
    Team team;
    cl_command_queue queue; /* which the team's context has been given, if on a device */
} Party;

/* The parties are these, and then those of more and more devices. */
enum { ALL_CORES, ONE_CORE, ONE_DEVICE, MOST_PARTIES = 16 };

typedef struct Report {
    Team everyone;
    int parties;
    Party party[MOST_PARTIES];
    double device_memory; /* of the smallest device that is used */
    double cusparse_s;    /* the most that one of its solves may take */
} Report;

/* Collective over everyone. They bracket a party's work, and the first tells who has any. The other
 * ranks sleep, and leave it their cores. */
bool party_begin(const Party *party);
void party_end(const Report *report);

typedef enum Job { ASSEMBLED, MATRIX_FREE, DYNAMICS } Job;

typedef struct Study {
    const char *name, *title;
    Model (*make)(int unknowns);
    Job job;
} Study;

/* Collective over everyone. Growing sizes for about `seconds`, or one size in detail. */
void study_sizes(const Report *report, const Study *study, double seconds);
void study_one_size(const Report *report, const Study *study, int unknowns);

/* This rank's rows of a model, in CSR with global columns. */
typedef struct CsrRows {
    int first, count;
    int64_t *offsets;
    int *columns;
    double *values;
} CsrRows;

/* Collective over everyone. Hands each rank's share to one of the first `ranks`. */
CsrRows rows_collect(const Team *everyone, const ModelRows *share, int ranks);
void rows_free(CsrRows *rows);

/* Compares each kernel with the CPU on a small model, and tells whether all agree. */
bool kernels_agree(const Model *model, const Party *party);

/* Likewise for a mesh that the device assembles, and for entries that go there as they come. */
bool assembly_agrees(const Model *model, const Party *party);

/* Its part for the set-up's patterns, on about so many unknowns. */
bool setup_agrees(int unknowns, const Party *party);

/* Prints the error of a check, and tells whether it passes. */
bool verdict(const char *name, double error, double tolerance);

/* Solvers on the CPU and with the party's settings, which are to do the same. */
void create_pair(saamg_solver **pair, saamg_matrix *matrix, const char *settings,
                 const char *method);
void destroy_pair(saamg_solver **pair);

/* The device's copy bandwidth and each kernel's share of it. It spoils the solver's vectors, and
 * returns the seconds that it took. */
double kernels_time(saamg_solver *solver);

/* Local. Jacobi-preconditioned CG on cuSPARSE, for a whole matrix. Returns the seconds that it
 * took. */
double cusparse_compare(const CsrRows *rows, const double *f, double seconds);

#endif
