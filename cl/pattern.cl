/* Sparse patterns; src/backend/opencl/pattern.h has the contracts. Atomics leave a row's entries in
 * any order, so each row is then sorted, and the result repeats. */

KERNEL mark_rows(long rows, Ints start, NewInts row)
{
    ITEM(i, rows);
    for (int k = start[i]; k < start[i + 1]; k++)
        row[k] = i;
}

/* One pass of a merge sort within each row, whose entries all differ. Each entry finds its own
 * place. The first pass sorts runs of `width` by counting, and a later one merges pairs of them. */
KERNEL sort_runs(long count, int is_first, long width, Ints start, Ints row, Ints in, NewInts out)
{
    ITEM(k, count);
    long begin = start[row[k]], end = start[row[k] + 1], run = (k - begin) / width;
    int value = in[k], first = begin + run * width;
    if (is_first) {
        int place = first;
        for (int m = first; m < min(first + width, end); m++)
            place += in[m] < value;
        out[place] = value;
        return;
    }
    long other = min(begin + (run ^ 1) * width, end);
    int smaller = lower_bound(in, other, min(other + width, end), value) - other;
    out[k - (run & 1) * width + smaller] = value;
}

/* ---- Grouping by keys ---- */

KERNEL count_keys(long count, int first, int groups, Ints key, global int *size, NewInts place)
{
    ITEM(k, count);
    int group = key[first + k];
    place[k] = group >= 0 && group < groups ? atomic_inc(size + group) : -1;
}

KERNEL place_keys(long count, int first, Ints key, Ints start, Ints place, NewInts items)
{
    ITEM(k, count);
    if (place[k] >= 0)
        items[start[key[first + k]] + place[k]] = first + k;
}

/* ---- Some rows ---- */

KERNEL list_entries(long count, Ints list, Ints start, Ints new_start, NewInts source)
{
    ITEM(k, count);
    for (int m = new_start[k]; m < new_start[k + 1]; m++)
        source[m] = start[list[k]] + m - new_start[k];
}

/* ---- Sets of pairs ---- */

/* A hash table of columns for each row. These are the parameters that pattern_collect gives a
 * kernel after its count. */
#define PAIR_SET Ints set_start, global int *set_slot, global int *set_size
#define ADD_PAIR(row, column) add_pair(set_start, set_slot, set_size, row, column)

enum { EMPTY = -1 };

/* A table that is so full gets more room, and the kernel runs again. */
bool is_crowded(int size, int room)
{
    return size > room - room / 4;
}

void add_pair(PAIR_SET, int row, int column)
{
    global int *slot = set_slot + set_start[row];
    int room = set_start[row + 1] - set_start[row];
    int at = mul_hi((uint)column * 2654435769U, (uint)room);
    for (int probe = 1; probe <= room; probe++, at = at + 1 < room ? at + 1 : 0) {
        int found = atomic_cmpxchg(slot + at, EMPTY, column);
        if (found == EMPTY)
            atomic_inc(set_size + row);
        if (found == EMPTY || found == column)
            return;
        if (probe % 8 == 0 && is_crowded(atomic_or(set_size + row, 0), room))
            return;
    }
}

KERNEL enlarge_tables(long rows, Ints size, NewInts room)
{
    ITEM(i, rows);
    if (is_crowded(size[i], room[i]))
        room[i] = min(4L * room[i], (long)INT_MAX);
}

KERNEL empty_tables(long rows, Ints set_start, Ints slot, Ints start, NewInts column)
{
    ITEM(i, rows);
    for (int at = set_start[i], k = start[i]; at < set_start[i + 1]; at++)
        if (slot[at] != EMPTY)
            column[k++] = slot[at];
}

/* Row i gets row pick[i] of a pattern. */
KERNEL add_picked_rows(long rows, PAIR_SET, Ints pick, Ints start, Ints column)
{
    ITEM(i, rows);
    for (int k = start[pick[i]]; k < start[pick[i] + 1]; k++)
        ADD_PAIR(i, column[k]);
}

/* ---- The graph of a triangle ---- */

/* Row i of `upper` lists the blocks of the triangle in column i. `remote` may be NULL. */
KERNEL unfold(long nodes, Ints lower, Ints remote, Ints block_row, Ints block_column,
              Ints upper_start, Ints upper, NewInts start, NewInts neighbour, NewInts block)
{
    ITEM(i, nodes);
    int at = start[i] =
        lower[i] - lower[0] + i + upper_start[i] + (remote ? remote[i] - remote[0] : 0);
    for (int k = lower[i]; k < lower[i + 1]; k++, at++) {
        neighbour[at] = block_column[k];
        block[at] = k;
    }
    neighbour[at] = block[at] = i;
    at++;
    for (int k = upper_start[i]; k < upper_start[i + 1]; k++, at++) {
        neighbour[at] = block_row[upper[k]];
        block[at] = upper[k];
    }
    for (int k = remote ? remote[i] : 0; remote && k < remote[i + 1]; k++, at++) {
        neighbour[at] = block_column[k];
        block[at] = k;
    }
    if (i == nodes - 1)
        start[nodes] = at;
}
