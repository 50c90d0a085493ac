#include "partition/split.h"

#include "partition/graph.h"

#include <string.h>

/* How many nodes an element shares with the last one that met it. */
typedef struct Tally {
    int32_t met_by, shared;
} Tally;

static int64_t corners_of(const Bsr *mesh, int32_t element)
{
    return mesh->start[element + 1] - mesh->start[element];
}

static int add_neighbours(PatternBuilder *dual, const Bsr *mesh, const Bsr *around, int common,
                          Tally *tally)
{
    int32_t e = dual->row;
    int64_t enough = MIN(common, corners_of(mesh, e) - 1);
    for (int64_t k = mesh->start[e]; k < mesh->start[e + 1]; k++) {
        int32_t node = mesh->column[k];
        for (int64_t at = around->start[node]; at < around->start[node + 1]; at++) {
            int32_t other = around->column[at];
            int32_t shared = 1 + (tally[other].met_by == e ? tally[other].shared : 0);
            tally[other] = (Tally){e, shared};
            if (other != e && (shared >= enough || shared >= corners_of(mesh, other) - 1))
                TRY(builder_add(dual, &other, 1));
        }
    }
    builder_end_row(dual);
    return graph_require_size(dual->pool->env, mesh->rows, dual->count);
}

/* `around` has the elements around each node. */
static int dual_graph(Bsr *dual, Pool *pool, const Bsr *mesh, const Bsr *around, int common)
{
    SCOPED Pool scratch = {pool->env};
    PatternBuilder builder;
    Tally *tally;
    TRY(NEW_ZEROED(&scratch, tally, mesh->rows));
    TRY(builder_start(&builder, dual, pool, mesh->rows, mesh->rows, bsr_blocks(mesh)));
    while (builder.row < mesh->rows)
        TRY(add_neighbours(&builder, mesh, around, common, tally));
    return builder_finish(&builder);
}

static int measure_imbalance(MeshSplit *split, Env *env)
{
    SCOPED Pool scratch = {env};
    int32_t *size, largest = 0;
    TRY(NEW_ZEROED(&scratch, size, split->parts));
    for (int32_t e = 0; e < split->elements; e++)
        size[split->element_part[e]]++;
    for (int p = 0; p < split->parts; p++)
        largest = MAX(largest, size[p]);
    split->quality.imbalance = largest ? (double)largest * split->parts / split->elements : 1;
    return SAAMG_OK;
}

static int assign_nodes(MeshSplit *split, Env *env, const Bsr *around)
{
    SCOPED Pool scratch = {env};
    int32_t *last_node; /* [parts] */
    TRY(NEW(&scratch, last_node, split->parts));
    memset(last_node, -1, (size_t)split->parts * sizeof *last_node);
    for (int32_t node = 0; node < split->nodes; node++) {
        int32_t lowest = 0, sharers = 0;
        for (int64_t k = around->start[node]; k < around->start[node + 1]; k++) {
            int32_t part = split->element_part[around->column[k]];
            lowest = sharers ? MIN(lowest, part) : part;
            sharers += last_node[part] != node;
            last_node[part] = node;
        }
        split->node_part[node] = lowest;
        split->quality.halo += MAX(sharers - 1, 0);
    }
    return SAAMG_OK;
}

static int split_elements_and_nodes(MeshSplit *split, Env *env, const Bsr *mesh, int common)
{
    SCOPED Pool scratch = {env};
    Bsr around, dual;
    TRY(pattern_transpose(&around, NULL, &scratch, mesh));
    TRY(dual_graph(&dual, &scratch, mesh, &around, common));
    TRY(graph_partition(env, &dual, split->parts, split->element_part));
    split->quality.edge_cut = graph_edge_cut(&dual, split->element_part);
    return assign_nodes(split, env, &around);
}

int split_create(MeshSplit *split, Pool *pool, const Bsr *mesh, int common, int parts)
{
    *split = (MeshSplit){.parts = parts, .elements = mesh->rows, .nodes = mesh->columns};
    TRY(NEW_ZEROED(pool, split->element_part, split->elements));
    TRY(NEW_ZEROED(pool, split->node_part, split->nodes));
    TRY(NEW(pool, split->number, split->nodes));
    if (parts > 1)
        TRY(split_elements_and_nodes(split, pool->env, mesh, common));
    TRY(measure_imbalance(split, pool->env));
    return places_by_part(pool->env, parts, split->nodes, split->node_part, split->number);
}

int places_by_part(Env *env, int parts, int32_t count, const int32_t *part, int32_t *place)
{
    SCOPED Pool scratch = {env};
    int64_t *start;
    TRY(NEW_ZEROED(&scratch, start, parts + 1));
    for (int32_t k = 0; k < count; k++)
        start[part[k] + 1]++;
    offsets_for_filling(start, parts);
    for (int32_t k = 0; k < count; k++)
        place[k] = (int32_t)start[part[k] + 1]++;
    return SAAMG_OK;
}
