#include "amg/galerkin.h"

static int add_row(PatternBuilder *builder, const Bsr *a, int32_t i)
{
    return builder_add(builder, a->column + a->start[i], a->start[i + 1] - a->start[i]);
}

typedef struct Operands {
    const Symmetric *h;
    const Bsr *left, *right;
} Operands;

/* A row of H P is of no use where P's is empty, and stays empty too. */
static int add_row_of_hp(PatternBuilder *builder, int32_t i, const void *operands)
{
    const Symmetric *a = ((const Operands *)operands)->h;
    const Bsr *p = ((const Operands *)operands)->right;
    if (p->start[i + 1] == p->start[i])
        return SAAMG_OK;
    for (int64_t k = a->lower[i]; k < a->lower[i + 1]; k++)
        TRY(add_row(builder, p, a->column[k]));
    TRY(add_row(builder, p, i));
    for (int64_t k = a->remote[i]; k < a->remote[i + 1]; k++)
        TRY(add_row(builder, p, a->column[k]));
    return SAAMG_OK;
}

static int add_row_of_product(PatternBuilder *builder, int32_t i, const void *operands)
{
    const Bsr *left = ((const Operands *)operands)->left,
              *right = ((const Operands *)operands)->right;
    for (int64_t k = left->start[i]; k < left->start[i + 1]; k++)
        TRY(add_row(builder, right, left->column[k]));
    return SAAMG_OK;
}

static int plan_product(LevelMatrix *level, Pool *patterns, Matrix *coarse, Pool *pool)
{
    SCOPED Pool scratch = {pool->env};
    GalerkinPlan *plan = &level->plan;
    const Bsr *p = &level->p.extended;
    Bsr own = *p, product;
    own.rows = level->a.rows.nodes;
    TRY(pattern_build(&plan->hp, patterns, own.rows, own.columns, 5 * bsr_blocks(p) / 2,
                      add_row_of_hp, &(Operands){&level->a.rows, .right = p}));
    TRY(pattern_transpose(&plan->pt, &plan->pt_at, patterns, &own));
    TRY(pattern_build(&product, &scratch, own.columns, own.columns, 32 * (int64_t)own.columns,
                      add_row_of_product, &(Operands){.left = &plan->pt, &plan->hp}));
    TRY(assembly_plan(&plan->assembly, coarse, pool, &product, level->p.off_process));
    return adjacency_create(&plan->rows, patterns, &plan->assembly.part);
}

int galerkin_plan(LevelMatrix *level, Pool *pool, const Layout *nodes, double unit,
                  LevelMatrix **coarse)
{
    SCOPED Pool patterns = {pool->env};
    LevelMatrix like = {.backend = level->backend,
                        level->precision,
                        .a = {level->a.comm, *nodes, .rows.block = level->p.extended.width},
                        unit};
    TRY(plan_product(level, &patterns, &like.a, pool));
    /* Where no other rank has a share in it, this rank's contribution has the matrix's graph. */
    if (level->plan.rows.nodes == like.a.rows.nodes && like.a.halo.ghosts == 0)
        like.graph = level->plan.rows;
    return level->ops->coarsen(level, &patterns, pool, like, coarse);
}
