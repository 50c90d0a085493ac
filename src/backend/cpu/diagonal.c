/* The set-up's steps on a level's diagonal blocks. */
#include "backend/cpu/setup.h"

#include "sparse/block.h"

#include <math.h>

static void invert_regularised(LevelMatrix *level, int b, int32_t i, const double *block,
                               const double *reference)
{
    double w[MAX_AREA], added[MAX_BLOCK], work[MAX_BLOCK];
    double *inverse = level->inverse + (int64_t)i * b * b;
    memcpy(w, block, (size_t)(b * b) * sizeof *w);
    Pivots pivots = cholesky_invert(b, w, reference, added, work);
    for (int p = 0; p < b; p++) {
        level->weight[(int64_t)i * b + p] = fmax(block[p * b + p], 0) + added[p];
        for (int q = p + 1; q < b; q++)
            w[p * b + q] = 0;
    }
    memset(inverse, 0, (size_t)(b * b) * sizeof *inverse);
    block_add_transposed_product(b, b, b, w, w, inverse);
    level->pivots.free_modes += pivots.free_modes;
    if (pivots.indefinite_at >= 0 && level->pivots.indefinite_at < 0)
        level->pivots.indefinite_at = i * b + pivots.indefinite_at;
}

KERNEL void invert_blocks(int b, LevelMatrix *level, const Symmetric *a, const double *reference)
{
    for (int32_t i = 0; i < a->nodes; i++) {
        const double *block = a->value + (int64_t)i * b * b;
        double *weight = level->weight + (int64_t)i * b, own[MAX_BLOCK];
        UNROLLED_FOR (int p = 0; p < b; p++) {
            weight[p] = block[p * b + p];
            own[p] = reference ? reference[(int64_t)i * b + p] : fabs(weight[p]);
        }
        if (!block_invert(b, block, own, SAFE_PIVOT, level->inverse + (int64_t)i * b * b))
            invert_regularised(level, b, i, block, own);
    }
}

int cpu_share_inverse(LevelMatrix *level)
{
    size_t bytes = (size_t)(level->a.rows.block * level->a.rows.block) * sizeof *level->inverse;
    return halo_fill(&level->a.halo, bytes, level->inverse);
}

int cpu_find_scale(LevelMatrix *level)
{
    int b = level->a.rows.block;
    int64_t owned = matrix_dofs(&level->a), extent = (int64_t)halo_extent(&level->a.halo) * b;
    TRY(NEW(&level->value_pool, level->root, extent));
    TRY(NEW(&level->value_pool, level->scale, extent));
    double *restrict root = level->root, *restrict scale = level->scale;
#pragma omp simd
    for (int64_t k = 0; k < owned; k++)
        root[k] = sqrt(level->weight[k]);
    TRY(halo_fill(&level->a.halo, (size_t)b * sizeof *root, root));
#pragma omp simd
    for (int64_t k = 0; k < extent; k++)
        scale[k] = 1 / root[k];
    return SAAMG_OK;
}

int cpu_invert(LevelMatrix *level)
{
    const Symmetric *a = &level->a.rows;
    level->pivots = (Pivots){.indefinite_at = -1};
    TRY(NEW(&level->value_pool, level->inverse,
            (int64_t)halo_extent(&level->a.halo) * a->block * a->block));
    TRY(NEW(&level->value_pool, level->weight, matrix_dofs(&level->a)));
    WITH_SIZE(a->block, invert_blocks, level, a, level->reference);
    TRY(cpu_find_scale(level));
    return cpu_share_inverse(level);
}

int cpu_jacobi(LevelMatrix *level, Pool *pool, Diagonal **created)
{
    return level_diagonal(level, pool, level->inverse, created);
}

/* sum += gᵀ w g. */
KERNEL void add_congruent(int b, const double *g, const double *w, double *sum)
{
    double product[MAX_AREA];
    block_multiply(b, w, g, product);
    block_add_transposed_product(b, b, b, g, product, sum);
}

/* sums[i] += Aᵢⱼ Dⱼ⁻¹ Aⱼᵢ, over one run of stored blocks and their mirror images. */
KERNEL void add_couplings(int b, const Symmetric *a, const int64_t *start, const double *inverse,
                          double *sums)
{
    double transposed[MAX_AREA];
    for (int64_t i = 0; i < a->nodes; i++)
        for (int64_t k = start[i]; k < start[i + 1]; k++) {
            int64_t j = a->column[k];
            block_transpose(b, b, symmetric_block(a, k), transposed);
            add_congruent(b, transposed, inverse + j * b * b, sums + i * b * b);
            if (j < i)
                add_congruent(b, symmetric_block(a, k), inverse + i * b * b, sums + j * b * b);
        }
}

KERNEL void find_spai0(int b, const Symmetric *a, const LevelMatrix *level, double *m)
{
    size_t bytes = (size_t)(b * b) * sizeof *m;
    memcpy(m, a->value, (size_t)a->nodes * bytes);
    for (int64_t dof = 0; dof < (int64_t)a->nodes * b; dof++)
        m[dof * b + dof % b] = level->weight[dof];
    add_couplings(b, a, a->lower, level->inverse, m);
    add_couplings(b, a, a->remote, level->inverse, m);
    for (int64_t i = 0; i < a->nodes; i++)
        if (!block_invert(b, m + i * b * b, level->weight + i * b, FREE_ENERGY, m + i * b * b))
            memcpy(m + i * b * b, level->inverse + i * b * b, bytes);
}

int cpu_spai0(LevelMatrix *level, Pool *pool, Diagonal **created)
{
    SCOPED Pool scratch = {pool->env};
    double *blocks;
    TRY(NEW(&scratch, blocks, matrix_dofs(&level->a) * level->a.rows.block));
    WITH_SIZE(level->a.rows.block, find_spai0, &level->a.rows, level, blocks);
    return level_diagonal(level, pool, blocks, created);
}

int cpu_scale_range(LevelMatrix *level, int64_t exponents[2])
{
    double largest[2] = {0};
    for (int64_t dof = 0; dof < matrix_dofs(&level->a); dof++)
        if (!level->system->supports.constrained[dof]) {
            largest[0] = MAX(largest[0], level->scale[dof]);
            largest[1] = MAX(largest[1], level->root[dof]);
        }
    for (int k = 0; k < 2; k++)
        exponents[k] = largest[k] > 0 ? ilogb(largest[k]) : INT32_MIN;
    return SAAMG_OK;
}

int cpu_scale(LevelMatrix *level, Vector *scale)
{
    SCOPED Pool scratch = {level->value_pool.env};
    double *relative;
    TRY(NEW(&scratch, relative, matrix_dofs(&level->a)));
    for (int64_t dof = 0; dof < matrix_dofs(&level->a); dof++)
        relative[dof] =
            level->system->supports.constrained[dof] ? 0 : level->scale[dof] / level->unit;
    level->backend->ops->put(level->backend, relative, scale);
    return SAAMG_OK;
}
