/* Filling matrices in slices, and their products with plain vectors or panels. */

/* Which stored blocks stand for their transposes. */
enum { MIRROR_NONE, MIRROR_UPPER, MIRROR_ALL };

/* Copies in those blocks of each lane's edges that are among the `count` from `first` in `raw`. A
 * lane has (first edge, end of edges, row, its length); an edge is (column, block). Without
 * `values`, only the columns are laid out. */
KERNEL fill(int lanes, global const Slice *slices, global const int4 *lane_of,
            global const int2 *edges, int mirror, int first, int count, global const double *raw,
            double factor, global const double *row_scale, global const double *column_scale,
            global int *columns, global Real *values)
{
    size_t item = get_global_id(0);
    if (item >= lanes)
        return;
    Slice slice = slices[item / LANES];
    int4 lane = lane_of[item];
    int column = 0;
    for (int step = 0; step < slice.y; step++) {
        long at = lane.x + (long)step * slice.z;
        int block = -1;
        if (at < lane.y) {
            column = edges[at].x;
            block = edges[at].y;
        }
        if (first == 0)
            columns[first_entry(slice, 1) + (long)step * LANES] = column;
        if (!values)
            continue;
        global Real *out = values + first_entry(slice, AREA) + (long)step * AREA * LANES;
        if (first == 0 && block < 0)
            for (int e = 0; e < AREA; e++)
                out[e * LANES] = 0;
        if (block < first || block - first >= count)
            continue;
        bool mirrored = mirror == MIRROR_ALL || (mirror == MIRROR_UPPER && column > lane.z);
        global const double *in = raw + (long)(block - first) * AREA;
        for (int p = 0; p < HEIGHT; p++)
            for (int q = 0; q < WIDTH; q++) {
                double value = factor * in[mirrored ? q * HEIGHT + p : p * WIDTH + q];
                if (row_scale)
                    value = value * row_scale[(long)lane.z * HEIGHT + p] *
                            column_scale[(long)column * WIDTH + q];
                out[(p * WIDTH + q) * LANES] = (Real)value;
            }
    }
}

/* New values from a packed triangle, scaled on both sides unless `scale` is NULL. */
KERNEL refill(WALK, global const int *restrict packed_columns, global const double *restrict packed,
              global const double *restrict scale)
{
    size_t item = get_global_id(0);
    if (item >= lanes)
        return;
    Slice slice = slices[item / LANES];
    int row = rows[item], length = lengths[item];
    for (int step = 0, k = team_member(slice); step < slice.y; step++, k += slice.z) {
        global Real *out = values + first_entry(slice, AREA) + (long)step * AREA * LANES;
        if (k >= length) {
            for (int e = 0; e < AREA; e++)
                out[e * LANES] = 0;
            continue;
        }
        int column = columns[first_entry(slice, 1) + (long)step * LANES];
        long at = place_of(packing, start, packed_columns, row, length, k, column);
        bool mirrored = is_mirrored(packing, row, column);
        for (int p = 0; p < HEIGHT; p++)
            for (int q = 0; q < WIDTH; q++) {
                double value = packed[at * AREA + (mirrored ? q * HEIGHT + p : p * WIDTH + q)];
                if (scale)
                    value = value * scale[(long)row * HEIGHT + p] * scale[(long)column * WIDTH + q];
                out[(p * WIDTH + q) * LANES] = (Real)value;
            }
    }
}

/* The way back: the packed columns and, unless `packed` is NULL, the packed values. */
KERNEL pack_rows(WALK, global int *restrict packed_columns, global Real *restrict packed)
{
    size_t item = get_global_id(0);
    if (item >= lanes)
        return;
    Slice slice = slices[item / LANES];
    int row = rows[item], length = lengths[item];
    for (int step = 0, k = team_member(slice); k < length; step++, k += slice.z) {
        int column = columns[first_entry(slice, 1) + (long)step * LANES];
        if (is_mirrored(packing, row, column))
            return;
        long at = place_of(packing, start, 0, row, length, k, column);
        packed_columns[at] = column;
        for (int e = 0; packed && e < AREA; e++)
            packed[at * AREA + e] =
                values[first_entry(slice, AREA) + ((long)step * AREA + e) * LANES];
    }
}

/* A step loads all that it needs before it computes, so that the loads are in flight together. */
INLINE void sum_steps(int steps, global const int *columns, global const Real *values,
                      global const Reals *x, bool has_factor, global const Real *x_factor,
                      Reals *sum)
{
    for (int step = 0; step < steps; step++, columns += LANES, values += AREA * LANES) {
        long node = (long)*columns * WIDTH;
        Real block[AREA];
        Reals entry[WIDTH];
        UNROLLED_FOR (int e = 0; e < AREA; e++)
            block[e] = values[e * LANES];
        UNROLLED_FOR (int q = 0; q < WIDTH; q++)
            entry[q] = has_factor ? x[node + q] * x_factor[node + q] : x[node + q];
        UNROLLED_FOR (int q = 0; q < WIDTH; q++)
            UNROLLED_FOR (int p = 0; p < HEIGHT; p++)
                sum[p] += block[p * WIDTH + q] * entry[q];
    }
}

