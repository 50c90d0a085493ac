/* How far the stiffnesses of the free unknowns lie apart.
 *
 * A penalty that ties unknowns together, or a stiff part in a soft one, makes their common motion
 * look stiffer to a preconditioner than it is, by up to the contrast. An iteration meets that
 * motion only once all else has converged so much further. */
#ifndef MATRIX_CONTRAST_H
#define MATRIX_CONTRAST_H

#include "matrix/system.h"

/* Above the first, a penalty's load can hide what rounding does to the rest. Above the second, that
 * may matter under any load, and a tie's common motion may look free. */
#define DOUBTFUL_CONTRAST 1e5
#define DIRE_CONTRAST 1e10

/* Collective. The largest over the least diagonal entry of one kind of unknown; or, where a scaling
 * has levelled those, what the entries beside them say that it was. */
int contrast_measure(double *contrast, const System *system);

/* Collective. Whether the stiffness jumps from a node to the next, as between materials, in more
 * than a rare place. It looks at a sample of the diagonal blocks. */
int contrast_find_jumps(bool *has_jumps, const System *system);

#endif
