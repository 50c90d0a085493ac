#include "matrix/system.h"

#include "base/finite.h"
#include "matrix/overflow.h"

#include <math.h>
#include <string.h>

void system_init(System *system, Comm *comm, int32_t unknowns, int block)
{
    Pool empty = {comm->env};
    *system = (System){.comm = comm, .unknowns = {unknowns, block}};
    system->id_pool = system->dof_pool = system->numbering_pool = system->pattern_pool = empty;
    system->value_pool = system->support_pool = system->prescribed_pool = empty;
    system->coordinate_pool = system->mode_pool = system->callback_pool = empty;
}

void system_release(System *system)
{
    Pool *pools[] = {&system->id_pool,
                     &system->dof_pool,
                     &system->numbering_pool,
                     &system->pattern_pool,
                     &system->value_pool,
                     &system->support_pool,
                     &system->prescribed_pool,
                     &system->coordinate_pool,
                     &system->mode_pool,
                     &system->callback_pool,
                     NULL};
    for (int k = 0; pools[k]; k++)
        pool_release(pools[k]);
}

/* Copies one integer for each unknown, which must be below `limit` once counted from 0. */
static int copy_indices(const System *system, Pool *pool, int format, const void *given,
                        const char *what, int64_t limit, int64_t **copy)
{
    int base = format_base(format);
    if (system->value_version || system->coordinates || system->modes || system->prescribed)
        return FAIL(pool->env, SAAMG_ERROR_ARGUMENT,
                    "ids and dofs must come before entries, coordinates, modes and supports");
    TRY(NEW(pool, *copy, system->unknowns.count));
    for (int32_t k = 0; k < system->unknowns.count; k++) {
        int64_t index = (*copy)[k] = read_index(given, format, k);
        if (index < 0 || index >= limit)
            return FAIL(pool->env, SAAMG_ERROR_INPUT,
                        "row %d of rank %d has the %s %lld, which is not from %d to %lld", k + base,
                        system->comm->rank, what, as_given(index, base), base,
                        as_given(limit - 1, base));
    }
    return comm_agree(system->comm);
}

int system_set_ids(System *system, int format, const void *ids)
{
    SCOPED Pool pool = {system->comm->env};
    int64_t *id;
    TRY(copy_indices(system, &pool, format, ids, "id", MAX_ID, &id));
    pool_replace(&system->id_pool, &pool);
    system->unknowns.id = id;
    system->base = format_base(format);
    system->is_numbered = false;
    return SAAMG_OK;
}

int system_set_dofs(System *system, int format, const void *nodes, const void *components)
{
    SCOPED Pool pool = {system->comm->env};
    int64_t *node, *component;
    TRY(copy_indices(system, &pool, format, nodes, "node", MAX_ID, &node));
    TRY(copy_indices(system, &pool, format, components, "component", system->unknowns.block,
                     &component));
    pool_replace(&system->dof_pool, &pool);
    system->unknowns.node = node;
    system->unknowns.component = component;
    system->base = format_base(format);
    system->is_numbered = false;
    return SAAMG_OK;
}

int system_number(System *system)
{
    if (system->is_numbered)
        return SAAMG_OK;
    pool_release(&system->numbering_pool);
    TRY(numbering_create(&system->numbering, &system->numbering_pool, system->comm,
                         &system->unknowns, system->base));
    TRY(comm_agree(system->comm));
    system->is_numbered = true;
    return SAAMG_OK;
}

/* Adds the prescribed unknowns to supports->held, and says whether the free ones, on any rank, now
 * differ from the system's. */
static int add_prescribed(const System *system, const double *prescribed, Supports *supports,
                          bool *differ)
{
    const uint8_t *old = system->supports.held;
    int64_t changes = !old;
    for (int64_t dof = 0; dof < numbering_dofs(&system->numbering); dof++) {
        if (prescribed && !isnan(prescribed[dof]))
            supports->held[dof] |= HELD_BY_CALLER;
        changes += old && !old[dof] != !supports->held[dof];
    }
    TRY(comm_reduce_integers(system->comm, REDUCE_MAX, 1, &changes));
    *differ = changes > 0;
    return SAAMG_OK;
}

