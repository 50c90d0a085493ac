/* The caller's linear constraints C u = g. They are few beside the unknowns, and their elimination
 * is sequential, so one rank keeps them all.
 *
 * The functions are collective, and one that fails leaves the constraints as they were. */
#ifndef CONSTRAINT_CONSTRAINTS_H
#define CONSTRAINT_CONSTRAINTS_H

#include "space/space.h"

enum { KEEPER = 0 }; /* that rank */

/* An entry of a sparse matrix whose columns are global dofs. */
typedef struct Term {
    int64_t row, dof;
    double value;
} Term;

typedef struct TermList {
    int64_t count, capacity;
    Term *term;
} TermList;

static inline int terms_add(TermList *list, Pool *pool, Term term)
{
    TRY(RESERVE(pool, list->term, list->capacity, list->count + 1));
    list->term[list->count++] = term;
    return SAAMG_OK;
}

/* Plans the way of `count` items to the keeper. */
int route_to_keeper(Route *route, Pool *pool, Comm *comm, int64_t count);

/* Gives the keeper all ranks' terms, in the order of the ranks. */
int terms_gather(TermList *all, Pool *pool, Comm *comm, const TermList *own);

/* It starts as zeros but for its pool. */
typedef struct Constraints {
    Layout rows;
    int base;             /* of the rows in messages */
    Route route;          /* of the rows, to the keeper */
    TermList terms;       /* on the keeper, row after row */
    double *gap;          /* [route.arrivals] */
    int64_t version;      /* rises with C */
    bool has_found_nodes; /* the space had, when the terms got their dofs */
    Pool pool;
} Constraints;

int constraints_set(Constraints *c, Space *space, int format, int64_t rows, const void *offsets,
                    const void *columns, const double *values);

/* Renumbers terms that came before the space's nodes were found. */
int constraints_follow_space(Constraints *c, const Space *space);

/* `gaps` may be NULL. */
int constraints_set_gaps(Constraints *c, Comm *comm, const double *gaps);

#endif
