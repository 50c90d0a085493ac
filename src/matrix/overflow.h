/* Finite entries may sum to an infinite one: as duplicates, over elements, or over ranks. */
#ifndef MATRIX_OVERFLOW_H
#define MATRIX_OVERFLOW_H

#include "matrix/matrix.h"

/* Collective, in the call that summed `a`. Refuses an entry that is not finite, and names it by the
 * ids of the owned dofs in `name`. The entries are read only if the processor has flagged an
 * overflow during the call, so a sound matrix costs nothing. */
int overflow_refuse(const Matrix *a, const int64_t *name, int base);

/* Local, for a matrix whose sums are not formed yet. Sets that flag unless terms of at most `bound`
 * from each rank are safe. */
void overflow_foresee(double bound, const Comm *comm);

#endif
