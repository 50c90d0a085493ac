/* A mesh's contribution to the rows of a block matrix. */
#ifndef ELEMENT_ROWS_H
#define ELEMENT_ROWS_H

#include "element/mesh.h"
#include "sparse/symmetric.h"

/* The elements of all groups, numbered in their order. */
typedef struct Incidence {
    Bsr corners;  /* of each element */
    Bsr elements; /* at each extended node, ascending, and once for each corner that lies there */
} Incidence;

int mesh_incidence(Incidence *incidence, Pool *pool, const Mesh *mesh);

/* The lower triangle of the pattern, over the extended nodes. */
int mesh_pattern(Bsr *pattern, Pool *pool, const Incidence *incidence);

/* Where sums go: the lower blocks of the rows from `first` up to `end`, which start at `lower`, and
 * the diagonal blocks of all nodes unless `diagonal` is NULL. */
typedef struct ElementSums {
    int32_t first, end;
    double *lower, *diagonal;
    const bool *is_wanted; /* [extended nodes] if not NULL, the other rows are left out */
} ElementSums;

/* Adds every element that has a part in those. `part` has the pattern. */
void mesh_add_to_rows(const Mesh *mesh, const Symmetric *part, ElementSums sums);

#endif
