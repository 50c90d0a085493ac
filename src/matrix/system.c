#include "matrix/system.h"

#include "matrix/overflow.h"

#include <math.h>
#include <string.h>

void system_init(System *system, Space *space)
{
    Pool empty = {space->comm->env};
    *system = (System){space->comm, space};
    system->pattern_pool = system->value_pool = system->support_pool = empty;
}

void system_release(System *system)
{
    pool_release(&system->support_pool);
    pool_release(&system->value_pool);
    pool_release(&system->pattern_pool);
}

typedef struct Flagging {
    const double *prescribed; /* or NULL */
    const uint8_t *old;       /* or NULL */
    uint8_t *constrained;
    _Atomic bool differ;
} Flagging;

static int flag_prescribed(const Range *dofs, void *data)
{
    Flagging *f = data;
    const double *prescribed = f->prescribed;
    const uint8_t *old = f->old;
    uint8_t *constrained = f->constrained;
    bool differ = !old;
    for (int32_t dof = dofs->first, end = dofs->end; dof < end; dof++) {
        if (prescribed && !isnan(prescribed[dof]))
            constrained[dof] |= PRESCRIBED_ROW;
        differ |= old && !old[dof] != !constrained[dof];
    }
    if (differ)
        f->differ = true;
    return SAAMG_OK;
}

/* Adds the prescribed unknowns to supports->constrained, and says whether the free ones, on any
 * rank, now differ from the system's. */
static int add_prescribed(const System *system, const double *prescribed, Supports *supports,
                          bool *differ)
{
    Flagging f = {prescribed, system->supports.constrained, supports->constrained};
    TRY(parallel_for(&(Pool){system->comm->env}, (int32_t)numbering_dofs(&system->space->numbering),
                     flag_prescribed, &f));
    int64_t changes = f.differ;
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
    if (system->matrix.replica)
        pool_release(&system->matrix.replica->pool);
    if (!system->space->is_numbered)
        system->space->base = base;
    return space_number(system->space);
}

static int find_zero_diagonal(const Matrix *a, const uint8_t *constrained, bool *has)
{
    int64_t found = false;
    for (int64_t dof = 0; dof < matrix_dofs(a); dof++)
        found |= !constrained[dof] && matrix_diagonal(a, dof) == 0;
    TRY(comm_reduce_integers(a->comm, REDUCE_MAX, 1, &found));
    *has = found;
    return SAAMG_OK;
}

int system_end_values(System *system, Origin origin, const Matrix *a, RowFacts facts,
                      Pool *value_pool, int base, double start)
{
    SCOPED Pool support_pool = {system->comm->env};
    Supports supports;
    /* A built-in element is no penalty, and attaches each unknown that it stiffens. */
    bool supports_differ, has_zero_diagonal = false,
                          has_rows = origin != FROM_DIAGONAL && !a->deferred;
    TRY(NEW(&support_pool, supports.constrained, numbering_dofs(&system->space->numbering)));
    facts.kind = system->next_kind;
    TRY(supports_find(a, has_rows, facts, system->space->numbering.name, base,
                      supports.constrained));
    if (facts.kind != SAAMG_DEFINITE)
        TRY(find_zero_diagonal(a, supports.constrained, &has_zero_diagonal));
    TRY(overflow_refuse(a, system->space->numbering.name, base));
    TRY(add_prescribed(system, system->space->prescribed, &supports, &supports_differ));
    TRY(supports_plan(&supports, &support_pool, a));
    TRY(comm_agree(system->comm));

    supports_eliminate(&supports, a);
    pool_replace(&system->value_pool, value_pool);
    pool_replace(&system->support_pool, &support_pool);
    system->origin = origin;
    system->kind = facts.kind;
    system->has_zero_diagonal = has_zero_diagonal;
    system->matrix = *a;
    system->supports = supports;
    system->space->base = base;
    system->space->has_matrix = true;
    system->value_version++;
    system->support_version += supports_differ;
    system->convert_s = clock_seconds() - start;
    return SAAMG_OK;
}

/* The system's flags, with these prescribed unknowns in the place of the old. */
static int flag_anew(const System *system, const double *prescribed, Pool *pool, Supports *supports,
                     bool *differ)
{
    int64_t dofs = numbering_dofs(&system->space->numbering);
    TRY(NEW(pool, supports->constrained, dofs));
    for (int64_t dof = 0; dof < dofs; dof++)
        supports->constrained[dof] = system->supports.constrained[dof] & ~PRESCRIBED_ROW;
    return add_prescribed(system, prescribed, supports, differ);
}

int system_needs_elimination(const System *system, const double *prescribed, bool *needs)
{
    SCOPED Pool scratch = {system->comm->env};
    return flag_anew(system, prescribed, &scratch, &(Supports){0}, needs);
}

int system_prescribe(System *system, const double *prescribed)
{
    SCOPED Pool pool = {system->comm->env};
    Supports supports;
    bool differ;
    TRY(flag_anew(system, prescribed, &pool, &supports, &differ));
    if (!differ) {
        memcpy(system->supports.constrained, supports.constrained,
               (size_t)numbering_dofs(&system->space->numbering));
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
    supports_eliminate(&system->supports, &system->matrix);
    return status;
}

int system_require_entries(const System *system)
{
    if (!system->value_version)
        return FAIL(system->comm->env, SAAMG_ERROR_ARGUMENT,
                    "the matrix has no entries yet; set or assemble them first");
    return SAAMG_OK;
}
