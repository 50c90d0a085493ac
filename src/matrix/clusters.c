#include "matrix/clusters.h"

#include "matrix/tight.h"

#include <string.h>

/* Tight edges that join more nodes run along a part, not through it, and are ignored. */
enum { LARGEST_CLUSTER = 48 };

static int32_t find_root(int32_t *parent, int32_t i)
{
    while (parent[i] != i)
        i = parent[i] = parent[parent[i]];
    return i;
}

/* Gives each node the first of this rank's that is joined to it within the rank. */
static void join_locally(const Symmetric *a, const bool *is_tight, int32_t *root)
{
    for (int32_t i = 0; i < a->nodes; i++) {
        root[i] = i;
        for (int64_t k = a->lower[i]; k < a->lower[i + 1]; k++)
            if (is_tight[k]) {
                int32_t own = find_root(root, i), other = find_root(root, a->column[k]);
                root[MAX(own, other)] = MIN(own, other);
            }
    }
    for (int32_t i = 0; i < a->nodes; i++)
        root[i] = root[root[i]];
}

/* Spreads the least global number through each cluster, across one border a round. */
static int label_nodes(const Matrix *a, const bool *is_tight, int64_t *label)
{
    SCOPED Pool scratch = {a->comm->env};
    const Symmetric *rows = &a->rows;
    int32_t *root;
    TRY(NEW(&scratch, root, rows->nodes));
    join_locally(rows, is_tight, root);
    for (int32_t i = 0; i < rows->nodes; i++)
        label[i] = a->layout.first + root[i];
    for (int64_t round = 0, changes = 1; changes && round < LARGEST_CLUSTER; round++) {
        TRY(halo_fill(&a->halo, sizeof *label, label));
        changes = 0;
        for (int32_t i = 0; i < rows->nodes; i++)
            for (int64_t k = rows->remote[i]; k < rows->remote[i + 1]; k++)
                if (is_tight[k] && label[rows->column[k]] < label[root[i]]) {
                    label[root[i]] = label[rows->column[k]];
                    changes = 1;
                }
        for (int32_t i = 0; i < rows->nodes; i++)
            label[i] = label[root[i]];
        TRY(comm_reduce_integers(a->comm, REDUCE_MAX, 1, &changes));
    }
    return SAAMG_OK;
}

static int find_anchors(Clusters *c, Pool *pool, const Matrix *a, const bool *is_tight)
{
    SCOPED Pool scratch = {pool->env};
    IdMap ghosts = {&scratch};
    int64_t *label;
    TRY(NEW(&scratch, label, halo_extent(&a->halo)));
    TRY(label_nodes(a, is_tight, label));
    TRY(NEW(pool, c->anchor, a->rows.nodes));
    for (int32_t i = 0; i < a->rows.nodes; i++)
        TRY(halo_index(&a->layout, &ghosts, label[i], &c->anchor[i]));
    return halo_create(&c->halo, pool, a->comm, &a->layout, ghosts.count, ghosts.id);
}

/* Finds the centres, and dissolves the clusters that are too large. */
static int measure_clusters(Clusters *c, Pool *pool, const System *system)
{
    SCOPED Pool scratch = {pool->env};
    int32_t n = c->halo.owned;
    int dim = system->space->dim;
    double(*sum)[4]; /* of a cluster's nodes, and of their coordinates over the largest size */
    TRY(NEW_ZEROED(&scratch, sum, halo_extent(&c->halo)));
    TRY(NEW(pool, c->centre, (int64_t)n * dim));
    for (int64_t i = 0; i < n; i++) {
        sum[c->anchor[i]][0]++;
        for (int d = 0; d < dim; d++)
            sum[c->anchor[i]][1 + d] += system->space->coordinates[i * dim + d] / LARGEST_CLUSTER;
    }
    TRY(halo_add(&c->halo, LENGTH(*sum), *sum));
    TRY(halo_fill(&c->halo, sizeof *sum, sum));

    double leaving = 0, anchored = 0;
    for (int64_t i = 0; i < n; i++) {
        const double *own = sum[c->anchor[i]];
        bool is_kept = own[0] <= LARGEST_CLUSTER;
        for (int d = 0; d < dim; d++)
            c->centre[i * dim + d] = is_kept ? own[1 + d] / own[0] * LARGEST_CLUSTER
                                             : system->space->coordinates[i * dim + d];
        c->anchor[i] = is_kept ? c->anchor[i] : (int32_t)i;
        leaving += c->anchor[i] >= n;
        anchored += !is_kept + (sum[i][0] <= LARGEST_CLUSTER ? sum[i][0] : 0);
    }
    double most[] = {leaving, anchored - n};
    TRY(comm_reduce(system->comm, REDUCE_MAX, LENGTH(most), most));
    c->are_cut = most[0] > 0;
    c->surplus = most[1] * system->comm->size / (double)system->matrix.layout.total;
    return SAAMG_OK;
}

int clusters_find(Clusters *clusters, Pool *pool, const System *system)
{
    SCOPED Pool scratch = {pool->env};
    bool *is_tight;
    *clusters = (Clusters){0};
    TRY(tight_edges(&is_tight, &scratch, system));
    if (!is_tight)
        return SAAMG_OK;
    TRY(find_anchors(clusters, pool, &system->matrix, is_tight));
    return measure_clusters(clusters, pool, system);
}

int clusters_unite(const Clusters *clusters, int *owner)
{
    const Halo *halo = &clusters->halo;
    SCOPED Pool scratch = {halo->route.comm->env};
    int *extended;
    TRY(NEW(&scratch, extended, halo_extent(halo)));
    memcpy(extended, owner, (size_t)halo->owned * sizeof *owner);
    TRY(halo_fill(halo, sizeof *extended, extended));
    for (int32_t i = 0; i < halo->owned; i++)
        owner[i] = extended[clusters->anchor[i]];
    return SAAMG_OK;
}
