#include "solve/setup.h"

#include "matrix/quality.h"

#include <math.h>

int options_require_same(const Options *options, Comm *comm, int count)
{
    double extremes[OPTION_COUNT][2];
    for (int k = 0; k < count; k++) {
        size_t field = option_table[k].offset;
        bool is_local = field == offsetof(Options, device) || field == offsetof(Options, isa);
        extremes[k][0] = is_local ? 0 : options_get(options, k);
        extremes[k][1] = -extremes[k][0];
    }
    TRY(comm_reduce(comm, REDUCE_MAX, 2 * count, *extremes));
    for (int k = 0; k < count; k++)
        if (extremes[k][0] != -extremes[k][1])
            return FAIL(comm->env, SAAMG_ERROR_MISMATCH,
                        "option %s differs between the ranks; give them all the same",
                        option_table[k].name);
    return SAAMG_OK;
}

int setup_open(Setup *setup, const System *system, const Options *options, DeviceCache **devices,
               Pool *device_pool)
{
    Comm *comm = system->comm;
    setup->system = system;
    setup->options = *options;
    setup->pool = setup->backend_pool = (Pool){comm->env};
    TRY(backend_open(&setup->backend, &setup->backend_pool, comm, options, devices, device_pool));
    setup->statistics = (Statistics){.env = comm->env,
                                     .worst.reason = "none",
                                     .recovery = "none",
                                     .advice = "none",
                                     .ranks = comm_ranks(comm),
                                     .threads = options->threads,
                                     .reordered = system->space->permutation != NULL,
                                     .backend = setup->backend->name,
                                     .device = setup->backend->device};
    hierarchy_init(&setup->hierarchy, system, &setup->options, setup->backend, &setup->statistics);
    return SAAMG_OK;
}

void setup_release(Setup *setup)
{
    hierarchy_release(&setup->hierarchy);
    pool_release(&setup->backend_pool);
    pool_release(&setup->pool);
}

int setup_compute(Setup *setup, bool refresh, const Operator *exact)
{
    Statistics *s = &setup->statistics;
    setup->value_version = setup->support_version = 0;
    s->levels = s->singular = s->repairs = 0;
    TRY(hierarchy_set_up(&setup->hierarchy, refresh, exact));
    s->levels = setup->hierarchy.cycle.levels;
    setup->value_version = setup->set_up_version = setup->system->value_version;
    setup->support_version = setup->system->support_version;
    if (!refresh) {
        setup->rebuilt_version = setup->value_version;
        setup->is_just_slow = false;
    }
    return SAAMG_OK;
}

int setup_update(Setup *setup, int reuse, const Operator *exact)
{
    const System *system = setup->system;
    Statistics *s = &setup->statistics;
    TRY(comm_require_same(system->comm, "the kind of reuse", reuse));
    if (reuse < SAAMG_KEEP || reuse > SAAMG_REBUILD)
        return FAIL(system->comm->env, SAAMG_ERROR_ARGUMENT, "%d is not a saamg_reuse", reuse);
    if (setup->support_version != system->support_version ||
        (system->matrix.source && (reuse != SAAMG_KEEP || !setup_is_current(setup))))
        reuse = SAAMG_REBUILD;
    s->convert_s = setup_is_current(setup) ? 0 : system->convert_s;
    s->aggregate_s = s->prolongator_s = s->galerkin_s = s->smoother_s = s->upload_s = 0;
    if (reuse != SAAMG_KEEP)
        return setup_compute(setup, reuse == SAAMG_REFRESH, exact);
    setup->value_version = system->value_version;
    return SAAMG_OK;
}

static int count_unknowns_and_bytes(Setup *setup)
{
    const System *system = setup->system;
    const Env *env = system->comm->env;
    Statistics *s = &setup->statistics;
    int64_t named = 0, held = 0;
    for (int64_t dof = 0; dof < numbering_dofs(&system->space->numbering); dof++) {
        named += system->space->numbering.name[dof] >= 0;
        held += system->space->numbering.name[dof] >= 0 && system->supports.held[dof];
    }
    int64_t sums[] = {named,
                      held,
                      env->host_bytes,
                      env->host_peak,
                      setup->backend->device_bytes,
                      setup->backend->device_peak};
    double *figures[] = {&s->unknowns,        &s->held_unknowns, &s->host_bytes,
                         &s->host_peak_bytes, &s->device_bytes,  &s->device_peak_bytes};
    TRY(comm_reduce_integers(system->comm, REDUCE_SUM, LENGTH(sums), sums));
    for (int k = 0; k < LENGTH(sums); k++)
        *figures[k] = (double)sums[k];
    return SAAMG_OK;
}

