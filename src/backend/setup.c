#include "backend/setup.h"

#include <math.h>

static void finish_level(void *level)
{
    level_drop_values(level);
    pool_release(&((LevelMatrix *)level)->pool);
}

int level_create(LevelMatrix **level, Pool *pool, size_t size, const SetupOps *ops,
                 LevelMatrix like)
{
    TRY(pool_status(*level = pool_alloc_resource(pool, size, finish_level)));
    like.ops = ops;
    like.pool = like.graph_pool = like.value_pool = (Pool){pool->env};
    **level = like;
    return SAAMG_OK;
}

int level_graph(LevelMatrix *level)
{
    return level->graph.edge ? SAAMG_OK
                             : adjacency_create(&level->graph, &level->graph_pool, &level->a.rows);
}

void level_drop_graph(LevelMatrix *level)
{
    pool_release(&level->graph_pool);
    level->graph = (Adjacency){0};
}

void level_drop_values(LevelMatrix *level)
{
    level_drop_graph(level);
    pool_release(&level->value_pool);
    level->a.rows.value = level->reference = level->inverse = level->modes.value = NULL;
    level->weight = level->root = level->scale = NULL;
    level->exact = NULL;
}

int level_vector(const LevelMatrix *level, Pool *pool, int32_t ghosts, Vector **created)
{
    const Matrix *a = &level->a;
    return backend_vector(level->backend, pool, level->precision, a->rows.block, a->rows.nodes,
                          MAX(ghosts, a->halo.ghosts), created);
}

int level_diagonal(const LevelMatrix *level, Pool *pool, const double *blocks, Diagonal **created)
{
    const Symmetric *a = &level->a.rows;
    return level->backend->ops->diagonal(level->backend, pool, level->precision, a->block, a->nodes,
                                         blocks, (Scaling){level->root, level->root}, created);
}

/* The unit lies midway through the scale's range, which then fits a float whatever the units. */
int level_equilibrate(LevelMatrix *level, Pool *pool, Vector **scale)
{
    int64_t exponents[2];
    TRY(level->ops->scale_range(level, exponents));
    TRY(comm_reduce_integers(level->a.comm, REDUCE_MAX, 2, exponents));
    level->unit = ldexp(1, (int)((exponents[0] - exponents[1]) / 2));
    TRY(level_vector(level, pool, 0, scale));
    return level->ops->scale(level, *scale);
}

static int describe(LevelStatistics *figures, const Matrix *a, int64_t blocks)
{
    int b = a->rows.block;
    TRY(comm_reduce_integers(a->comm, REDUCE_SUM, 1, &blocks));
    *figures = (LevelStatistics){.unknowns = (double)a->layout.total * b,
                                 .nonzeros = (double)blocks * b * b,
                                 .block = b,
                                 .ranks = layout_ranks_in_use(&a->layout, a->comm),
                                 .repair = "none"};
    return SAAMG_OK;
}

int level_count(LevelStatistics *figures, const Matrix *a)
{
    return describe(figures, a, symmetric_full_blocks(&a->rows));
}

int level_describe(LevelStatistics *figures, const LevelMatrix *level)
{
    return describe(figures, &level->a, level->full_blocks);
}

int level_check_pivots(Statistics *statistics, const Options *options, Comm *comm, Pivots pivots,
                       const System *system)
{
    int64_t has_met[] = {pivots.free_modes > 0, pivots.indefinite_at >= 0};
    bool is_refused = has_met[1] && !options->admits_negative;
    if (is_refused && system)
        return FAIL(
            comm->env, SAAMG_ERROR_INDEFINITE,
            "the matrix is not positive definite: a motion of the node of row %lld has "
            "negative energy; check the materials and elements there, or say SAAMG_INDEFINITE",
            space_row_name(system->space, pivots.indefinite_at));
    if (is_refused)
        return FAIL(comm->env, SAAMG_ERROR_INDEFINITE,
                    "the matrix is not positive definite: a smooth motion has negative energy, as "
                    "it does past a buckling load or a natural frequency; if that is meant, say "
                    "SAAMG_INDEFINITE");
    TRY(comm_reduce_integers(comm, REDUCE_MAX, LENGTH(has_met), has_met));
    statistics->singular = statistics->singular || has_met[0];
    statistics->negative_curvature = statistics->negative_curvature || has_met[1];
    return SAAMG_OK;
}
