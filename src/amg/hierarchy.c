#include "amg/hierarchy.h"

#include "amg/galerkin.h"
#include "amg/prolongator.h"
#include "amg/tentative.h"
#include "policy/multigrid.h"

/* Does a step, and books its time under a phase of the statistics. */
#define STEP(phase, call)                                                                          \
    do {                                                                                           \
        TRY(call);                                                                                 \
        h->statistics->phase += clock_lap(&h->clock);                                              \
    } while (0)

/* What a level passes down. There is no level below if `nodes` has none. */
typedef struct Coarsening {
    Layout nodes;
    Modes modes;
    Bsr lines;
    double unit; /* 1 after aggregation, whose T has columns of unit energy on the diagonal */
    Pool *pool;  /* of the modes */
} Coarsening;

/* ---- The prolongator ---- */

static int interpolate_from_vertices(Hierarchy *h, LevelMatrix *level, Coarsening *c)
{
    SCOPED Pool scratch = {h->pool->env};
    PCoarsening vertices;
    STEP(aggregate_s,
         p_coarsening_find(&vertices, &scratch, h->pool, level->system, &level->graph));
    if (vertices.layout.total == 0)
        return SAAMG_OK;
    c->nodes = vertices.layout;
    c->unit = level->unit;
    TRY(p_coarsening_pick_modes(&c->modes, c->pool, &vertices, &level->modes));
    if (level->lines.start)
        TRY(p_coarsening_restrict_lines(&c->lines, h->pool, &level->lines, &vertices));
    STEP(prolongator_s, prolongator_of_p_coarsening(level, h->pool, &vertices));
    return SAAMG_OK;
}

static int choose_omega(double *omega, const Hierarchy *h, int index)
{
    const Level *level = &h->cycle.level[index];
    double radius = level->smoother.radius;
    *omega = 0;
    if (h->options->prolongation == PROLONGATION_TENTATIVE)
        return SAAMG_OK;
    if (radius == 0)
        TRY(jacobi_radius(&radius, &level->equation, &h->level[index]->a.layout, &level->jacobi,
                          PROLONGATOR_STEPS));
    *omega = PROLONGATOR_DAMPING / radius;
    return SAAMG_OK;
}

static int smooth_aggregates(Hierarchy *h, int index, Coarsening *c)
{
    SCOPED Pool scratch = {h->pool->env};
    const Options *options = h->options;
    LevelMatrix *level = h->level[index];
    int distance = choose_distance(options, index, &h->statistics->level[index], !level->a.source);
    Graph graph;
    Aggregates aggregates;
    double omega;
    STEP(aggregate_s, strength_graph(&graph, &scratch, level, options->strength_threshold));
    STEP(aggregate_s, aggregate(&aggregates, &scratch, h->pool, &graph, distance));
    if (aggregates.layout.total == 0)
        return SAAMG_OK;
    choose_owners(&aggregates.layout, level->a.comm, level->modes.count, options);
    c->nodes = aggregates.layout;
    STEP(prolongator_s, tentative_prolongator(level, &aggregates, &c->modes, c->pool));
    STEP(smoother_s, choose_omega(&omega, h, index));
    STEP(prolongator_s, smoothed_prolongator(level, h->pool, &graph, &aggregates, omega));
    return SAAMG_OK;
}

/* Gives the last level its P and the pattern of a level below, unless no two nodes are coupled. */
static int coarsen(Hierarchy *h, int index)
{
    const Options *options = h->options;
    LevelMatrix *level = h->level[index], *coarse;
    SCOPED Pool mode_pool = {h->pool->env};
    Coarsening c = {.unit = 1, &mode_pool};
    STEP(aggregate_s, level_graph(level));
    if (index == 0 && !options->aggressive_levels && options->prolongation == PROLONGATION_SMOOTHED)
        TRY(interpolate_from_vertices(h, level, &c));
    if (c.nodes.total == 0)
        TRY(smooth_aggregates(h, index, &c));
    if (c.nodes.total == 0)
        return SAAMG_OK;
    /* The peak of memory is ahead, and none of these is read again. */
    pool_free(&level->value_pool, level->modes.value);
    pool_free(&level->value_pool, level->inverse);
    pool_free(&level->value_pool, level->scale);
    STEP(galerkin_s, galerkin_plan(level, h->pool, &c.nodes, c.unit, &coarse));
    coarse->modes = c.modes;
    coarse->lines = c.lines;
    pool_absorb(&coarse->value_pool, &mode_pool);
    h->level[h->levels++] = coarse;
    return SAAMG_OK;
}

