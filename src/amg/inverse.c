#include "amg/inverse.h"

#include "krylov/eigenvalue.h"
#include "sparse/ilu.h"

int inverse_of_diagonal(Inverse *m, Pool *pool, LevelMatrix *level)
{
    *m = (Inverse){0};
    return level->has_lines ? level->ops->line_jacobi(level, pool, &m->lines)
                            : level->ops->jacobi(level, pool, &m->blocks);
}

int inverse_ilu0(Inverse *m, Factoring *outcome, Pool *pool, LevelMatrix *level, int jacobi_sweeps)
{
    SCOPED Pool scratch = {pool->env};
    Backend *backend = level->backend;
    Ilu ilu;
    TRY(level->ops->view(level, VIEW_VALUES | VIEW_SCALE));
    TRY(ilu_factor(&ilu, pool, &scratch, &level->a.rows, level->weight));
    int64_t worst = ilu.broke_down ? BROKE_DOWN : ilu.shift > 0 ? SHIFTED : FACTORED;
    TRY(comm_reduce_integers(backend->comm, REDUCE_MAX, 1, &worst));
    *outcome = (Factoring)worst;
    if (worst == BROKE_DOWN)
        return SAAMG_OK;
    *m = (Inverse){.jacobi_sweeps = jacobi_sweeps};
    TRY(level_diagonal(level, pool, ilu.inverse, &m->blocks));
    for (int k = 0; k < LENGTH(m->work) && jacobi_sweeps; k++)
        TRY(level_vector(level, pool, 0, &m->work[k]));
    return backend->ops->general(backend, pool, level->precision, &ilu.lower, NULL,
                                 (Scaling){level->scale, level->root}, &m->l);
}

/* The first terms of z − L z + L² z − ..., in one of the work vectors. Lᵀ gets the same polynomial,
 * which keeps M symmetric. */
static Vector *iterate_triangle(const Inverse *m, Backend *backend, bool transposed, Vector *z)
{
    const BackendOps *ops = backend->ops;
    Vector *sum = z;
    for (int sweep = 0; sweep < m->jacobi_sweeps; sweep++) {
        Vector *next = m->work[sweep % 2];
        if (transposed) {
            operator_multiply_transposed(backend, m->l, sum, next);
            ops->axpby(backend, 1, z, -1, next);
        } else {
            operator_multiply(backend, m->l, -1, sum, z, next);
        }
        sum = next;
    }
    return sum;
}

void inverse_apply(const Inverse *m, Backend *backend, double step, Vector *r, Vector *z)
{
    const BackendOps *ops = backend->ops;
    if (m->lines) {
        operator_multiply(backend, m->lines, step, r, NULL, z);
        return;
    }
    if (!m->l) {
        ops->scale(backend, m->blocks, step, r, z);
        return;
    }
    ops->axpby(backend, step, r, 0, z);
    if (!m->jacobi_sweeps) {
        ops->solve_triangles(backend, m->l, m->blocks, z);
        return;
    }
    ops->scale(backend, m->blocks, 1, iterate_triangle(m, backend, false, z), z);
    ops->axpby(backend, 1, iterate_triangle(m, backend, true, z), 0, z);
}

typedef struct InverseAsPreconditioner {
    Preconditioner preconditioner;
    Backend *backend;
    const Inverse *m;
} InverseAsPreconditioner;

/* No M reads ghosts, so r stays as it is. */
static void precondition(Preconditioner *preconditioner, double norm, const Vector *r, Vector *z)
{
    const InverseAsPreconditioner *b = (InverseAsPreconditioner *)preconditioner;
    (void)norm;
    inverse_apply(b->m, b->backend, 1, (Vector *)r, z);
}

int inverse_radius(double *radius, const Equation *e, const Layout *nodes, const Inverse *m,
                   int steps)
{
    InverseAsPreconditioner b = {{precondition}, e->backend, m};
    Pencil pencil = {e->backend, e->a, &b.preconditioner,
                     nodes,      NULL, {e->r, e->spare, e->b, e->x}};
    return largest_eigenvalue(radius, &pencil, steps);
}

int jacobi_radius(double *radius, const Equation *e, const Layout *nodes, const Inverse *jacobi,
                  int steps)
{
    TRY(inverse_radius(radius, e, nodes, jacobi, steps));
    *radius = MAX(*radius, 1);
    return SAAMG_OK;
}
