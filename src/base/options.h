/* The options: one table gives their names, defaults, ranges and help. */
#ifndef BASE_OPTIONS_H
#define BASE_OPTIONS_H

#include "base/env.h"

/* Each enumeration follows the order of its words in the table. */
enum { GUESS_ZERO, GUESS_GIVEN };
enum { ACCURACY_FORWARD, ACCURACY_BACKWARD };
enum { BACKEND_CPU, BACKEND_OPENCL, BACKEND_AUTO };
enum { METHOD_AUTO, METHOD_AMG, METHOD_JACOBI, METHOD_DIRECT, METHOD_RELAXATION };
enum { ORDERING_AUTO, ORDERING_MINIMUM_DEGREE, ORDERING_COORDINATES, ORDERING_METIS };
enum { PARTITION_NONE, PARTITION_METIS };
enum { REORDER_AUTO, REORDER_NEVER };
enum { CYCLE_W, CYCLE_V };
enum { PROLONGATION_SMOOTHED, PROLONGATION_TENTATIVE };
enum { BATCHES_AUTO, BATCHES_ALWAYS };
enum { PRECISION_MIXED, PRECISION_DOUBLE };
enum {
    SMOOTHER_AUTO,
    SMOOTHER_GAUSS_SEIDEL,
    SMOOTHER_CHEBYSHEV,
    SMOOTHER_JACOBI,
    SMOOTHER_SPAI0,
    SMOOTHER_ILU0,
    SMOOTHER_ILU0_JACOBI
};

typedef struct Options {
    double rtol, atol, strength_threshold;
    int max_iterations, first_guess, backend, device, method, smoother, sweeps, ilu_sweeps, cycle;
    int prolongation, aggressive_levels, coarse_size, gather_size, precision, isa, ordering;
    int accuracy, partition, reorder, threads, batches;

    /* These are no options. */
    bool is_cautious;     /* a remedy: eigenvalues get more steps and a wider margin */
    bool admits_negative; /* the matrix's kind lets pivots be */
    bool keeps_signs;     /* or else they count by their size, and the cycle stays positive */
} Options;

typedef enum OptionKind { OPTION_REAL, OPTION_INTEGER, OPTION_WORD } OptionKind;

typedef struct OptionRow {
    const char *name;
    size_t offset;
    OptionKind kind;
    const char *fallback;
    const char *range; /* "LOW to HIGH", or words divided by ", " */
    const char *help;
} OptionRow;

/* As in the table. */
enum { DEFAULT_MAX_ITERATIONS = 1000 };

/* The first SOLVE_OPTIONS rows can change without a new set-up. */
enum { OPTION_COUNT = 24, SOLVE_OPTIONS = 5 };
extern const OptionRow option_table[OPTION_COUNT];

void options_reset(Options *options, Env *env);
int options_find(Env *env, const char *name, int *index);

/* Leaves the options as they were if the text is not valid. */
int options_set(Options *options, Env *env, int index, const char *text);

/* Any option as a number; a word is its place in the range. */
double options_get(const Options *options, int index);

#endif
