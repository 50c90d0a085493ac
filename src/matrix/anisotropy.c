/* Thin walls and stretched elements. A node of one hangs on its nearest neighbours alone, so it
 * cannot move without them, and a smoother that moves one node at a time achieves nothing. */
#include "matrix/lines.h"

#include "base/isa.h"
#include "matrix/window.h"

#include <math.h>

typedef struct EdgeSurvey {
    const System *system;
    double *point;   /* [extended nodes][dim] */
    float *longest;  /* [extended nodes] squared, like all lengths here */
    double *left;    /* [extended nodes] the share that LEFT_OVER bounds */
    double *carried; /* [nodes] the traces of a node's short edges */
    bool *is_short;  /* [blocks] */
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
    const Symmetric *a = &s->system->matrix.rows;
    float *restrict longest = s->longest;
    int64_t count = 0;
    for (int32_t i = 0; i < a->nodes; i++) {
        float least = INFINITY, most = 0;
        for (int64_t k = a->lower[i]; k < a->lower[i + 1]; k++) {
            int32_t j = a->column[k];
            float length = length_of(dim, s->point, i, j);
            least = MIN(least, length);
            most = MAX(most, length);
            shortest[j] = MIN(shortest[j], length);
            longest[j] = MAX(longest[j], length);
        }
        for (int64_t k = a->remote[i]; k < a->remote[i + 1]; k++) {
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

/* Over the translations that are free at node i. */
static double trace(const System *system, int32_t i, const double *block)
{
    int b = system->space->numbering.block;
    double sum = 0;
    for (int p = 0; p < MIN(b, system->space->dim); p++)
        sum += system->supports.constrained[(int64_t)i * b + p] ? 0 : block[p * b + p];
    return sum;
}

static bool is_short_edge(const EdgeSurvey *s, int32_t i, int32_t j)
{
    return length_of(s->system->space->dim, s->point, i, j) <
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
            s->carried[i] += trace(s->system, i, block);
            if (j < i)
                s->carried[j] += trace(s->system, j, block);
        }
}

static int mark_rows_of_short_edges(bool **marks, Pool *pool, const EdgeSurvey *s)
{
    const Symmetric *a = &s->system->matrix.rows;
    TRY(NEW_ZEROED(pool, *marks, a->nodes));
    for (int32_t i = 0; i < a->nodes; i++)
        for (int64_t k = a->lower[i]; k < a->lower[i + 1]; k++)
            (*marks)[i] |= is_short_edge(s, i, a->column[k]);
    return SAAMG_OK;
}

static int count_thin_nodes(EdgeSurvey *s, Pool *scratch, int64_t *count)
{
    const Matrix *a = &s->system->matrix;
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
        double own = trace(s->system, i, symmetric_block(&a->rows, i));
        s->left[i] = own > 0 ? 1 + s->carried[i] / own : 1;
        *count += s->left[i] < LEFT_OVER;
    }
    return halo_fill(&a->halo, sizeof *s->left, s->left);
}

static void keep_edges_of_thin_nodes(const EdgeSurvey *s, const int64_t *start)
{
    const Symmetric *a = &s->system->matrix.rows;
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

int anisotropy_find(bool **is_anisotropic, Pool *pool, const System *system)
{
    SCOPED Pool scratch = {pool->env}, kept = {pool->env};
    const Matrix *a = &system->matrix;
    EdgeSurvey s = {system};
    float *shortest;
    int64_t count;
    bool few;
    *is_anisotropic = NULL;
    if (!system->space->coordinates)
        return SAAMG_OK;
    TRY(NEW(&scratch, s.longest, halo_extent(&a->halo)));
    TRY(NEW(&scratch, shortest, a->rows.nodes));
    TRY(HALO_EXTEND(&a->halo, &scratch, s.point, system->space->coordinates, system->space->dim));
    TRY(anisotropy_is_rare(a, WITH_SIZE(system->space->dim, measure_edges, &s, shortest), &few));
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
