/* What follows from a level's packed triangle of doubles alone, in a program for square blocks. The
 * host's counterparts are in src/backend/cpu/diagonal.c and strength.c. */
#if !IS_WIDE && HEIGHT == WIDTH

#define N HEIGHT

/* Gauss-Jordan elimination in place. Gives up unless every pivot exceeds `least` times its
 * reference. Only the lower triangle of the result counts. */
bool eliminate(double *w, const double *reference, double least)
{
    for (int p = 0; p < N; p++) {
        if (!(w[p * N + p] > least * reference[p]))
            return false;
        double reciprocal = 1 / w[p * N + p];
        w[p * N + p] = 1;
        for (int j = 0; j < N; j++)
            w[p * N + j] *= reciprocal;
        for (int i = 0; i < N; i++) {
            if (i == p)
                continue;
            double factor = w[i * N + p];
            w[i * N + p] = 0;
            for (int j = 0; j < N; j++)
                w[i * N + j] -= factor * w[p * N + j];
        }
    }
    return true;
}

/* As in src/sparse/cholesky.c. */
double find_mode(double *w, int k)
{
    double l[N], *z = w + k * N, energy = z[k];
    for (int i = 0; i < k; i++) {
        l[i] = 0;
        for (int j = 0; j <= i; j++)
            l[i] += w[i * N + j] * z[j];
        energy -= l[i] * l[i];
    }
    for (int i = 0; i < k; i++) {
        z[i] = 0;
        for (int j = 0; j <= i; j++)
            z[j] -= l[i] * w[i * N + j];
    }
    z[k] = 1;
    return energy;
}

/* `pivots` is (free modes, first indefinite unknown). */
void invert_regularised(double *w, const double *reference, double free_energy,
                        double negative_energy, int node, double *weight, global int *pivots)
{
    for (int k = 0; k < N; k++) {
        double energy = find_mode(w, k), size = 0, *z = w + k * N;
        for (int j = 0; j <= k; j++)
            size += reference[j] * z[j] * z[j];
        weight[k] = fmax(weight[k], 0.0);
        if (!(energy > free_energy * size)) {
            if (reference[k] > 0)
                atomic_inc(pivots);
            if (energy < -negative_energy * size)
                atomic_min(pivots + 1, node * N + k);
            energy = reference[k] > 0 ? reference[k] : 1;
            weight[k] += energy;
        }
        double factor = 1 / sqrt(energy);
        for (int j = 0; j <= k; j++)
            z[j] *= factor;
    }
    for (int p = 0; p < N; p++)
        for (int q = 0; q <= p; q++) {
            double sum = 0;
            for (int k = p; k < N; k++)
                sum += w[k * N + p] * w[k * N + q];
            w[p * N + q] = sum;
        }
}

void store_symmetric(const double *w, global double *block)
{
    for (int p = 0; p < N; p++)
        for (int q = 0; q < N; q++)
            block[p * N + q] = w[max(p, q) * N + min(p, q)];
}

/* Without `reference`, the diagonal is its own. */
KERNEL invert(long nodes, global const double *restrict blocks,
              global const double *restrict reference, double safe_pivot, double free_energy,
              double negative_energy, global double *restrict inverse,
              global double *restrict weights, global double *restrict scale, global int *pivots)
{
    ITEM(i, nodes);
    double w[AREA], weight[N], own[N];
    for (int e = 0; e < AREA; e++)
        w[e] = blocks[i * AREA + e];
    for (int p = 0; p < N; p++) {
        weight[p] = w[p * N + p];
        own[p] = reference ? reference[i * N + p] : fabs(weight[p]);
    }
    if (!eliminate(w, own, safe_pivot)) {
        for (int e = 0; e < AREA; e++)
            w[e] = blocks[i * AREA + e];
        invert_regularised(w, own, free_energy, negative_energy, i, weight, pivots);
    }
    store_symmetric(w, inverse + i * AREA);
    for (int p = 0; p < N; p++) {
        weights[i * N + p] = weight[p];
        scale[i * N + p] = 1 / sqrt(weight[p]);
    }
}

/* The blocks of SPAI-0: the inverse of the sum of Aᵢⱼ Dⱼ⁻¹ Aⱼᵢ over the row. */
KERNEL spai0(long nodes, Ints start, Ints neighbour, Ints block,
             global const double *restrict blocks, global const double *restrict weights,
             global const double *restrict inverse, double free_energy, global double *restrict m)
{
    ITEM(i, nodes);
    double w[AREA], weight[N];
    for (int p = 0; p < N; p++) {
        weight[p] = weights[i * N + p];
        for (int q = 0; q < N; q++)
            w[p * N + q] = p == q ? weight[p] : blocks[i * AREA + p * N + q];
    }
    for (int e = start[i]; e < start[i + 1]; e++) {
        long j = neighbour[e];
        global const double *d = inverse + j * AREA, *a = blocks + (long)block[e] * AREA;
        int down = j > i && j < nodes ? 1 : N, across = N + 1 - down;
        for (int p = 0; p < N && j != i; p++)
            for (int r = 0; r < N; r++) {
                double ad = 0;
                for (int q = 0; q < N; q++)
                    ad += a[p * down + q * across] * d[q * N + r];
                for (int q = 0; q < N; q++)
                    w[p * N + q] += ad * a[q * down + r * across];
            }
    }
    if (!eliminate(w, weight, free_energy))
        for (int e = 0; e < AREA; e++)
            w[e] = inverse[i * AREA + e];
    store_symmetric(w, m + i * AREA);
}

/* Inverses at a unit diagonal, as the products take them: lower triangles, an entry of all nodes at
 * a time. */
