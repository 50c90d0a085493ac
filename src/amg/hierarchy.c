#include "amg/hierarchy.h"

#include "amg/numeric.h"
#include "amg/tentative.h"

#include <string.h>

/* P is smoothed by this much over the largest eigenvalue of D⁻¹A, as these few steps estimate it.
 */
#define SMOOTHING 1.4
enum { LANCZOS_STEPS = 5 };

enum { MANY_NEIGHBOURS = 20 };

void hierarchy_init(Hierarchy *h, const System *system, const Options *options, Backend *backend,
                    Statistics *statistics)
{
    *h = (Hierarchy){system, options, backend, statistics};
    h->coarsening_pool = h->cycle_pool = (Pool){system->comm->env};
}

void hierarchy_release(Hierarchy *h)
{
    pool_release(&h->cycle_pool);
    pool_release(&h->coarsening_pool);
}

/* Gives the coarsest level to one rank, and any other small one to fewer. Those shrink by steps,
 * so that none of them hears from very many. */
static void gather(Layout *layout, const Comm *comm, int block, const Options *options)
{
    enum { MOST_MERGED = 8 };
    int64_t unknowns = layout->total * block, ranks = 1;
    int64_t fewest = (layout_ranks_in_use(layout, comm) + MOST_MERGED - 1) / MOST_MERGED;
    if (unknowns > options->coarse_size)
        ranks = MAX(fewest, unknowns / options->gather_size);
    if (ranks < comm->size)
        layout_merge(layout, comm->rank, (int)((comm->size + ranks - 1) / ranks));
}

/* Without a stored matrix, P is most of the memory. Where nodes have many neighbours, larger
 * aggregates make it smaller for few more iterations. */
static int choose_distance(const Hierarchy *h, int index, const Matrix *a)
{
    const LevelStatistics *figures = &h->statistics->level[index];
    bool is_dense = figures->nonzeros > MANY_NEIGHBOURS * figures->unknowns * figures->block;
    return index < h->options->aggressive_levels || (a->source && is_dense) ? 3 : 2;
}

static int choose_omega(double *omega, const Hierarchy *h, const Level *level, const Matrix *a)
{
    double radius = level->smoother.radius;
    *omega = 0;
    if (h->options->prolongation == PROLONGATION_TENTATIVE)
        return SAAMG_OK;
    if (radius == 0)
        TRY(jacobi_radius(&radius, &level->equation, &a->layout, &level->jacobi, LANCZOS_STEPS));
    *omega = SMOOTHING / radius;
    return SAAMG_OK;
}

/* These two give the newest coarsening its P, and `coarse` its modes. They leave the total of the
 * coarse nodes' layout at zero if they find none. */

static int coarsen_to_vertices(Hierarchy *h, Stage *fine, const Adjacency *rows, Stage *coarse,
                               Layout *layout)
{
    SCOPED Pool scratch = {fine->pool.env};
    const Options *options = h->options;
    double clock = clock_seconds();
    Vertices vertices;
    if (h->coarsenings > 0 || options->aggressive_levels > 0 ||
        options->prolongation == PROLONGATION_TENTATIVE)
        return SAAMG_OK;
    TRY(vertices_find(&vertices, &scratch, &h->coarsening_pool, h->system, rows));
    *layout = vertices.layout;
    h->statistics->aggregate_s += clock_lap(&clock);
    if (layout->total == 0)
        return SAAMG_OK;
    TRY(vertices_pick_modes(&coarse->modes, &coarse->pool, &vertices, &fine->modes));
    if (fine->input.lines)
        TRY(vertices_restrict_lines(&h->lines[1], &h->coarsening_pool, fine->input.lines,
                                    &vertices));
    TRY(prolongator_of_vertices(&h->coarsening->p, &h->coarsening_pool, fine->input.a, &vertices));
    h->statistics->prolongator_s += clock_lap(&clock);
    return SAAMG_OK;
}

static int coarsen_to_aggregates(Hierarchy *h, Stage *fine, const Adjacency *rows, Pool *row_pool,
                                 Stage *coarse, Layout *layout)
{
    SCOPED Pool scratch = {fine->pool.env};
    const Options *options = h->options;
    const Matrix *a = fine->input.a;
    const Diagonals *diagonals = &fine->input.diagonals;
    int index = h->coarsenings;
    Pool *pool = &h->coarsening_pool;
    Statistics *statistics = h->statistics;
    double clock = clock_seconds(), omega;

    Graph graph;
    Aggregates aggregates;
    ProlongatorDraft draft;
    Prolongator *p = &h->coarsening[index].p;
    TRY(strength_graph(&graph, &scratch, a, rows, fine->input.lines, diagonals,
                       options->strength_threshold));
    TRY(aggregate(&aggregates, &scratch, pool, &graph, choose_distance(h, index, a)));
    *layout = aggregates.layout;
    gather(layout, a->comm, fine->modes.count, options);
    statistics->aggregate_s += clock_lap(&clock);
    if (layout->total == 0)
        return SAAMG_OK;

    TRY(choose_omega(&omega, h, &h->cycle.level[index], a));
    statistics->smoother_s += clock_lap(&clock);
    TRY(tentative_prolongator(&fine->modes, &coarse->modes, &coarse->pool, a, diagonals,
                              aggregates.of, layout));
    TRY(prolongator_start(p, pool, &draft, &scratch, &graph, row_pool, aggregates.of, layout,
                          fine->modes.count, fine->modes.value, omega));
    TRY(numeric_smooth(h, index, fine, &draft));
    TRY(prolongator_finish(p, &draft));
    statistics->prolongator_s += clock_lap(&clock);
    return SAAMG_OK;
}

