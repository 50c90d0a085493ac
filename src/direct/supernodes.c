#include "direct/supernodes.h"

#include <string.h>

/* In unknowns. A strip of rows this wide stays in the first cache while the kernel uses it. */
enum { WIDEST_PANEL = 96 };

/* A panel may store this many zeros, and this share of its entries more. */
enum { FREE_ZEROS = 48 };
#define ZERO_SHARE 0.08

/* The step after the last of the supernode that starts at `begin`. */
static int32_t supernode_end(const Elimination *e, int32_t begin)
{
    double area = e->block * e->block, nonzeros = area * e->count[begin];
    int32_t k = begin + 1;
    for (; e->parent[k - 1] == k && (k + 1 - begin) * e->block <= WIDEST_PANEL; k++) {
        double width = k + 1 - begin, stored = area * width * (e->count[k] + (width - 1) / 2);
        nonzeros += area * e->count[k];
        if (stored - nonzeros > FREE_ZEROS + ZERO_SHARE * stored)
            break;
    }
    return k;
}

static void cut_into_panels(Supernodes *s)
{
    const Elimination *e = &s->elimination;
    for (int32_t begin = 0, end; begin < e->nodes; begin = end) {
        end = supernode_end(e, begin);
        for (int32_t k = begin; k < end; k++)
            s->of[k] = s->count;
        int32_t width = end - begin, height = width - 1 + e->count[end - 1], next = ++s->count;
        s->begin[next] = end;
        s->rows.start[next] = s->rows.start[next - 1] + height;
        s->offset[next] = s->offset[next - 1] + (int64_t)width * height * e->block * e->block;
        s->tallest = MAX(s->tallest, height * e->block);
    }
    s->rows.rows = s->count;
}

/* Row i is in the supernodes on the paths up to it from the steps coupled to it. */
int supernodes_list_rows(Supernodes *s, Pool *pool, const Bsr *graph)
{
    SCOPED Pool scratch = {pool->env};
    const Elimination *e = &s->elimination;
    int64_t *end = s->rows.start + 1;
    int32_t *latest_row;
    TRY(NEW(&scratch, latest_row, s->count));
    TRY(NEW(pool, s->rows.column, s->rows.start[s->count]));
    memmove(end, s->rows.start, (size_t)s->count * sizeof *end);
    for (int32_t i = 0; i < e->nodes; i++) {
        s->rows.column[end[s->of[i]]++] = latest_row[s->of[i]] = i;
        for (int64_t at = graph->start[e->order[i]]; at < graph->start[e->order[i] + 1]; at++)
            for (int32_t k = e->step[graph->column[at]]; k < i && latest_row[s->of[k]] != i;) {
                int32_t supernode = s->of[k];
                s->rows.column[end[supernode]++] = latest_row[supernode] = i;
                k = e->parent[s->begin[supernode + 1] - 1];
            }
    }
    return SAAMG_OK;
}

int supernodes_create(Supernodes *s, Pool *pool, const Elimination *e)
{
    *s = (Supernodes){*e, .rows.columns = e->nodes};
    TRY(NEW(pool, s->of, e->nodes));
    TRY(NEW_ZEROED(pool, s->begin, e->nodes + 1));
    TRY(NEW_ZEROED(pool, s->offset, e->nodes + 1));
    TRY(NEW_ZEROED(pool, s->rows.start, e->nodes + 1));
    cut_into_panels(s);
    return SAAMG_OK;
}