KERNEL round_inverses(long nodes, global const double *restrict blocks,
                      global const double *restrict scale, global Real *restrict m)
{
    ITEM(i, nodes);
    for (int p = 0; p < N; p++)
        for (int q = 0; q <= p; q++)
            m[(p * (p + 1) / 2 + q) * nodes + i] =
                (Real)(blocks[i * AREA + p * N + q] / scale[i * N + p] / scale[i * N + q]);
}

/* The squared Frobenius norm of each block at a unit diagonal, but 0 for the diagonal ones. */
KERNEL measure(long count, Ints row, Ints column, global const double *restrict blocks,
               global const double *restrict scale, Ints is_hub, float to_a_hub, float noise,
               global float *restrict strength)
{
    ITEM(k, count);
    long i = row[k];
    if (i < 0)
        return;
    long j = column[k];
    double sum = 0;
    UNROLLED_FOR (int p = 0; p < N; p++)
        UNROLLED_FOR (int q = 0; q < N; q++) {
            double entry = blocks[k * AREA + p * N + q] * scale[j * N + q] * scale[i * N + p];
            sum += entry * entry;
        }
    strength[k] = i == j ? 0 : is_hub[i] | is_hub[j] ? to_a_hub : sum > noise ? (float)sum : 0;
}

/* The largest exponents of the scale and of its reciprocal, where no unknown is constrained. */
KERNEL find_range(long nodes, Ints constrained, global const double *restrict scale,
                  global int *exponents)
{
    ITEM(i, nodes);
    int2 most = INT_MIN;
    for (int p = 0; p < N; p++)
        if (!(constrained[i] >> p & 1))
            most = max(most, (int2)(ilogb(scale[i * N + p]), ilogb(1 / scale[i * N + p])));
    atomic_max(exponents, most.x);
    atomic_max(exponents + 1, most.y);
}

/* `factor` times the scale, or over it; 0 at constrained unknowns, if those are given. A
 * constrained unknown's diagonal can be in any units, and must not give an infinity for its zeros
 * to meet. */
KERNEL round_scale(long dofs, Ints constrained, global const double *restrict scale, double factor,
                   int divides, global Real *restrict rounded)
{
    ITEM(k, dofs);
    double value = divides ? factor / scale[k] : factor * scale[k];
    rounded[k] = constrained && constrained[k / N] >> k % N & 1
                     ? 0
                     : (Real)fmin(value, sizeof(Real) == 4 ? FLT_MAX : DBL_MAX);
}

/* ---- Lines ---- */

/* Row r of the dense matrix of a line that has `size` members. It lies where the member's blocks
 * would. */
global double *dense_row(global double *w, Ints start, Ints member, int size, int r)
{
    return w + ((long)start[member[r / N]] * N + r % N * size) * N;
}

/* A line's first node finds W = L⁻¹ for the Cholesky factor L of the line's part of the matrix, as
 * src/sparse/cholesky.c does. `work` has an entry for each unknown. */
KERNEL factor_lines(long nodes, Ints start, Ints members, Ints lower, Ints column,
                    global const double *restrict blocks, global const double *restrict weights,
                    double free_energy, global double *restrict work, global double *w)
{
    ITEM(i, nodes);
    global const int *member = members + start[i];
    int size = start[i + 1] - start[i];
#define UNKNOWN(r) ((long)member[(r) / N] * N + (r) % N)
    for (int k = 0; k < size * N && member[0] == i; k++) {
        global double *z = dense_row(w, start, member, size, k);
        int node = member[k / N], end = lower[node + 1];
        for (int m = 0; m <= k / N; m++) {
            long at = m == k / N ? node : lower_bound(column, lower[node], end, member[m]);
            bool is_stored = m == k / N || (at < end && column[at] == member[m]);
            for (int q = 0; q < N; q++)
                z[m * N + q] = is_stored ? blocks[at * AREA + k % N * N + q] : 0;
        }
        double energy = z[k], reference = weights[UNKNOWN(k)], whole = reference;
        for (int r = 0; r < k; r++) {
            global const double *earlier = dense_row(w, start, member, size, r);
            double l = 0;
            for (int c = 0; c <= r; c++)
                l += earlier[c] * z[c];
            work[UNKNOWN(r)] = l;
            energy -= l * l;
        }
        for (int r = 0; r < k; r++) {
            global const double *earlier = dense_row(w, start, member, size, r);
            double l = work[UNKNOWN(r)];
            z[r] = 0;
            for (int c = 0; c <= r; c++)
                z[c] -= l * earlier[c];
        }
        z[k] = 1;
        for (int c = 0; c < k; c++)
            whole += weights[UNKNOWN(c)] * z[c] * z[c];
        double factor = 1 / sqrt(energy > free_energy * whole ? energy : reference);
        for (int c = 0; c <= k; c++)
            z[c] *= factor;
    }
#undef UNKNOWN
}

/* Each entry of the lines' inverses, Wᵀ W. */
KERNEL square_lines(long count, Ints start, Ints members, Ints row, global double *w,
                    global double *restrict inverse)
{
    ITEM(e, count);
    int i = row[e / AREA], first = start[i], size = start[i + 1] - first;
    int r = (lower_bound(members, first, first + size, i) - first) * N + e % AREA / N;
    int c = (e / AREA - first) * N + e % N;
    double sum = 0;
    for (int k = max(r, c); k < size * N; k++) {
        global const double *z = dense_row(w, start, members + first, size, k);
        sum += z[r] * z[c];
    }
    inverse[e] = sum;
}

/* They take the inverses to a unit diagonal. */
KERNEL find_roots(long dofs, global const double *restrict weights, global double *restrict roots)
{
    ITEM(k, dofs);
    roots[k] = sqrt(weights[k]);
}

#endif
