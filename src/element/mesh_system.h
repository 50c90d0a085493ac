/* Making a mesh a system's matrix: assembled, or as a matrix-free operator and a source of rows. */
#ifndef ELEMENT_MESH_SYSTEM_H
#define ELEMENT_MESH_SYSTEM_H

#include "element/mesh.h"
#include "matrix/system.h"

/* Collective. `added` lives in `pool`. The system takes that pool over if this succeeds; if not,
 * the mesh is spoilt and the system is as it was. */
int system_set_mesh(System *system, const Mesh *added, Pool *pool, bool assembled);

/* Collective over the threads. Gives one thread's system its share of the rank's elements. If those
 * are matrix-free, its diagonal blocks are left for the caller to fill. */
int system_take_mesh(System *system, const System *whole);

#endif
