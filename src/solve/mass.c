#include "solve/mass.h"

#include "element/inspection.h"
#include "import/import.h"
#include "matrix/attachment.h"
#include "matrix/modes.h"
#include "matrix/skew.h"
#include "sparse/block.h"

#include <float.h>
#include <math.h>

/* A penalty that was put into both matrices is so many times a typical mass, and their diagonal
 * entries agree within the second share. */
#define HEAVY 1e3
#define SAME_PENALTY 0.05

enum { MOTIONS = 6 };

int mass_set_lumped(System *m, const System *k, const double *masses)
{
    SCOPED Pool scratch = {m->comm->env};
    const Space *space = k->space;
    const Mesh *mesh = k->mesh;
    double *owned, *callers;
    if (!mesh && !masses && space->unknowns.count > 0)
        return FAIL(scratch.env, SAAMG_ERROR_ARGUMENT,
                    "the argument \"masses\" is NULL, and the stiffness is no mesh that has any");
    TRY(NEW_ZEROED(&scratch, callers, space->unknowns.count));
    if (mesh) {
        TRY(NEW_ZEROED(&scratch, owned, (int64_t)halo_extent(mesh->halo) * mesh->block));
        mesh_add_masses(mesh, owned);
        TRY(halo_add(mesh->halo, mesh->block, owned));
        TRY(numbering_scatter(&space->numbering, FORCE, owned, callers));
    }
    if (masses) {
        TRY(space_require_finite(space, "the masses", masses));
        dense_axpy(space->unknowns.count, 1, masses, callers);
    }
    return system_set_diagonal(m, FROM_ENTRIES, callers);
}

/* ---- Where it counts ---- */

static const System *solved_system(const Reduced *r)
{
    return r->is_active ? &r->system : r->given;
}

static bool is_slave(const Reduced *r, int64_t dof)
{
    int b = r->given->matrix.rows.block;
    return r->is_active && r->congruence.slaves[dof / b] >> dof % b & 1;
}

static bool is_held(const Reduced *r, int64_t dof)
{
    return solved_system(r)->supports.constrained[dof] && !is_slave(r, dof);
}

/* The geometric mean, in whole powers of two, which a few penalties hardly move. */
static int find_typical(double *typical, const Matrix *a)
{
    int64_t sums[2] = {0};
    for (int64_t dof = 0; dof < matrix_dofs(a); dof++)
        if (matrix_diagonal(a, dof) > 0) {
            sums[0] += ilogb(matrix_diagonal(a, dof));
            sums[1]++;
        }
    TRY(comm_reduce_integers(a->comm, REDUCE_SUM, LENGTH(sums), sums));
    *typical = ldexp(1, (int)(sums[0] / MAX(sums[1], 1)));
    return SAAMG_OK;
}

int mass_needs_stiffness(bool *needs, const System *m, const Reduced *reduced)
{
    const Matrix *a = &m->matrix;
    int64_t is_any_heavy = false;
    double typical;
    TRY(find_typical(&typical, a));
    for (int64_t dof = 0; dof < matrix_dofs(a); dof++)
        is_any_heavy |=
            matrix_diagonal(a, dof) > HEAVY * typical && !reduced->given->supports.constrained[dof];
    TRY(comm_reduce_integers(a->comm, REDUCE_MAX, 1, &is_any_heavy));
    *needs =
        is_any_heavy && !reduced->given->matrix.matrix_free && !reduced->given->matrix.deferred;
    return SAAMG_OK;
}

/* Points *mask at ones, but for zeros at the supports. Those include penalties that are too soft
 * for K to hold them, if the mass has the same: each would be a false mode at λ = 1. */
static int mask_supports(double **mask, Pool *pool, const System *m, const Reduced *r)
{
    SCOPED Pool scratch = {pool->env};
    const System *k = r->given;
    double *attached = NULL;
    bool may_share_penalties;
    TRY(mass_needs_stiffness(&may_share_penalties, m, r));
    if (may_share_penalties)
        TRY(attachment_measure(
            &attached, &scratch,
            (AttachmentQuery){&k->matrix, &k->supports, .enough = PENALTY_SHARE}));
    TRY(NEW(pool, *mask, matrix_dofs(&m->matrix)));
    for (int64_t dof = 0; dof < matrix_dofs(&m->matrix); dof++) {
        double stiffness = attached ? matrix_diagonal(&k->matrix, dof) : 0;
        bool is_shared =
            attached && is_penalty(attached[dof], stiffness) &&
            fabs(matrix_diagonal(&m->matrix, dof) - stiffness) < SAME_PENALTY * stiffness;
        (*mask)[dof] = !is_shared && !is_held(r, dof);
    }
    return SAAMG_OK;
}

