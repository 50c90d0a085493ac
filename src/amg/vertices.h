/* Quadratic elements. Their first coarse level is the linear mesh on the same vertices, which
 * follows a smooth motion far better than aggregates of such well-connected nodes do. */
#ifndef AMG_VERTICES_H
#define AMG_VERTICES_H

#include "matrix/modes.h"

typedef struct Vertices {
    Layout layout;   /* each stays on its rank; the total is 0 if the mesh is not quadratic */
    int64_t *number; /* [extended nodes] the global vertex, or -1 */
    Bsr weights;     /* of each owned node on the extended nodes that are vertices */
} Vertices;

/* Collective. The weights reproduce every linear motion, also along curved edges, and are zero at
 * held unknowns. The layout goes into `layout_pool`. */
int vertices_find(Vertices *vertices, Pool *pool, Pool *layout_pool, const System *system,
                  const Adjacency *rows);

/* Local. The modes at the vertices. */
int vertices_pick_modes(Modes *coarse, Pool *pool, const Vertices *vertices, const Modes *fine);

/* Local. The same lines among the vertices alone. */
int vertices_restrict_lines(Bsr *coarse, Pool *pool, const Bsr *lines, const Vertices *vertices);

#endif
