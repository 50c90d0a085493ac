/* `auto` begins with the quicker of minimum degree and dissection by coordinates, and tries another
 * order only if the best factor so far would take much longer than finding that order does. */
#include "direct/ordering.h"

#include "base/options.h"
#include "direct/dissection.h"

#include <math.h>

/* The time of each, as flops of a factor, for a link or a node of the graph. */
#define MINIMUM_DEGREE_A_LINK 6e3
#define COORDINATES_A_LINK 1.5e3
#define COORDINATES_A_NODE 6e4
#define METIS_A_LINK 4e4
#define METIS_TO_START 1e8

/* How many times longer the factor must take. Dissection saves half the flops or more on a solid.
 * Minimum degree saves a quarter on some shells, and more only where the coordinates mislead. */
enum { WORTH_DISSECTION = 3, WORTH_MINIMUM_DEGREE = 30 };

/* A dissection with this many times the flops of minimum degree was misled. */
enum { MISLED = 3 };

typedef struct Contest {
    Comm *comm;
    const Bsr *graph;
    int block;
    Points points;
    Elimination best;
    Pool pool;        /* the best one's */
    double dissected; /* the flops by coordinates */
} Contest;

static int enter(Contest *c, const int32_t *order, double *flops)
{
    SCOPED Pool trial = {c->pool.env};
    Elimination e;
    TRY(elimination_create(&e, &trial, c->graph, c->block, order));
    *flops = e.flops;
    if (e.flops < c->best.flops) {
        pool_replace(&c->pool, &trial);
        c->best = e;
    }
    return SAAMG_OK;
}

static int enter_by(Contest *c, int (*find)(int32_t *, Env *, const Bsr *))
{
    SCOPED Pool scratch = {c->pool.env};
    int32_t *order;
    TRY(NEW(&scratch, order, c->graph->rows));
    TRY(find(order, scratch.env, c->graph));
    return enter(c, order, &(double){0});
}

/* Collective, as the other threads cannot know whether it is wanted. */
static int enter_by_coordinates(Contest *c, bool is_wanted)
{
    SCOPED Pool scratch = {c->pool.env};
    Dissection *dissection = NULL;
    int32_t *order = NULL;
    if (is_wanted) {
        TRY(NEW(&scratch, order, c->graph->rows));
        TRY(dissection_create(&dissection, &scratch, order, c->graph, c->points));
    }
    TRY(comm_agree(c->comm));
    threads_share(c->comm, is_wanted ? dissection_work : NULL, dissection);
    return is_wanted ? enter(c, order, &c->dissected) : SAAMG_OK;
}

/* `auto` does without a METIS that is absent, or cannot take this graph. */
static int try_metis(Contest *c)
{
    int status = enter_by(c, order_by_metis);
    if (status != SAAMG_ERROR_UNAVAILABLE && status != SAAMG_ERROR_LIMIT)
        return status;
    env_clear(c->pool.env);
    return SAAMG_OK;
}

static int choose(Contest *c, bool has_points)
{
    double links = (double)bsr_blocks(c->graph), by_degree = MINIMUM_DEGREE_A_LINK * links;
    double by_points = COORDINATES_A_LINK * links + COORDINATES_A_NODE * c->graph->rows;
    bool dissects_first = has_points && by_points < by_degree;
    if (!dissects_first)
        TRY(enter_by(c, order_by_minimum_degree));
    TRY(enter_by_coordinates(c, has_points && c->best.flops > WORTH_DISSECTION * by_points));
    if (dissects_first && c->best.flops > WORTH_MINIMUM_DEGREE * by_degree)
        TRY(enter_by(c, order_by_minimum_degree));
    bool wants_metis = c->dissected > MISLED * c->best.flops &&
                       c->best.flops > WORTH_DISSECTION * (METIS_A_LINK * links + METIS_TO_START);
    return wants_metis ? try_metis(c) : SAAMG_OK;
}

static int hold(Contest *c, int ordering)
{
    bool has_points = c->points.xyz && c->graph->rows > 0;
    if (ordering == ORDERING_AUTO)
        return choose(c, has_points);
    if (ordering == ORDERING_COORDINATES)
        TRY(enter_by_coordinates(c, has_points));
    if (ordering == ORDERING_COORDINATES && has_points)
        return SAAMG_OK;
    return enter_by(c, ordering == ORDERING_METIS ? order_by_metis : order_by_minimum_degree);
}

int ordering_choose(Elimination *e, Pool *pool, Comm *comm, const Bsr *graph, int block,
                    Points points, int ordering)
{
    Contest c = {comm, graph, block, points, {.flops = INFINITY}, {pool->env}, INFINITY};
    int status = hold(&c, ordering);
    pool_absorb(pool, &c.pool);
    *e = c.best;
    return status;
}
