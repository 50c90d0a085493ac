/* Labelling each row with its component. A translation takes no force, so a row sums to zero over
 * the columns of its own component, and without its diagonal entry it does not. */
#ifndef IMPORT_COMPONENTS_H
#define IMPORT_COMPONENTS_H

#include "import/runs.h"

#include <math.h>

/* A row whose couplings are below this share of its diagonal is a support's. */
#define DETACHED 1e-3

static inline bool row_is_detached(const RowSums *row)
{
    return !(row->couplings > DETACHED * fabs(row->diagonal));
}

/* Local. As if all nodes were whole. */
void components_in_turn(const Runs *runs, int block);

/* Collective. Whether all but `excused` of this rank's labels are those, or untold. */
int components_are_in_turn(bool *are, const Runs *runs, int block, double excused);

/* Collective. By their places in whole runs, and by their sums elsewhere. */
int components_by_runs(const Runs *runs, int block);

#endif
