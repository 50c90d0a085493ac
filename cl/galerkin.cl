/* The smoothing of P, and the Galerkin product as src/backend/setup.h has it: Pᵀ H P plus its own
 * transpose. The blocks of P are HEIGHT by WIDTH. */

#define COARSE_AREA (WIDTH * WIDTH)

/* Blocks of H P that a group holds at once, in 18 KiB at most. */
#define TILE (GROUP * AREA <= 2304 ? GROUP : 2304 / AREA)

/* sum += a t, or aᵀ t. */
void add_force(bool mirrored, global const double *restrict a, global const double *restrict t,
               double *sum)
{
    UNROLLED_FOR (int q = 0; q < HEIGHT; q++)
        UNROLLED_FOR (int r = 0; r < HEIGHT; r++) {
            double entry = a[mirrored ? q * HEIGHT + r : r * HEIGHT + q];
            UNROLLED_FOR (int c = 0; c < WIDTH; c++)
                sum[r * WIDTH + c] += entry * t[q * WIDTH + c];
        }
}

/* P = T − ω D⁻¹ A T, where node j has one block of T, in `column_of[j]`. The lanes of a team take
 * turns at the blocks of their row of P. The walk of the triangle comes first and starts them from
 * T; that of the remote blocks adds to them. */
KERNEL smooth(WALK, global const int *restrict a_columns, global const double *restrict a,
              global const double *restrict inverse, global const int *restrict is_hub,
              global const int *restrict column_of, global const double *restrict t, double omega,
              global const int *restrict p_start, global const int *restrict p_columns,
              global double *restrict p)
{
    size_t item = get_global_id(0);
    if (item >= lanes || rows[item] < 0)
        return;
    Slice slice = slices[item / LANES];
    long row = rows[item];
    int length = is_hub[row] ? 0 : lengths[item];
    for (long at = p_start[row] + team_member(slice); at < p_start[row + 1]; at += slice.z) {
        int column = p_columns[at];
        double force[AREA];
        UNROLLED_FOR (int e = 0; e < AREA; e++)
            force[e] = 0;
        for (int k = 0; k < length; k++) {
            int j = team_column(slice, columns, k);
            if (column_of[j] != column)
                continue;
            long block = place_of(packing, start, a_columns, row, length, k, j);
            add_force(is_mirrored(packing, row, j), a + block * HEIGHT * HEIGHT, t + (long)j * AREA,
                      force);
        }
        UNROLLED_FOR (int r = 0; r < HEIGHT; r++)
            UNROLLED_FOR (int c = 0; c < WIDTH; c++) {
                int e = r * WIDTH + c;
                double value = packing != PACKED_TRIANGLE ? p[at * AREA + e]
                               : column_of[row] == column ? t[row * AREA + e]
                                                          : 0;
                UNROLLED_FOR (int q = 0; q < HEIGHT; q++)
                    value -=
                        omega * inverse[(row * HEIGHT + r) * HEIGHT + q] * force[q * WIDTH + c];
                p[at * AREA + e] = value;
            }
    }
}

/* The block of a row of P that has the column, or -1. */
int find_block(global const int *restrict start, global const int *restrict columns, int row,
               int column)
{
    for (int at = start[row], end = start[row + 1]; at < end; at++)
        if (columns[at] == column)
            return at;
    return -1;
}

/* sum += weight a p. */
void add_product(double weight, global const double *restrict a, global const Real *restrict p,
                 double *sum)
{
    UNROLLED_FOR (int q = 0; q < HEIGHT; q++)
        UNROLLED_FOR (int r = 0; r < HEIGHT; r++) {
            double entry = weight * a[r * HEIGHT + q];
            UNROLLED_FOR (int c = 0; c < WIDTH; c++)
                sum[r * WIDTH + c] += entry * p[q * WIDTH + c];
        }
}

/* A group makes one column of Pᵀ H P, and needs no other group's sums. Its work-items first take a
 * block each of that column of H P, a tile at a time, and then a block each of the result.
 *
 * P is `unit` times p. `hp_rows` lists the rows of each column of H P. An edge of the coarse matrix
 * is (node, block); what lies above the diagonal goes, transposed, to the same block of `above`.
 * The coarse reference is the diagonal of Pᵀ diag(reference) P. */
