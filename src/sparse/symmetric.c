#include "sparse/symmetric.h"

/* Each range of rows finds its own edges, those above the diagonal in the rows after its first.
 */
typedef struct Unfolding {
    const Symmetric *a;
    Adjacency *rows;
} Unfolding;

static int count_edges(const Range *s, void *data)
{
    const Symmetric *a = ((Unfolding *)data)->a;
    int64_t *start = ((Unfolding *)data)->rows->start;
    int32_t first = s->first, end = s->end;
    for (int32_t i = first; i < a->nodes; i++) {
        if (i < end)
            start[i + 1] = a->lower[i + 1] - a->lower[i] + 1 +
                           (a->remote ? a->remote[i + 1] - a->remote[i] : 0);
        for (int64_t k = a->lower[i], last = a->lower[i + 1]; k < last && a->column[k] < end; k++)
            if (a->column[k] >= first)
                start[a->column[k] + 1]++;
    }
    return SAAMG_OK;
}

static int fill_edges(const Range *s, void *data)
{
    const Symmetric *a = ((Unfolding *)data)->a;
    int64_t *start = ((Unfolding *)data)->rows->start;
    Edge *edge = ((Unfolding *)data)->rows->edge;
    int32_t first = s->first, end = s->end;
    for (int32_t i = first; i < end; i++) {
        int64_t at = start[i + 1];
        for (int64_t k = a->lower[i]; k < a->lower[i + 1]; k++) {
            int32_t j = a->column[k];
            edge[at++] = (Edge){j, (int32_t)k};
            if (j >= first)
                edge[start[j + 1]++] = (Edge){i, (int32_t)k};
        }
        edge[at++] = (Edge){i, i};
        start[i + 1] = at;
    }
    for (int32_t i = end; i < a->nodes; i++)
        for (int64_t k = a->lower[i]; k < a->lower[i + 1] && a->column[k] < end; k++)
            if (a->column[k] >= first)
                edge[start[a->column[k] + 1]++] = (Edge){i, (int32_t)k};
    for (int32_t i = first; a->remote && i < end; i++)
        for (int64_t k = a->remote[i]; k < a->remote[i + 1]; k++)
            edge[start[i + 1]++] = (Edge){a->column[k], (int32_t)k};
    return SAAMG_OK;
}

int adjacency_create(Adjacency *rows, Pool *pool, const Symmetric *a)
{
    Unfolding unfolding = {a, rows};
    *rows = (Adjacency){a->nodes};
    TRY(NEW_ZEROED(pool, rows->start, a->nodes + 1));
    TRY(parallel_for(pool, a->nodes, count_edges, &unfolding));
    TRY(NEW(pool, rows->edge, offsets_for_filling(rows->start, a->nodes)));
    return parallel_for(pool, a->nodes, fill_edges, &unfolding);
}
