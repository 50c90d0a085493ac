/* The set-up's steps on a device: level.c has those on one level, and transfer.c those between two.
 *
 * Between set-ups the device keeps each level's layout of slices, and P in slices. P is rounded
 * once, unscaled, and never changes. So every rank and every refresh has the same P, and the coarse
 * matrix is exact for it. The levels' scales are applied beside it in each product. */
#ifndef BACKEND_OPENCL_LEVEL_H
#define BACKEND_OPENCL_LEVEL_H

#include "backend/cpu/setup.h"
#include "backend/opencl/operators.h"

/* In blocks. One work-item walks a row, so a longer one would hold up all the others. */
enum { LONGEST_ROW = 2048 };

typedef struct DeviceLevel {
    LevelMatrix level;
    Split layout;
    struct Transfer *transfer; /* NULL if the next level is the CPU's */

    /* For one set-up. The finest level has no reference, and only the scale has ghosts. */
    cl_mem columns, values, reference;
    cl_mem inverse, weight, scale;
    cl_mem smoothed; /* P in doubles, which takes the graph's pool until `coarsen`; NULL if the host
                        has it */
} DeviceLevel;

static inline Opencl *opencl_of(const LevelMatrix *level)
{
    return (Opencl *)level->backend;
}

/* An entry of BackendOps. */
int device_level(Pool *, LevelMatrix like, LevelMatrix **);

/* Finds the packed columns. */
int device_level_open(DeviceLevel *);

/* `rounded` = `factor` times the owned scale, or over it; zero where `constrained`, unless that is
 * NULL.
 */
int device_round_scale(const DeviceLevel *, cl_mem constrained, double factor, bool divides,
                       cl_mem rounded);

int device_smooth(LevelMatrix *, const Smoothing *);
int device_coarsen(LevelMatrix *, Pool *patterns, Pool *, LevelMatrix like, LevelMatrix **);
int device_galerkin(LevelMatrix *, LevelMatrix *coarse);
int device_prolongator(LevelMatrix *, LevelMatrix *coarse, Pool *, Operator **);

#endif
