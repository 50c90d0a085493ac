#include "direct/supernodes.h"

#include "base/idmap.h"

#include <stdlib.h>
#include <string.h>

enum { NONE = -1 };

/* To send a supernode's product on to later ones takes as long as the flops of this many more
 * columns, and this many flops besides. Its zeros may cost as much. */
#define OVERHEAD_COLUMNS 6
#define OVERHEAD_FLOPS 3e4

/* ---- Counting ---- */

typedef struct Supernode {
    int32_t begin, end;
    double flops; /* without its zeros */
} Supernode;

/* Σ k² up to n. */
static double sum_of_squares(double n)
{
    return n * (n + 1) * (2 * n + 1) / 6;
}

/* With its zeros. */
static double dense_flops(const Elimination *e, Supernode s)
{
    double below = (e->count[s.end - 1] - 1.0) * e->block;
    return sum_of_squares(below + (double)(s.end - s.begin) * e->block) - sum_of_squares(below);
}

static bool is_worth_joining(const Elimination *e, Supernode joined)
{
    double height = (joined.end - joined.begin + e->count[joined.end - 1] - 1.0) * e->block;
    return dense_flops(e, joined) - joined.flops <=
           OVERHEAD_COLUMNS * height * height + OVERHEAD_FLOPS;
}

/* Each step absorbs the supernodes just before it, while they are its children and that pays. */
static int32_t amalgamate(Supernode *found, const Elimination *e)
{
    int32_t count = 0;
    for (int32_t k = 0; k < e->nodes; k++) {
        Supernode s = {k, k + 1};
        s.flops = dense_flops(e, s);
        for (; count > 0; count--) {
            Supernode joined = {found[count - 1].begin, s.end, found[count - 1].flops + s.flops};
            int32_t parent = e->parent[s.begin - 1];
            if (parent == NONE || parent > k || !is_worth_joining(e, joined))
                break;
            s = joined;
        }
        found[count++] = s;
    }
    return count;
}

static int32_t panels_in(Supernode s, int block)
{
    return (s.end - s.begin - 1) / (WIDEST_PANEL / block) + 1;
}

/* Its panels share its list of rows, which starts at `rows`. Returns where that ends. */
static int64_t cut_into_panels(Supernodes *s, const Elimination *e, Supernode whole, int64_t rows)
{
    int64_t width = whole.end - whole.begin, parts = panels_in(whole, s->block);
    int32_t height = (int32_t)width + e->count[whole.end - 1] - 1;
    for (int64_t part = 0; part < parts; part++) {
        int32_t left = (int32_t)(width * part / parts),
                right = (int32_t)(width * (part + 1) / parts);
        for (int32_t k = left; k < right; k++)
            s->panel_of[whole.begin + k] = s->panels;
        s->panel[s->panels++] =
            (Panel){whole.begin + left, right - left, height - left, NONE, rows + left, s->values};
        s->values += (int64_t)(right - left) * (height - left) * s->block * s->block;
    }
    s->tallest = MAX(s->tallest, height);
    return rows + height;
}

/* Whether panel p is of the same supernode as the one before. */
static bool is_continued(const Supernodes *s, int32_t p)
{
    return p > 0 && p < s->panels &&
           s->panel[p].rows < s->panel[p - 1].rows + s->panel[p - 1].height;
}

/* Returns a bound on the updates: a panel has one at most for each ancestor, and for each row. */
static int64_t link_panels(Supernodes *s, const Elimination *e, int32_t *ancestors)
{
    int64_t updates = 0;
    for (int32_t p = s->panels - 1; p >= 0; p--) {
        Panel *panel = &s->panel[p];
        int32_t above = e->parent[panel->begin + panel->width - 1];
        if (is_continued(s, p + 1))
            panel->parent = p + 1;
        else if (above != NONE)
            for (panel->parent = s->panel_of[above]; is_continued(s, panel->parent);)
                panel->parent--;
        ancestors[p] = panel->parent == NONE ? 0 : ancestors[panel->parent] + 1;
        updates += MIN(ancestors[p], panel->height - panel->width);
    }
    return updates;
}

int supernodes_create(Supernodes *s, Pool *pool, const Elimination *e, int64_t couplings)
{
    SCOPED Pool scratch = {pool->env};
    Supernode *supernode;
    int32_t *ancestors, panels = 0;
    int64_t rows = 0;
    *s = (Supernodes){e->nodes, e->block};
    TRY(NEW(&scratch, supernode, e->nodes));
    int32_t count = amalgamate(supernode, e);
    for (int32_t k = 0; k < count; k++)
        panels += panels_in(supernode[k], e->block);
    TRY(NEW(&scratch, ancestors, panels));
    TRY(NEW(pool, s->panel, panels));
    TRY(NEW(pool, s->panel_of, e->nodes));
    TRY(NEW(pool, s->order, e->nodes));
    TRY(NEW(pool, s->step, e->nodes));
    memcpy(s->order, e->order, (size_t)e->nodes * sizeof *s->order);
    memcpy(s->step, e->step, (size_t)e->nodes * sizeof *s->step);
    for (int32_t k = 0; k < count; k++)
        rows = cut_into_panels(s, e, supernode[k], rows);
    s->list_bytes = link_panels(s, e, ancestors) * (int64_t)sizeof(PanelUpdate) +
                    (rows + couplings) * (int64_t)sizeof(int32_t) +
                    2 * (panels + 1) * (int64_t)sizeof(int64_t);
    return SAAMG_OK;
}

