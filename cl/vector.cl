/* Vectors, entry by entry. backend.h has the contracts. */

KERNEL axpby(int length, double a, global const Real *x, double b, global Real *y)
{
    size_t k = get_global_id(0);
    if (k < length)
        y[k] = (a != 0 ? (Real)a * x[k] : 0) + (b != 0 ? (Real)b * y[k] : 0);
}

KERNEL narrow(int length, double a, global const Real *s, global const double *x, global Real *y)
{
    size_t k = get_global_id(0);
    if (k < length)
        y[k] = (Real)(a * s[k] * x[k]);
}

KERNEL widen(int length, double a, global const Real *s, global const Real *x, global double *y)
{
    size_t k = get_global_id(0);
    if (k < length)
        y[k] = a * s[k] * x[k];
}

/* In a reduction each group takes one stretch of the vector, and leaves one partial sum. */
#define FOR_STRETCH(k, length, stretch)                                                            \
    for (long k = get_group_id(0) * (long)(stretch) + get_local_id(0),                             \
              end = min((long)(length), (long)(get_group_id(0) + 1) * (stretch));                  \
         k < end; k += GROUP)

KERNEL inner_product(int length, int stretch, global const Real *x, global const Real *y,
                     global double *partial)
{
    local double shares[GROUP];
    double share = 0;
    FOR_STRETCH (k, length, stretch)
        share += (double)x[k] * y[k];
    leave_partial_sum(share, shares, partial);
}

KERNEL advance(int length, int stretch, global const double *scalar, int rz, int pq,
               global const Real *p, global const Real *q, global Real *u, global Real *r,
               global double *partial)
{
    local double shares[GROUP];
    bool moves = scalar[pq] > 0;
    double alpha = scalar[rz] / scalar[pq], share = 0;
    FOR_STRETCH (k, length, stretch) {
        Real left = r[k];
        if (moves) {
            u[k] += alpha * p[k];
            r[k] = left -= alpha * q[k];
        }
        share += left * left;
    }
    leave_partial_sum(share, shares, partial);
}

/* One group. */
KERNEL finish_sum(int count, global const double *partial, global double *scalar, int result)
{
    local double shares[GROUP];
    double share = 0;
    for (int k = get_local_id(0); k < count; k += GROUP)
        share += partial[k];
    double sum = group_sum(share, shares);
    if (get_local_id(0) == 0)
        scalar[result] = sum;
}

/* Each group leaves the largest size among its entries, to which a NaN is infinite. */
KERNEL largest(int count, global const double *x, global double *partial)
{
    local double shares[GROUP];
    double most = 0;
    for (size_t k = get_global_id(0); k < count; k += get_global_size(0))
        most = isnan(x[k]) ? INFINITY : fmax(most, fabs(x[k]));
    shares[get_local_id(0)] = most;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) > 0)
        return;
    for (int k = 1; k < GROUP; k++)
        most = fmax(most, shares[k]);
    partial[get_group_id(0)] = most;
}

KERNEL update_direction(int length, global const double *scalar, int rz, int previous,
                        global const Real *z, global Real *p)
{
    size_t k = get_global_id(0);
    if (k < length)
        p[k] = z[k] + scalar[rz] / scalar[previous] * p[k];
}

KERNEL pack(int length, int block, global const int *node, global const Real *x,
            global Real *packed)
{
    size_t k = get_global_id(0);
    if (k < length)
        packed[k] = x[(long)node[k / block] * block + k % block];
}

/* The nodes from entry `first` up to `end` are distinct. */
KERNEL add_packed(int first, int end, int block, global const int *node, global const Real *packed,
                  global Real *x)
{
    size_t k = first + get_global_id(0);
    if (k < end)
        x[(long)node[k / block] * block + k % block] += packed[k];
}

KERNEL leapfrog(int length, double before, double after, double damping, double weight,
                global const Real *inverse_mass, global const Real *f, global const Real *inner,
                global Real *u, global Real *v, global Real *work)
{
    size_t k = get_global_id(0);
    if (k >= length)
        return;
    double load = weight * f[k], old = v[k];
    double next =
        ((1 - damping * after) * old + (before + after) * inverse_mass[k] * (load + inner[k])) /
        (1 + damping * before);
    work[k] += load * (before * old + after * next);
    u[k] += 2 * after * next;
    v[k] = next;
}