/* The test stays outside the loop, where a branch would make each load wait for the one before. */
INLINE void sum_lane(Slice slice, global const int *columns, global const Real *values,
                     global const Reals *x, global const Real *x_factor, Reals *sum)
{
    columns += first_entry(slice, 1);
    values += first_entry(slice, AREA);
    UNROLLED_FOR (int p = 0; p < HEIGHT; p++)
        sum[p] = 0;
    if (x_factor)
        sum_steps(slice.y, columns, values, x, true, x_factor, sum);
    else
        sum_steps(slice.y, columns, values, x, false, x_factor, sum);
}

/* Row i of y = base + step M t. M has the lower triangles of its blocks, an entry of all `nodes` at
 * a time. Without it y = base + t; and base may be NULL too. */
void store_row(long i, const Reals *t, global const Real *m, int nodes, double step,
               global const Reals *base, global Reals *y)
{
    UNROLLED_FOR (int p = 0; p < HEIGHT; p++) {
        Reals value = t[p];
        if (m) {
            value = 0;
            UNROLLED_FOR (int q = 0; q < HEIGHT; q++)
                value += m[(max(p, q) * (max(p, q) + 1) / 2 + min(p, q)) * (long)nodes + i] * t[q];
            value *= (Real)step;
        }
        y[i * HEIGHT + p] = base ? base[i * HEIGHT + p] + value : value;
    }
}

void finish_row(long i, Reals *sum, global const Real *y_factor, double a, global const Reals *b,
                global const Real *m, int nodes, double step, global const Reals *base,
                global Reals *y)
{
    UNROLLED_FOR (int p = 0; p < HEIGHT; p++) {
        if (y_factor)
            sum[p] *= y_factor[i * HEIGHT + p];
        sum[p] = (Real)a * sum[p] + (b ? b[i * HEIGHT + p] : (Reals)0);
    }
    store_row(i, sum, m, nodes, step, base, y);
}

/* y = base + step M (b + a A x), where b, M and base may be NULL. Any factors multiply the columns
 * and the rows of A. Each row has one lane. */
KERNEL product(int lanes, global const Slice *restrict slices, global const int *restrict rows,
               global const int *restrict columns, global const Real *restrict values,
               global const Real *restrict x_factor, global const Real *restrict y_factor,
               global const Reals *restrict x, double a, global const Reals *b,
               global const Real *restrict m, int nodes, double step, global const Reals *base,
               global Reals *y)
{
    size_t item = get_global_id(0);
    if (item >= lanes || rows[item] < 0)
        return;
    Reals sum[HEIGHT];
    sum_lane(slices[item / LANES], columns, values, x, x_factor, sum);
    finish_row(rows[item], sum, y_factor, a, b, m, nodes, step, base, y);
}

/* Likewise, where a team of neighbouring lanes may share a row. Unless `partial` is NULL, A is
 * square and each group also leaves its share of x·A x there, from `first_partial` on. */
KERNEL product_by_teams(int lanes, global const Slice *restrict slices,
                        global const int *restrict rows, global const int *restrict columns,
                        global const Real *restrict values, global const Real *restrict x_factor,
                        global const Real *restrict y_factor, global const Reals *restrict x,
                        double a, global const Reals *b, global const Real *restrict m, int nodes,
                        double step, global const Reals *base, global Reals *y,
                        global Doubles *restrict partial, int first_partial)
{
    local Reals shares[HEIGHT][GROUP];
    local Doubles energies[GROUP];
    size_t item = get_global_id(0), own = get_local_id(0);
    int row = item < lanes ? rows[item] : -1;
    if (row >= 0) {
        Reals sum[HEIGHT];
        sum_lane(slices[item / LANES], columns, values, x, x_factor, sum);
        UNROLLED_FOR (int p = 0; p < HEIGHT; p++)
            shares[p][own] = sum[p];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    Doubles energy = 0;
    int team = row >= 0 ? slices[item / LANES].z : 1;
    if (row >= 0 && (own & (team - 1)) == 0) {
        Reals sum[HEIGHT];
        UNROLLED_FOR (int p = 0; p < HEIGHT; p++)
            sum[p] = shares[p][own];
        for (int mate = 1; mate < team; mate++)
            UNROLLED_FOR (int p = 0; p < HEIGHT; p++)
                sum[p] += shares[p][own + mate];
        if (partial)
            UNROLLED_FOR (int p = 0; p < HEIGHT; p++)
                energy += TO_DOUBLES(x[(long)row * HEIGHT + p]) * TO_DOUBLES(sum[p]);
        finish_row(row, sum, y_factor, a, b, m, nodes, step, base, y);
    }
    if (partial)
        leave_partial_sum(energy, energies, partial + first_partial);
}

/* y = a M x. */
KERNEL scale(int nodes, global const Real *restrict m, double a, global const Reals *x,
             global Reals *y)
{
    size_t i = get_global_id(0);
    if (i >= nodes)
        return;
    Reals node[HEIGHT];
    UNROLLED_FOR (int p = 0; p < HEIGHT; p++)
        node[p] = x[i * HEIGHT + p];
    store_row(i, node, m, nodes, a, 0, y);
}
