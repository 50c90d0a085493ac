#include "backend/coarsening.h"

static void finish_coarsening(void *object)
{
    Coarsening *c = object;
    pool_release(&c->scratch);
    pool_release(&c->plan_pool);
    pool_release(&c->mode_pool);
    pool_release(&c->kept);
}

int coarsening_create(Coarsening **c, Pool *pool, size_t size, const CoarseningOps *ops,
                      LevelMatrix *level)
{
    TRY(pool_status(*c = pool_alloc_resource(pool, size, finish_coarsening)));
    **c = (Coarsening){ops, level, .unit = 1, {pool->env}};
    (*c)->scratch = (*c)->plan_pool = (*c)->mode_pool = (*c)->kept;
    level->backend->is_full = false;
    return SAAMG_OK;
}

LevelMatrix coarsening_outline(const Coarsening *c, int block)
{
    const LevelMatrix *level = c->level;
    return (LevelMatrix){.backend = level->backend,
                         level->precision,
                         .a = {level->a.comm, c->nodes, .rows.block = block},
                         .unit = c->unit,
                         .modes.count = level->modes.count};
}

/* No element gives a node a hundred neighbours beside others with a tenth as many. */
int coarsening_hub_degree(const Coarsening *c, int64_t uncoupled, int64_t *most)
{
    enum { EDGES, COUPLED };
    int32_t nodes = c->level->a.rows.nodes;
    int64_t totals[] = {[EDGES] = c->level->full_blocks - nodes, [COUPLED] = nodes - uncoupled};
    TRY(comm_reduce_integers(c->level->a.comm, REDUCE_SUM, LENGTH(totals), totals));
    *most = MAX(100, 10 * totals[EDGES] / MAX(totals[COUPLED], 1));
    return SAAMG_OK;
}

int coarsening_is_quadratic(const Coarsening *c, int64_t midside, int64_t coupled, bool *is)
{
    int64_t majority = 2 * midside - coupled;
    TRY(comm_reduce_integers(c->level->a.comm, REDUCE_SUM, 1, &majority));
    *is = majority > 0;
    return SAAMG_OK;
}

void coarsening_require_few_vertices(Coarsening *c)
{
    if (4 * c->nodes.total > 3 * c->level->a.layout.total)
        c->nodes = (Layout){0};
}
