/* Arrays of integers: the gather, scatter, scan and compaction that patterns are made with. */

/* x = first, first + step, ... */
KERNEL count_up(long count, int first, int step, NewInts x)
{
    ITEM(k, count);
    x[k] = first + step * (int)k;
}

KERNEL copy_ints(long count, Ints from, int from_first, int added, NewInts to, int to_first)
{
    ITEM(k, count);
    to[to_first + k] = from[from_first + k] + added;
}

/* Things have `words` each, of any type. */
KERNEL take(long count, int words, Ints list, Ints from, NewInts to)
{
    ITEM(k, count);
    to[k] = from[(long)list[k / words] * words + k % words];
}

KERNEL put(long count, int words, Ints list, Ints from, NewInts to)
{
    ITEM(k, count);
    to[(long)list[k / words] * words + k % words] = from[k];
}

/* A scan carries (sum, largest term). Each work-item has a run of the terms. */
long2 join(long2 a, long2 b)
{
    return (long2)(a.x + b.x, max(a.y, b.y));
}

#define FOR_RUN(k, count, run)                                                                     \
    for (long k = get_global_id(0) * (long)(run), end = min(k + (run), (count)); k < end; k++)

long2 sum_run(long count, int run, global const int *x)
{
    long2 sum = 0;
    FOR_RUN (k, count, run)
        sum = join(sum, (long2)x[k]);
    return sum;
}

KERNEL sum_runs(long count, int run, Ints x, global long2 *restrict partial)
{
    local long2 shares[GROUP];
    long2 sum = shares[get_local_id(0)] = sum_run(count, run, x);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) > 0)
        return;
    for (int k = 1; k < GROUP; k++)
        sum = join(sum, shares[k]);
    partial[get_group_id(0)] = sum;
}

/* `offsets` has one more entry than x, and may be x. */
KERNEL scan_runs(long count, int run, global const int *x, global const long2 *restrict partial,
                 global int *offsets, global long2 *restrict total)
{
    local long2 earlier_groups[GROUP], runs[GROUP];
    int own = get_local_id(0);
    long2 sum = 0;
    for (int group = own; group < get_group_id(0); group += GROUP)
        sum = join(sum, partial[group]);
    earlier_groups[own] = sum;
    runs[own] = sum_run(count, run, x);
    barrier(CLK_LOCAL_MEM_FENCE);
    bool is_last = get_global_id(0) == get_global_size(0) - 1;
    if (get_global_id(0) * (long)run >= count && !is_last)
        return;
    sum = 0;
    for (int k = 0; k < min(GROUP, (int)get_group_id(0)); k++)
        sum = join(sum, earlier_groups[k]);
    for (int k = 0; k < own; k++)
        sum = join(sum, runs[k]);
    FOR_RUN (k, count, run) {
        long2 term = x[k];
        offsets[k] = (int)sum.x;
        sum = join(sum, term);
    }
    if (is_last) {
        offsets[count] = (int)sum.x;
        *total = sum;
    }
}

/* From the scan of flags. */
KERNEL list_flagged(long count, Ints offsets, NewInts list)
{
    ITEM(k, count);
    if (offsets[k + 1] > offsets[k])
        list[offsets[k]] = k;
}

KERNEL number_flagged(long count, Ints offsets, long first, global long *restrict number)
{
    ITEM(k, count);
    number[k] = offsets[k + 1] > offsets[k] ? first + offsets[k] : -1;
}
