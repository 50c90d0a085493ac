/* Substitutions with the factors of C. */
#include "constraint/echelon.h"

#include <math.h>
#include <string.h>

/* A redundant row's gap may miss by the first share of the gaps that went into it, or by the second
 * of the largest displacement that any row asks for. */
#define MISFIT 1e-6
#define FAINT 1e-12

/* A master's load is rounding below this share of what went into it. */
#define BALANCED 1e-14

static double row_dot(const Bsr *m, int32_t i, const double *x)
{
    double sum = 0;
    for (int64_t k = m->start[i]; k < m->start[i + 1]; k++)
        sum += m->value[k] * x[m->column[k]];
    return sum;
}

/* The sum of that product's terms' sizes. */
static double row_size(const Bsr *m, int32_t i, const double *x)
{
    double sum = 0;
    for (int64_t k = m->start[i]; k < m->start[i + 1]; k++)
        sum += fabs(m->value[k] * x[m->column[k]]);
    return sum;
}

static void row_add(const Bsr *m, int32_t i, double factor, double *x)
{
    for (int64_t k = m->start[i]; k < m->start[i + 1]; k++)
        x[m->column[k]] += factor * m->value[k];
}

static bool has_slave(const Step *step)
{
    return step->fate == WEIGHTLESS || step->fate == ELIMINATED;
}

/* Gives the slaves their values. `y` may be NULL for zeros. */
static void solve_u(const Echelon *e, const double *y, double *x)
{
    for (int32_t k = e->c.rows - 1; k >= 0; k--)
        if (has_slave(&e->step[k]))
            x[e->step[k].pivot] = (y ? y[k] : 0) - row_dot(&e->u, k, x);
}

/* Turns factors of the rows of U, by steps, into those of C's rows with the same sum. */
static void solve_l_transposed(const Echelon *e, double *mu, double *lambda)
{
    for (int32_t k = e->c.rows - 1; k >= 0; k--) {
        const Step *step = &e->step[k];
        lambda[step->row] = step->fate == REDUNDANT ? mu[k] : mu[k] / step->divisor;
        row_add(&e->l, k, -lambda[step->row], mu);
    }
}

static double largest_entry(const Bsr *m, int32_t i)
{
    double largest = 0;
    for (int64_t k = m->start[i]; k < m->start[i + 1]; k++)
        largest = fmax(largest, fabs(m->value[k]));
    return largest;
}

/* Returns the first redundant step whose gap is not met, or -1. */
static int32_t solve_l(const Echelon *e, Gaps gaps, const double *known, double *y, double *size)
{
    double largest = 0;
    for (int32_t k = 0; k < e->c.rows; k++) {
        const Step *step = &e->step[k];
        double own = step->row < gaps.count ? gaps.value[step->row] : 0;
        y[k] = own - row_dot(&e->c, step->row, known) - row_dot(&e->l, k, y);
        size[k] = fmax(fabs(own) + row_size(&e->c, step->row, known), row_size(&e->l, k, size));
        if (step->fate != REDUNDANT) {
            y[k] /= step->divisor;
            size[k] = fmax(fabs(y[k]), fmin(size[k] / fabs(step->divisor), fabs(y[k]) / MISFIT));
            largest = fmax(largest, fabs(y[k]));
        }
    }
    for (int32_t k = 0; k < e->c.rows; k++)
        if (e->step[k].fate == REDUNDANT &&
            fabs(y[k]) > MISFIT * size[k] +
                             (FAINT * largest + gaps.noise) * largest_entry(&e->c, e->step[k].row))
            return k;
    return -1;
}

static int find_clash(const Echelon *e, Pool *pool, int32_t step, double **clash)
{
    double *mu;
    TRY(NEW_ZEROED(pool, mu, e->c.rows));
    TRY(NEW(pool, *clash, e->c.rows));
    mu[step] = 1;
    solve_l_transposed(e, mu, *clash);
    double own = largest_entry(&e->c, e->step[step].row);
    for (int32_t i = 0; i < e->c.rows; i++)
        if (fabs((*clash)[i]) * largest_entry(&e->c, i) < MISFIT * own)
            (*clash)[i] = 0;
    return SAAMG_OK;
}

