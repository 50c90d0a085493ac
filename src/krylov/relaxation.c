#include "krylov/relaxation.h"

#include "krylov/eigenvalue.h"
#include "sparse/cholesky.h"

#include <math.h>

/* After this many Lanczos steps, the largest eigenvalue is within the margin of its estimate. */
enum { LANCZOS_STEPS = 20 };
#define MARGIN 1.1

/* The motion is at rest once its residual has not halved in this many times the iterations that the
 * slowest mode needs to. */
#define PATIENCE 40

/* The slots of the scalars, which it borrows from CG. */
enum { WORK_BEFORE, WORK_AFTER, INERTIA, FORCE_SQUARED, SLOTS };
_Static_assert((int)SLOTS <= PCG_SLOTS, "relaxation needs more scalars than CG has");

/* With the step p = D⁻¹ q, returns its Rayleigh quotient p·K p / p·D p. */
static double take_step(Pcg *pcg, double low, double high, bool is_first, double *residual)
{
    Backend *backend = pcg->backend;
    const BackendOps *ops = backend->ops;
    double sum = sqrt(high) + sqrt(low), ratio = (sqrt(high) - sqrt(low)) / sum;
    const double *sums = pcg->scalars->value;
    ops->axpby(backend, 4 / (sum * sum), pcg->r, is_first ? 0 : ratio * ratio, pcg->q);
    pcg->preconditioner->apply(pcg->preconditioner, *residual, pcg->q, pcg->p);
    ops->axpby(backend, 1, pcg->p, 1, pcg->u);
    ops->dot(backend, pcg->p, pcg->q, pcg->scalars, INERTIA);
    ops->dot(backend, pcg->p, pcg->r, pcg->scalars, WORK_BEFORE);
    operator_multiply(backend, pcg->a, -1, pcg->u, pcg->f, pcg->r);
    ops->dot(backend, pcg->p, pcg->r, pcg->scalars, WORK_AFTER);
    ops->dot(backend, pcg->r, pcg->r, pcg->scalars, FORCE_SQUARED);
    ops->read_scalars(backend, pcg->scalars);
    *residual = sqrt(sums[FORCE_SQUARED]);
    return (sums[WORK_BEFORE] - sums[WORK_AFTER]) / sums[INERTIA];
}

static Ending relax(Pcg *pcg, const Goal *goal, double high, Progress *progress)
{
    double low = high, best = progress->residual;
    while (!(progress->residual <= goal->target)) {
        if (progress->iterations == goal->max_iterations)
            return RAN_OUT;
        double quotient = take_step(pcg, low, high, progress->iterations == 0, &progress->residual);
        progress->iterations++;
        if (!isfinite(progress->residual) || quotient < -NEGATIVE_ENERGY * high)
            return progress->residual < goal->load ? STAGNATED : BREAKDOWN;
        if (pcg_is_told_to_stop(pcg, goal, progress))
            return WAS_STOPPED;
        high = quotient > high ? MARGIN * quotient : high;
        low = quotient > 0 ? fmin(low, quotient) : low;
        if (progress->residual < best / 2) {
            best = progress->residual;
            progress->improved_at = progress->iterations;
        }
        if (progress->iterations - progress->improved_at > PATIENCE * sqrt(high / low))
            return STAGNATED;
        progress->amplification = fmax(progress->amplification, 1 / low);
    }
    return MET_TARGET;
}

/* It spares f, and u, which may hold a guess. */
static int find_radius(double *radius, const Pcg *pcg, const Matrix *matrix)
{
    Backend *backend = pcg->backend;
    SCOPED Pool scratch = {backend->comm->env};
    int b = matrix->rows.block;
    int64_t dofs = (int64_t)matrix->rows.nodes * b;
    double *inverse;
    TRY(NEW(&scratch, inverse, dofs));
    for (int64_t dof = 0; dof < dofs; dof++)
        inverse[dof] = 1 / matrix_diagonal(matrix, dof);
    Pencil pencil = {backend,         pcg->a,  pcg->preconditioner,
                     &matrix->layout, inverse, {NULL, pcg->r, pcg->q, pcg->p}};
    TRY(backend_vector(backend, &scratch, DOUBLE, b, matrix->rows.nodes, 0, &pencil.work[0]));
    TRY(largest_eigenvalue(radius, &pencil, LANCZOS_STEPS));
    *radius = fmax(*radius, 1); /* as the trace of D⁻¹ K shows */
    return SAAMG_OK;
}

int relaxation_solve(Progress *progress, Pcg *pcg, const Matrix *matrix, Goal goal)
{
    double largest;
    TRY(find_radius(&largest, pcg, matrix));
    *progress = pcg_start(pcg, &goal);
    if (progress->ending != WAS_STOPPED)
        progress->ending = relax(pcg, &goal, MARGIN * largest, progress);
    if (progress->residual <= goal.target || progress->ending == STAGNATED) {
        goal.before = *progress;
        goal.before.ending = progress->ending == WAS_STOPPED ? WAS_STOPPED : MET_TARGET;
        goal.has_guess = goal.is_resumed = true;
        *progress = pcg_solve(pcg, goal);
    }
    return SAAMG_OK;
}
