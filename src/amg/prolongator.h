/* The prolongator P = (I − ω D⁻¹ A) T, where D has a block for each node or line. */
#ifndef AMG_PROLONGATOR_H
#define AMG_PROLONGATOR_H

#include "amg/strength.h"
#include "amg/vertices.h"
#include "base/idmap.h"
#include "base/isa.h"

typedef struct Prolongator {
    /* A row for each of the fine matrix's nodes and then each of its ghosts, which only the
     * Galerkin product reads. The columns are the owned aggregates, then `visitor_id`. */
    Bsr extended;
    int64_t *visitor_id;
    Halo halo; /* the first of the visitors: those in the owned rows */
} Prolongator;

/* A prolongator on its way: prolongator_start finds its pattern, the host or a backend fills the
 * owned rows, and prolongator_finish fetches those of the ghosts. */
typedef struct ProlongatorDraft {
    const Graph *graph;
    const Layout *coarse;
    Prolongation terms;
    IdMap visitors;
    Route ghost_rows;
} ProlongatorDraft;

/* Collective. `tentative` has a block of `width` columns for each owned node. ω may be zero. The
 * pool of the graph's edges is released to make room for P's values. */
int prolongator_start(Prolongator *p, Pool *pool, ProlongatorDraft *draft, Pool *draft_pool,
                      const Graph *graph, Pool *edge_pool, const int64_t *aggregate_of,
                      const Layout *coarse, int width, const double *tentative, double omega);

/* Local. `inverse` has the blocks of D⁻¹. It is not read if there are lines, or ω is zero. */
int prolongator_smooth(const ProlongatorDraft *draft, const double *inverse, Isa isa);

/* Collective. */
int prolongator_finish(Prolongator *p, ProlongatorDraft *draft);

/* Collective. P as the interpolation from a quadratic mesh's vertices. */
int prolongator_of_vertices(Prolongator *p, Pool *pool, const Matrix *a, const Vertices *vertices);

/* Collective. The diagonal of Pᵀ diag(fine) P, in an array that has room for the halo's ghosts. */
int prolongator_coarsen_diagonal(const Prolongator *p, int32_t nodes, const double *fine,
                                 double *coarse);

#endif
