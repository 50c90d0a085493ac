/* A copy of a system whose nodes have other owners or another order. Its numbering maps the same
 * caller's unknowns to the new nodes, so whatever works on a system works on it. The functions are
 * collective. */
#ifndef MATRIX_REPARTITION_H
#define MATRIX_REPARTITION_H

#include "base/options.h"
#include "matrix/migration.h"
#include "matrix/system.h"
#include "partition/split.h"

typedef struct Repartition {
    MatrixFree action; /* first, so that it leads here; it stands for the given system's */
    const System *given;
    Space space;
    System system;
    Migration migration;
} Repartition;

/* `pool` comes to own *created, which is NULL if the system is best left as it is. `given` has
 * entries, and outlives it. */
int repartition_create(Repartition **created, Pool *pool, const System *given,
                       const Options *options);

/* Catch up with the given system: with all of it, or with the values that it prescribes for the
 * same held unknowns. NULL is allowed. */
int repartition_update(Repartition *repartition);
int repartition_update_prescribed(Repartition *repartition);

/* How well any matrix's graph of nodes is split among the caller's ranks. */
int repartition_measure(const Matrix *a, Quality *quality);

#endif
