#include "constraint/slaves.h"

#include "constraint/multipliers.h"

#include <math.h>
#include <string.h>

/* No force of a constraint moves a penalty support that is so much stiffer than any free unknown.
 */
#define IMMOVABLE 1e10

/* The slaves may add so many blocks to the matrix for each that it has; the second in any case. */
#define FILL_SHARE 1.0
#define LEAST_BUDGET 1e5

/* ---- The rows and their columns ---- */

typedef struct Numbers {
    IdMap dofs, multipliers;
    int32_t given; /* rows of the caller's */
} Numbers;

static int place_term(Bsr *c, Numbers *numbers, int32_t row, int64_t dof, double value)
{
    int64_t at = c->start[row + 1]++;
    c->value[at] = value;
    return idmap_add(&numbers->dofs, dof, &c->column[at]);
}

/* A multiplier's own entry is the first of its row. */
static int build_rows(Bsr *c, Pool *pool, Numbers *numbers, const TermList *given,
                      const TermList *inner)
{
    IdMap *multipliers = &numbers->multipliers;
    for (int64_t k = 0; k < inner->count; k++)
        TRY(idmap_add(multipliers, inner->term[k].row, NULL));
    idmap_sort(multipliers);
    TRY(require_block_count(pool->env, numbers->given + given->count + 2 * inner->count));
    *c = (Bsr){numbers->given + multipliers->count, 0, 1, 1};
    TRY(NEW_ZEROED(pool, c->start, c->rows + 1));
    for (int64_t k = 0; k < given->count; k++)
        c->start[given->term[k].row + 1]++;
    for (int32_t i = numbers->given; i < c->rows; i++)
        c->start[i + 1]++;
    for (int64_t k = 0; k < inner->count; k++)
        c->start[numbers->given + idmap_find(multipliers, inner->term[k].row) + 1]++;
    int64_t entries = offsets_for_filling(c->start, c->rows);
    TRY(NEW(pool, c->column, entries));
    TRY(NEW(pool, c->value, entries));
    for (const Term *t = given->term; t && t < given->term + given->count; t++)
        TRY(place_term(c, numbers, (int32_t)t->row, t->dof, t->value));
    for (int32_t k = 0; k < multipliers->count; k++)
        TRY(place_term(c, numbers, numbers->given + k, multipliers->id[k], -1));
    for (const Term *t = inner->term; t && t < inner->term + inner->count; t++)
        TRY(place_term(c, numbers, numbers->given + idmap_find(multipliers, t->row), t->dof,
                       t->value));
    c->columns = numbers->dofs.count;
    return SAAMG_OK;
}

static int find_owners(Slaves *s, const Matrix *a, const IdMap *dofs)
{
    SCOPED Pool scratch = {s->pool.env};
    int b = a->rows.block, *owner;
    int64_t *arrived;
    TRY(NEW(&s->pool, s->dof, dofs->count));
    TRY(NEW(&scratch, owner, dofs->count));
    for (int32_t k = 0; k < dofs->count; k++) {
        s->dof[k] = dofs->id[k];
        owner[k] = layout_owner(&a->layout, dofs->id[k] / b);
    }
    TRY(route_plan(&s->route, &s->pool, a->comm, dofs->count, owner));
    TRY(NEW(&scratch, arrived, s->route.arrivals));
    TRY(NEW(&s->pool, s->own, s->route.arrivals));
    TRY(route_send(&s->route, sizeof *s->dof, s->dof, arrived));
    for (int64_t k = 0; k < s->route.arrivals; k++)
        s->own[k] = (int32_t)(arrived[k] - a->layout.first * b);
    return SAAMG_OK;
}

/* The largest diagonal entry of a free unknown. */
static int find_stiffest(double *stiffest, const System *system)
{
    *stiffest = 0;
    for (int64_t dof = 0; dof < matrix_dofs(&system->matrix); dof++)
        if (!system->supports.constrained[dof])
            *stiffest = fmax(*stiffest, fabs(matrix_diagonal(&system->matrix, dof)));
    return comm_reduce(system->comm, REDUCE_MAX, 1, stiffest);
}

/* A row that is uncoupled but no unit row is a spring to the ground, which constraints may stretch.
 * Where no unknown is free, none is a penalty. */
static bool is_held(const System *system, int64_t dof, double stiffest)
{
    uint8_t flags = system->supports.constrained[dof];
    double diagonal = matrix_diagonal(&system->matrix, dof);
    return flags & (PRESCRIBED_ROW | HAS_COLUMN) || (flags && diagonal == 1) ||
           (flags && stiffest > 0 && diagonal > IMMOVABLE * stiffest);
}

