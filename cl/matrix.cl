/* Products of matrices in slices with plain vectors or panels. The blocks are HEIGHT by WIDTH, or
 * the other way round in the transpose of such a matrix, which has slices of its own. */

#define LONGER_SIDE (HEIGHT > WIDTH ? HEIGHT : WIDTH)

/* The bound is a constant even before the function is inlined, or its arrays would stay in memory.
 */
#define FOR_SIDE(p, length)                                                                        \
    UNROLLED_FOR (int p = 0; p < LONGER_SIDE; p++)                                                 \
        if (p < (length))

/* A step loads all that it needs before it computes, so that the loads are in flight together. */
INLINE void sum_steps(int height, int steps, Ints columns, global const Real *restrict values,
                      global const Reals *restrict x, bool has_factor,
                      global const Real *restrict x_factor, Reals *sum)
{
    int width = AREA / height;
    for (int step = 0; step < steps; step++, columns += LANES, values += AREA * LANES) {
        long node = (long)*columns * width;
        Real block[AREA];
        Reals entry[LONGER_SIDE];
        UNROLLED_FOR (int e = 0; e < AREA; e++)
            block[e] = values[e * LANES];
        FOR_SIDE (q, width)
            entry[q] = has_factor ? x[node + q] * x_factor[node + q] : x[node + q];
        FOR_SIDE (q, width)
            FOR_SIDE (p, height)
                sum[p] += block[p * width + q] * entry[q];
    }
}

/* The test stays outside the loop, where a branch would make each load wait for the one before. */
INLINE void sum_lane(int height, Slice slice, Ints columns, global const Real *restrict values,
                     global const Reals *restrict x, global const Real *restrict x_factor,
                     Reals *sum)
{
    columns += first_entry(slice, 1);
    values += first_entry(slice, AREA);
    FOR_SIDE (p, height)
        sum[p] = 0;
    if (x_factor)
        sum_steps(height, slice.y, columns, values, x, true, x_factor, sum);
    else
        sum_steps(height, slice.y, columns, values, x, false, x_factor, sum);
}

/* Row i of y = base + step M t. M has the lower triangles of its blocks, an entry of all `nodes` at
 * a time. Without it y = base + t; and base may be NULL too. */
INLINE void store_row(int height, long i, const Reals *t, global const Real *m, int nodes,
                      double step, global const Reals *base, global Reals *y)
{
    FOR_SIDE (p, height) {
        Reals value = t[p];
        if (HEIGHT == WIDTH && m) {
            value = 0;
            FOR_SIDE (q, height)
                value += m[(max(p, q) * (max(p, q) + 1) / 2 + min(p, q)) * (long)nodes + i] * t[q];
            value *= (Real)step;
        }
        y[i * height + p] = base ? base[i * height + p] + value : value;
    }
}

/* y = base + step M (b + a A x), where b, M and base may be NULL. Any factors multiply the columns
 * and the rows of A. */
#define PRODUCT                                                                                    \
    int lanes, global const Slice *restrict slices, Ints rows, Ints columns,                       \
        global const Real *restrict values, global const Real *restrict x_factor,                  \
        global const Real *restrict y_factor, global const Reals *restrict x, double a,            \
        global const Reals *b, global const Real *restrict m, int nodes, double step,              \
        global const Reals *base, global Reals *y
#define OPERANDS                                                                                   \
    lanes, slices, rows, columns, values, x_factor, y_factor, x, a, b, m, nodes, step, base, y

INLINE void finish_row(int height, long i, Reals *sum, PRODUCT)
{
    FOR_SIDE (p, height) {
        if (y_factor)
            sum[p] *= y_factor[i * height + p];
        sum[p] = (Real)a * sum[p] + (b ? b[i * height + p] : (Reals)0);
    }
    store_row(height, i, sum, m, nodes, step, base, y);
}

/* Each row has one lane. */
INLINE void multiply(int height, PRODUCT)
{
    size_t item = get_global_id(0);
    if (item >= lanes || rows[item] < 0)
        return;
    Reals sum[LONGER_SIDE];
    sum_lane(height, slices[item / LANES], columns, values, x, x_factor, sum);
    finish_row(height, rows[item], sum, OPERANDS);
}

/* A team of neighbouring lanes may share a row. If A is square and `has_energy`, returns the lane's
 * share of x·A x. */
INLINE Doubles multiply_by_teams(int height, local Reals (*shares)[GROUP], bool has_energy, PRODUCT)
{
    size_t item = get_global_id(0), own = get_local_id(0);
    int row = item < lanes ? rows[item] : -1;
    if (row >= 0) {
        Reals sum[LONGER_SIDE];
        sum_lane(height, slices[item / LANES], columns, values, x, x_factor, sum);
        FOR_SIDE (p, height)
            shares[p][own] = sum[p];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    Doubles energy = 0;
    int team = row >= 0 ? slices[item / LANES].z : 1;
    if (row >= 0 && (own & (team - 1)) == 0) {
        Reals sum[LONGER_SIDE];
        FOR_SIDE (p, height)
            sum[p] = shares[p][own];
        for (int mate = 1; mate < team; mate++)
            FOR_SIDE (p, height)
                sum[p] += shares[p][own + mate];
        if (has_energy)
            FOR_SIDE (p, height)
                energy += TO_DOUBLES(x[(long)row * height + p]) * TO_DOUBLES(sum[p]);
        finish_row(height, row, sum, OPERANDS);
    }
    return energy;
}

KERNEL product(PRODUCT)
{
    multiply(HEIGHT, OPERANDS);
}

/* Unless `partial` is NULL, each group leaves its share of x·A x there, from `first_partial` on. */
KERNEL product_by_teams(PRODUCT, global Doubles *restrict partial, int first_partial)
{
    local Reals shares[HEIGHT][GROUP];
    local Doubles energies[GROUP];
    Doubles energy = multiply_by_teams(HEIGHT, shares, partial != 0, OPERANDS);
    if (partial)
        leave_partial_sum(energy, energies, partial + first_partial);
}

#if HEIGHT != WIDTH

/* A transpose has the long rows of a restriction. */
KERNEL transposed_product(PRODUCT)
{
    local Reals shares[WIDTH][GROUP];
    multiply_by_teams(WIDTH, shares, false, OPERANDS);
}

#else

/* y = a M x. */
KERNEL scale(int nodes, global const Real *restrict m, double a, global const Reals *x,
             global Reals *y)
{
    ITEM(i, nodes);
    Reals node[HEIGHT];
    UNROLLED_FOR (int p = 0; p < HEIGHT; p++)
        node[p] = x[i * HEIGHT + p];
    store_row(HEIGHT, i, node, m, nodes, a, 0, y);
}

#endif
