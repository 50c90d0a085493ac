/* The canonical matrix: in uniform blocks, its nodes dealt to the ranks in runs. It is symmetric
 * but for `skew`. */
#ifndef MATRIX_MATRIX_H
#define MATRIX_MATRIX_H

#include "comm/halo.h"
#include "sparse/symmetric.h"

/* A product that does not go by stored entries: a mesh's, or the caller's own. */
typedef struct MatrixFree {
    /* Collective. y = K x over the owned dofs, with no support eliminated. */
    int (*apply)(const struct MatrixFree *, const double *x, double *y);
    const struct Mesh *mesh; /* if backends can do it themselves */
} MatrixFree;

/* Gives the blocks off the diagonal on demand; window.h is the way to read them. */
typedef struct RowSource {
    /* Adds those of some rows to two arrays that start with the first row's, with no support
     * eliminated.
     */
    void (*add_rows)(const struct RowSource *, const Symmetric *pattern, int32_t first, int32_t end,
                     double *lower, double *remote);
    const uint32_t
        *constrained; /* [extended nodes] a bit for each such unknown; NULL until known */
} RowSource;

/* The rows of a stored matrix that a device has assembled, and the host computes only if it reads
 * them. The diagonal blocks, the remote ones and the rows at the supports are always there. */
typedef struct Deferred {
    /* Fills the owned rows that are marked, or all if `rows` is NULL, unless it has before. */
    void (*fetch)(struct Deferred *, const bool *rows);
} Deferred;

typedef struct Matrix {
    Comm *comm;
    Layout layout; /* of the nodes */
    Halo halo;     /* the nodes of other ranks that its rows touch */
    Symmetric rows;
    const MatrixFree
        *matrix_free;   /* if not NULL, it is the operator, and the rows only precondition it */
    RowSource *source;  /* if not NULL, only the diagonal blocks are stored */
    Deferred *deferred; /* NULL, or not, on all ranks; its elements are all built-in */
    struct Replica *replica; /* or NULL */
    Bsr skew;                /* see skew.h */
} Matrix;

/* Local. Comes before the host reads the lower blocks of rows.value. */
static inline void matrix_fetch(const Matrix *a)
{
    if (a->deferred)
        a->deferred->fetch(a->deferred, NULL);
}

/* Local. That, where a set-up has no use for the replica, which is freed. */
void matrix_use_on_host(const Matrix *a);

/* A block on its way to another rank, by its global nodes. */
typedef struct NodePair {
    int64_t row, column;
} NodePair;

typedef enum Terms {
    WHOLE,        /* A x */
    ABSOLUTE,     /* |A| |x| */
    BETWEEN_NODES /* A x without the diagonal blocks */
} Terms;

/* Collective. A product on the host, for checks and reports; the solve's own are the backends'. x
 * is extended, and its ghosts are filled here. Only the symmetric part's stored blocks count, and
 * of those only the ones at an extended node that is `near`, unless that is NULL. */
int matrix_multiply(const Matrix *a, Terms terms, const bool *near, double *x, double *y);

/* How many this rank owns. */
static inline int64_t matrix_dofs(const Matrix *a)
{
    return (int64_t)a->rows.nodes * a->rows.block;
}

static inline double matrix_diagonal(const Matrix *a, int64_t dof)
{
    return a->rows.value[dof * a->rows.block + dof % a->rows.block];
}

#endif
