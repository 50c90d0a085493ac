/* The check of the translations against K: moving all nodes alike should take no force. Rows beside
 * a deleted support, or with mass, miss that too, and are told apart by the way in which they do.
 */
#ifndef MATRIX_MISFIT_H
#define MATRIX_MISFIT_H

#include "matrix/structure.h"

typedef struct Misfit {
    float size;      /* of the force, over that which moves the node alone */
    bool is_still;   /* the others' motion gives it none, as with an element's internal unknowns */
    bool is_coupled; /* though each of them gives some, as they do not under a penalty support */
    bool is_wrong;   /* no spring to the ground explains it, as with rotated axes */
    /* A neighbour is held along some axes only; and there is a force along the others. */
    bool is_near_rollers, is_dragged;
    /* Of a shell's node, if it can turn about that with its neighbours at no cost; or else zeros.
     */
    float free_axis[3];
} Misfit;

/* Local. One for every `stride`-th owned node, from the first. */
enum { EVERY_NODE = 1, SOME_NODES = 31 };
int misfits_find(Misfit **misfits, Pool *pool, const Structure *s, int stride);

static inline int32_t misfits_count(const Structure *s, int stride)
{
    return (s->a->rows.nodes + stride - 1) / stride;
}

#endif
