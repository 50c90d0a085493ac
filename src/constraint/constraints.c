#include "constraint/constraints.h"

#include <math.h>

int route_to_keeper(Route *route, Pool *pool, Comm *comm, int64_t count)
{
    SCOPED Pool scratch = {pool->env};
    int *destination;
    TRY(NEW(&scratch, destination, count));
    for (int64_t k = 0; k < count; k++)
        destination[k] = KEEPER;
    return route_plan(route, pool, comm, count, destination);
}

int terms_gather(TermList *all, Pool *pool, Comm *comm, const TermList *own)
{
    SCOPED Pool scratch = {pool->env};
    Route route;
    TRY(route_to_keeper(&route, &scratch, comm, own->count));
    *all = (TermList){route.arrivals, route.arrivals};
    TRY(NEW(pool, all->term, all->count));
    return route_send(&route, sizeof(Term), own->term, all->term);
}

typedef struct GivenRows {
    int format;
    const void *offsets, *columns;
    const double *values;
} GivenRows;

static int64_t offset_at(GivenRows given, int64_t row)
{
    return read_integer(given.offsets, given.format & SAAMG_OFFSETS_64, format_base(given.format),
                        row);
}

static int check_offsets(const Constraints *c, GivenRows given, int64_t *entries)
{
    Env *env = c->pool.env;
    *entries = 0;
    for (int64_t i = 0; c->rows.count > 0 && i <= c->rows.count; i++) {
        int64_t offset = offset_at(given, i);
        if (offset < *entries || (i == 0 && offset != 0))
            return FAIL(env, SAAMG_ERROR_INPUT,
                        "the offsets of the constraints must rise from the base, but have %lld at "
                        "constraint %lld; check the flags SAAMG_ONE_BASED and SAAMG_OFFSETS_64",
                        as_given(offset, c->base), as_given(c->rows.first + i, c->base));
        *entries = offset;
    }
    if (*entries > 0 && (!given.columns || !given.values))
        return FAIL(env, SAAMG_ERROR_ARGUMENT, "the columns or the values are NULL");
    int64_t total = MIN(*entries, INT32_MAX);
    TRY(comm_reduce_integers(c->route.comm, REDUCE_SUM, 1, &total));
    if (total > MAX_LOCAL)
        return FAIL(env, SAAMG_ERROR_LIMIT, "the constraints may have at most %d entries in all",
                    MAX_LOCAL);
    return SAAMG_OK;
}

/* The global dof of each column, or -1. */
static int resolve_columns(int64_t *dofs, const Numbering *numbering, GivenRows given,
                           int64_t entries)
{
    bool are_local = given.format & SAAMG_LOCAL_COLUMNS;
    for (int64_t k = 0; k < entries; k++) {
        int64_t column = read_index(given.columns, given.format, k);
        bool is_valid = column >= 0 && column < (are_local ? numbering->given->count : MAX_ID);
        dofs[k] = !is_valid   ? MAX_ID
                  : are_local ? numbering_id(numbering, (int32_t)column)
                              : column;
    }
    return numbering_resolve(numbering, entries, dofs);
}

static int read_terms(Constraints *c, const Numbering *numbering, GivenRows given)
{
    SCOPED Pool scratch = {c->pool.env};
    int64_t entries, *dofs;
    TermList own = {0};
    TRY(check_offsets(c, given, &entries));
    TRY(NEW(&scratch, dofs, entries));
    TRY(resolve_columns(dofs, numbering, given, entries));
    for (int64_t i = 0, k = 0; k < entries; k++) {
        while (offset_at(given, i + 1) <= k)
            i++;
        if (dofs[k] < 0 || !isfinite(given.values[k]))
            return FAIL(
                scratch.env, SAAMG_ERROR_INPUT, "the entry in constraint %lld, column %lld %s",
                as_given(c->rows.first + i, c->base),
                as_given(read_index(given.columns, given.format, k), c->base),
                dofs[k] < 0 ? "names no unknown; check the base and the width of the indices"
                            : "is not a finite number");
        if (given.values[k] != 0)
            TRY(terms_add(&own, &scratch, (Term){c->rows.first + i, dofs[k], given.values[k]}));
    }
    return terms_gather(&c->terms, &c->pool, numbering->comm, &own);
}

static int create(Constraints *c, Space *space, int64_t rows, GivenRows given)
{
    Comm *comm = space->comm;
    TRY(space_number(space));
    TRY(layout_create(&c->rows, &c->pool, comm, MIN(rows, INT32_MAX)));
    if (c->rows.total > MAX_LOCAL)
        return FAIL(comm->env, SAAMG_ERROR_LIMIT, "there may be at most %d constraints in all",
                    MAX_LOCAL);
    TRY(route_to_keeper(&c->route, &c->pool, comm, rows));
    TRY(NEW_ZEROED(&c->pool, c->gap, c->route.arrivals));
    TRY(read_terms(c, &space->numbering, given));
    return comm_agree(comm);
}

int constraints_set(Constraints *c, Space *space, int format, int64_t rows, const void *offsets,
                    const void *columns, const double *values)
{
    Constraints made = {.base = format_base(format),
                        .version = c->version + 1,
                        space->has_found_nodes,
                        {c->pool.env}};
    int status = create(&made, space, rows, (GivenRows){format, offsets, columns, values});
    pool_release(status == SAAMG_OK ? &c->pool : &made.pool);
    if (status == SAAMG_OK) {
        *c = made;
        space->has_matrix = true;
    }
    return status;
}

int constraints_follow_space(Constraints *c, const Space *space)
{
    SCOPED Pool scratch = {space->comm->env};
    int64_t *dofs;
    if (!c->version || c->has_found_nodes == space->has_found_nodes)
        return SAAMG_OK;
    TRY(NEW(&scratch, dofs, c->terms.count));
    for (int64_t k = 0; k < c->terms.count; k++)
        dofs[k] = c->terms.term[k].dof;
    TRY(numbering_resolve(&space->numbering, c->terms.count, dofs));
    TRY(comm_agree(space->comm));
    for (int64_t k = 0; k < c->terms.count; k++)
        c->terms.term[k].dof = dofs[k];
    c->has_found_nodes = true;
    return SAAMG_OK;
}

int constraints_set_gaps(Constraints *c, Comm *comm, const double *gaps)
{
    SCOPED Pool scratch = {comm->env};
    double *own;
    if (!c->version)
        return FAIL(comm->env, SAAMG_ERROR_ARGUMENT, "call saamg_matrix_set_constraints first");
    TRY(NEW_ZEROED(&scratch, own, c->rows.count));
    for (int64_t i = 0; gaps && i < c->rows.count; i++)
        if (!isfinite(own[i] = gaps[i]))
            return FAIL(comm->env, SAAMG_ERROR_INPUT,
                        "the gap of constraint %lld is not a finite number",
                        as_given(c->rows.first + i, c->base));
    return route_send(&c->route, sizeof *own, own, c->gap);
}
