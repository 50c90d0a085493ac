/* What follows from a level's packed triangle of doubles alone. The host's counterparts are in
 * src/backend/cpu/diagonal.c and setup.c. Here HEIGHT is WIDTH. */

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
KERNEL invert(int nodes, global const double *restrict blocks,
              global const double *restrict reference, double safe_pivot, double free_energy,
              double negative_energy, global double *restrict inverse,
              global double *restrict weights, global double *restrict scale, global int *pivots)
{
    size_t i = get_global_id(0);
    if (i >= nodes)
        return;
    double w[AREA], weight[N], own[N];
    for (int e = 0; e < AREA; e++)
        w[e] = blocks[i * AREA + e];
    for (int p = 0; p < N; p++) {
        weight[p] = w[p * N + p];
        own[p] = reference ? reference[i * N + p] : weight[p];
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

/* sums[i] gets Aᵢⱼ Dⱼ⁻¹ Aⱼᵢ for each j of the row but i. The triangle's rows come first. */
KERNEL add_couplings(WALK, global const int *restrict packed_columns,
                     global const double *restrict packed, global const double *restrict inverse,
                     global double *restrict sums)
{
    size_t item = get_global_id(0);
    if (item >= lanes || rows[item] < 0 || team_member(slices[item / LANES]) > 0)
        return;
    int row = rows[item], length = lengths[item];
    double sum[AREA];
    for (int e = 0; e < AREA; e++)
        sum[e] = packing == PACKED_TRIANGLE ? 0 : sums[(long)row * AREA + e];
    for (int k = 0; k < length; k++) {
        int column = team_column(slices[item / LANES], columns, k);
        if (column == row)
            continue;
        global const double *d = inverse + (long)column * AREA;
        global const double *a =
            packed + (long)place_of(packing, start, packed_columns, row, length, k, column) * AREA;
        int down = is_mirrored(packing, row, column) ? 1 : N, across = N + 1 - down;
        for (int p = 0; p < N; p++)
            for (int m = 0; m < N; m++) {
                double ad = 0;
                for (int q = 0; q < N; q++)
                    ad += a[p * down + q * across] * d[q * N + m];
                for (int q = 0; q < N; q++)
                    sum[p * N + q] += ad * a[q * down + m * across];
            }
    }
    for (int e = 0; e < AREA; e++)
        sums[(long)row * AREA + e] = sum[e];
}

/* Turns those sums into the blocks of SPAI-0. */
KERNEL invert_couplings(int nodes, global const double *restrict blocks,
                        global const double *restrict weights,
                        global const double *restrict inverse, double free_energy,
                        global double *restrict sums)
{
    size_t i = get_global_id(0);
    if (i >= nodes)
        return;
    double w[AREA], weight[N];
    for (int p = 0; p < N; p++) {
        weight[p] = weights[i * N + p];
        for (int q = 0; q < N; q++)
            w[p * N + q] =
                sums[i * AREA + p * N + q] + (p == q ? weight[p] : blocks[i * AREA + p * N + q]);
    }
    if (!eliminate(w, weight, free_energy))
        for (int e = 0; e < AREA; e++)
            w[e] = inverse[i * AREA + e];
    store_symmetric(w, sums + i * AREA);
}

/* Inverses at a unit diagonal, as the products take them: lower triangles, an entry of all nodes at
 * a time. */
KERNEL round_inverses(int nodes, global const double *restrict blocks,
                      global const double *restrict scale, global Real *restrict m)
{
    size_t i = get_global_id(0);
    if (i >= nodes)
        return;
    for (int p = 0; p < N; p++)
        for (int q = 0; q <= p; q++)
            m[(p * (p + 1) / 2 + q) * (long)nodes + i] =
                (Real)(blocks[i * AREA + p * N + q] / scale[i * N + p] / scale[i * N + q]);
}

/* The squared Frobenius norm of each block at a unit diagonal, but 0 for the diagonal ones. */
KERNEL measure(int nodes, global const int *restrict lower, global const int *restrict remote,
               global const int *restrict columns, global const double *restrict blocks,
               global const double *restrict scale, global float *restrict strength)
{
    size_t i = get_global_id(0);
    if (i >= nodes)
        return;
    int belows = lower[i + 1] - lower[i], remotes = remote ? remote[i + 1] - remote[i] : 0;
    strength[i] = 0;
    for (int k = 0; k < belows + remotes; k++) {
        long at = k < belows ? lower[i] + k : remote[i] + k - belows, j = columns[at];
        double sum = 0;
        UNROLLED_FOR (int p = 0; p < N; p++)
            UNROLLED_FOR (int q = 0; q < N; q++) {
                double entry = blocks[at * AREA + p * N + q] * scale[j * N + q] * scale[i * N + p];
                sum += entry * entry;
            }
        strength[at] = (float)sum;
    }
}

/* The largest exponents of the scale and of its reciprocal, where no unknown is constrained. */
KERNEL find_range(int dofs, global const uchar *restrict constrained,
                  global const double *restrict scale, global int *exponents)
{
    size_t k = get_global_id(0);
    if (k >= dofs || constrained[k])
        return;
    atomic_max(exponents, ilogb(scale[k]));
    atomic_max(exponents + 1, ilogb(1 / scale[k]));
}

/* `factor` times the scale, or over it; 0 at constrained unknowns, if those are given. A
 * constrained unknown's diagonal can be in any units, and must not give an infinity for its zeros
 * to meet. */
KERNEL round_scale(int dofs, global const uchar *restrict constrained,
                   global const double *restrict scale, double factor, int divides,
                   global Real *restrict rounded)
{
    size_t k = get_global_id(0);
    if (k >= dofs)
        return;
    double value = divides ? factor / scale[k] : factor * scale[k];
    rounded[k] = constrained && constrained[k]
                     ? 0
                     : (Real)fmin(value, sizeof(Real) == 4 ? FLT_MAX : DBL_MAX);
}
