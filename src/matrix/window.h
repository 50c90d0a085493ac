/* Reading a matrix's blocks off the diagonal, some rows at a time. What reads them so also serves a
 * matrix that is never stored whole. A stored one is a single window.
 *
 *     TRY(window_open(&w, pool, a));
 *     while (window_next(&w))
 *         ...
 */
#ifndef MATRIX_WINDOW_H
#define MATRIX_WINDOW_H

#include "matrix/matrix.h"

/* Row i has the blocks from start[i] up to start[i + 1]; `value` begins with block `first`. */
typedef struct Run {
    const int64_t *start;
    int64_t first;
    double *value;
} Run;

typedef struct Window {
    const Matrix *a;
    int32_t first, end; /* rows */
    Run lower, remote;
    int64_t room; /* blocks in `buffer` */
    double *buffer;
} Window;

int window_open(Window *w, Pool *pool, const Matrix *a);
bool window_next(Window *w);

/* For a reader of only the rows that are marked, which is all that a deferred matrix then fetches.
 */
int window_open_on(Window *w, Pool *pool, const Matrix *a, const bool *marks);

static inline double *run_block(const Run *run, int area, int64_t k)
{
    return run->value + (k - run->first) * area;
}

/* *whole is `a`, with all of its values stored; they come from `pool` unless they were already. */
int matrix_whole(Matrix *whole, Pool *pool, const Matrix *a);

#endif
