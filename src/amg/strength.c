#include "amg/strength.h"

#include "base/isa.h"
#include "matrix/window.h"

/* A hub has more neighbours than both of these: a count, and a multiple of the mean. */
enum { HUB_DEGREE = 100, HUB_FACTOR = 10 };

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
    int64_t most = MAX(HUB_DEGREE, HUB_FACTOR * totals[0] / MAX(totals[1], 1));
    TRY(NEW(pool, graph->is_hub, halo_extent(&a->halo)));
    for (int32_t i = 0; i < a->rows.nodes; i++)
        graph->is_hub[i] = start[i + 1] - start[i] > most;
    for (int32_t i = 0; graph->lines && i < a->rows.nodes; i++)
        for (int m = 0; m < line_size(graph->lines, i); m++)
            graph->is_hub[i] |= graph->is_hub[line_members(graph->lines, i)[m]];
    return halo_fill(&a->halo, sizeof *graph->is_hub, graph->is_hub);
}

KERNEL void measure_blocks(int b, Graph *graph, const Window *w, const Run *run,
                           const double *scale)
{
    const Symmetric *a = &graph->matrix->rows;
    for (int32_t i = w->first; i < w->end; i++) {
        graph->strength[i] = 0;
        for (int64_t k = run->start[i]; k < run->start[i + 1]; k++) {
            int32_t j = a->column[k];
            const double *block = run_block(run, b * b, k);
            double sum = 0;
            __builtin_prefetch(block + 256);
            UNROLLED_FOR (int p = 0; p < b; p++) {
                double row = 0;
                UNROLLED_FOR (int q = 0; q < b; q++) {
                    double entry = block[p * b + q] * scale[(int64_t)j * b + q];
                    row += entry * entry;
                }
                sum += row * scale[(int64_t)i * b + p] * scale[(int64_t)i * b + p];
            }
            graph->strength[k] = graph->is_hub[i] | graph->is_hub[j] ? TO_A_HUB : (float)sum;
        }
    }
}

static int fetch_strengths(Graph *graph, const Diagonals *diagonals)
{
    const Adjacency *rows = graph->rows;
    Backend *backend = diagonals->backend;
    int32_t hubs = 0;
    TRY(backend->setup->strength(backend, diagonals->resident, graph->strength));
    for (int32_t i = 0; i < halo_extent(&graph->matrix->halo); i++)
        hubs += graph->is_hub[i];
    for (int32_t i = 0; hubs > 0 && i < rows->nodes; i++)
        for (int64_t e = rows->start[i]; e < rows->start[i + 1]; e++)
            if (rows->edge[e].node != i && graph->is_hub[rows->edge[e].node] | graph->is_hub[i])
                graph->strength[rows->edge[e].block] = TO_A_HUB;
    return SAAMG_OK;
}

int strength_graph(Graph *graph, Pool *pool, const Matrix *a, const Adjacency *rows,
                   const Bsr *lines, const Diagonals *diagonals, double threshold)
{
    *graph = (Graph){a, rows, lines, .threshold = (float)(threshold * threshold)};
    TRY(find_hubs(graph, pool));
    TRY(NEW(pool, graph->strength, a->rows.blocks));
    if (diagonals->resident)
        return fetch_strengths(graph, diagonals);
    SCOPED Pool scratch = {pool->env};
    Window w;
    TRY(window_open(&w, &scratch, a));
    while (window_next(&w))
        for (int k = 0; k < 2; k++)
            WITH_SIZE(a->rows.block, measure_blocks, graph, &w, k ? &w.remote : &w.lower,
                      diagonals->scale);
    return SAAMG_OK;
}
