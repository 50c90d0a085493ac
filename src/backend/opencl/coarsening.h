/* A device's coarsening. Each step is in a file of its name. Only the nodes along the ranks'
 * borders pass through the host. */
#ifndef BACKEND_OPENCL_COARSENING_H
#define BACKEND_OPENCL_COARSENING_H

#include "backend/coarsening.h"
#include "backend/opencl/level.h"

typedef struct DeviceCoarsening {
    Coarsening coarsening;
    Opencl *cl;
    DeviceLevel *fine;

    /* In the scratch pool. */
    float threshold;
    cl_mem strength, is_hub; /* as in the host's Graph */
    cl_mem number;           /* [extended nodes] longs: the global coarse node, or -1 */
    cl_mem column_of;        /* [extended nodes] the same as a column of P */
    cl_mem t;                /* [extended nodes] */

    /* In the plan's pool: P's owned rows, in doubles. */
    Pattern p;
    int width;
    Pool *p_pool; /* of the values, which go first */
    cl_mem p_values;

    /* Of the level below. */
    cl_mem modes;
    Pattern lines;
} DeviceCoarsening;

/* What a level keeps of its coarsening, for the cycle and for each Galerkin product. */
typedef struct Transfer {
    DeviceOperator *p;
    double unit, fine_unit, coarse_unit; /* P over the first fits a float */

    /* Rows for all of P's columns: the offsets of Pᵀ over the owned nodes, whose entries are in
     * slices; Pᵀ over the ghosts, with its values; and the transpose of H P. */
    Pattern own_t, ghost_t, hp_t;
    cl_mem ghost_values;

    /* This rank's contribution, over its own coarse nodes and the off-process ones. It is in the
     * coarse level's blocks, where the off-process rows follow its own lower ones. */
    Triangle part;
    cl_mem arrivals; /* (row, column) of each of the Assembly's, or (-1, -1) */
} Transfer;

/* Collective. Sets `nodes`, and gives those of the level's nodes whose `flags` are 1 their
 * `number`. The flags have room for one more, and become their scan. */
int device_number_nodes(DeviceCoarsening *, cl_mem flags, List *flagged);

/* Collective. Finds `column_of` and the level's p.halo, once `number` has its ghosts. *foreign
 * lists the extended nodes whose coarse nodes other ranks own, and *numbers has those. */
int device_find_columns(DeviceCoarsening *, List *foreign, int64_t **numbers);

/* Collective. Puts P and its transpose into slices. *ghost_rows gets the pattern of P's rows of the
 * ghosts, over all of P's columns. */
int device_slice_prolongator(DeviceCoarsening *, Transfer *, Pattern *ghost_rows);

/* The entries of CoarseningOps. */
int device_p_coarsen(Coarsening *);
int device_strength(Coarsening *, double threshold);
int device_aggregate(Coarsening *, int distance);
int device_tentative(Coarsening *);
int device_smooth(Coarsening *, double omega);
int device_plan(Coarsening *, LevelMatrix **coarse);

#endif