/* ---- The lists ---- */

/* The panel after the last of p's supernode. */
static int32_t supernode_end(const Supernodes *s, int32_t p)
{
    while (is_continued(s, ++p))
        continue;
    return p;
}

/* Sorts each supernode's steps by their earliest neighbour. A subtree then has its rows there in
 * few runs, which the kernels update by whole vectors. */
static int sort_within_supernodes(Supernodes *s, Env *env, const Bsr *graph)
{
    SCOPED Pool scratch = {env};
    int64_t *key;
    TRY(NEW(&scratch, key, s->tallest));
    for (int32_t p = 0, next; p < s->panels; p = next) {
        next = supernode_end(s, p);
        int32_t begin = s->panel[p].begin,
                end = s->panel[next - 1].begin + s->panel[next - 1].width;
        for (int32_t k = begin; k < end; k++) {
            int32_t node = s->order[k], earliest = k;
            for (int64_t at = graph->start[node]; at < graph->start[node + 1]; at++)
                earliest = MIN(earliest, s->step[graph->column[at]]);
            key[k - begin] = (int64_t)earliest << 32 | node;
        }
        qsort(key, (size_t)(end - begin), sizeof *key, compare_int64);
        for (int32_t k = begin; k < end; k++) {
            s->order[k] = (int32_t)(key[k - begin] & INT32_MAX);
            s->step[s->order[k]] = k;
        }
    }
    return SAAMG_OK;
}

/* Row i is in the supernodes on the paths up to it from the steps coupled to it. Each supernode
 * goes by the name of its last panel. */
static int list_rows(Supernodes *s, Pool *pool, const Bsr *graph)
{
    SCOPED Pool scratch = {pool->env};
    int32_t *last, *latest_row;
    int64_t *end;
    TRY(NEW(&scratch, last, s->panels));
    TRY(NEW(&scratch, latest_row, s->panels));
    TRY(NEW(&scratch, end, s->panels));
    TRY(NEW(pool, s->row,
            s->panels ? s->panel[s->panels - 1].rows + s->panel[s->panels - 1].height : 0));
    for (int32_t p = 0; p < s->panels;) {
        int32_t next = supernode_end(s, p);
        end[next - 1] = s->panel[p].rows;
        while (p < next)
            last[p++] = next - 1;
    }
    for (int32_t i = 0; i < s->nodes; i++) {
        int32_t own = last[s->panel_of[i]], node = s->order[i];
        s->row[end[own]++] = latest_row[own] = i;
        for (int64_t at = graph->start[node]; at < graph->start[node + 1]; at++) {
            int32_t k = s->step[graph->column[at]];
            for (int32_t p = k < i ? last[s->panel_of[k]] : own; latest_row[p] != i;
                 p = last[s->panel[p].parent])
                s->row[end[p]++] = latest_row[p] = i;
        }
    }
    return SAAMG_OK;
}

/* Counts each panel's updates in s->updates or, once there is room for them, files them. */
static void find_updates(Supernodes *s)
{
    for (int32_t p = 0; p < s->panels; p++) {
        const Panel *panel = &s->panel[p];
        const int32_t *row = panel_rows(s, panel);
        for (int32_t top = panel->width, bottom = top; top < panel->height; top = bottom) {
            int32_t target = s->panel_of[row[top]];
            int32_t end = s->panel[target].begin + s->panel[target].width;
            while (bottom < panel->height && row[bottom] < end)
                bottom++;
            if (s->update)
                s->update[s->updates[target + 1]] = (PanelUpdate){p, top, bottom};
            s->updates[target + 1]++;
        }
    }
}

static int list_updates(Supernodes *s, Pool *pool)
{
    TRY(NEW_ZEROED(pool, s->updates, s->panels + 1));
    find_updates(s);
    TRY(NEW(pool, s->update, offsets_for_filling(s->updates, s->panels)));
    find_updates(s);
    return SAAMG_OK;
}

static int32_t panel_of_coupling(const Supernodes *s, Coupling c)
{
    return s->panel_of[MIN(s->step[c.row], s->step[c.column])];
}

static int list_couplings(Supernodes *s, Pool *pool, int64_t count, const Coupling *coupling)
{
    Bsr *list = &s->couplings;
    *list = (Bsr){.rows = s->panels};
    TRY(NEW_ZEROED(pool, list->start, s->panels + 1));
    for (int64_t k = 0; k < count; k++)
        list->start[panel_of_coupling(s, coupling[k]) + 1]++;
    TRY(NEW(pool, list->column, offsets_for_filling(list->start, s->panels)));
    for (int64_t k = 0; k < count; k++)
        list->column[list->start[panel_of_coupling(s, coupling[k]) + 1]++] = (int32_t)k;
    return SAAMG_OK;
}

int supernodes_complete(Supernodes *s, Pool *pool, int64_t count, const Coupling *coupling)
{
    SCOPED Pool scratch = {pool->env}, kept = {pool->env};
    Supernodes whole = *s;
    Bsr graph;
    TRY(graph_of_couplings(&graph, &scratch, s->nodes, count, coupling));
    TRY(sort_within_supernodes(&whole, pool->env, &graph));
    TRY(list_rows(&whole, &kept, &graph));
    TRY(list_updates(&whole, &kept));
    TRY(list_couplings(&whole, &kept, count, coupling));
    pool_absorb(pool, &kept);
    *s = whole;
    return SAAMG_OK;
}
