#include "matrix/dilation.h"

#include "matrix/arms.h"
#include "matrix/bodies.h"
#include "matrix/release.h"
#include "sparse/block.h"

#include <math.h>

/* l += tr(k) I − kᵀ, or l = that. */
KERNEL void turn(int b, bool adds, const double *restrict k, double *restrict l)
{
    double trace = block_trace(b, k);
    UNROLLED_FOR (int p = 0; p < b; p++)
        UNROLLED_FOR (int q = 0; q < b; q++)
            l[p * b + q] = (adds ? l[p * b + q] : 0) + ((p == q ? trace : 0) - k[q * b + p]);
}

KERNEL void turn_run(int b, const Symmetric *k, const int64_t *start, double *l)
{
    for (int64_t at = start[0]; at < start[k->nodes]; at++)
        turn(b, false, k->value + at * b * b, l + at * b * b);
}

/* Fields that diffuse have blocks that are all multiples of one, to this share of a row's square.
 * A solid's turn with their edges. */
#define PARALLEL 1e-9
enum { SAMPLES = 200 }; /* of a rank's rows */

static int are_fields(bool *are, const Matrix *matrix)
{
    const Symmetric *a = &matrix->rows;
    int area = a->block * a->block;
    double askew = 0; /* rows that are, less those that are not */
    for (int32_t i = 0; i < a->nodes; i += a->nodes / SAMPLES + 1) {
        const double *own = symmetric_block(a, i);
        double length = sqrt(dense_dot(area, own, own)), whole = 0, along = 0;
        for (int64_t k = a->lower[i]; k < a->lower[i + 1]; k++) {
            const double *block = symmetric_block(a, k);
            double part = dense_dot(area, block, own) / length;
            whole += dense_dot(area, block, block);
            along += part * part;
        }
        askew += whole == 0 ? 0 : along > (1 - PARALLEL) * whole ? -1 : 1;
    }
    TRY(comm_reduce(matrix->comm, REDUCE_SUM, 1, &askew));
    *are = askew <= 0;
    return SAAMG_OK;
}

static int turn_matrix(Matrix *l, Pool *pool, const Matrix *a, const uint32_t *mask, double bracing)
{
    SCOPED Pool scratch = {pool->env};
    const Symmetric *k = &a->rows;
    int b = k->block;
    Release release = {0};
    bool is_no_solid;
    *l = (Matrix){a->comm, a->layout, a->halo, a->rows};
    l->rows.value = NULL;
    TRY(are_fields(&is_no_solid, a));
    if (!is_no_solid)
        TRY(release_supports(&release, &scratch, a, mask, bracing));
    if (!release.diagonal)
        return SAAMG_OK;
    TRY(values_create(&l->rows.value, pool, symmetric_entries(k)));
    for (int64_t i = 0; i < k->nodes; i++)
        turn(b, false, release.diagonal + i * b * b, symmetric_block(&l->rows, i));
    WITH_SIZE(b, turn_run, k, k->lower, l->rows.value);
    WITH_SIZE(b, turn_run, k, k->remote, l->rows.value);
    for (int64_t e = 0; e < release.count; e++)
        turn(b, true, release.link[e].change, symmetric_block(&l->rows, release.link[e].block));
    return SAAMG_OK;
}

/* Translations are null vectors of L too. A spring on one node of each body removes them, and costs
 * the coordinates nothing. A shift of the diagonal does so for parts that only the pattern joins.
 */
static int hold_translations(const Matrix *l, const uint32_t *mask, double shift)
{
    SCOPED Pool scratch = {l->comm->env};
    int b = l->rows.block;
    bool *is_first;
    TRY(NEW(&scratch, is_first, l->rows.nodes));
    TRY(bodies_mark_first(is_first, l, mask));
    for (int64_t dof = 0; dof < matrix_dofs(l); dof++)
        l->rows.value[dof * b + dof % b] *= is_first[dof / b] ? 2 : 1 + shift;
    return SAAMG_OK;
}

static int hold_empty_rows(System *l, Pool *pool)
{
    TRY(NEW(pool, l->supports.constrained, matrix_dofs(&l->matrix)));
    for (int64_t dof = 0; dof < matrix_dofs(&l->matrix); dof++)
        l->supports.constrained[dof] = matrix_diagonal(&l->matrix, dof) == 0 ? DIRICHLET_ROW : 0;
    TRY(supports_plan(&l->supports, pool, &l->matrix));
    supports_eliminate(&l->supports, &l->matrix);
    return SAAMG_OK;
}

int dilation_create(Dilation *l, Pool *pool, const System *system, Aid aid)
{
    SCOPED Pool scratch = {pool->env};
    Matrix k = system->matrix, *matrix = &l->system.matrix;
    uint32_t *mask = system->supports.mask;
    if (k.rows.block == 6)
        TRY(arms_take_translations(&k, &mask, &scratch, system));
    int b = k.rows.block;
    l->space =
        (Space){k.comm, .unknowns.block = b, .numbering = {k.comm, .block = b, .nodes = k.layout}};
    l->system = (System){k.comm, &l->space, .value_version = 1};
    TRY(turn_matrix(matrix, pool, &k, mask, aid.bracing));
    if (!matrix->rows.value)
        return SAAMG_OK;
    TRY(hold_translations(matrix, mask, aid.shift));
    return hold_empty_rows(&l->system, pool);
}

KERNEL void spread_run(int b, const Symmetric *l, const int64_t *start, const double *x, double *y)
{
    for (int64_t i = 0; i < l->nodes; i++)
        for (int64_t k = start[i]; k < start[i + 1]; k++) {
            int64_t j = l->column[k];
            const double *block = l->value + k * b * b;
            UNROLLED_FOR (int p = 0; p < b; p++) {
                double pull = fabs(block[p * b + p]) * (x[i * b + p] - x[j * b + p]);
                y[i * b + p] += pull;
                if (j < i)
                    y[j * b + p] -= pull;
            }
        }
}

int dilation_multiply_graph(const Matrix *l, double *x, double *y)
{
    const Symmetric *rows = &l->rows;
    TRY(halo_fill(&l->halo, (size_t)rows->block * sizeof *x, x));
    memset(y, 0, (size_t)matrix_dofs(l) * sizeof *y);
    WITH_SIZE(rows->block, spread_run, rows, rows->lower, x, y);
    WITH_SIZE(rows->block, spread_run, rows, rows->remote, x, y);
    return SAAMG_OK;
}
