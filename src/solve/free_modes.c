#include "solve/free_modes.h"

#include "matrix/modes.h"
#include "policy/accuracy.h"
#include "sparse/block.h"
#include "sparse/cholesky.h"

#include <math.h>

/* Collective. |x·force| over |x|·|f|. */
static int find_imbalance(double *share, const System *system, const double *x, const double *force,
                          const double *f)
{
    double sums[4] = {0};
    for (int64_t dof = 0; dof < numbering_dofs(&system->space->numbering); dof++) {
        sums[0] += x[dof] * force[dof];
        sums[1] += fabs(x[dof] * f[dof]);
        sums[2] += x[dof] * matrix_diagonal(&system->matrix, dof) * x[dof];
        sums[3] += f[dof] / matrix_diagonal(&system->matrix, dof) * f[dof];
    }
    TRY(comm_reduce(system->comm, REDUCE_SUM, LENGTH(sums), sums));
    *share = sums[0] == 0
                 ? 0
                 : fabs(sums[0]) / fmax(sums[1], LEAST_WORK * sqrt(sums[2]) * sqrt(sums[3]));
    return SAAMG_OK;
}

static int download(double **host, Pool *pool, const Pcg *pcg, const Vector *x)
{
    TRY(NEW(pool, *host, (int64_t)x->nodes * x->block));
    pcg->backend->ops->get(pcg->backend, x, *host);
    return SAAMG_OK;
}

/* The near null space gives all of a body's motions at once. What it lacks, as a mechanism or the
 * rotations of a body without coordinates, comes one breakdown at a time, unless it could be the
 * common motion of a tie. A penalty's load also makes any other look balanced. */
int free_modes_take_out(Deflation *deflation, const System *system, double contrast, const Pcg *pcg,
                        Convergence *convergence, bool *has_taken)
{
    SCOPED Pool scratch = {system->comm->env};
    const Suspect *suspect = &convergence->suspect;
    LooseBody body;
    double *f, *direction, imbalance;
    *has_taken = false;
    if (!(fabs(suspect->energy) <= NEGATIVE_ENERGY) || contrast > DIRE_CONTRAST)
        return SAAMG_OK;
    TRY(download(&f, &scratch, pcg, pcg->f));
    TRY(loose_body_find(&body, &scratch, system, suspect->node));
    for (int m = 0; m < body.count; m++) {
        TRY(find_imbalance(&imbalance, system, body.mode[m], f, f));
        if (imbalance > BALANCE * fmin(1, DOUBTFUL_CONTRAST / contrast)) {
            convergence->reason = REASON_SINGULAR;
            convergence->is_loose_body = true;
            return SAAMG_OK;
        }
    }
    for (int m = 0; m < body.count; m++) {
        bool is_new;
        TRY(deflation_add(deflation, pcg->backend, &system->matrix, body.mode[m], &is_new));
        *has_taken |= is_new;
    }
    if (*has_taken || convergence->progress.ending != BREAKDOWN || contrast > DOUBTFUL_CONTRAST)
        return SAAMG_OK;
    TRY(download(&direction, &scratch, pcg, suspect->x));
    TRY(find_imbalance(&imbalance, system, direction, f, f));
    if (imbalance <= ROUGH_BALANCE)
        TRY(deflation_add(deflation, pcg->backend, &system->matrix, direction, has_taken));
    return SAAMG_OK;
}

/* The forces of a free mode x, which has xᵀD x = 1, are the matrix's rounding. */
static int find_rounding(double *rounding, const System *system, Pcg *pcg, const double *x,
                         double *force)
{
    pcg->backend->ops->put(pcg->backend, x, pcg->p);
    operator_multiply(pcg->backend, pcg->a, 1, pcg->p, NULL, pcg->q);
    pcg->backend->ops->get(pcg->backend, pcg->q, force);
    *rounding = 0;
    for (int64_t dof = 0; dof < matrix_dofs(&system->matrix); dof++)
        *rounding += force[dof] / matrix_diagonal(&system->matrix, dof) * force[dof];
    TRY(comm_reduce(system->comm, REDUCE_SUM, 1, rounding));
    *rounding = sqrt(*rounding);
    return SAAMG_OK;
}

/* The work of the residual is free of a rough motion's errors, and that of the load is free of the
 * matrix's rounding. Either shows a balance. */
