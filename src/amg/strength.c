#include "amg/strength.h"

#include "policy/multigrid.h"

static int find_hubs(Graph *graph, Pool *pool)
{
    const Matrix *a = graph->matrix;
    const int64_t *start = graph->rows->start;
    int64_t totals[2] = {0}; /* edges, and nodes that have any */
    for (int32_t i = 0; i < a->rows.nodes; i++) {
        totals[0] += start[i + 1] - start[i] - 1;
        totals[1] += start[i + 1] - start[i] > 1;
    }
    TRY(comm_reduce_integers(a->comm, REDUCE_SUM, 2, totals));
    int64_t most = choose_hub_degree(totals[0], totals[1]);
    TRY(NEW(pool, graph->is_hub, halo_extent(&a->halo)));
    for (int32_t i = 0; i < a->rows.nodes; i++)
        graph->is_hub[i] = start[i + 1] - start[i] > most;
    for (int32_t i = 0; graph->lines && i < a->rows.nodes; i++)
        for (int m = 0; m < line_size(graph->lines, i); m++)
            graph->is_hub[i] |= graph->is_hub[line_members(graph->lines, i)[m]];
    return halo_fill(&a->halo, sizeof *graph->is_hub, graph->is_hub);
}

static void cut_off_hubs(const Graph *graph)
{
    const Adjacency *rows = graph->rows;
    int32_t hubs = 0;
    for (int32_t i = 0; i < halo_extent(&graph->matrix->halo); i++)
        hubs += graph->is_hub[i];
    for (int32_t i = 0; hubs > 0 && i < rows->nodes; i++)
        for (int64_t e = rows->start[i]; e < rows->start[i + 1]; e++)
            if (rows->edge[e].node != i && graph->is_hub[rows->edge[e].node] | graph->is_hub[i])
                graph->strength[rows->edge[e].block] = TO_A_HUB;
}

int strength_graph(Graph *graph, Pool *pool, LevelMatrix *level, double threshold)
{
    *graph = (Graph){&level->a, &level->graph, level->lines.start ? &level->lines : NULL,
                     .threshold = (float)(threshold * threshold)};
    TRY(find_hubs(graph, pool));
    TRY(NEW(pool, graph->strength, level->a.rows.blocks));
    TRY(level->ops->strength(level, graph->strength));
    cut_off_hubs(graph);
    return SAAMG_OK;
}
