/* Block rows on a device, in sliced ELLPACK (the SELL-C-σ of Kreutzer, Hager, Wellein, Fehske and
 * Bishop 2014).
 *
 * A slice is LANES neighbouring work-items that take the same number of steps, each a block. A step
 * stores its blocks entry by entry, so that the lanes read consecutive words. Rows are sorted by
 * length within a window, which keeps the zero padding small. Where rows are few or long, a team of
 * 2 to LANES lanes shares each. Slices are kept in parts that fit the device's largest buffer. */
#ifndef BACKEND_OPENCL_SELL_H
#define BACKEND_OPENCL_SELL_H

#include "backend/opencl/pattern.h"

/* Some rows of a pattern, and of those the columns from `low` up to `high`. */
typedef struct RowChoice {
    List rows; /* if `at` is NULL, they follow each other from `first` */
    int32_t first, low, high;
} RowChoice;

/* Which stored blocks stand for their transposes, as in cl/fill.cl. */
typedef enum Mirror { MIRROR_NONE, MIRROR_UPPER, MIRROR_ALL } Mirror;

/* A Scaling that is on the device. */
typedef struct Factors {
    cl_mem row, column;
} Factors;

typedef struct Sell {
    struct SellPattern *pattern; /* shared by a level's matrices */
    const Program *program;
    bool is_transposed; /* its blocks are the program's the other way round */
    cl_mem *values;     /* for each part */
} Sell;

/* Slices without values. Their parts leave room for blocks of `area` doubles. */
int sell_lay_out(Sell *layout, Opencl *cl, Pool *pool, const Pattern *pattern, RowChoice choice,
                 int area);

/* A matrix in those slices, with room for values. Either may outlive the other. */
int sell_create(Sell *sell, Opencl *cl, Pool *pool, const Sell *layout, Variant variant,
                bool is_transposed);

/* The `count` stored blocks from `first` on, times `factor` and any factors in doubles. */
typedef struct Blocks {
    cl_mem values;
    int32_t first, count;
    double factor;
    Factors factors;
} Blocks;

/* Copies in what the matrix has of them. The blocks from 0 on must come first. */
void sell_fill(const Sell *sell, Opencl *cl, const Pattern *pattern, Mirror mirror, Blocks blocks);

/* The way back, for a matrix of whole rows: its columns and values go into the packed rows that
 * begin at `start`. */
void sell_pack(const Sell *sell, Opencl *cl, cl_mem start, cl_mem columns, cl_mem values);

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

#endif
