#include "backend/cpu/coarsening.h"
#include "backend/cpu/setup.h"
#include "backend/cpu/setup_kernels.h"

#include <string.h>

/* The rows of H P that are held at once: about half of a core's own cache. */
enum { CHUNK_BYTES = 384 << 10 };

/* ---- The patterns ---- */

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

/* Each node's goes to the first in its row of P, until the sides themselves hold the coarsening
 * back. */
static int restrict_sides(CpuCoarsening *work)
{
    Coarsening *c = &work->coarsening;
    const LevelMatrix *level = c->level;
    const Bsr *p = &level->p.extended;
    if (!level->side || (!work->structure.a && 2 * c->nodes.total > level->a.layout.total))
        return SAAMG_OK;
    TRY(NEW_ZEROED(&c->mode_pool, work->side, halo_extent(&level->p.halo)));
    for (int32_t i = 0; i < level->a.rows.nodes; i++)
        if (p->start[i + 1] > p->start[i])
            work->side[p->column[p->start[i]]] += level->side[i];
    return halo_add(&level->p.halo, 1, work->side);
}

static int extend_structure(LevelMatrix *level, Structure s)
{
    s.a = &level->a;
    TRY(HALO_EXTEND(&s.a->halo, &level->value_pool, s.held, s.held, 1));
    TRY(HALO_EXTEND(&s.a->halo, &level->value_pool, s.moves, s.moves, 1));
    level->structure = s;
    return SAAMG_OK;
}

int cpu_plan(Coarsening *c, LevelMatrix **coarse)
{
    CpuCoarsening *work = (CpuCoarsening *)c;
    LevelMatrix *level = c->level, like = coarsening_outline(c, level->p.extended.width);
    /* The peak of memory is ahead, and none of these is read again. */
    pool_release(&c->scratch);
    pool_free(&level->value_pool, level->modes.value);
    pool_free(&level->value_pool, level->inverse);
    pool_free(&level->value_pool, level->scale);
    level->p.blocks = level->p.extended.start[level->a.rows.nodes];
    TRY(plan_product(level, &c->plan_pool, &like.a, &c->kept));
    /* Where no other rank has a share in it, this rank's contribution has the matrix's graph. */
    if (level->plan.rows.nodes == like.a.rows.nodes && like.a.halo.ghosts == 0)
        like.graph = level->plan.rows;
    TRY(restrict_sides(work));
    like.side = work->side;
    like.modes.value = work->modes;
    like.lines = work->lines;
    like.has_lines = work->lines.start != NULL;
    like.findings.is_anisotropic = level->findings.is_anisotropic;
    TRY(cpu_level(&c->kept, like, coarse));
    pool_absorb(&(*coarse)->value_pool, &c->mode_pool);
    pool_absorb(level->saves_memory ? &(*coarse)->graph_pool : &c->kept, &c->plan_pool);
    return work->structure.a ? extend_structure(*coarse, work->structure) : SAAMG_OK;
}

/* ---- The values ---- */

static void add_transposes(int32_t nodes, int k, double *block)
{
    for (int32_t node = 0; node < nodes; node++, block += k * k)
        for (int r = 0; r < k; r++)
            for (int c = 0; c <= r; c++)
                block[r * k + c] = block[c * k + r] = block[r * k + c] + block[c * k + r];
}

static int multiply(const LevelMatrix *level, LevelMatrix *coarse)
{
    SCOPED Pool scratch = {level->value_pool.env};
    const GalerkinPlan *plan = &level->plan;
    const Bsr *p = &level->p.extended, *hp = &plan->hp;
    GalerkinWork g = {&level->a.rows, p, hp, &plan->pt, plan->pt_at, &plan->rows};
    g.room = MIN(CHUNK_BYTES / (p->height * p->width * (int)sizeof(double)), bsr_blocks(hp));
    for (int32_t i = 0; i < hp->rows; i++)
        g.room = MAX(g.room, hp->start[i + 1] - hp->start[i]);
    int64_t entries = coarse->a.rows.blocks * p->width * p->width;
    TRY(NEW(&scratch, g.chunk, g.room * p->height * p->width));
    TRY(NEW(&scratch, g.slot, p->columns));
    TRY(NEW(&scratch, g.cursor, p->columns));
    TRY(NEW_ZEROED(&coarse->value_pool, g.coarse, entries + VALUE_SLACK));
    memcpy(g.cursor, plan->pt.start, (size_t)plan->pt.rows * sizeof *g.cursor);
    Window w;
    TRY(window_open(&w, &scratch, &level->a));
    while (window_next(&w))
        ISA_PICK(setup_kernels, level->backend->isa)->galerkin(&g, &w);
    add_transposes(p->columns, p->width, g.coarse);
    coarse->a.rows.value = g.coarse;
    return assembly_finish(&plan->assembly, g.coarse);
}

KERNEL void add_squares(int b, int k, const Bsr *p, int32_t nodes, const double *fine,
                        double *restrict coarse)
{
    for (int32_t i = 0; i < nodes; i++)
        for (int64_t m = p->start[i]; m < p->start[i + 1]; m++) {
            const double *restrict block = p->value + m * b * k;
            double *sum = coarse + (int64_t)p->column[m] * k;
            __builtin_prefetch(block + 256);
            __builtin_prefetch(block + 264);
            UNROLLED_FOR (int c = 0; c < k; c++) {
                double total = sum[c];
                UNROLLED_FOR (int r = 0; r < b; r++)
                    total += fine[(int64_t)i * b + r] * block[r * k + c] * block[r * k + c];
                sum[c] = total;
            }
        }
}

/* The reference is the diagonal of Pᵀ diag(reference) P. */
int cpu_galerkin(LevelMatrix *level, LevelMatrix *coarse)
{
    const Prolongator *p = &level->p;
    const Bsr *e = &p->extended;
    TRY(multiply(level, coarse));
    TRY(NEW_ZEROED(&coarse->value_pool, coarse->reference,
                   (int64_t)halo_extent(&p->halo) * e->width));
    WITH_SHAPE(e->height, e->width, add_squares, e, level->a.rows.nodes,
               level->reference ? level->reference : level->weight, coarse->reference);
    return halo_add(&p->halo, e->width, coarse->reference);
}
