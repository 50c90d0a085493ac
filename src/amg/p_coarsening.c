#include "amg/p_coarsening.h"

#include "matrix/lines.h"
#include "sparse/block.h"

#include <math.h>
#include <string.h>

/* A mid-side node lies within the first share of its edge's length from the edge's middle. Within
 * the second, the edge is straight. Both are squared. */
#define MOST_BULGE (0.15 * 0.15)
#define LEAST_BULGE (1e-6 * 1e-6)

/* The ends of its edge have no fewer neighbours than it, and among them at least this share of its
 * own: all, unless the caller left zeros out. */
#define SHARED 0.75

/* A mesh is quadratic if this share of a sample of its nodes is mid-side. */
#define MOSTLY 0.5
enum { SAMPLES = 256 };

/* A node with more neighbours is taken for a vertex. */
enum { MOST_NEIGHBOURS = 128 };

typedef struct Survey {
    const System *system;
    const Adjacency *rows;
    int dim;
    double *point;   /* [extended nodes][dim] */
    int32_t *degree; /* [extended nodes] */
    int32_t *seen;   /* [extended nodes] the last node that had it as a neighbour */
    Bsr ghost_rows;  /* once they are fetched; a neighbour that this rank does not see is -1 */
} Survey;

/* The ends of a mid-side node's edge, or -1 for a vertex. */
typedef struct Ends {
    int32_t first, second;
} Ends;

static const double *point_of(const Survey *s, int32_t i)
{
    return s->point + (int64_t)i * s->dim;
}

/* The square of i's distance from the middle of the ends, over that of theirs. */
static inline double bulge_of(const Survey *s, int32_t i, Ends ends)
{
    const double *x = point_of(s, i), *a = point_of(s, ends.first), *b = point_of(s, ends.second);
    double off = 0, length = 0;
    for (int d = 0; d < s->dim; d++) {
        off += (x[d] - (a[d] + b[d]) / 2) * (x[d] - (a[d] + b[d]) / 2);
        length += (a[d] - b[d]) * (a[d] - b[d]);
    }
    return length > 0 ? off / length : INFINITY;
}

/* A ghost passes for as long as its neighbours are not known. */
static bool shares_neighbours(const Survey *s, int32_t i, int32_t end)
{
    const Adjacency *rows = s->rows;
    const Bsr *far = &s->ghost_rows;
    int32_t ghost = end - rows->nodes, shared = 0;
    if (ghost >= far->rows)
        return true;
    if (ghost < 0)
        for (int64_t e = rows->start[end]; e < rows->start[end + 1]; e++)
            shared += s->seen[rows->edge[e].node] == i;
    else
        for (int64_t e = far->start[ghost]; e < far->start[ghost + 1]; e++)
            shared += far->column[e] >= 0 && s->seen[far->column[e]] == i;
    return shared >= SHARED * s->degree[i];
}

/* A regular or thin mesh has several pairs around a node. A pair wins if it is clearly straighter,
 * or else better connected. */
static Ends find_ends(const Survey *s, int32_t i)
{
    const int32_t *degree = s->degree;
    int32_t candidate[MOST_NEIGHBOURS], best = 0;
    int count = 0;
    double least = MOST_BULGE;
    Ends ends = {-1, -1};
    if (degree[i] > MOST_NEIGHBOURS)
        return ends;
    for (int64_t e = s->rows->start[i]; e < s->rows->start[i + 1]; e++) {
        int32_t j = s->rows->edge[e].node;
        s->seen[j] = i;
        if (degree[j] >= degree[i])
            candidate[count++] = j;
    }
    for (int m = 1; m < count; m++)
        for (int n = 0; n < m; n++) {
            Ends pair = {candidate[n], candidate[m]};
            int32_t score = MIN(degree[pair.first], degree[pair.second]);
            double bulge = MAX(bulge_of(s, i, pair), LEAST_BULGE);
            bool wins = 2 * bulge < least || (bulge < MIN(2 * least, MOST_BULGE) && score > best);
            if (wins && shares_neighbours(s, i, pair.first) &&
                shares_neighbours(s, i, pair.second)) {
                ends = pair;
                best = score;
                least = bulge;
            }
        }
    return ends;
}

