/* Conjugate gradients with the diagonal, on the host. */
#include "matrix/potential.h"

#include "sparse/block.h"

#define TOLERANCE 1e-5
enum { MOST_STEPS = 1000 };

/* Each node leaks this share, which takes up what the sources have over. */
#define LEAK 1e-10

static void multiply(const Network *network, const double *diagonal, const double *x, double *y)
{
    int32_t owned = network->halo->owned;
    for (int32_t i = 0; i < owned; i++)
        y[i] = diagonal[i] * x[i];
    for (const Branch *b = network->branch; b < network->branch + network->count; b++) {
        y[b->from] -= b->conductance * x[b->to];
        if (b->to < owned)
            y[b->to] -= b->conductance * x[b->from];
    }
}

static void find_diagonal(const Network *network, double *diagonal)
{
    for (const Branch *b = network->branch; b < network->branch + network->count; b++) {
        diagonal[b->from] += (1 + LEAK) * b->conductance;
        if (b->to < network->halo->owned)
            diagonal[b->to] += (1 + LEAK) * b->conductance;
    }
}

static double dot(const Halo *halo, const double *x, const double *y)
{
    double sum = dense_dot(halo->owned, x, y);
    comm_reduce_unchecked(halo->route.comm, REDUCE_SUM, 1, &sum);
    return sum;
}

int potential_solve(const Network *network, double *source, double *potential)
{
    const Halo *halo = network->halo;
    SCOPED Pool scratch = {halo->route.comm->env};
    double *r = source, *diagonal, *p, *q, before = 1, enough = 0;
    TRY(NEW_ZEROED(&scratch, diagonal, halo->owned));
    TRY(NEW_ZEROED(&scratch, p, halo_extent(halo)));
    TRY(NEW(&scratch, q, halo->owned));
    TRY(comm_agree(halo->route.comm));
    memset(potential, 0, (size_t)halo->owned * sizeof *potential);
    find_diagonal(network, diagonal);
    for (int step = 0; step < MOST_STEPS; step++) {
        for (int32_t i = 0; i < halo->owned; i++)
            q[i] = diagonal[i] > 0 ? r[i] / diagonal[i] : 0;
        double rz = dot(halo, r, q);
        enough = step ? enough : TOLERANCE * TOLERANCE * rz;
        if (!(rz > enough))
            break;
        for (int32_t i = 0; i < halo->owned; i++)
            p[i] = q[i] + rz / before * p[i];
        TRY(halo_fill(halo, sizeof *p, p));
        multiply(network, diagonal, p, q);
        double energy = dot(halo, p, q);
        for (int32_t i = 0; i < halo->owned; i++) {
            potential[i] += rz / energy * p[i];
            r[i] -= rz / energy * q[i];
        }
        before = rz;
    }
    return halo_fill(halo, sizeof *potential, potential);
}