static int check_rows(const System *m, const double *mask, bool is_geometric)
{
    Env *env = m->comm->env;
    const char *name = is_geometric ? "geometric stiffness" : "mass";
    double typical;
    TRY(find_typical(&typical, &m->matrix));
    if (matrix_has_skew(&m->matrix))
        return FAIL(env, SAAMG_ERROR_NOT_SYMMETRIC, "the %s is not symmetric", name);
    for (int64_t dof = 0; dof < matrix_dofs(&m->matrix); dof++) {
        double diagonal = matrix_diagonal(&m->matrix, dof);
        if (mask[dof] != 0 && m->supports.constrained[dof] & HAS_COLUMN)
            return FAIL(
                env, SAAMG_ERROR_NOT_SYMMETRIC,
                "row %lld of the %s is not its column, and the stiffness has no support there",
                space_row_name(m->space, dof), name);
        if (mask[dof] != 0 && !is_geometric && diagonal < -1000 * DBL_EPSILON * typical)
            return FAIL(env, SAAMG_ERROR_INPUT,
                        "row %lld has the negative mass %g; check the densities, and do not lump "
                        "quadratic elements by their row sums",
                        space_row_name(m->space, dof), diagonal);
    }
    return SAAMG_OK;
}

/* No more than the free unknowns, nor than those with a mass, which a slave gives to its masters.
 */
static int count_modes(Mass *mass, const double *mask, bool is_geometric)
{
    const Matrix *a = &mass->given->matrix;
    int64_t counts[2] = {0};
    for (int64_t dof = 0; dof < matrix_dofs(a); dof++) {
        counts[0] += mask[dof] != 0 && !is_slave(mass->reduced, dof);
        counts[1] +=
            mask[dof] != 0 && (is_geometric || a->matrix_free || matrix_diagonal(a, dof) > 0);
    }
    TRY(comm_reduce_integers(a->comm, REDUCE_SUM, LENGTH(counts), counts));
    mass->most_modes =
        MIN(counts[0] - solved_system(mass->reduced)->long_rows.gram.order, counts[1]);
    return SAAMG_OK;
}

/* T has no rows for slaves through which no stiffness acts, such as the node of a distributing
 * coupling. They would be dense. */
static int burdens_weightless_slaves(bool *does, const System *m, const Slaves *s)
{
    SCOPED Pool scratch = {m->comm->env};
    const Echelon *e = &s->echelon;
    double *diagonal, *fetched;
    int64_t found = false;
    TRY(NEW(&scratch, diagonal, matrix_dofs(&m->matrix)));
    for (int64_t dof = 0; dof < matrix_dofs(&m->matrix); dof++)
        diagonal[dof] = matrix_diagonal(&m->matrix, dof);
    TRY(slaves_fetch(s, &scratch, diagonal, &fetched));
    for (int32_t i = 0; i < e->c.rows; i++)
        found |= e->step[i].fate == WEIGHTLESS && fetched[e->step[i].pivot] != 0;
    TRY(comm_reduce_integers(m->comm, REDUCE_MAX, 1, &found));
    *does = found;
    return SAAMG_OK;
}

