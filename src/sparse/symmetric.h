/* One rank's rows of a symmetric block matrix, in half the memory.
 *
 * All blocks share one numbering. Block i is the diagonal block of node i. The blocks from lower[i]
 * up to lower[i + 1] join it to earlier nodes of this rank, and stand for their transposes too.
 * Those from remote[i] up to remote[i + 1] join it to ghosts, whose columns follow the nodes'.
 * Columns ascend within each run. */
#ifndef SPARSE_SYMMETRIC_H
#define SPARSE_SYMMETRIC_H

#include "sparse/bsr.h"

typedef struct Symmetric {
    int32_t nodes;
    int block;
    int64_t blocks;  /* the length of `column`, which may have unused ranges */
    int64_t *lower;  /* [nodes + 1] */
    int64_t *remote; /* [nodes + 1], or NULL where there are no ghosts */
    int32_t *column;
    double *value;
} Symmetric;

static inline double *symmetric_block(const Symmetric *a, int64_t k)
{
    return a->value + k * a->block * a->block;
}

/* The length of `value`. */
static inline int64_t symmetric_entries(const Symmetric *a)
{
    return a->blocks * a->block * a->block;
}

/* Blocks in the full rows. */
static inline int64_t symmetric_full_blocks(const Symmetric *a)
{
    return a->nodes + 2 * (a->lower[a->nodes] - a->lower[0]) +
           (a->remote ? a->remote[a->nodes] - a->remote[0] : 0);
}

/* The full rows, as references to the stored blocks, in ascending order of column. */
typedef struct Edge {
    int32_t node, block;
} Edge;

typedef struct Adjacency {
    int32_t nodes;
    int64_t *start; /* [nodes + 1] */
    Edge *edge;
} Adjacency;

// NOLINTBEGIN(bugprone-macro-parentheses): it declares `e`
#define FOR_EDGES(e, rows, i)                                                                      \
    for (const Edge *e = (rows)->edge + (rows)->start[i];                                          \
         e < (rows)->edge + (rows)->start[(i) + 1]; e++)
// NOLINTEND(bugprone-macro-parentheses)

/* Whether the stored block is the transpose of that in row i. */
static inline bool edge_is_mirror(const Symmetric *a, int32_t i, Edge edge)
{
    return edge.node > i && edge.node < a->nodes;
}

int adjacency_create(Adjacency *rows, Pool *pool, const Symmetric *a);

#endif
