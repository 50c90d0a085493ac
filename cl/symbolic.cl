/* The patterns of P and of the Galerkin product, as sets of pairs. */

/* A node's aggregate and, unless `strength` is NULL, those that the smoothing of its line reaches.
 */
KERNEL add_rows_of_p(long nodes, PAIR_SET, Ints start, Ints neighbour, Ints block,
                     global const float *restrict strength, Ints is_hub, LINES, Ints column_of)
{
    ITEM(i, nodes);
    int last = column_of[i];
    if (last >= 0)
        ADD_PAIR(i, last);
    for (int m = 0; strength && !is_hub[i] && m < LINE_SIZE(i); m++)
        for (int e = start[LINE_MEMBER(i, m)], end = start[LINE_MEMBER(i, m) + 1]; e < end; e++) {
            int column = column_of[neighbour[e]];
            if (column >= 0 && column != last && strength[block[e]] != 0)
                ADD_PAIR(i, last = column);
        }
}

/* The transpose of H P, from each block of the triangle. P's rows of the ghosts are apart. */
KERNEL add_columns_of_hp(long blocks, PAIR_SET, Ints row, Ints column, int nodes, Ints own_start,
                         Ints own, Ints ghost_start, Ints ghost)
{
    ITEM(k, blocks);
    if (row[k] < 0)
        return;
    bool is_owned = column[k] < nodes;
    global const int *start = is_owned ? own_start + column[k] : ghost_start + column[k] - nodes;
    for (int m = start[0]; m < start[1]; m++)
        ADD_PAIR(is_owned ? own[m] : ghost[m], row[k]);
}

/* The strict lower triangle of Pᵀ H P and its transpose, from each block of H P. */
KERNEL add_coarse_rows(long blocks, PAIR_SET, Ints hp_column, Ints hp_row, Ints p_start,
                       Ints p_column)
{
    ITEM(k, blocks);
    for (int m = p_start[hp_row[k]]; m < p_start[hp_row[k] + 1]; m++)
        if (p_column[m] != hp_column[k])
            ADD_PAIR(max(p_column[m], hp_column[k]), min(p_column[m], hp_column[k]));
}

/* Such a triangle again, with what other ranks add to it. An arrival is (row, column), or (-1, -1).
 */
KERNEL add_arrived_pairs(long count, PAIR_SET, int own, Ints row, Ints column,
                         global const int2 *restrict arrival)
{
    ITEM(k, count);
    int2 pair = k < own ? (int2)(row[k], column[k]) : arrival[k - own];
    if (pair.y < pair.x)
        ADD_PAIR(pair.x, pair.y);
}