int mass_create(Mass *mass, Pool *pool, const System *m, const Reduced *reduced, bool is_geometric)
{
    SCOPED Pool scratch = {pool->env};
    double *mask;
    *mass = (Mass){m, reduced, .matrix = m->matrix};
    TRY(mask_supports(&mask, &scratch, m, reduced));
    TRY(check_rows(m, mask, is_geometric));
    TRY(count_modes(mass, mask, is_geometric));
    for (int64_t dof = 0; dof < matrix_dofs(&m->matrix); dof++)
        mask[dof] = is_slave(reduced, dof) ? 0 : mask[dof];
    TRY(NEW(pool, mass->mask, m->space->unknowns.count));
    TRY(numbering_scatter(&m->space->numbering, DISPLACEMENT, mask, mass->mask));
    mass->is_applied = m->matrix.matrix_free;
    if (reduced->is_active && !mass->is_applied)
        TRY(burdens_weightless_slaves(&mass->is_applied, m, &reduced->slaves));
    if (!reduced->is_active || mass->is_applied)
        return SAAMG_OK;
    Congruence congruence;
    TRY(congruence_plan(&congruence, &mass->matrix, pool, m, &reduced->slaves));
    return congruence_multiply(&congruence, &mass->matrix, pool, &m->matrix);
}

/* x is extended. */
static int multiply(const Matrix *a, double *x, double *y)
{
    return a->matrix_free ? a->matrix_free->apply(a->matrix_free, x, y)
                          : matrix_multiply(a, WHOLE, NULL, x, y);
}

int mass_apply(void *data, const double *x, double *y)
{
    const Mass *mass = data;
    const Numbering *numbering = &mass->given->space->numbering;
    SCOPED Pool scratch = {numbering->comm->env};
    double *motion, *force;
    TRY(NEW(&scratch, motion, system_extent(mass->given)));
    TRY(NEW(&scratch, force, numbering_dofs(numbering)));
    TRY(numbering_gather(numbering, DISPLACEMENT, x, motion));
    if (mass->reduced->is_active)
        TRY(reduction_extend(mass->reduced, motion));
    TRY(multiply(&mass->matrix, motion, force));
    if (mass->reduced->is_active)
        TRY(reduction_restrict(mass->reduced, force));
    return numbering_scatter(numbering, FORCE, force, y);
}

/* ---- Effective masses ---- */

/* Its component of a unit translation along an axis, or of a unit rotation about one. */
static double rigid_motion(const Space *space, int64_t dof, int motion)
{
    const Numbering *numbering = &space->numbering;
    int64_t node = dof / numbering->block;
    int dim = space->dim, planar[MOTIONS] = {0, 1, -1, -1, -1, 2};
    int column = dim == 3 ? motion : planar[motion];
    double row[MAX_BLOCK] = {0};
    if (column < 0 || numbering_is_nodeless(numbering, node))
        return 0;
    rigid_body_row(dim, space->coordinates + node * dim, numbering_component(numbering, dof), row);
    return row[column];
}

int mass_find_effective(const System *m, const Reduced *reduced, int count, const double *modes,
                        double *masses, double *totals)
{
    SCOPED Pool scratch = {m->comm->env};
    const Space *space = m->space;
    int64_t dofs = matrix_dofs(&m->matrix), unknowns = space->unknowns.count;
    double *mask, *x, *force, *callers, *sums;
    if (!space->coordinates || space->unknowns.block < 2 || space->dim < 2)
        return FAIL(scratch.env, SAAMG_ERROR_ARGUMENT,
                    "effective masses need a structure's nodes and their coordinates");
    TRY(mask_supports(&mask, &scratch, m, reduced));
    TRY(NEW(&scratch, x, system_extent(m)));
    TRY(NEW(&scratch, force, dofs));
    TRY(NEW(&scratch, callers, unknowns));
    TRY(NEW(&scratch, sums, count + 1));
    for (int motion = 0; motion < MOTIONS; motion++) {
        for (int64_t dof = 0; dof < dofs; dof++)
            x[dof] = mask[dof] * rigid_motion(space, dof, motion);
        TRY(multiply(&m->matrix, x, force));
        for (int64_t dof = 0; dof < dofs; dof++)
            force[dof] *= mask[dof];
        TRY(numbering_scatter(&space->numbering, FORCE, force, callers));
        sums[count] = dense_dot(dofs, x, force);
        for (int k = 0; k < count; k++)
            sums[k] = unknowns ? dense_dot(unknowns, modes + k * unknowns, callers) : 0;
        TRY(comm_reduce(m->comm, REDUCE_SUM, count + 1, sums));
        for (int k = 0; k < count; k++)
            masses[k * MOTIONS + motion] = sums[k] * sums[k];
        totals[motion] = sums[count];
    }
    return SAAMG_OK;
}
