#include "amg/smoother.h"

#include "policy/multigrid.h"
#include "sparse/block.h"

#include <math.h>

/* An upper bound on the norm of Dᵢ^-½ Aᵢⱼ Dⱼ^-½. */
static double coupling(int b, const double *block, const double *di, const double *dj)
{
    double transposed[MAX_AREA], left[MAX_AREA], right[MAX_AREA], g[MAX_AREA], trace = 0;
    block_transpose(b, b, block, transposed);
    block_multiply(b, di, block, left);
    block_multiply(b, dj, transposed, right);
    block_multiply(b, left, right, g);
    for (int p = 0; p < b; p++)
        for (int q = 0; q < b; q++)
            trace += g[p * b + q] * g[q * b + p];
    return sqrt(sqrt(fabs(trace)));
}

/* Ghosts are treated as Jacobi treats them. The sweep still contracts if 2 / weight − 1 exceeds the
 * sum of a node's couplings to them. */
static int start_gauss_seidel(Smoother *s, Pool *pool, LevelMatrix *level)
{
    SCOPED Pool scratch = {pool->env};
    Backend *backend = level->backend;
    const Symmetric *a = &level->a.rows;
    int b = a->block;
    double *weight;
    TRY(level->ops->view(level, VIEW_VALUES | VIEW_INVERSE));
    const double *inverse = level->inverse;
    TRY(NEW(&scratch, weight, a->nodes));
    for (int64_t i = 0; i < a->nodes; i++) {
        double sum = 0;
        for (int64_t k = a->remote[i]; k < a->remote[i + 1]; k++)
            sum += coupling(b, symmetric_block(a, k), inverse + i * b * b,
                            inverse + (int64_t)a->column[k] * b * b);
        weight[i] = MIN(OVER_RELAXATION, 2 / (1 + EIGENVALUE_MARGIN * sum));
    }
    TRY(backend_vector(backend, pool, level->precision, 1, a->nodes, 0, &s->weight));
    backend->ops->put(backend, weight, s->weight);
    return SAAMG_OK;
}

/* Puts each step as far as can be from those before it, so that no partial product grows large. */
static void order_by_leja(int count, double *root)
{
    for (int k = 1; k < count; k++) {
        int best = k;
        double farthest = 0;
        for (int m = k; m < count; m++) {
            double distance = 1;
            for (int j = 0; j < k; j++)
                distance *= fabs(root[m] - root[j]);
            best = distance > farthest ? m : best;
            farthest = fmax(distance, farthest);
        }
        double chosen = root[best];
        root[best] = root[k];
        root[k] = chosen;
    }
}

/* Chebyshev's polynomial as a product of Jacobi steps, which needs no vector of directions. The
 * higher its degree, the more of the spectrum it takes on. */
static void choose_chebyshev_steps(Smoother *s)
{
    double high = EIGENVALUE_MARGIN * s->radius, low = high / (SPAN_PER_DEGREE * s->sweeps),
           root[MAX_SWEEPS];
    for (int k = 0; k < s->sweeps; k++)
        root[k] = (high + low) / 2 + (high - low) / 2 * cos(M_PI * (k + 0.5) / s->sweeps);
    order_by_leja(s->sweeps, root);
    for (int k = 0; k < s->sweeps; k++)
        s->step[k] = 1 / root[k];
}

static void choose_equal_steps(Smoother *s, double step)
{
    for (int k = 0; k < s->sweeps; k++)
        s->step[k] = step;
}

/* SPAI-0 and ILU0 are meant to take whole steps, but nothing says that those contract. */
static int try_whole_steps(Smoother *s, Pool *pool, const Equation *e, LevelMatrix *level,
                           int ilu_sweeps)
{
    Factoring factoring = FACTORED;
    double largest = INFINITY;
    if (s->kind == SMOOTHER_SPAI0)
        TRY(level->ops->spai0(level, pool, &s->inverse.blocks));
    else
        TRY(inverse_ilu0(&s->inverse, &factoring, pool, level,
                         s->kind == SMOOTHER_ILU0 ? 0 : ilu_sweeps));
    if (factoring != BROKE_DOWN)
        TRY(inverse_radius(&largest, e, &level->a.layout, &s->inverse, SMOOTHER_STEPS));
    s->repair = !(largest > 0 && largest <= WORST_OVERSHOOT) ? REPAIR_REPLACED
                : EIGENVALUE_MARGIN * largest >= 2           ? REPAIR_DAMPED
                : factoring == SHIFTED                       ? REPAIR_SHIFTED
                                                             : REPAIR_NONE;
    choose_equal_steps(s, s->repair == REPAIR_DAMPED ? SMOOTHER_DAMPING / largest : 1);
    return SAAMG_OK;
}

