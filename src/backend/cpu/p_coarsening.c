#include "backend/border.h"
#include "backend/cpu/coarsening.h"

#include <math.h>
#include <string.h>

#define FORMULA static inline
#define GLOBAL
typedef int64_t Offset;
#include "backend/midside.h"

static int start_survey(Survey *s, Coarsening *c)
{
    const Halo *halo = &c->level->a.halo;
    const Structure *mesh = &c->level->structure;
    const Adjacency *rows = &c->level->graph;
    double *point;
    int *degree;
    TRY(NEW(&c->scratch, degree, halo_extent(halo)));
    for (int32_t i = 0; i < halo->owned; i++)
        degree[i] = (int)(rows->start[i + 1] - rows->start[i]);
    TRY(NEW(&c->scratch, point, (int64_t)halo_extent(halo) * mesh->dim));
    /* An odd node lies nowhere, so it is neither interpolated nor an end. */
    for (int64_t k = 0; k < (int64_t)halo->owned * mesh->dim; k++)
        point[k] = mesh->is_odd && mesh->is_odd[k / mesh->dim] ? NAN : mesh->xyz[k];
    TRY(halo_fill(halo, (size_t)mesh->dim * sizeof *point, point));
    *s = (Survey){rows->nodes, mesh->dim,   mesh->is_distorted, point,
                  degree,      rows->start, rows->edge};
    return halo_fill(halo, sizeof *degree, degree);
}

static int fetch_ghost_rows(Survey *s, Coarsening *c)
{
    SCOPED Pool scratch = {c->kept.env};
    const Halo *halo = &c->level->a.halo;
    Bsr shared = {(int32_t)halo->route.arrivals}, ghosts;
    TRY(NEW_ZEROED(&scratch, shared.start, shared.rows + 1));
    for (int32_t k = 0; k < shared.rows; k++)
        shared.start[k + 1] = shared.start[k] + s->degree[halo->shared[k]];
    TRY(NEW(&scratch, shared.column, bsr_blocks(&shared)));
    for (int32_t k = 0; k < shared.rows; k++)
        for (int m = 0; m < s->degree[halo->shared[k]]; m++)
            shared.column[shared.start[k] + m] = s->edge[s->start[halo->shared[k]] + m].node;
    TRY(border_fetch_neighbours(&ghosts, &c->scratch, &c->level->a, &shared));
    s->ghost_start = ghosts.start;
    s->ghost_neighbour = ghosts.column;
    return SAAMG_OK;
}

static int judge_by_sample(const Survey *s, const Coarsening *c, bool *is_quadratic)
{
    int64_t midside = 0, coupled = 0;
    for (int k = 0; k < MIN(SAMPLES, s->nodes); k++) {
        midside += find_ends(s, sample_node(s, k)).first >= 0;
        coupled += s->degree[sample_node(s, k)] > 1;
    }
    return coarsening_is_quadratic(c, midside, coupled, is_quadratic);
}

/* A node whose edge does not end in two vertices becomes one itself. */
static int classify(const Survey *s, Coarsening *c, Ends *ends)
{
    const Halo *halo = &c->level->a.halo;
    int32_t *has_ends;
    TRY(NEW(&c->scratch, has_ends, halo_extent(halo)));
    for (int32_t i = 0; i < halo->owned; i++)
        has_ends[i] = (ends[i] = find_ends(s, i)).first >= 0;
    TRY(halo_fill(halo, sizeof *has_ends, has_ends));
    for (int32_t i = 0; i < halo->owned; i++)
        if (has_ends[i] && (has_ends[ends[i].first] || has_ends[ends[i].second]))
            ends[i] = (Ends){-1, -1};
    return halo_fill(halo, sizeof *ends, ends);
}

