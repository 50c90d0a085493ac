#include "backend/cpu/setup.h"

#include "backend/cpu/setup_kernels.h"

#include <string.h>

/* The rows of H P that are held at once: about half of a core's own cache. */
enum { CHUNK_BYTES = 384 << 10 };

int cpu_level(Pool *pool, LevelMatrix like, LevelMatrix **created)
{
    return level_create(created, pool, sizeof like, &cpu_setup, like);
}

static int load(LevelMatrix *level)
{
    level->a = level->system->matrix;
    matrix_use_on_host(&level->a);
    return SAAMG_OK;
}

static int view(LevelMatrix *level, int parts)
{
    (void)level, (void)parts;
    return SAAMG_OK;
}

KERNEL void measure_blocks(int b, const Window *w, const Run *run, const double *scale,
                           float *strength)
{
    const Symmetric *a = &w->a->rows;
    for (int32_t i = w->first; i < w->end; i++) {
        strength[i] = 0;
        for (int64_t k = run->start[i]; k < run->start[i + 1]; k++) {
            int32_t j = a->column[k];
            const double *block = run_block(run, b * b, k);
            double sum = 0;
            __builtin_prefetch(block + 256);
            UNROLLED_FOR (int p = 0; p < b; p++) {
                double row = 0;
                UNROLLED_FOR (int q = 0; q < b; q++) {
                    double entry = block[p * b + q] * scale[(int64_t)j * b + q];
                    row += entry * entry;
                }
                sum += row * scale[(int64_t)i * b + p] * scale[(int64_t)i * b + p];
            }
            strength[k] = (float)sum;
        }
    }
}

static int strength(LevelMatrix *level, float *strength)
{
    SCOPED Pool scratch = {level->value_pool.env};
    Window w;
    TRY(window_open(&w, &scratch, &level->a));
    while (window_next(&w))
        for (int k = 0; k < 2; k++)
            WITH_SIZE(level->a.rows.block, measure_blocks, &w, k ? &w.remote : &w.lower,
                      level->scale, strength);
    return SAAMG_OK;
}

static int smooth(LevelMatrix *level, const Smoothing *terms)
{
    SCOPED Pool scratch = {level->value_pool.env};
    const SetupKernels *kernels = ISA_PICK(setup_kernels, level->backend->isa);
    SmoothingWork s = {*terms, &level->a.rows, level->inverse,
                       level->lines.start ? &level->lines : NULL, level->p.extended};
    Window w;
    TRY(NEW(&scratch, s.slot, s.p.columns));
    TRY(window_open(&w, &scratch, &level->a));
    while (terms->omega != 0 && window_next(&w))
        kernels->gather_neighbours(&s, &w);
    kernels->finish_smoothing(&s);
    return SAAMG_OK;
}

/* To save memory, a matrix that is not stored keeps too little for a refresh. */
static int coarsen(LevelMatrix *level, Pool *patterns, Pool *pool, LevelMatrix like,
                   LevelMatrix **coarse)
{
    TRY(cpu_level(pool, like, coarse));
    pool_absorb(level->a.source ? &(*coarse)->graph_pool : pool, patterns);
    return SAAMG_OK;
}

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
static int galerkin(LevelMatrix *level, LevelMatrix *coarse)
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

static int exact(LevelMatrix *level, Pool *pool, Operator **created)
{
    return operator_of_system(created, level->backend, pool, level->system);
}

static int matrix(LevelMatrix *level, Pool *pool, Operator **created)
{
    Backend *backend = level->backend;
    if (level->a.source)
        return matrix_free_operator(created, backend, pool, level->precision, level->system,
                                    level->scale, level->exact);
    return backend->ops->symmetric(backend, pool, level->precision, &level->a,
                                   (Scaling){level->scale, level->scale}, created);
}

/* The level's values make room first. */
static int prolongator(LevelMatrix *level, LevelMatrix *coarse, Pool *pool, Operator **created)
{
    SCOPED Pool scratch = {pool->env};
    const Halo *halo = &level->p.halo;
    Bsr own = level->p.extended;
    own.rows = level->a.rows.nodes;
    own.columns = halo_extent(halo);
    double *scale;
    pool_keep_only(&level->value_pool, level->root);
    TRY(HALO_EXTEND(halo, &scratch, scale, coarse->scale, own.width));
    return level->backend->ops->general(level->backend, pool, level->precision, &own, halo,
                                        (Scaling){level->root, scale}, created);
}

const SetupOps cpu_setup = {
    .load = load,
    .invert = cpu_invert,
    .view = view,
    .strength = strength,
    .smooth = smooth,
    .coarsen = coarsen,
    .galerkin = galerkin,
    .exact = exact,
    .matrix = matrix,
    .jacobi = cpu_jacobi,
    .spai0 = cpu_spai0,
    .prolongator = prolongator,
    .scale_range = cpu_scale_range,
    .scale = cpu_scale,
};