static void choose_kind(Smoother *s, const Equation *e, const Inverse *jacobi, int kind, int sweeps)
{
    bool can_sweep = e->backend->ops->sweep_forward && e->a->ops->has_entries && !jacobi->lines;
    s->kind = choose_smoother(kind, can_sweep);
    s->sweeps = choose_sweeps(sweeps, s->kind);
}

int smoother_create(Smoother *s, Pool *pool, const Equation *e, LevelMatrix *level,
                    const Inverse *jacobi, const Options *options)
{
    *s = (Smoother){0};
    choose_kind(s, e, jacobi, options->smoother, options->sweeps);
    if (!e->a->ops->has_entries && s->kind != SMOOTHER_CHEBYSHEV && s->kind != SMOOTHER_JACOBI) {
        s->repair = REPAIR_REPLACED; /* the others need stored entries */
        choose_kind(s, e, jacobi, SMOOTHER_AUTO, options->sweeps);
    }
    if (s->kind == SMOOTHER_SPAI0 || s->kind == SMOOTHER_ILU0 || s->kind == SMOOTHER_ILU0_JACOBI) {
        SCOPED Pool trial = {pool->env};
        TRY(try_whole_steps(s, &trial, e, level, options->ilu_sweeps));
        if (s->repair != REPAIR_REPLACED) {
            pool_absorb(pool, &trial);
            return SAAMG_OK;
        }
        choose_kind(s, e, jacobi, SMOOTHER_AUTO, options->sweeps);
    }
    s->inverse = *jacobi;
    if (s->kind == SMOOTHER_GAUSS_SEIDEL) {
        if (jacobi->lines)
            TRY(level->ops->jacobi(level, pool, &s->inverse.blocks));
        s->inverse.lines = NULL;
        return start_gauss_seidel(s, pool, level);
    }
    TRY(jacobi_radius(&s->radius, e, &level->a.layout, jacobi,
                      options->is_cautious ? CAUTIOUS_STEPS : SMOOTHER_STEPS));
    s->radius *= options->is_cautious ? CAUTIOUS_MARGIN : 1;
    if (s->kind == SMOOTHER_CHEBYSHEV)
        choose_chebyshev_steps(s);
    else
        choose_equal_steps(s, SMOOTHER_DAMPING / s->radius);
    return SAAMG_OK;
}

void smoother_report(const Smoother *s, LevelStatistics *figures)
{
    static const char *const names[] = {[SMOOTHER_GAUSS_SEIDEL] = "gauss_seidel",
                                        [SMOOTHER_CHEBYSHEV] = "chebyshev",
                                        [SMOOTHER_JACOBI] = "jacobi",
                                        [SMOOTHER_SPAI0] = "spai0",
                                        [SMOOTHER_ILU0] = "ilu0",
                                        [SMOOTHER_ILU0_JACOBI] = "ilu0_jacobi"};
    static const char *const repairs[] = {"none", "shifted", "damped", "replaced"};
    figures->smoother = names[s->kind];
    figures->repair = repairs[s->repair];
}

static void take_step(const Smoother *s, Equation *e, double step)
{
    Backend *backend = e->backend;
    if (s->inverse.lines) {
        operator_multiply(backend, e->a, -1, e->x, e->b, e->r);
        operator_multiply(backend, s->inverse.lines, step, e->r, e->x, e->x);
    } else if (s->inverse.l) {
        operator_multiply(backend, e->a, -1, e->x, e->b, e->r);
        inverse_apply(&s->inverse, backend, step, e->r, e->r);
        backend->ops->axpby(backend, 1, e->r, 1, e->x);
    } else {
        operator_relax(backend, e->a, s->inverse.blocks, step, e->b, e->x, e->spare);
        swap_vectors(&e->x, &e->spare);
    }
}

void smooth_before(const Smoother *s, Equation *e)
{
    Backend *backend = e->backend;
    const BackendOps *ops = backend->ops;
    if (s->kind == SMOOTHER_GAUSS_SEIDEL) {
        ops->sweep_forward(backend, e->a, s->inverse.blocks, s->weight, e->b, e->x, e->r);
        for (int k = 1; k < s->sweeps; k++) {
            ops->sweep_forward(backend, e->a, s->inverse.blocks, s->weight, e->r, e->spare, e->r);
            ops->axpby(backend, 1, e->spare, 1, e->x);
        }
        return;
    }
    inverse_apply(&s->inverse, backend, s->step[0], e->b, e->x);
    for (int k = 1; k < s->sweeps; k++)
        take_step(s, e, s->step[k]);
    operator_multiply(backend, e->a, -1, e->x, e->b, e->r);
}

/* Steps with one M commute, so their order need not be reversed. */
void smooth_after(const Smoother *s, Equation *e)
{
    for (int k = 0; k < s->sweeps; k++)
        if (s->kind == SMOOTHER_GAUSS_SEIDEL)
            e->backend->ops->sweep_backward(e->backend, e->a, s->inverse.blocks, s->weight, e->b,
                                            e->x, e->r);
        else
            take_step(s, e, s->step[k]);
}