/* ---- The cycle ---- */

static int create_vectors(Hierarchy *h, int index, bool is_visited_twice)
{
    Level *level = &h->cycle.level[index];
    Equation *e = &level->equation;
    int32_t ghosts = MAX(level->coarsest.ghosts, index ? h->level[index - 1]->p.halo.ghosts : 0);
    Vector **vectors[] = {&e->b, &e->x, &e->r, &e->spare, &level->first};
    for (int k = 0; k < LENGTH(vectors) - !is_visited_twice; k++)
        TRY(level_vector(h->level[index], h->cycle_pool, ghosts, vectors[k]));
    return SAAMG_OK;
}

static int create_factor(Hierarchy *h, int index)
{
    Level *level = &h->cycle.level[index];
    h->statistics->level[index].smoother = "direct";
    STEP(smoother_s, direct_create(&level->coarsest, h->cycle_pool, &h->coarsest, h->pool,
                                   h->level[index], h->options, h->statistics));
    return create_vectors(h, index, false);
}

static int create_smoother(Hierarchy *h, int index)
{
    Level *level = &h->cycle.level[index];
    LevelMatrix *matrix = h->level[index];
    LevelStatistics *figures = &h->statistics->level[index];
    TRY(create_vectors(h, index, index > 0 && visits_twice(h->options, figures, figures - 1)));
    STEP(upload_s, matrix->ops->matrix(matrix, h->cycle_pool, &level->equation.a));
    STEP(smoother_s, inverse_of_diagonal(&level->jacobi, h->cycle_pool, matrix));
    STEP(smoother_s, smoother_create(&level->smoother, h->cycle_pool, &level->equation, matrix,
                                     &level->jacobi, h->options));
    smoother_report(&level->smoother, figures);
    h->statistics->repairs += level->smoother.repair != REPAIR_NONE;
    return SAAMG_OK;
}

/* Gives the level below its values, and the cycle the way to it. */
static int descend(Hierarchy *h, int index)
{
    LevelMatrix *level = h->level[index], *coarse = h->level[index + 1];
    STEP(galerkin_s, level->ops->galerkin(level, coarse));
    STEP(smoother_s, coarse->ops->invert(coarse));
    TRY(level_check_pivots(h->statistics, coarse->a.comm, coarse->pivots, NULL));
    TRY(level_count(&h->statistics->level[index + 1], &coarse->a));
    STEP(upload_s, level->ops->prolongator(level, coarse, h->cycle_pool, &h->cycle.level[index].p));
    if (level->a.source)
        pool_free(h->pool, level->p.extended.value);
    level_drop_values(level);
    return SAAMG_OK;
}

/* ---- The set-up ---- */

static int set_up_levels(Hierarchy *h, bool refresh)
{
    LevelMatrix *finest = h->level[0];
    if (!refresh) {
        STEP(prolongator_s, modes_create(&finest->modes, &finest->value_pool, finest->system));
        STEP(smoother_s, lines_find(&finest->lines, h->pool, finest->system));
    }
    STEP(upload_s, level_equilibrate(finest, h->cycle_pool, &h->cycle.scale));
    h->cycle.unit = finest->unit;
    for (int index = 0; index < h->levels; index++) {
        bool is_coarsest = h->statistics->level[index].unknowns <= h->options->coarse_size;
        h->cycle.level[h->cycle.levels++] = (Level){{finest->backend}, is_coarsest};
        TRY(is_coarsest ? create_factor(h, index) : create_smoother(h, index));
        if (!refresh && !is_coarsest && h->levels < MAX_LEVELS)
            TRY(coarsen(h, index));
        if (index + 1 < h->levels)
            TRY(descend(h, index));
    }
    return SAAMG_OK;
}

int hierarchy_set_up(Hierarchy *h, bool refresh)
{
    h->cycle = (Cycle){cycle_preconditioner};
    h->clock = clock_seconds();
    int status = set_up_levels(h, refresh);
    for (int index = 0; index < h->levels; index++)
        level_drop_values(h->level[index]);
    return status;
}
