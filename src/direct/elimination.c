#include "direct/elimination.h"

enum { NONE = -1 };

int graph_of_couplings(Bsr *graph, Pool *pool, int32_t nodes, int64_t count,
                       const Coupling *coupling)
{
    *graph = (Bsr){.rows = nodes, .columns = nodes};
    TRY(NEW_ZEROED(pool, graph->start, nodes + 1));
    int64_t *end = graph->start + 1;
    for (const Coupling *c = coupling; c < coupling + count; c++)
        if (c->row != c->column) {
            end[c->row]++;
            end[c->column]++;
        }
    TRY(NEW(pool, graph->column, offsets_for_filling(graph->start, nodes)));
    for (const Coupling *c = coupling; c < coupling + count; c++)
        if (c->row != c->column) {
            graph->column[end[c->row]++] = c->column;
            graph->column[end[c->column]++] = c->row;
        }
    return SAAMG_OK;
}

/* Each step adopts the roots of the earlier steps that it is coupled to. */
static void grow_tree(int32_t *parent, const Bsr *graph, const int32_t *order, const int32_t *step,
                      int32_t *ancestor)
{
    for (int32_t k = 0; k < graph->rows; k++) {
        parent[k] = NONE;
        ancestor[k] = k;
        for (int64_t at = graph->start[order[k]]; at < graph->start[order[k] + 1]; at++) {
            int32_t j = step[graph->column[at]], root = j < k ? find_root(ancestor, j) : k;
            if (root != k)
                parent[root] = ancestor[root] = k;
        }
    }
}

/* Numbers the tree of `order` in postorder: from the roots down, each step takes a run as long as
 * its subtree from the end of what is left of its parent's. */
static int number_in_postorder(Elimination *e, Env *env, const int32_t *order,
                               const int32_t *parent)
{
    SCOPED Pool scratch = {env};
    int32_t *descendants, *end, end_of_roots = e->nodes;
    TRY(NEW_ZEROED(&scratch, descendants, e->nodes));
    TRY(NEW(&scratch, end, e->nodes));
    for (int32_t k = 0; k < e->nodes; k++)
        if (parent[k] != NONE)
            descendants[parent[k]] += descendants[k] + 1;
    for (int32_t k = e->nodes - 1; k >= 0; k--) {
        int32_t *room = parent[k] == NONE ? &end_of_roots : &end[parent[k]];
        int32_t step = end[k] = *room - 1;
        e->first[step] = *room = step - descendants[k];
        e->parent[step] = parent[k] == NONE ? NONE : e->step[order[parent[k]]];
        e->order[step] = order[k];
        e->step[order[k]] = step;
    }
    return SAAMG_OK;
}

/* After Gilbert, Ng and Peyton. Row i of L is the union of the paths up to i from the steps coupled
 * to it. Put +1 at the start of each path, −1 where it meets the one before, and −1 above i: the
 * sum over a subtree is then 1 if its root is in the row, and otherwise 0. */
static int count_columns(Elimination *e, Env *env, const Bsr *graph)
{
    SCOPED Pool scratch = {env};
    int32_t *ancestor, *latest; /* the start of each row's latest path */
    TRY(NEW(&scratch, ancestor, e->nodes));
    TRY(NEW(&scratch, latest, e->nodes));
    for (int32_t k = 0; k < e->nodes; k++) {
        ancestor[k] = k;
        latest[k] = NONE;
        e->count[k] = e->first[k] == k;
    }
    for (int32_t k = 0; k < e->nodes; k++) {
        for (int64_t at = graph->start[e->order[k]]; at < graph->start[e->order[k] + 1]; at++) {
            int32_t i = e->step[graph->column[at]];
            if (i < k || latest[i] >= e->first[k])
                continue;
            e->count[k]++;
            if (latest[i] != NONE)
                e->count[find_root(ancestor, latest[i])]--;
            latest[i] = k;
        }
        if (e->parent[k] != NONE) {
            e->count[e->parent[k]] += e->count[k] - 1;
            ancestor[k] = e->parent[k];
        }
    }
    return SAAMG_OK;
}

int elimination_create(Elimination *e, Pool *pool, const Bsr *graph, int block,
                       const int32_t *order)
{
    SCOPED Pool scratch = {pool->env};
    int32_t n = graph->rows, *parent, *ancestor;
    *e = (Elimination){n, block};
    int32_t **arrays[] = {&e->order, &e->step, &e->parent, &e->first, &e->count};
    for (int k = 0; k < LENGTH(arrays); k++)
        TRY(NEW(pool, *arrays[k], n));
    TRY(NEW(&scratch, parent, n));
    TRY(NEW(&scratch, ancestor, n));
    for (int32_t k = 0; k < n; k++)
        e->step[order[k]] = k;
    grow_tree(parent, graph, order, e->step, ancestor);
    TRY(number_in_postorder(e, pool->env, order, parent));
    TRY(count_columns(e, pool->env, graph));
    for (int32_t k = 0; k < n; k++)
        for (int c = 0; c < block; c++) {
            double length = (double)e->count[k] * block - c;
            e->entries += length;
            e->flops += length * length;
        }
    return SAAMG_OK;
}
