/* The pattern of a factor, which is the same for Cholesky, LDLᵀ and LU.
 *
 * A supernode is a run of steps whose columns share their rows, if need be by storing some zeros.
 * It is cut into panels of consecutive columns, and each panel is one dense array. */
#ifndef DIRECT_SUPERNODES_H
#define DIRECT_SUPERNODES_H

#include "direct/elimination.h"

/* In unknowns. The kernels keep a square of this side in the second cache. */
enum { WIDEST_PANEL = 192 };

/* All but `offset` counts steps. Its rows ascend, and begin with its own columns. */
typedef struct Panel {
    int32_t begin, width, height;
    int32_t parent; /* the next of its supernode, or the first of the one above, or -1 */
    int64_t rows;   /* where they start in the list */
    int64_t offset; /* among the factor's values */
} Panel;

/* An earlier panel whose rows from `top` up to `bottom` are columns of the one that it updates. */
typedef struct PanelUpdate {
    int32_t source, top, bottom;
} PanelUpdate;

typedef struct Supernodes {
    int32_t nodes;
    int block;
    int32_t *order, *step; /* step k eliminates node order[k]; each is the other's inverse */
    int32_t panels;        /* in postorder */
    Panel *panel;
    int32_t *panel_of;  /* [steps] */
    int32_t tallest;    /* the most steps down a panel */
    int64_t values;     /* in all panels */
    int64_t list_bytes; /* at most, in those below */

    /* NULL until supernodes_complete. */
    int32_t *row;
    int64_t *updates; /* [panels + 1] where those of each start, by ascending source */
    PanelUpdate *update;
    Bsr couplings; /* the numbers of those that lie in each panel */
} Supernodes;

/* In memory proportional to the steps, however large the factor. */
int supernodes_create(Supernodes *s, Pool *pool, const Elimination *e, int64_t couplings);

/* Makes the lists, from the couplings that were ordered. This rearranges each supernode's steps. */
int supernodes_complete(Supernodes *s, Pool *pool, int64_t count, const Coupling *coupling);

static inline const int32_t *panel_rows(const Supernodes *s, const Panel *panel)
{
    return s->row + panel->rows;
}

/* The unknown of the matrix that is k-th in the order. */
static inline int32_t unknown_at(const Supernodes *s, int32_t k)
{
    return s->order[k / s->block] * s->block + k % s->block;
}

#endif
