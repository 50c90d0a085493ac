#include "partition/landmarks.h"

#include <string.h>

typedef struct Walk {
    const Layout *nodes;
    const Halo *halo;
    Adjacency rows;
    int32_t *distance; /* [extended nodes], or -1 */
    int32_t *queue, queued;
    int64_t *crossing; /* the ghosts that a step has reached */
    int *owner;        /* and their ranks */
} Walk;

static void reach(Walk *w, int32_t node, int32_t distance)
{
    if (w->distance[node] >= 0)
        return;
    w->distance[node] = distance;
    w->queue[w->queued++] = node;
}

/* From the queue's nodes after `first` to their neighbours, on any rank. */
static int take_step(Walk *w, int32_t first, int32_t distance)
{
    const Halo *halo = w->halo;
    SCOPED Pool scratch = {halo->route.comm->env};
    int64_t crossings = 0, *arrived;
    Route route;
    for (int32_t k = first, end = w->queued; k < end; k++)
        for (int64_t e = w->rows.start[w->queue[k]]; e < w->rows.start[w->queue[k] + 1]; e++) {
            int32_t j = w->rows.edge[e].node;
            if (j < halo->owned) {
                reach(w, j, distance);
            } else if (w->distance[j] < 0) {
                w->distance[j] = distance;
                w->crossing[crossings] = halo_global(halo, j);
                w->owner[crossings++] = layout_owner(w->nodes, halo_global(halo, j));
            }
        }
    TRY(route_deliver(&route, &scratch, halo->route.comm, crossings, w->owner, sizeof *arrived,
                      w->crossing, (void **)&arrived));
    for (int64_t k = 0; k < route.arrivals; k++)
        reach(w, (int32_t)(arrived[k] - halo->first), distance);
    return SAAMG_OK;
}

/* Breadth first, from the last node of the highest score. */
static int walk_from_best(Walk *w, const int32_t *score)
{
    const Halo *halo = w->halo;
    Comm *comm = halo->route.comm;
    int64_t best = -1, origin = -1, pending = 1;
    for (int32_t i = 0; i < halo->owned; i++)
        best = MAX(best, score[i]);
    TRY(comm_reduce_integers(comm, REDUCE_MAX, 1, &best));
    for (int32_t i = 0; i < halo->owned; i++)
        origin = score[i] == best ? halo->first + i : origin;
    TRY(comm_reduce_integers(comm, REDUCE_MAX, 1, &origin));
    memset(w->distance, -1, (size_t)halo_extent(halo) * sizeof *w->distance);
    w->queued = 0;
    if (layout_owns(w->nodes, origin))
        reach(w, (int32_t)(origin - halo->first), 0);
    for (int32_t first = 0, distance = 1; pending > 0; distance++) {
        int32_t end = w->queued;
        TRY(take_step(w, first, distance));
        first = end;
        pending = w->queued - end;
        TRY(comm_reduce_integers(comm, REDUCE_SUM, 1, &pending));
    }
    return SAAMG_OK;
}

/* The first landmark is farthest from a node inside, and each other from those before it. */
int landmarks_measure(double *points, const Symmetric *a, const Layout *nodes, const Halo *halo)
{
    SCOPED Pool scratch = {halo->route.comm->env};
    Walk w = {nodes, halo};
    int32_t *score;
    TRY(adjacency_create(&w.rows, &scratch, a));
    TRY(NEW(&scratch, w.distance, halo_extent(halo)));
    TRY(NEW(&scratch, w.queue, halo->owned));
    TRY(NEW(&scratch, w.crossing, halo->ghosts));
    TRY(NEW(&scratch, w.owner, halo->ghosts));
    TRY(NEW(&scratch, score, halo->owned));
    for (int32_t i = 0; i < halo->owned; i++)
        score[i] = (int32_t)(w.rows.start[i + 1] - w.rows.start[i]);
    for (int mark = -1; mark < LANDMARKS; mark++) {
        TRY(walk_from_best(&w, score));
        for (int64_t i = 0; i < halo->owned; i++) {
            score[i] = mark > 0 ? MIN(score[i], w.distance[i]) : w.distance[i];
            points[i * LANDMARKS + MAX(mark, 0)] = w.distance[i];
        }
    }
    return SAAMG_OK;
}