static int start_survey(Survey *s, Pool *scratch)
{
    const Halo *halo = &s->system->matrix.halo;
    TRY(NEW(scratch, s->degree, halo_extent(halo)));
    TRY(NEW(scratch, s->seen, halo_extent(halo)));
    memset(s->seen, -1, (size_t)halo_extent(halo) * sizeof *s->seen);
    for (int32_t i = 0; i < halo->owned; i++)
        s->degree[i] = (int32_t)(s->rows->start[i + 1] - s->rows->start[i]);
    TRY(HALO_EXTEND(halo, scratch, s->point, s->system->space->coordinates, s->dim));
    return halo_fill(halo, sizeof *s->degree, s->degree);
}

/* Turns global numbers into extended nodes, or -1. */
static int find_nodes(const Matrix *a, Pool *scratch, int64_t count, const int64_t *id,
                      int32_t *node)
{
    const Halo *halo = &a->halo;
    IdMap ghosts = {scratch};
    for (int32_t k = 0; k < halo->ghosts; k++)
        TRY(idmap_add(&ghosts, halo->ghost_id[k], NULL));
    for (int64_t k = 0; k < count; k++) {
        int32_t ghost = idmap_find(&ghosts, id[k]);
        node[k] = ghost >= 0                       ? halo->owned + ghost
                  : layout_owns(&a->layout, id[k]) ? (int32_t)(id[k] - halo->first)
                                                   : -1;
    }
    return SAAMG_OK;
}

static int fetch_ghost_rows(Survey *s, Pool *pool)
{
    SCOPED Pool scratch = {pool->env};
    const Halo *halo = &s->system->matrix.halo;
    Bsr *far = &s->ghost_rows;
    int64_t *sent, *ids;
    Route route;
    far->rows = halo->ghosts;
    TRY(NEW_ZEROED(pool, far->start, far->rows + 1));
    for (int32_t k = 0; k < far->rows; k++)
        far->start[k + 1] = far->start[k] + s->degree[halo->owned + k];
    TRY(halo_route_of_rows(&route, &scratch, halo, s->rows->start, far->start));
    TRY(NEW(&scratch, sent, route.arrivals));
    TRY(NEW(&scratch, ids, route.items));
    TRY(NEW(pool, far->column, route.items));
    for (int64_t k = 0, at = 0; k < halo->route.arrivals; k++) {
        const int64_t *row = s->rows->start + halo->shared[k];
        for (int64_t e = row[0]; e < row[1]; e++)
            sent[at++] = halo_global(halo, s->rows->edge[e].node);
    }
    TRY(route_reply(&route, sizeof *ids, sent, ids));
    return find_nodes(&s->system->matrix, &scratch, route.items, ids, far->column);
}

static int judge_by_sample(const Survey *s, bool *is_quadratic)
{
    int64_t counts[2] = {0}; /* mid-side nodes, and all that have a neighbour */
    int32_t nodes = s->rows->nodes;
    for (int k = 0; k < MIN(SAMPLES, nodes); k++) {
        /* Steps of the golden ratio fall in with no period of the numbering. */
        int32_t i = (int32_t)(fmod(k * 0.6180339887498949, 1) * nodes);
        counts[0] += find_ends(s, i).first >= 0;
        counts[1] += s->degree[i] > 1;
    }
    TRY(comm_reduce_integers(s->system->comm, REDUCE_SUM, LENGTH(counts), counts));
    *is_quadratic = (double)counts[0] > MOSTLY * (double)counts[1];
    return SAAMG_OK;
}

