#include "direct/schedule.h"

#include <stdlib.h>

enum { NONE = -1 };

/* In unknowns. Each slice packs the factors of its updates anew, which this many rows repay. */
enum { SLICE_ROWS = 4 * WIDEST_PANEL };

/* A subtree is one task if it has no more than a thread's work over this. */
enum { SUBTREES_A_THREAD = 8 };

int32_t panel_slices(const Panel *panel, int block)
{
    return MAX(1, panel->height * block / SLICE_ROWS);
}

int32_t slice_top(const Panel *panel, int block, int32_t slice)
{
    return (int32_t)((int64_t)panel->height * slice / panel_slices(panel, block));
}

typedef struct Subtree {
    double work;
    int32_t first, depth;
} Subtree;

static void measure_subtrees(Subtree *subtree, const Supernodes *s)
{
    for (int32_t p = s->panels - 1; p >= 0; p--) {
        const Panel *panel = &s->panel[p];
        subtree[p] = (Subtree){(double)panel->width * panel->height * panel->height, p,
                               panel->parent == NONE ? 0 : subtree[panel->parent].depth + 1};
    }
    for (int32_t p = 0; p < s->panels; p++)
        if (s->panel[p].parent != NONE) {
            Subtree *above = &subtree[s->panel[p].parent];
            above->work += subtree[p].work;
            above->first = MIN(above->first, subtree[p].first);
        }
}

/* The heaviest subtrees go first. The panels above go from the deepest up, so that neighbours in
 * the list mostly lie on different branches. */
typedef struct Ranked {
    bool is_subtree;
    double rank;
    int32_t panel;
} Ranked;

static int compare_ranks(const void *left, const void *right)
{
    const Ranked *a = left, *b = right;
    return a->is_subtree != b->is_subtree ? b->is_subtree - a->is_subtree
           : a->rank != b->rank           ? (a->rank < b->rank) - (a->rank > b->rank)
                                          : a->panel - b->panel;
}

static int list_tasks(Schedule *schedule, Pool *pool, const Supernodes *s)
{
    SCOPED Pool scratch = {pool->env};
    Subtree *subtree;
    Ranked *ranked;
    int32_t count = 0, tasks = 0;
    double limit = 0;
    TRY(NEW(&scratch, subtree, s->panels));
    TRY(NEW(&scratch, ranked, s->panels));
    measure_subtrees(subtree, s);
    for (int32_t p = 0; p < s->panels; p++)
        limit += s->panel[p].parent == NONE ? subtree[p].work : 0;
    limit /= schedule->threads > 1 ? schedule->threads * SUBTREES_A_THREAD : 1;
    for (int32_t p = 0; p < s->panels; p++) {
        int32_t parent = s->panel[p].parent;
        bool is_subtree = subtree[p].work <= limit;
        if (parent != NONE && subtree[parent].work <= limit)
            continue;
        ranked[count++] = (Ranked){is_subtree, is_subtree ? subtree[p].work : subtree[p].depth, p};
        tasks += is_subtree ? 1 : panel_slices(&s->panel[p], s->block);
    }
    qsort(ranked, (size_t)count, sizeof *ranked, compare_ranks);
    TRY(NEW(pool, schedule->task, tasks));
    for (const Ranked *r = ranked; r < ranked + count; r++) {
        int32_t p = r->panel;
        if (r->is_subtree)
            schedule->task[schedule->tasks++] = (PanelTask){subtree[p].first, p + 1, ALL_SLICES};
        else
            for (int32_t slice = 0; slice < panel_slices(&s->panel[p], s->block); slice++)
                schedule->task[schedule->tasks++] = (PanelTask){p, p + 1, slice};
    }
    return SAAMG_OK;
}

int schedule_create(Schedule *schedule, Pool *pool, const Supernodes *pattern, Comm *comm)
{
    *schedule = (Schedule){comm, comm ? threads_at_hand(comm) : 1, pattern->panels};
    TRY(NEW(pool, schedule->next, 1));
    TRY(NEW(pool, schedule->stage, pattern->panels));
    return list_tasks(schedule, pool, pattern);
}

int64_t schedule_bytes(const Supernodes *pattern)
{
    size_t bytes = sizeof(atomic_int);
    for (int32_t p = 0; p < pattern->panels; p++)
        bytes += sizeof(atomic_int) +
                 (size_t)panel_slices(&pattern->panel[p], pattern->block) * sizeof(PanelTask);
    return (int64_t)bytes;
}

void schedule_run(const Schedule *schedule, SharedWork *work, void *data)
{
    atomic_init(schedule->next, 0);
    for (int32_t p = 0; p < schedule->panels; p++)
        atomic_init(&schedule->stage[p], 0);
    if (schedule->comm)
        threads_share(schedule->comm, schedule->panels ? work : NULL, data);
    else
        work(0, data);
}
