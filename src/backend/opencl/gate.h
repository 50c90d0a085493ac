/* The way between the caller's buffers and a system's vectors on the same device.
 *
 * The entries of held unknowns wait in the gate while the rest are inside. A failure of the device
 * is left for the next agreement. */
#ifndef BACKEND_OPENCL_GATE_H
#define BACKEND_OPENCL_GATE_H

#include "backend/opencl/queue.h"
#include "matrix/system.h"

typedef struct Gate Gate;

/* Local. Whether the backend works in the queue of `callers`, and this rank's unknowns are its own
 * dofs, in any order. */
bool gate_is_possible(const Backend *backend, const Device *callers, const System *system);

/* Local. Creates *gate in `pool` if it is NULL, and brings it up to date with the supports. */
int gate_update(Gate **gate, Backend *backend, Pool *pool, const System *system);

/* Local. x gets the free unknowns of `from`, and *largest the largest size among them. The held
 * ones wait, divided by their diagonal entries if asked. `what` names the vector in a refusal. */
int gate_take(const Gate *gate, cl_mem from, const char *what, bool divides, Vector *x,
              double *largest);

/* Collective, after gate_take of a load. supports_reduce_load on x, with `work` for the owned dofs.
 * `held` is set only at the held unknowns, and only the entries that the supports touch cross the
 * bus. */
int gate_reduce_load(const Gate *gate, Vector *x, double *work, double *held, double *largest);

/* Local. `to` gets x, which is spoilt. Its held unknowns are those of `held`, over the owned dofs,
 * or those that wait if that is NULL. */
int gate_give(const Gate *gate, Vector *x, const double *held, cl_mem to);

#endif
