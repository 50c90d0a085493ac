/* What the matrices of one model have in common: the numbering of its unknowns, its coordinates,
 * its near null space and the values that are prescribed. Nothing here depends on a matrix's
 * entries.
 *
 * The functions are collective, and one that fails leaves the space as it was. */
#ifndef SPACE_SPACE_H
#define SPACE_SPACE_H

#include "space/format.h"
#include "space/numbering.h"

typedef struct Space {
    Comm *comm;
    int base; /* of the ids in messages */
    Unknowns unknowns;
    bool is_numbered, has_matrix;
    bool has_found_nodes; /* so that the caller knows nothing of them; see regroup.h */
    Numbering numbering;

    int dim, mode_count;
    double *coordinates; /* [owned nodes][dim]; the centroid for an unknown of no node */
    bool are_recovered;  /* from a matrix, so that they are slightly distorted */
    double *modes;       /* [mode_count][owned dofs] the caller's near null space */
    double *prescribed;  /* [owned dofs] NaN where free; NULL if the caller never prescribed */

    int64_t version; /* rises when one of those changes */

    /* Only a subspace has these; see subspace.h. */
    const struct Space *parent;
    int32_t first_node, first_unknown;     /* of its ranges of the parent's */
    const struct Permutation *permutation; /* NULL if its nodes are that range */

    Pool pool, numbering_pool;
} Space;

void space_init(Space *space, Comm *comm, int32_t unknowns, int block);
void space_release(Space *space);

/* Local. Frees one of the space's arrays for a new one, and takes over the pool `from` with it. */
#define SPACE_REPLACE(space, field, from, array)                                                   \
    (pool_free(&(space)->pool, (space)->field), pool_absorb(&(space)->pool, from),                 \
     (space)->field = (array), (space)->version++)

int space_set_ids(Space *space, int format, const void *ids);
int space_set_dofs(Space *space, int format, const void *nodes, const void *components);

/* Settles the numbering, if that has not been done. */
int space_number(Space *space);

int space_set_coordinates(Space *space, int dim, const double *xyz);
int space_set_node_coordinates(Space *space, int format, int dim, int64_t count, const void *nodes,
                               const double *xyz);
int space_set_modes(Space *space, int count, const double *vectors);

/* Turns the caller's list into an array like `prescribed`. */
int space_read_prescribed(Space *space, int format, int64_t count, const void *unknowns,
                          const double *values, Pool *pool, double **read);

/* Local. Refuses a number that is not finite in the caller's vector, which `what` names. */
int space_require_finite(const Space *space, const char *what, const double *callers);

/* numbering_gather, after that. */
int space_gather(const Space *space, Quantity quantity, const char *what, const double *callers,
                 double *owned);

/* Local. The caller's number for an owned dof. */
static inline long long space_row_name(const Space *space, int64_t dof)
{
    return as_given(space->numbering.name[dof], space->base);
}

/* Local. The caller's number for the node of an owned dof, or for its row if it has no node. */
long long space_node_name(const Space *space, int32_t dof);

/* How many of a node's components come before its rotations. */
static inline int space_translations(const Space *space)
{
    int block = space->unknowns.block;
    return block == 6 ? 3 : block == 3 && space->dim == 2 ? 2 : block;
}

#endif
