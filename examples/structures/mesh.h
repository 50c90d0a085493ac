/* The three structures and their meshes, in metres and newtons. */
#ifndef MESH_H
#define MESH_H

#include <saamg.h>

typedef struct Mesh {
    int dim, corners;
    int64_t nodes, elements;
    int32_t *cell;             /* [elements][corners] */
    double *xyz, *load, *held; /* [nodes][dim]; held is 1 at a support, and otherwise 0 */
} Mesh;

typedef struct Structure {
    const char *name;
    saamg_element_type element;
    int dim, corners;
    double properties[4]; /* as the element takes them */
    int finest;           /* the largest `div` whose mesh 32 bits can index */

    /* Makes this rank's run of the nodes and some of the elements, whose corners are global. */
    void (*generate)(Mesh *mesh, int div);
} Structure;

extern const Structure beam, dam, lbeam;

/* Makes zeroed room in a mesh whose dim and corners are set. */
void mesh_allocate(Mesh *mesh, int64_t nodes, int64_t elements);
void mesh_free(Mesh *mesh);

/* One rank's part of a mesh. A load on a shared node is its owner's alone. */
typedef struct Share {
    Mesh mesh;
    int64_t owned; /* nodes, which come first */
    int32_t *id;   /* [nodes][dim] global, and running on from rank to rank */
    int64_t edge_cut, halo_nodes;
    double imbalance;
} Share;

/* Collective. Partitions what the ranks have generated. */
Share share_create(const Mesh *generated);
void share_free(Share *share);

#endif
