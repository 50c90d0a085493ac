#include "partition/piece.h"

#include <string.h>

int piece_finish(Piece *piece, Pool *pool, const Layout *nodes, const IdMap *ghosts)
{
    piece->owned = (int32_t)nodes->count;
    piece->rows.columns = piece->owned + ghosts->count;
    TRY(NEW(pool, piece->number, piece->rows.columns));
    for (int32_t i = 0; i < piece->rows.columns; i++)
        piece->number[i] = i < piece->owned ? nodes->first + i : ghosts->id[i - piece->owned];
    return SAAMG_OK;
}

static int move_offsets(Bsr *rows, Pool *pool, const Move *move, const Piece *given)
{
    SCOPED Pool scratch = {pool->env};
    int32_t *size, *moved_size;
    TRY(NEW(&scratch, size, given->rows.rows));
    TRY(NEW(&scratch, moved_size, move->count));
    for (int32_t e = 0; e < given->rows.rows; e++)
        size[e] = piece_corners(given, e);
    TRY(move_forward(move, sizeof *size, size, moved_size));
    *rows = (Bsr){.rows = move->count};
    TRY(NEW(pool, rows->start, rows->rows + 1));
    rows->start[0] = 0;
    for (int32_t e = 0; e < rows->rows; e++)
        rows->start[e + 1] = rows->start[e] + moved_size[e];
    return SAAMG_OK;
}

/* Sends the corners of the elements that leave this rank. *staying lists the others. */
static int exchange_corners(int64_t **arrived, const int32_t **staying, Pool *pool,
                            const Move *move, const Piece *given)
{
    SCOPED Pool scratch = {pool->env};
    const Bsr *rows = &given->rows;
    const Peers *out = &move->route.out;
    Comm *comm = move->route.comm;
    int64_t count = 0, *corner;
    int *destination;
    Route route;
    for (int p = 0; p < out->count; p++)
        for (int64_t k = out->start[p]; out->rank[p] != comm->rank && k < out->start[p + 1]; k++)
            count += piece_corners(given, move->source[k]);
    TRY(NEW(&scratch, corner, count));
    TRY(NEW(&scratch, destination, count));
    count = 0;
    for (int p = 0; p < out->count; p++) {
        if (out->rank[p] == comm->rank) {
            *staying = move->source + out->start[p];
            continue;
        }
        for (const int32_t *e = move->source + out->start[p]; e < move->source + out->start[p + 1];
             e++)
            for (int64_t k = rows->start[*e]; k < rows->start[*e + 1]; k++) {
                corner[count] = given->number[rows->column[k]];
                destination[count++] = out->rank[p];
            }
    }
    TRY(route_plan(&route, &scratch, comm, count, destination));
    TRY(NEW(pool, *arrived, route.arrivals));
    return route_send(&route, sizeof *corner, corner, *arrived);
}

int piece_move(Piece *moved, Pool *pool, const Move *move, const Piece *given, const Layout *nodes)
{
    SCOPED Pool scratch = {pool->env};
    const Peers *in = &move->route.in;
    const int32_t *staying = move->source;
    const Layout layout = *nodes;
    IdMap ghosts = {&scratch};
    Bsr *rows = &moved->rows;
    int64_t *arrived;
    TRY(move_offsets(rows, pool, move, given));
    TRY(exchange_corners(&arrived, &staying, &scratch, move, given));
    TRY(NEW(pool, rows->column, bsr_blocks(rows)));
    for (int p = 0; p < in->count; p++)
        for (int64_t at = in->start[p]; at < in->start[p + 1]; at++) {
            int32_t e = move_place(move, (int32_t)at);
            const int32_t *own = in->rank[p] == move->route.comm->rank
                                     ? given->rows.column + given->rows.start[*staying++]
                                     : NULL;
            for (int64_t k = rows->start[e], end = rows->start[e + 1]; k < end; k++)
                TRY(halo_index(&layout, &ghosts, own ? given->number[*own++] : *arrived++,
                               &rows->column[k]));
        }
    return piece_finish(moved, pool, nodes, &ghosts);
}

int piece_connect(Piece *piece, Halo *halo, Pool *pool, Comm *comm, const Layout *nodes)
{
    SCOPED Pool scratch = {pool->env};
    int32_t owned = piece->owned, ghosts = piece->rows.columns - owned, *index;
    int32_t *column = piece->rows.column;
    TRY(NEW(&scratch, index, ghosts));
    TRY(halo_of_numbers(halo, pool, comm, nodes, ghosts, piece->number + owned, index));
    memcpy(piece->number + owned, halo->ghost_id, (size_t)ghosts * sizeof *piece->number);
    for (int64_t k = 0, end = ghosts ? bsr_blocks(&piece->rows) : 0; k < end; k++)
        if (column[k] >= owned)
            column[k] = index[column[k] - owned];
    return SAAMG_OK;
}