static int number_vertices(const Survey *s, Coarsening *c, const Ends *ends, int32_t **column_of)
{
    bool *is_vertex;
    TRY(NEW(&c->scratch, is_vertex, s->nodes));
    for (int32_t i = 0; i < s->nodes; i++)
        is_vertex[i] = is_kept(s, i, ends[i], c->level->structure.held[i]);
    TRY(selection_number(c, is_vertex, column_of));
    coarsening_require_few_vertices(c);
    return SAAMG_OK;
}

/* P's owned rows, which are zero at constrained unknowns. */
static int weigh(Bsr *w, Coarsening *c, const Survey *s, const Ends *ends, const int32_t *column_of)
{
    const uint32_t *constrained = c->level->structure.held;
    Pool *pool = &c->scratch;
    int b = s->dim;
    int64_t count = 0, column_room = 0, value_room = 0;
    *w = (Bsr){s->nodes, .height = b, b};
    TRY(NEW_ZEROED(pool, w->start, w->rows + 1));
    TRY(RESERVE(pool, w->column, column_room, 3 * (int64_t)w->rows + 1));
    TRY(RESERVE(pool, w->value, value_room, column_room * b * b));
    for (int32_t i = 0; i < w->rows; w->start[++i] = count) {
        Stencil stencil;
        find_stencil(&stencil, s, ends, i);
        for (int k = 0; k < s->degree[i]; k++) {
            int j = neighbour_of(s, i, k);
            if (!is_in_stencil(&stencil, ends, j) || column_of[j] < 0)
                continue;
            TRY(RESERVE(pool, w->column, column_room, count + 1));
            TRY(RESERVE(pool, w->value, value_room, (count + 1) * b * b));
            double *block = memset(w->value + count * b * b, 0, (size_t)(b * b) * sizeof *block);
            double weight = weight_in_stencil(s, &stencil, j);
            for (int p = 0; p < b; p++)
                block[p * b + p] = (constrained[i] | constrained[j]) >> p & 1 ? 0 : weight;
            w->column[count++] = column_of[j];
        }
    }
    return SAAMG_OK;
}

/* The same lines among the vertices alone. */
static int restrict_lines(Coarsening *c, const int32_t *column_of)
{
    const Bsr *lines = &c->level->lines;
    Bsr *coarse = &((CpuCoarsening *)c)->lines;
    int32_t count = (int32_t)c->nodes.count;
    PatternBuilder builder;
    TRY(builder_start(&builder, coarse, &c->kept, count, count, 4 * (int64_t)count));
    coarse->height = coarse->width = lines->height;
    for (int32_t i = 0; i < lines->rows; i++) {
        if (column_of[i] < 0)
            continue;
        for (int m = 0; m < line_size(lines, i); m++) {
            const int32_t *member = &column_of[line_members(lines, i)[m]];
            TRY(builder_add(&builder, member, *member >= 0));
        }
        builder_end_row(&builder);
    }
    return builder_finish(&builder);
}

static int interpolate(const Survey *s, Coarsening *c)
{
    int32_t extent = halo_extent(&c->level->a.halo), *column_of;
    Ends *ends;
    Bsr weights;
    TRY(NEW(&c->scratch, ends, extent));
    TRY(classify(s, c, ends));
    TRY(number_vertices(s, c, ends, &column_of));
    if (c->nodes.total == 0)
        return SAAMG_OK;
    TRY(weigh(&weights, c, s, ends, column_of));
    TRY(selection_finish(c, column_of, &weights));
    return c->level->has_lines ? restrict_lines(c, column_of) : SAAMG_OK;
}

int cpu_p_coarsen(Coarsening *c)
{
    Survey s;
    bool is_quadratic;
    TRY(start_survey(&s, c));
    /* Most linear meshes are told without the ghosts' rows. */
    TRY(judge_by_sample(&s, c, &is_quadratic));
    if (is_quadratic) {
        TRY(fetch_ghost_rows(&s, c));
        TRY(judge_by_sample(&s, c, &is_quadratic));
    }
    if (is_quadratic)
        TRY(interpolate(&s, c));
    pool_release(&c->scratch);
    return SAAMG_OK;
}
