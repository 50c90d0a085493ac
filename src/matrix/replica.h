/* A copy of a matrix's values on the device that will set it up, made while they come in.
 *
 * It has the layout of Symmetric.value, and this rank's rows as they were first summed. What the
 * host changes afterwards is little, and follows when a set-up takes the copy over: the rows that
 * are marked stale, those at the supports, and all blocks that are not in the owned triangle.
 *
 * A replica only saves time. If its device fails or has no room, there is none. */
#ifndef MATRIX_REPLICA_H
#define MATRIX_REPLICA_H

#include "matrix/assembly.h"

struct Incidence;

typedef struct Replica {
    /* Threads may call this at once, each with the index of its range. */
    void (*send)(struct Replica *, int lane, int64_t first, int64_t end, const Symmetric *part);
    /* After the last of those. */
    void (*close)(struct Replica *);
    bool *is_stale; /* [owned nodes] */
    Pool pool;      /* all that it has on the device */
} Replica;

/* Where a system's replicas go. The functions are local, and may leave *replica NULL. */
typedef struct Sink {
    /* One that waits for its blocks. */
    int (*open)(const struct Sink *, Pool *, const Assembly *, Replica **replica);
    /* The sum of a mesh of built-in elements, and a copy of all its diagonal blocks. */
    int (*assemble)(const struct Sink *, Pool *, const struct Mesh *, const struct Incidence *,
                    double *diagonal, Replica **replica);
    struct Device *device; /* NULL if there is no sink */
} Sink;

/* Local. A replica at the head of `size` zeroed bytes. The rows that other ranks add to are stale.
 */
int replica_create(Replica **replica, Pool *pool, size_t size, const Assembly *assembly);

/* Sends a range of rows that is filled from its last to its first. Filling a row also changes the
 * blocks in its column, so a row is complete once its first column has been filled. */
typedef struct RowStream {
    Replica *replica; /* if NULL, the stream does nothing */
    const Symmetric *part;
    int lane;
    int32_t first, end; /* the rows that have not been sent */
    int32_t due;        /* the row at which to look again */
} RowStream;

RowStream stream_start(Replica *replica, const Symmetric *part, const Range *rows);
void stream_send_complete(RowStream *stream, int32_t filled);
void stream_send_rest(RowStream *stream);

/* After each row. */
static inline void stream_follow(RowStream *stream, int32_t filled)
{
    if (filled == stream->due)
        stream_send_complete(stream, filled);
}

#endif
