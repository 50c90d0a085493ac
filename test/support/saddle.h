/* A small system of any kind under constraints, both as the library gets it and as a dense
 * saddle-point system. */
#ifndef SUPPORT_SADDLE_H
#define SUPPORT_SADDLE_H

#include "support/dense.h"
#include "support/tied.h"

typedef enum Way { AS_CONSTRAINTS, AS_MULTIPLIERS } Way;

typedef struct Saddle {
    Tied tied;
    Dense dense; /* with unit rows at the supports */
    Way way;
    int first_row, rows; /* of C, on this rank */
    saamg_matrix *matrix;
    double *f, *u; /* this rank's, with room for its multipliers at the end */
} Saddle;

/* It takes the assembly over. Its rows and `dense` may change until saddle_give. */
Saddle *saddle_create(Tied tied);
void saddle_free(Saddle *s);

/* Collective. The first creates the matrix, with all but its entries and constraints. The second
 * gives the entries and returns the library's status; the third does all. */
void saddle_describe(Saddle *s, Way way, saamg_kind kind);
int saddle_give_entries(Saddle *s);
void saddle_give(Saddle *s, Way way, saamg_kind kind);

/* Collective. Solves for the present load and gaps, and returns the library's status. */
int saddle_try(Saddle *s, saamg_solver *solver);

/* Collective. Checks u against a dense solve, and the multipliers by equilibrium. */
void saddle_check(Saddle *s, double tolerance);

/* Collective. Both, the second with a solver of its own. They return the iterations. */
int saddle_solve_with(Saddle *s, saamg_solver *solver);
int saddle_solve(Saddle *s, const char *settings);

#endif