int free_modes_judge(Convergence *convergence, const Convergence *first, const System *system,
                     Pcg *pcg, const Goal *goal, bool is_stiff)
{
    SCOPED Pool scratch = {system->comm->env};
    double *f, *r, *work;
    bool is_balanced = true;
    operator_multiply(pcg->backend, pcg->a, -1, pcg->u, pcg->f, pcg->r);
    double residual = sqrt(backend_dot(pcg->backend, pcg->r, pcg->r));
    convergence->residual = residual / goal->load;
    if (!is_solved(convergence->reason))
        return SAAMG_OK;
    TRY(download(&f, &scratch, pcg, pcg->f));
    TRY(download(&r, &scratch, pcg, pcg->r));
    TRY(NEW(&scratch, work, matrix_dofs(&system->matrix)));
    for (int m = 0; m < pcg->deflation->count; m++) {
        const double *x = pcg->deflation->mode + m * matrix_dofs(&system->matrix);
        double of_load, of_residual, rounding = INFINITY;
        TRY(find_imbalance(&of_load, system, x, f, f));
        TRY(find_imbalance(&of_residual, system, x, r, f));
        if (is_stiff)
            TRY(find_rounding(&rounding, system, pcg, x, work));
        is_balanced &= fmin(of_load, of_residual) <= fmin(BALANCE, BALANCE_PER_ROUNDING * rounding);
    }
    if (is_balanced && convergence->residual <= ROUNDING_CEILING) {
        convergence->reason = residual <= goal->target ? REASON_TOLERANCE : REASON_ROUNDING_LIMIT;
        return SAAMG_OK;
    }
    convergence->reason = MAX(first->reason, REASON_SINGULAR);
    convergence->is_loose_body = first->is_loose_body;
    convergence->suspect = first->suspect;
    convergence->is_uncertain = true;
    return SAAMG_OK;
}

/* ---- Solutions that are nearly all rigid motion ---- */

enum { SAMPLES = 1000 }; /* of a rank's nodes, so that the test costs a solve nothing */

/* A node moves if it has the first share of the largest node's Σ Kᵢᵢ uᵢ², and the motion is rigid
 * if the modes leave the second share of that sum over all such. A bent cantilever leaves 1e-2. */
#define MOVING 1e-6
#define MISFIT 1e-4

static double size_of_node(const Matrix *a, const double *u, int64_t i)
{
    double size = 0;
    for (int64_t dof = i * a->rows.block; dof < (i + 1) * a->rows.block; dof++)
        size += matrix_diagonal(a, dof) * u[dof] * u[dof];
    return size;
}

/* Least squares, by the normal equations with u as one more mode: its pivot is the misfit. */
static int is_rigid(bool *rigid, const System *system, const double *u, int64_t step, double least)
{
    enum { ORDER = MAX_BLOCK + 1 };
    const Matrix *a = &system->matrix;
    int b = a->rows.block, count = modes_count(system), n = count + 1;
    double centre[3] = {0}, gram[ORDER * ORDER] = {0}, own[ORDER], shifts[ORDER], work[ORDER];
    TRY(modes_centre(system, centre));
    for (int64_t i = 0; i < a->rows.nodes; i += step) {
        double modes[MAX_AREA] = {0};
        if (size_of_node(a, u, i) < least)
            continue;
        modes_of_node(system, i, centre, modes);
        for (int c = 0; c < b; c++)
            for (int p = 0; p < n; p++)
                for (int q = 0; q <= p; q++)
                    gram[p * n + q] += (double)step * matrix_diagonal(a, i * b + c) *
                                       (p < count ? modes[c * count + p] : u[i * b + c]) *
                                       (q < count ? modes[c * count + q] : u[i * b + c]);
    }
    TRY(comm_reduce(a->comm, REDUCE_SUM, n * n, gram));
    for (int p = 0; p < n; p++)
        own[p] = gram[p * n + p];
    cholesky_invert(n, gram, own, shifts, work);
    *rigid = shifts[count] > 0 || 1 <= MISFIT * own[count] * gram[n * n - 1] * gram[n * n - 1];
    return SAAMG_OK;
}

int free_modes_dominate(bool *dominate, const System *system, const Pcg *pcg,
                        const Convergence *convergence, const double *u, double work)
{
    SCOPED Pool scratch = {system->comm->env};
    const Matrix *a = &system->matrix;
    int64_t step = a->rows.nodes / SAMPLES + 1;
    double sum = 0, largest = 0;
    for (int64_t i = 0; i < a->rows.nodes; i += step) {
        double size = size_of_node(a, u, i);
        sum += (double)step * size;
        largest = fmax(largest, size);
    }
    TRY(comm_reduce(a->comm, REDUCE_SUM, 1, &sum));
    *dominate = false;
    if (!(work < NEGATIVE_ENERGY * sum))
        return SAAMG_OK;
    TRY(comm_reduce(a->comm, REDUCE_MAX, 1, &largest));
    TRY(is_rigid(dominate, system, u, step, MOVING * largest));
    if (*dominate || !modes_are_constants(system) || convergence->reason != REASON_ROUNDING_LIMIT)
        return SAAMG_OK;
    /* Constants cannot follow a rotation, but they can show that nothing holds the body. */
    Suspect suspect;
    LooseBody body;
    TRY(convergence_suspect(&suspect, system, pcg->backend, pcg->u));
    TRY(loose_body_find(&body, &scratch, system, suspect.node));
    *dominate = body.count > 0;
    return SAAMG_OK;
}