int slaves_plan_held(Supports *held, Pool *pool, const System *system)
{
    double stiffest;
    TRY(find_stiffest(&stiffest, system));
    TRY(NEW(pool, held->constrained, matrix_dofs(&system->matrix)));
    for (int64_t dof = 0; dof < matrix_dofs(&system->matrix); dof++)
        held->constrained[dof] =
            is_held(system, dof, stiffest) ? system->supports.constrained[dof] : 0;
    return supports_plan(held, pool, &system->matrix);
}

/* A zero on the diagonal may have couplings, unless the multipliers have been told from the rest.
 */
static int find_roles(Slaves *s, const System *system)
{
    SCOPED Pool scratch = {s->pool.env};
    Echelon *e = &s->echelon;
    Role *role;
    int64_t *name;
    double stiffest;
    TRY(find_stiffest(&stiffest, system));
    TRY(NEW(&scratch, role, s->route.arrivals));
    TRY(NEW(&scratch, name, s->route.arrivals));
    for (int64_t k = 0; k < s->route.arrivals; k++) {
        bool is_free = !system->supports.constrained[s->own[k]];
        double diagonal = matrix_diagonal(&system->matrix, s->own[k]);
        name[k] = system->space->numbering.name[s->own[k]];
        role[k] = is_held(system, s->own[k], stiffest)                ? HELD
                  : diagonal == 0 && (!is_free || s->has_multipliers) ? LIMP
                  : !is_free && diagonal > stiffest                   ? PENALISED
                                                                      : ORDINARY;
    }
    TRY(NEW(&s->pool, e->role, e->c.columns));
    TRY(NEW(&s->pool, s->name, e->c.columns));
    TRY(route_reply(&s->route, sizeof *role, role, e->role));
    return route_reply(&s->route, sizeof *name, name, s->name);
}

static int describe(Slaves *s, const System *system, const Constraints *given,
                    const TermList *inner)
{
    SCOPED Pool scratch = {s->pool.env};
    Bsr *c = &s->echelon.c;
    Numbers numbers = {{&scratch}, {&scratch}, (int32_t)given->route.arrivals};
    TRY(build_rows(c, &s->pool, &numbers, &given->terms, inner));
    int64_t counts[] = {c->rows, numbers.multipliers.count};
    TRY(comm_reduce_integers(system->comm, REDUCE_MAX, LENGTH(counts), counts));
    s->rows = counts[0];
    s->has_multipliers = counts[1] > 0;
    TRY(find_owners(s, &system->matrix, &numbers.dofs));
    TRY(find_roles(s, system));
    for (int32_t i = numbers.given; i < c->rows; i++)
        s->echelon.role[c->column[c->start[i]]] = MULTIPLIER;
    return SAAMG_OK;
}

#define SAME(field, count) (memcmp(a->field, b->field, (size_t)(count) * sizeof *a->field) == 0)

static bool are_alike(const Slaves *a, const Slaves *b)
{
    const Bsr *c = &a->echelon.c;
    return b->echelon.step && c->rows == b->echelon.c.rows && c->columns == b->echelon.c.columns &&
           SAME(echelon.c.start, c->rows + 1) && SAME(echelon.c.column, bsr_blocks(c)) &&
           SAME(echelon.c.value, bsr_blocks(c)) && SAME(echelon.role, c->columns) &&
           SAME(dof, c->columns);
}

/* ---- Messages ---- */

static int name_row(const Slaves *s, const System *system, const Constraints *given, int32_t row,
                    char *text, size_t size)
{
    const Bsr *c = &s->echelon.c;
    if (row < given->route.arrivals)
        return env_format(s->pool.env, text, size, "constraint %lld", as_given(row, given->base));
    return env_format(s->pool.env, text, size, "row %lld",
                      as_given(s->name[c->column[c->start[row]]], system->space->base));
}

int slaves_refuse_clash(const Slaves *s, const System *system, const Constraints *constraints,
                        const double *clash)
{
    enum { MOST_NAMED = 6, NAME_SIZE = 40 };
    const Echelon *e = &s->echelon;
    char names[MOST_NAMED * NAME_SIZE], more[NAME_SIZE] = "", support[2 * NAME_SIZE] = "";
    int count = 0, length = 0;
    for (int32_t i = 0; i < e->c.rows; i++) {
        if (clash[i] == 0)
            continue;
        if (++count <= MOST_NAMED) {
            length +=
                env_format(s->pool.env, names + length, NAME_SIZE, count > 1 ? ", " : "%s", "");
            length += name_row(s, system, constraints, i, names + length, NAME_SIZE);
        }
        for (int64_t k = e->c.start[i]; k < e->c.start[i + 1]; k++)
            if (e->role[e->c.column[k]] == HELD)
                env_format(s->pool.env, support, sizeof support, ", with the support at row %lld",
                           as_given(s->name[e->c.column[k]], system->space->base));
    }
    if (count > MOST_NAMED)
        env_format(s->pool.env, more, sizeof more, " and %d more", count - MOST_NAMED);
    return FAIL(s->pool.env, SAAMG_ERROR_INPUT,
                "the constraints contradict each other: no displacement meets %s%s%s", names, more,
                support);
}