/* A node whose edge does not end in two vertices becomes one itself. */
static int classify(const Survey *s, Pool *scratch, Ends *ends)
{
    const Halo *halo = &s->system->matrix.halo;
    int32_t *has_ends;
    TRY(NEW(scratch, has_ends, halo_extent(halo)));
    for (int32_t i = 0; i < halo->owned; i++)
        has_ends[i] = (ends[i] = find_ends(s, i)).first >= 0;
    TRY(halo_fill(halo, sizeof *has_ends, has_ends));
    for (int32_t i = 0; i < halo->owned; i++)
        if (has_ends[i] && (has_ends[ends[i].first] || has_ends[ends[i].second]))
            ends[i] = (Ends){-1, -1};
    return halo_fill(halo, sizeof *ends, ends);
}

static int number_vertices(PCoarsening *v, Pool *pool, Pool *layout_pool, const Survey *s,
                           const Ends *ends)
{
    const Halo *halo = &s->system->matrix.halo;
    const uint32_t *constrained = s->system->supports.mask, all = (1U << s->dim) - 1;
    int64_t count = 0;
    TRY(NEW(pool, v->number, halo_extent(halo)));
    for (int32_t i = 0; i < halo->owned; i++)
        v->number[i] =
            ends[i].first < 0 && s->degree[i] > 1 && constrained[i] != all ? count++ : -1;
    TRY(layout_create(&v->layout, layout_pool, s->system->comm, count));
    for (int32_t i = 0; i < halo->owned; i++)
        v->number[i] += v->number[i] < 0 ? 0 : v->layout.first;
    return halo_fill(halo, sizeof *v->number, v->number);
}

/* ---- Weights ---- */

typedef struct Stencil {
    int count;
    int32_t node[MOST_NEIGHBOURS];
    double weight[MOST_NEIGHBOURS];
} Stencil;

/* Adds the least weights that sum to zero and move the point that the stencil interpolates by
 * `shift`. Returns false if its nodes lie in a plane. */
static bool shift_stencil(const Survey *s, Stencil *stencil, const double *shift)
{
    int dim = s->dim;
    double arm[MOST_NEIGHBOURS][3], centre[3] = {0}, spread[9] = {0}, size[3] = {0}, inverse[9];
    for (int m = 0; m < stencil->count; m++)
        for (int d = 0; d < dim; d++)
            centre[d] += point_of(s, stencil->node[m])[d] / stencil->count;
    for (int m = 0; m < stencil->count; m++) {
        for (int d = 0; d < dim; d++)
            arm[m][d] = point_of(s, stencil->node[m])[d] - centre[d];
        for (int p = 0; p < dim; p++)
            for (int q = 0; q < dim; q++)
                spread[p * dim + q] += arm[m][p] * arm[m][q];
    }
    for (int d = 0; d < dim * dim; d++)
        size[d / dim] += spread[d % dim * (dim + 1)];
    if (!block_invert(dim, spread, size, 1e-4, inverse))
        return false;
    for (int m = 0; m < stencil->count; m++)
        for (int p = 0; p < dim; p++)
            for (int q = 0; q < dim; q++)
                stencil->weight[m] += arm[m][p] * inverse[p * dim + q] * shift[q];
    return true;
}

/* The mean of its ends would strain a curved edge under a rotation, so the other vertices around it
 * make up for the bulge. */
static void find_stencil(const Survey *s, const Ends *ends, int32_t i, Stencil *stencil)
{
    Ends own = ends[i];
    stencil->count = own.first < 0 ? 1 : 2;
    stencil->node[0] = own.first < 0 ? i : own.first;
    stencil->node[1] = own.second;
    stencil->weight[0] = stencil->weight[1] = 1.0 / stencil->count;
    if (own.first < 0 || bulge_of(s, i, own) <= LEAST_BULGE)
        return;
    for (int64_t e = s->rows->start[i]; e < s->rows->start[i + 1]; e++) {
        int32_t j = s->rows->edge[e].node;
        if (ends[j].first < 0 && j != own.first && j != own.second) {
            stencil->node[stencil->count] = j;
            stencil->weight[stencil->count++] = 0;
        }
    }
    double bulge[3];
    for (int d = 0; d < s->dim; d++)
        bulge[d] = point_of(s, i)[d] - (point_of(s, own.first)[d] + point_of(s, own.second)[d]) / 2;
    if (!shift_stencil(s, stencil, bulge))
        stencil->count = 2;
}

