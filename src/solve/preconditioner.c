#include "solve/preconditioner.h"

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

int preconditioner_open(Preconditioner *pc, const System *system, const Options *options,
                        DeviceCache **devices, Pool *device_pool)
{
    Comm *comm = system->comm;
    pc->system = system;
    pc->options = *options;
    pc->pool = pc->backend_pool = (Pool){comm->env};
    TRY(repartition_create(&pc->repartition, &pc->pool, system, options));
    if (pc->repartition)
        pc->system = system = &pc->repartition->system;
    TRY(backend_open(&pc->backend, &pc->backend_pool, comm, options, devices, device_pool));
    pc->statistics = (Statistics){.env = comm->env,
                                  .worst.reason = "none",
                                  .recovery = "none",
                                  .advice = "none",
                                  .ranks = comm_ranks(comm),
                                  .threads = options->threads,
                                  .reordered = pc->repartition != NULL,
                                  .backend = pc->backend->name,
                                  .device = pc->backend->device};
    hierarchy_init(&pc->hierarchy, system, &pc->options, pc->backend, &pc->statistics);
    return SAAMG_OK;
}

void preconditioner_release(Preconditioner *pc)
{
    hierarchy_release(&pc->hierarchy);
    pool_release(&pc->backend_pool);
    pool_release(&pc->pool);
}

int preconditioner_set_up(Preconditioner *pc, bool refresh, const Operator *exact)
{
    Statistics *s = &pc->statistics;
    pc->value_version = pc->support_version = 0;
    s->levels = s->singular = s->repairs = 0;
    TRY(hierarchy_set_up(&pc->hierarchy, refresh, exact));
    s->levels = pc->hierarchy.cycle.levels;
    pc->value_version = pc->set_up_version = pc->system->value_version;
    pc->support_version = pc->system->support_version;
    if (!refresh) {
        pc->rebuilt_version = pc->value_version;
        pc->is_just_slow = false;
    }
    return SAAMG_OK;
}

int preconditioner_update(Preconditioner *pc, int reuse, const Operator *exact)
{
    const System *system = pc->system;
    Statistics *s = &pc->statistics;
    TRY(comm_require_same(system->comm, "the kind of reuse", reuse));
    if (reuse < SAAMG_KEEP || reuse > SAAMG_REBUILD)
        return FAIL(system->comm->env, SAAMG_ERROR_ARGUMENT, "%d is not a saamg_reuse", reuse);
    if (pc->support_version != system->support_version ||
        (system->matrix.source && (reuse != SAAMG_KEEP || !preconditioner_is_current(pc))))
        reuse = SAAMG_REBUILD;
    s->convert_s = preconditioner_is_current(pc) ? 0 : system->convert_s;
    s->aggregate_s = s->prolongator_s = s->galerkin_s = s->smoother_s = s->upload_s = 0;
    if (reuse != SAAMG_KEEP)
        return preconditioner_set_up(pc, reuse == SAAMG_REFRESH, exact);
    pc->value_version = system->value_version;
    return SAAMG_OK;
}

static int count_unknowns_and_bytes(Preconditioner *pc)
{
    const System *system = pc->system;
    const Env *env = system->comm->env;
    Statistics *s = &pc->statistics;
    int64_t named = 0, held = 0;
    for (int64_t dof = 0; dof < numbering_dofs(&system->numbering); dof++) {
        named += system->numbering.name[dof] >= 0;
        held += system->numbering.name[dof] >= 0 && system->supports.held[dof];
    }
    int64_t sums[] = {named,
                      held,
                      env->host_bytes,
                      env->host_peak,
                      pc->backend->device_bytes,
                      pc->backend->device_peak};
    double *figures[] = {&s->unknowns,        &s->held_unknowns, &s->host_bytes,
                         &s->host_peak_bytes, &s->device_bytes,  &s->device_peak_bytes};
    TRY(comm_reduce_integers(system->comm, REDUCE_SUM, LENGTH(sums), sums));
    for (int k = 0; k < LENGTH(sums); k++)
        *figures[k] = (double)sums[k];
    return SAAMG_OK;
}

int preconditioner_measure(Preconditioner *pc)
{
    Statistics *s = &pc->statistics;
    TRY(count_unknowns_and_bytes(pc));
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

int preconditioner_report(Preconditioner *pc, double start)
{
    Statistics *s = &pc->statistics;
    Quality quality;
    TRY(preconditioner_measure(pc));
    s->setup_transferred_bytes = (double)pc->backend->traffic.bytes;
    TRY(comm_reduce(pc->system->comm, REDUCE_MAX, 1, &s->setup_transferred_bytes));
    TRY(repartition_measure(&pc->system->matrix, &quality));
    s->edge_cut = (double)quality.edge_cut;
    s->imbalance = quality.imbalance;
    s->halo_nodes = (double)quality.halo;
    s->setup_s = s->convert_s + clock_seconds() - start;
    return SAAMG_OK;
}

int preconditioner_vector(const Preconditioner *pc, Pool *pool, Vector **created)
{
    const Matrix *a = &pc->system->matrix;
    return pc->backend->ops->vector(pc->backend, pool, DOUBLE, a->rows.block, a->rows.nodes,
                                    a->halo.ghosts, created);
}

int preconditioner_leave_device(Preconditioner *pc)
{
    Comm *comm = pc->system->comm;
    SCOPED Pool trial = {comm->env};
    Backend *cpu;
    hierarchy_release(&pc->hierarchy);
    pc->value_version = pc->support_version = 0;
    TRY(backend_open_cpu(&cpu, &trial, comm, &pc->options));
    TRY(comm_agree(comm));
    pool_replace(&pc->backend_pool, &trial);
    pc->backend = cpu;
    pc->r = NULL;
    pc->gate = NULL;
    pc->statistics.backend = cpu->name;
    pc->statistics.device = cpu->device;
    hierarchy_init(&pc->hierarchy, pc->system, &pc->options, cpu, &pc->statistics);
    return SAAMG_OK;
}

static int update_with_vector(Preconditioner *pc, int reuse)
{
    Vector *r = pc->r;
    if (!r)
        TRY(preconditioner_vector(pc, &pc->backend_pool, &r));
    pc->r = r;
    return preconditioner_update(pc, reuse, NULL);
}

int preconditioner_update_alone(Preconditioner *pc, int reuse)
{
    int status = update_with_vector(pc, reuse);
    if (!backend_gives_way(pc->system->comm, &pc->options))
        return status;
    TRY(preconditioner_leave_device(pc));
    return update_with_vector(pc, SAAMG_REBUILD);
}

int preconditioner_apply(Preconditioner *pc, const double *r, double *z)
{
    const System *system = pc->system;
    SCOPED Pool scratch = {system->comm->env};
    Backend *backend = pc->backend;
    int64_t dofs = numbering_dofs(&system->numbering);
    double *force, *motion, largest = 0;
    TRY(NEW(&scratch, force, dofs));
    TRY(NEW(&scratch, motion, dofs));
    TRY(system_gather(system, FORCE, "r", r, force));
    for (int64_t dof = 0; dof < dofs; dof++)
        largest = system->supports.held[dof] ? largest : MAX(largest, fabs(force[dof]));
    TRY(comm_reduce(system->comm, REDUCE_MAX, 1, &largest));

    backend->ops->put(backend, force, pc->r);
    cycle_apply(&pc->hierarchy.cycle, largest, pc->r, pc->r);
    backend->ops->get(backend, pc->r, motion);
    supports_divide(&system->supports, force, motion);
    TRY(comm_agree(system->comm));
    return numbering_scatter(&system->numbering, DISPLACEMENT, motion, z);
}
