/* The elements of a mesh that one rank has. */
#ifndef PARTITION_PIECE_H
#define PARTITION_PIECE_H

#include "comm/halo.h"
#include "partition/move.h"
#include "sparse/bsr.h"

/* A row has an element's corners in their order: one at least, and perhaps a node twice. The
 * columns are this rank's run of the nodes, and then the other nodes that the rows have. */
typedef struct Piece {
    Bsr rows;
    int32_t owned;   /* the nodes of that run */
    int64_t *number; /* [rows.columns] global */
} Piece;

static inline int32_t piece_corners(const Piece *piece, int32_t element)
{
    return (int32_t)(piece->rows.start[element + 1] - piece->rows.start[element]);
}

/* Local. Completes a piece whose rows have got their columns from halo_index. */
int piece_finish(Piece *piece, Pool *pool, const Layout *nodes, const IdMap *ghosts);

/* Collective. `nodes` deals the same numbers out as those that `given` has, in any way. */
int piece_move(Piece *moved, Pool *pool, const Move *move, const Piece *given, const Layout *nodes);

/* Collective. Sorts the piece's other nodes, and makes them the ghosts of a halo. */
int piece_connect(Piece *piece, Halo *halo, Pool *pool, Comm *comm, const Layout *nodes);

#endif
