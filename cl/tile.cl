/* Gram products and block updates, between sides of one lane or of eight. */
#if IS_WIDE

typedef struct {
    double at[PANEL_WIDTH][PANEL_WIDTH];
} Tile;

/* A plain vector is the first column of a panel. */
double8 load_lanes(global const double *x, int lanes, long k)
{
    return lanes > 1 ? vload8(k, x) : (double8)(x[k], 0, 0, 0, 0, 0, 0, 0);
}

/* Each group leaves a tile for its range. Eight neighbouring work-items share an entry, and each
 * has a row of the tile: a whole one would not fit a work-item's registers. */
KERNEL gram(int length, int range, global const double *x, int x_lanes, global const double *y,
            int y_lanes, global double8 *partial)
{
    local double8 shares[GROUP];
    int item = get_local_id(0), row = item % PANEL_WIDTH;
    long first = get_group_id(0) * (long)range, end = min((long)length, first + range);
    double8 share = 0;
    for (long k = first + item / PANEL_WIDTH; k < end && row < x_lanes; k += GROUP / PANEL_WIDTH)
        share += x[k * x_lanes + row] * load_lanes(y, y_lanes, k);
    shares[item] = share;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item >= PANEL_WIDTH)
        return;
    for (int k = item + PANEL_WIDTH; k < GROUP; k += PANEL_WIDTH)
        share += shares[k];
    partial[get_group_id(0) * PANEL_WIDTH + row] = share;
}

/* The tile comes as an argument, so that no transfer need be waited for. */
KERNEL block_update(int length, global const double *x, int x_lanes, Tile c, double b,
                    global double *y, int y_lanes)
{
    long k = get_global_id(0);
    if (k >= length)
        return;
    double8 sum = b != 0 ? b * load_lanes(y, y_lanes, k) : (double8)0;
    UNROLLED_FOR (int p = 0; p < PANEL_WIDTH; p++)
        if (p < x_lanes)
            sum += x[k * x_lanes + p] * vload8(0, c.at[p]);
    if (y_lanes > 1)
        vstore8(sum, k, y);
    else
        y[k] = sum.s0;
}

#endif
