/* What the ranks tell each other while a level is coarsened. It passes through the hosts, on either
 * backend. The functions are collective. */
#ifndef BACKEND_BORDER_H
#define BACKEND_BORDER_H

#include "backend/setup.h"

/* Copies the pattern of P's owned rows into one with room for the ghosts' rows and for all values.
 * The route of the ghosts' rows goes into `scratch`. */
int border_extend_pattern(Bsr *extended, Route *ghost_rows, const Halo *halo, Pool *pool,
                          Pool *scratch, const Bsr *own);

/* Fills the ghosts' rows of p->extended from the owned ones, and lists p->off_process in `pool`. */
int border_fetch_prolongator(Prolongator *p, Pool *pool, const Halo *halo, const Route *route,
                             const Layout *coarse);

/* The ghosts' rows of a's graph, ascending, where a node that this rank does not see is -1.
 * `shared` has the rows of the nodes a->halo.shared. */
int border_fetch_neighbours(Bsr *ghost_rows, Pool *pool, const Matrix *a, const Bsr *shared);

/* The nodes whose aggregates live elsewhere lend their blocks of the modes to those ranks. */
typedef struct Loan {
    Route route;
    int32_t *aggregate; /* [route.arrivals] among the owned ones */
    double *lent, *borrowed;
} Loan;

/* Plans the loan of a block of `area` to each of these aggregates, and makes room for them. */
int border_plan_loan(Loan *loan, Pool *pool, Comm *comm, const Layout *owners, int32_t count,
                     const int64_t *aggregate, int area);

#endif
