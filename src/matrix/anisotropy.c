/* Thin walls and stretched elements. A node of one hangs on its nearest neighbours alone, so it
 * cannot move without them, and a smoother that moves one node at a time achieves nothing. */
#include "matrix/lines.h"

#include "base/isa.h"
#include "matrix/window.h"

#include <math.h>

typedef struct EdgeSurvey {
    const Structure *mesh;
    double *point;     /* [extended nodes][dim] */
    float *longest;    /* [extended nodes] squared, like all lengths here */
    int32_t *is_apart; /* [extended nodes] its edges do not count; or NULL */
    double *left;      /* [extended nodes] the share that LEFT_OVER bounds */
    double *carried;   /* [nodes] the traces of a node's short edges */
    bool *is_short;    /* [blocks] */
} EdgeSurvey;

KERNEL float length_of(int dim, const double *point, int64_t i, int64_t j)
{
    double sum = 0;
    UNROLLED_FOR (int d = 0; d < dim; d++)
        sum +=
            (point[i * dim + d] - point[j * dim + d]) * (point[i * dim + d] - point[j * dim + d]);
    return (float)sum;
}

/* Fills `longest`, and counts the nodes that have a short edge. */
KERNEL int64_t measure_edges(int dim, const EdgeSurvey *s, float *restrict shortest)
{
    const Symmetric *a = &s->mesh->a->rows;
    float *restrict longest = s->longest;
    int64_t count = 0;
    for (int32_t i = 0; i < a->nodes; i++) {
        float least = INFINITY, most = 0;
        for (int64_t k = a->lower[i]; k < a->lower[i + 1]; k++) {
            int32_t j = a->column[k];
            if (s->is_apart && s->is_apart[i] | s->is_apart[j])
                continue;
            float length = length_of(dim, s->point, i, j);
            least = MIN(least, length);
            most = MAX(most, length);
            shortest[j] = MIN(shortest[j], length);
            longest[j] = MAX(longest[j], length);
        }
        for (int64_t k = a->remote[i]; k < a->remote[i + 1]; k++) {
            if (s->is_apart && s->is_apart[i] | s->is_apart[a->column[k]])
                continue;
            float length = length_of(dim, s->point, i, a->column[k]);
            least = MIN(least, length);
            most = MAX(most, length);
        }
        shortest[i] = least;
        longest[i] = most;
    }
    for (int32_t i = 0; i < a->nodes; i++)
        count += shortest[i] < SHORT_EDGE * SHORT_EDGE * longest[i];
    return count;
}

/* Leaves `is_apart` NULL if no node is. */
static int set_hubs_apart(EdgeSurvey *s, Pool *pool)
{
    const Matrix *a = s->mesh->a;
    const Symmetric *rows = &a->rows;
    int32_t *count;
    int64_t are_any = false;
    TRY(NEW_ZEROED(pool, count, halo_extent(&a->halo)));
    for (int64_t k = rows->lower[0]; k < rows->lower[rows->nodes]; k++)
        count[rows->column[k]]++;
    for (int32_t i = 0; i < rows->nodes; i++) {
        int64_t own = rows->lower[i + 1] - rows->lower[i] + rows->remote[i + 1] - rows->remote[i];
        are_any |= count[i] = 1 + count[i] + own > MOST_EDGES;
    }
    TRY(comm_reduce_integers(a->comm, REDUCE_MAX, 1, &are_any));
    s->is_apart = are_any ? count : NULL;
    return halo_fill(&a->halo, sizeof *count, count);
}

/* Over the translations that are free at node i. */
static double trace(const Structure *mesh, int32_t i, const double *block)
{
    int b = mesh->a->rows.block;
    double sum = 0;
    for (int p = 0; p < MIN(b, mesh->dim); p++)
        sum += mesh->held[i] >> p & 1 ? 0 : block[p * b + p];
    return sum;
}

static bool is_short_edge(const EdgeSurvey *s, int32_t i, int32_t j)
{
    return length_of(s->mesh->dim, s->point, i, j) <
           SHORT_EDGE * SHORT_EDGE * MIN(s->longest[i], s->longest[j]);
}

