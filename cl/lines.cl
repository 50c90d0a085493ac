/* The lines of thin walls, as src/matrix/anisotropy.c and lines.c find them. Lengths are squared.
 */

float length_of(int dim, global const double *restrict point, long i, long j)
{
    double sum = 0;
    for (int d = 0; d < dim; d++) {
        double step = point[i * dim + d] - point[j * dim + d];
        sum += step * step;
    }
    return (float)sum;
}

/* Counts the nodes that have an edge shorter than `share` of their longest. */
KERNEL measure_edges(long nodes, Ints start, Ints neighbour, Ints is_hub, int dim,
                     global const double *restrict point, float share,
                     global float *restrict longest, global int *tally)
{
    ITEM(i, nodes);
    float least = INFINITY, most = 0;
    for (int e = start[i]; e < start[i + 1]; e++)
        if (neighbour[e] != i && !is_hub[i] && !is_hub[neighbour[e]]) {
            float length = length_of(dim, point, i, neighbour[e]);
            least = min(least, length);
            most = max(most, length);
        }
    longest[i] = most;
    if (least < share * most)
        atomic_inc(tally);
}

#define EDGE_LENGTHS                                                                               \
    int dim, global const double *restrict point, float share, global const float *restrict longest
#define IS_SHORT(i, j) (length_of(dim, point, i, j) < share * min(longest[i], longest[j]))

/* A node is thin if moving along with its short edges leaves less than `left_over` of the stiffness
 * of its free translations. */
KERNEL find_thin_nodes(long nodes, Ints start, Ints neighbour, Ints block, EDGE_LENGTHS, int b,
                       global const double *restrict blocks, Ints constrained, double left_over,
                       NewInts is_thin, global int *tally)
{
    ITEM(i, nodes);
    double own = 0, carried = 0;
    for (int e = start[i]; e < start[i + 1]; e++) {
        if (neighbour[e] != i && !IS_SHORT(i, neighbour[e]))
            continue;
        double trace = 0;
        for (int p = 0; p < min(b, dim); p++)
            trace += constrained[i] >> p & 1 ? 0 : blocks[((long)block[e] * b + p) * b + p];
        own = neighbour[e] == i ? trace : own;
        carried += neighbour[e] == i ? 0 : trace;
    }
    is_thin[i] = own > 0 && 1 + carried / own < left_over;
    if (is_thin[i])
        atomic_inc(tally);
}

/* These go by the `count` blocks of the triangle between owned nodes, which begin at `first`. */
KERNEL flag_anisotropic(long count, int first, Ints row, Ints column, EDGE_LENGTHS, Ints is_thin,
                        NewInts is_anisotropic)
{
    ITEM(k, count);
    int i = row[first + k], j = column[first + k];
    is_anisotropic[k] = is_thin[i] | is_thin[j] && IS_SHORT(i, j);
}

/* With `shorten_paths`, leads each node to the first of those that anisotropic couplings connect
 * it with. Counts the couplings whose ends still differ. */
KERNEL hook_labels(long count, int first, Ints row, Ints column, Ints is_anisotropic, Ints label,
                   global int *parent, global int *tally)
{
    ITEM(k, count);
    if (!is_anisotropic[k])
        return;
    int i = row[first + k], j = column[first + k];
    if (label[i] == label[j])
        return;
    int least = min(label[i], label[j]);
    atomic_min(parent + max(label[i], label[j]), least);
    atomic_min(parent + (label[i] == least ? j : i), least);
    atomic_inc(tally);
}

KERNEL shorten_paths(long nodes, Ints parent, NewInts label)
{
    ITEM(i, nodes);
    int ancestor = parent[i];
    for (int jump = 0; jump < 32 && parent[ancestor] != ancestor; jump++)
        ancestor = parent[ancestor];
    label[i] = ancestor;
}

int find_root(global int *ancestor, int k)
{
    while (ancestor[k] != k)
        k = ancestor[k] = ancestor[ancestor[k]];
    return k;
}

/* Each connected set, which is nearly always one line, is cut into lines of at most `most` nodes by
 * the host's union-find. */
KERNEL grow_lines(long sets, Ints start, Ints members, Ints lower, Ints column, Ints is_anisotropic,
                  int most, global int *leader, NewInts size)
{
    ITEM(set, sets);
    for (int m = start[set]; m < start[set + 1]; m++) {
        int i = members[m];
        leader[i] = i;
        size[i] = 1;
        for (int k = lower[i]; k < lower[i + 1]; k++) {
            if (!is_anisotropic[k - lower[0]])
                continue;
            int own = find_root(leader, i), other = find_root(leader, column[k]);
            if (own != other && size[own] + size[other] <= most) {
                leader[max(own, other)] = min(own, other);
                size[min(own, other)] = size[own] + size[other];
            }
        }
    }
    for (int m = start[set]; m < start[set + 1]; m++)
        leader[members[m]] = leader[leader[members[m]]];
}
