#include "matrix/replica.h"

/* Rows go in pieces of about this size, while they are still in the core's cache. */
enum { PIECE_BYTES = 512 << 10 };

static void release_replica(void *replica)
{
    pool_release(&((Replica *)replica)->pool);
}

int replica_create(Replica **created, Pool *pool, size_t size, const Assembly *assembly)
{
    Replica *replica = *created = pool_alloc_resource(pool, size, release_replica);
    TRY(pool_status(replica));
    replica->pool = (Pool){pool->env};
    TRY(NEW_ZEROED(pool, replica->is_stale, assembly->owned));
    /* Whoever adds to a row also sends its diagonal block. */
    for (int64_t k = 0; k < assembly->route.arrivals; k++)
        if (assembly->target[k] >= 0 && assembly->target[k] < assembly->owned)
            replica->is_stale[assembly->target[k]] = true;
    return SAAMG_OK;
}

static int32_t rows_in_piece(const Symmetric *part)
{
    int64_t bytes = symmetric_entries(part) * (int64_t)sizeof(double);
    return (int32_t)(1 + PIECE_BYTES * (int64_t)part->nodes / MAX(bytes, 1));
}

RowStream stream_start(Replica *replica, const Symmetric *part, const Range *rows)
{
    int32_t due = replica ? rows->end - rows_in_piece(part) : -1;
    return (RowStream){replica, part, rows->index, rows->first, rows->end, due};
}

static void send_from(RowStream *s, int32_t first)
{
    s->replica->send(s->replica, s->lane, s->part->lower[first], s->part->lower[s->end], s->part);
    s->replica->send(s->replica, s->lane, first, s->end, s->part);
    s->end = first;
}

static bool is_complete(const Symmetric *part, int32_t i, int32_t filled)
{
    return part->lower[i] == part->lower[i + 1] || part->column[part->lower[i]] >= filled;
}

void stream_send_complete(RowStream *s, int32_t filled)
{
    int32_t first = s->end;
    while (first > filled && is_complete(s->part, first - 1, filled))
        first--;
    send_from(s, first);
    s->due = filled - rows_in_piece(s->part);
}

void stream_send_rest(RowStream *s)
{
    send_from(s, s->first);
}
