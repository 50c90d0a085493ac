#include "amg/numeric.h"

/* Gives the host a resident level's values, unless it has them. */
static int fetch_values(Hierarchy *h, int index, Stage *stage)
{
    if (index == 0 || stage->input.reference)
        return SAAMG_OK;
    Symmetric *rows = &h->coarsening[index - 1].coarse.rows;
    double *reference;
    TRY(values_create(&rows->value, &stage->pool, rows->blocks * rows->block * rows->block));
    TRY(NEW(&stage->pool, reference, (int64_t)rows->nodes * rows->block));
    stage->input.reference = reference;
    return h->backend->setup->fetch(h->backend, h->resident[index],
                                    (LevelCopy){rows->value, reference});
}

/* Factorizations and lines are the host's, as is the Galerkin product of a level that has no
 * resident one below it. They read the values and the weights; T reads only the weights. */
static int invert_resident(Hierarchy *h, int index, bool refresh, Stage *stage)
{
    Backend *backend = h->backend;
    const Matrix *a = stage->input.a;
    Diagonals *diagonals = &stage->input.diagonals;
    *diagonals = (Diagonals){.resident = h->resident[index], .backend = backend};
    TRY(backend->setup->invert(backend, &stage->pool, h->resident[index], &diagonals->pivots));
    bool reads_values = hierarchy_has_lines(h, index) ||
                        a->layout.total * a->rows.block <= h->options->coarse_size ||
                        h->options->smoother == SMOOTHER_ILU0_JACOBI ||
                        (refresh && !h->resident[index + 1]);
    if (reads_values)
        TRY(fetch_values(h, index, stage));
    if (reads_values || !refresh)
        return diagonals_fetch_weights(diagonals, &stage->pool, a);
    return SAAMG_OK;
}

static bool may_be_resident(const Hierarchy *h, const Matrix *a)
{
    return h->backend->setup && !a->source && h->system->origin != FROM_DIAGONAL &&
           (h->method == METHOD_AUTO || h->method == METHOD_AMG) &&
           a->layout.total * a->rows.block > h->options->coarse_size;
}

int numeric_start(Hierarchy *h, bool refresh, Stage *finest)
{
    Backend *backend = h->backend;
    LevelInput *input = &finest->input;
    const Operator *exact = input->exact && input->exact->ops->has_entries ? input->exact : NULL;
    Precision precision = h->options->precision == PRECISION_DOUBLE ? DOUBLE : SINGLE;
    if (!may_be_resident(h, input->a))
        return diagonals_create(&input->diagonals, &finest->pool, input->a, NULL);
    if (!refresh)
        TRY(backend->setup->hold_finest(backend, &h->coarsening_pool, precision, input->a, exact,
                                        &h->resident[0]));
    if (!h->resident[0])
        return diagonals_create(&input->diagonals, &finest->pool, input->a, NULL);
    TRY(backend->setup->load(backend, &finest->pool, h->resident[0], exact));
    return invert_resident(h, 0, refresh, finest);
}

int numeric_smooth(Hierarchy *h, int index, Stage *fine, const ProlongatorDraft *draft)
{
    Backend *backend = h->backend;
    Diagonals *diagonals = &fine->input.diagonals;
    if (diagonals->resident && draft->terms.omega != 0 && !draft->graph->lines) {
        bool is_done;
        TRY(backend->setup->smooth(backend, &fine->smoothed, diagonals->resident, &draft->terms,
                                   &is_done));
        if (is_done)
            return SAAMG_OK;
        TRY(fetch_values(h, index, fine));
        TRY(diagonals_fetch_inverse(diagonals, &fine->pool, fine->input.a));
    }
    return prolongator_smooth(draft, diagonals->inverse, backend->isa);
}

/* About the size of a level's scale. */
static double unit_of(const Hierarchy *h, int index)
{
    return index == 0 || h->coarsening[index - 1].keeps_units ? h->cycle.unit : 1;
}

int numeric_hand_over(Hierarchy *h, int index, Stage *fine)
{
    Backend *backend = h->backend;
    Coarsening *c = &h->coarsening[index];
    GalerkinPlan *plan = &c->plan;
    Pool *pool = &h->coarsening_pool;
    if (!h->resident[index])
        return SAAMG_OK;
    Descent descent = {&c->p.extended, &c->p.halo,  unit_of(h, index), unit_of(h, index + 1),
                       &plan->hp,      &plan->rows, &plan->assembly,   &c->coarse};
    TRY(backend->setup->hold_coarse(backend, pool, h->resident[index], &descent,
                                    &h->resident[index + 1]));
    if (h->resident[index + 1]) {
        galerkin_keep_only_assembly(plan, pool);
        pool_free(pool, c->p.extended.value);
    } else {
        TRY(fetch_values(h, index, fine));
        TRY(backend->setup->fetch(backend, h->resident[index],
                                  (LevelCopy){.prolongator = c->p.extended.value}));
    }
    pool_release(&fine->smoothed);
    return SAAMG_OK;
}

static int descend_on_backend(Hierarchy *h, int index, bool refresh, Stage *fine, Stage *coarse)
{
    Backend *backend = h->backend;
    Resident *above = h->resident[index], *below = h->resident[index + 1];
    double clock = clock_seconds();
    TRY(backend->setup->galerkin(backend, &coarse->pool, above, below));
    h->statistics->galerkin_s += clock_lap(&clock);
    TRY(invert_resident(h, index + 1, refresh, coarse));
    TRY(backend->setup->prolongator(backend, above, below, &h->cycle.level[index].p));
    pool_release(&fine->pool);
    h->statistics->smoother_s += clock_lap(&clock);
    return SAAMG_OK;
}

static int descend_on_host(Hierarchy *h, int index, Stage *fine, Stage *coarse)
{
    const LevelInput *above = &fine->input;
    Coarsening *c = &h->coarsening[index];
    double clock = clock_seconds(), *reference;
    TRY(galerkin_multiply(&c->plan, &c->coarse, &coarse->pool, above->a, &c->p, h->backend->isa));
    TRY(NEW(&coarse->pool, reference, (int64_t)halo_extent(&c->p.halo) * c->coarse.rows.block));
    TRY(prolongator_coarsen_diagonal(&c->p, above->a->rows.nodes,
                                     above->reference ? above->reference : above->diagonals.weight,
                                     reference));
    h->statistics->galerkin_s += clock_lap(&clock);

    coarse->input.reference = reference;
    TRY(diagonals_create(&coarse->input.diagonals, &coarse->pool, &c->coarse, reference));
    h->statistics->smoother_s += clock_lap(&clock);
    pool_keep_only(&fine->pool, above->diagonals.root);
    TRY(level_connect(h, index, &c->p, above->diagonals.root, &coarse->input.diagonals));
    if (above->a->source)
        pool_free(&h->coarsening_pool, c->p.extended.value);
    pool_release(&fine->pool);
    h->statistics->upload_s += clock_lap(&clock);
    return SAAMG_OK;
}

int numeric_descend(Hierarchy *h, int index, bool refresh, Stage *fine, Stage *coarse)
{
    const Coarsening *c = &h->coarsening[index];
    coarse->input = (LevelInput){&c->coarse, .ghosts = c->p.halo.ghosts};
    return h->resident[index + 1] ? descend_on_backend(h, index, refresh, fine, coarse)
                                  : descend_on_host(h, index, fine, coarse);
}
