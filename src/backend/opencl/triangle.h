/* The pattern of a Symmetric on a device, and the full rows that it stands for. */
#ifndef BACKEND_OPENCL_TRIANGLE_H
#define BACKEND_OPENCL_TRIANGLE_H

#include "backend/opencl/pattern.h"

typedef struct Triangle {
    int32_t nodes, blocks;
    int32_t first_lower, lowers, remotes; /* the first block between nodes, and counts of blocks */
    cl_mem lower, remote, column;         /* `remote` is NULL where a Symmetric's is */
} Triangle;

int triangle_upload(Triangle *triangle, Opencl *cl, Pool *pool, const Symmetric *a);

/* Gives `a`, which has its sizes, the pattern. */
int triangle_download(Symmetric *a, Opencl *cl, Pool *pool, const Triangle *triangle);

/* Each block's row, or -1 if it is in an unused range. */
int triangle_mark_rows(cl_mem *row, Opencl *cl, Pool *pool, const Triangle *triangle);

/* The full rows, whose `source` has the stored blocks. `row` is from triangle_mark_rows. */
int triangle_unfold(Pattern *graph, Opencl *cl, Pool *pool, const Triangle *triangle, cl_mem row);

static inline int64_t triangle_full_blocks(const Triangle *triangle)
{
    return triangle->nodes + 2 * (int64_t)triangle->lowers + triangle->remotes;
}

#endif
