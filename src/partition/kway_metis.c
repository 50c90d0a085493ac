#include "partition/kway.h"

#include "partition/isolation.h"

#include <metis.h>

enum { SEED = 1 };

/* The cut of a few parts varies by a tenth or more from try to try, and refinement cannot make up
 * for a border in the wrong place. That of many parts evens out. */
enum { FEW_PARTS = 16, TRIES_FOR_FEW = 3 };

int kway_require(Env *env)
{
    (void)env;
    return SAAMG_OK;
}

typedef struct Kway {
    idx_t vertices, parts, *start, *neighbour, *edge_weight, *vertex_weight;
    bool is_connected;
} Kway;

static int split(void *data, void *part)
{
    Kway *k = data;
    idx_t options[METIS_NOPTIONS], constraints = 1, cut;
    METIS_SetDefaultOptions(options);
    options[METIS_OPTION_SEED] = SEED;
    options[METIS_OPTION_NCUTS] = k->parts <= FEW_PARTS ? TRIES_FOR_FEW : 1;
    options[METIS_OPTION_MINCONN] = 1;
    options[METIS_OPTION_CONTIG] = k->is_connected; /* otherwise METIS prints and fails */
    return METIS_PartGraphKway(&k->vertices, &constraints, k->start, k->neighbour, k->vertex_weight,
                               NULL, k->edge_weight, &k->parts, NULL, NULL, options, &cut, part);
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

/* The width of idx_t is chosen when METIS is built. */
static int copy_as_idx(idx_t **copy, Pool *pool, int64_t count, const int32_t *array)
{
    TRY(NEW(pool, *copy, count));
    for (int64_t k = 0; k < count; k++)
        (*copy)[k] = array[k];
    return SAAMG_OK;
}

int kway_split(Env *env, const WholeGraph *graph, bool is_connected, int parts, int32_t *part)
{
    SCOPED Pool scratch = {env};
    const Bsr *pattern = &graph->pattern;
    Kway kway = {pattern->rows, parts, .is_connected = is_connected};
    idx_t *answer;
    TRY(NEW(&scratch, kway.start, pattern->rows + 1));
    for (int32_t v = 0; v <= pattern->rows; v++)
        kway.start[v] = (idx_t)pattern->start[v];
    TRY(copy_as_idx(&kway.neighbour, &scratch, bsr_blocks(pattern), pattern->column));
    TRY(copy_as_idx(&kway.edge_weight, &scratch, bsr_blocks(pattern), graph->edge_weight));
    TRY(copy_as_idx(&kway.vertex_weight, &scratch, pattern->rows, graph->vertex_weight));
    TRY(NEW(&scratch, answer, pattern->rows));
    TRY(run_kway(env, kway, answer));
    for (int32_t v = 0; v < pattern->rows; v++)
        part[v] = (int32_t)answer[v];
    return SAAMG_OK;
}