/* Adds a coarsening below the last level, unless no two of its nodes are coupled. */
static int coarsen(Hierarchy *h, Stage *fine, Stage *coarse)
{
    SCOPED Pool row_pool = {fine->pool.env};
    const Matrix *a = fine->input.a;
    int index = h->coarsenings;
    Coarsening *c = &h->coarsening[index];
    Pool *pool = &h->coarsening_pool;
    Statistics *statistics = h->statistics;
    double clock = clock_seconds();
    Adjacency rows;
    Layout layout = {0};
    TRY(adjacency_create(&rows, &row_pool, &a->rows));
    statistics->aggregate_s += clock_lap(&clock);
    TRY(coarsen_to_vertices(h, fine, &rows, coarse, &layout));
    c->keeps_units = layout.total > 0;
    if (layout.total == 0)
        TRY(coarsen_to_aggregates(h, fine, &rows, &row_pool, coarse, &layout));
    if (layout.total == 0)
        return SAAMG_OK;
    pool_release(&row_pool);
    pool_free(&fine->pool, fine->modes.value);
    pool_free(&fine->pool, fine->input.diagonals.inverse);
    pool_free(&fine->pool, fine->input.diagonals.scale);

    clock = clock_seconds();
    TRY(galerkin_plan(&c->plan, a->source ? &fine->pool : pool, &c->coarse, pool, a, &c->p,
                      &layout));
    statistics->galerkin_s += clock_lap(&clock);
    TRY(numeric_hand_over(h, index, fine));
    statistics->upload_s += clock_lap(&clock);
    h->coarsenings++;
    return SAAMG_OK;
}

static int invert_lines(Hierarchy *h, int index, Stage *stage)
{
    LevelInput *input = &stage->input;
    double clock = clock_seconds();
    if (!hierarchy_has_lines(h, index))
        return SAAMG_OK;
    input->lines = &h->lines[index];
    TRY(lines_invert(&h->lines[index], &stage->pool, input->a, input->diagonals.weight));
    h->statistics->smoother_s += clock_lap(&clock);
    return SAAMG_OK;
}

static int set_up_levels(Hierarchy *h, bool refresh, Stage *fine, Stage *coarse)
{
    Statistics *statistics = h->statistics;
    double clock = clock_seconds();
    if (!refresh)
        TRY(modes_create(&fine->modes, &statistics->near_nullspace, &fine->pool, h->system));
    statistics->prolongator_s += clock_lap(&clock);
    TRY(numeric_start(h, refresh, fine));
    if (!refresh && (h->method == METHOD_AUTO || h->method == METHOD_AMG))
        TRY(lines_find(h->lines, &h->coarsening_pool, h->system));
    statistics->smoother_s += clock_lap(&clock);

    for (int index = 0;; index++) {
        TRY(invert_lines(h, index, fine));
        TRY(level_create(h, index, &fine->input));
        bool is_last = h->cycle.level[index].treatment != BY_SMOOTHING || index == MAX_LEVELS - 1;
        if (!refresh && !is_last)
            TRY(coarsen(h, fine, coarse));
        if (index == h->coarsenings)
            return comm_agree(h->system->comm);
        TRY(numeric_descend(h, index, refresh, fine, coarse));
        *fine = *coarse;
        *coarse = (Stage){.pool = {fine->pool.env}, {fine->pool.env}};
    }
}

int hierarchy_set_up(Hierarchy *h, bool refresh, const Operator *exact)
{
    Stage coarse = {.pool = {h->system->comm->env}, {h->system->comm->env}};
    Stage fine = {{&h->system->matrix, .exact = exact}, .pool = coarse.pool, coarse.smoothed};
    pool_release(&h->cycle_pool);
    h->cycle = (Cycle){0};
    /* A backend keeps its prolongators only in the cycle's precision. */
    refresh = refresh && (!h->resident[0] || h->precision == h->options->precision);
    if (!refresh) {
        pool_release(&h->coarsening_pool);
        memset(h->resident, 0, sizeof h->resident);
        h->coarsenings = 0;
        h->lines[0] = h->lines[1] = (Bsr){0};
        h->coarsest_plan.is_made = false;
        h->method = h->options->method;
        h->precision = h->options->precision;
    }
    int status = set_up_levels(h, refresh, &fine, &coarse);
    pool_release(&fine.smoothed);
    pool_release(&fine.pool);
    pool_release(&coarse.pool);
    if (status == SAAMG_OK)
        cycle_finish(&h->cycle);
    return status;
}
