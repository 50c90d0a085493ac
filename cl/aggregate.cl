/* Aggregation, with the result of src/backend/cpu/aggregate.c; the host's side of these kernels, in
 * src/backend/opencl/aggregate.c, tells how. */

/* ---- The strong graph ---- */

KERNEL count_uncoupled(long nodes, Ints start, global int *tally)
{
    ITEM(i, nodes);
    if (start[i + 1] - start[i] == 1)
        atomic_inc(tally);
}

KERNEL find_hubs(long nodes, Ints start, LINES, int most, NewInts is_hub)
{
    ITEM(i, nodes);
    int longest = 0;
    for (int m = 0; m < LINE_SIZE(i); m++)
        longest = max(longest, start[LINE_MEMBER(i, m) + 1] - start[LINE_MEMBER(i, m)]);
    is_hub[i] = longest > most;
}

/* A leader has the strong edges of its whole line, which lead to leaders, and the other members
 * have none. Without `strong`, they are only counted. */
KERNEL list_strong(long nodes, Ints start, Ints neighbour, Ints block,
                   global const float *restrict strength, float threshold, LINES,
                   global int *strong_start, NewInts strong, global float *restrict weight)
{
    ITEM(i, nodes);
    int at = strong ? strong_start[i] : 0;
    for (int m = 0; m < LINE_SIZE(i) && LINE_MEMBER(i, 0) == i; m++)
        for (int e = start[LINE_MEMBER(i, m)], end = start[LINE_MEMBER(i, m) + 1]; e < end; e++) {
            if (!(strength[block[e]] > threshold))
                continue;
            if (strong) {
                strong[at] = neighbour[e] < nodes ? LINE_MEMBER(neighbour[e], 0) : neighbour[e];
                weight[at] = strength[block[e]];
            }
            at++;
        }
    if (!strong)
        strong_start[i] = at;
}

/* ---- Roots ---- */

/* A node's key is one of these, or its priority while it is undecided. */
#define COVERED 0
#define ROOT_KEY LONG_MAX

bool touches_ghost(int nodes, Ints start, Ints strong, int i)
{
    for (int e = start[i]; e < start[i + 1]; e++)
        if (strong[e] >= nodes)
            return true;
    return false;
}

/* Whether a ghost lies within `depth` edges, which is 0, 1 or 2. */
bool is_shallow(int nodes, Ints start, Ints strong, int i, int depth)
{
    if (depth > 0 && touches_ghost(nodes, start, strong, i))
        return true;
    for (int e = start[i]; depth > 1 && e < start[i + 1]; e++)
        if (touches_ghost(nodes, start, strong, strong[e]))
            return true;
    return false;
}

/* Deep nodes in their own order. The shallow ones take no part yet. */
KERNEL rank_in_order(long nodes, Ints start, Ints strong, int depth, Ints is_hub, LINES,
                     global long *restrict key)
{
    ITEM(i, nodes);
    if (start[i + 1] == start[i])
        key[i] = is_hub[i] && LINE_MEMBER(i, 0) == i ? ROOT_KEY : COVERED;
    else
        key[i] = is_shallow(nodes, start, strong, i, depth) ? COVERED : nodes - i;
}

/* Those, and any others that are still undecided, in a random order. Counts them. */
KERNEL rank_at_random(long nodes, Ints start, Ints strong, int depth, long first,
                      global long *restrict key, global int *tally)
{
    ITEM(i, nodes);
    if (key[i] == ROOT_KEY || (key[i] == COVERED && !is_shallow(nodes, start, strong, i, depth)))
        return;
    ulong number = first + i;
    key[i] = (scramble(number) >> 43 << 41 | number) + 1;
    atomic_inc(tally);
}

/* One step of a round. `seen` has the largest key within some distance of each node, and `next`
 * gets that within one edge more. In the last step `next` is the keys, and a node is decided by
 * what it sees.
 *
 * The steps are numbered by `tick`. Each lists the nodes whose `next` it changes, and counts them
 * in one of three places of `changes`. */
#define SPREAD                                                                                     \
    Ints start, Ints strong, int tick, int is_last, global const long *restrict seen,              \
        global long *restrict next, NewInts changed, global int *changes

void spread_to(int i, SPREAD)
{
    long old = next[i], largest = seen[i];
    if (old == ROOT_KEY || (is_last && old == COVERED))
        return;
    for (int e = start[i]; e < start[i + 1]; e++)
        largest = max(largest, seen[strong[e]]);
    if (is_last && largest != ROOT_KEY && largest != old)
        return;
    next[i] = !is_last ? largest : largest == old ? ROOT_KEY : COVERED;
    if (next[i] != old)
        changed[atomic_inc(changes + tick % 3)] = i;
}

KERNEL spread_to_all(long nodes, SPREAD)
{
    ITEM(i, nodes);
    if (i == 0)
        changes[(tick + 1) % 3] = 0;
    spread_to(i, start, strong, tick, is_last, seen, next, changed, changes);
}

/* Only the nodes that the step before changed, and their neighbours, can see anything new. A team
 * shares the edges of each, and whoever stamps a node first does its step. */
KERNEL spread_to_front(long items, SPREAD, int nodes, Ints front, global int *stamp)
{
    enum { TEAM = 16 };
    ITEM(item, items);
    if (item == 0)
        changes[(tick + 1) % 3] = 0;
    for (long end = (long)changes[(tick + 2) % 3] * TEAM; item < end; item += items) {
        int i = front[item / TEAM];
        for (int e = start[i] + item % TEAM; e <= start[i + 1]; e += TEAM) {
            int j = e < start[i + 1] ? strong[e] : i;
            if (j < nodes && atomic_xchg(stamp + j, tick) != tick)
                spread_to(j, start, strong, tick, is_last, seen, next, changed, changes);
        }
    }
}

KERNEL flag_roots(long nodes, global const long *restrict key, NewInts is_root)
{
    ITEM(i, nodes);
    is_root[i] = key[i] == ROOT_KEY;
}

/* ---- Aggregates ---- */

/* A node without an aggregate joins the one to which it has the most strength in all, if any. */
KERNEL join_aggregates(long nodes, Ints start, Ints strong, global const float *restrict weight,
                       global const long *restrict of, global long *restrict next)
{
    enum { CANDIDATES = 16 };
    ITEM(i, nodes);
    long candidate[CANDIDATES];
    float total[CANDIDATES];
    int count = 0, best = 0;
    for (int e = start[i]; e < start[i + 1] && of[i] < 0; e++) {
        long aggregate = of[strong[e]];
        int k = 0;
        while (k < count && candidate[k] != aggregate)
            k++;
        if (aggregate < 0 || k == CANDIDATES)
            continue;
        if (k == count) {
            candidate[count] = aggregate;
            total[count++] = 0;
        }
        total[k] += weight[e];
        best = total[k] > total[best] ? k : best;
    }
    next[i] = count ? candidate[best] : of[i];
}

/* Global numbers of coarse nodes become columns of P, but for those of other ranks, which are
 * flagged for the host. */
KERNEL find_columns(long extent, global const long *restrict number, long first, long count,
                    NewInts column_of, NewInts is_foreign)
{
    ITEM(i, extent);
    bool is_owned = number[i] >= first && number[i] < first + count;
    column_of[i] = is_owned ? number[i] - first : -1;
    is_foreign[i] = number[i] >= 0 && !is_owned;
}
