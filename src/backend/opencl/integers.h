/* Arrays of integers on a device. The gather and the scatter move things of any type, whose size is
 * a multiple of four bytes. */
#ifndef BACKEND_OPENCL_INTEGERS_H
#define BACKEND_OPENCL_INTEGERS_H

#include "backend/opencl/queue.h"

static inline int ints_create(cl_mem *x, Opencl *cl, Pool *pool, int64_t count)
{
    return buffer_create(x, cl, pool, count, sizeof(cl_int), NULL);
}

/* x = first, first + step, ... */
void ints_count_up(Opencl *cl, cl_mem x, int64_t count, int first, int step);

/* to[to_first + k] = from[from_first + k] + added. */
void ints_copy(Opencl *cl, int64_t count, cl_mem from, int64_t from_first, int64_t added, cl_mem to,
               int64_t to_first);

/* An entry; 0 if the device has failed. */
int32_t ints_read(Opencl *cl, cl_mem x, int64_t at);

/* A few counters for the next kernel to add to. They start at zero, and ints_read gives them. */
cl_mem tally_start(Opencl *cl);

typedef struct Totals {
    int32_t sum, largest;
} Totals;

/* offsets[k] is the sum of the terms before k, up to k = count. It may be `terms`. */
int ints_scan(Totals *totals, Opencl *cl, int64_t count, cl_mem terms, cl_mem offsets);

/* Ascending places in an array. */
typedef struct List {
    int32_t count;
    cl_mem at;
} List;

/* Lists the places where `flags` is 1. That has room for one more, and becomes its scan. */
int list_create(List *list, Opencl *cl, Pool *pool, int64_t count, cl_mem flags);

/* A new buffer with the listed things of `from`, which have `size` bytes each. */
int list_take(cl_mem *taken, Opencl *cl, Pool *pool, List list, size_t size, cl_mem from);

/* Between those and a packed array of the host's. */
int list_read(Opencl *cl, List list, size_t size, cl_mem from, void *host);
int list_write(Opencl *cl, List list, size_t size, cl_mem to, const void *host);

/* Collective. Fills the ghosts of an extended array, from the things that `shared` lists for the
 * halo's readers. */
int ghosts_fill(Opencl *cl, const Halo *halo, List shared, size_t size, cl_mem extended);

#endif