static int weigh(PCoarsening *v, Pool *pool, const Survey *s, const Ends *ends)
{
    const uint32_t *constrained = s->system->supports.mask;
    int b = s->dim;
    int64_t count = 0, column_room = 0, value_room = 0;
    Bsr *w = &v->weights;
    *w = (Bsr){s->rows->nodes, halo_extent(&s->system->matrix.halo), b, b};
    TRY(NEW_ZEROED(pool, w->start, w->rows + 1));
    TRY(RESERVE(pool, w->column, column_room, 3 * (int64_t)w->rows + 1));
    TRY(RESERVE(pool, w->value, value_room, column_room * b * b));
    for (int32_t i = 0; i < w->rows; w->start[++i] = count) {
        Stencil stencil;
        find_stencil(s, ends, i, &stencil);
        TRY(RESERVE(pool, w->column, column_room, count + stencil.count));
        TRY(RESERVE(pool, w->value, value_room, (count + stencil.count) * b * b));
        for (int m = 0; m < stencil.count; m++) {
            int32_t j = stencil.node[m];
            if (v->number[j] < 0)
                continue;
            double *block = memset(w->value + count * b * b, 0, (size_t)(b * b) * sizeof *block);
            for (int c = 0; c < b; c++)
                block[c * b + c] =
                    (constrained[i] | constrained[j]) >> c & 1 ? 0 : stencil.weight[m];
            w->column[count++] = j;
        }
    }
    return SAAMG_OK;
}

int p_coarsening_find(PCoarsening *vertices, Pool *pool, Pool *layout_pool, const System *system,
                      const Adjacency *rows)
{
    SCOPED Pool scratch = {pool->env};
    Survey s = {system, rows, system->space->dim};
    bool is_quadratic;
    Ends *ends;
    *vertices = (PCoarsening){0};
    if (!system->space->coordinates || system->space->numbering.block != system->space->dim)
        return SAAMG_OK;
    TRY(start_survey(&s, &scratch));
    /* Most linear meshes are told without the ghosts' rows. */
    TRY(judge_by_sample(&s, &is_quadratic));
    if (!is_quadratic)
        return SAAMG_OK;
    TRY(fetch_ghost_rows(&s, &scratch));
    TRY(judge_by_sample(&s, &is_quadratic));
    if (!is_quadratic)
        return SAAMG_OK;
    TRY(NEW(&scratch, ends, halo_extent(&system->matrix.halo)));
    TRY(classify(&s, &scratch, ends));
    TRY(number_vertices(vertices, pool, layout_pool, &s, ends));
    return weigh(vertices, pool, &s, ends);
}

int p_coarsening_pick_modes(Modes *coarse, Pool *pool, const PCoarsening *vertices,
                            const Modes *fine)
{
    int64_t each = vertices->weights.height * fine->count;
    coarse->count = fine->count;
    TRY(values_create(&coarse->value, pool, vertices->layout.count * each));
    for (int32_t i = 0; i < vertices->weights.rows; i++)
        if (vertices->number[i] >= 0)
            memcpy(coarse->value + (vertices->number[i] - vertices->layout.first) * each,
                   fine->value + i * each, (size_t)each * sizeof *fine->value);
    return SAAMG_OK;
}

int p_coarsening_restrict_lines(Bsr *coarse, Pool *pool, const Bsr *lines,
                                const PCoarsening *vertices)
{
    const int64_t *number = vertices->number;
    int32_t count = (int32_t)vertices->layout.count;
    PatternBuilder builder;
    TRY(builder_start(&builder, coarse, pool, count, count, 4 * (int64_t)count));
    coarse->height = coarse->width = lines->height;
    for (int32_t i = 0; i < lines->rows; i++) {
        if (number[i] < 0)
            continue;
        for (int m = 0; m < line_size(lines, i); m++) {
            int64_t member = number[line_members(lines, i)[m]];
            TRY(builder_add(&builder, &(int32_t){member - vertices->layout.first}, member >= 0));
        }
        builder_end_row(&builder);
    }
    return builder_finish(&builder);
}
