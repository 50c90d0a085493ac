#include "matrix/misfit.h"

#include "sparse/block.h"

#include <math.h>

/* Over the force that moves a node alone. It is still if the others give it less than the first,
 * and coupled if they give the second one by one. Supports give no more than the third. */
#define STILL 0.1
#define COUPLED 0.03
#define MOST_GROUND 1.3

/* Nor is more than the first share of theirs skew, unless that is below the second on the same
 * scale. */
#define MOST_SKEW 0.5
#define LEAST_SKEW 0.1

/* In rubber it is, at a support's rim, but the force then has rank one. That of a turn has minors
 * of two by two as large as the squares of its skew part. */
#define RANK_TWO 0.7

/* A rotation is free if it takes less than this share of what it does alone. A beam's node has one
 * too, its twist, but fewer neighbours that turn than any shell's. */
#define FREE_TURN 0.1
enum { SHELL_BLOCK = 6, SHELL_NEIGHBOURS = 3 };

/* A node's sums are a block, with the force for each motion of its neighbours, and then these. The
 * last counts those that move, but not along each axis. */
enum { SQUARES, NEIGHBOURS, ON_ROLLERS, FIGURES = ON_ROLLERS + 3 };

KERNEL void add_block(int b, const double *block, bool is_mirror, const Structure *s, int32_t j,
                      double *sums)
{
    uint32_t moves = s->moves[j];
    for (int q = 0; q < MIN(b, 3); q++)
        sums[b * b + ON_ROLLERS + q] += moves && s->held[j] >> q & 1;
    UNROLLED_FOR (int e = 0; e < b * b; e++) {
        double entry = block[is_mirror ? e % b * b + e / b : e];
        bool translates = moves >> e % b & 1;
        sums[e] += translates || b == SHELL_BLOCK ? entry : 0;
        sums[b * b + SQUARES] += translates ? entry * entry : 0;
    }
    sums[b * b + NEIGHBOURS] += block[b * b - 1] != 0;
}

KERNEL void add_run(int b, int stride, const Structure *s, const int64_t *start, double *sums)
{
    const Symmetric *a = &s->a->rows;
    int64_t each = b * b + FIGURES;
    for (int32_t i = 0; i < a->nodes; i++)
        for (int64_t k = start[i]; k < start[i + 1]; k++) {
            int32_t j = a->column[k];
            if (i % stride == 0)
                add_block(b, a->value + k * b * b, false, s, j, sums + i / stride * each);
            if (j % stride == 0 && j < i)
                add_block(b, a->value + k * b * b, true, s, i, sums + j / stride * each);
        }
}

KERNEL void add_rows(int b, int stride, const Structure *s, double *sums)
{
    for (int run = 0; run < 2; run++) {
        const int64_t *start = run ? s->a->rows.remote : s->a->rows.lower;
        if (stride == SOME_NODES)
            add_run(b, SOME_NODES, s, start, sums);
        else
            add_run(b, EVERY_NODE, s, start, sums);
    }
}

static double force_at(int b, const double *own, const double *sums, int p, int q)
{
    return own[p * b + q] + sums[p * b + q];
}

static Misfit judge(int b, const double *own, uint32_t moves, const double *sums)
{
    double alone = 0, others = 0, whole = 0, skew = 0, minors = 0, unscaled = 0;
    for (int p = 0; p < b; p++)
        for (int q = 0; q < b; q++) {
            double scale = fabs(own[p * b + p] * own[q * b + q]),
                   force = force_at(b, own, sums, p, q);
            if (!(moves >> p & moves >> q & 1) || scale == 0)
                continue;
            unscaled += own[p * b + q] * own[p * b + q];
            alone += own[p * b + q] * own[p * b + q] / scale;
            others += sums[p * b + q] * sums[p * b + q] / scale;
            whole += force * force / scale;
            minors += (force_at(b, own, sums, p, p) * force_at(b, own, sums, q, q) -
                       force * force_at(b, own, sums, q, p)) /
                      scale;
            skew += (sums[p * b + q] - sums[q * b + p]) * (sums[p * b + q] - sums[q * b + p]) / 4 /
                    scale;
        }
    if (alone == 0)
        return (Misfit){0};
    bool is_turned = skew > LEAST_SKEW * LEAST_SKEW * alone &&
                     skew > MOST_SKEW * MOST_SKEW * whole && minors > RANK_TWO * skew;
    return (Misfit){(float)sqrt(whole / alone),
                    others<STILL * STILL * alone, sums[b * b + SQUARES]> COUPLED * COUPLED *
                        unscaled,
                    is_turned || whole > MOST_GROUND * MOST_GROUND * alone};
}

