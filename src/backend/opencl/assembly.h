/* Summing a mesh's built-in elements on a device. */
#ifndef BACKEND_OPENCL_ASSEMBLY_H
#define BACKEND_OPENCL_ASSEMBLY_H

#include "backend/opencl/queue.h"
#include "element/rows.h"

/* Local. Fills `values`, which is laid out as mesh->assembly->part, with this rank's contribution.
 * The same mesh gives the same bits. */
int device_assemble(Opencl *cl, cl_mem values, const Mesh *mesh, const Incidence *incidence);

#endif
