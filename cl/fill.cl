/* Blocks on their way from packed rows into slices, and back. */
#if !IS_WIDE

/* Which stored blocks stand for their transposes. */
enum { MIRROR_NONE, MIRROR_UPPER, MIRROR_ALL };

/* Copies in those blocks of each lane that are among the `count` from `first` in `raw`. Entry k of
 * the pattern is block source[k], or block k if that is NULL. */
KERNEL fill(long lanes, global const Slice *restrict slices, Ints rows, int low, int high,
            Ints start, Ints column, Ints source, int mirror, int first, int count,
            global const double *restrict raw, double factor, global const double *row_scale,
            global const double *column_scale, global Real *restrict values)
{
    ITEM(item, lanes);
    Slice slice = slices[item / LANES];
    int row = rows[item], height = mirror == MIRROR_ALL ? WIDTH : HEIGHT, width = AREA / height;
    int2 entries = entries_between(start, column, row, low, high);
    long at = entries.x + team_member(slice);
    for (int step = 0; step < slice.y; step++, at += slice.z) {
        global Real *out = values + first_entry(slice, AREA) + (long)step * AREA * LANES;
        int block = at >= entries.y ? -1 : source ? source[at] : at;
        if (first == 0 && block < 0)
            for (int e = 0; e < AREA; e++)
                out[e * LANES] = 0;
        if (block < first || block - first >= count)
            continue;
        bool mirrored = mirror == MIRROR_ALL || (mirror == MIRROR_UPPER && column[at] > row);
        global const double *in = raw + (long)(block - first) * AREA;
        for (int p = 0; p < height; p++)
            for (int q = 0; q < width; q++) {
                double value = factor * in[mirrored ? q * height + p : p * width + q];
                if (row_scale)
                    value = value * row_scale[(long)row * height + p] *
                            column_scale[(long)column[at] * width + q];
                out[(p * width + q) * LANES] = (Real)value;
            }
    }
}

/* For slices that have whole rows, which begin at `start`. */
KERNEL pack_rows(long lanes, global const Slice *restrict slices, Ints rows, Ints columns,
                 global const Real *restrict values, Ints start, NewInts packed_columns,
                 global Real *restrict packed)
{
    ITEM(item, lanes);
    Slice slice = slices[item / LANES];
    int2 entries = entries_between(start, 0, rows[item], 0, INT_MAX);
    for (long step = 0, at = entries.x + team_member(slice); at < entries.y;
         step++, at += slice.z) {
        packed_columns[at] = columns[first_entry(slice, 1) + step * LANES];
        for (int e = 0; e < AREA; e++)
            packed[at * AREA + e] = values[first_entry(slice, AREA) + (step * AREA + e) * LANES];
    }
}

#endif
