/* Quadratic elements. Their first coarse level is the linear mesh on the same vertices, which
 * follows a smooth mode far better than aggregates of such well-connected nodes do. */
#ifndef AMG_P_COARSENING_H
#define AMG_P_COARSENING_H

#include "matrix/modes.h"

typedef struct PCoarsening {
    Layout layout;   /* each stays on its rank; the total is 0 if the mesh is not quadratic */
    int64_t *number; /* [extended nodes] the global vertex, or -1 */
    Bsr weights;     /* of each owned node on the extended nodes that are vertices */
} PCoarsening;

/* Collective. The weights reproduce every linear motion, also along curved edges, and are zero at
 * constrained unknowns. The layout goes into `layout_pool`. */
int p_coarsening_find(PCoarsening *vertices, Pool *pool, Pool *layout_pool, const System *system,
                      const Adjacency *rows);

/* Local. The modes at the vertices. */
int p_coarsening_pick_modes(Modes *coarse, Pool *pool, const PCoarsening *vertices,
                            const Modes *fine);

/* Local. The same lines among the vertices alone. */
int p_coarsening_restrict_lines(Bsr *coarse, Pool *pool, const Bsr *lines,
                                const PCoarsening *vertices);

#endif
