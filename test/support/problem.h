/* A model handed to the library in any of the forms that FE codes use, and its known answer. */
#ifndef SUPPORT_PROBLEM_H
#define SUPPORT_PROBLEM_H

#include "support/model.h"
#include "support/team.h"

/* Settings that give a model of a few thousand unknowns three levels or more. */
#define DEEP "method=amg coarse_size=40 gather_size=60 "

/* The first of each kind is the plainest, so (Form){0} is clean CSR split evenly. */
typedef struct Form {
    enum { BY_CSR, BY_BSR, BY_ELEMENTS, BY_TRIPLETS } storage;
    enum { PART_FULL, PART_UPPER, PART_LOWER } part;
    enum {
        ROWS_PLAIN,
        ROWS_DIAGONAL_FIRST,
        ROWS_WITHOUT_ZEROS,
        ROWS_UNTIDY /* shuffled, with duplicates and stray zeros */
    } rows;
    enum {
        ORDER_NODE_MAJOR,
        ORDER_COMPONENT_MAJOR,
        ORDER_SHUFFLED, /* on each rank */
        ORDER_SCATTERED /* each unknown on a rank of its own choice */
    } order;
    enum {
        HELD_ZEROED,    /* row and column zeroed, the diagonal entry kept */
        HELD_UNIT,      /* unit row and column */
        HELD_UNIT_ROWS, /* unit row, the column left in place */
        HELD_PENALTY,
        HELD_DELETED,
        HELD_PRESCRIBED
    } held;
    enum { SPLIT_EVEN, SPLIT_FIRST_EMPTY, SPLIT_ALL_ON_FIRST, SPLIT_RANDOM } split;
    enum {
        SHARE_NOTHING,
        SHARE_BORDERS, /* each rank sums its own elements, and has all their nodes */
        SHARE_HALO     /* each rank has its neighbours' nodes too, with empty rows */
    } share;
    int format;          /* any flags but SAAMG_TRIANGLE, which `part` decides */
    int tile;            /* the size of BSR blocks, if not the model's block */
    bool diagonal_apart; /* under BY_CSR */
    bool own_ids;        /* far apart and out of order; above 2^32 under SAAMG_INDICES_64 */
    bool is_bare;        /* the library is told of no block, map or coordinates */
    bool cuts_nodes;     /* the ranks' borders run through nodes */
    double penalty;      /* over the diagonal entry */
    double settlement;   /* the size of the supports' displacements */
    uint64_t seed;
    const char *prepared; /* settings for saamg_matrix_prepare, or NULL */
} Form;

typedef struct Problem {
    const Team *team;
    const Model *model;
    Form form;

    /* For each unknown of the model. */
    int *owner;
    int *place;      /* in this rank's vectors, or -1 */
    int64_t *id;     /* from 0, or -1 if it is deleted */
    double *weight;  /* this rank's part of a force on it */
    double *settled; /* its displacement if it is fixed, or else zero */
    double *reduced; /* the load less the supports' pull, and zero if it is fixed */
    double *exact;   /* NULL until problem_exact is called */
    ModelRows whole; /* without supports */

    /* This rank's side of the library's calls. */
    int count;
    int *unknown; /* the model's, for each place */
    double *f, *u;
    saamg_matrix *matrix;
} Problem;

/* Whether the choices go together, as a triangle and unit rows with their columns do not. */
bool form_is_valid(const Form *form);

/* Collective. Hands the model over. The team and the model must outlive the problem. */
Problem problem_create(const Team *team, const Model *model, Form form);
void problem_free(Problem *problem);

/* Collective. Follows a change in the model's moduli, load or supports, or in the settlement.
 * problem_restate sets f and the prescribed values alone; problem_update also gives the entries. */
void problem_restate(Problem *problem);
void problem_update(Problem *problem);

/* Collective. Gives the library the entries of problem->whole, and returns its status. */
int problem_give_entries(const Problem *problem);

/* Local. What a support adds to the diagonal entry of the model's unknown `row`. */
double problem_spring(const Problem *problem, int row);

/* Collective. A vector of the whole model from each rank's displacements or forces, which are zero
 * where deleted. The caller frees it. */
double *problem_gather_motion(const Problem *problem, const double *u);
double *problem_gather_force(const Problem *problem, const double *f);

/* Local. This rank's part of a whole model's displacements. The caller frees it. */
double *problem_pick(const Problem *problem, const double *whole);

/* Local. The whole model's displacements, by the reference solve. */
const double *problem_exact(Problem *problem);

/* Local. The largest error in this rank's u, over the largest exact displacement. */
double problem_error(Problem *problem, const double *u);

/* Collective. |f - K u| over |f| on the free rows, with the supports' columns moved into f. */
double problem_residual(const Problem *problem, const double *u);

/* Collective. Solves into problem->u, checks it against the reference, and returns the iterations.
 * problem_solve makes a solver for the purpose, with DEEP and the settings, and checks that its
 * hierarchy has at least `levels`. */
int problem_solve_with(Problem *problem, saamg_solver *solver);
int problem_solve(Problem *problem, const char *settings, int levels);

/* A copy of integers in 32 or 64 bits and in the format's base, or NULL if there are none. */
void *form_integers(int format, bool wide, int count, const int64_t *values);

#endif
