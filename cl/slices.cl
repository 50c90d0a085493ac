/* Block matrices in slices of LANES work-items; src/backend/opencl/sell.h has the layout. */

#define LANES 32
#define AREA (HEIGHT * WIDTH)

/* A slice is (first step, steps, lanes in a team, place of its first row in the sorted order). */
typedef int4 Slice;

long first_entry(Slice slice, int area)
{
    return (long)slice.x * area * LANES + get_local_id(0) % LANES;
}

/* A lane's place in its team. */
int team_member(Slice slice)
{
    return get_local_id(0) & (slice.z - 1);
}

/* The first entry and the end of those of a pattern's row whose columns lie from `low` up to
 * `high`. A lane without a row has none. */
int2 entries_between(Ints start, Ints column, int row, int low, int high)
{
    if (row < 0)
        return 0;
    int begin = start[row], end = start[row + 1];
    return (int2)(low > 0 ? lower_bound(column, begin, end, low) : begin,
                  high < INT_MAX ? lower_bound(column, begin, end, high) : end);
}
