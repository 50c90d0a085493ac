/* Vectors between a system and its reduction. Only the unknowns that constraints name change, and
 * the keeper does that. */
#include "constraint/reduction.h"

#include <math.h>
#include <string.h>

/* Gaps may be what rounding left of earlier solutions, as in Newton's method. They are noise below
 * the first share of those, or the second of the least that the load will move anything. */
#define OF_EARLIER 1e-12
#define OF_LOAD 1e-6

static int change(const Reduced *r, void (*how)(const Echelon *, double *), double *owned)
{
    SCOPED Pool scratch = {r->given->comm->env};
    double *x;
    TRY(slaves_fetch(&r->slaves, &scratch, owned, &x));
    how(&r->slaves.echelon, x);
    return slaves_store(&r->slaves, x, owned);
}

int reduction_restrict(const Reduced *r, double *f)
{
    return change(r, echelon_restrict, f);
}

int reduction_extend(const Reduced *r, double *v)
{
    return change(r, echelon_extend, v);
}

/* The columns' displacements where they are held, and elsewhere their loads. */
static int fetch_known(const Reduced *r, Pool *pool, const double *f, double **known)
{
    const System *system = r->given;
    const Supports *supports = &system->supports;
    double *own;
    TRY(NEW(pool, own, matrix_dofs(&system->matrix)));
    for (int64_t k = 0; k < r->slaves.route.arrivals; k++)
        own[r->slaves.own[k]] = f[r->slaves.own[k]];
    for (int64_t k = 0; k < supports->count; k++) {
        Eliminated entry = supports->eliminated[k];
        if (entry.row == entry.column)
            own[entry.row] = supports->constrained[entry.row] & PRESCRIBED_ROW
                                 ? system->space->prescribed[entry.row]
                             : entry.value != 0 ? f[entry.row] / entry.value
                                                : 0;
    }
    return slaves_fetch(&r->slaves, pool, own, known);
}

/* Points *x at an extended copy of u, and *force at K u wherever constraints need it. */
static int multiply_near(const Reduced *r, Pool *pool, const double *u, double **x, double **force)
{
    const System *system = r->given;
    int64_t dofs = matrix_dofs(&system->matrix);
    TRY(NEW(pool, *x, system_extent(system)));
    TRY(NEW(pool, *force, dofs));
    memcpy(*x, u, (size_t)dofs * sizeof *u);
    return supports_multiply(&system->supports, &system->matrix, r->near, *x, *force);
}

static int find_noise(double *noise, const Reduced *r, const double *f)
{
    const System *system = r->given;
    *noise = OF_EARLIER * r->largest_motion;
    for (int64_t dof = 0; dof < matrix_dofs(&system->matrix); dof++)
        if (f[dof] != 0 && !system->supports.constrained[dof] &&
            matrix_diagonal(&system->matrix, dof) > 0)
            *noise = fmax(*noise, OF_LOAD * fabs(f[dof]) / matrix_diagonal(&system->matrix, dof));
    return comm_reduce(system->comm, REDUCE_MAX, 1, noise);
}

int reduction_reduce_load(const Reduced *r, double *f, double *offset)
{
    SCOPED Pool scratch = {r->given->comm->env};
    const Constraints *c = &r->constraints;
    int64_t dofs = matrix_dofs(&r->given->matrix), moves = false;
    double *x, *clash, *pull;
    Gaps gaps = {c->route.arrivals, c->gap};
    TRY(find_noise(&gaps.noise, r, f));
    TRY(fetch_known(r, &scratch, f, &x));
    TRY(echelon_particular(&r->slaves.echelon, &scratch, gaps, x, &clash));
    if (clash)
        return slaves_refuse_clash(&r->slaves, r->given, c, clash);
    memset(offset, 0, (size_t)dofs * sizeof *offset);
    TRY(slaves_store(&r->slaves, x, offset));
    for (int64_t column = 0; column < r->slaves.route.items; column++)
        moves |= x[column] != 0;
    TRY(comm_reduce_integers(r->given->comm, REDUCE_MAX, 1, &moves));
    if (moves) {
        TRY(multiply_near(r, &scratch, offset, &x, &pull));
        for (int64_t dof = 0; dof < dofs; dof++)
            f[dof] -= pull[dof];
    }
    TRY(slaves_fetch(&r->slaves, &scratch, f, &x));
    TRY(echelon_restrict_load(&r->slaves.echelon, scratch.env, x));
    return slaves_store(&r->slaves, x, f);
}

/* On the keeper, λ and Cᵀλ, for a u whose multipliers are zero. */
static int find_forces(const Reduced *r, Pool *pool, const double *f, const double *u,
                       double **lambda, double **forces)
{
    const Slaves *s = &r->slaves;
    double *x, *residual;
    TRY(multiply_near(r, pool, u, &x, &residual));
    for (int64_t k = 0; k < s->route.arrivals; k++)
        residual[s->own[k]] = f[s->own[k]] - residual[s->own[k]];
    TRY(slaves_fetch(s, pool, residual, forces));
    TRY(NEW(pool, *lambda, s->echelon.c.rows));
    return echelon_multipliers(&s->echelon, pool->env, *forces, *lambda);
}

/* Each becomes minus its entry of `forces`, or zero if that is NULL. */
static int set_multipliers(const Reduced *r, const double *forces, double *u)
{
    SCOPED Pool scratch = {r->given->comm->env};
    const Echelon *e = &r->slaves.echelon;
    double *x;
    TRY(slaves_fetch(&r->slaves, &scratch, u, &x));
    for (int32_t column = 0; column < e->c.columns; column++)
        if (e->role[column] == MULTIPLIER)
            x[column] = forces ? -forces[column] : 0;
    return slaves_store(&r->slaves, x, u);
}

int reduction_recover(Reduced *r, const double *f, const double *offset, double *v,
                      bool is_solution)
{
    SCOPED Pool scratch = {r->given->comm->env};
    double *lambda, *forces;
    TRY(reduction_extend(r, v));
    for (int64_t k = 0; k < r->slaves.route.arrivals; k++)
        v[r->slaves.own[k]] += offset[r->slaves.own[k]];
    for (int64_t k = 0; is_solution && k < r->slaves.route.arrivals; k++)
        r->largest_motion = fmax(r->largest_motion, fabs(v[r->slaves.own[k]]));
    if (!r->slaves.has_multipliers)
        return SAAMG_OK;
    TRY(find_forces(r, &scratch, f, v, &lambda, &forces));
    return set_multipliers(r, forces, v);
}

/* The multipliers within the matrix are part of K u for the caller, and so not of the forces. */
int reduction_forces(const Reduced *r, const double *f, const double *u, double *multipliers,
                     double *forces)
{
    SCOPED Pool scratch = {r->given->comm->env};
    const Bsr *c = &r->slaves.echelon.c;
    int64_t dofs = matrix_dofs(&r->given->matrix);
    double *motion, *lambda, *sums;
    TRY(NEW(&scratch, motion, dofs));
    TRY(set_multipliers(r, NULL, memcpy(motion, u, (size_t)dofs * sizeof *u)));
    TRY(find_forces(r, &scratch, f, motion, &lambda, &sums));
    if (!forces)
        return route_reply(&r->constraints.route, sizeof *lambda, lambda, multipliers);
    for (int32_t i = (int32_t)r->constraints.route.arrivals; i < c->rows; i++)
        for (int64_t k = c->start[i]; k < c->start[i + 1]; k++)
            sums[c->column[k]] -= c->value[k] * lambda[i];
    memset(forces, 0, (size_t)dofs * sizeof *forces);
    return slaves_store(&r->slaves, sums, forces);
}
