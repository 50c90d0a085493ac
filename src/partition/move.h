/* Taking things to other ranks, and to a chosen order there. Unlike a bare route, a move may leave
 * a thing out or take it to several ranks. */
#ifndef PARTITION_MOVE_H
#define PARTITION_MOVE_H

#include "comm/route.h"

typedef struct Move {
    Route route;     /* its items come grouped */
    int32_t count;   /* of the things that this rank gets */
    int32_t *source; /* [route.items] the thing behind each */
    int32_t *place;  /* [count] where each arrival goes, or NULL if they stay as they came */
} Move;

/* Collective. Thing source[k] is to go to destination[k]. */
int move_plan(Move *move, Pool *pool, Comm *comm, int64_t items, const int32_t *source,
              const int *destination);

/* Collective. Each thing goes to the owner of its key, unless that is negative. There they are in
 * the order of their keys, and then in that of their ranks and indices. */
int move_by_keys(Move *move, Pool *pool, Comm *comm, const Layout *keys, int32_t count,
                 const int64_t *key);

/* Collective. Carries `size` bytes of each thing there. */
int move_forward(const Move *move, size_t size, const void *given, void *moved);

/* Collective. The same back. Things that were left out keep their data. */
int move_back(const Move *move, size_t size, const void *moved, void *given);

/* Collective. Tells where each thing came from, if a rank's things are numbered from `first`. */
int move_origins(const Move *move, Pool *pool, int64_t first, int64_t **origin);

static inline int32_t move_place(const Move *move, int32_t arrival)
{
    return move->place ? move->place[arrival] : arrival;
}

/* Collective. Deals `total` numbers out evenly; number k goes to rank k * ranks / total. */
int layout_even(Layout *layout, Pool *pool, Comm *comm, int64_t total);

/* layout_owner, at once if it is `guess`. */
static inline int layout_owner_near(const Layout *layout, int64_t number, int guess)
{
    bool is_right = number >= layout->start[guess] && number < layout->start[guess + 1];
    return is_right ? guess : layout_owner(layout, number);
}

#endif
