/* One rank's elements, in groups of one kind. */
#ifndef ELEMENT_MESH_H
#define ELEMENT_MESH_H

#include "comm/halo.h"

enum {
    GIVEN_MATRICES = SAAMG_BEAM + 1, /* the type of the caller's own elements */
    MAX_ORDER = 192                  /* unknowns of one element */
};

typedef struct Shape {
    int corners, dim, dofs; /* an element has the first `dofs` unknowns of each corner */
    int width;              /* numbers in a set: its properties, or its matrix */
} Shape;

static inline Shape shape_of(int type)
{
    return type == SAAMG_BEAM          ? (Shape){2, 3, 6, 10}
           : type == SAAMG_HEXAHEDRON  ? (Shape){8, 3, 3, 3}
           : type == SAAMG_TETRAHEDRON ? (Shape){4, 3, 3, 3}
                                       : (Shape){3, 2, 2, 4};
}

typedef struct Group {
    int type;
    Shape shape;
    int64_t count;
    bool is_shared; /* all elements have the one set */
    int32_t *node;  /* [count][corners] */
    double *set;
    double *factor; /* [count] for given matrices; otherwise NULL */
    int64_t node_capacity, set_capacity, factor_capacity;
} Group;

static inline const double *group_set(const Group *group, int64_t element)
{
    return group->set + (group->is_shared ? 0 : element * group->shape.width);
}

/* While elements are added, their nodes are the caller's. Once the mesh is in use they are local
 * indices in vectors that are extended by the halo, and the fields after `base` are set. */
typedef struct Mesh {
    Group *group;
    int64_t groups, capacity, elements;
    int rank, base; /* for messages */
    int dim, block;
    const Halo *halo;
    const struct Assembly *assembly; /* of the elements' rows into the matrix */
    double *xyz;                     /* [extended nodes][dim], if the matrix has coordinates */
} Mesh;

/* What the caller gives in one call. `factors` may be NULL. */
typedef struct Addition {
    int format, type;
    Shape shape;
    int64_t count, sets;
    const void *nodes;
    const double *values, *factors;
} Addition;

/* Local. Checks the elements and copies them; this rank has `nodes` nodes. */
int mesh_add(Mesh *mesh, Pool *pool, const Addition *addition, int32_t nodes);

/* Local. Whether the two have elements on the same nodes, in the same order. */
bool mesh_has_same_elements(const Mesh *mesh, const Mesh *other);

/* Collective over the threads. Copies into `pool` the elements of `whole` whose first node is in
 * this thread's range of `nodes`; the last thread also gets those on other ranks' nodes alone. */
int submesh_create(Mesh *part, Pool *pool, Comm *comm, const Layout *nodes, const Mesh *whole);

#endif