/* Axes are mostly rotated to hold one of them, and that support's force hides the skew. But rollers
 * give none along the axes that they leave free. */
static void judge_rollers(Misfit *misfit, int b, const double *own, uint32_t moves,
                          const double *sums)
{
    double largest = 0;
    for (int q = 0; q < MIN(b, 3); q++) {
        misfit->is_near_rollers |= moves && sums[b * b + ON_ROLLERS + q] > 0;
        for (int p = 0; p < b && moves >> q & 1 && sums[b * b + ON_ROLLERS + q] == 0; p++)
            if (moves >> p & 1)
                largest = fmax(largest, fabs(force_at(b, own, sums, p, q)) /
                                            sqrt(own[p * b + p] * own[q * b + q]));
    }
    misfit->is_dragged = misfit->is_near_rollers && largest > LEAST_SKEW;
}

static double form_of(const double *matrix, const double *x)
{
    return x[0] * dense_dot(3, matrix, x) + x[1] * dense_dot(3, matrix + 3, x) +
           x[2] * dense_dot(3, matrix + 6, x);
}

/* By inverse iteration. Its start, which follows no axis, gives neighbours the same sense. */
static void find_free_axis(float *found, const double *own, const double *sums)
{
    enum { B = SHELL_BLOCK, STEPS = 3 };
    double together[9] = {0}, alone[9], inverse[9], axis[] = {0.36, 0.48, 0.8};
    for (int e = 0; e < 9; e++) {
        int p = 3 + e / 3, q = 3 + e % 3;
        for (int r = 0; r < B; r++)
            together[e] += (own[r * B + p] + sums[r * B + p]) * (own[r * B + q] + sums[r * B + q]) /
                           own[r * B + r];
        alone[e] = own[p * B + q];
        inverse[e] = together[e] + 1e-6 * alone[e];
    }
    if (!block_invert(3, inverse, (const double[]){0, 0, 0}, 0, inverse))
        return;
    for (int step = 0; step < STEPS; step++) {
        double force[3] = {0}, next[3] = {0};
        block_add_product(3, 3, 1, alone, axis, force);
        block_add_product(3, 3, 1, inverse, force, next);
        for (int p = 0; p < 3; p++)
            axis[p] = next[p] / sqrt(dense_dot(3, next, next));
    }
    for (int p = 0; p < 3 && form_of(together, axis) < FREE_TURN * FREE_TURN * form_of(alone, axis);
         p++)
        found[p] = (float)axis[p];
}

int misfits_find(Misfit **misfits, Pool *pool, const Structure *s, int stride)
{
    SCOPED Pool scratch = {pool->env};
    int b = s->a->rows.block;
    int64_t count = misfits_count(s, stride);
    double *sums;
    TRY(NEW(pool, *misfits, count));
    TRY(NEW_ZEROED(&scratch, sums, count * (b * b + FIGURES)));
    WITH_SIZE(b, add_rows, stride, s, sums);
    for (int64_t k = 0; k < count; k++) {
        const double *own = symmetric_block(&s->a->rows, k * stride),
                     *of_node = sums + k * (b * b + FIGURES);
        (*misfits)[k] = judge(b, own, s->moves[k * stride], of_node);
        judge_rollers(&(*misfits)[k], b, own, s->moves[k * stride], of_node);
        if (b == SHELL_BLOCK && !s->held[k * stride] &&
            of_node[b * b + NEIGHBOURS] >= SHELL_NEIGHBOURS)
            find_free_axis((*misfits)[k].free_axis, own, of_node);
    }
    return SAAMG_OK;
}
