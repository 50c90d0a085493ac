/* Laying rows out in slices. The k-th row is list[k], or first + k if there is no list. */

/* Rows are sorted within it, and stay near their neighbours in x. */
#define WINDOW 256

KERNEL flag_border_rows(long rows, Ints start, Ints column, int owned, NewInts flag)
{
    ITEM(i, rows);
    flag[i] = start[i + 1] > start[i] && column[start[i + 1] - 1] >= owned;
}

KERNEL measure_rows(long count, int first, Ints list, int low, int high, Ints start, Ints column,
                    NewInts length)
{
    ITEM(k, count);
    int2 entries = entries_between(start, column, list ? list[k] : first + k, low, high);
    length[k] = entries.y - entries.x;
}

/* The longest first. */
KERNEL order_rows(long count, Ints length, NewInts order)
{
    ITEM(k, count);
    int first = k - k % WINDOW, place = first;
    for (int m = first; m < min((long)first + WINDOW, count); m++)
        place += length[m] + (m < k) > length[k];
    order[place] = k;
}

/* Without `slices`, counts those of each window and their steps. With them, and those counts
 * scanned, writes the slices of a part that begins at `first_window`. */
KERNEL cut_slices(long windows, int first_window, int count, int most_steps, Ints length,
                  Ints order, global int *slice_start, global int *step_start,
                  global Slice *restrict slices)
{
    ITEM(item, windows);
    int window = first_window + item;
    int slice = slices ? slice_start[window] - slice_start[first_window] : 0;
    int step = slices ? step_start[window] - step_start[first_window] : 0;
    for (int k = window * WINDOW, team; k < min((window + 1) * WINDOW, count); k += LANES / team) {
        int longest = length[order[k]];
        for (team = 1; team < LANES && longest > most_steps * team;)
            team *= 2;
        int steps = (longest + team - 1) / team;
        if (slices)
            slices[slice] = (Slice)(step, steps, team, k);
        slice++;
        step += steps;
    }
    if (!slices) {
        slice_start[window] = slice;
        step_start[window] = step;
    }
}

/* A part ends with the window that takes its steps and slices beyond `full`. `part` gets (its end,
 * slices, steps). */
KERNEL end_part(long one, int first_window, int windows, int full, Ints slice_start,
                Ints step_start, NewInts part)
{
    ITEM(item, one);
    int low = first_window + 1, high = windows;
    int slices = slice_start[first_window], steps = step_start[first_window];
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (slice_start[middle] - slices + step_start[middle] - steps <= full)
            low = middle + 1;
        else
            high = middle;
    }
    part[0] = low;
    part[1] = slice_start[low] - slices;
    part[2] = step_start[low] - steps;
}

/* Gives each lane its row, or -1, and its columns. Padding repeats the last. */
KERNEL deal_lanes(long lanes, global const Slice *restrict slices, int count, int first, Ints list,
                  int low, int high, Ints start, Ints column, Ints order, NewInts rows,
                  NewInts columns)
{
    ITEM(item, lanes);
    Slice slice = slices[item / LANES];
    int place = slice.w + item % LANES / slice.z, row = -1;
    if (place < min((slice.w / WINDOW + 1) * WINDOW, count))
        row = list ? list[order[place]] : first + order[place];
    rows[item] = row;
    int2 entries = entries_between(start, column, row, low, high);
    long at = entries.x + team_member(slice);
    for (int step = 0, last = 0; step < slice.y; step++, at += slice.z) {
        last = at < entries.y ? column[at] : last;
        columns[first_entry(slice, 1) + (long)step * LANES] = last;
    }
}
