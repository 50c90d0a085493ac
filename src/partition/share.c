#include "partition/share.h"

#include <string.h>

/* Of a node's several givers, only that of the original sends it. */
static int deal_nodes(Share *share, Pool *pool, const GivenMesh *given, const MeshSplit *split,
                      const Layout *parts)
{
    SCOPED Pool scratch = {pool->env};
    int32_t count = given->halo.owned;
    int64_t *key;
    TRY(NEW(&scratch, key, count));
    for (int32_t i = 0; i < count; i++)
        key[i] = given->original[i] == given->node_layout.first + i ? split->node_part[i] : -1;
    TRY(move_by_keys(&share->node_move, pool, given->comm, parts, count, key));
    return layout_create(&share->layout, pool, given->comm, share->node_move.count);
}

/* `number` is an extended array of the given mesh. Only the originals' entries are set. */
static int number_nodes(int64_t *number, const Share *share, const GivenMesh *given)
{
    SCOPED Pool scratch = {given->comm->env};
    int64_t *own;
    TRY(NEW(&scratch, own, share->layout.count));
    for (int64_t i = 0; i < share->layout.count; i++)
        own[i] = share->layout.first + i;
    TRY(move_back(&share->node_move, sizeof *own, own, number));
    return halo_fill(&given->halo, sizeof *number, number);
}

static int record_fates(Fates *fates, Pool *pool, const GivenMesh *given, const MeshSplit *split,
                        const int64_t *number)
{
    SCOPED Pool scratch = {pool->env};
    Halo originals;
    int32_t *index, *part;
    int64_t *numbers;
    *fates = (Fates){given->piece.rows.rows, given->halo.owned};
    TRY(NEW(pool, fates->element_part, fates->elements));
    TRY(NEW(pool, fates->node_part, fates->nodes));
    TRY(NEW(pool, fates->number, fates->nodes));
    TRY(NEW(&scratch, index, fates->nodes));
    memcpy(fates->element_part, split->element_part, (size_t)fates->elements * sizeof *part);
    TRY(halo_of_numbers(&originals, &scratch, given->comm, &given->node_layout, fates->nodes,
                        given->original, index));
    TRY(HALO_EXTEND(&originals, &scratch, part, split->node_part, 1));
    TRY(HALO_EXTEND(&originals, &scratch, numbers, number, 1));
    for (int32_t i = 0; i < fates->nodes; i++) {
        fates->node_part[i] = part[index[i]];
        fates->number[i] = numbers[index[i]];
    }
    return SAAMG_OK;
}

static int deal_elements(Share *share, Pool *pool, const GivenMesh *given, const MeshSplit *split,
                         const Layout *parts, int64_t *number)
{
    SCOPED Pool scratch = {pool->env};
    Move *move = &share->element_move;
    Piece renumbered = {given->piece.rows, .number = number}, own;
    int64_t *key;
    TRY(NEW(&scratch, key, given->piece.rows.rows));
    for (int32_t e = 0; e < given->piece.rows.rows; e++)
        key[e] = split->element_part[e];
    TRY(move_by_keys(move, pool, given->comm, parts, given->piece.rows.rows, key));
    pool_release(&scratch);
    TRY(move_origins(move, pool, given->element_layout.first, &share->element));
    TRY(piece_move(&own, pool, move, &renumbered, &share->layout));
    TRY(piece_connect(&own, &share->halo, pool, given->comm, &share->layout));
    pool_free(pool, own.number);
    share->mesh = own.rows;
    return SAAMG_OK;
}

int share_create(Share *share, Pool *pool, const GivenMesh *given, const MeshSplit *split)
{
    SCOPED Pool scratch = {pool->env};
    Layout parts;
    int64_t *number;
    *share = (Share){0};
    TRY(layout_even(&parts, &scratch, given->comm, split->parts));
    TRY(deal_nodes(share, pool, given, split, &parts));
    TRY(NEW_ZEROED(&scratch, number, halo_extent(&given->halo)));
    TRY(number_nodes(number, share, given));
    TRY(record_fates(&share->fates, pool, given, split, number));
    TRY(deal_elements(share, pool, given, split, &parts, number));
    TRY(NEW(pool, share->node, share->mesh.columns));
    return share_move_nodes(share, sizeof *share->node, given->id, share->node);
}

int share_move_nodes(const Share *share, size_t size, const void *given, void *own)
{
    TRY(move_forward(&share->node_move, size, given, own));
    return halo_fill(&share->halo, size, own);
}
