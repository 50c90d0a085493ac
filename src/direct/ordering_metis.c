#include "direct/ordering.h"

#include "partition/isolation.h"

#include <metis.h>

enum { SEED = 1 };

typedef struct Dissection {
    idx_t nodes, *start, *neighbour, *step_of;
} Dissection;

static int dissect(void *data, void *node_at)
{
    Dissection *d = data;
    idx_t options[METIS_NOPTIONS];
    METIS_SetDefaultOptions(options);
    options[METIS_OPTION_SEED] = SEED;
    return METIS_NodeND(&d->nodes, d->start, d->neighbour, NULL, options, node_at, d->step_of);
}

int order_by_metis(int32_t *order, Env *env, const Bsr *graph)
{
    SCOPED Pool scratch = {env};
    int64_t links = bsr_blocks(graph);
    if (graph->rows == 0)
        return SAAMG_OK;
    if ((idx_t)links != links)
        return FAIL(env, SAAMG_ERROR_LIMIT,
                    "this METIS cannot count %lld blocks; use ordering=auto", (long long)links);

    idx_t nodes = graph->rows, *start, *neighbour, *node_at, *step_of;
    TRY(NEW(&scratch, start, nodes + 1));
    TRY(NEW(&scratch, neighbour, links));
    TRY(NEW(&scratch, node_at, nodes));
    TRY(NEW(&scratch, step_of, nodes));
    for (int32_t i = 0; i <= graph->rows; i++)
        start[i] = (idx_t)graph->start[i];
    for (int64_t k = 0; k < links; k++)
        neighbour[k] = graph->column[k];

    int status;
    TRY(isolation_run(env, dissect, &(Dissection){nodes, start, neighbour, step_of},
                      (size_t)nodes * sizeof *node_at, node_at, &status));
    if (status != METIS_OK)
        return FAIL(env,
                    status == METIS_ERROR_MEMORY ? SAAMG_ERROR_MEMORY : SAAMG_ERROR_UNAVAILABLE,
                    "METIS failed to order %d nodes, with status %d; use ordering=auto",
                    graph->rows, status);
    for (int32_t k = 0; k < graph->rows; k++)
        order[k] = (int32_t)node_at[k];
    return SAAMG_OK;
}
