#include "partition/split.h"

#include "partition/dual.h"
#include "partition/kway.h"
#include "partition/multilevel.h"

#include <string.h>

/* Elements are dealt out anew first if a rank has more than this many times the mean, or if fewer
 * than this share of them touch the one before. */
#define MOST_LOAD 1.5
#define FEWEST_TOUCHING 0.25

enum { SAMPLES = 1000 }; /* a rank */

/* ---- Elements ---- */

static int split_dual(MeshSplit *split, Comm *comm, const Piece *piece, const Layout *homes,
                      int common, int32_t *element_part)
{
    SCOPED Pool scratch = {comm->env};
    SpreadGraph dual;
    int32_t *part;
    TRY(dual_create(&dual, &scratch, comm, piece, homes, common));
    TRY(NEW(&scratch, part, halo_extent(&dual.halo)));
    TRY(graph_partition(&dual, split->parts, part));
    memcpy(element_part, part, (size_t)piece->rows.rows * sizeof *part);
    return graph_edge_cut(&dual, part, &split->quality.edge_cut);
}

static bool touches_previous(const Bsr *elements, int32_t e)
{
    for (int64_t i = elements->start[e - 1]; i < elements->start[e]; i++)
        for (int64_t j = elements->start[e]; j < elements->start[e + 1]; j++)
            if (elements->column[i] == elements->column[j])
                return true;
    return false;
}

static int find_if_scattered(const GivenMesh *given, bool *is_scattered)
{
    const Bsr *elements = &given->piece.rows;
    int32_t stride = elements->rows / SAMPLES + 1;
    double surplus = 0;
    for (int64_t e = 1; e < elements->rows; e += stride)
        surplus += stride * (touches_previous(elements, (int32_t)e) - FEWEST_TOUCHING);
    TRY(comm_reduce(given->comm, REDUCE_SUM, 1, &surplus));
    *is_scattered = surplus < 0;
    return SAAMG_OK;
}

static bool is_uneven(const Layout *layout)
{
    int64_t most = 0;
    for (int rank = 0; rank < layout->ranks; rank++)
        most = MAX(most, layout->start[rank + 1] - layout->start[rank]);
    return (double)most * layout->ranks > MOST_LOAD * (double)layout->total;
}

/* The work is least if every rank has its share of the elements, and neighbours lie close together.
 * Scattered elements are sorted by their first nodes, whose order can hardly be worse. */
static int plan_deal(Move *move, Pool *pool, const GivenMesh *given, const Layout *homes,
                     bool is_scattered)
{
    SCOPED Pool scratch = {pool->env};
    const Bsr *elements = &given->piece.rows;
    Layout runs;
    int64_t *key;
    TRY(layout_even(&runs, &scratch, given->comm, given->element_layout.total));
    TRY(NEW(&scratch, key, elements->rows));
    for (int32_t e = 0; e < elements->rows; e++)
        key[e] = is_scattered ? given->piece.number[elements->column[elements->start[e]]]
                              : given->element_layout.first + e;
    return move_by_keys(move, pool, given->comm, is_scattered ? homes : &runs, elements->rows, key);
}

static int split_elements(MeshSplit *split, const GivenMesh *given, int common)
{
    Comm *comm = given->comm;
    SCOPED Pool scratch = {comm->env};
    Layout homes;
    bool is_scattered;
    TRY(kway_require(comm->env));
    TRY(layout_even(&homes, &scratch, comm, given->node_layout.total));
    TRY(find_if_scattered(given, &is_scattered));
    if (!is_scattered && !is_uneven(&given->element_layout))
        return split_dual(split, comm, &given->piece, &homes, common, split->element_part);

    Move move;
    Piece dealt;
    int32_t *part;
    TRY(plan_deal(&move, &scratch, given, &homes, is_scattered));
    TRY(piece_move(&dealt, &scratch, &move, &given->piece, &homes));
    TRY(NEW(&scratch, part, dealt.rows.rows));
    TRY(split_dual(split, comm, &dealt, &homes, common, part));
    return move_back(&move, sizeof *part, part, split->element_part);
}

