/* Sparse patterns on a device, and the few ways in which all of the set-up's are made. Those that
 * the device makes have ascending rows. */
#ifndef BACKEND_OPENCL_PATTERN_H
#define BACKEND_OPENCL_PATTERN_H

#include "backend/opencl/integers.h"

typedef struct Pattern {
    int32_t rows, count;
    cl_mem start, column;
    cl_mem
        source; /* the stored block of each entry; NULL if the blocks are in the entries' order */
} Pattern;

/* As a kernel's arguments. */
#define ROWS_OF(pattern) BUFFER((pattern).start), BUFFER((pattern).column)
#define EDGES_OF(pattern) ROWS_OF(pattern), BUFFER((pattern).source)

/* The host's `count` offsets, as ints, and back. */
int offsets_upload(cl_mem *buffer, Opencl *cl, Pool *pool, int64_t count, const int64_t *start);
int offsets_download(int64_t **start, Opencl *cl, Pool *pool, int64_t count, cl_mem buffer);

/* Between the host's patterns and the device's. Uploaded rows stay in their order. */
int pattern_upload(Pattern *pattern, Opencl *cl, Pool *pool, const Bsr *host);
int pattern_download(Bsr *host, Opencl *cl, Pool *pool, const Pattern *pattern);

/* The row of each entry. */
int pattern_mark_rows(cl_mem *row, Opencl *cl, Pool *pool, const Pattern *pattern);

/* Row g lists those of the `count` places from `first` on where `key` is g. Other keys are left
 * out. */
int pattern_group(Pattern *pattern, Opencl *cl, Pool *pool, int32_t groups, cl_mem key,
                  int32_t first, int32_t count);

/* The transpose of a pattern that has so many columns. Its `source` leads to the same blocks. */
int pattern_transposed(Pattern *transposed, Opencl *cl, Pool *pool, const Pattern *a,
                       int32_t columns);

/* The listed rows of a pattern, whose `source` has each entry's place in that one. */
int pattern_take_rows(Pattern *taken, Opencl *cl, Pool *pool, const Pattern *a, List rows);

/* The pattern of all the pairs (row, column) that a kernel of PATTERNS adds, however often. The
 * kernel's parameters are `items`, PAIR_SET of cl/pattern.cl, and the rest. It runs again if a row
 * is much longer than `expected`. */
#define COLLECT(pattern, cl, pool, rows, expected, name, items, ...)                               \
    pattern_collect(pattern, cl, pool, rows, expected, name, items,                                \
                    (Argument[]){LONG(items), NO_MORE, NO_MORE, NO_MORE, __VA_ARGS__, NO_MORE})
int pattern_collect(Pattern *pattern, Opencl *cl, Pool *pool, int32_t rows, int64_t expected,
                    const char *name, int64_t items, Argument *arguments);

#endif
