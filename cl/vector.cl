/* Plain vectors or panels, entry by entry. backend.h has the contracts. */

KERNEL axpby(int length, double a, global const Reals *x, double b, global Reals *y)
{
    size_t k = get_global_id(0);
    if (k < length)
        y[k] = (a != 0 ? (Real)a * x[k] : (Reals)0) + (b != 0 ? (Real)b * y[k] : (Reals)0);
}

KERNEL randomize(long length, long first, global Reals *x)
{
    ITEM(k, length);
    x[k] = (Real)(0x1p-63 * (long)scramble(first + k));
}

KERNEL narrow(int length, double a, global const Real *s, global const Doubles *x, global Reals *y)
{
    size_t k = get_global_id(0);
    if (k < length)
        y[k] = TO_REALS(a * s[k] * x[k]);
}

KERNEL widen(int length, double a, global const Real *s, global const Reals *x, global Doubles *y)
{
    size_t k = get_global_id(0);
    if (k < length)
        y[k] = a * s[k] * TO_DOUBLES(x[k]);
}

/* `count` neighbouring lanes of each entry. */
KERNEL copy_columns(int length, int count, global const Real *x, int x_lanes, int from,
                    global Real *y, int y_lanes, int to)
{
    long k = get_global_id(0), entry = k / count, lane = k % count;
    if (entry < length)
        y[entry * y_lanes + to + lane] = x[entry * x_lanes + from + lane];
}

Doubles value_of(global const Doubles *scalars, int slot)
{
    return slot < 0 ? (Doubles)1 : scalars[slot];
}

/* `frozen` has a bit for each lane. */
KERNEL axpby_ratios(int length, global const Doubles *scalars, int frozen, double a_times,
                    int a_above, int a_below, global const Doubles *x, double b_times, int b_above,
                    int b_below, global Doubles *y)
{
    size_t k = get_global_id(0);
    Truths moves = (frozen & LANE_BITS) == 0;
    Doubles a = a_times * value_of(scalars, a_above) / value_of(scalars, a_below);
    Doubles b = b_times * value_of(scalars, b_above) / value_of(scalars, b_below);
    if (k < length)
        y[k] = moves ? b * y[k] + a * x[k] : y[k];
}

/* In a reduction each group takes one range of the vector, and leaves one partial sum. */
#define FOR_RANGE(k, length, range)                                                                \
    for (long k = get_group_id(0) * (long)(range) + get_local_id(0),                               \
              end = min((long)(length), (long)(get_group_id(0) + 1) * (range));                    \
         k < end; k += GROUP)

KERNEL inner_product(int length, int range, global const Reals *x, global const Reals *y,
                     global Doubles *partial)
{
    local Doubles shares[GROUP];
    Doubles share = 0;
    FOR_RANGE (k, length, range)
        share += TO_DOUBLES(x[k]) * TO_DOUBLES(y[k]);
    leave_partial_sum(share, shares, partial);
}

KERNEL advance(int length, int range, global const Doubles *scalars, int frozen, double times,
               int above, int below, global const Doubles *p, global const Doubles *q,
               global Doubles *u, global Doubles *r, global Doubles *partial)
{
    local Doubles shares[GROUP];
    Truths moves = ((frozen & LANE_BITS) == 0) & (value_of(scalars, below) > 0);
    Doubles alpha = times * value_of(scalars, above) / value_of(scalars, below), share = 0;
    FOR_RANGE (k, length, range) {
        u[k] = moves ? u[k] + alpha * p[k] : u[k];
        Doubles left = r[k] = moves ? r[k] - alpha * q[k] : r[k];
        share += left * left;
    }
    leave_partial_sum(share, shares, partial);
}

/* Each group makes one sum of `count` shares, which alternate with those of the other groups. */
KERNEL finish_sum(int count, global const Doubles *partial, global Doubles *sums, int first)
{
    local Doubles shares[GROUP];
    Doubles share = 0;
    for (int k = get_local_id(0); k < count; k += GROUP)
        share += partial[k * get_num_groups(0) + get_group_id(0)];
    leave_partial_sum(share, shares, sums + first);
}

/* Each group leaves the largest size among its entries, to which a NaN is infinite. */
KERNEL largest(int count, global const Doubles *x, global Doubles *partial)
{
    local Doubles shares[GROUP];
    Doubles most = 0;
    for (size_t k = get_global_id(0); k < count; k += get_global_size(0))
        most = isnan(x[k]) ? (Doubles)INFINITY : fmax(most, fabs(x[k]));
    shares[get_local_id(0)] = most;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) > 0)
        return;
    for (int k = 1; k < GROUP; k++)
        most = fmax(most, shares[k]);
    partial[get_group_id(0)] = most;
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