static int measure_imbalance(MeshSplit *split, const GivenMesh *given)
{
    SCOPED Pool scratch = {given->comm->env};
    int64_t *size, largest = 0, total = given->element_layout.total;
    TRY(NEW_ZEROED(&scratch, size, split->parts));
    for (int32_t e = 0; e < given->piece.rows.rows; e++)
        size[split->element_part[e]]++;
    TRY(comm_reduce_integers(given->comm, REDUCE_SUM, split->parts, size));
    for (int p = 0; p < split->parts; p++)
        largest = MAX(largest, size[p]);
    split->quality.imbalance = total ? (double)largest * split->parts / (double)total : 1;
    return SAAMG_OK;
}

/* ---- Nodes ---- */

static int assign_nodes(MeshSplit *split, Pool *pool, const GivenMesh *given)
{
    SCOPED Pool scratch = {pool->env};
    const Bsr *mesh = &given->piece.rows;
    const Halo *halo = &given->halo;
    int32_t *lowest, *arrived;
    TRY(NEW(pool, lowest, mesh->columns));
    TRY(NEW(&scratch, arrived, halo->route.arrivals));
    for (int32_t node = 0; node < mesh->columns; node++)
        lowest[node] = split->parts;
    for (int32_t e = 0; e < mesh->rows; e++)
        for (int64_t k = mesh->start[e]; k < mesh->start[e + 1]; k++)
            lowest[mesh->column[k]] = MIN(lowest[mesh->column[k]], split->element_part[e]);
    TRY(route_send(&halo->route, sizeof *lowest, lowest + halo->owned, arrived));
    for (int64_t k = 0; k < halo->route.arrivals; k++)
        lowest[halo->shared[k]] = MIN(lowest[halo->shared[k]], arrived[k]);
    for (int32_t node = 0; node < halo->owned; node++)
        lowest[node] = lowest[node] < split->parts ? lowest[node] : 0;
    split->node_part = lowest;
    return halo_fill(halo, sizeof *lowest, lowest);
}

/* Each pair of a node and a part that has but does not own it is counted where the node was given.
 */
static int measure_halo(MeshSplit *split, const GivenMesh *given)
{
    SCOPED Pool scratch = {given->comm->env};
    const Bsr *mesh = &given->piece.rows;
    IdMap seen = {&scratch}, distinct = {&scratch};
    for (int32_t e = 0; e < mesh->rows; e++)
        for (int64_t k = mesh->start[e]; k < mesh->start[e + 1]; k++)
            if (split->node_part[mesh->column[k]] != split->element_part[e])
                TRY(idmap_add(&seen,
                              given->piece.number[mesh->column[k]] * split->parts +
                                  split->element_part[e],
                              NULL));
    Route route;
    int *owner;
    void *arrived;
    TRY(NEW(&scratch, owner, seen.count));
    for (int32_t k = 0; k < seen.count; k++)
        owner[k] = layout_owner(&given->node_layout, seen.id[k] / split->parts);
    TRY(route_deliver(&route, &scratch, given->comm, seen.count, owner, sizeof *seen.id, seen.id,
                      &arrived));
    for (int64_t k = 0; k < route.arrivals; k++)
        TRY(idmap_add(&distinct, ((const int64_t *)arrived)[k], NULL));
    split->quality.halo = distinct.count;
    return comm_reduce_integers(given->comm, REDUCE_SUM, 1, &split->quality.halo);
}

int split_create(MeshSplit *split, Pool *pool, const GivenMesh *given, int common, int parts)
{
    *split = (MeshSplit){parts};
    TRY(NEW_ZEROED(pool, split->element_part, given->piece.rows.rows));
    if (parts > 1)
        TRY(split_elements(split, given, common));
    TRY(measure_imbalance(split, given));
    TRY(assign_nodes(split, pool, given));
    return measure_halo(split, given);
}
