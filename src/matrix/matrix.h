/* The canonical matrix: symmetric, in uniform blocks, its nodes dealt to the ranks in runs. */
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

typedef struct Matrix {
    Comm *comm;
    Layout layout; /* of the nodes */
    Halo halo;     /* the nodes of other ranks that its rows touch */
    Symmetric rows;
    const MatrixFree
        *matrix_free;  /* if not NULL, it is the operator, and the rows only precondition it */
    RowSource *source; /* if not NULL, only the diagonal blocks are stored */
} Matrix;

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
 * is extended, and its ghosts are filled here. Only stored blocks count. */
int matrix_multiply(const Matrix *a, Terms terms, double *x, double *y);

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
