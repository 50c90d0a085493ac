/* Multilevel k-way partitioning (Karypis and Kumar 1998), by METIS. */
#include "partition/graph.h"

#include "partition/isolation.h"

#include <metis.h>

enum { SEED = 1 };

int metis_require(Env *env)
{
    (void)env;
    return SAAMG_OK;
}

typedef struct Kway {
    idx_t vertices, *start, *neighbour, parts;
    bool is_connected;
} Kway;

static int split(void *data, void *part)
{
    Kway *k = data;
    idx_t options[METIS_NOPTIONS], constraints = 1, cut;
    METIS_SetDefaultOptions(options);
    options[METIS_OPTION_SEED] = SEED;
    options[METIS_OPTION_MINCONN] = 1;
    options[METIS_OPTION_CONTIG] = k->is_connected; /* otherwise METIS prints and fails */
    return METIS_PartGraphKway(&k->vertices, &constraints, k->start, k->neighbour, NULL, NULL, NULL,
                               &k->parts, NULL, NULL, options, &cut, part);
}

static int run_kway(Env *env, Kway kway, idx_t *part)
{
    int outcome;
    TRY(isolation_run(env, split, &kway, (size_t)kway.vertices * sizeof *part, part, &outcome));
    if (outcome == METIS_ERROR_MEMORY)
        return FAIL(env, SAAMG_ERROR_MEMORY, "out of memory in METIS");
    if (outcome != METIS_OK)
        return FAIL(env, SAAMG_ERROR_INPUT, "METIS could not split the graph; its status is %d",
                    outcome);
    return SAAMG_OK;
}

/* The arrays are copied because the width of idx_t is chosen when METIS is built. */
int metis_partition(Env *env, const Bsr *graph, bool is_connected, int parts, int32_t *part)
{
    SCOPED Pool scratch = {env};
    idx_t *start, *neighbour, *answer;
    TRY(NEW(&scratch, start, graph->rows + 1));
    TRY(NEW(&scratch, neighbour, bsr_blocks(graph)));
    TRY(NEW(&scratch, answer, graph->rows));
    for (int32_t i = 0; i <= graph->rows; i++)
        start[i] = (idx_t)graph->start[i];
    for (int64_t k = 0; k < bsr_blocks(graph); k++)
        neighbour[k] = graph->column[k];
    TRY(run_kway(env, (Kway){graph->rows, start, neighbour, parts, is_connected}, answer));
    for (int32_t i = 0; i < graph->rows; i++)
        part[i] = (int32_t)answer[i];
    return SAAMG_OK;
}