int system_begin_values(System *system, Origin origin, int base)
{
    static const char *const names[] = {"entries", "an operator's diagonal", "a matrix-free mesh",
                                        "an assembled mesh"};
    if (system->value_version && origin != system->origin)
        return FAIL(system->comm->env, SAAMG_ERROR_MISMATCH,
                    "a matrix that was given as %s cannot take %s; create a new matrix",
                    names[system->origin], names[origin]);
    if (!system->value_version)
        pool_release(&system->pattern_pool);
    if (!system->is_numbered)
        system->base = base;
    return system_number(system);
}

int system_end_values(System *system, Origin origin, const Matrix *a, const bool *one_sided,
                      Pool *value_pool, int base, double start)
{
    SCOPED Pool support_pool = {system->comm->env};
    Supports supports;
    bool supports_differ, has_rows = origin != FROM_DIAGONAL;
    TRY(NEW(&support_pool, supports.held, numbering_dofs(&system->numbering)));
    TRY(supports_find(a, has_rows, one_sided, (Names){system->numbering.name, base},
                      supports.held));
    TRY(overflow_refuse(a, system->numbering.name, base));
    TRY(add_prescribed(system, system->prescribed, &supports, &supports_differ));
    TRY(supports_plan(&supports, &support_pool, a));
    TRY(comm_agree(system->comm));

    supports_cut(&supports, a);
    pool_replace(&system->value_pool, value_pool);
    pool_replace(&system->support_pool, &support_pool);
    system->origin = origin;
    system->matrix = *a;
    system->supports = supports;
    system->base = base;
    system->value_version++;
    system->support_version += supports_differ;
    system->convert_s = clock_seconds() - start;
    return SAAMG_OK;
}

int system_set_entries(System *system, Origin origin, const CompressedRows *input)
{
    SCOPED Pool value_pool = {system->comm->env};
    double start = clock_seconds();
    Values values;
    TRY(system_begin_values(system, origin, input->base));
    TRY(comm_require_same(system->comm, "the flag SAAMG_TRIANGLE",
                          !!(input->format & SAAMG_TRIANGLE)));
    if (system->value_version)
        TRY(door_again(&system->door, &values, &value_pool, input, &system->numbering));
    else
        TRY(door_first(&system->door, &system->matrix, &values, &system->pattern_pool, &value_pool,
                       input, &system->numbering));
    Matrix a = system->matrix;
    a.rows.value = values.blocks;
    return system_end_values(system, origin, &a, values.one_sided, &value_pool, input->base, start);
}

static int prescribe_one(Env *env, double *prescribed, double value, long long row)
{
    if (!isfinite(value))
        return FAIL(env, SAAMG_ERROR_INPUT, "the value prescribed for row %lld is not finite", row);
    if (!isnan(*prescribed) && *prescribed != value)
        return FAIL(env, SAAMG_ERROR_INPUT, "row %lld is prescribed twice, as %.17g and as %.17g",
                    row, *prescribed, value);
    *prescribed = value;
    return SAAMG_OK;
}

