/* A solid's matrix as if it had no supports, from what they have left of it.
 *
 * However a support was given, the rows beside it no longer sum to zero over each component. What
 * is symmetric in that defect goes to the node's diagonal block. The rest is a flow along the
 * solid's surface, which the support's rim has cut; it is led across from rim to rim, by the least
 * change of the blocks between. So translations become free exactly, and what a rotation still
 * meets is in balance, and dies away from the support. All other rows stay as they are. */
#ifndef MATRIX_RELEASE_H
#define MATRIX_RELEASE_H

#include "matrix/matrix.h"

/* A stored block off the diagonal, with an end beside a support. */
typedef struct Link {
    int32_t row, column;
    int64_t block;
    double size, change[9];
} Link;

typedef struct Release {
    double *diagonal; /* [owned nodes] the new blocks; NULL if most rows are out of balance */
    int64_t count;
    Link *link;
} Release;

/* Collective, for blocks of 2 or 3. `mask` is that of the supports. The elements that they have cut
 * may be left unstable, so springs tie each node there to its neighbours, with `bracing` times the
 * stiffness that it lost. */
int release_supports(Release *release, Pool *pool, const Matrix *a, const uint32_t *mask,
                     double bracing);

#endif
