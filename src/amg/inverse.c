#include "amg/inverse.h"

#include "krylov/eigenvalue.h"
#include "sparse/block.h"
#include "sparse/ilu.h"

static int upload_blocks(Inverse *m, Pool *pool, const Equation *e, const double *blocks,
                         const Diagonals *diagonals)
{
    *m = (Inverse){0};
    return e->backend->ops->diagonal(e->backend, pool, e->a->precision, e->a->height, e->a->rows,
                                     blocks, (Scaling){diagonals->root, diagonals->root},
                                     &m->blocks);
}

int inverse_of_diagonal(Inverse *m, Pool *pool, const Equation *e, const Diagonals *diagonals)
{
    *m = (Inverse){0};
    if (diagonals->resident)
        return e->backend->setup->jacobi(e->backend, pool, e->a->precision, diagonals->resident,
                                         &m->blocks);
    return upload_blocks(m, pool, e, diagonals->inverse, diagonals);
}

int inverse_of_lines(Inverse *m, Pool *pool, const Equation *e, const Bsr *lines,
                     const Diagonals *diagonals)
{
    *m = (Inverse){0};
    return e->backend->ops->general(e->backend, pool, e->a->precision, lines, NULL,
                                    (Scaling){diagonals->root, diagonals->root}, &m->lines);
}

/* sum += gᵀ w g. */
KERNEL void add_congruent(int b, const double *g, const double *w, double *sum)
{
    double product[MAX_AREA];
    block_multiply(b, w, g, product);
    block_add_transposed_product(b, b, b, g, product, sum);
}

/* sums[i] += Aᵢⱼ Dⱼ⁻¹ Aⱼᵢ, over one run of stored blocks and their mirror images. */
KERNEL void add_couplings(int b, const Symmetric *a, const int64_t *start, const double *inverse,
                          double *sums)
{
    double transposed[MAX_AREA];
    for (int64_t i = 0; i < a->nodes; i++)
        for (int64_t k = start[i]; k < start[i + 1]; k++) {
            int64_t j = a->column[k];
            block_transpose(b, b, symmetric_block(a, k), transposed);
            add_congruent(b, transposed, inverse + j * b * b, sums + i * b * b);
            if (j < i)
                add_congruent(b, symmetric_block(a, k), inverse + i * b * b, sums + j * b * b);
        }
}

KERNEL void find_spai0(int b, const Symmetric *a, const Diagonals *diagonals, double *m)
{
    size_t bytes = (size_t)(b * b) * sizeof *m;
    memcpy(m, a->value, (size_t)a->nodes * bytes);
    for (int64_t dof = 0; dof < (int64_t)a->nodes * b; dof++)
        m[dof * b + dof % b] = diagonals->weight[dof];
    add_couplings(b, a, a->lower, diagonals->inverse, m);
    add_couplings(b, a, a->remote, diagonals->inverse, m);
    for (int64_t i = 0; i < a->nodes; i++)
        if (!block_invert(b, m + i * b * b, diagonals->weight + i * b, FREE_ENERGY, m + i * b * b))
            memcpy(m + i * b * b, diagonals->inverse + i * b * b, bytes);
}

int inverse_spai0(Inverse *m, Pool *pool, const Equation *e, const Matrix *a,
                  const Diagonals *diagonals)
{
    SCOPED Pool scratch = {pool->env};
    int b = a->rows.block;
    double *blocks;
    *m = (Inverse){0};
    if (diagonals->resident)
        return e->backend->setup->spai0(e->backend, pool, e->a->precision, diagonals->resident,
                                        &m->blocks);
    TRY(NEW(&scratch, blocks, (int64_t)a->rows.nodes * b * b));
    WITH_SIZE(b, find_spai0, &a->rows, diagonals, blocks);
    return upload_blocks(m, pool, e, blocks, diagonals);
}

int inverse_ilu0(Inverse *m, Factoring *outcome, Pool *pool, const Equation *e, const Matrix *a,
                 const Diagonals *diagonals, int jacobi_sweeps)
{
    SCOPED Pool scratch = {pool->env};
    Ilu ilu;
    TRY(ilu_factor(&ilu, pool, &scratch, &a->rows, diagonals->weight));
    int64_t worst = ilu.broke_down ? BROKE_DOWN : ilu.shift > 0 ? SHIFTED : FACTORED;
    TRY(comm_reduce_integers(a->comm, REDUCE_MAX, 1, &worst));
    *outcome = (Factoring)worst;
    if (worst == BROKE_DOWN)
        return SAAMG_OK;
    TRY(upload_blocks(m, pool, e, ilu.inverse, diagonals));
    m->jacobi_sweeps = jacobi_sweeps;
    for (int k = 0; k < LENGTH(m->work) && jacobi_sweeps; k++)
        TRY(equation_vector(e, pool, &m->work[k]));
    return e->backend->ops->general(e->backend, pool, e->a->precision, &ilu.lower, NULL,
                                    (Scaling){diagonals->scale, diagonals->root}, &m->l);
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
