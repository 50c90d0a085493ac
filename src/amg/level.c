#include "amg/level.h"

#include "amg/choice.h"
#include "matrix/window.h"
#include "space/format.h"

#include <math.h>
#include <string.h>

/* A W-cycle visits a level twice only if it has this many times fewer entries than the one above.
 */
#define CHEAP_ENOUGH 2.5

static int count_level(LevelStatistics *figures, const Matrix *a)
{
    int b = a->rows.block;
    int64_t blocks = symmetric_full_blocks(&a->rows);
    TRY(comm_reduce_integers(a->comm, REDUCE_SUM, 1, &blocks));
    *figures = (LevelStatistics){.unknowns = (double)a->layout.total * b,
                                 .nonzeros = (double)blocks * b * b,
                                 .block = b,
                                 .ranks = layout_ranks_in_use(&a->layout, a->comm),
                                 .repair = "none"};
    return SAAMG_OK;
}

static int heed_pivots(Hierarchy *h, Pivots pivots, const int64_t *name)
{
    const System *system = h->system;
    if (pivots.indefinite_at >= 0 && name)
        return FAIL(system->comm->env, SAAMG_ERROR_INDEFINITE,
                    "the matrix is not positive definite: a motion of the node of row %lld has "
                    "negative energy; check the materials and elements there",
                    as_given(name[pivots.indefinite_at], system->space->base));
    if (pivots.indefinite_at >= 0)
        return FAIL(system->comm->env, SAAMG_ERROR_INDEFINITE,
                    "the matrix is not positive definite: a smooth motion has negative energy, as "
                    "it does past a buckling load or a natural frequency");
    int64_t free_motions = pivots.free_motions;
    TRY(comm_reduce_integers(system->comm, REDUCE_MAX, 1, &free_motions));
    h->statistics->singular = h->statistics->singular || free_motions > 0;
    return SAAMG_OK;
}

static int create_equation(Equation *e, Hierarchy *h, Precision precision, const LevelInput *input,
                           int32_t ghosts)
{
    Backend *backend = h->backend;
    Pool *pool = &h->cycle_pool;
    const double *scale = input->diagonals.scale;
    *e = (Equation){backend, .ghosts = MAX(ghosts, MAX(input->ghosts, input->a->halo.ghosts))};
    if (input->diagonals.resident)
        TRY(backend->setup->matrix(backend, pool, precision, input->diagonals.resident, &e->a));
    else if (input->a == &h->system->matrix)
        TRY(operator_scaled(&e->a, backend, pool, precision, h->system, scale, input->exact));
    else
        TRY(backend->ops->symmetric(backend, pool, precision, input->a, (Scaling){scale, scale},
                                    NULL, &e->a));
    TRY(equation_vector(e, pool, &e->b));
    TRY(equation_vector(e, pool, &e->x));
    TRY(equation_vector(e, pool, &e->r));
    return equation_vector(e, pool, &e->spare);
}

static void find_scale_range(const Diagonals *diagonals, int64_t dofs, const uint8_t *held,
                             int64_t exponents[2])
{
    double largest[2] = {0};
    for (int64_t dof = 0; dof < dofs; dof++)
        if (!held[dof]) {
            largest[0] = MAX(largest[0], diagonals->scale[dof]);
            largest[1] = MAX(largest[1], diagonals->root[dof]);
        }
    for (int k = 0; k < 2; k++)
        exponents[k] = largest[k] > 0 ? ilogb(largest[k]) : INT32_MIN;
}

/* The unit lies midway through the scale's range, which then fits a float whatever the units. */
static int create_scale(Hierarchy *h, const Diagonals *diagonals)
{
    SCOPED Pool scratch = {h->cycle_pool.env};
    Backend *backend = h->backend;
    Cycle *cycle = &h->cycle;
    const uint8_t *held = h->system->supports.held;
    int64_t dofs = numbering_dofs(&h->system->space->numbering), exponents[2];
    if (diagonals->resident)
        TRY(backend->setup->scale_range(backend, diagonals->resident, held, exponents));
    else
        find_scale_range(diagonals, dofs, held, exponents);
    TRY(comm_reduce_integers(backend->comm, REDUCE_MAX, 2, exponents));
    cycle->unit = ldexp(1, (int)((exponents[0] - exponents[1]) / 2));
    TRY(equation_vector(&cycle->level[0].equation, &h->cycle_pool, &cycle->scale));
    if (diagonals->resident)
        return backend->setup->scale(backend, diagonals->resident, held, cycle->unit, cycle->scale);
    double *relative;
    TRY(NEW(&scratch, relative, dofs));
    for (int64_t dof = 0; dof < dofs; dof++)
        relative[dof] = held[dof] ? 0 : diagonals->scale[dof] / cycle->unit;
    backend->ops->put(backend, relative, cycle->scale);
    return SAAMG_OK;
}

