#include "constraint/reduction.h"

#include "matrix/block_list.h"

#include <math.h>

void reduction_init(Reduced *r, System *given)
{
    Pool empty = {given->comm->env};
    *r = (Reduced){given, .constraints.pool = empty, .slaves.pool = empty};
    system_init(&r->system, given->space);
}

void reduction_release(Reduced *r)
{
    system_release(&r->system);
    pool_release(&r->slaves.pool);
    pool_release(&r->constraints.pool);
}

bool reduction_is_stale(const Reduced *r)
{
    const System *given = r->given;
    bool may_be_active = r->is_active || r->constraints.rows.total || given->has_zero_diagonal;
    return may_be_active && (r->value_version != given->value_version ||
                             r->constraint_version != r->constraints.version);
}

int reduction_foresee_supports(Reduced *r, const double *prescribed)
{
    const Space *space = r->given->space;
    int64_t differ = false;
    for (int64_t dof = 0; r->is_active && dof < numbering_dofs(&space->numbering); dof++)
        differ |= !isnan(prescribed[dof]) != (space->prescribed && !isnan(space->prescribed[dof]));
    TRY(comm_reduce_integers(space->comm, REDUCE_MAX, 1, &differ));
    r->value_version = differ ? 0 : r->value_version;
    return SAAMG_OK;
}

/* ---- What lasts as long as the pattern ---- */

static int share_gram(Skyline *gram, Pool *pool, Comm *comm, const Slaves *s)
{
    bool is_keeper = comm->rank == KEEPER;
    *gram = (Skyline){(int32_t)s->long_rows};
    TRY(NEW(pool, gram->start, gram->order + 1));
    for (int32_t i = 0; is_keeper && i <= gram->order; i++)
        gram->start[i] = s->echelon.gram.start[i];
    TRY(comm_broadcast(comm, KEEPER, (gram->order + 1) * (int)sizeof *gram->start, gram->start));
    int64_t entries = gram->start[gram->order];
    TRY(NEW(pool, gram->value, entries));
    for (int64_t k = 0; is_keeper && k < entries; k++)
        gram->value[k] = s->echelon.gram.value[k];
    return comm_broadcast(comm, KEEPER, (int)(entries * (int64_t)sizeof(double)), gram->value);
}

static int deal_long_rows(Reduced *r)
{
    Pool *pool = &r->system.pattern_pool;
    SCOPED Pool scratch = {pool->env};
    const Matrix *a = &r->given->matrix;
    const Bsr *c = &r->slaves.echelon.long_rows;
    Bsr *transposed = &r->system.long_rows.transposed;
    int b = a->rows.block;
    BlockList list = {&scratch, b, 1};
    for (int32_t i = 0; i < c->rows; i++)
        for (int64_t k = c->start[i]; k < c->start[i + 1]; k++) {
            int64_t dof = r->slaves.dof[c->column[k]];
            double block[MAX_BLOCK] = {0};
            block[dof % b] = c->value[k];
            TRY(block_list_add(&list, (NodePair){dof / b, i}, block));
        }
    TRY(block_list_sum(transposed, pool, &list, a, (int32_t)r->slaves.long_rows));
    TRY(NEW_ZEROED(pool, r->is_tied, matrix_dofs(a)));
    for (int64_t i = 0; transposed->start && i < transposed->rows; i++)
        for (int64_t e = transposed->start[i] * b; e < transposed->start[i + 1] * b; e++)
            r->is_tied[i * b + e % b] |= transposed->value[e] != 0;
    return share_gram(&r->system.long_rows.gram, pool, a->comm, &r->slaves);
}

