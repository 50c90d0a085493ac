/* Blocks by global row and column, from any rank, and their sum as the owners' rows. That is how
 * the few entries travel that a matrix has beside its symmetric part. */
#ifndef MATRIX_BLOCK_LIST_H
#define MATRIX_BLOCK_LIST_H

#include "matrix/matrix.h"

/* `BlockList list = {pool, height, width};` is empty. */
typedef struct BlockList {
    Pool *pool;
    int height, width;
    int64_t count, capacity, room;
    NodePair *at;
    double *value;
} BlockList;

/* Local. */
int block_list_add(BlockList *list, NodePair at, const double *block);

/* Collective. Sums all ranks' lists into rows over the nodes that `a` owns. If `columns` is zero
 * the columns are nodes within the pattern of `a`, and become its extended ones. `rows` has no
 * `start` if all lists are empty. */
int block_list_sum(Bsr *rows, Pool *pool, const BlockList *list, const Matrix *a, int32_t columns);

#endif
