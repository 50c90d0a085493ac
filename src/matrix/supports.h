/* Unknowns that are constrained: prescribed by the caller, or fixed by a unit, penalty or empty
 * row.
 *
 * They are eliminated from the canonical matrix, which keeps a 1 on their diagonal. The entries
 * that were eliminated move their displacements into the load, and give the reactions. Where the
 * matrix has a matrix-free operator, that does both instead. */
#ifndef MATRIX_SUPPORTS_H
#define MATRIX_SUPPORTS_H

#include "matrix/matrix.h"
#include "space/space.h"

/* Flags of an unknown; it is free if it has none. */
enum {
    DIRICHLET_ROW = 1,  /* its row says u = f / diagonal, or u = 0 if it is empty */
    PRESCRIBED_ROW = 2, /* saamg_matrix_prescribe */
    ONE_SIDED = 4,      /* its row is a unit row, and its column may have been left in place */
    HAS_COLUMN = 8      /* and indeed it was */
};

typedef struct Eliminated {
    int32_t row, column; /* dofs of the extended vector */
    int64_t at;          /* in the matrix's values */
    double value;
} Eliminated;

typedef struct Supports {
    uint8_t *constrained; /* [owned dofs] */
    uint32_t *mask;       /* [extended nodes] a bit for each constrained unknown */
    bool *is_touched;     /* [owned nodes] its stored blocks have a constrained row or column */
    int64_t count;
    Eliminated *eliminated;
} Supports;

/* What is known of a matrix's rows beside their values. The arrays are over the owned dofs, or
 * NULL.
 */
typedef struct RowFacts {
    saamg_kind kind;
    const bool *one_sided; /* it has no entry off the diagonal, whatever its column has */
    const bool *is_tied;   /* a long row of the constraints couples it */
} RowFacts;

/* Collective. Sets DIRICHLET_ROW and ONE_SIDED from the matrix as given, and checks its diagonal.
 * Without `has_rows` only a zero diagonal holds an unknown. Messages call the owned dofs by `name`.
 */
int supports_find(const Matrix *a, bool has_rows, RowFacts facts, const int64_t *name, int base,
                  uint8_t *constrained);

/* Collective. Refuses a matrix-free operator that differs from the entries in a row that they hold.
 */
int supports_check_operator(const Supports *supports, const Matrix *a, const Space *space);

/* Collective. Lists what to eliminate for supports->constrained, from the matrix as given. */
int supports_plan(Supports *supports, Pool *pool, const Matrix *a);

void supports_eliminate(const Supports *supports, const Matrix *a);
void supports_restore(const Supports *supports, const Matrix *a);

/* Collective. Sets u, which is extended, to the displacements of the constrained unknowns and zero
 * elsewhere, and turns f into the load on the free ones. */
int supports_reduce_load(const Supports *supports, const Matrix *a, const Space *space, double *f,
                         double *u);

/* Collective. Whether any row is constrained although it has couplings, as a penalty's is. */
int supports_have_guesses(const Supports *supports, const Matrix *a, bool *have);

/* Collective. Moves those rows' entries of u, which is extended and has all displacements, until
 * the rows are satisfied. `uncoupled` is the u of supports_reduce_load. Sets f to what that adds to
 * the load on the free unknowns. */
int supports_relax(const Supports *supports, const Matrix *a, const double *uncoupled, double *u,
                   double *f);

/* Local. A copy of the diagonal blocks as they were given. */
int supports_given_diagonal(const double **blocks, Pool *pool, const Supports *supports,
                            const Matrix *a);

/* Collective. y = K x with the caller's K; x is extended. If `near` is not NULL it marks extended
 * nodes, and y is right only at those, or else if x is zero at all others. */
int supports_multiply(const Supports *supports, const Matrix *a, const bool *near, double *x,
                      double *y);

/* Copies the constrained unknowns' entries, or zeroes them if `from` is NULL. */
void supports_copy(const Supports *supports, const double *from, double *to);

/* z = r / diagonal at the constrained unknowns. */
void supports_divide(const Supports *supports, const double *r, double *z);

#endif
