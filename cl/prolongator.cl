/* The values of the near null space, of T and of P, all in blocks of HEIGHT by WIDTH. */
#if !IS_WIDE

/* As src/matrix/modes.c has them: the `given` vectors unless those are NULL, or else the rigid-body
 * modes about `centre`, which are constants if `dim` is 0. `first_component` may be NULL. */
KERNEL make_modes(long dofs, Ints constrained, global const double *restrict given, int dim,
                  global const double *restrict point, double4 centre, Ints first_component,
                  global double *restrict modes)
{
    ITEM(dof, dofs);
    long i = dof / HEIGHT;
    int p = dof % HEIGHT, c = p + (first_component ? first_component[i] : 0);
    global double *row = modes + dof * WIDTH;
    bool is_free = !(constrained[i] >> p & 1);
    for (int m = 0; m < WIDTH; m++)
        row[m] = !is_free ? 0 : given ? given[m * dofs + dof] : m == c;
    if (!is_free || given || c >= dim || dim < 2)
        return;
    double x[] = {point[i * dim] - centre.x, point[i * dim + 1] - centre.y,
                  dim == 3 ? point[i * dim + 2] - centre.z : 0};
    if (dim == 2) {
        row[2] = c == 0 ? -x[1] : x[0];
    } else {
        row[3 + (c + 1) % 3] = x[(c + 2) % 3];
        row[3 + (c + 2) % 3] = -x[(c + 1) % 3];
    }
}

/* Each row times its scale, or over it. y may be x. */
KERNEL scale_rows(long entries, global const double *restrict scale, int divides,
                  global const double *x, global double *y)
{
    ITEM(e, entries);
    y[e] = divides ? x[e] / scale[e / WIDTH] : x[e] * scale[e / WIDTH];
}

#define FOR_ROWS(row)                                                                              \
    for (int m = begin; m < end; m++)                                                              \
        for (global double *row = t + (long)members[m] * AREA, *stop = row + AREA; row < stop;     \
             row += WIDTH)

double column_dot(int begin, int end, Ints members, global double *t, int j, int k)
{
    double sum = 0;
    FOR_ROWS (row)
        sum += row[j] * row[k];
    return sum;
}

/* Gram-Schmidt on the blocks of each aggregate's members, repeated where cancellation calls for it.
 * Q replaces them, and R is the aggregate's block of the coarse modes. */
KERNEL factor_aggregates(long aggregates, Ints start, Ints members, double cancelled,
                         double dependent, global double *t, global double *restrict coarse)
{
    ITEM(aggregate, aggregates);
    int begin = start[aggregate], end = start[aggregate + 1];
    global double *r = coarse + aggregate * WIDTH * WIDTH;
    for (int e = 0; e < WIDTH * WIDTH; e++)
        r[e] = 0;
    for (int j = 0; j < WIDTH; j++) {
        double whole = column_dot(begin, end, members, t, j, j), left = whole;
        for (int pass = 0; pass < 2 && j > 0; pass++) {
            for (int k = 0; k < j; k++) {
                double overlap = column_dot(begin, end, members, t, k, j);
                r[k * WIDTH + j] += overlap;
                FOR_ROWS (row)
                    row[j] -= overlap * row[k];
            }
            left = column_dot(begin, end, members, t, j, j);
            if (left > cancelled * cancelled * whole)
                break;
        }
        double length = r[j * WIDTH + j] = left > dependent * dependent * whole ? sqrt(left) : 0;
        double factor = length > 0 ? 1 / length : 0;
        FOR_ROWS (row)
            row[j] *= factor;
    }
}

/* P = T − ω D⁻¹ A T, where node j has one block of T, in `column_of[j]`. A work-item makes one
 * column of a block. `inverse` has the pattern of the lines, if there are any. */
KERNEL smooth(long count, int nodes, Ints p_row, Ints p_column, Ints start, Ints neighbour,
              Ints block, global const double *restrict a, LINES,
              global const double *restrict inverse, Ints is_hub, Ints column_of,
              global const double *restrict t, double omega, global double *restrict p)
{
    ITEM(item, count);
    long at = item / WIDTH, i = p_row[at];
    int c = item % WIDTH, column = p_column[at];
    double sum[HEIGHT];
    UNROLLED_FOR (int r = 0; r < HEIGHT; r++)
        sum[r] = column_of[i] == column ? t[i * AREA + r * WIDTH + c] : 0;
    for (int m = 0; omega != 0 && !is_hub[i] && m < LINE_SIZE(i); m++) {
        int member = LINE_MEMBER(i, m);
        double force[HEIGHT];
        UNROLLED_FOR (int r = 0; r < HEIGHT; r++)
            force[r] = 0;
        for (int e = start[member]; e < start[member + 1]; e++) {
            long j = neighbour[e];
            if (column_of[j] != column)
                continue;
            global const double *coupling = a + (long)block[e] * HEIGHT * HEIGHT;
            int down = j > member && j < nodes ? 1 : HEIGHT, across = HEIGHT + 1 - down;
            UNROLLED_FOR (int q = 0; q < HEIGHT; q++)
                UNROLLED_FOR (int r = 0; r < HEIGHT; r++)
                    force[r] += coupling[r * down + q * across] * t[j * AREA + q * WIDTH + c];
        }
        global const double *d = inverse + (line_start ? line_start[i] + m : i) * HEIGHT * HEIGHT;
        UNROLLED_FOR (int r = 0; r < HEIGHT; r++)
            UNROLLED_FOR (int q = 0; q < HEIGHT; q++)
                sum[r] -= omega * d[r * HEIGHT + q] * force[q];
    }
    UNROLLED_FOR (int r = 0; r < HEIGHT; r++)
        p[at * AREA + r * WIDTH + c] = sum[r];
}

#endif
