/* Dealing a rank's elements out to its threads. */
#ifndef ELEMENT_SUBMESH_H
#define ELEMENT_SUBMESH_H

#include "element/mesh.h"

/* Collective over the threads. Copies into `pool` the elements of `whole` whose first node is in
 * this thread's range of `nodes`; the last thread also gets those on other ranks' nodes alone. */
int submesh_create(Mesh *part, Pool *pool, Comm *comm, const Layout *nodes, const Mesh *whole);

#endif
