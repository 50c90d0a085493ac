/* The map between the caller's unknowns and the canonical nodes.
 *
 * An id is the caller's global name for an unknown. A dof is the canonical one, node * block +
 * component. A local index is a dof's index in this rank's extended vectors. */
#ifndef SPACE_NUMBERING_H
#define SPACE_NUMBERING_H

#include "comm/halo.h"

/* The node and the component of an unknown of no node, such as a Lagrange multiplier. It is the
 * first component of a canonical node of its own, whose others are padding. */
enum { NO_NODE = -1 };

/* What the caller has said of its unknowns, counted from 0. Each array may be NULL. */
typedef struct Unknowns {
    int32_t count;
    int block;
    int64_t *id, *node, *component;
} Unknowns;

typedef struct Numbering {
    Comm *comm;
    const Unknowns *given;
    int base;       /* of the ids in its messages */
    int block;      /* 3 instead of 6 if rotations have become nodes of their own */
    Layout callers; /* the caller's unknowns, whose positions are their ids unless it gave some */
    Layout nodes;
    Halo halo;     /* nodes of this rank's unknowns that others own, ascending */
    int64_t *name; /* [owned dofs] the id, or -1 for padding */

    /* NULL where the caller's numbering is already the canonical one. */
    int32_t *local;   /* [given->count] */
    bool *is_primary; /* [given->count] the one copy of a shared unknown that carries forces */
    /* [owned nodes] twice the caller's node, plus 1 for a node of rotations. For an unknown of no
     * node, -1 - id stands in for the caller's node. */
    int64_t *node_key;
} Numbering;

/* Collective. `given` must outlive the numbering. */
int numbering_create(Numbering *numbering, Pool *pool, Comm *comm, const Unknowns *given, int base);

static inline int64_t numbering_dofs(const Numbering *numbering)
{
    return numbering->nodes.count * numbering->block;
}

/* Whether an owned node is that of an unknown of no node. */
static inline bool numbering_is_nodeless(const Numbering *numbering, int64_t node)
{
    return numbering->node_key && numbering->node_key[node] < 0;
}

/* The caller's component of an owned dof, or 0 if it has none. */
static inline int numbering_component(const Numbering *numbering, int64_t dof)
{
    int b = numbering->block;
    return (int)((numbering->node_key ? numbering->node_key[dof / b] % 2 * b : 0) + dof % b);
}

static inline int64_t numbering_id(const Numbering *numbering, int32_t unknown)
{
    const int64_t *id = numbering->given->id;
    return id ? id[unknown] : numbering->callers.first + unknown;
}

static inline int32_t numbering_local(const Numbering *numbering, int32_t unknown)
{
    return numbering->local ? numbering->local[unknown] : unknown;
}

static inline bool numbering_is_primary(const Numbering *numbering, int32_t unknown)
{
    return !numbering->is_primary || numbering->is_primary[unknown];
}

/* Collective. Replaces ids with their dofs, or with -1 if no rank has the id. */
int numbering_resolve(const Numbering *numbering, int64_t count, int64_t *ids);

/* The copies of a shared unknown add up to a force, and each repeats a displacement. */
typedef enum Quantity { FORCE, DISPLACEMENT } Quantity;

/* Collective. Move a vector between the caller's layout and the owned dofs. */
int numbering_gather(const Numbering *numbering, Quantity quantity, const double *callers,
                     double *owned);
int numbering_scatter(const Numbering *numbering, Quantity quantity, const double *owned,
                      double *callers);

#endif
