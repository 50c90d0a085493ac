/* `auto` counts the flops of minimum degree and of dissection by coordinates, which are both quick.
 * METIS is slow and seldom better than the second, so it is tried only in place of that. */
#include "direct/ordering.h"

#include "base/options.h"
#include "direct/dissection.h"

#include <math.h>

/* With fewer nodes, no order saves much over minimum degree. */
enum { FEWEST_TO_DISSECT = 500 };

/* METIS takes as long for each link of the graph as a factor does for some 4e4 flops, and saves
 * half of minimum degree's flops or more on a large mesh. */
#define FLOPS_WORTH_METIS 1e5

/* A dissection with this many times the flops of minimum degree had coordinates of no use. */
#define MISLED 3

typedef struct Contest {
    const Bsr *graph;
    int block;
    Elimination best;
    Pool pool; /* the best one's */

    /* The first thread to come runs minimum degree, while the others dissect. */
    atomic_bool wants_minimum_degree;
    Dissection *dissection;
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

/* A failure stays in the Env, which no other thread uses meanwhile. */
static void run_quick_orders(int thread, void *data)
{
    Contest *c = data;
    (void)thread;
    if (atomic_exchange(&c->wants_minimum_degree, false))
        enter_by(c, order_by_minimum_degree);
    dissection_work(c->dissection);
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

static int hold(Contest *c, Comm *comm, Points points, int ordering)
{
    SCOPED Pool scratch = {c->pool.env};
    bool is_auto = ordering == ORDERING_AUTO;
    int32_t nodes = c->graph->rows, *order = NULL;
    c->wants_minimum_degree = is_auto || ordering == ORDERING_MINIMUM_DEGREE ||
                              (ordering == ORDERING_COORDINATES && !points.xyz);
    if (points.xyz && (is_auto ? nodes >= FEWEST_TO_DISSECT : ordering == ORDERING_COORDINATES)) {
        TRY(NEW(&scratch, order, nodes));
        TRY(dissection_create(&c->dissection, &scratch, order, c->graph, points));
    }
    TRY(comm_agree(comm));
    threads_share(comm, c->dissection && nodes ? run_quick_orders : NULL, c);
    if (c->wants_minimum_degree)
        enter_by(c, order_by_minimum_degree);
    TRY(scratch.env->status);
    double flops = INFINITY;
    if (c->dissection)
        TRY(enter(c, order, &flops));
    if (ordering == ORDERING_METIS)
        return enter_by(c, order_by_metis);
    bool wants_metis = is_auto && nodes >= FEWEST_TO_DISSECT && flops > MISLED * c->best.flops &&
                       c->best.flops > FLOPS_WORTH_METIS * (double)bsr_blocks(c->graph);
    return wants_metis ? try_metis(c) : SAAMG_OK;
}

int ordering_choose(Elimination *e, Pool *pool, Comm *comm, const Bsr *graph, int block,
                    Points points, int ordering)
{
    Contest c = {graph, block, .best.flops = INFINITY, .pool = {pool->env}};
    int status = hold(&c, comm, points, ordering);
    pool_absorb(pool, &c.pool);
    *e = c.best;
    return status;
}