KERNEL galerkin(global const int *restrict lower, global const int *restrict remote,
                global const int *restrict a_columns, global const double *restrict a,
                global const double *restrict reference, global const int *restrict p_start,
                global const int *restrict p_columns, global const Real *restrict p, double unit,
                global const int *restrict hp_start, global const int *restrict hp_rows,
                global const int *restrict edge_start, global const int2 *restrict edges,
                global double *restrict below, global double *restrict above,
                global double *restrict coarse_reference)
{
    local double hp[AREA][TILE];
    int node = get_group_id(0), own = get_local_id(0);
    int begin = hp_start[node], end = hp_start[node + 1];
    for (int first = begin; first == begin || first < end; first += TILE) {
        int count = min(TILE, end - first);
        if (own < count) {
            int i = hp_rows[first + own];
            int belows = lower[i + 1] - lower[i], remotes = remote ? remote[i + 1] - remote[i] : 0;
            double sum[AREA];
            UNROLLED_FOR (int e = 0; e < AREA; e++)
                sum[e] = 0;
            for (int k = 0; k <= belows + remotes; k++) {
                int at = k < belows ? lower[i] + k : k == belows ? i : remote[i] + k - belows - 1;
                int found = find_block(p_start, p_columns, k == belows ? i : a_columns[at], node);
                if (found >= 0)
                    add_product(k < belows ? unit : unit / 2, a + (long)at * HEIGHT * HEIGHT,
                                p + (long)found * AREA, sum);
            }
            UNROLLED_FOR (int e = 0; e < AREA; e++)
                hp[e][own] = unit * sum[e];
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        for (int edge = edge_start[node] + own; edge < edge_start[node + 1]; edge += GROUP) {
            int row = edges[edge].x;
            double sum[COARSE_AREA], squares[WIDTH];
            UNROLLED_FOR (int e = 0; e < COARSE_AREA; e++)
                sum[e] = 0;
            UNROLLED_FOR (int r = 0; r < WIDTH; r++)
                squares[r] = 0;
            for (int t = 0; t < count; t++) {
                long i = hp_rows[first + t], found = find_block(p_start, p_columns, i, row);
                if (found < 0)
                    continue;
                UNROLLED_FOR (int q = 0; q < HEIGHT; q++) {
                    double weight = row == node ? reference[i * HEIGHT + q] * unit * unit : 0;
                    UNROLLED_FOR (int r = 0; r < WIDTH; r++) {
                        double entry = p[found * AREA + q * WIDTH + r];
                        squares[r] += weight * entry * entry;
                        UNROLLED_FOR (int c = 0; c < WIDTH; c++)
                            sum[r * WIDTH + c] += entry * hp[q * WIDTH + c][t];
                    }
                }
            }
            global double *out = (row < node ? above : below) + (long)edges[edge].y * COARSE_AREA;
            UNROLLED_FOR (int r = 0; r < WIDTH; r++)
                UNROLLED_FOR (int c = 0; c < WIDTH; c++) {
                    int e = row < node ? c * WIDTH + r : r * WIDTH + c;
                    double value = sum[r * WIDTH + c] + (row == node ? sum[c * WIDTH + r] : 0);
                    out[e] = first == begin ? value : out[e] + value;
                }
            out = coarse_reference + (long)node * WIDTH;
            if (row == node)
                UNROLLED_FOR (int r = 0; r < WIDTH; r++)
                    out[r] = first == begin ? squares[r] : out[r] + squares[r];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

/* Adds `above` to the blocks of the triangle, and clears the remote ones, which follow them. */
KERNEL fold(int first_lower, int first_remote, int blocks, global const double *restrict above,
            global double *restrict below)
{
    long e = (long)first_lower * COARSE_AREA + get_global_id(0);
    if (e < (long)blocks * COARSE_AREA)
        below[e] = e < (long)first_remote * COARSE_AREA ? below[e] + above[e] : 0;
}

/* The blocks from one rank, whose targets start at `first` and all differ. */
KERNEL add_arrivals(int first, int count, global const int *restrict targets,
                    global const double *restrict arrived, global double *restrict values)
{
    size_t e = get_global_id(0), k = e / COARSE_AREA;
    if (k < count && targets[first + k] >= 0)
        values[(long)targets[first + k] * COARSE_AREA + e % COARSE_AREA] += arrived[e];
}