static int require_usable(const Slaves *s, const System *system, const Constraints *given)
{
    char name[40];
    if (s->echelon.fills_in)
        return FAIL(s->pool.env, SAAMG_ERROR_LIMIT,
                    "the constraints are so interwoven that their elimination fills in; put them "
                    "into the matrix as Lagrange multipliers, and say SAAMG_INDEFINITE");
    if (s->echelon.dependent_row < 0)
        return SAAMG_OK;
    name_row(s, system, given, s->echelon.dependent_row, name, sizeof name);
    return FAIL(s->pool.env, SAAMG_ERROR_INPUT,
                "%s is nearly, but not quite, a sum of other long rows; leave it out", name);
}

/* ---- The elimination ---- */

/* Multipliers that elimination does not serve, such as the pressures of a mixed method, stay in the
 * matrix. Those are `left_in`. */
static int eliminate(Slaves *s, const System *system, const Constraints *given, bool *left_in)
{
    Echelon *e = &s->echelon;
    double blocks = (double)symmetric_full_blocks(&system->matrix.rows);
    TRY(comm_reduce(system->comm, REDUCE_SUM, 1, &blocks));
    TRY(echelon_create(e, &s->pool, fmax(FILL_SHARE * blocks, LEAST_BUDGET)));
    int64_t counts[] = {e->fills_in || e->dependent_row >= 0, e->long_rows.rows, 0};
    for (int32_t column = 0; column < e->c.columns; column++)
        counts[2] += echelon_has_slave(e, column) || e->role[column] == MULTIPLIER;
    TRY(comm_reduce_integers(system->comm, REDUCE_MAX, LENGTH(counts), counts));
    s->long_rows = counts[1];
    s->slaves = counts[2];
    *left_in = s->has_multipliers && (counts[0] || s->long_rows > MOST_CORRECTED_ROWS);
    if (!*left_in)
        TRY(require_usable(s, system, given));
    return comm_agree(system->comm);
}

static int update(Slaves *s, Slaves *fresh, const System *system, const Constraints *given,
                  const TermList *inner, bool *are_new)
{
    bool left_in = false;
    *fresh = (Slaves){.pool = fresh->pool};
    TRY(describe(fresh, system, given, inner));
    int64_t differ = !are_alike(fresh, s);
    TRY(comm_reduce_integers(system->comm, REDUCE_MAX, 1, &differ));
    if (differ)
        TRY(eliminate(fresh, system, given, &left_in));
    if (left_in)
        return update(s, fresh, system, given, &(TermList){0}, are_new);
    if ((*are_new = differ)) {
        Slaves old = *s;
        *s = *fresh;
        *fresh = old;
    }
    return SAAMG_OK;
}

int slaves_update(Slaves *s, const System *system, const Constraints *constraints, bool *are_new)
{
    SCOPED Pool scratch = {s->pool.env};
    Slaves fresh = {.pool = {s->pool.env}};
    TermList inner = {0};
    if (system->kind != SAAMG_DEFINITE)
        TRY(multipliers_find(&inner, &scratch, system, &constraints->terms));
    int status = update(s, &fresh, system, constraints, &inner, are_new);
    pool_release(&fresh.pool);
    return status;
}

/* ---- Vectors ---- */

int slaves_fetch(const Slaves *s, Pool *pool, const double *owned, double **x)
{
    SCOPED Pool scratch = {pool->env};
    double *own;
    TRY(NEW(pool, *x, s->route.items));
    TRY(NEW(&scratch, own, s->route.arrivals));
    for (int64_t k = 0; k < s->route.arrivals; k++)
        own[k] = owned[s->own[k]];
    return route_reply(&s->route, sizeof *own, own, *x);
}

int slaves_store(const Slaves *s, const double *x, double *owned)
{
    SCOPED Pool scratch = {s->pool.env};
    double *own;
    TRY(NEW(&scratch, own, s->route.arrivals));
    TRY(route_send(&s->route, sizeof *own, x, own));
    for (int64_t k = 0; k < s->route.arrivals; k++)
        owned[s->own[k]] = own[k];
    return SAAMG_OK;
}
