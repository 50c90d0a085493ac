/* The multilevel method: contract the graph until it is small, split that one, and refine the
 * borders at each level on the way back. */
#include "partition/multilevel.h"

#include "partition/cluster.h"
#include "partition/coarsest.h"
#include "partition/contract.h"
#include "partition/kway.h"
#include "partition/refine.h"

#include <string.h>

/* A graph of this many vertices, or this many a part, is left to METIS. They are then light enough
 * for it to balance the parts. */
enum { SMALL_GRAPH = 3000, SMALL_PART = 200 };

/* A full cluster weighs this many average vertices. Smaller ones take more levels, and give no
 * better cut. */
enum { GROWTH = 16 };

/* A graph that would keep more than this share of its vertices is not contracted. */
#define STALLED 0.9

static int split(const SpreadGraph *graph, int64_t weight, int parts, int32_t *part)
{
    SCOPED Pool scratch = {graph->comm->env};
    int64_t vertices = graph->layout.total, small = MAX(SMALL_GRAPH, (int64_t)SMALL_PART * parts);
    if (vertices <= small)
        return coarsest_split(graph, parts, part);

    Clusters clusters;
    int64_t full = MIN(GROWTH * weight / vertices, 2 * weight / small);
    TRY(clusters_create(&clusters, &scratch, graph, (int32_t)MIN(full, MAX_CLUSTER)));
    if ((double)clusters.layout.total > STALLED * (double)vertices)
        return coarsest_split(graph, parts, part);

    SpreadGraph coarse;
    int32_t *image, *coarse_part;
    TRY(contract(&coarse, &image, &scratch, graph, &clusters));
    TRY(NEW(&scratch, coarse_part, halo_extent(&coarse.halo)));
    TRY(split(&coarse, weight, parts, coarse_part));
    for (int32_t v = 0; v < halo_extent(&graph->halo); v++)
        part[v] = coarse_part[image[v]];
    pool_release(&scratch);
    return refine_borders(graph, parts, part);
}

int graph_partition(const SpreadGraph *graph, int parts, int32_t *part)
{
    int64_t weight = 0;
    if (parts == 1) {
        memset(part, 0, (size_t)halo_extent(&graph->halo) * sizeof *part);
        return SAAMG_OK;
    }
    TRY(kway_require(graph->comm->env));
    for (int32_t v = 0; v < graph->halo.owned; v++)
        weight += vertex_weight(graph, v);
    TRY(comm_reduce_integers(graph->comm, REDUCE_SUM, 1, &weight));
    return split(graph, weight, parts, part);
}
