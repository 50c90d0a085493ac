/* All that the caller has told us of one stiffness system, in canonical form.
 *
 * The functions are collective, and one that fails leaves the system as it was. */
#ifndef MATRIX_SYSTEM_H
#define MATRIX_SYSTEM_H

#include "matrix/door.h"
#include "matrix/supports.h"

/* How the matrix was first given, which is how its new values must come. */
typedef enum Origin { FROM_ENTRIES, FROM_DIAGONAL, FROM_MESH, FROM_ASSEMBLED_MESH } Origin;

typedef struct System {
    Comm *comm;
    int base; /* of the ids in messages */
    Unknowns unknowns;
    bool is_numbered;
    Numbering numbering;

    Origin origin;
    const struct Mesh *mesh; /* or NULL */
    Door door;
    Matrix matrix; /* with the supports cut out */
    Supports supports;
    double *prescribed; /* [owned dofs] NaN where free; NULL if the caller never prescribed */
    double convert_s;

    /* Each rises when that changes; both are 0 until there are entries. */
    int64_t value_version, support_version;

    int dim, mode_count;
    double *coordinates; /* [owned nodes][dim] */
    double *modes;       /* [mode_count][owned dofs] the caller's near null space */

    /* What is replaced together lives together. */
    Pool id_pool, dof_pool, numbering_pool, pattern_pool, value_pool, support_pool;
    Pool prescribed_pool, coordinate_pool, mode_pool, callback_pool;
} System;

void system_init(System *system, Comm *comm, int32_t unknowns, int block);
void system_release(System *system);

int system_set_ids(System *system, int format, const void *ids);
int system_set_dofs(System *system, int format, const void *nodes, const void *components);

/* Settles the numbering, if that has not been done. */
int system_number(System *system);

/* Every way to give values lies between these two. Before the first values, the first empties the
 * pattern pool. The second finds the supports of `a`, which is the system's matrix with new values
 * from `value_pool`, and takes both over. `one_sided` may be NULL, and the work began at the time
 * `start`. */
int system_begin_values(System *system, Origin origin, int base);
int system_end_values(System *system, Origin origin, const Matrix *a, const bool *one_sided,
                      Pool *value_pool, int base, double start);

int system_set_entries(System *system, Origin origin, const CompressedRows *input);
int system_prescribe(System *system, int format, int64_t count, const void *unknowns,
                     const double *values);

/* Local. Fails unless there are entries. */
int system_require_entries(const System *system);

/* Local. Refuses a number that is not finite in the caller's vector, which `what` names. */
int system_require_finite(const System *system, const char *what, const double *callers);

/* numbering_gather, after that. */
int system_gather(const System *system, Quantity quantity, const char *what, const double *callers,
                  double *owned);

static inline Names system_names(const System *system)
{
    return (Names){system->numbering.name, system->base};
}

/* The caller's number for the node of an owned dof. */
long long system_node_name(const System *system, int32_t dof);

/* How many of a node's components come before its rotations. */
static inline int system_translations(const System *system)
{
    int block = system->unknowns.block;
    return block == 6 ? 3 : block == 3 && system->dim == 2 ? 2 : block;
}

/* The length of a vector with the matrix's ghosts. */
static inline int64_t system_extent(const System *system)
{
    return (int64_t)halo_extent(&system->matrix.halo) * system->numbering.block;
}

#endif
