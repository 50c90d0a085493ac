/* Block rows on a device, in sliced ELLPACK (the SELL-C-σ of Kreutzer, Hager, Wellein, Fehske and
 * Bishop 2014).
 *
 * A slice is LANES neighbouring work-items that take the same number of steps, each a block. A step
 * stores its blocks entry by entry, so that the lanes read consecutive words. Rows are sorted by
 * length within a window, which keeps the zero padding small. Where rows are few or long, a team of
 * 2 to LANES lanes shares each. Slices are kept in parts that fit the device's largest buffer.
 *
 * The set-up's kernels want a matrix packed instead, as the host has it. A matrix that knows its
 * Packing goes to that form and back on the device. */
#ifndef BACKEND_OPENCL_SELL_H
#define BACKEND_OPENCL_SELL_H

#include "backend/opencl/queue.h"

/* Which stored blocks stand for their transposes, as in cl/matrix.cl. */
typedef enum Mirror { MIRROR_NONE, MIRROR_UPPER, MIRROR_ALL } Mirror;

/* Where the blocks of a row lie in the packed matrix, as in cl/slices.cl: those of a Symmetric
 * between owned nodes, or the first or the last of a row's run. */
typedef struct Packing {
    enum { PACKED_TRIANGLE, PACKED_FRONT, PACKED_BACK } kind;
    int32_t rows;
    const int64_t *start; /* [rows + 1], or NULL if the matrix is never packed */
} Packing;

/* Stored blocks, times `factor`. If neither side has any, a matrix gets only its pattern. */
typedef struct Blocks {
    const double *host;
    cl_mem device;
    double factor;
    int64_t count; /* of the host's */
} Blocks;

/* Rows as references to stored blocks. Row k has the edges from begin[k] up to end[k], ascending.
 */
typedef struct EdgeRows {
    int32_t count;
    const int32_t *row; /* where each goes in the result; NULL if row k is first + k */
    int32_t first;
    const int64_t *begin, *end;
    const Edge *edge;
    Mirror mirror;
    Blocks blocks;
    Packing packing;
} EdgeRows;

/* A Scaling that is on the device. */
typedef struct Factors {
    cl_mem row, column;
} Factors;

typedef struct Sell {
    const Program *program;
    struct SellPattern *pattern; /* shared by a level's matrices */
    cl_mem *values;              /* for each part, or NULL */
    cl_mem start;                /* the packing's, as ints; NULL if there are no rows */
} Sell;

int sell_create(Sell *sell, Opencl *cl, Pool *pool, Variant variant, const EdgeRows *rows,
                Factors factors);

/* Another matrix on the same pattern, with room for values. Either may outlive the other. */
int sell_share(Sell *sell, Opencl *cl, Pool *pool, Variant variant, const Sell *other);

/* Runs a kernel on each lane. Its parameters are WALK of cl/slices.cl, and then these. */
#define WALK(sell, cl, kernel, ...) sell_walk(sell, cl, kernel, (Argument[]){__VA_ARGS__, NO_MORE})
void sell_walk(const Sell *sell, Opencl *cl, cl_kernel kernel, const Argument *arguments);

/* y = base + step M (b + a A x) on the matrix's rows, where b, m and base may be NULL. */
typedef struct Product {
    cl_mem x, b, m, base, y;
    double a, step;
    int32_t nodes;  /* of M */
    cl_mem partial; /* unless NULL, it takes the sell_groups shares of x·A x from `first_partial` */
    int64_t first_partial;
    Factors factors; /* unless NULL, A is taken times these, which have its precision */
} Product;

void sell_multiply(const Sell *sell, Opencl *cl, const Product *product);
int64_t sell_groups(const Sell *sell, Opencl *cl);

/* A buffer of offsets, as ints. */
int offsets_upload(cl_mem *buffer, Opencl *cl, Pool *pool, int32_t rows, const int64_t *start);

#endif
