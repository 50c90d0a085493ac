/* The way between the caller's buffers and a system's vectors on the same device.
 *
 * The entries of constrained unknowns wait here while the rest are inside. A failure of the device
 * is left for the next agreement. */
#ifndef BACKEND_OPENCL_VECTOR_IO_H
#define BACKEND_OPENCL_VECTOR_IO_H

#include "backend/opencl/queue.h"
#include "matrix/system.h"

typedef struct VectorIo VectorIo;

/* Local. Whether the backend works in the queue of `callers`, and this rank's unknowns are its own
 * dofs, in any order. */
bool vector_io_is_possible(const Backend *backend, const Device *callers, const System *system);

/* Local. Creates *io in `pool` if it is NULL, and brings it up to date with the supports. */
int vector_io_update(VectorIo **io, Backend *backend, Pool *pool, const System *system);

/* Local. x gets the free unknowns of `from`, and *largest the largest size among them. The
 * constrained ones wait, divided by their diagonal entries if asked. `what` names the vector in a
 * refusal. */
int vector_io_input(const VectorIo *io, cl_mem from, const char *what, bool divides, Vector *x,
                    double *largest);

/* Collective, after vector_io_input of a load. supports_reduce_load on x, with `work` for the owned
 * dofs. `dirichlet` is set only at the constrained unknowns, and only the entries that the supports
 * touch cross the bus. */
int vector_io_reduce_load(const VectorIo *io, Vector *x, double *work, double *dirichlet,
                          double *largest);

/* Local. `to` gets x, which is spoilt. Its constrained unknowns are those of `dirichlet`, over the
 * owned dofs, or those that wait if that is NULL. */
int vector_io_output(const VectorIo *io, Vector *x, const double *dirichlet, cl_mem to);

#endif
