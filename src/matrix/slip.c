/* With N the skew part and Π = n nᵀ, the drag in block (i, j) of the symmetric part is N Πⱼ − Πᵢ N.
 */
#include "matrix/slip.h"

#include "matrix/skew.h"
#include "sparse/block.h"

#include <math.h>

/* A node slips if its own block is skew by the first share of its largest eigenvalue, and that is
 * the second share of its trace. */
#define LEAST_DRAG 1e-3
#define DOMINANT 0.6
enum { POWER_STEPS = 30 };

/* Whatever μ is, n is the dominant left eigenvector of the node's block. Π stays zero unless it
 * slips. */
static void find_projector(double *projector, const System *system, int32_t i, const double *skew)
{
    int b = system->matrix.rows.block, dim = MIN(b, space_translations(system->space)),
        stiffest = 0;
    double k[MAX_BLOCK][MAX_BLOCK] = {{0}}, n[MAX_BLOCK] = {0}, trace = 0, drag = 0, largest = 0;
    for (int p = 0; p < dim; p++) {
        for (int q = 0; q < dim && !system->supports.constrained[i * b + p]; q++) {
            k[q][p] = symmetric_block(&system->matrix.rows, i)[p * b + q] + skew[p * b + q];
            drag = fmax(drag, fabs(skew[p * b + q]));
        }
        trace += fabs(k[p][p]);
        stiffest = k[p][p] > k[stiffest][stiffest] ? p : stiffest;
    }
    n[stiffest] = 1;
    for (int step = 0; step < POWER_STEPS && drag > 0; step++) {
        double next[MAX_BLOCK];
        for (int p = 0; p < dim; p++)
            next[p] = dense_dot(dim, k[p], n) / trace;
        largest = sqrt(dense_dot(dim, next, next));
        for (int p = 0; p < dim; p++)
            n[p] = next[p] / largest;
    }
    for (int e = 0; largest > DOMINANT && drag > LEAST_DRAG * largest * trace && e < b * b; e++)
        projector[e] = n[e / b] * n[e % b];
}

static bool slips(int b, const double *projector)
{
    return dense_dot((int64_t)b * b, projector, projector) > 0;
}

static void find_drag(int b, const double *skew, const double *left, const double *right,
                      double *drag)
{
    double after[MAX_AREA];
    block_multiply(b, skew, right, drag);
    block_multiply(b, left, skew, after);
    for (int e = 0; e < b * b; e++)
        drag[e] -= after[e];
}

/* A node that hardly takes part has the normal of its neighbour. The diagonal takes up what the
 * other blocks lose, so a body that could move freely still can; but not beside a node that is held
 * otherwise. */
static void replace_by_drag(const Bsr *n, int32_t i, const double *projector, const uint32_t *held,
                            const Symmetric *rows)
{
    int b = n->height;
    int64_t area = b * b;
    const double *own = projector + i * area;
    double to_ground[MAX_AREA] = {0}, to_others[MAX_AREA] = {0}, drag[MAX_AREA];
    bool is_lumped = true;
    for (int64_t k = n->start[i]; k < n->start[i + 1]; k++)
        is_lumped &= held[n->column[k]] == held[i];
    for (int64_t k = n->start[i]; k < n->start[i + 1]; k++) {
        int32_t j = n->column[k];
        const double *other = projector + j * area;
        double *block = n->value + k * area;
        find_drag(b, block, slips(b, own) || held[i] ? own : other,
                  slips(b, other) || held[j] ? other : own, drag);
        for (int e = 0; e < area; e++) {
            to_ground[e] += is_lumped || j == i ? block[e] : 0;
            block[e] = j == i ? 0 : drag[e];
            to_others[e] += is_lumped ? block[e] : 0;
        }
    }
    find_drag(b, to_ground, own, own, drag);
    for (int e = 0; e < area; e++) {
        int mirror = e % b * b + e / b;
        symmetric_block(rows, i)[e] -=
            (drag[e] - to_others[e] + drag[mirror] - to_others[mirror]) / 2;
    }
}

int slip_remove_drag(const Symmetric *rows, const System *system)
{
    SCOPED Pool scratch = {system->comm->env};
    Matrix a = system->matrix;
    int64_t area = rows->block * rows->block;
    double *projector;
    TRY(skew_eliminated(&a.skew, &scratch, &system->matrix, &system->supports));
    TRY(NEW_ZEROED(&scratch, projector, halo_extent(&a.halo) * area));
    for (int32_t i = 0; i < rows->nodes; i++)
        if (skew_block(&a, i, i))
            find_projector(projector + i * area, system, i, skew_block(&a, i, i));
    TRY(halo_fill(&a.halo, (size_t)area * sizeof *projector, projector));
    for (int32_t i = 0; i < rows->nodes; i++)
        if (a.skew.start[i + 1] > a.skew.start[i])
            replace_by_drag(&a.skew, i, projector, system->supports.mask, rows);
    skew_add_to(rows, -1, &a.skew);
    return SAAMG_OK;
}
