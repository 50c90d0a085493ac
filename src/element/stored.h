/* A mesh as a stored matrix. The host sums the elements, or else a device does, and the host then
 * computes only those rows that it reads. */
#ifndef ELEMENT_STORED_H
#define ELEMENT_STORED_H

#include "element/rows.h"
#include "matrix/replica.h"

/* Collective. Gives `a`, which has the mesh's pattern, values from `pool`. Only a sink that has a
 * device needs the incidence. */
int mesh_assemble(Matrix *a, Pool *pool, const Mesh *mesh, const Incidence *incidence,
                  const Sink *sink);

#endif
