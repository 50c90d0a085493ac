#include "policy/shape.h"

#include "base/idmap.h"
#include "matrix/lines.h"
#include "sparse/block.h"
#include "sparse/cholesky.h"

#include <math.h>

enum {
    PATCH_NODES = 24,
    PATCH_UNKNOWNS = 6 * PATCH_NODES, /* at most */
    PATCHES = 8,                      /* on all ranks together, but one on each */
    NODES_PER_PATCH = 1000,           /* at least, so that they cost a small model little */
    POWER_STEPS = 6
};

typedef struct Patch {
    const System *system;
    int nodes, order;
    int32_t node[PATCH_NODES];
    double *a; /* [order][order] the lower triangle, and then the inverse of its factor */
} Patch;

static int index_in(const Patch *patch, int32_t node)
{
    for (int k = 0; k < patch->nodes; k++)
        if (patch->node[k] == node)
            return k;
    return -1;
}

/* Breadth first through the stored triangle, which in a banded order leads into a half-space. */
static bool grow(Patch *patch, int32_t seed)
{
    const Symmetric *a = &patch->system->matrix.rows;
    int wanted = MIN(PATCH_NODES, PATCH_UNKNOWNS / a->block);
    patch->node[0] = seed;
    patch->nodes = 1;
    for (int k = 0; k < patch->nodes; k++)
        for (int64_t at = a->lower[patch->node[k] + 1] - 1;
             at >= a->lower[patch->node[k]] && patch->nodes < wanted; at--)
            if (index_in(patch, a->column[at]) < 0)
                patch->node[patch->nodes++] = a->column[at];
    patch->order = patch->nodes * a->block;
    return patch->nodes == wanted;
}

static double squared_distance(const Space *space, int64_t i, int64_t j)
{
    const double *x = space->coordinates + i * space->dim, *y = space->coordinates + j * space->dim;
    double sum = 0;
    for (int d = 0; d < space->dim; d++)
        sum += (x[d] - y[d]) * (x[d] - y[d]);
    return sum;
}

static bool has_short_edges(const Patch *patch)
{
    const Symmetric *a = &patch->system->matrix.rows;
    double least = INFINITY, most = 0;
    for (int k = 0; patch->system->space->coordinates && k < patch->nodes; k++)
        for (int64_t at = a->lower[patch->node[k]]; at < a->lower[patch->node[k] + 1]; at++) {
            double square = squared_distance(patch->system->space, patch->node[k], a->column[at]);
            least = fmin(least, square);
            most = fmax(most, square);
        }
    return least < SHORT_EDGE * SHORT_EDGE * most;
}

static void put_block(const Patch *patch, int row, int column, const double *block)
{
    int b = patch->system->matrix.rows.block;
    for (int p = 0; p < b; p++)
        for (int q = 0; q < b; q++) {
            int i = row * b + p, j = column * b + q;
            patch->a[MAX(i, j) * patch->order + MIN(i, j)] = block[p * b + q];
        }
}

static void factor(const Patch *patch)
{
    const Symmetric *a = &patch->system->matrix.rows;
    double diagonal[PATCH_UNKNOWNS], shifts[PATCH_UNKNOWNS], work[PATCH_UNKNOWNS];
    for (int k = 0; k < patch->order * patch->order; k++)
        patch->a[k] = 0;
    for (int k = 0; k < patch->nodes; k++) {
        put_block(patch, k, k, symmetric_block(a, patch->node[k]));
        for (int64_t at = a->lower[patch->node[k]]; at < a->lower[patch->node[k] + 1]; at++) {
            int column = index_in(patch, a->column[at]);
            if (column >= 0)
                put_block(patch, k, column, symmetric_block(a, at));
        }
    }
    for (int i = 0; i < patch->order; i++)
        diagonal[i] = patch->a[i * patch->order + i];
    cholesky_invert(patch->order, patch->a, diagonal, shifts, work);
}

/* y = D x */
static void multiply_by_diagonal(const Patch *patch, const double *x, double *y)
{
    const Symmetric *a = &patch->system->matrix.rows;
    int b = a->block;
    for (int i = 0; i < patch->order; i++)
        y[i] = dense_dot(b, symmetric_block(a, patch->node[i / b]) + i % b * b, x + i / b * b);
}

/* The least eigenvalue of D⁻¹A is one over the largest of W D Wᵀ, where A⁻¹ = WᵀW. */
static double least_ratio(const Patch *patch)
{
    int n = patch->order;
    double v[PATCH_UNKNOWNS], y[PATCH_UNKNOWNS], largest = 1;
    for (int i = 0; i < n; i++)
        v[i] = random_unit((uint64_t)i);
    for (int step = 0; step < POWER_STEPS; step++) {
        double x[PATCH_UNKNOWNS] = {0};
        for (int i = 0; i < n; i++)
            for (int j = 0; j <= i; j++)
                x[j] += patch->a[i * n + j] * (v[i] / largest);
        multiply_by_diagonal(patch, x, y);
        for (int i = 0; i < n; i++)
            v[i] = dense_dot(i + 1, patch->a + i * n, y);
        largest = sqrt(dense_dot(n, v, v));
    }
    return 1 / largest;
}

static int find_patches(Patch *patch, const System *system, double *a)
{
    int32_t nodes = system->matrix.rows.nodes;
    int tries = MIN(nodes / NODES_PER_PATCH, MAX(1, PATCHES / system->comm->size)), count = 0;
    for (int k = 0; k < tries; k++) {
        double share = (k + 0.6 + 0.3 * random_unit((uint64_t)k)) / tries;
        patch[count] = (Patch){system, .a = a};
        count += grow(&patch[count], (int32_t)(share * nodes)) && !has_short_edges(&patch[count]);
    }
    return count;
}

static int fetch_rows(const Matrix *a, const Patch *patch, int count)
{
    SCOPED Pool scratch = {a->comm->env};
    bool *is_read;
    TRY(NEW_ZEROED(&scratch, is_read, a->rows.nodes));
    for (int k = 0; k < count; k++)
        for (int i = 0; i < patch[k].nodes; i++)
            is_read[patch[k].node[i]] = true;
    a->deferred->fetch(a->deferred, is_read);
    return SAAMG_OK;
}

int shape_measure(double *softness, const System *system)
{
    SCOPED Pool scratch = {system->comm->env};
    Patch patch[PATCHES];
    double *a, sums[2] = {0}; /* of the logarithms, and of the patches */
    TRY(NEW(&scratch, a, PATCH_UNKNOWNS * PATCH_UNKNOWNS));
    int count = find_patches(patch, system, a);
    if (system->matrix.deferred && count > 0)
        TRY(fetch_rows(&system->matrix, patch, count));
    for (int k = 0; k < count; k++) {
        factor(&patch[k]);
        double logarithm = log(least_ratio(&patch[k]));
        sums[0] += isfinite(logarithm) ? logarithm : 0;
        sums[1]++;
    }
    TRY(comm_reduce(system->comm, REDUCE_SUM, LENGTH(sums), sums));
    *softness = exp(sums[0] / fmax(sums[1], 1));
    return SAAMG_OK;
}
