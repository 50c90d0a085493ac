/* One matrix on a space, with its supports. Several systems may share a space.
 *
 * The functions are collective, and one that fails leaves the system as it was. */
#ifndef MATRIX_SYSTEM_H
#define MATRIX_SYSTEM_H

#include "matrix/long_rows.h"
#include "matrix/replica.h"
#include "matrix/supports.h"
#include "space/space.h"

/* How the matrix was first given, which is how its new values must come. */
typedef enum Origin { FROM_ENTRIES, FROM_DIAGONAL, FROM_MESH, FROM_ASSEMBLED_MESH } Origin;

typedef struct System {
    Comm *comm;
    Space *space;
    Matrix matrix; /* with the supports eliminated */
    Supports supports;
    saamg_kind kind, next_kind; /* that its values may be of, and the next ones */
    bool has_zero_diagonal;     /* in a row with couplings, on some rank */

    bool is_companion; /* the space is another system's, and stays as it is */

    /* Only a system that constraints have reduced has these. */
    LongRows long_rows;
    int64_t slaves; /* on all ranks; their rows are empty */

    Origin origin;
    struct Import *import;   /* the plan for new entries, or NULL */
    const struct Mesh *mesh; /* or NULL */
    Sink sink;               /* has a device on all ranks, or on none */
    bool takes_new_pattern;  /* with its next entries */
    double convert_s;

    /* Each rises when that changes, and is 0 until there are entries. The last rises with the long
     * rows too, and not for the first pattern. */
    int64_t value_version, support_version, pattern_version;

    Pool pattern_pool, value_pool, support_pool;
} System;

/* The space must outlive the system. */
void system_init(System *system, Space *space);
void system_release(System *system);

/* Every way to give values lies between these two. Before the first values, the first empties the
 * pattern pool. The second finds the supports of `a`, which is the system's matrix with new values
 * from `value_pool`, and takes both over. The kind in `facts` is not read, and the work began at
 * the time `start`. */
int system_begin_values(System *system, Origin origin, int base);
int system_end_values(System *system, Origin origin, const Matrix *a, RowFacts facts,
                      Pool *value_pool, int base, double start);

/* For a system with entries, and the space's next `prescribed`. The second holds those unknowns,
 * and reads the matrix's values only if the first says that the free ones change. */
int system_needs_elimination(const System *system, const double *prescribed, bool *needs);
int system_prescribe(System *system, const double *prescribed);

/* Local. Fails unless there are entries. */
int system_require_entries(const System *system);

/* The length of a vector with the matrix's ghosts. */
static inline int64_t system_extent(const System *system)
{
    return (int64_t)halo_extent(&system->matrix.halo) * system->space->numbering.block;
}

#endif
