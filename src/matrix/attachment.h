/* How stiffly each unknown is attached to the others:
 *
 *     attached(i) = Σ aᵢⱼ² / aⱼⱼ + Σ |aᵢⱼ|,   over j ≠ i, the second sum within i's component.
 *
 * In a structure that is about aᵢᵢ, and a penalty support adds to aᵢᵢ alone. Their ratio depends
 * neither on the components' units nor on the row's length. The first sum sees a rigid body's
 * rotation, which has no neighbour of its own kind; the second, a soft node among stiff ones. */
#ifndef MATRIX_ATTACHMENT_H
#define MATRIX_ATTACHMENT_H

#include "matrix/supports.h"

/* A row that is attached by less than this share of its diagonal is a penalty support. Under a
 * softer spring it is part of the structure. */
#define PENALTY_SHARE 0.05

static inline bool is_penalty(double attached, double diagonal)
{
    return attached <= PENALTY_SHARE * diagonal;
}

typedef struct AttachmentQuery {
    const Matrix *a;
    const Supports *supports; /* what has been eliminated from `a`, or NULL */
    const bool *one_sided;    /* [owned dofs] of the matrix as given, or NULL */
    double enough;            /* a sum may stop once it exceeds this share of aᵢᵢ */
    bool skips_own_node;      /* so that an inclined support counts as one */
    bool by_products;         /* estimates the sums from products, instead of reading rows */
} AttachmentQuery;

/* Collective. Points *attached at the sums for the owned dofs. */
int attachment_measure(double **attached, Pool *pool, AttachmentQuery query);

#endif