/* A long row's gap is spread over its masters. At its pivot alone it would be a spike, whose forces
 * swamp the load. */
int echelon_particular(const Echelon *e, Pool *pool, Gaps gaps, double *x, double **clash)
{
    SCOPED Pool scratch = {pool->env};
    double *y, *size, *defect;
    TRY(NEW(&scratch, y, e->c.rows));
    TRY(NEW(&scratch, size, e->c.rows));
    TRY(NEW(&scratch, defect, e->long_rows.rows));
    for (int32_t column = 0; column < e->c.columns; column++)
        x[column] = e->role[column] >= HELD ? x[column] : 0;
    int32_t unmet = solve_l(e, gaps, x, y, size);
    *clash = NULL;
    if (unmet >= 0)
        return find_clash(e, pool, unmet, clash);

    memset(x, 0, (size_t)e->c.columns * sizeof *x);
    solve_u(e, y, x);
    for (int32_t i = 0; i < e->long_rows.rows; i++)
        defect[i] = y[e->long_step[i]] - row_dot(&e->u, e->long_step[i], x);
    skyline_solve(&e->gram, defect);
    for (int32_t i = 0; i < e->long_rows.rows; i++)
        row_add(&e->long_rows, i, defect[i], x);
    solve_u(e, y, x);
    return SAAMG_OK;
}

/* Passes each slave's force on to its masters, and notes it in `mu` unless that is NULL. */
static void solve_u_transposed(const Echelon *e, double *r, double *mu)
{
    for (int32_t k = 0; k < e->c.rows; k++)
        if (has_slave(&e->step[k])) {
            double force = r[e->step[k].pivot];
            r[e->step[k].pivot] = 0;
            row_add(&e->u, k, -force, r);
            if (mu)
                mu[k] = force;
        }
}

int echelon_restrict_load(const Echelon *e, Env *env, double *f)
{
    SCOPED Pool scratch = {env};
    double *size;
    TRY(NEW(&scratch, size, e->c.columns));
    for (int32_t column = 0; column < e->c.columns; column++)
        size[column] = fabs(f[column]);
    for (int32_t k = 0; k < e->c.rows; k++)
        for (int64_t at = e->u.start[k]; has_slave(&e->step[k]) && at < e->u.start[k + 1]; at++)
            size[e->u.column[at]] += fabs(e->u.value[at]) * size[e->step[k].pivot];
    echelon_restrict(e, f);
    for (int32_t column = 0; column < e->c.columns; column++)
        f[column] = fabs(f[column]) > BALANCED * size[column] ? f[column] : 0;
    return SAAMG_OK;
}

void echelon_restrict(const Echelon *e, double *r)
{
    solve_u_transposed(e, r, NULL);
    for (int32_t column = 0; column < e->c.columns; column++)
        r[column] = e->role[column] == MULTIPLIER ? 0 : r[column];
}

void echelon_extend(const Echelon *e, double *x)
{
    solve_u(e, NULL, x);
}

/* The long rows' by least squares, which averages the solve's residual out. */
int echelon_multipliers(const Echelon *e, Env *env, double *r, double *lambda)
{
    SCOPED Pool scratch = {env};
    size_t bytes = (size_t)e->c.columns * sizeof *r;
    double *mu, *of_long, *restricted;
    TRY(NEW_ZEROED(&scratch, mu, e->c.rows));
    TRY(NEW(&scratch, of_long, e->long_rows.rows));
    TRY(NEW(&scratch, restricted, e->c.columns));
    solve_u_transposed(e, memcpy(restricted, r, bytes), NULL);
    for (int32_t i = 0; i < e->long_rows.rows; i++)
        of_long[i] = row_dot(&e->long_rows, i, restricted);
    skyline_solve(&e->gram, of_long);
    for (int32_t i = 0; i < e->long_rows.rows; i++) {
        mu[e->long_step[i]] = of_long[i];
        row_add(&e->u, e->long_step[i], -of_long[i], r);
    }
    solve_u_transposed(e, r, mu);
    solve_l_transposed(e, mu, lambda);
    memset(r, 0, bytes);
    for (int32_t i = 0; i < e->c.rows; i++)
        row_add(&e->c, i, lambda[i], r);
    return SAAMG_OK;
}
