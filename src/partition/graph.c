#include "partition/graph.h"

int graph_edge_cut(const SpreadGraph *graph, const int32_t *part, int64_t *cut)
{
    int64_t ends = 0;
    for (int32_t v = 0; v < graph->halo.owned; v++)
        for (int64_t k = graph->start[v]; k < graph->start[v + 1]; k++)
            if (part[graph->neighbour[k]] != part[v])
                ends += edge_weight(graph, k);
    TRY(comm_reduce_integers(graph->comm, REDUCE_SUM, 1, &ends));
    *cut = ends / 2;
    return SAAMG_OK;
}

int arcs_deliver(Arcs *arcs, Comm *comm, const Layout *layout)
{
    SCOPED Pool scratch = {comm->env};
    Route route;
    int *owner;
    Arc *arrived;
    TRY(NEW(&scratch, owner, arcs->count));
    for (int64_t k = 0; k < arcs->count; k++)
        owner[k] = layout_owner(layout, arcs->arc[k].from);
    TRY(route_plan(&route, &scratch, comm, arcs->count, owner));
    TRY(NEW(arcs->pool, arrived, route.arrivals));
    TRY(route_send(&route, sizeof *arrived, arcs->arc, arrived));
    pool_free(arcs->pool, arcs->arc);
    *arcs = (Arcs){arcs->pool, route.arrivals, route.arrivals, arrived};
    return SAAMG_OK;
}