/* The value of each dof, or NaN, in an extended vector. */
static int gather_prescribed(const System *system, int format, int64_t count, const void *unknowns,
                             const double *values, double *prescribed)
{
    SCOPED Pool scratch = {system->comm->env};
    const Numbering *numbering = &system->numbering;
    const Halo *halo = &numbering->halo;
    int b = numbering->block, base = format_base(format);
    for (int64_t dof = 0; dof < (int64_t)halo_extent(halo) * b; dof++)
        prescribed[dof] = NAN;
    for (int64_t k = 0; k < count; k++) {
        int64_t unknown = read_index(unknowns, format, k);
        if (unknown < 0 || unknown >= system->unknowns.count)
            return FAIL(scratch.env, SAAMG_ERROR_INPUT,
                        "row %lld cannot be prescribed on rank %d, which has %d unknowns",
                        as_given(unknown, base), system->comm->rank, system->unknowns.count);
        TRY(prescribe_one(scratch.env, &prescribed[numbering_place(numbering, (int32_t)unknown)],
                          values ? values[k] : 0,
                          as_given(numbering_id(numbering, (int32_t)unknown), base)));
    }
    double *arrived;
    TRY(NEW(&scratch, arrived, halo->route.arrivals * b));
    TRY(route_send(&halo->route, (size_t)b * sizeof *arrived,
                   prescribed + numbering_dofs(numbering), arrived));
    for (int64_t k = 0; k < halo->route.arrivals * b; k++) {
        int64_t dof = (int64_t)halo->shared[k / b] * b + k % b;
        if (!isnan(arrived[k]))
            TRY(prescribe_one(scratch.env, &prescribed[dof], arrived[k],
                              as_given(numbering->name[dof], base)));
    }
    return SAAMG_OK;
}

static int recut(System *system, const double *prescribed)
{
    SCOPED Pool pool = {system->comm->env};
    int64_t dofs = numbering_dofs(&system->numbering);
    Supports supports;
    bool differ;
    TRY(NEW(&pool, supports.held, dofs));
    for (int64_t dof = 0; dof < dofs; dof++)
        supports.held[dof] = system->supports.held[dof] & ~HELD_BY_CALLER;
    TRY(add_prescribed(system, prescribed, &supports, &differ));
    if (!differ) {
        memcpy(system->supports.held, supports.held, (size_t)dofs);
        return SAAMG_OK;
    }
    supports_restore(&system->supports, &system->matrix);
    int status = supports_plan(&supports, &pool, &system->matrix);
    if (status == SAAMG_OK)
        status = comm_agree(system->comm);
    if (status == SAAMG_OK) {
        pool_replace(&system->support_pool, &pool);
        system->supports = supports;
        system->value_version++;
        system->support_version++;
    }
    supports_cut(&system->supports, &system->matrix);
    return status;
}

int system_prescribe(System *system, int format, int64_t count, const void *unknowns,
                     const double *values)
{
    SCOPED Pool pool = {system->comm->env};
    const Numbering *numbering = &system->numbering;
    double *prescribed;
    TRY(system_number(system));
    TRY(NEW(&pool, prescribed, (int64_t)halo_extent(&numbering->halo) * numbering->block));
    TRY(gather_prescribed(system, format, count, unknowns, values, prescribed));
    TRY(system->value_version ? recut(system, prescribed) : comm_agree(system->comm));
    pool_replace(&system->prescribed_pool, &pool);
    system->prescribed = prescribed;
    return SAAMG_OK;
}

int system_require_entries(const System *system)
{
    if (!system->value_version)
        return FAIL(system->comm->env, SAAMG_ERROR_ARGUMENT,
                    "the matrix has no entries yet; set or assemble them first");
    return SAAMG_OK;
}

int system_require_finite(const System *system, const char *what, const double *callers)
{
    int32_t count = system->unknowns.count;
    for (int32_t k = are_finite(count, callers) ? count : 0; k < count; k++)
        if (!isfinite(callers[k]))
            return FAIL(system->comm->env, SAAMG_ERROR_INPUT,
                        "row %lld of %s is not a finite number",
                        as_given(numbering_id(&system->numbering, k), system->base), what);
    return SAAMG_OK;
}

int system_gather(const System *system, Quantity quantity, const char *what, const double *callers,
                  double *owned)
{
    TRY(system_require_finite(system, what, callers));
    return numbering_gather(&system->numbering, quantity, callers, owned);
}

long long system_node_name(const System *system, int32_t dof)
{
    const Numbering *numbering = &system->numbering;
    int b = numbering->block;
    return as_given(system->unknowns.node ? numbering->node_key[dof / b] / 2
                                          : numbering->name[dof] / b,
                    system->base);
}
