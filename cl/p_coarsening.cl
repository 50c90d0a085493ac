/* The interpolation from a quadratic mesh's vertices, by the formulas of src/backend/midside.h. */

#define SURVEY                                                                                     \
    int nodes, int dim, int is_distorted, global const double *point, global const int *degree,    \
        global const int *start, global const Edge *edge, global const int *ghost_start,           \
        global const int *ghost_neighbour
#define THE_SURVEY                                                                                 \
    {                                                                                              \
        nodes, dim, is_distorted, point, degree, start, edge, ghost_start, ghost_neighbour         \
    }

/* Counts the mid-side nodes of a sample, and those that have a neighbour. */
KERNEL sample_ends(long samples, SURVEY, global int *tally)
{
    ITEM(k, samples);
    Survey s = THE_SURVEY;
    int i = sample_node(&s, k);
    atomic_add(tally, find_ends(&s, i).first >= 0);
    atomic_add(tally + 1, degree[i] > 1);
}

KERNEL find_all_ends(long count, SURVEY, global Ends *restrict ends)
{
    ITEM(i, count);
    Survey s = THE_SURVEY;
    ends[i] = find_ends(&s, i);
}

/* A node whose edge does not end in two vertices becomes one itself. */
KERNEL classify_nodes(long count, SURVEY, global const Ends *restrict found, Ints constrained,
                      global Ends *restrict ends, NewInts is_coarse)
{
    ITEM(i, count);
    Survey s = THE_SURVEY;
    Ends own = found[i];
    if (own.first >= 0 && (found[own.first].first >= 0 || found[own.second].first >= 0))
        own.first = own.second = -1;
    ends[i] = own;
    is_coarse[i] = is_kept(&s, i, own, constrained[i]);
}

KERNEL add_stencils(long count, PAIR_SET, SURVEY, global const Ends *ends, Ints column_of)
{
    ITEM(i, count);
    Survey s = THE_SURVEY;
    Stencil stencil;
    find_stencil(&stencil, &s, ends, i);
    for (int k = 0; k < degree[i]; k++) {
        int j = neighbour_of(&s, i, k);
        if (is_in_stencil(&stencil, ends, j) && column_of[j] >= 0)
            ADD_PAIR(i, column_of[j]);
    }
}

/* P is zero at constrained unknowns. */
KERNEL weigh_stencils(long count, SURVEY, global const Ends *ends, Ints column_of, Ints constrained,
                      Ints p_start, Ints p_column, global double *restrict p)
{
    ITEM(i, count);
    Survey s = THE_SURVEY;
    Stencil stencil;
    find_stencil(&stencil, &s, ends, i);
    for (int k = 0; k < degree[i]; k++) {
        int j = neighbour_of(&s, i, k), held = constrained[i] | constrained[j];
        if (!is_in_stencil(&stencil, ends, j) || column_of[j] < 0)
            continue;
        long at = lower_bound(p_column, p_start[i], p_start[i + 1], column_of[j]);
        double weight = weight_in_stencil(&s, &stencil, j);
        for (int r = 0; r < dim; r++)
            for (int c = 0; c < dim; c++)
                p[(at * dim + r) * dim + c] = r == c && !(held >> r & 1) ? weight : 0;
    }
}

/* The same lines among the vertices alone. */
KERNEL add_coarse_lines(long count, PAIR_SET, Ints vertex, LINES, Ints column_of)
{
    ITEM(k, count);
    for (int m = 0; m < LINE_SIZE(vertex[k]); m++)
        if (column_of[LINE_MEMBER(vertex[k], m)] >= 0)
            ADD_PAIR(k, column_of[LINE_MEMBER(vertex[k], m)]);
}
