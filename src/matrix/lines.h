/* Lines of anisotropically coupled nodes, such as those through a thin wall. A line is relaxed as
 * one block, joins an aggregate whole, and takes the diagonal block's place in the smoothing of P.
 */
#ifndef MATRIX_LINES_H
#define MATRIX_LINES_H

#include "matrix/structure.h"

enum { MAX_LINE = 32 };

/* An edge is short below this share of a node's longest. */
#define SHORT_EDGE 0.25f

/* A node with more neighbours is a rigid body's or the like, and its edges are no element's. */
enum { MOST_EDGES = 150 };

/* A node is thin if moving along with its short edges leaves less than this share of its stiffness.
 * A hexahedron that is a times wider than thick leaves 3 / (a² + 2). */
#define LEFT_OVER 0.125

/* Fewer thin nodes than this share are slivers, which cost CG only a few iterations. */
#define FEW_THIN 0.005

/* Collective. Whether the ranks' counts add up to no more than that. */
int anisotropy_is_rare(const Matrix *a, int64_t count, bool *is_rare);

/* Collective. Flags the anisotropic couplings among the stored blocks: the edge is far shorter than
 * the longest at both ends, and at one end such edges hold nearly all of the stiffness. Both ranks
 * of a remote edge agree. *is_anisotropic is NULL, on all ranks, if there are no coordinates or
 * hardly any such edges. */
int anisotropy_find(bool **is_anisotropic, Pool *pool, const Structure *mesh);

/* Collective. The pattern of a block diagonal matrix: row i has the nodes of i's line, ascending,
 * and these are all on one rank. Its `start` is NULL, on all ranks, if the model is bulky. */
int lines_find(Bsr *lines, Pool *pool, const Structure *mesh);

/* Local. Gives such a pattern values from `pool`: the inverse of each line's part of the matrix.
 */
int lines_invert(Bsr *lines, Pool *pool, const Matrix *a, const double *diagonal);

/* The lines as they run across the ranks. A line's anchor is its first node. */
typedef struct LineSpans {
    Halo halo;       /* the anchors of this rank's nodes that other ranks own */
    int32_t *anchor; /* [nodes] in its extended arrays */
    double *centre;  /* [nodes][dim] of each node's line */

    /* The same on all ranks: whether a line is on several, and the most nodes that any would gain,
     * over the mean, if each line went to the owner of its anchor. */
    bool are_cut;
    double surplus;
} LineSpans;

/* Collective. Leaves `spans` zeroed if the model is bulky. */
int lines_find_spans(LineSpans *spans, Pool *pool, const System *system);

static inline int line_size(const Bsr *lines, int32_t i)
{
    return (int)(lines->start[i + 1] - lines->start[i]);
}

static inline const int32_t *line_members(const Bsr *lines, int32_t i)
{
    return lines->column + lines->start[i];
}

/* The line's first node, which stands for it. */
static inline int32_t line_leader(const Bsr *lines, int32_t i)
{
    return *line_members(lines, i);
}

#endif
