/* Making a mesh a system's matrix: assembled, or as an action and a source of rows. */
#ifndef ELEMENT_MESH_SYSTEM_H
#define ELEMENT_MESH_SYSTEM_H

#include "element/mesh.h"
#include "matrix/system.h"

/* Collective. `added` lives in `pool`. The system takes that pool over if this succeeds; if not,
 * the mesh is spoilt and the system is as it was. */
int system_set_mesh(System *system, const Mesh *added, Pool *pool, bool assembled);

/* The same for one thread's system, in two steps that are collective over the threads. The first
 * takes its share of the rank's elements. The second makes them the action and the source of `a`,
 * and leaves its diagonal blocks for the caller to fill. */
int system_take_elements(System *system, Mesh **mesh, Pool *pool, const Mesh *whole);
int system_take_mesh_rows(System *system, Matrix *a, Pool *pool, Mesh *mesh);

#endif
