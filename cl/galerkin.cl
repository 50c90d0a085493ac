/* The Galerkin product as src/backend/setup.h has it: Pᵀ H P plus its own transpose. The blocks of
 * P are HEIGHT by WIDTH.
 *
 * Each block of a product is a sum over the common entries of two ascending lists. A work-item
 * makes one row of it, so it needs few registers, and every sum has a fixed order. */
#if !IS_WIDE

#define COARSE_AREA (WIDTH * WIDTH)

/* The rows of Pᵀ over `unit`, with transposed blocks. */
#define RESTRICTION(r) Ints r##_start, Ints r##_node, global const Real *restrict r

/* What is left of a list. */
typedef struct Cursor {
    global const int *list;
    int at, end;
} Cursor;

/* Goes on to the first entry that is no less than `value`, in strides that double. */
INLINE void gallop(Cursor *c, int value)
{
    int stride = 1;
    for (; stride < c->end - c->at && c->list[c->at + stride] < value; stride *= 2)
        c->at += stride;
    c->at = lower_bound(c->list, c->at + 1, c->at + min(stride, c->end - c->at), value);
}

/* Goes on to the next entry that both have. So the shorter list sets the cost, and the row of a hub
 * is no burden. */
INLINE bool meet(Cursor *a, Cursor *b)
{
    while (a->at < a->end && b->at < b->end) {
        int x = a->list[a->at], y = b->list[b->at];
        if (x == y)
            return true;
        if (x < y)
            gallop(a, y);
        else
            gallop(b, x);
    }
    return false;
}

/* A chunk of the blocks of H P, which are listed by columns, from `first` on; times `unit`. */
KERNEL multiply_hp(long count, int first, Ints hp_row, Ints hp_column, Ints lower, Ints remote,
                   Ints column, global const double *restrict a, RESTRICTION(pt),
                   RESTRICTION(ghost), double unit, global double *restrict chunk)
{
    enum { LOWER, DIAGONAL, REMOTE };
    ITEM(item, count);
    int i = hp_row[first + item / HEIGHT], j = hp_column[first + item / HEIGHT], r = item % HEIGHT;
    double sum[WIDTH];
    UNROLLED_FOR (int c = 0; c < WIDTH; c++)
        sum[c] = 0;
    for (int part = LOWER; part <= REMOTE; part++) {
        bool is_remote = part == REMOTE;
        global const int *start = is_remote ? remote + i : lower + i;
        Cursor run = {column, part == DIAGONAL ? i : start[0], part == DIAGONAL ? i + 1 : start[1]};
        start = is_remote ? ghost_start + j : pt_start + j;
        Cursor p = {is_remote ? ghost_node : pt_node, start[0], start[1]};
        for (; meet(&run, &p); run.at++, p.at++) {
            global const double *h = a + ((long)run.at * HEIGHT + r) * HEIGHT;
            global const Real *block = (is_remote ? ghost : pt) + (long)p.at * AREA;
            UNROLLED_FOR (int q = 0; q < HEIGHT; q++) {
                double entry = (part == LOWER ? unit : unit / 2) * h[q];
                UNROLLED_FOR (int c = 0; c < WIDTH; c++)
                    sum[c] += entry * block[c * HEIGHT + q];
            }
        }
    }
    UNROLLED_FOR (int c = 0; c < WIDTH; c++)
        chunk[item * WIDTH + c] = unit * sum[c];
}

/* Adds Pᵀ times the chunk, which ends at `end`, to the coarse triangle: its blocks on and below the
 * diagonal, or else the transposes of those on and above it. Those are the edges of the coarse
 * graph, from a column j to a row i. */
KERNEL restrict_hp(long count, int transposes, Ints edge_from, Ints edge_to, Ints block, int first,
                   int end, Ints hp_start, Ints hp_row, global const double *restrict chunk,
                   RESTRICTION(pt), global double *restrict coarse)
{
    ITEM(item, count);
    int edge = item / WIDTH, r = item % WIDTH, j = edge_from[edge];
    Cursor hp = {hp_row, max(hp_start[j], first), min(hp_start[j + 1], end)};
    if (hp.at >= hp.end || (transposes ? edge_to[edge] > j : edge_to[edge] < j))
        return;
    double sum[WIDTH];
    UNROLLED_FOR (int c = 0; c < WIDTH; c++)
        sum[c] = 0;
    for (Cursor p = {pt_node, pt_start[edge_to[edge]], pt_start[edge_to[edge] + 1]}; meet(&p, &hp);
         p.at++, hp.at++)
        UNROLLED_FOR (int q = 0; q < HEIGHT; q++) {
            double entry = pt[(long)p.at * AREA + r * HEIGHT + q];
            UNROLLED_FOR (int c = 0; c < WIDTH; c++)
                sum[c] += entry * chunk[(long)(hp.at - first) * AREA + q * WIDTH + c];
        }
    global double *out = coarse + (long)block[edge] * COARSE_AREA;
    UNROLLED_FOR (int c = 0; c < WIDTH; c++)
        out[transposes ? c * WIDTH + r : r * WIDTH + c] += sum[c];
}

/* The diagonal of Pᵀ diag(reference) P. */
KERNEL restrict_reference(long dofs, RESTRICTION(pt), double unit,
                          global const double *restrict reference, global double *restrict coarse)
{
    ITEM(dof, dofs);
    double sum = 0;
    for (long at = pt_start[dof / WIDTH]; at < pt_start[dof / WIDTH + 1]; at++)
        UNROLLED_FOR (int q = 0; q < HEIGHT; q++) {
            double entry = pt[at * AREA + dof % WIDTH * HEIGHT + q];
            sum += reference[(long)pt_node[at] * HEIGHT + q] * unit * unit * entry * entry;
        }
    coarse[dof] = sum;
}

/* The blocks from one rank, which begin at `first` and all differ. An arrival is (row, column), or
 * (-1, -1). */
KERNEL add_arrivals(long count, int first, global const int2 *restrict arrival, int nodes,
                    Ints lower, Ints remote, Ints column, global const double *restrict arrived,
                    global double *restrict coarse)
{
    ITEM(item, count);
    long e = (long)first * COARSE_AREA + item;
    int i = arrival[e / COARSE_AREA].x, j = arrival[e / COARSE_AREA].y;
    if (i < 0)
        return;
    global const int *run = (j < nodes ? lower : remote) + i;
    long at = i == j ? i : lower_bound(column, run[0], run[1], j);
    coarse[at * COARSE_AREA + e % COARSE_AREA] += arrived[e];
}

#endif