static void weigh_short_edges(const EdgeSurvey *s, const Window *w, const Run *run)
{
    const Symmetric *a = &w->a->rows;
    for (int32_t i = w->first; i < w->end; i++)
        for (int64_t k = run->start[i]; k < run->start[i + 1]; k++) {
            int32_t j = a->column[k];
            s->is_short[k] = is_short_edge(s, i, j);
            if (!s->is_short[k])
                continue;
            const double *block = run_block(run, a->block * a->block, k);
            s->carried[i] += trace(s->mesh, i, block);
            if (j < i)
                s->carried[j] += trace(s->mesh, j, block);
        }
}

static int mark_rows_of_short_edges(bool **marks, Pool *pool, const EdgeSurvey *s)
{
    const Symmetric *a = &s->mesh->a->rows;
    TRY(NEW_ZEROED(pool, *marks, a->nodes));
    for (int32_t i = 0; i < a->nodes; i++)
        for (int64_t k = a->lower[i]; k < a->lower[i + 1]; k++)
            (*marks)[i] |= is_short_edge(s, i, a->column[k]);
    return SAAMG_OK;
}

static int count_thin_nodes(EdgeSurvey *s, Pool *scratch, int64_t *count)
{
    const Matrix *a = s->mesh->a;
    Window w;
    bool *is_read = NULL;
    TRY(halo_fill(&a->halo, sizeof *s->longest, s->longest));
    TRY(NEW_ZEROED(scratch, s->carried, a->rows.nodes));
    TRY(NEW(scratch, s->left, halo_extent(&a->halo)));
    if (a->deferred)
        TRY(mark_rows_of_short_edges(&is_read, scratch, s));
    TRY(window_open_on(&w, scratch, a, is_read));
    while (window_next(&w)) {
        weigh_short_edges(s, &w, &w.lower);
        weigh_short_edges(s, &w, &w.remote);
    }
    *count = 0;
    for (int32_t i = 0; i < a->rows.nodes; i++) {
        double own = trace(s->mesh, i, symmetric_block(&a->rows, i));
        s->left[i] = own > 0 ? 1 + s->carried[i] / own : 1;
        *count += s->left[i] < LEFT_OVER;
    }
    return halo_fill(&a->halo, sizeof *s->left, s->left);
}

static void keep_edges_of_thin_nodes(const EdgeSurvey *s, const int64_t *start)
{
    const Symmetric *a = &s->mesh->a->rows;
    for (int32_t i = 0; i < a->nodes; i++)
        for (int64_t k = start[i]; k < start[i + 1]; k++)
            s->is_short[k] &= MIN(s->left[i], s->left[a->column[k]]) < LEFT_OVER;
}

int anisotropy_is_rare(const Matrix *a, int64_t count, bool *is_rare)
{
    TRY(comm_reduce_integers(a->comm, REDUCE_SUM, 1, &count));
    *is_rare = (double)count <= FEW_THIN * (double)a->layout.total;
    return SAAMG_OK;
}

int anisotropy_find(bool **is_anisotropic, Pool *pool, const Structure *mesh)
{
    SCOPED Pool scratch = {pool->env}, kept = {pool->env};
    const Matrix *a = mesh->a;
    EdgeSurvey s = {mesh};
    float *shortest;
    int64_t count;
    bool few;
    *is_anisotropic = NULL;
    if (!mesh->xyz)
        return SAAMG_OK;
    TRY(NEW(&scratch, s.longest, halo_extent(&a->halo)));
    TRY(NEW(&scratch, shortest, a->rows.nodes));
    TRY(HALO_EXTEND(&a->halo, &scratch, s.point, mesh->xyz, mesh->dim));
    TRY(anisotropy_is_rare(a, WITH_SIZE(mesh->dim, measure_edges, &s, shortest), &few));
    if (!few)
        TRY(set_hubs_apart(&s, &scratch));
    if (s.is_apart)
        TRY(anisotropy_is_rare(a, WITH_SIZE(mesh->dim, measure_edges, &s, shortest), &few));
    if (few)
        return SAAMG_OK;

    TRY(NEW_ZEROED(&kept, s.is_short, a->rows.blocks));
    TRY(count_thin_nodes(&s, &scratch, &count));
    TRY(anisotropy_is_rare(a, count, &few));
    if (few)
        return SAAMG_OK;
    keep_edges_of_thin_nodes(&s, a->rows.lower);
    keep_edges_of_thin_nodes(&s, a->rows.remote);
    pool_absorb(pool, &kept);
    *is_anisotropic = s.is_short;
    return SAAMG_OK;
}