int setup_measure(Setup *setup)
{
    Statistics *s = &setup->statistics;
    TRY(count_unknowns_and_bytes(setup));
    s->grid_complexity = s->operator_complexity = 1;
    for (int k = 0; k < s->levels; k++) {
        const LevelStatistics *level = &s->level[k];
        s->grid_complexity += k ? level->unknowns / s->level[0].unknowns : 0;
        s->operator_complexity += k ? level->nonzeros / s->level[0].nonzeros : 0;
        env_log(s->env,
                "level %d: %.0f unknowns, %.0f nonzeros, %.0f ranks, smoother %s, repair %s", k,
                level->unknowns, level->nonzeros, level->ranks, level->smoother, level->repair);
    }
    return SAAMG_OK;
}

int setup_report(Setup *setup, double start)
{
    Statistics *s = &setup->statistics;
    Quality quality;
    TRY(setup_measure(setup));
    s->setup_transferred_bytes = (double)setup->backend->traffic.bytes;
    TRY(comm_reduce(setup->system->comm, REDUCE_MAX, 1, &s->setup_transferred_bytes));
    TRY(quality_measure(&setup->system->matrix, &quality));
    s->edge_cut = (double)quality.edge_cut;
    s->imbalance = quality.imbalance;
    s->halo_nodes = (double)quality.halo;
    s->setup_s = s->convert_s + clock_seconds() - start;
    return SAAMG_OK;
}

int setup_vector(const Setup *setup, Pool *pool, Vector **created)
{
    const Matrix *a = &setup->system->matrix;
    return setup->backend->ops->vector(setup->backend, pool, DOUBLE, a->rows.block, a->rows.nodes,
                                       a->halo.ghosts, created);
}

int setup_leave_device(Setup *setup)
{
    Comm *comm = setup->system->comm;
    SCOPED Pool trial = {comm->env};
    Backend *cpu;
    hierarchy_release(&setup->hierarchy);
    setup->value_version = setup->support_version = 0;
    TRY(backend_open_cpu(&cpu, &trial, comm, &setup->options));
    TRY(comm_agree(comm));
    pool_replace(&setup->backend_pool, &trial);
    setup->backend = cpu;
    setup->r = NULL;
    setup->vector_io = NULL;
    setup->statistics.backend = cpu->name;
    setup->statistics.device = cpu->device;
    hierarchy_init(&setup->hierarchy, setup->system, &setup->options, cpu, &setup->statistics);
    return SAAMG_OK;
}

static int update_with_vector(Setup *setup, int reuse)
{
    Vector *r = setup->r;
    if (!r)
        TRY(setup_vector(setup, &setup->backend_pool, &r));
    setup->r = r;
    return setup_update(setup, reuse, NULL);
}

int setup_update_alone(Setup *setup, int reuse)
{
    int status = update_with_vector(setup, reuse);
    if (!backend_gives_way(setup->system->comm, &setup->options))
        return status;
    TRY(setup_leave_device(setup));
    return update_with_vector(setup, SAAMG_REBUILD);
}

int setup_apply(Setup *setup, const double *r, double *z)
{
    const System *system = setup->system;
    SCOPED Pool scratch = {system->comm->env};
    Backend *backend = setup->backend;
    int64_t dofs = numbering_dofs(&system->space->numbering);
    double *force, *motion, largest = 0;
    TRY(NEW(&scratch, force, dofs));
    TRY(NEW(&scratch, motion, dofs));
    TRY(space_gather(system->space, FORCE, "r", r, force));
    for (int64_t dof = 0; dof < dofs; dof++)
        largest = system->supports.held[dof] ? largest : MAX(largest, fabs(force[dof]));
    TRY(comm_reduce(system->comm, REDUCE_MAX, 1, &largest));

    backend->ops->put(backend, force, setup->r);
    setup->hierarchy.cycle.preconditioner.apply(&setup->hierarchy.cycle.preconditioner, largest,
                                                setup->r, setup->r);
    backend->ops->get(backend, setup->r, motion);
    supports_divide(&system->supports, force, motion);
    TRY(comm_agree(system->comm));
    return numbering_scatter(&system->space->numbering, DISPLACEMENT, motion, z);
}
