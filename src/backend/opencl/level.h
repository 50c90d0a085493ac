/* A level of the set-up on a device. level.c has the steps on one level, lines.c those of thin
 * walls, and coarsening.h the way to the next.
 *
 * Between set-ups the device keeps each level's pattern, its layout of slices, and P in slices. P
 * is rounded once, unscaled, and never changes. So every rank and every refresh has the same P, and
 * the coarse matrix is exact for it. The levels' scales are applied beside it in each product. */
#ifndef BACKEND_OPENCL_LEVEL_H
#define BACKEND_OPENCL_LEVEL_H

#include "backend/cpu/setup.h"
#include "backend/opencl/operators.h"
#include "backend/opencl/triangle.h"

typedef struct DeviceLevel {
    LevelMatrix level;
    Triangle triangle;
    List shared;  /* the nodes that other ranks have as ghosts */
    Split layout; /* once an operator has needed it */

    /* Until the next rebuild. */
    Pattern lines;             /* its buffers are NULL if each node is on its own */
    struct Transfer *transfer; /* NULL unless the next level is the device's */

    /* For one set-up. The graph goes once P is there. */
    Pattern graph;
    cl_mem row;
    Pool *spent; /* within the pool of values: what the Galerkin product is the last to read */
    cl_mem values;
    cl_mem reference; /* NULL on the finest level */
    cl_mem inverse, weight, scale, modes, line_inverse;
    cl_mem constrained, point; /* the finest level's; the second if it has coordinates */
} DeviceLevel;

static inline Opencl *opencl_of(const LevelMatrix *level)
{
    return (Opencl *)level->backend;
}

/* The program for blocks that are `width` wide, in the level's rows. */
static inline Variant blocks_of(const LevelMatrix *level, int width)
{
    return (Variant){BLOCK_SOURCE, level->precision, level->a.rows.block, width};
}

/* The program for the level's own blocks. */
static inline Variant squares_of(const LevelMatrix *level)
{
    return blocks_of(level, level->a.rows.block);
}

/* An entry of BackendOps. */
int device_level(Pool *, LevelMatrix like, LevelMatrix **);

/* Local. Fails unless there is room to set up a level that has this triangle. */
int device_level_require_room(Opencl *cl, int64_t blocks, int block);

/* Local. A level whose triangle is on the device already. */
int device_level_create(DeviceLevel **, Pool *pool, LevelMatrix like, const Triangle *);

/* Local. Begins a set-up, with the graph. */
int device_level_open(DeviceLevel *);

/* Collective. For an extended array of the level's nodes, each of `size` bytes. */
static inline int device_fill_ghosts(const DeviceLevel *d, size_t size, cl_mem extended)
{
    return ghosts_fill(opencl_of(&d->level), &d->level.a.halo, d->shared, size, extended);
}

/* `rounded` = `factor` times the owned scale, or over it; zero where `constrained`, unless that is
 * NULL. */
void device_round_scale(const DeviceLevel *, cl_mem constrained, double factor, bool divides,
                        cl_mem rounded);

/* Entries of SetupOps from other files. */
int device_find_modes(LevelMatrix *);
int device_find_lines(LevelMatrix *, Pool *);
int device_line_jacobi(LevelMatrix *, Pool *, Operator **);
int device_coarsening(LevelMatrix *, Pool *, Coarsening **);
int device_galerkin(LevelMatrix *, LevelMatrix *coarse);
int device_prolongator(LevelMatrix *, LevelMatrix *coarse, Pool *, Operator **);

#endif
