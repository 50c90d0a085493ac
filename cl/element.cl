/* Element forces in two steps, so that no two work-items add to one place. The first leaves each
 * element's forces in `parts`, a row of `count` for each of its unknowns; the second gathers them
 * at the nodes. WIDTH is the unknowns of a node, and HEIGHT the saamg_element_type. */

#define TYPE HEIGHT
#define CORNERS (TYPE <= 1 ? 3 : TYPE == 2 ? 4 : TYPE == 3 ? 8 : 2)
#define DIM (TYPE <= 1 ? 2 : 3)
#define DOFS (TYPE == 4 ? 6 : DIM)
#define PROPERTIES (TYPE <= 1 ? 4 : TYPE == 4 ? 10 : 3)

/* `set_step` is 0 if all elements share one set. */
KERNEL built_in_parts(int count, global const int *restrict nodes,
                      global const double *restrict sets, int set_step,
                      global const double *restrict xyz, global const double *restrict u,
                      global double *restrict parts)
{
    long e = get_global_id(0);
    if (e >= count)
        return;
    double property[MAX_PROPERTIES], x[CORNERS * DIM], motion[CORNERS * DOFS],
        force[CORNERS * DOFS];
    UNROLLED_FOR (int k = 0; k < PROPERTIES; k++)
        property[k] = sets[e * set_step + k];
    UNROLLED_FOR (int a = 0; a < CORNERS; a++) {
        long node = nodes[e * CORNERS + a];
        UNROLLED_FOR (int i = 0; i < DIM; i++)
            x[a * DIM + i] = xyz[node * DIM + i];
        UNROLLED_FOR (int i = 0; i < DOFS; i++)
            motion[a * DOFS + i] = u[node * WIDTH + i];
    }
    element_forces(TYPE, property, x, motion, force);
    UNROLLED_FOR (int k = 0; k < CORNERS * DOFS; k++)
        parts[k * (long)count + e] = force[k];
}

/* A work-item for each corner of each element. Neighbours share a row of the shared matrix, or else
 * read neighbouring columns of their element's own. */
KERNEL given_parts(int count, int corners, int dofs, global const int *restrict nodes,
                   global const double *restrict sets, int set_step,
                   global const double *restrict factors, global const double *restrict u,
                   global double *restrict parts)
{
    uint item = get_global_id(0);
    if (item >= count * corners)
        return;
    long e = set_step ? item / corners : item % count;
    int own = set_step ? item % corners : item / count;
    global const double *k = sets + e * set_step + own * dofs;
    double sum[WIDTH] = {0};
    for (int a = 0; a < corners; a++)
        for (int j = 0; j < dofs; j++, k += corners * dofs) {
            double motion = u[(long)nodes[e * corners + a] * WIDTH + j];
            UNROLLED_FOR (int i = 0; i < WIDTH; i++)
                if (i < dofs)
                    sum[i] += k[i] * motion;
        }
    UNROLLED_FOR (int i = 0; i < WIDTH; i++)
        if (i < dofs)
            parts[(own * dofs + i) * (long)count + e] = factors[e] * sum[i];
}

/* Node k of the list has the slots from start[k] up to start[k + 1]: each is a corner times `dofs`
 * times `count`, plus its element. */
KERNEL gather_parts(int listed, global const int *restrict node, global const int *restrict start,
                    global const int *restrict slot, int count, int dofs,
                    global const double *restrict parts, global double *restrict f)
{
    size_t k = get_global_id(0);
    if (k >= listed)
        return;
    double sum[WIDTH] = {0};
    for (int at = start[k]; at < start[k + 1]; at++)
        UNROLLED_FOR (int i = 0; i < WIDTH; i++)
            if (i < dofs)
                sum[i] += parts[slot[at] + i * (long)count];
    UNROLLED_FOR (int i = 0; i < WIDTH; i++)
        if (i < dofs)
            f[(long)node[k] * WIDTH + i] += sum[i];
}

/* ---- Assembly ---- */

/* Where a group begins among all elements, corners and sets. */
typedef struct GroupPlace {
    long element, corner, set, set_step, type;
} GroupPlace;

INLINE global const GroupPlace *group_of(int element, int count, global const GroupPlace *groups)
{
    for (int skip; (skip = count / 2) > 0; count -= skip)
        groups += groups[skip].element <= element ? skip : 0;
    return groups;
}

/* The place of j among the ascending columns from `begin` up to `end`, where it must be. */
INLINE long place_of(int j, long begin, long end, global const int *column)
{
    for (int count = end - begin, skip; (skip = count / 2) > 0; count -= skip)
        begin += column[begin + skip] <= j ? skip : 0;
    return begin;
}

/* A work-item for each scalar row of the packed triangle, which no other adds to. It goes through
 * its node's elements of this TYPE in their order. An element's part of the row is its forces under
 * a unit displacement of that unknown, so nothing is computed twice and no element matrix is
 * stored.
 */
KERNEL assemble_rows(int nodes, global const long *restrict start,
                     global const int *restrict incident, int group_count,
                     global const GroupPlace *restrict groups, global const int *restrict corners,
                     global const double *restrict sets, global const double *restrict xyz,
                     global const long *restrict lower, global const int *restrict column,
                     global double *restrict values)
{
    int i = get_global_id(0) / DOFS, p = get_global_id(0) % DOFS;
    if (i >= nodes)
        return;
    for (long k = start[i]; k < start[i + 1]; k++) {
        global const GroupPlace *group = group_of(incident[k], group_count, groups);
        /* A collapsed element is listed once for each of its corners at the node. */
        if (group->type != TYPE || (k > start[i] && incident[k] == incident[k - 1]))
            continue;
        long e = incident[k] - group->element;
        global const int *node = corners + group->corner + e * CORNERS;
        double property[MAX_PROPERTIES], x[CORNERS * DIM], motion[CORNERS * DOFS],
            force[CORNERS * DOFS];
        UNROLLED_FOR (int m = 0; m < PROPERTIES; m++)
            property[m] = sets[group->set + e * group->set_step + m];
        UNROLLED_FOR (int a = 0; a < CORNERS; a++) {
            UNROLLED_FOR (int d = 0; d < DIM; d++)
                x[a * DIM + d] = xyz[(long)node[a] * DIM + d];
            UNROLLED_FOR (int q = 0; q < DOFS; q++)
                motion[a * DOFS + q] = node[a] == i && q == p;
        }
        element_forces(TYPE, property, x, motion, force);
        UNROLLED_FOR (int a = 0; a < CORNERS; a++) {
            if (node[a] > i)
                continue;
            bool is_own = node[a] == i;
            long at = is_own ? i : place_of(node[a], lower[i], lower[i + 1], column);
            global double *row = values + (at * WIDTH + p) * WIDTH;
            UNROLLED_FOR (int q = 0; q < DOFS; q++)
                if (!is_own || q <= p)
                    row[q] += force[a * DOFS + q];
        }
    }
    /* Rounding must not make the diagonal block differ from its transpose. */
    global double *own = values + (long)i * WIDTH * WIDTH;
    for (int q = 0; q < p; q++)
        own[q * WIDTH + p] = own[p * WIDTH + q];
}
