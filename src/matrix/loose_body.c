#include "matrix/loose_body.h"

#include "matrix/modes.h"

#include <math.h>

/* In a free mode, a row's force is below the first share of the sum of its terms' sizes. Beside
 * the axis of a rotation it may also be the second share of the motion's largest. */
#define FILE_ROUNDING 1e-5
#define FIT_ROUNDING 1e-8

/* A mode adds nothing to the earlier ones if this share of its square is left. */
#define DEPENDENT 1e-20

/* Marks all that this rank's rows join to the marked nodes, and counts the new marks. */
static int64_t spread(const Adjacency *rows, int32_t *is_marked, int32_t *stack)
{
    int64_t added = 0;
    int32_t height = 0;
    for (int32_t i = 0; i < rows->nodes; i++) {
        for (int64_t e = rows->start[i]; e < rows->start[i + 1] && !is_marked[i]; e++)
            if (is_marked[rows->edge[e].node])
                is_marked[stack[height++] = i] = true;
        for (; height > 0; added++) {
            int32_t j = stack[--height];
            for (int64_t e = rows->start[j]; e < rows->start[j + 1]; e++)
                if (rows->edge[e].node < rows->nodes && !is_marked[rows->edge[e].node])
                    is_marked[stack[height++] = rows->edge[e].node] = true;
        }
    }
    return added;
}

static int mark_body(int32_t **is_marked, Pool *pool, const System *system, int64_t node)
{
    SCOPED Pool scratch = {pool->env};
    const Matrix *a = &system->matrix;
    Adjacency rows;
    int32_t *stack;
    TRY(NEW_ZEROED(pool, *is_marked, halo_extent(&a->halo)));
    TRY(NEW(&scratch, stack, a->rows.nodes));
    TRY(adjacency_create(&rows, &scratch, &a->rows));
    /* An operator with only its diagonal is taken for one body. */
    for (int32_t i = 0; i < a->rows.nodes; i++)
        (*is_marked)[i] = a->layout.first + i == node || system->origin == FROM_DIAGONAL;
    for (int64_t added = 1; added > 0;) {
        TRY(halo_fill(&a->halo, sizeof **is_marked, *is_marked));
        added = spread(&rows, *is_marked, stack);
        TRY(comm_reduce_integers(a->comm, REDUCE_SUM, 1, &added));
    }
    return SAAMG_OK;
}

/* A motion, which is extended, and its forces on the free unknowns. */
typedef struct Trial {
    double *x, *force;
} Trial;

/* The inner product of the motions or of the forces, at a unit diagonal. */
static int inner_product(double *sum, const Matrix *a, bool of_forces, Trial s, Trial t)
{
    *sum = 0;
    for (int64_t dof = 0; dof < matrix_dofs(a); dof++)
        *sum += of_forces ? s.force[dof] * t.force[dof] / matrix_diagonal(a, dof)
                          : s.x[dof] * t.x[dof] * matrix_diagonal(a, dof);
    return comm_reduce(a->comm, REDUCE_SUM, 1, sum);
}

/* Gram-Schmidt in that inner product, twice over. */
static int orthogonalise(Trial t, const Matrix *a, bool of_forces, const Trial *basis, int count)
{
    for (int k = 0; k < 2 * count; k++) {
        Trial s = basis[k % count];
        double along, square;
        TRY(inner_product(&along, a, of_forces, s, t));
        TRY(inner_product(&square, a, of_forces, s, s));
        for (int64_t dof = 0; dof < matrix_dofs(a); dof++) {
            t.x[dof] -= along / square * s.x[dof];
            t.force[dof] -= along / square * s.force[dof];
        }
    }
    return SAAMG_OK;
}

/* The independent modes on the body. */
static int create_trials(Trial *trial, int *count, Pool *pool, const System *system, int64_t node)
{
    SCOPED Pool scratch = {pool->env};
    const Matrix *a = &system->matrix;
    int64_t dofs = numbering_dofs(&system->space->numbering);
    int32_t *is_marked;
    Modes modes;
    TRY(mark_body(&is_marked, &scratch, system, node));
    TRY(modes_create(&modes, &scratch, system));
    for (int m = *count = 0; m < modes.count; m++) {
        Trial t;
        double before, after;
        TRY(NEW(pool, t.x, system_extent(system)));
        TRY(NEW_ZEROED(pool, t.force, dofs));
        for (int64_t dof = 0; dof < dofs; dof++)
            t.x[dof] = is_marked[dof / a->rows.block] ? modes.value[dof * modes.count + m] : 0;
        TRY(inner_product(&before, a, false, t, t));
        TRY(orthogonalise(t, a, false, trial, *count));
        TRY(inner_product(&after, a, false, t, t));
        if (after > DEPENDENT * before)
            trial[(*count)++] = t;
    }
    return SAAMG_OK;
}

static int is_resisted(int64_t *resisted, const Matrix *a, Trial t)
{
    SCOPED Pool scratch = {a->comm->env};
    int64_t dofs = matrix_dofs(a);
    double *terms, largest = 0;
    TRY(NEW(&scratch, terms, dofs));
    TRY(matrix_multiply(a, ABSOLUTE, NULL, t.x, terms));
    for (int64_t dof = 0; dof < dofs; dof++)
        largest = fmax(largest, fabs(t.x[dof]) * sqrt(matrix_diagonal(a, dof)));
    TRY(comm_reduce(a->comm, REDUCE_MAX, 1, &largest));
    *resisted = false;
    for (int64_t dof = 0; dof < dofs; dof++)
        *resisted |=
            fabs(t.force[dof]) >
            FILE_ROUNDING * terms[dof] + FIT_ROUNDING * largest * sqrt(matrix_diagonal(a, dof));
    return comm_reduce_integers(a->comm, REDUCE_MAX, 1, resisted);
}

/* Each mode is combined with the resisted ones before it so that its forces are least. */
int loose_body_find(LooseBody *body, Pool *pool, const System *system, int64_t node)
{
    const Matrix *a = &system->matrix;
    Trial trial[MAX_BLOCK], fixed[MAX_BLOCK];
    int trials, fixed_count = 0;
    body->count = 0;
    TRY(create_trials(trial, &trials, pool, system, node));
    for (int m = 0; m < trials; m++) {
        int64_t resisted;
        TRY(supports_multiply(&system->supports, a, NULL, trial[m].x, trial[m].force));
        supports_copy(&system->supports, NULL, trial[m].force);
        TRY(orthogonalise(trial[m], a, true, fixed, fixed_count));
        TRY(is_resisted(&resisted, a, trial[m]));
        if (resisted)
            fixed[fixed_count++] = trial[m];
        else
            body->mode[body->count++] = trial[m].x;
    }
    return SAAMG_OK;
}