static int create_smoothing(Hierarchy *h, int index, const LevelInput *input)
{
    Level *level = &h->cycle.level[index];
    LevelStatistics *figures = &h->statistics->level[index];
    TRY(smoother_create(&level->smoother, &h->cycle_pool, &level->equation, input->a,
                        &input->diagonals, &level->jacobi, h->options));
    figures->smoother = smoother_name(&level->smoother);
    figures->repair = smoother_repair_name(&level->smoother);
    h->statistics->repairs += level->smoother.repair != REPAIR_NONE;
    if (index > 0 && h->options->cycle == CYCLE_W &&
        CHEAP_ENOUGH * figures->nonzeros <= figures[-1].nonzeros)
        return equation_vector(&level->equation, &h->cycle_pool, &level->first);
    return SAAMG_OK;
}

static int create_factor(Hierarchy *h, Level *level, Precision precision, const LevelInput *input)
{
    SCOPED Pool scratch = {h->cycle_pool.env};
    CoarsestPlan *plan = &h->coarsest_plan;
    Matrix whole;
    if (!plan->is_made)
        TRY(coarsest_plan(plan, &h->coarsening_pool, input->a, h->options->ordering, INFINITY));
    TRY(matrix_whole(&whole, &scratch, input->a));
    TRY(coarsest_create(&level->coarsest, &h->cycle_pool, plan, h->backend, precision, &whole,
                        &input->diagonals, input->reference, h->options));
    return heed_pivots(h, level->coarsest.pivots, NULL);
}

int level_create(Hierarchy *h, int index, const LevelInput *input)
{
    const Options *options = h->options;
    Statistics *statistics = h->statistics;
    Level *level = &h->cycle.level[index];
    LevelStatistics *figures = &statistics->level[index];
    double clock = clock_seconds();
    TRY(heed_pivots(h, input->diagonals.pivots, index ? NULL : h->system->space->numbering.name));
    TRY(count_level(figures, input->a));
    TRY(choose_method(h, input->a, figures));
    bool is_direct = h->method == METHOD_DIRECT;
    Precision precision = is_direct || options->precision == PRECISION_DOUBLE ? DOUBLE : SINGLE;
    level->treatment = h->method == METHOD_JACOBI || h->method == METHOD_RELAXATION ? BY_DIAGONAL
                       : is_direct || figures->unknowns <= options->coarse_size     ? BY_FACTOR
                                                                                    : BY_SMOOTHING;
    figures->smoother = level->treatment == BY_FACTOR ? "direct" : "jacobi";
    if (level->treatment == BY_FACTOR)
        TRY(create_factor(h, level, precision, input));
    statistics->smoother_s += clock_lap(&clock);

    TRY(create_equation(&level->equation, h, precision, input, level->coarsest.ghosts));
    if (input->lines && level->treatment == BY_SMOOTHING)
        TRY(inverse_of_lines(&level->jacobi, &h->cycle_pool, &level->equation, input->lines,
                             &input->diagonals));
    else
        TRY(inverse_of_diagonal(&level->jacobi, &h->cycle_pool, &level->equation,
                                &input->diagonals));
    if (index == 0)
        TRY(create_scale(h, &input->diagonals));
    statistics->upload_s += clock_lap(&clock);

    if (level->treatment == BY_SMOOTHING)
        TRY(create_smoothing(h, index, input));
    statistics->smoother_s += clock_lap(&clock);
    h->cycle.levels = index + 1;
    return SAAMG_OK;
}

int level_connect(Hierarchy *h, int index, const Prolongator *p, const double *fine_root,
                  const Diagonals *coarse)
{
    SCOPED Pool scratch = {h->cycle_pool.env};
    Level *level = &h->cycle.level[index];
    Bsr own = p->extended;
    own.rows = level->equation.a->rows;
    own.columns = halo_extent(&p->halo);
    size_t bytes = (size_t)own.width * sizeof(double);
    double *scale;
    TRY(NEW(&scratch, scale, (int64_t)own.columns * own.width));
    memcpy(scale, coarse->scale, (size_t)p->halo.owned * bytes);
    TRY(halo_fill(&p->halo, bytes, scale));
    return h->backend->ops->general(h->backend, &h->cycle_pool, level->equation.a->precision, &own,
                                    &p->halo, (Scaling){fine_root, scale}, &level->p);
}
