/* Sums over the whole rows of the caller's matrix, before it has been imported. Being sums, they
 * come out the same from a triangle, and from rows of which several ranks have a part.
 *
 * The functions are collective. They take a reader on a numbering of one unknown a node, and the
 * halo of the unknowns that its entries touch. */
#ifndef IMPORT_ROW_SUMS_H
#define IMPORT_ROW_SUMS_H

#include "comm/subset.h"
#include "import/reader.h"

enum { MOST_COMPONENTS = 6 };

/* Gives each owned row a number that is the same for rows with the same columns. */
int rows_sign(double *signature, const Reader *reader, const Halo *halo);

/* Local. The same for neighbours that have most of their columns in common, as a node's rows do
 * when zeros were left out. It goes by the rows as they were given, so it joins none unless they
 * are this rank's own, and no more than a sample unless that looks like nodes. */
int rows_sign_loosely(double *signature, const Reader *reader);

/* What is known of an unknown. Those of one group are kin. */
typedef struct Label {
    int16_t component, group; /* the first is negative for none */
} Label;

/* The entries off the diagonal are summed by the component of their column. */
typedef struct RowSums {
    double diagonal, couplings; /* the latter in size, whatever their component */
    double sum[MOST_COMPONENTS], size[MOST_COMPONENTS];
    double kin[MOST_COMPONENTS]; /* the size, over the row's kin alone */
    double untold_kin;           /* the sum over those that have no component */
} RowSums;

/* For the owned rows of a subset. `label` is over all owned rows. */
int rows_sum(RowSums **sums, Pool *pool, const Reader *reader, const Halo *halo, const Subset *rows,
             const Label *label);

#endif