static int mark_near(Reduced *r)
{
    SCOPED Pool scratch = {r->given->comm->env};
    const Matrix *a = &r->given->matrix;
    int32_t *marks;
    TRY(NEW_ZEROED(&scratch, marks, halo_extent(&a->halo)));
    TRY(NEW(&r->system.pattern_pool, r->near, halo_extent(&a->halo)));
    for (int64_t k = 0; k < r->slaves.route.arrivals; k++)
        marks[r->slaves.own[k] / a->rows.block] = true;
    TRY(halo_fill(&a->halo, sizeof *marks, marks));
    for (int32_t i = 0; i < halo_extent(&a->halo); i++)
        r->near[i] = marks[i];
    return SAAMG_OK;
}

static void drop_plan(Reduced *r)
{
    System *system = &r->system;
    system_release(system);
    system->matrix = (Matrix){0};
    system->supports = (Supports){0};
    system->pattern_version++;
    r->has_plan = false;
}

static int plan(Reduced *r)
{
    System *system = &r->system;
    TRY(congruence_plan(&r->congruence, &system->matrix, &system->pattern_pool, r->given,
                        &r->slaves));
    TRY(deal_long_rows(r));
    TRY(mark_near(r));
    TRY(comm_agree(system->comm));
    system->slaves = r->slaves.slaves;
    r->pattern_version = r->given->pattern_version;
    r->has_plan = true;
    return SAAMG_OK;
}

/* ---- The values ---- */

static int require_stiffness(const Reduced *r, const Matrix *a)
{
    for (int64_t dof = 0; r->given->kind == SAAMG_DEFINITE && dof < matrix_dofs(a); dof++)
        if (r->is_tied[dof] && matrix_diagonal(a, dof) == 0)
            return FAIL(a->comm->env, SAAMG_ERROR_INDEFINITE,
                        "row %lld has no stiffness, and only long rows of the constraints move it; "
                        "say SAAMG_INDEFINITE",
                        space_row_name(r->given->space, dof));
    return SAAMG_OK;
}

static int multiply(Reduced *r, double start)
{
    const System *given = r->given;
    SCOPED Pool scratch = {given->comm->env}, value_pool = {given->comm->env};
    Matrix a = r->system.matrix;
    bool *one_sided;
    TRY(NEW(&scratch, one_sided, matrix_dofs(&a)));
    for (int64_t dof = 0; dof < matrix_dofs(&a); dof++)
        one_sided[dof] = given->supports.constrained[dof] & HAS_COLUMN;
    TRY(congruence_multiply(&r->congruence, &a, &value_pool, &given->matrix));
    TRY(require_stiffness(r, &a));
    r->system.next_kind = given->kind;
    return system_end_values(&r->system, FROM_ENTRIES, &a,
                             (RowFacts){.one_sided = one_sided, r->is_tied}, &value_pool,
                             given->space->base, start - given->convert_s);
}

static int reduce(Reduced *r)
{
    double start = clock_seconds();
    bool are_new;
    TRY(constraints_follow_space(&r->constraints, r->given->space));
    TRY(slaves_update(&r->slaves, r->given, &r->constraints, &are_new));
    if (are_new || !r->has_plan || r->pattern_version != r->given->pattern_version)
        drop_plan(r);
    r->is_active = r->slaves.rows > 0;
    if (r->is_active && !r->has_plan)
        TRY(plan(r));
    return r->is_active ? multiply(r, start) : SAAMG_OK;
}

int reduction_follow(Reduced *r)
{
    System *given = r->given;
    if (given->matrix.matrix_free && r->constraints.rows.total)
        return FAIL(given->comm->env, SAAMG_ERROR_UNAVAILABLE,
                    "constraints are eliminated from stored entries, so a mesh must be "
                    "SAAMG_ASSEMBLED, and an operator must keep to them itself");
    if (given->matrix.matrix_free) {
        drop_plan(r);
        r->is_active = false;
    } else {
        matrix_use_on_host(&given->matrix);
        supports_restore(&given->supports, &given->matrix);
        int status = reduce(r);
        supports_eliminate(&given->supports, &given->matrix);
        TRY(status);
    }
    r->value_version = given->value_version;
    r->constraint_version = r->constraints.version;
    return SAAMG_OK;
}
